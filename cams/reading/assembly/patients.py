"""One tumour per patient: normal tissue and a patient's further samples are set aside."""

import re
from collections import defaultdict

import numpy as np

from cams.reading.account import Account
from cams.reading.assembly.matrix import Matrix, picked
from cams.reading.assembly.sample_ids import PRIMARY_TYPES, barcode
from cams.reading.assembly.samples import copies
from cams.reading.cells import distinct, level_key, number, plain
from cams.reading.column_types import UNKNOWN
from cams.reading.options import ReadOptions, option
from cams.reading.tables import Column
from cams.reading.vocabulary import PATIENT_IDS
from cams.wording import counted, listing, quoted, unknown
from cams_core.arrays import Bools, Ints
from cams_core.errors import InputError

_TISSUE_COLUMN = re.compile(
    r"(sample|tissue|specimen)(type|source)?|tissue(class|status|group)|tumou?r(vs|or)?normal"
    r"|sourcename|diseasestate|definition|sampletypesamples"
)
# Under these headings "Normal" may be a subtype, a karyotype or an outcome.
_GENERAL_COLUMN = re.compile(
    r"(sample|specimen|disease)?(type|group|class|status)|condition|diagnosis|histology|disease"
    r"|phenotype"
)
_NORMAL = re.compile(
    r"(?<!ally )\bnormal(?![a-z]|.?(like|karyo|cytogen|weight|bmi|breast.like))|\bhealthy\b"
    r"|((tumou?r|cancer).)?\badjacent\b|non.?(tumou?r|cancer|malignant|neoplas)"
    r"|para.?(tumou?r|cancer|carcinom)"
)
_NORMAL_TISSUE = re.compile(
    r"(adjacent|matched|paired) (normal|non.?tumou?r)"
    r"|(normal|non.?tumou?r\w*) (\w+ )?(tissue|mucosa)"
)
_TUMOUR = re.compile(r"tumou?r|cancer|carcinom|oma\b|leuka?emi|malignan|primary|metasta|neoplas")
# Beside these, "normal" and "healthy" say something else about a patient who has a tumour.
_NO_TISSUE = re.compile(
    r"basal(?!.cell)|\blum(inal)? ?[ab]\b|her2|abnormal|elevated|amplif|^(high|low)$"
    r"|\b(dead|death|died|deceased|alive|living|free)\b"
)
_LATER_ONLY = re.compile(r"(distant )?metasta\w+|primary (refractory|resistan\w+|progress\w+)")
_FIXED_TRAIT = re.compile(r"sex|gender|study|cohort|cent(er|re)|hospital")
_NO_IDS = {
    *("yes", "no", "y", "n", "true", "false", "0", "1", "patient", "control", "case", "healthy"),
    *("healthy control", "living", "deceased", "related", "unrelated", "sibling"),
}
_LATER = re.compile(r"metasta|recurr|relaps|\bpost|after|resistan")
_VISIT_COLUMN = re.compile(r"time(point)?|visit|days?|hours?|weeks?")
_TECHNICAL_COLUMN = re.compile(r"rep(licate)?|techrep|batch|lane|plate|vial(number)?|run|array")


def choose_samples(
    matrix: Matrix,
    kept: Bools,
    described: Bools,
    missing: Ints,
    options: ReadOptions,
    account: Account,
) -> tuple[Bools, str | None]:
    """The samples to keep and, if a patient has several of them, the column that names patients."""
    column, patients = _patients(matrix, options)
    if options.keep_samples != "all":
        kept = kept & ~_normal_tissue(matrix, kept, account)
        repeated = copies(matrix, kept, described)
        account.drop("sample", picked(matrix.sample_ids, repeated), "a copy of another sample")
        kept &= ~repeated
    groups = defaultdict(list)
    for sample in np.flatnonzero(kept).tolist():
        groups[patients[sample]].append(sample)
    several = [group for group in groups.values() if len(group) > 1]
    if not several:
        return kept, None
    if options.keep_samples == "all" or (
        options.keep_samples == "auto" and _is_designed(matrix, several, len(groups))
    ):
        if column is None:
            column = distinct([*matrix.sample_labels, "patient"])[-1]
            matrix.sample_labels[column] = list(patients)
        account.note(
            f"Kept all {counted(int(kept.sum()), 'sample')} of {counted(len(groups), 'patient')} "
            f"(by {quoted(column)}), as for a designed experiment."
        )
        return kept, column
    if column is None and 3 * len(set(matrix.sample_ids)) <= len(kept):
        raise InputError(
            f"The sample names repeat ({listing(dict.fromkeys(matrix.sample_ids), 3)}), so they "
            f"are no ids. Name each sample once, or set {option('keep_samples')} to all."
        )
    if column is not None and options.patient_column is None:
        _check_patients(matrix, column, list(groups.values()), options)
    further = np.zeros(len(kept), bool)
    telling = [cells for name, cells in matrix.sample_labels.items() if _tells_order(name)]

    def priority(sample: int) -> tuple[object, ...]:
        """Least for the sample that best stands for its patient, whatever the file's order."""
        name = matrix.sample_ids[sample]
        later, times = _timing(name, [cells[sample] for cells in telling])
        return later, not described[sample], times, missing[sample], name

    for group in several:
        further[group] = True
        further[min(group, key=priority)] = False
    account.drop(
        "sample",
        picked(matrix.sample_ids, further),
        f"a further sample of one patient (by {quoted(column) if column else 'id'}), who is "
        "represented by the primary, earliest or most complete one",
    )
    return kept & ~further, None


def _patients(matrix: Matrix, options: ReadOptions) -> tuple[str | None, list[str]]:
    """The column that names patients, if one does, and each sample's patient."""
    labels, column = matrix.sample_labels, options.patient_column
    if column is not None and column not in labels:
        raise unknown("column", column, "the clinical table", labels)
    codes = [barcode(sample) for sample in matrix.sample_ids]
    if column is None and not all(codes):
        by_key = {plain(name): name for name in reversed(labels) if _identifies(labels[name])}
        column = next((by_key[key] for key in PATIENT_IDS if key in by_key), None)
    named = labels[column] if column else [None] * len(codes)
    return column, [
        patient
        if patient and patient.casefold() not in UNKNOWN
        else (code.patient if code else f"sample {sample}")
        for patient, code, sample in zip(named, codes, matrix.sample_ids, strict=True)
    ]


def _identifies(cells: Column) -> bool:
    """A column "patient" may also tell patients from controls."""
    levels = {cell.casefold() for cell in cells if cell}
    return not levels <= _NO_IDS


def _check_patients(
    matrix: Matrix, column: str, groups: list[list[int]], options: ReadOptions
) -> None:
    """A column that was chosen by its name must behave like patient ids before it drops samples."""
    several = [group for group in groups if len(group) > 1]
    samples, doubt = sum(map(len, groups)), None
    if options.keep_samples == "auto" and samples > 4 * len(groups):
        doubt = f"it has only {counted(len(groups), 'value')} among {samples:,} samples"
    for name, cells in matrix.sample_labels.items():
        if _FIXED_TRAIT.fullmatch(plain(name)):
            traits = (
                {level_key(cells[s] or "") for s in group} - {"", *UNKNOWN} for group in several
            )
            if sum(len(values) > 1 for values in traits) > len(several) / 4:
                doubt = f"samples with one value in it differ in {quoted(name)}"
    if doubt:
        raise InputError(
            f"By its name, the column {quoted(column)} says which patient a sample is of, but "
            f"{doubt}. Name the right column with {option('patient_column')}: this one, to keep a "
            "sample for each of its values, or that of the sample ids, to keep them all."
        )


def _words(cell: str | None) -> str:
    return (cell or "").casefold().replace("_", " ")


def _normal_tissue(matrix: Matrix, kept: Bools, account: Account) -> Bools:
    """Normal samples, provided that there are tumours beside them."""
    codes = [barcode(sample) for sample in matrix.sample_ids]
    evidence = {
        "the barcode": [
            name.upper().startswith("GTEX-") or bool(code and 10 <= (code.sample_type or 0) < 30)
            for name, code in zip(matrix.sample_ids, codes, strict=True)
        ],
        "the name": _named_normal(matrix.sample_ids),
    }
    for name, cells in matrix.sample_labels.items():
        key = plain(name).removesuffix("ch1")
        specific = bool(_TISSUE_COLUMN.fullmatch(key))
        if not specific and not _GENERAL_COLUMN.fullmatch(key):
            continue
        words = [_words(cell) for cell in cells]
        levels = set(words) - {""}
        normal = {"n"} if levels == {"n", "t"} else set(filter(_says_normal, levels))
        others = [word for word in words if word and word not in normal]
        tumours = sum(
            word == "t" or bool(_TUMOUR.search(word) and not _LATER_ONLY.fullmatch(word))
            for word in others
        )
        # A column of tissues may give its tumours' subtypes too.
        doubtful = any(map(_NO_TISSUE.search, normal if specific and tumours else levels))
        if others and (specific or 2 * tumours > len(others)) and not doubtful:
            evidence[f"the column {quoted(name)}"] = [word in normal for word in words]
    found = np.zeros(len(kept), bool)
    for source, marks in evidence.items():
        new = kept & ~found & marks
        if (kept & ~found & ~new).any():
            reason = f"normal tissue, by {source} (kept if {option('keep_samples')} is all)"
            account.drop("sample", picked(matrix.sample_ids, new), reason)
            found |= new
    return found


def _says_normal(label: str) -> bool:
    """Not so "carcinoma with adjacent DCIS": what comes first is what the sample is."""
    label = re.split(r"\bwith\b", label)[0]
    normal, tumour = _NORMAL.search(label), _TUMOUR.search(label)
    if normal is None or tumour is None:
        return normal is not None
    last_word = re.search(r"(normal|adjacent)\W*$", label)
    return normal.start() <= tumour.start() or bool(last_word or _NORMAL_TISSUE.search(label))


def _named_normal(samples: list[str]) -> list[bool]:
    """P7-N beside P7-T, and Normal_3 among names that speak of tumours.

    In other ids, as in TCGA-A2-A04N and TCGA-A2-A04T, a last N or T is a letter like any other. So
    the endings count only if they are set off, or most of the samples have one.
    """
    names = set(samples)
    marked = [name for name in samples if re.search(r"\d[-_.]?[NT]$", name) and not barcode(name)]
    normal = {name for name in marked if name.endswith("N")}
    paired = {name for name in normal if f"{name[:-1]}T" in names}
    if not paired or 2 * len(marked) <= len(samples):
        normal = {name for name in paired if not name[-2].isdigit()}
    words = [re.sub(r"[\d_]", " ", sample.casefold()) for sample in samples]
    tumours = any(_TUMOUR.search(word) and not _says_normal(word) for word in words)
    return [
        sample in normal or (tumours and _says_normal(word))
        for sample, word in zip(samples, words, strict=True)
    ]


def _is_designed(matrix: Matrix, several: list[list[int]], patients: int) -> bool:
    """Whether most patients were sampled under several conditions that patients share."""
    if 2 * len(several) <= patients:
        return False
    for name, cells in matrix.sample_labels.items():
        if _TECHNICAL_COLUMN.fullmatch(plain(name)) or _TISSUE_COLUMN.fullmatch(plain(name)):
            continue
        shared = len(set(cells)) <= len(cells) / 2 or _VISIT_COLUMN.fullmatch(plain(name))
        varying = sum(len({cells[sample] for sample in group} - {None}) > 1 for group in several)
        if shared and 2 * varying > len(several):
            return True
    return False


def _tells_order(name: str) -> bool:
    return bool(_TISSUE_COLUMN.fullmatch(plain(name)) or _VISIT_COLUMN.fullmatch(plain(name)))


def _timing(sample: str, cells: Column) -> tuple[bool, list[float]]:
    """Whether a sample is of a relapse, a metastasis or the like, and when it was taken."""
    code = barcode(sample)
    later = bool(code and code.sample_type not in PRIMARY_TYPES)
    later |= any(_LATER.search(_words(cell)) for cell in cells)
    times = [number(re.sub(r"[^\d.-]", "", cell or "")) or 0 for cell in cells]
    return later, times

"""One tumour per patient: normal tissue and a patient's further samples are set aside."""

import re
from collections import defaultdict

import numpy as np

from cams.reading.account import Account
from cams.reading.assembly.matrix import Matrix, picked
from cams.reading.assembly.sample_ids import PRIMARY_TYPES, barcode
from cams.reading.assembly.samples import copies
from cams.reading.cells import distinct, number, plain
from cams.reading.options import ReadOptions, option
from cams.reading.tables import Column
from cams.reading.vocabulary import PATIENT_IDS
from cams.wording import counted, listing, quoted, unknown
from cams_core.arrays import Bools, Ints
from cams_core.errors import InputError

_TISSUE_COLUMN = re.compile(
    r"(sample|tissue|specimen)(type|class|status|source|group)?|tumou?r(vs|or)?normal"
    r"|sourcename|diseasestat(e|us)|definition|sampletypesamples"
)
# Under these headings "Normal" may be a subtype or a karyotype, unless the rest are tumours.
_GENERAL_COLUMN = re.compile(
    r"type|group|class|condition|status|diagnosis|histology|disease|phenotype"
)
_NORMAL = re.compile(
    r"(?<!ally )\bnormal(?![a-z]|.?(like|karyo|cytogen))|\badjacent\b|\bhealthy\b"
    r"|non.?(tumou?r|cancer|malignant|neoplas)|para.?(tumou?r|cancer|carcinom)"
)
_TUMOUR = re.compile(r"tumou?r|cancer|carcinom|oma\b|leuka?emi|malignan|primary|metasta|neoplas")
_SUBTYPE = re.compile(r"basal|\blum(inal)? ?[ab]\b|her2")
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
        patient or (code.patient if code else f"sample {sample}")
        for patient, code, sample in zip(named, codes, matrix.sample_ids, strict=True)
    ]


def _identifies(cells: Column) -> bool:
    """A column "patient" may also tell patients from controls."""
    levels = {cell.casefold() for cell in cells if cell}
    return not levels <= {"yes", "no", "y", "n", "true", "false", "0", "1", "patient", "control"}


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
        normal = {"n"} if levels == {"n", "t"} else set(filter(_NORMAL.search, levels))
        others = levels - normal
        tumours = others == {"t"} or any(map(_TUMOUR.search, others))
        if others and (tumours or (specific and not any(map(_SUBTYPE.search, others)))):
            evidence[f"the column {quoted(name)}"] = [word in normal for word in words]
    found = np.zeros(len(kept), bool)
    for source, marks in evidence.items():
        new = kept & ~found & marks
        if (kept & ~found & ~new).any():
            reason = f"normal tissue, by {source} (kept if {option('keep_samples')} is all)"
            account.drop("sample", picked(matrix.sample_ids, new), reason)
            found |= new
    return found


def _named_normal(samples: list[str]) -> list[bool]:
    """P7-N beside P7-T, and Normal_3 among names that speak of tumours."""
    names = set(samples)
    words = [re.sub(r"[\d_]", " ", sample.casefold()) for sample in samples]
    tumours = any(_TUMOUR.search(word) and not _NORMAL.search(word) for word in words)
    return [
        (bool(re.search(r"\d[-_.]?N$", sample)) and f"{sample[:-1]}T" in names)
        or (tumours and bool(_NORMAL.search(word)))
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

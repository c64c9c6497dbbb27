"""The ways in which one sample's id comes to be spelled differently in two files."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cams.reading.tables import Column

# https://docs.gdc.cancer.gov/Encyclopedia/pages/TCGA_Barcode/; TARGET's are built alike.
_BARCODE = re.compile(
    r"(TCGA[-._]\w\w[-._][A-Z0-9]{4}|TARGET[-._]\d\d[-._][A-Z0-9]{6})"
    r"(?:[-._](\d\d)([A-Z])?(?:[-._].*)?)?",
    re.IGNORECASE,
)
PRIMARY_TYPES = (1, 3, 9)  # TCGA's codes for a primary solid, blood and marrow tumour.
_FILE_ENDING = re.compile(
    r"([._-]?Aligned|[._](sortedByCoord|out|sorted|dedup|markdup|htseq|counts?|genes|results|quant"
    r"|bam|sam|cram|txt|tsv|csv|tab|sf|cel|rcc|gz|bz2|xz|xlsx|parquet)|[._-]?ReadsPerGene|_htseq)+$",
    re.IGNORECASE,
)


class Barcode(NamedTuple):
    patient: str
    sample_type: int | None
    vial: str


def barcode(sample: str) -> Barcode | None:
    if (match := _BARCODE.fullmatch(sample)) is None:
        return None
    patient, kind, vial = match.groups()
    patient = re.sub("[._]", "-", patient.upper())
    return Barcode(patient, int(kind) if kind else None, (vial or "").upper())


def file_stem(path: str) -> str:
    """A file's name without its folders and the endings that pipelines add."""
    name = re.split(r"[/\\]", path)[-1]
    return _FILE_ENDING.sub("", name) or name


def short_names(paths: Sequence[str]) -> list[str]:
    """Sample names for files: their stems or, if those repeat, their folders."""
    stems = [file_stem(path) for path in paths]
    folders = [["", *re.split(r"[/\\]", path)][-2] for path in paths]
    fitting = (names for names in (stems, folders) if len(set(names)) == len(paths) and all(names))
    return next(fitting, list(paths))


def _as_r_spells(name: str) -> str:
    """make.names puts dots for punctuation, and an X before a leading digit."""
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"[\W_]", ".", name).casefold())


def _file_name(name: str) -> str:
    stem = file_stem(name)
    accession = re.match(r"GSM\d+(?=[_.-]|$)", stem)
    return _as_r_spells(accession[0] if accession else stem)


def _whole_number(name: str) -> str | None:
    digits = re.fullmatch(r"X?0*(\d+)(\.0+)?", name)
    return digits and digits[1]


def _zero_padded(names: Sequence[str]) -> bool:
    return any(re.fullmatch(r"X?0\d+", name) for name in names)


Key = Callable[[str], str | None]


def _by_barcode(parts: int, fits: Callable[[Barcode], object]) -> Key:
    """The first `parts` of patient, sample type and vial, for the barcodes that fit."""
    return lambda name: str(code[:parts]) if (code := barcode(name)) and fits(code) else None


_vial = _by_barcode(3, lambda code: code.vial)
_tissue = _by_barcode(2, lambda code: code.sample_type)
_patient = _by_barcode(1, bool)
_patient_only = _by_barcode(1, lambda code: code.sample_type is None)
_primary_tumour = _by_barcode(1, lambda code: code.sample_type in PRIMARY_TYPES)


@dataclass(frozen=True)
class Spelling:
    """One way to compare ids.

    Attributes:
        several: Whether different ids may rightly share a key, as a patient's samples do.
    """

    how: str
    of_sample: Key
    of_row: Key
    several: bool = False


WITHOUT_ZEROS = Spelling(
    "as numbers, since one file lost leading zeros", _whole_number, _whole_number
)
SPELLINGS = (
    Spelling("", str, str),
    Spelling("apart from case, punctuation and the X that R adds", _as_r_spells, _as_r_spells),
    Spelling("by the sample part of the barcode", _vial, _vial, several=True),
    Spelling("by the sample part of the barcode", _tissue, _tissue, several=True),
    Spelling("by the patient part of the barcode", _patient, _patient_only, several=True),
    Spelling("by the patient part of the barcode", _patient_only, _primary_tumour, several=True),
    Spelling("apart from folders and file endings", _file_name, _file_name),
    WITHOUT_ZEROS,
)


@dataclass(frozen=True)
class Pairing:
    """For each sample the rows with its id, and for each looser spelling the samples it found."""

    rows: list[list[int]]
    loosely: dict[str, list[int]]

    @property
    def matched(self) -> int:
        return sum(map(bool, self.rows))


def pair(samples: Column | list[str], ids: Column | list[str]) -> Pairing:
    """Find each sample's rows. A looser spelling counts only where it leaves no doubt."""
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, name in enumerate(ids):
        if name:
            rows_of[name].append(row)
    names = list(dict.fromkeys(filter(None, samples)))
    found: dict[str, tuple[str, list[int]]] = {}
    for spelling in SPELLINGS:
        if len(found) == len(names):
            break
        if spelling is WITHOUT_ZEROS and _zero_padded(names) and _zero_padded(list(rows_of)):
            continue  # Both files keep their zeros, so 07 and 7 are two samples.
        candidates = _by_key(list(rows_of), spelling.of_row)
        for key, alike in _by_key(names if candidates else [], spelling.of_sample).items():
            others = candidates.get(key, [])
            if others and (spelling.several or len(alike) == len(others) == 1):
                for name in alike:
                    found.setdefault(name, (spelling.how, [r for o in others for r in rows_of[o]]))
    results = [found.get(name or "", ("", [])) for name in samples]
    loosely = defaultdict(list)
    for sample, (how, _) in enumerate(results):
        if how:
            loosely[how].append(sample)
    return Pairing([rows for _, rows in results], dict(loosely))


def _by_key(names: list[str], key_of: Key) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        if key := key_of(name):
            groups[key].append(name)
    return groups

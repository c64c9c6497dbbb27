"""Which files of a folder or an archive hold the data, going by the names that pipelines give.

The client uses this to choose what it uploads, so it imports nothing heavy.
"""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cams_core.errors import InputError

_BY_PRODUCT = re.compile(
    r"(^|/)(\.[^./]|__MACOSX/|~\$|(aux_info|libParams|logs)/)"
    r"|\.(bam|bai|sam|cram|crai|(fastq|fq|cel|chp|idat)(\.gz)?|json|log|summary|parcel|md5?|pdf"
    r"|html|png|rlf|isoforms\.results(\.gz)?)$"
    r"|(Log\.(final\.|progress\.)?out|SJ\.out\.tab|abundance\.h5)$"
    r"|(^|/)((README|LICENSE|MANIFEST|filelist|md5sums?)(\.txt)?|Thumbs\.db|desktop\.ini"
    r"|meta_(clinical|study)\w*\.txt)$",
    re.IGNORECASE,
)
# Salmon, kallisto, RSEM, STAR, the GDC and nCounter: one such file is one sample.
_PER_SAMPLE = re.compile(
    r"(quant(\.genes)?\.sf|abundance\.tsv|\.genes\.results|ReadsPerGene.*|star_gene_counts\.tsv"
    r"|\.rcc)(\.gz)?$",
    re.IGNORECASE,
)
_GDC_NOTES = re.compile(r"[0-9a-f-]{36}/annotations\.txt$")
_CBIOPORTAL = re.compile(r"data_(mrna|expression|rna_seq)(?!.*(zscores|normals))", re.IGNORECASE)
_CLINICAL = re.compile(
    r"clinical.?matrix|^(?!.*(expr|count|matrix|tpm|fpkm))"
    r"(.*(clinical|pheno|pdata|coldata|design|survival|meta.?data|sample.?(sheet|info)|\.cls$)"
    r"|samples\.)",
    re.IGNORECASE,
)
_MATRIX_MARKET = re.compile(r"\.mtx(\.gz)?$", re.IGNORECASE)
_ENDING = r"(\.(tsv|txt|csv))?(\.gz)?$"
GENE_LIST = re.compile(r"(features|genes|rows|rownames)" + _ENDING, re.IGNORECASE)
SAMPLE_LIST = re.compile(r"(barcodes|samples|cells|cols|colnames)" + _ENDING, re.IGNORECASE)


@dataclass(frozen=True)
class NamedFile:
    """A file, and what the user calls it.

    Attributes:
        name: Its name with any folders, after which a sample may be named. An upload or a member
            of an archive lies at a `path` that says nothing.
        found: Whether it was found in a folder or an archive, and not picked by the user.
    """

    path: Path
    name: str
    found: bool = False

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def folder(self) -> PurePosixPath:
        return PurePosixPath(self.name).parent

    @property
    def base(self) -> str:
        return PurePosixPath(self.name).name


def listed(path: Path) -> list[NamedFile]:
    """The file with any lists of ids that belong to it, or the data files of a folder."""
    if not path.is_dir():
        file = NamedFile(path, path.as_posix())
        if not _MATRIX_MARKET.search(path.name) or not path.exists():
            return [file]
        beside = [NamedFile(other, other.as_posix()) for other in path.parent.iterdir()]
        return [file, *filter(None, (id_list(file, beside, k) for k in (GENE_LIST, SAMPLE_LIST)))]
    root = path.resolve().name
    root = "folder" if not root or is_by_product(f"{root}/") else root
    # Workflow managers link each sample's folder, so links are followed, two levels down.
    inside = {*path.rglob("*"), *path.glob("*/*"), *path.glob("*/*/*")}
    files = [
        NamedFile(file, f"{root}/{file.relative_to(path).as_posix()}", found=True)
        for file in inside
        if not file.is_dir()
    ]
    files = data_files(files)
    on_top = [file for file in files if file.path.parent == path]
    # Beside tables of its own, a folder's subfolders hold other things, such as earlier results.
    per_sample = any(_PER_SAMPLE.search(file.name) for file in files)
    return files if per_sample or all(map(is_clinical, on_top)) else on_top


def uploads(paths: list[Path]) -> list[NamedFile]:
    """The files to send for these paths, under names that keep the folders that tell them apart."""
    files = list(dict.fromkeys(file for path in paths for file in listed(path)))
    if not files:
        raise InputError(f"The folder '{paths[0]}' holds no table.")
    picked = [file for file in files if not file.found]
    parts = {file: file.path.absolute().parts[1:] for file in picked}
    enough = (n for n in range(1, 9) if len({own[-n:] for own in parts.values()}) == len(parts))
    depth = next(enough, 1)
    return [
        file if file.found else NamedFile(file.path, "/".join(parts[file][-depth:]))
        for file in files
    ]


def is_by_product(name: str) -> bool:
    """Whether a file is hidden, or is a log, an alignment or the like."""
    return bool(_BY_PRODUCT.search(name) or _GDC_NOTES.search(name))


def data_files(files: list[NamedFile]) -> list[NamedFile]:
    """Those that hold expression or describe the samples, in the order of their names."""
    study = any(file.base == "meta_study.txt" for file in files)
    files = sorted((f for f in files if not is_by_product(f.name)), key=lambda file: file.name)
    by_gene = {file.folder for file in files if file.base.startswith("quant.genes.sf")}
    files = [f for f in files if not (f.base.startswith("quant.sf") and f.folder in by_gene)]
    known = _CBIOPORTAL if study else _PER_SAMPLE
    if any(known.search(file.base) for file in files):
        return [file for file in files if known.search(file.base) or is_clinical(file)]
    return files


def is_clinical(file: NamedFile) -> bool:
    return file.found and bool(_CLINICAL.search(file.base)) and not _PER_SAMPLE.search(file.base)


def _shared_start(one: str, other: str) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(other))


def id_list(matrix: NamedFile, files: list[NamedFile], kind: re.Pattern[str]) -> NamedFile | None:
    """The list of genes or samples beside a Matrix Market file whose name is most like its own."""
    beside = [file for file in files if file.folder == matrix.folder and kind.search(file.base)]
    return max(beside, key=lambda file: _shared_start(file.base, matrix.base), default=None)

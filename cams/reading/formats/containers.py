"""What kind of file this is, told from its first bytes, and the files inside an archive."""

import bz2
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, Literal

from isal import igzip
from isal.igzip_lib import IsalError

from cams.reading import limits
from cams.reading.folders import NamedFile, data_files, is_by_product
from cams.reading.text.source import GZIP
from cams_core.errors import InputError

Container = Literal["text", "workbook", "parquet", "hdf5", "r", "mtx", "zip", "tar", "packed"]

SIGNATURES: dict[tuple[bytes, ...], Container] = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "workbook",
    (b"PAR1\x15",): "parquet",
    (b"\x89HDF",): "hdf5",
    (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"X\n\0\0", b"A\n2\n", b"A\n3\n"): "r",
    (b"%%MatrixMarket",): "mtx",
}
COMPRESSED: dict[tuple[bytes, ...], Callable[..., Any]] = {
    (GZIP,): igzip.open,
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ",): lzma.open,
}
UNREAD = {
    (b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!"): "is packed with zstd, 7-Zip or RAR. Unpack it",
    (b"%PDF",): "is a PDF. Find the table as text or as a workbook",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"): "is a web page or XML, not a table. "
    "The download may have failed",
    (b"version https://git-lfs",): "is a Git LFS pointer, not the data. Fetch it with git lfs pull",
}
DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    IsalError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    RuntimeError,  # Which zipfile raises for a password.
)


def container(path: Path) -> Container:
    """What kind of file this is. One that is absent, too large or of no use is refused.

    Gzipped text is "text", and any compressed tar is "tar". Other compressed files are "packed".
    """
    try:
        if not path.is_file() and path.stat():
            raise InputError(f"{path} is a folder or a pipe, where a file is needed.")
        opener = _opener(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        with opener(path, "rb") as file:
            start = file.read(512)
    except DAMAGE:
        return "text" if opener is igzip.open else "packed"  # Reading will say that it is damaged.
    if start[257:262] == b"ustar":
        return "tar"
    if opener is open and start.startswith(b"PK\x03\x04") and _is_plain_zip(path):
        return "zip"
    for signatures, cause in UNREAD.items():
        if start.startswith(signatures):
            raise InputError(f"{path.name} {cause}.")
    found = [kind for signatures, kind in SIGNATURES.items() if start.startswith(signatures)]
    kind: Container = found[0] if found else "text"
    if kind == "mtx" and path.suffix in (".gz", ".bz2"):
        return "packed"  # Even if a browser has unpacked it, since SciPy goes by the ending.
    return kind if opener is open or (opener is igzip.open and kind == "text") else "packed"


def _opener(path: Path) -> Callable[..., Any]:
    with path.open("rb") as file:
        start = file.read(8)
    return next((opener for marks, opener in COMPRESSED.items() if start.startswith(marks)), open)


def _is_plain_zip(path: Path) -> bool:
    """Workbooks are zip files too."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not any(name.startswith(("xl/", "content.xml")) for name in archive.namelist())
    except zipfile.BadZipFile:
        return path.suffix.lower() == ".zip"


class Unpacker(ExitStack):
    """Unpacks into a scratch folder, which goes when the `with` block ends.

    A member's name never chooses its folder, and the limits hold for all archives together.
    """

    unpacked_bytes = members = 0

    @cached_property
    def scratch(self) -> Path:
        return Path(self.enter_context(TemporaryDirectory(prefix="cams-")))

    def files(self, file: NamedFile, depth: int = 0) -> list[NamedFile]:
        """The file itself or, if it is packed, the data files in it."""
        if not depth and file.path.is_file() and file.path.stat().st_size > limits.MAX_FILE_BYTES:
            raise limits.too_large(file.base, limits.MAX_FILE_BYTES, "bytes")
        kind = container(file.path)
        if kind not in ("zip", "tar", "packed"):
            return [file]
        if depth == limits.MAX_ARCHIVE_DEPTH:
            raise limits.too_large(file.base, depth, "layers of packing", "Unpack it first.")
        try:
            if kind == "packed":
                with _opener(file.path)(file.path, "rb") as content:
                    path = self._save(content, re.sub(r"\.(gz|bz2|xz)$", "", file.base), file)
                inside = [NamedFile(path, file.name, file.found)]
            else:
                inside = data_files(list(self._tar(file) if kind == "tar" else self._zip(file)))
        except DAMAGE as error:
            raise InputError(
                f"{file.base} cannot be unpacked ({error}). It may be damaged or incomplete, or "
                "have a password. Download it again, or give the files inside."
            ) from None
        if not inside:
            raise InputError(
                f"{file.base} holds no table. Raw data, such as CEL, IDAT or FASTQ files, must "
                "first be summarised as expression values."
            )
        return [each for member in inside for each in self.files(member, depth + 1)]

    def _zip(self, file: NamedFile) -> Iterator[NamedFile]:
        with zipfile.ZipFile(file.path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            self._check(file, sum(member.file_size for member in members), len(members))
            for member in members:
                with archive.open(member) as content:
                    yield self._member(content, member.filename, file)

    def _tar(self, file: NamedFile) -> Iterator[NamedFile]:
        with _opener(file.path)(file.path, "rb") as raw, tarfile.open(None, "r:", raw) as archive:
            for member in archive:
                self._check(file, member.size, len(archive.members))  # type: ignore[attr-defined]
                if member.isfile() and (content := archive.extractfile(member)):
                    yield self._member(content, member.name, file)
                elif (member.issym() or member.islnk()) and not is_by_product(member.name):
                    raise InputError(
                        f"{member.name} in {file.base} is a link, not a file. Pack it again with "
                        "tar --dereference --hard-dereference."
                    )
            # tarfile takes a file that stops between two members for a whole one.
            raw.seek(archive.offset)
            if raw.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError("its end is missing")

    def _member(self, content: IO[bytes], name: str, archive: NamedFile) -> NamedFile:
        inner = PurePosixPath(name.replace("\\", "/").lstrip("/"))
        # The archive stands for a folder, after which a sample's only file may be named.
        name = f"{archive.folder.name or 'archive'}/{archive.base.partition('.')[0]}/{inner}"
        path = self._save(content, inner.name, archive, keep=not is_by_product(name))
        return NamedFile(path, name, found=True)

    def _save(self, content: IO[bytes], name: str, source: NamedFile, keep: bool = True) -> Path:
        self.members += 1
        last = name.encode(errors="ignore")[-200:].decode(errors="ignore").replace(":", "_")
        path = self.scratch / str(self.members) / (last if last.strip(". ") else "file")
        path.parent.mkdir()
        with path.open("wb") as copy:
            while block := content.read(2**20):
                self.unpacked_bytes += len(block)
                self._check(source)
                copy.write(block if keep else b"")
        return path

    def _check(self, source: NamedFile, more_bytes: int = 0, members: int = 0) -> None:
        if self.unpacked_bytes + more_bytes > limits.MAX_DECOMPRESSED_BYTES:
            raise limits.too_large(source.base, limits.MAX_DECOMPRESSED_BYTES, "bytes unpacked")
        if max(self.members, members) > limits.MAX_ARCHIVE_FILES:
            raise limits.too_large(source.base, limits.MAX_ARCHIVE_FILES, "files")

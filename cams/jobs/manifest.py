"""What a result folder says of itself: its kind, its format version and the files that are its."""

from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Self

from pydantic import BaseModel, Field, ValidationError, field_validator

from cams.jobs import version1
from cams.versions import check_format
from cams.wording import quoted
from cams_core.errors import InputError

FORMAT_VERSION = 2
MANIFEST = "cams-manifest.json"


class Stamped(BaseModel):
    format_version: int = Field(FORMAT_VERSION, description="The version of the result folder.")

    @classmethod
    def read(cls, path: Path) -> Self:
        """The document in a file of a result folder."""
        try:
            content = path.read_bytes()
            version = Stamped.model_validate_json(content).format_version
            check_format("result", version, FORMAT_VERSION)
            return cls.model_validate_json(content)
        except (FileNotFoundError, ValidationError):
            raise InputError(
                f"The file {path.name} in {quoted(path.parent)} is missing or damaged."
            ) from None


class Summary(Stamped):
    """What the `result.json` of every kind of job holds."""

    kind: str = Field(description="The kind of job.")
    verdict: str = Field(description="The answer, in a word for programs.")
    sentence: str = Field(description="The answer, for people.")


class ResultManifest(Stamped):
    """`files` are all that CAMS wrote but the manifest itself, as paths inside the folder."""

    kind: str
    files: list[str]

    @field_validator("files")
    @classmethod
    def _stay_inside(cls, files: list[str]) -> list[str]:
        for path in (
            flavour(name) for name in files for flavour in (PurePosixPath, PureWindowsPath)
        ):
            if path.anchor or ".." in path.parts:
                raise ValueError("A file lies outside the folder.")
        return sorted(files)


def files_in(folder: Path) -> list[str]:
    return sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()
    )


def find_manifest(folder: Path) -> ResultManifest | None:
    """The manifest of the result in `folder`, if it holds one."""
    if (folder / MANIFEST).is_file():
        return ResultManifest.read(folder / MANIFEST)
    found = version1.contents(folder)
    return ResultManifest(format_version=1, kind=found[0], files=found[1]) if found else None


def read_manifest(folder: Path) -> ResultManifest:
    if (manifest := find_manifest(folder)) is None:
        raise InputError(f"{quoted(folder)} is not a whole result folder: it has no {MANIFEST}.")
    return manifest

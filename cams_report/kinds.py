"""Figures, pages and reports for a result of any kind."""

import json
from pathlib import Path
from types import ModuleType

from cams_core.errors import InputError
from cams_io.dataset import Dataset
from cams_io.differential_result import DifferentialResult
from cams_io.prognosis.documents import FORMAT_VERSION, PrognosisResult
from cams_io.prognosis.validation_documents import ValidationResult
from cams_io.search.result import SearchResult
from cams_io.wording import quoted
from cams_report import differential, prognosis, search, validation

Result = SearchResult | DifferentialResult | PrognosisResult | ValidationResult

_REPORTERS: dict[type, ModuleType] = {
    SearchResult: search,
    DifferentialResult: differential,
    PrognosisResult: prognosis,
    ValidationResult: validation,
}


def reporter(result: Result) -> ModuleType:
    """The module with this kind's `figures`, `page` and `write_report`."""
    if type(result) not in _REPORTERS:
        raise InputError(f"A result of CAMS is needed here, not a {type(result).__name__}.")
    return _REPORTERS[type(result)]


def open_result(folder: Path, dataset: Dataset | None = None) -> Result:
    if (folder / "data" / "findings.npz").is_file():
        return SearchResult.load(folder, dataset)
    if (folder / "data" / "mixture.npz").is_file():
        return DifferentialResult.load(folder)
    path = folder / "result.json"
    document = json.loads(path.read_bytes()) if path.is_file() else {}
    if document.get("kind") not in ("prognosis", "validation"):
        raise InputError(f"{quoted(str(folder))} is not a whole result folder.")
    if document["format_version"] > FORMAT_VERSION:
        raise InputError("A newer release of CAMS wrote this result. Upgrade to open it.")
    model = PrognosisResult if document["kind"] == "prognosis" else ValidationResult
    return model.model_validate(document)

"""Figures, pages and reports for a result of any kind."""

import json
from pathlib import Path
from types import ModuleType

from cams.differential import pages as differential
from cams.differential.result import DifferentialResult
from cams.model.documents import FORMAT_VERSION
from cams.prognosis import figures as prognosis
from cams.prognosis.documents import PrognosisResult
from cams.reading.dataset import Dataset
from cams.search import pages as search
from cams.search.result import SearchResult
from cams.validation import figures as validation
from cams.validation.documents import ValidationResult
from cams.wording import quoted
from cams_core.errors import InputError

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

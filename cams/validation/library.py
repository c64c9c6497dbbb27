"""Applying a subtype to new patients from Python."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from cams.jobs.frames import dataset_and_parameters
from cams.jobs.local import run
from cams.keywords import with_keywords
from cams.model.parameters import OfSubtype
from cams.model.portable import SubtypeModel
from cams.reading.options import ReadOptions
from cams.search.result import SearchResult
from cams.validation.parameters import ValidationParameters
from cams.validation.plan import VALIDATION
from cams.validation.result import ValidationResult
from cams_core.errors import validated

_keywords = with_keywords(
    ValidationParameters, ReadOptions, skip=[*OfSubtype.model_fields, "model"]
)


def load_model(path: str | PathLike[str]) -> SubtypeModel:
    """Open a model that `result.model(id).save(path)` wrote, or one from a result's `models`."""
    return SubtypeModel.load(Path(path))


@_keywords
def validate(
    source: SearchResult | SubtypeModel,
    expression: Any,
    outcome: Any = None,
    *,
    clinical: Any = None,
    subtype: str | int | None = None,
    **parameters: Any,
) -> ValidationResult:
    """Look for a subtype in an independent cohort, and test its prognosis there.

    Args:
        source: A search's result, or an exported model.
        expression: The new patients, as for `find_subtypes`; or one patient as a series by gene.
        outcome: Their outcome, or the name of its column; by default the search's column.
        clinical: A table with a row per patient, indexed by sample id.
        subtype: A SubtypeID, a rank or "cohort"; by default the search's best subtype.

    Returns:
        The `verdict`, its `sentence`, the placed `patients` and the figures behind the verdict.

    Raises:
        InputError: Too few of the model's genes are there, or the input cannot be read.
    """
    if isinstance(expression, pd.Series):
        expression = expression.to_frame("patient" if expression.name is None else expression.name)
    dataset, values = dataset_and_parameters(
        expression, clinical, parameters | {"outcome": outcome}
    )
    if subtype is not None:
        values["subtype_id"] = str(subtype)
    search = source if isinstance(source, SearchResult) else None
    if search is None:
        values["model"] = source
    return run(VALIDATION, dataset, validated(ValidationParameters, values), search, threads=1)


@_keywords
def predict(
    source: SearchResult | SubtypeModel,
    expression: Any,
    *,
    clinical: Any = None,
    subtype: str | int | None = None,
    **parameters: Any,
) -> pd.DataFrame:
    """Place new patients inside or outside a subtype and give their risk: `patients.tsv`.

    It takes what `validate` takes. The table's `attrs` hold the `notes` and the missing `genes`.
    """
    result = validate(source, expression, clinical=clinical, subtype=subtype, **parameters)
    table = result.patients
    table.attrs = {"notes": result.notes, "genes": result.genes.model_dump()}
    return table

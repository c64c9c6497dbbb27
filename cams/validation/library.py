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
from cams.reading.dataset import Dataset
from cams.reading.options import ReadOptions
from cams.search.enrichment import GivenSets, gene_lists
from cams.search.result import SearchResult
from cams.validation.parameters import ValidationParameters
from cams.validation.plan import VALIDATION
from cams.validation.prediction import predicted
from cams.validation.result import ValidationResult, patient_table
from cams_core.errors import validated

_keywords = with_keywords(
    ValidationParameters, ReadOptions, skip=[*OfSubtype.model_fields, "model"]
)


Source = SearchResult | SubtypeModel | ValidationResult


def load_model(path: str | PathLike[str]) -> SubtypeModel:
    """Open a model that `result.model(id).save(path)` wrote, or one from a result's `models`."""
    return SubtypeModel.load(Path(path))


@_keywords
def validate(
    source: Source,
    expression: Any,
    outcome: Any = None,
    *,
    clinical: Any = None,
    subtype: str | int | None = None,
    signatures: GivenSets | None = None,
    **parameters: Any,
) -> ValidationResult:
    """Look for a subtype in an independent cohort, and test its interaction and prognosis there.

    Args:
        source: A search's result, an exported model, or an earlier validation.
        expression: The new patients, as for `find_subtypes`; or one patient as a series by gene.
        outcome: Their outcome, or the name of its column; by default the search's column.
        clinical: A table with a row per patient, indexed by sample id.
        subtype: A SubtypeID, a rank or "cohort"; by default the search's best subtype.
        signatures: A GMT file, or lists of genes by name, to judge beside the model.

    Returns:
        The `verdict`, its `sentence`, the placed `patients` and the figures behind the verdict.
        Its `model` is the one that was applied, calibrated for this platform if that was needed.

    Raises:
        InputError: Too few of the model's genes are there, the input cannot be read, or it is
            not plain how the search's outcome is coded here.
    """
    if signatures is not None:
        parameters["signatures"] = gene_lists(signatures)
    dataset, checked = _read(
        source, expression, clinical, subtype, parameters | {"outcome": outcome}
    )
    search = source if isinstance(source, SearchResult) else None
    return run(VALIDATION, dataset, checked, search, threads=1)


@_keywords
def predict(
    source: Source,
    expression: Any,
    *,
    clinical: Any = None,
    subtype: str | int | None = None,
    **parameters: Any,
) -> pd.DataFrame:
    """Place new patients inside or outside a subtype and give their risk: `patients.tsv`.

    A patient gets the same answer alone and in any batch. For another platform, `validate` the
    model in a reference cohort once, and give that validation or its `model` here.

    It takes what `validate` takes. The table's `attrs` hold the `notes` and the missing `genes`.
    """
    dataset, checked = _read(source, expression, clinical, subtype, parameters, normalise="each")
    model = checked.model
    if isinstance(source, SearchResult):
        model = source.model(checked.chosen(source.benefiting))
    assert model is not None
    prediction = predicted(model, dataset, checked.scaling)
    table = patient_table(prediction)
    table.attrs = {"notes": prediction.notes, "genes": prediction.genes.model_dump()}
    return table


def _read(
    source: Source,
    expression: Any,
    clinical: Any,
    subtype: str | int | None,
    keywords: dict[str, Any],
    **defaults: Any,
) -> tuple[Dataset, ValidationParameters]:
    if isinstance(expression, pd.Series):
        expression = expression.to_frame("patient" if expression.name is None else expression.name)
    dataset, values = dataset_and_parameters(expression, clinical, keywords, **defaults)
    if subtype is not None:
        values["subtype_id"] = str(subtype)
    if not isinstance(source, SearchResult):
        values["model"] = source.exported() if isinstance(source, ValidationResult) else source
    return dataset, validated(ValidationParameters, values)

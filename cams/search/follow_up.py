"""The stages that follow a search: the honest accuracy, and the leading families."""

from collections.abc import Callable, Sequence

import numpy as np
from pydantic import BaseModel

from cams.model.documents import NestedAccuracy
from cams.model.export import export_model
from cams.model.measures import nested_accuracy
from cams.model.portable import SubtypeModel
from cams.search.families import follow_family
from cams.search.family_documents import LeadingFamily
from cams.search.result import SearchResult
from cams_core.arrays import Bools, Ints
from cams_core.cohort import Cohort
from cams_core.prognosis.folds import FOLDS
from cams_core.prognosis.nested import NestedCrossValidation
from cams_core.stages import Arrays, Stage, State


def packed(document: BaseModel) -> np.ndarray:
    """A document as a line of bytes, since stages hand on arrays. Lines can be concatenated."""
    return np.frombuffer(document.model_dump_json().encode() + b"\n", np.uint8)


def unpacked(lines: np.ndarray) -> list[bytes]:
    return lines.tobytes().splitlines()


def fit_seconds(cohort: Cohort) -> float:
    """The rough CPU time of one cross-validated model."""
    genes, patients = len(cohort.expression), len(cohort.tested)
    return 0.02 + 2e-8 * genes * patients + 1e-6 * patients**2


def leave_one_out_seconds(cohort: Cohort) -> float:
    return fit_seconds(cohort) * (1 + len(cohort.tested) / 100)


def nested_stage(
    folds: NestedCrossValidation, chosen: Callable[[State], tuple[Bools, Ints]]
) -> Stage:
    """`chosen` gives the ranked subtypes' members, and the row that each fold chose."""

    def shard(state: State, fold: int) -> Arrays:
        members, rows = chosen(state)
        whole = folds.predict(fold, None)
        inside = np.nan * whole if rows[fold] < 0 else folds.predict(fold, members[rows[fold]])
        return {"subtype": inside, "whole": whole}

    def merge(state: State, parts: Sequence[Arrays]) -> Arrays:
        subtype, whole = (
            np.fmax.reduce([part[name] for part in parts]) for name in ("subtype", "whole")
        )
        figures = folds.figures(subtype, whole)
        return {
            "document": packed(nested_accuracy(figures, folds.outcome.family, chosen(state)[1]))
        }

    seconds = 2 * FOLDS * fit_seconds(folds.cohort)
    return Stage("honest", "Cross-validating the prognosis", seconds, lambda _: FOLDS, shard, merge)


def nested_of(state: State) -> NestedAccuracy:
    return NestedAccuracy.model_validate_json(state["honest"]["document"].tobytes())


def family_stage(cohort: Cohort, most: int, result: Callable[[State], SearchResult]) -> Stage:
    def leaders(state: State) -> Ints:
        return np.unique(state["ranking"]["leaders"])[:most]

    def shard(state: State, index: int) -> Arrays:
        search = result(state)
        study = search.group_model(int(leaders(state)[index]) + 1)
        return {
            "families": packed(follow_family(search, study)),
            "models": packed(export_model(study)),
        }

    seconds = most * (fit_seconds(cohort) + leave_one_out_seconds(cohort))
    label = "Following up the leading families"
    return Stage("families", label, seconds, lambda state: len(leaders(state)), shard)


def families_of(
    state: State, result: SearchResult
) -> tuple[list[LeadingFamily], list[SubtypeModel]]:
    """The families and their models, under the SubtypeIDs that stages cannot know yet."""
    arrays = state["families"]
    if not arrays:
        return [], []
    families = list(map(LeadingFamily.model_validate_json, unpacked(arrays["families"])))
    models = list(map(SubtypeModel.model_validate_json, unpacked(arrays["models"])))
    for family, model, row in zip(
        families, models, np.unique(result.findings.leaders), strict=False
    ):
        family.subtype_id = family.prognosis.subtype_id = model.subtype_id = result.subtype_id(row)
    return families, models

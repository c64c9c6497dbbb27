"""The stages that follow a search: nested cross-validation, and the leading families."""

from collections.abc import Callable, Sequence

import numpy as np

from cams.model.documents import NestedAccuracy
from cams.model.export import export_model
from cams.model.measures import nested_accuracy
from cams.model.portable import SubtypeModel
from cams.search.documents import SubtypeName
from cams.search.families import follow_family
from cams.search.family_documents import LeadingFamily
from cams.search.programs.documents import Finding
from cams.search.result import SearchResult
from cams_core.arrays import Bools, Ints
from cams_core.cohort import Cohort
from cams_core.prognosis.folds import FOLDS
from cams_core.prognosis.nested import NestedCrossValidation
from cams_core.stages import Arrays, Output, Stage, State
from cams_core.whitening import LARGE_COHORT

EXPORTED_FINDINGS = 3


def fit_seconds(cohort: Cohort) -> float:
    """The rough CPU time of one cross-validated model."""
    genes, patients = len(cohort.expression), len(cohort.tested)
    return 0.07 + 1e-8 * genes * patients + 1.5e-5 * patients


def cohort_fit_seconds(cohort: Cohort) -> float:
    """The same of the whole cohort's model, which is a blend of some 2,000 genes."""
    genes, patients = len(cohort.expression), len(cohort.tested)
    return fit_seconds(cohort) + 3.3e-7 * min(genes, 2000) * patients


def leave_one_out_seconds(cohort: Cohort) -> float:
    return fit_seconds(cohort) * (1 + min(len(cohort.tested), LARGE_COHORT) / 100)


def nested_stage(
    folds: NestedCrossValidation, chosen: Callable[[State], tuple[Bools, Ints]]
) -> Stage:
    """`chosen` gives the ranked subtypes' members, and the row that each fold chose."""

    def shard(state: State, fold: int) -> Arrays:
        members, rows = chosen(state)
        whole = folds.predict(fold, None)
        inside = np.nan * whole if rows[fold] < 0 else folds.predict(fold, members[rows[fold]])
        return {"subtype": inside, "whole": whole}

    def merge(state: State, parts: Sequence[Arrays]) -> Output:
        subtype, whole = (
            np.fmax.reduce([part[name] for part in parts]) for name in ("subtype", "whole")
        )
        figures = folds.figures(subtype, whole)
        return {"accuracy": nested_accuracy(figures, folds.outcome.family, chosen(state)[1])}

    label = "Nested cross-validation"
    seconds = FOLDS * (fit_seconds(folds.cohort) + cohort_fit_seconds(folds.cohort))
    documents = {"accuracy": NestedAccuracy}
    return Stage("nested", label, seconds, lambda _: FOLDS, shard, merge, documents)


def family_stage(cohort: Cohort, most: int, result: Callable[[State], SearchResult]) -> Stage:
    """The leading families, with the models of those, the first findings and the treatment."""

    def findings(state: State) -> list[Finding]:
        return state["summary"]["summary"].findings[:EXPORTED_FINDINGS]

    def leaders(state: State) -> list[int]:
        return np.unique(state["ranking"]["findings.leaders"])[:most].tolist()

    def rows(state: State) -> list[int | None]:
        found = (int(SubtypeName.of(one.subtype_id).rank) - 1 for one in findings(state))
        more: list[int | None] = []
        if (treatment := state["summary"]["summary"].treatment) and (claim := treatment.claim):
            more = [claim.subtype and int(SubtypeName.of(claim.subtype.subtype_id).rank) - 1]
        return [*dict.fromkeys([*leaders(state), *found, *more])]

    def shard(state: State, index: int) -> Output:
        search = result(state)
        study = search.group_model(search.subtype_id(rows(state)[index]))
        model = export_model(study)
        model.treatment = search.model_treatment(study.subtype_id)
        own = [one.program for one in findings(state) if one.subtype_id == study.subtype_id]
        others = [{"interaction": search.interaction(study.subtype_id, name)} for name in own[1:]]
        return {
            "families": [follow_family(search, study)] if index < len(leaders(state)) else [],
            "models": [model, *(model.model_copy(update=other) for other in others)],
        }

    return Stage(
        "families",
        "Following up the leading families",
        most * (fit_seconds(cohort) + leave_one_out_seconds(cohort)),
        lambda state: len(rows(state)),
        shard,
        documents={"families": list[LeadingFamily], "models": list[SubtypeModel]},
    )

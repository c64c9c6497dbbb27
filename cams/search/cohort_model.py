"""The stage that fits the whole cohort's model after a search."""

from collections.abc import Callable

from cams.model.export import export_model
from cams.model.portable import SubtypeModel, WeightedGene
from cams.search.documents import COHORT
from cams.search.follow_up import cohort_fit_seconds
from cams.search.tables import SearchTables
from cams_core.cohort import Cohort
from cams_core.stages import Output, Stage, State, single

_LISTED_GENES = 10


def cohort_stage(cohort: Cohort, result: Callable[[State], SearchTables]) -> Stage:
    def export(state: State) -> Output:
        return {"model": export_model(result(state).group_model(COHORT))}

    label = "Fitting the whole cohort's model"
    return single(
        "cohort_model", label, cohort_fit_seconds(cohort), export, {"model": SubtypeModel}
    )


def strongest_genes(model: SubtypeModel) -> list[WeightedGene]:
    return sorted(model.signature, key=lambda gene: -abs(gene.weight))[:_LISTED_GENES]

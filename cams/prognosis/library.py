"""Building a prognosis from Python."""

from typing import Any

from cams.jobs.local import run
from cams.keywords import with_keywords
from cams.model.parameters import OfSubtype
from cams.prognosis.parameters import PrognosisParameters
from cams.prognosis.plan import PROGNOSIS
from cams.prognosis.result import PrognosisResult
from cams.search.documents import COHORT
from cams.search.enrichment import GivenSets, gene_lists
from cams.search.result import SearchResult
from cams_core.errors import validated


@with_keywords(PrognosisParameters, skip=OfSubtype.model_fields)
def build_prognosis(
    search: SearchResult,
    subtype: str | int = COHORT,
    *,
    signatures: GivenSets | None = None,
    threads: int | None = None,
    **parameters: Any,
) -> PrognosisResult:
    """A model with its added value over the covariates, and the tables that REMARK asks for.

    Args:
        search: It gives the patients, the outcome and the covariates.
        subtype: A SubtypeID or a rank; by default the whole cohort.
        signatures: A GMT file, or lists of genes by name; by default the search's.
    """
    parameters["subtype_id"] = str(subtype)
    if signatures is not None:
        parameters["signatures"] = gene_lists(signatures)
    checked = validated(PrognosisParameters, parameters)
    return run(PROGNOSIS, search.dataset, checked, search, threads)

"""Filtering and sorting a search's subtypes."""

from typing import TYPE_CHECKING, Literal

import pyarrow as pa
from pydantic import BaseModel, ConfigDict, Field

from cams.search.documents import SubtypeRow
from cams.search.result import SearchResult
from cams_api.tables import in_order
from cams_core.inference.verdicts import SubtypeVerdict

if TYPE_CHECKING:
    SortKey = str
else:
    SortKey = Literal[tuple(sign + name for name in SubtypeRow.model_fields for sign in ("", "-"))]


class ListedSubtype(SubtypeRow):
    """One row of `subtypes.tsv`, with what a search matched in it."""

    matched: str | None = Field(None, description="Only with `search`: the first match, in words.")


class Selection(BaseModel):
    """Which subtypes to list, and in what order."""

    model_config = ConfigDict(frozen=True)

    verdict: SubtypeVerdict | None = Field(None, description="Only those with this verdict.")
    family: int | None = Field(None, ge=1, le=10**9, description="Only this family.")
    leaders: bool = Field(False, description="Only the best subtype of each family.")
    patient: str | None = Field(None, max_length=500, description="Only those with this sample.")
    gene: str | None = Field(
        None,
        max_length=500,
        description="Only those with this id or symbol among their identifier or outcome genes.",
    )
    search: str | None = Field(
        None,
        max_length=500,
        description="Only those with this SubtypeID, group name, patient or gene, in any case. "
        "Text that is no whole name matches every name that holds it. Genes include those of a "
        "subtype's claimed programs, and its 20 strongest (10 past the first 2,000 subtypes).",
    )
    max_p: float | None = Field(None, ge=0, le=1, description="The largest `p_association`.")
    min_patients: int = Field(0, ge=0, le=10**9, description="The fewest patients.")
    min_n01: int | None = Field(None, ge=0, le=10**9, description="The smallest `n01`.")
    sort: SortKey = Field("rank", description="A column; with a leading minus, falling.")


def selected(search: SearchResult, selection: Selection) -> pa.Table:
    """In Arrow, which cuts a page much faster than pandas."""
    table = search.subtypes
    keep = table["patients_in_subtype"] >= selection.min_patients
    if selection.verdict:
        keep &= table["verdict"] == selection.verdict
    if selection.family:
        keep &= table["family"] == selection.family
    if selection.leaders:
        keep &= ~table["family"].duplicated()
    if selection.patient:
        keep &= search.lookup.with_patient(selection.patient)
    if selection.gene:
        keep &= search.lookup.with_gene(selection.gene)
    if selection.search and not selection.search.isspace():
        table = table.assign(matched=search.lookup.matches(selection.search))
        keep &= table["matched"].notna()
    if selection.max_p is not None:
        keep &= table["p_association"] <= selection.max_p
    if selection.min_n01 is not None:
        keep &= table["n01"].fillna(-1) >= selection.min_n01
    rows = in_order(table[keep], selection.sort.replace("subtype_id", "rank"))
    return pa.Table.from_pandas(rows, preserve_index=False)

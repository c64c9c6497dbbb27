"""Whether a subtype may be no more than a batch, a known group or a blur."""

from collections.abc import Sequence

from cams.search.demo import ANSWER_KEY
from cams.search.family_documents import ClinicalAssociation
from cams.search.tables import SearchTables
from cams.wording import listing, quoted

STABLE = 0.75


def uninformative(result: SearchTables) -> list[str | None]:
    """The columns that cannot explain a subtype: the outcome's, and a simulation's answer key."""
    outcome, key = result.summary.outcome, ANSWER_KEY if result.summary.reading.simulated else None
    return [outcome.column, outcome.time, outcome.censor_time, key]


def _compared(
    result: SearchTables, clinical: Sequence[ClinicalAssociation]
) -> list[ClinicalAssociation]:
    return [row for row in clinical if row.test and row.column not in uninformative(result)]


def doubts(
    result: SearchTables,
    subtype_id: str,
    clinical: Sequence[ClinicalAssociation],
    stability: float | None,
) -> list[str]:
    """A sentence for each reason to doubt that a group which the search found is new and sharp."""
    if result.is_supplied(subtype_id):
        return []
    said = []
    if mirrored := [row for row in _compared(result, clinical) if row.mirrors]:
        closest, *others = sorted(mirrored, key=lambda row: -(row.strength or 0))
        also = f", and {listing(row.column for row in others)}" if others else ""
        said.append(
            f"The subtype largely follows the column {quoted(closest.column)} (strength "
            f"{closest.strength:.2f} of 1){also}, so it may be that known group, or a batch."
        )
    if stability is not None and stability < STABLE:
        said.append(
            f"Resampled patients give this family again only in part (stability {stability:.2f}), "
            "so its edge is uncertain."
        )
    return said


def reassurance(
    result: SearchTables, subtype_id: str, clinical: Sequence[ClinicalAssociation]
) -> str | None:
    """What the comparison with the clinical columns showed, where it raised no doubt."""
    rows = _compared(result, clinical)
    if result.is_supplied(subtype_id):
        own = result.group_name(subtype_id)
        rows = [row for row in rows if not own.startswith(f"{row.column}=")]
        if alike := [row.column for row in rows if row.mirrors]:
            return (
                f"Your group also closely follows {listing(alike)}. Any of them may be the cause."
            )
    elif any(row.mirrors for row in rows):
        return None
    said = "The clinical table has no column that could show a batch."
    if rows:
        said = (
            f"It does not closely follow {'any of ' * (len(rows) > 1)}"
            f"{listing((row.column for row in rows), 3)}. An unrecorded batch would not show."
        )
    planted = any(row.mirrors and row.column == ANSWER_KEY for row in clinical)
    key = f"It matches {quoted(ANSWER_KEY)}, the simulation's answer key, which no search sees."
    return f"{said} {key}" if planted else said

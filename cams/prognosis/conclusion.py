"""A prognosis's verdict, with no accuracy but its own model's."""

from typing import Any

from cams.model.documents import NestedAccuracy, Prognosis
from cams.model.measures import subtype_sentence, whole_cohort_sentence
from cams.model.remark.documents import AddedValue
from cams.model.study import GroupModel


def conclude(
    study: GroupModel, prognosis: Prognosis, nested: NestedAccuracy, added: AddedValue | None
) -> dict[str, Any]:
    """The `verdict`, `sentence` and `accuracy` of its summary."""
    if prognosis.unavailable:
        return {"verdict": "too_few", "sentence": prognosis.unavailable}
    if study.is_cohort:
        figure = nested.whole_cohort_everyone
        parts = [whole_cohort_sentence(figure) if figure else "No two patients could be compared."]
    else:
        figure = nested.subtype if prognosis.chosen_by_folds else None
        parts = [subtype_sentence(prognosis, nested)]
    beats_chance = figure is not None and figure.low > 0.5
    if added and figure:
        does = "is" if beats_chance else "is not shown to be"
        parts = [
            f"The genes' risk {does} prognostic among patients with like covariates.",
            added.sentence,
        ]
        if not study.is_cohort:
            parts.append("The subtype was chosen on these outcomes, so the gain is optimistic.")
    if study.verdict == "none":
        parts.append("The search's tests do not support an association here.")
    verdict = "prognostic" if beats_chance and study.verdict != "none" else "not_shown"
    return {"verdict": verdict, "sentence": " ".join(parts), "accuracy": figure}

"""The figure of a treatment's effect in a new trial."""

from cams.report.figure import Figure
from cams.search.figures.treatment import ALL, Line, effects_forest
from cams.search.programs.documents import EffectInterval
from cams.validation.documents import ValidationSummary
from cams_core.outcome_families import OUTCOME_FAMILIES


def treatment_forest(result: ValidationSummary) -> Figure | None:
    found, model = result.treatment, result.model
    if not (found and found.verdict and found.arms and result.outcome and model):
        return None
    new = {"Inside": found.inside, "Outside": found.outside, ALL: found.effect}
    lines: list[Line] = [("Validation", new)]
    # Another kind of outcome has its effects in another unit.
    if (then := model.dependence) and model.searched and model.searched.kind == result.outcome.kind:
        pair = {"Inside": then.inside, "Outside": then.outside}
        old = {side: EffectInterval(**dict(one)) if one else None for side, one in pair.items()}
        lines.insert(0, ("Discovery, corrected" if then.corrected else "Discovery", old))
    caption = "Lines are 95% intervals."
    if found.program:
        caption += " Inside is one standard deviation above the program's mean, outside one below."
    return effects_forest(lines, found.arms, OUTCOME_FAMILIES[result.outcome.kind], caption)

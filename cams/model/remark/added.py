"""The gain from genes over the covariates, as a document and in words."""

import numpy as np
from scipy.special import chdtrc

from cams.model.measures import accuracy
from cams.model.remark.documents import AddedValue, Compared
from cams.report.text import p_value
from cams_core.arrays import Floats
from cams_core.outcome import Outcome
from cams_core.prognosis.accuracy import Z_95, concordance, concordance_gain
from cams_core.prognosis.added import HeldOut, apparent
from cams_core.prognosis.folds import FOLD_DEPENDENCE


def compared(held: HeldOut) -> dict[Compared, Floats]:
    if held.clinical is None:
        return {"genes": held.genes}
    return {"clinical": held.clinical, "genes": held.genes, "combined": held.combined}


def inflation(held: HeldOut) -> float:
    return FOLD_DEPENDENCE if held.learned else 1.0


def added_value(held: HeldOut, outcome: Outcome, genes: str = "the genes") -> AddedValue | None:
    """None without covariates, or if no two patients of a fold can be compared."""
    if held.clinical is None:
        return None
    found = {
        name: figure
        for name, scores in compared(held).items()
        if (
            figure := accuracy(
                concordance(scores, outcome, held.folds), outcome.family, inflation(held)
            )
        )
    }
    if not found:
        return None
    gain, error = concordance_gain(held.combined, held.clinical, outcome, held.folds)
    lower, upper = gain + Z_95 * error * np.sqrt(inflation(held)) * np.array([-1, 1])
    values = {name: figure.value for name, figure in found.items()}
    measure = "AUC" if outcome.family.has_roc else "concordance"
    shown = "add to" if lower > 0 else "are not shown to add to"
    document = AddedValue(
        sentence=f"On held-out patients the {measure} is {values['clinical']:.3f} for the "
        f"covariates, {values['genes']:.3f} for {genes} and {values['combined']:.3f} for both. "
        f"The gain is {gain:z.3f} (95% interval {lower:z.3f} to {upper:z.3f}), so by this measure "
        f"they {shown} the covariates.",
        **values,
        gain=gain,
        lower=lower,
        upper=upper,
        accuracies=found,
    )
    if not held.learned:
        before, after, ratio = apparent(held.marker, outcome)
        document.apparent_clinical, document.apparent_combined = before, after
        document.likelihood_ratio, document.p = ratio, float(chdtrc(1, ratio))
        document.sentence += (
            f" The likelihood ratio, a more sensitive test, is {ratio:.2f} "
            f"(p = {p_value(document.p)})."
        )
    return document

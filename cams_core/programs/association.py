"""Does any program predict the outcome inside one side of a split?

This score joins the gene-level ones in the permutation test, so that one error rate covers every
claim of a search.
"""

import numpy as np

from cams_core.arrays import Bools, Floats
from cams_core.cohort import Cohort
from cams_core.labelings import Labelings, unit_residuals
from cams_core.whitening import MIN_DEGREES_OF_FREEDOM, z_squared

PROGRAM = "program"
_FARTHEST = 3


def program_association(
    cohort: Cohort, scores: Floats, members: Bools, labelings: Labelings
) -> Floats:
    """Shape (2, labelings): the largest z squared of any program among `members`, and the rest.

    A smaller effect of the opposite sign among the others adds its own z squared. `scores` has
    shape (programs, patients).
    """
    clipped = scores[:, cohort.tested].clip(-_FARTHEST, _FARTHEST)
    signed = np.zeros((2, len(scores), len(labelings.scores)))
    for side, group in enumerate((cohort.group(members), cohort.group(~members))):
        if group.degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM:
            programs = unit_residuals(clipped[:, group.patients], group.basis)
            r = labelings.correlations(programs, group.patients, group.basis)
            r *= labelings.enough(group.patients)
            signed[side] = np.sign(r) * z_squared(r, group.degrees_of_freedom)
    inside, outside = np.abs(signed), np.abs(signed[::-1])
    opposed = (signed[0] * signed[1] < 0) & (outside < inside)
    return (inside + outside * opposed).max(axis=1, initial=0)

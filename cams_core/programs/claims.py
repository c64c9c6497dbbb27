"""From the tests of all pairs to p-values, verdicts and findings."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from cams_core.arrays import Bools, Floats, Ints
from cams_core.inference.p_values import tail_share
from cams_core.prognosis.accuracy import Z_95
from cams_core.programs.across_studies import WithinStudies
from cams_core.programs.axes import correlations
from cams_core.programs.interaction import Effects
from cams_core.programs.scan import OWN_THRESHOLD, CohortModel, Scanned, prior_pairs
from cams_core.programs.structure import Programs, Splits, Structure
from cams_core.stages import Arrays

POWER = 0.8
_SCORE_SHORTFALL = 1.1
"""Under a real difference the robust score statistic is about this much below Wald's."""
_SAME_PATIENTS, _RELATED, _NEW_Z = 0.5, 0.25, 3.0


@dataclass(frozen=True)
class Interactions:
    """A row for each tested program on each side of each split, in rank order.

    Prior hypotheses come first. Effects are log ratios or slopes, per standard deviation.

    Attributes:
        side: 1 for the split's inside and 0 for its outside; that side is the row's "inside".
        z: The score test of a larger effect inside than outside.
        p_differs: Its p-value, adjusted for all pairs of the row's family.
        p_beyond_cohort: The same in a model that holds the cohort-wide signal.
        overlap: The correlation of the program with membership.
        prior: Whether it is among the user's own hypotheses, which are a family apart.
        differs: Whether the difference is claimed, for this side.
        specific: Whether it is also beyond what one model of the cohort accounts for.
        finding: Claims that tell one story share a number, from 1; 0 for no claim.
    """

    split: Ints
    side: Ints
    program: Ints
    effect_inside: Floats
    error_inside: Floats
    effect_outside: Floats
    error_outside: Floats
    z: Floats
    p_differs: Floats
    p_beyond_cohort: Floats
    overlap: Floats
    prior: Bools
    differs: Bools
    specific: Bools
    finding: Ints

    def __len__(self) -> int:
        return len(self.split)

    @property
    def leaders(self) -> Ints:
        """The row that leads each finding."""
        numbers, first = np.unique(self.finding, return_index=True)
        return first[numbers > 0]


@dataclass(frozen=True)
class ProgramFindings:
    """All that a search keeps of its programs.

    Attributes:
        subtypes: The subtype that is the outside and the inside of each split, shape (splits, 2).
        overall: Each program's effect in the whole cohort.
        detectable: See `detectable_difference`.
    """

    programs: Programs
    splits: Splits
    subtypes: Ints
    overall: Effects
    interactions: Interactions
    detectable: float

    @property
    def row_subtypes(self) -> Ints:
        """The subtype of each row of `interactions`."""
        return self.subtypes[self.interactions.split, self.interactions.side]


def adjusted_p_values(null: Floats, strength: Floats, prior: Bools) -> Floats:
    """Westfall and Young's single-step p-values, each within its own family."""
    maxima = null.max(axis=0, initial=-np.inf)
    blind, named = (tail_share(np.append(row, np.inf), strength) for row in maxima)
    return np.where(prior, named, blind)


def judge(
    structure: Structure,
    scanned: Scanned,
    any_signal: bool,
    alpha: float,
    within: WithinStudies | None = None,
) -> Interactions:
    """`any_signal` is whether the search's overall test passed. Only blind claims need that."""
    split, program, side = np.nonzero(np.isfinite(scanned.z)[..., None].repeat(2, axis=2))
    pair, sign = (split, program), 2 * side - 1
    prior, z, z_beyond = prior_pairs(structure)[pair], scanned.z[pair], scanned.z_beyond[pair]
    strength = z**2 + scanned.bonus[pair]
    p_differs = adjusted_p_values(scanned.null, strength, prior)
    p_beyond = adjusted_p_values(scanned.null_beyond, z_beyond**2 + scanned.bonus[pair], prior)
    inside, outside = scanned.estimates[(*pair, side)], scanned.estimates[(*pair, 1 - side)]
    error = scanned.errors[(*pair, side)]

    # Towards the program's own direction, this holds for a stronger effect and an opposite one.
    stronger = sign * z * inside > 0
    predicts = np.abs(inside) >= Z_95 * error
    # Under a strong cohort-wide signal many blind pairs differ only as stand-ins for one another.
    own = prior | (any_signal & (scanned.z_mixed[pair] * np.sign(z) >= Z_95))
    apart = np.abs(scanned.overlap[pair]) <= OWN_THRESHOLD
    differs = (p_differs <= alpha) & stronger & predicts & own & apart
    if within:
        differs[differs] = within.confirms(split[differs], program[differs], z[differs])
    specific = differs & (p_beyond <= alpha) & (z_beyond * z > 0)

    order = np.lexsort((-np.nan_to_num(np.abs(inside / error)), -strength, ~differs, ~prior))
    columns: Arrays = {
        "split": split,
        "side": side,
        "program": program,
        "effect_inside": inside,
        "error_inside": error,
        "effect_outside": outside,
        "error_outside": scanned.errors[(*pair, 1 - side)],
        "z": sign * z,
        "p_differs": p_differs,
        "p_beyond_cohort": p_beyond,
        "overlap": sign * scanned.overlap[pair],
        "prior": prior,
        "differs": differs,
        "specific": specific,
    }
    ranked = {name: column[order] for name, column in columns.items()}
    claims, finding = np.flatnonzero(ranked["differs"]), np.zeros(len(order), int)
    finding[claims] = _stories(
        structure, *(ranked[name][claims] for name in ("split", "side", "program", "z"))
    )
    return Interactions(**ranked, finding=finding)


def _stories(structure: Structure, split: Ints, side: Ints, program: Ints, z: Floats) -> Ints:
    """Going down the claims, each joins the finding whose leader would explain it, or leads one.

    A leader explains a claim about much the same patients if, given the leader's z, the claim's
    own is no surprise. What the user named in full always stands under its own name.
    """
    members, scores = structure.splits.members[split, side], structure.programs.scores[program]
    named = structure.splits.supplied[split] & structure.programs.supplied[program]
    contrasts = np.zeros(members.shape, np.float32)
    for row, (inside, x) in enumerate(zip(members, scores, strict=True)):
        centred = x - np.where(inside, x[inside].mean(), x[~inside].mean())
        weight = np.square(centred[inside]).sum() / np.square(centred).sum()
        contrasts[row] = np.sign(z[row]) * centred * (inside - weight)
    leaders: list[int] = []
    finding = np.zeros(len(z), int)
    for row in range(len(z)):
        rho = correlations(contrasts[[row]], contrasts[leaders])[0].clip(-1, 0.999)
        surprise = (np.abs(z[row]) - rho * np.abs(z[leaders])) / np.sqrt(1.001 - rho**2)
        overlapping = correlations(members[[row]], members[leaders])[0] > _SAME_PATIENTS
        explains = (rho > _RELATED) & (surprise < _NEW_Z) & overlapping & ~named[row]
        if explains.any():
            finding[row] = 1 + np.argmax(rho * explains)
        else:
            leaders.append(row)
            finding[row] = len(leaders)
    return finding


def detectable_difference(
    structure: Structure, whole: CohortModel, scanned: Scanned, alpha: float, needed_inside: float
) -> float:
    """The difference in effects that would be claimed with 80% power; NaN if nothing was tested.

    It is the median over the prior hypotheses or, without any, over the main splits and all
    programs, for a program that predicts on the smaller side only.

    Args:
        needed_inside: The z squared with which a blind pair would pass the overall test.
    """
    prior = prior_pairs(structure) & np.isfinite(scanned.z)
    pairs = prior.copy()
    if not prior.any():
        pairs[structure.splits.main] = True
    pairs &= np.isfinite(scanned.errors).all(axis=2)
    if not pairs.any():
        return np.nan
    critical = np.quantile(scanned.null.max(axis=0)[int(prior.any())], 1 - alpha)
    outside, inside = np.sort(scanned.errors[pairs], axis=1).T
    named = (structure.splits.supplied[:, None] & structure.programs.supplied)[pairs]
    weights = 2 * np.log(structure.splits.weights)[np.nonzero(pairs)[0]]
    z = np.linspace(0, 12, 1201)[:, None]
    error, margin = np.hypot(inside, outside), ndtri(POWER)
    bonus = weights + np.where(named, 0, whole.bonus(z * outside / inside))
    passes = np.square((z - margin).clip(0)) + bonus >= critical
    if not prior.any():
        passes &= np.square((z * error / inside - margin).clip(0)) >= needed_inside
    passes[-1] = True
    return _SCORE_SHORTFALL * float(np.median(z[passes.argmax(axis=0), 0] * error))

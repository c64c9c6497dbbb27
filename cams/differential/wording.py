"""What an analysis found, and how, in words."""

from collections.abc import Sequence

from cams.differential.documents import DifferentialCounts, EffectName
from cams.wording import counted
from cams_core.mixture.analysis import MixtureFindings
from cams_core.mixture.experiment import Experiment


def modules(counts: DifferentialCounts, subtype_id: str | None) -> str:
    return (
        f"The {counts.genes:,} outcome genes of subtype {subtype_id} form "
        f"{counted(counts.clusters, 'module')} among its {counts.samples:,} patients."
    )


def calls(
    counts: DifferentialCounts,
    rate: float,
    hypothesis: str,
    effects: Sequence[EffectName],
    partial: int,
) -> str:
    """`partial` of the called genes lack a group of the hypothesis, and so do not show it."""
    whole = counts.called - partial
    text = (
        f"At a false discovery rate of {rate * 100:g}%, {f'{whole:,}' if whole else 'none'} of the "
        f"{counts.genes:,} genes {'show' if whole > 1 else 'shows'} that {hypothesis}."
    )
    if partial:
        text += (
            f" {counted(partial, 'other gene')} had no values in some groups, and differed among "
            "the remaining ones."
        )
    if not counts.called:
        return text
    first, *others = (effect for effect in effects if effect.role == "tested")
    if others or first.numerator is None:
        where = "By each gene's largest contrast" if others else f"In {first.name}"
        return f"{text} {where}, {counts.up:,} up and {counts.down:,} down."
    return (
        f"{text} Higher in {first.numerator} (up): {counts.up:,}. "
        f"Higher in {first.denominator} (down): {counts.down:,}."
    )


def test_name(experiment: Experiment) -> str:
    if experiment.layout.subjects is not None:
        name = (
            "F tests in a linear mixed model with a random intercept for each subject, moderated "
            "mean squares (Smyth, 2004) and Satterthwaite's degrees of freedom"
        )
    else:
        statistic = "t" if experiment.frame.tested == 1 else "F"
        name = f"an empirical Bayes moderated {statistic}-test in a linear model (Smyth, 2004)"
    if experiment.trend:
        name += ", with a mean-variance trend in the prior (Law et al., 2014)"
    if experiment.hypothesis.rows("alike"):
        name += ", together with two one-sided t-tests of equivalence"
    return name


def notes(
    found: MixtureFindings | None,
    counts: DifferentialCounts,
    selected: bool,
    unmeasured_sets: int,
    early: bool,
) -> list[str]:
    said = []
    if counts.untested:
        said.append(
            f"{counted(counts.untested, 'gene')} could not be tested, being constant or having too "
            "few values."
        )
    if unmeasured_sets:
        said.append(f"{counted(unmeasured_sets, 'gene set')} had no measured gene.")
    if early:
        said.append(
            "This gene list is final. It was made before the chains, so it has no clusters."
        )
    if found is None:
        return said
    if found.noise.modelled:
        said.append(
            f"The genes of a cluster were taken to share {found.noise.modelled:.0%} of their noise "
            "from sample to sample, and were clustered on that co-expression too."
        )
    if not found.noise.accounted_for and not selected:
        said.append(
            "The genes share noise in a way that the mixture would mistake for evidence. "
            + (
                "Its FDRs, which were asked for, are therefore too small."
                if found.calls
                else "Ranks, FDRs and intervals therefore come from each gene's own moderated "
                "test; the clusters come from the mixture."
            )
        )
    if not found.converged:
        said.append(
            f"The chains had not converged after {found.sweeps:,} sweeps. The "
            f"{'calls and ' if found.calls else ''}clusters may change with the seed; more "
            "extensions may settle them."
        )
    return said

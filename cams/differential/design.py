"""From the design table, or from a subtype, to the samples, the genes and the hypothesis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cams.differential.parameters import Question
from cams.differential.subjects import NO_SUBJECTS, Subjects, find_subjects
from cams.reading.cells import level_key
from cams.reading.columns import column_categories, column_numbers, is_measurement
from cams.reading.dataset import Dataset
from cams.reading.options import option
from cams.reading.studies import study_block
from cams.search.result import SearchResult
from cams.wording import counted, listing, quoted
from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError
from cams_core.mixture.hypotheses import Hypothesis, state_hypothesis
from cams_core.mixture.layout import Layout, TooFewReplicates, lay_out
from cams_core.mixture.own_tests import FEWEST_GENES


@dataclass(frozen=True)
class DesignedStudy:
    """`genes` and `samples` are rows and columns of the dataset; None stands for all genes."""

    dataset: Dataset
    genes: Ints | None
    samples: Ints
    layout: Layout
    hypothesis: Hypothesis
    notes: list[str]


def _as_spelt(wanted: Sequence[str], levels: Sequence[str]) -> list[str]:
    """The design's own spelling of each level, so that 1.0 finds 1 and cold finds Cold."""
    spellings = {level_key(level): level for level in levels}
    return list(dict.fromkeys(spellings.get(level_key(level), level) for level in wanted))


def _named_contrasts(texts: Sequence[str], layout: Layout) -> dict[str, str]:
    contrasts = {}
    for text in texts:
        name, _, formula = (part.strip() for part in text.partition("="))
        if not formula or any(
            "=" in level and text.startswith(level) for level in layout.treatments
        ):
            name = formula = text.strip()
        if name in contrasts:
            raise InputError(f"Two contrasts are named {quoted(name)}.")
        contrasts[name] = formula
    return contrasts


def _subject_notes(subjects: Subjects, layout: Layout) -> list[str]:
    notes, units = [], len(layout.basis)
    if units < len(layout.units):
        notes.append(
            f"The {len(layout.units):,} samples were averaged to {units:,}, since by "
            f"{subjects.source} some are of one subject under the same conditions."
        )
    if layout.subjects is not None:
        notes.append(
            f"Subjects (by {subjects.source}) were sampled repeatedly, so ranks, FDRs and "
            "intervals come from each gene's own mixed model, with a random effect of the subject."
        )
    return notes


def designed_study(dataset: Dataset, question: Question) -> DesignedStudy:
    slopes = [name for name in question.covariates if is_measurement(dataset, name)]
    blocks = question.block + [name for name in question.covariates if name not in slopes]
    asked = [*filter(None, (question.treatment, question.time))]
    blocks += study_block(dataset, asked + question.term, blocks, slopes)
    factors = asked + blocks
    categories = {name: column_categories(dataset, name) for name in factors}
    numbers = {name: column_numbers(dataset, name) for name in question.term + slopes}
    known = {name: column.codes >= 0 for name, column in categories.items()}
    known |= {name: np.isfinite(column) for name, column in numbers.items()}
    complete = np.all([*known.values()], axis=0)
    samples = np.flatnonzero(complete)
    notes = []
    if not complete.all():
        gappy = listing(name for name, present in known.items() if not present.all())
        if not complete.any():
            raise InputError(f"No sample has a value in each of the columns {gappy}.")
        lost = listing(np.array(dataset.sample_ids)[~complete])
        notes.append(f"Left out for want of a value in {gappy}: {lost}.")

    labels = {
        name: [column.levels[code] for code in column.codes[samples]]
        for name, column in categories.items()
    }
    treatments = labels[question.treatment] if question.treatment else None
    groups = [tuple(labels[name][row] for name in asked) for row in range(len(samples))]
    adjusted = {name: labels[name] for name in blocks}
    subjects = find_subjects(
        dataset, samples, question.subject, groups, asked + question.term, adjusted
    )
    for name in subjects.blocks if subjects else ():
        del adjusted[name]
    try:
        layout = lay_out(
            treatments,
            labels[question.time] if question.time else None,
            reference=question.reference and _as_spelt([question.reference], treatments or [])[0],
            terms={name: numbers[name][samples] for name in question.term},
            blocks=adjusted,
            covariates={name: numbers[name][samples] for name in slopes},
            subjects=subjects.labels if subjects else None,
        )
    except TooFewReplicates as error:
        if subjects is None:
            raise
        raise InputError(
            f"{error} By {subjects.source}, several samples are of one subject. If they are not, "
            f"set {option('subject')} to {NO_SUBJECTS}."
        ) from error
    notes += _subject_notes(subjects, layout) if subjects else []
    hypothesis = state_hypothesis(
        layout,
        question.test,
        between=_as_spelt(question.between, layout.treatments),
        differ_at=_as_spelt(question.differ_at, layout.times),
        alike_at=_as_spelt(question.alike_at, layout.times),
        margin=question.margin,
        contrasts=_named_contrasts(question.contrast, layout),
    )
    return DesignedStudy(dataset, None, samples, layout, hypothesis, notes + hypothesis.notes)


def subtype_study(search: SearchResult, subtype_id: str) -> DesignedStudy:
    """The subtype's outcome genes among its patients, adjusted as the search was."""
    dataset, reading, tested = search.dataset, search.summary.outcome, search.cohort.tested
    samples = tested[search.mask(subtype_id)[tested]]
    outcome = search.cohort.outcome.take(samples)
    chosen = set(search.outcome_genes(subtype_id)["gene"])
    genes = np.flatnonzero([gene in chosen for gene in dataset.gene_ids])
    if len(genes) < FEWEST_GENES:
        raise InputError(
            f"The subtype has {counted(len(genes), 'outcome gene')}; modules need {FEWEST_GENES}."
        )
    notes = [
        "These genes, and the subtype itself, were chosen for their link with this outcome. "
        "Their effects are therefore overstated, and no FDR, p-value or probability is given."
    ]
    treatments, terms = None, {reading.column: outcome.values}
    if outcome.family.timed:
        terms = {f"excess risk of {reading.column}": outcome.scores()}  # Martingale residuals.
    elif outcome.family.has_events:
        treatments, terms = ["event" if value else "no event" for value in outcome.values], {}

    covariates: dict[str, Floats] = {}
    if outcome.covariates is not None:
        covariates = dict(zip(reading.covariates, outcome.covariates.T, strict=True))
    layout = lay_out(
        treatments,
        reference="no event" if "no event" in (treatments or []) else None,
        terms=terms,
        blocks={} if outcome.strata is None else {"strata": [*map(str, outcome.strata)]},
        covariates=covariates,
    )
    return DesignedStudy(dataset, genes, samples, layout, state_hypothesis(layout), notes)

"""A search's findings as a page opens with them: who, which genes, how much and how sure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cams.report.answers import (
    CAUTION,
    GENES,
    NAMED,
    SIZE,
    SURE,
    WHO,
    Answers,
    goes_with,
    high_and_low,
    joined,
)
from cams.report.text import gene_names
from cams.search.clinical import closest_value
from cams.search.documents import COHORT
from cams.search.doubts import doubts, reassurance, uninformative
from cams.search.family_documents import ClinicalAssociation
from cams.search.programs.documents import Interaction
from cams.search.programs.sentences import event_name, spelled
from cams.search.tables import SearchTables
from cams.tables import records
from cams.wording import counted, empirical_p, quoted
from cams_core.fdr.bins import LEVEL
from cams_core.inference.verdicts import SPECIFIC
from cams_core.programs.scan import DRAWS


@dataclass(frozen=True)
class Story:
    """One finding. `prior` is whether the user named it beforehand."""

    subtype_id: str
    family: int
    verdict: str
    prior: bool
    title: str
    answers: Answers
    program: str | None = None


def _by_genes(result: SearchTables) -> list[str]:
    """The best of each family in which single genes predict more than outside."""
    specific = result.subtypes[result.findings.by_genes == SPECIFIC]
    return specific.drop_duplicates("family")["subtype_id"].tolist()


def named(result: SearchTables) -> set[str]:
    """The subtypes that stand for findings. Others with a claim are their variants."""
    return {*_by_genes(result), *(row.subtype_id for row in result.summary.findings)}


def findings(result: SearchTables) -> list[Story]:
    """Each finding once, however many variants tell it: the user's own, then the specific ones."""
    stories = [program_story(result, row) for row in result.summary.findings]
    for name in _by_genes(result):
        own = gene_story(result, name)
        genes = result.outcome_genes(name, ratios=False)["gene"]
        shared = result.programs["gene"].isin(genes).groupby(result.programs["program"]).mean()
        # A program that consists of these genes, in these patients, tells the same story.
        same = [s for s in stories if s.family == own.family and shared.get(s.program, 0) > 0.5]
        if all(story.verdict != "specific" for story in same):
            stories = [*(story for story in stories if story.prior or story not in same), own]
    return sorted(stories, key=lambda story: (not story.prior, story.verdict != "specific"))


def who(result: SearchTables, subtype_id: str) -> str:
    members = result.mask(subtype_id)
    text = f"{members.sum():,} of the {counted(len(members), 'patient')}"
    if result.is_supplied(subtype_id):
        text += f": your group {result.group_name(subtype_id)}"
    elif closest := closest_value(result.dataset, members, uninformative(result)):
        text += f" ({closest})"
    genes = result.identifier_table(subtype_id)
    marks = high_and_low(_signed(genes, "standardised"))
    return f"{text}. They are {marks}." if marks else f"{text}."


def checked(
    result: SearchTables,
    subtype_id: str,
    clinical: Sequence[ClinicalAssociation],
    stability: float | None = None,
) -> Answers:
    """Whether it may be a batch or a known group. This is never left unsaid."""
    followed = result.followed(subtype_id)
    warnings = doubts(result, subtype_id, clinical, followed.stability if followed else stability)
    clear = reassurance(result, subtype_id, clinical)
    return ({CAUTION: " ".join(warnings)} if warnings else {}) | (
        {"A batch?": clear} if clear else {}
    )


def _signed(genes: pd.DataFrame, column: str) -> list[tuple[str, float]]:
    return list(zip(gene_names(genes["gene"], genes["symbol"]), genes[column], strict=True))


def gene_answers(result: SearchTables, group: str) -> Answers:
    """The genes most related to the outcome in a subtype or the cohort, and the first's effect."""
    family, event = result.cohort.outcome.family, event_name(result.summary.outcome)
    genes = result.gene_table(group, ratios=False)
    passing = int((genes["fdr"] < LEVEL).sum())
    named = _signed(genes[: np.clip(passing, 3, 2 * NAMED)], "effect")
    (best,) = records(result.with_ratios(group, genes[:1]))
    if family.has_events:
        size = f"the {family.effect_name} per standard deviation is {_ratio(best, 'ratio')}"
        others = _ratio(best, "ratio_outside")
    else:
        size = f"expression changes by {best['effect']:.2g} per standard deviation of {event}"
        others = f"{best['effect_outside'] or 0:.2g}"
    if best["effect_outside"] is not None:
        size += f" in these patients, and {others} in the others"
    return {
        GENES: f"{goes_with(named, family.directions, event)} These are the strongest; "
        f"{counted(passing, 'gene')} of {len(genes):,} {'has' if passing == 1 else 'have'} an FDR "
        f"below {LEVEL}.",
        SIZE: f"For {named[0][0]}, {size}. Being the best of many genes, its effect is overstated.",
    }


def _ratio(row: dict[str, Any], name: str) -> str:
    return spelled(row[name], row[f"{name}_lower"], row[f"{name}_upper"])


def cohort_answers(result: SearchTables) -> Answers:
    whole = f"All {counted(result.summary.cohort.patients, 'patient')} who were tested."
    return {WHO: whole} | gene_answers(result, COHORT)


def gene_story(result: SearchTables, subtype_id: str) -> Story:
    """Of a subtype in which single genes predict the outcome."""
    row, counts = result.subtypes.iloc[result.row(subtype_id)], result.summary.counts
    sure = (
        "Allowing for the whole search, genes predict the outcome inside it "
        f"({empirical_p(row['p_association'], counts.permutations)})"
    )
    if result.findings.by_genes[result.row(subtype_id)] == SPECIFIC:
        p = empirical_p(row["p_specific"], counts.specificity_permutations)
        sure += f", and more than in the other patients ({p})."
    else:
        sure += ", but are not shown to do so more than in the other patients. It is a lead only."
    answers = {WHO: who(result, subtype_id)} | gene_answers(result, subtype_id) | {SURE: sure}
    title = f"single genes in {result.group_name(subtype_id)}"
    return Story(subtype_id, row["family"], row["verdict"], False, title, answers)


def program_story(result: SearchTables, row: Interaction) -> Story:
    """Of a claim that a program's effect differs."""
    family, name = result.cohort.outcome.family, row.subtype_id
    program = next(one for one in result.summary.programs if one.program == row.program)
    rises = bool((row.effect_inside or 0) > family.effect(0.0))
    direction = family.directions[rises].format(event=event_name(result.summary.outcome))
    which = f"your signature {quoted(program.program)}" if program.supplied else "a program"
    genes = f"It rests on {counted(program.genes, 'measured gene')}"
    if program.leading:
        genes += f"{', among them' if program.genes > len(program.leading) else ':'} "
        genes += joined(program.leading)
    genes += f"; {joined(program.opposed)} fall as it rises" if program.opposed else ""
    genes += f". It resembles {quoted(program.gene_set)}" if program.gene_set else ""
    cells = dict(row)
    allowed = "all your hypotheses" if row.prior else "the whole search"
    beyond = empirical_p(row.p_beyond_cohort, DRAWS)
    answers = {
        WHO: who(result, name),
        GENES: f"Higher expression of {which} goes with {direction}. {genes}.",
        SIZE: f"The {family.effect_name} per standard deviation is "
        f"{_ratio(cells, 'effect_inside')} in these patients, and "
        f"{_ratio(cells, 'effect_outside')} in the others."
        + " The search chose this gap, which overstates it."
        * (not row.prior),
        SURE: f"The two differ ({empirical_p(row.p_differs, DRAWS)}, allowing for {allowed}). "
        + (
            f"One model of all patients does not account for that ({beyond})."
            if row.verdict == "specific"
            else f"One model of all patients could account for that ({beyond}), so these are not "
            "shown to need a model of their own."
        ),
    }
    title = f"{row.program} in {result.group_name(name)}"
    number = result.subtypes["family"].iloc[result.row(name)]
    return Story(name, number, row.verdict, row.prior, title, answers, row.program)

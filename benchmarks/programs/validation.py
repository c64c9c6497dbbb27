"""METABRIC's proliferation by ER, validated on other platforms: real and simulated outcomes."""

from collections import Counter

import numpy as np

import cams
from cams.model.matching import match_genes
from cams_core.outcome import Outcome
from cams_core.programs.replication import contrast
from cams_core.programs.structure import program_scores
from tests.needs import shared_data
from tests.public import dataset

RUNS = 1000


def simulated(score, sides, gap, random):
    """A log hazard ratio of 0.3 outside and 0.3 + gap inside; about a third have the event."""
    time = random.exponential(np.exp(0.6 + 0.5 * sides - (0.3 + gap * sides) * score))
    return contrast(Outcome("survival", (time < 1) * 1.0, np.minimum(time, 1)), score, sides)


if __name__ == "__main__":
    search = cams.find_subtypes(
        dataset("breast_metabric489"),
        "event",
        time="time",
        groups="er",
        signatures=shared_data("cohorts/breast_signatures.gmt"),
        **{"proposers": [], "programs": False, "permutations": 199, "follow_up": False},
    )
    model, random = search.model("er=Positive", "proliferation"), np.random.default_rng(0)
    for name in ("breast_nki295", "breast_scanb400"):
        for place_by in ("column", "genes"):
            validation = cams.validate(model, dataset(name), place_by=place_by)
            print(name, validation.sentence)
        genes = match_genes(model.interaction.genes, dataset(name))
        score = program_scores(genes.values[genes.found], np.ones(genes.found.sum()))
        sides = validation.patients["member"].to_numpy(int)
        null = [simulated(score, sides, 0, random) for _ in range(RUNS)]
        gap = np.median([found.detectable for found in null])
        planted = [simulated(score, sides, gap, random) for _ in range(RUNS)]
        print("  One slope:", Counter(found.verdict(1) for found in null))
        print("  The stated detectable ratio:", Counter(found.verdict(1) for found in planted))

"""Each sample's score on a user's gene lists."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cams.reading.dataset import Dataset
from cams.search.programs.signatures import measured_signatures
from cams_core.arrays import Floats
from cams_core.prepare import KeptGenes, keep_genes, prepare
from cams_core.programs.structure import program_scores


def signature_scores(
    lists: Mapping[str, Sequence[str]], dataset: Dataset
) -> tuple[dict[str, Floats], list[str]]:
    """Scores of shape (samples,) as a search makes them, and notes on the genes that are absent."""
    if not lists:
        return {}, []
    values, scores = dataset.comparable_values, {}
    kept = keep_genes(values)
    symbols = [name or None for name in dataset.symbols or [""] * len(values)]
    names = (np.array(each, object)[kept.genes] for each in (dataset.gene_ids, symbols))
    signatures, notes = measured_signatures(lists, *names)
    studies = None if dataset.studies is None else pd.factorize(dataset.studies)[0]
    for one in signatures:
        own = prepare(values, KeptGenes(kept.genes[one.genes], kept.means[one.genes], 0, 0))
        scores[one.name] = program_scores(own.values, one.weights, studies)
    return scores, notes

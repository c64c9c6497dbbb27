"""Is proliferation's effect in ER-positive breast cancer found blind, whatever the seed?"""

import numpy as np

import cams
from benchmarks.search.runs import arguments, recorded
from cams.reading.gene_sets import read_gmt
from cams.search.programs.signatures import measured_signatures
from cams_core.programs.axes import correlations
from cams_core.programs.structure import SuppliedSplit, find_structure
from tests.needs import shared_data
from tests.public import dataset

COHORT = "breast_metabric489"
SETTINGS = {"default": {}, "splits": {"proposers": ["splits"], "permutations": 99}}


def with_hypotheses():
    """The cohort's programs, with ER as the only split and the signatures first."""
    data, lists = dataset(COHORT), read_gmt(shared_data("cohorts/breast_signatures.gmt"))
    genes = np.array(data.gene_ids, object)
    er = SuppliedSplit("positive", "negative", (data.clinical["er"] == "Positive").to_numpy(int))
    signatures = measured_signatures(lists, genes, genes)[0]
    values = data.values - data.values.mean(axis=1, keepdims=True)
    return find_structure(values, None, 0, signatures=signatures, supplied=[er])


def run(settings, seed):
    known, quick = with_hypotheses(), {"follow_up": False, "n01_permutations": 2, "threads": 1}
    result = cams.find_subtypes(
        dataset(COHORT), "event", time="time", seed=seed, **quick, **SETTINGS[settings]
    )
    findings = result.summary.findings
    for place, finding in enumerate(findings, 1):
        er = correlations([result.mask(finding.subtype_id)], known.splits.sides).item()
        program = correlations(
            [result.program_scores()[finding.program]], known.programs.scores[:1]
        )
        if er >= 0.6 and program.item() >= 0.8:
            return {"place": place, "of": len(findings), "er": er, "p_differs": finding.p_differs}
    return {"place": None, "of": len(findings)}


if __name__ == "__main__":
    options = arguments(__doc__, 10, SETTINGS)
    keys = [{"settings": s, "seed": seed} for s in options.only for seed in range(options.runs)]
    print(recorded(options.record, keys, run))

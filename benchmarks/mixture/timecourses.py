"""Default lists on three public time courses, beside limma's."""

import numpy as np

import cams
from benchmarks.mixture import peers
from tests.public import timecourse

CASES = [("endotoxin", []), ("endotoxin", ["subject"]), ("mouse_flu", []), ("potato_abiotic", [])]


def main():
    print("| Data | Called | limma | Both | Tested | By limma | Mixture's | Clusters | Evidence |")
    print("|---" * 9 + "|")
    for name, block in CASES:
        data = timecourse(name)
        model = "simtac" if block else "bemma"
        result = cams.differential_expression(
            data,
            treatment="treatment",
            time="time",
            block=block,
            model=model,
            subject="none",
            threads=1,
        )
        genes = result.genes.set_index("gene").loc[data.gene_ids]
        columns = [data.clinical[column].astype(str) for column in ("treatment", "time", *block)]
        p, fdr = peers.limma(np.array(data.values, float), *columns)
        nulls = np.sort(1 - genes["mixture_probability"].dropna())
        cells = [
            f"{name}, {model}" + ", subjects as blocks" * bool(block),
            genes["called"].sum(),
            np.sum(fdr <= 0.05),
            np.sum(genes["called"] & (fdr <= 0.05)),
            result.summary.counts.genes,
            np.isfinite(p).sum(),
            np.sum(np.cumsum(nulls) <= 0.05 * np.arange(1, len(nulls) + 1)),
            result.summary.counts.clusters,
            result.summary.evidence
            + ", not converged" * (not result.summary.convergence.converged),
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()

"""Effective samples a second against plain Gibbs sweeps, and whole runs at the paraquat size."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.mixture import plain_gibbs
from cams.differential.result import DifferentialResult
from cams_core.mixture import segments
from cams_core.mixture.clusters import gene_rows, log_marginal
from cams_core.mixture.convergence import diagnose
from cams_core.mixture.hypotheses import state_hypothesis
from cams_core.mixture.layout import lay_out
from cams_core.mixture.prepare import prepare
from cams_core.mixture.reduction import turn_to_hypothesis
from cams_core.mixture.settings import MixtureSettings
from cams_core.mixture.simulate import CLUSTER_SIZES, simulate_bemma_study
from cams_core.stages import one_blas_thread


def _timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def compare(experiment, sweeps, plain_sweeps):
    """Seconds and traces of the default sampler, summaries included, and of the baseline."""
    settings, rng = MixtureSettings(), np.random.default_rng(0)
    layout = lay_out(experiment.treatments, experiment.times)
    hypothesis = state_hypothesis(layout)
    frame = turn_to_hypothesis(
        layout.nuisance, layout.basis, hypothesis.weights, hypothesis.rows("tested")
    )
    data = prepare(experiment.values, frame, settings)
    settled = {
        name: array[None] for name, array in segments.burn_in(data, settings, 0, rng).items()
    }
    common = data, hypothesis, settings, settled, 0
    segments.sample(*common, 2, 1, rng)
    ours, seconds = _timed(segments.sample, *common, sweeps, sweeps // 16, rng)

    base = data.model(settings).effects
    rows = gene_rows(data.z, data.within, data.precisions, base)
    alone = np.array([[log_marginal(rows, g, f, base) for f in (0, 1)] for g in range(len(rows))])
    start = ours["labels"].astype(np.int64), ours["traces"][-1, -1], ours["null_share"][0]
    plain = data.z, data.within, rows, alone, base, *start
    plain_gibbs.run(*plain, 1, rng)
    return (ours["traces"], seconds), _timed(plain_gibbs.run, *plain, plain_sweeps, rng)


def sampling():
    print("| Clustering | Mean K | ms a sweep | Effective samples a second | Ratio |")
    print("|---" * 5 + "|")
    for level in CLUSTER_SIZES:
        plain_sweeps = {"heavy": 30_000, "moderate": 12_000}.get(level, 6000)
        runs = compare(simulate_bemma_study(level), 16_000, plain_sweeps)
        rates = [min(diagnose(t[None])[1] for t in traces.T) / seconds for traces, seconds in runs]
        cells = [
            " / ".join(f"{traces[:, 0].mean():.0f}" for traces, _ in runs),
            " / ".join(f"{1000 * seconds / len(traces):.2f}" for traces, seconds in runs),
            " / ".join(f"{rate:.1f}" for rate in rates),
        ]
        print(f"| {level} |", " | ".join(cells), f"| {rates[0] / rates[1]:.1f} |", flush=True)


def whole_run(cluster_size, model):
    """`cams de` from files to report, on 10,043 genes, 10 treatments and 3 replicates."""
    experiment = simulate_bemma_study(cluster_size, genes=10_043, times=5)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = pd.DataFrame(experiment.values).add_prefix("s").add_prefix("g", axis=0)
        table.rename_axis("gene").to_csv(folder / "values.tsv", sep="\t", float_format="%.4f")
        design = {"sample": table.columns, "age": experiment.treatments, "hour": experiment.times}
        pd.DataFrame(design).to_csv(folder / "design.tsv", sep="\t", index=False)
        command = "de values.tsv --design design.tsv --treatment age --time hour --out out --model"
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "cams", *command.split(), model], cwd=name, check=True
        )
        seconds = time.perf_counter() - start
        result = DifferentialResult.load(folder / "out")
    usage, convergence = resource.getrusage(resource.RUSAGE_CHILDREN), result.summary.convergence
    print(
        f"{seconds:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} CPU s, "
        f"{usage.ru_maxrss / 1024:.0f} MiB; mean K {result.traces['clusters'].mean():.0f}, "
        f"{convergence.sweeps} sweeps, converged: {convergence.converged}"
    )
    print(convergence.diagnostics)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["sampling", "whole"])
    parser.add_argument("--cluster-size", type=int, default=50, help="1 for no clusters.")
    parser.add_argument("--model", default="bemma")
    options = parser.parse_args()
    if options.part == "whole":
        whole_run(options.cluster_size, options.model)
    else:
        with one_blas_thread():
            sampling()

"""What report.html adds to `cams run`: python -m benchmarks.web.report [GENES PATIENTS]

Each figure is CPU time in one fresh process, so the report pays for its imports and templates.
"""

import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def main(genes=3000, patients=120):
    _, imports = timed(lambda: [import_module(m) for m in ("jinja2", "PIL.Image", "vl_convert")])
    import cams
    from cams_core.simulate import background, plant_subtype
    from cams_core.stages import one_blas_thread

    random = np.random.default_rng(0)
    cohort = plant_subtype(
        background(random, genes, patients),
        random,
        identifier_genes=80,
        shift=1.8,
        shift_in_deviations=True,
        outcome_genes=40,
        effect=1.5,
    )
    result, search = timed(lambda: cams.find_subtypes(cohort.expression, cohort.outcome))
    with TemporaryDirectory() as folder, one_blas_thread():
        path = Path(folder) / "report.html"
        report = imports + timed(lambda: cams.write_report(result, path))[1]
        print(
            f"{genes:,} x {patients:,}, {result.verdict}: search {search:.1f} s, report "
            f"{report:.2f} s ({report / search:.1%}), {path.stat().st_size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

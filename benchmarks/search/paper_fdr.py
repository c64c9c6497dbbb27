"""The paper's simulation: estimated FDR against the true false proportion, in means of 50 runs."""

import numpy as np

from cams_core.stages import one_blas_thread
from tests.core.paper_fdr import means

if __name__ == "__main__":
    with one_blas_thread():
        for mu in (0, 2, 4):
            mean = means(mu, 50)
            print(f"mu = {mu}:", *(f"{name} {value.round(3)}" for name, value in mean.items()))
            print(f"  largest error {np.abs(mean['corrected'] - mean['true']).max():.3f}")

"""The blend's calibration slope in new patients of simulated cohorts. Below 1 is too extreme."""

from cams_core.stages import one_blas_thread
from tests.core.prognosis.test_blend import calibration

CASES = [(signal, "survival") for signal in ("broad", "sparse", "subtype")]
CASES += [("broad", "binary"), ("broad", "continuous")]

if __name__ == "__main__":
    with one_blas_thread():
        for case in CASES:
            for patients in 80, 250:
                slope = calibration(*case, patients, range(100, 130))[0]
                print(*case, f"{patients} patients: {slope:.2f}")

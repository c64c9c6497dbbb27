import pytest

from cams_core.mixture.simulate import simulate_bemma_study
from tests.differential.scoring import SHORT, analyse


@pytest.fixture(scope="session")
def heavy():
    """A heavily clustered experiment, its result, and the genes in the experiment's order."""
    experiment = simulate_bemma_study("heavy")
    return experiment, *analyse(experiment.values, experiment.treatments, experiment.times, **SHORT)

"""Gene programs: sets of co-expressed genes that independent component analysis finds repeatedly.

Nothing here sees an outcome. One run of FastICA depends on its start and on the number of
components, so a program is a consensus of runs that vary both, and the patients too.
"""

from dataclasses import dataclass

import numpy as np

from cams_core.arrays import Floats, Ints, random_stream
from cams_core.lowrank import principal_axes
from cams_core.programs.axes import Axes
from cams_core.stages import checkpoint
from cams_core.streams import Stream
from cams_core.whitening import strongest

RUNS = (10, 15, 20, 25, 30, 35) * 4
"""The number of components of each run."""
KEPT_PATIENTS = 0.8
MOST_LEADING = 50
_FEWEST_LEADING = 8
_LEADING_Z, _LEADING_SHARE = 2.5, 0.4
"""A leading gene's loading passes this many deviations, and this share of the largest."""
_SAME_COMPONENT, _SAME_SCORE = 0.75, 0.95
_LEAST_STABILITY = 0.2
_GENES_PER_COMPONENT, _PATIENTS_PER_COMPONENT = 10, 2


@dataclass(frozen=True)
class Component:
    """A consensus component, turned so that its heavier tail is positive.

    Attributes:
        loadings: For each of the axes' genes, in standard deviations.
        versions: Runs by genes: the same in each run that found it.
    """

    loadings: Floats
    versions: Floats

    @property
    def stability(self) -> float:
        """The share of the runs that found it."""
        return len(self.versions) / len(RUNS)


def leading_genes(loadings: Floats) -> Ints:
    """The genes that make a component's program, strongest first."""
    size = np.abs(loadings)
    count = np.count_nonzero(size > max(_LEADING_Z, _LEADING_SHARE * size.max()))
    fewest = min(_FEWEST_LEADING, -(-len(loadings) // 2))
    return strongest(loadings, int(np.clip(count, fewest, MOST_LEADING)))


def signed_mean(loadings: Floats, z: Floats) -> Floats:
    """Each patient's mean of the leading genes, those with a negative loading turned over."""
    genes = leading_genes(loadings)
    return np.sign(loadings[genes]) @ z[genes] / len(genes)


def find_components(axes: Axes, seed: int) -> list[Component]:
    """The components that recur over the runs, those that hold most variance first."""
    genes, patients = axes.z.shape
    # Genes are the observations, so it is over them that the axes are centred and made white.
    basis, mixing = principal_axes(axes.loadings - axes.loadings.mean(axis=0), genes)
    white, scores = basis.T * np.float32(np.sqrt(genes)), mixing @ axes.components
    most = max(
        1, min(len(white), genes // _GENES_PER_COMPONENT, patients // _PATIENTS_PER_COMPONENT)
    )

    found = []
    for run, count in enumerate(RUNS):
        checkpoint()
        random = random_stream(seed, Stream.PROGRAMS, run)
        kept = scores[:, random.permutation(patients)[: round(KEPT_PATIENTS * patients)]]
        subspace = np.linalg.eigh(kept @ kept.T)[1].T[::-1][: min(count, most)]
        found.append(_fast_ica(subspace @ white, random) @ subspace)

    components = []
    for directions in _recurring(found):
        versions = directions @ white
        loadings = versions.mean(axis=0)
        loadings /= loadings.std()
        sign = 1 if (loadings**3).sum() >= 0 else -1
        components.append(Component(sign * loadings, sign * versions))
    return _distinct(components, axes.z)


def _fast_ica(white: Floats, random: np.random.Generator) -> Floats:
    """The unmixing rotation by Hyvarinen's (1999) symmetric iteration with the log cosh contrast.

    Noise directions never converge, and need not. scikit-learn's FastICA warns of that, which
    cannot be silenced safely on threads.
    """
    rotation = np.linalg.qr(random.standard_normal((len(white),) * 2, np.float32))[0]
    for _ in range(60):
        bent = np.tanh(rotation @ white)
        slopes = white.shape[1] - np.einsum("ij,ij->i", bent, bent)
        left, _, right = np.linalg.svd(bent @ white.T - slopes[:, None] * rotation)
        before, rotation = rotation, left @ right
        if np.abs((before * rotation).sum(axis=1)).min() > 0.999:
            break
    return rotation


def _recurring(runs: list[Floats]) -> list[Floats]:
    """Groups of like unit vectors, the densest first. Each is runs by coordinates."""
    directions = np.vstack(runs)
    alike = directions @ directions.T
    # One run's components are orthogonal, so a group holds at most one of each run.
    closeness = np.where(np.abs(alike) > _SAME_COMPONENT, np.abs(alike), 0)
    groups: list[Floats] = []
    while True:
        centre = closeness.sum(axis=1).argmax()
        members = closeness[centre] > 0
        if members.sum() < _LEAST_STABILITY * len(runs):
            return groups
        groups.append(np.sign(alike[centre, members, None]) * directions[members])
        closeness[members] = closeness[:, members] = 0


def _distinct(components: list[Component], z: Floats) -> list[Component]:
    """Without those whose score repeats a more stable one's."""
    kept: list[Component] = []
    scores = np.zeros((0, z.shape[1]), np.float32)
    for component in components:
        score = signed_mean(component.loadings, z)
        score /= max(float(np.linalg.norm(score)), 1e-30)
        if score.any() and np.abs(scores @ score).max(initial=0) < _SAME_SCORE:
            kept.append(component)
            scores = np.vstack([scores, score])
    spread = np.square(scores @ z.T).sum(axis=1)
    return [kept[index] for index in np.argsort(-spread, kind="stable")]

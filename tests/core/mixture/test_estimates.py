"""The point estimates against twins that use the whole matrix of co-clustering probabilities."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import average, cut_tree
from scipy.spatial.distance import squareform

from cams_core.errors import InputError
from cams_core.mixture.estimates import check_hierarchical, point_estimate

METHODS = ["adjusted_rand", "binder", "least_squares", "hierarchical", "map"]


def together(labels):
    return labels[..., :, None] == labels[..., None, :]


@pytest.fixture(params=range(4))
def draws(request):
    rng = np.random.default_rng(request.param)
    noisy = np.where(
        rng.random((301, 30)) < 0.45, rng.integers(7, size=(301, 30)), np.arange(30) % 4
    )
    return np.array([np.unique(draw, return_inverse=True)[1] for draw in noisy])


def estimate(draws, method):
    return point_estimate(draws, -np.abs(np.arange(len(draws)) - 7.0), method)


def loss(labels, shares):
    return np.sum((together(labels) - shares) ** 2)


def rand_index(labels, shares):
    pairs = np.triu_indices(len(labels), 1)
    ours, theirs = together(labels)[pairs], shares[pairs]
    chance = ours.sum() * theirs.mean()
    return (ours @ theirs - chance) / ((ours.sum() + theirs.sum()) / 2 - chance)


def neighbours(labels):
    for gene in range(len(labels)):
        for cluster in range(labels.max() + 2):
            yield np.where(np.arange(len(labels)) == gene, cluster, labels)


def test_least_squares_and_map_pick_the_right_draw(draws):
    shares = together(draws).mean(axis=0)
    nearest = min(loss(draw, shares) for draw in draws)
    assert loss(estimate(draws, "least_squares"), shares) == pytest.approx(nearest)
    assert (together(estimate(draws, "map")) == together(draws[7])).all()


def test_no_single_move_improves_either_search(draws):
    shares = together(draws).mean(axis=0)
    labels = estimate(draws, "binder")
    assert loss(labels, shares) <= min(loss(other, shares) for other in neighbours(labels)) + 1e-6
    labels = estimate(draws, "adjusted_rand")
    rivals = [*neighbours(labels), *(estimate(draws, method) for method in METHODS)]
    assert rand_index(labels, shares) >= max(rand_index(other, shares) for other in rivals) - 1e-4


def test_the_hierarchical_estimate_is_average_linkage_at_the_median_count(draws):
    tree = average(squareform(1 - together(draws).mean(axis=0)))
    count = int(np.median(draws.max(axis=1) + 1))
    assert (
        together(estimate(draws, "hierarchical")) == together(cut_tree(tree, count)[:, 0])
    ).all()
    with pytest.raises(InputError, match="limited to 15,000"):
        check_hierarchical(20_000)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [0, 1, 2, 3], [1, 0, 0, 2]])
def test_a_certain_clustering_is_returned_with_the_largest_cluster_first(method, labels):
    assert estimate(np.tile(labels, (20, 1)), method).tolist() == labels

"""Values reach a log scale once, and only once."""

import numpy as np
import pandas as pd
import pytest

from cams import read_dataset
from cams.reading.frames import dataset_from_frames
from cams.reading.options import ReadOptions
from tests.needs import ROOT
from tests.reading.tables import assert_holds, expression, read_counts, refusal

ORACLE = ROOT / "tests" / "oracles" / "counts"


def test_counts_match_edger():
    dataset = read_dataset(ORACLE / "counts.tsv")
    expected = pd.read_csv(ORACLE / "log_cpm.tsv", sep="\t")
    assert dataset.gene_ids == list(expected.index)
    # Rounding in edgeR splits some genes that tie exactly at the edge of TMM's trimming. Here that
    # moves one library's factor by 0.0005 in log2; within a library the agreement is float32's.
    difference = dataset.values - expected.to_numpy()
    assert np.abs(difference).max() < 1e-3
    assert np.median(np.ptp(difference, axis=0)) < 5e-5


def kinds(seed):
    random = np.random.default_rng(seed)
    logs = expression(2000, 20, seed).to_numpy() + random.normal(0, 0.01, (2000, 20))
    noise = random.normal(size=logs.shape)
    abundance = 2 ** (1.7 * logs - 13) * (noise < 1)
    reads = random.poisson(abundance * 500 * random.uniform(0.5, 2, 20))
    stray = logs.copy()
    stray[0, 0] = 5432
    return [
        ("log", logs),
        ("log", stray),
        ("log", noise),
        ("log", noise / 5),
        ("log", random.standard_t(2, logs.shape)),
        ("log", np.log2(abundance + 1)),
        ("log", np.log10(abundance + 1)),
        ("log_counts", np.log2(reads + 1)),
        ("linear", 2**logs),
        ("linear", np.round(2**logs + 200 * noise)),
        ("linear", abundance),
        ("linear", abundance / abundance.sum(axis=0) * 1e6),
        ("linear", 2 ** (noise / 2)),
        ("counts", reads),
        ("counts", reads + (noise > 0) * random.random(logs.shape)),
        ("counts", reads * random.uniform(0.9, 1.1, logs.shape)),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_scales_are_told_apart(seed):
    expected, matrices = zip(*kinds(seed), strict=True)
    assert tuple(dataset_from_frames(values).reading.scale for values in matrices) == expected


def test_intensities_are_logged():
    logs = expression()
    np.testing.assert_allclose(dataset_from_frames(2**logs).values, logs, atol=1e-5)
    shifted = 2**logs - 50
    expected = np.log2(shifted.clip(lower=0) + 1)
    np.testing.assert_allclose(dataset_from_frames(shifted).values, expected, atol=1e-5)


def test_library_size_is_removed():
    counts = read_counts(1000)
    counts["AD1"] *= 5
    assert np.ptp(np.median(dataset_from_frames(counts).values, axis=0)) < 0.2


def test_genes_of_a_small_subtype_pass_the_filter():
    counts = read_counts(samples=100)
    counts.iloc[0, 12:], counts.iloc[1, 2:] = 0, 0
    assert dataset_from_frames(counts).gene_ids[:2] == ["KRT0", "KRT2"]


def test_doubtful_scales_are_asked():
    wide = (expression() - 8) * 300
    assert "--scale" in refusal(dataset_from_frames, wide)
    mixed = expression().assign(AD1=lambda frame: 2 ** frame["AD1"])
    assert "different scales" in refusal(dataset_from_frames, mixed)
    assert "negative" in refusal(dataset_from_frames, wide, None, ReadOptions(scale="counts"))


@pytest.mark.parametrize("code", [-999, 9999])
def test_codes_for_missing_values(code):
    logs = expression().mask(np.eye(60, 8, dtype=bool))
    assert_holds(dataset_from_frames(logs.fillna(code)), logs)


def test_centring():
    logs = expression() - 9
    logs.iloc[3, 2] = np.nan
    dataset = dataset_from_frames(logs, None, ReadOptions(centre_patients=True))
    np.testing.assert_allclose(dataset.values, logs - logs.mean(), atol=1e-5)


def uneven_counts(seed, lowest=-2):
    """No gene differs, but the last six samples were sequenced twice as deep."""
    random = np.random.default_rng(seed)
    means = 2 ** random.uniform(lowest, 12, (800, 1)) * np.repeat([1, 2], 6)
    return pd.DataFrame(random.poisson(means * random.gamma(30, 1 / 30, means.shape)))


def depth_effect(dataset):
    high = dataset.values[dataset.values.mean(axis=1) > np.median(dataset.values)]
    return abs(np.median(high[:, 6:].mean(axis=1) - high[:, :6].mean(axis=1)))


@pytest.mark.parametrize("decimals", [3, 6])
@pytest.mark.parametrize(
    ("logarithm", "pseudocount", "lowest"),
    [
        *[(np.log2, 1, -2), (np.log2, 1, 4), (np.log, 1, -2), (np.log10, 1, -2)],
        *[(np.log2, 0.5, -2), (np.log2, 0.1, -2), (np.log2, 2, -2)],
    ],
)
def test_logged_counts_give_what_the_counts_give(logarithm, pseudocount, lowest, decimals):
    counts = uneven_counts(0, lowest)
    logged = dataset_from_frames(logarithm(counts + pseudocount).round(decimals))
    expected = dataset_from_frames(counts)
    assert (logged.reading.scale, logged.gene_ids) == ("log_counts", expected.gene_ids)
    np.testing.assert_allclose(logged.values, expected.values, atol=0.02)
    assert depth_effect(logged) < 0.05


def test_estimated_counts_are_scaled_for_depth_logged_or_not():
    random = np.random.default_rng(1)
    estimated = uneven_counts(1) * random.uniform(9, 11, (800, 12))
    filtered = uneven_counts(1, 4) * random.uniform(0.09, 0.11, (800, 12))
    for values in estimated, np.log2(estimated + 1), filtered:
        assert depth_effect(dataset_from_frames(values)) < 0.05


def test_logarithms_that_are_normalised_or_of_intensities_stay():
    counts = uneven_counts(2)
    intensities = np.log2(np.rint(2 ** expression(800, 12)))
    floored = np.log2(counts + 1).rename(index="{}_at".format)
    for frame in np.log2(counts / counts.sum() * 1e6 + 1), intensities, floored:
        np.testing.assert_array_equal(dataset_from_frames(frame).values, frame.to_numpy("f4"))
    kept = dataset_from_frames(np.log2(counts + 1), None, ReadOptions(scale="log"))
    assert depth_effect(kept) == pytest.approx(1, abs=0.05)


def cycles(genes):
    """The first three genes are induced four-fold in the last six samples, which had less RNA."""
    random = np.random.default_rng(3)
    frame = expression(genes, 12).mean(axis=1).to_numpy()[:, None] + random.normal(
        18, 0.1, (genes, 12)
    )
    frame[:3, 6:] -= 2
    frame[:, 6:] += 1
    return pd.DataFrame(frame, expression(genes).index, expression(1, 12).columns)


def effects(dataset):
    return dataset.values[:, 6:].mean(axis=1) - dataset.values[:, :6].mean(axis=1)


def test_an_induced_gene_has_a_positive_effect():
    frame = cycles(48)
    wells = frame.rename_axis(index="Target Name", columns="Sample Name").stack()
    wells = pd.concat([wells + 0.2, wells - 0.2]).rename("CT").reset_index().assign(Well="A1")
    for dataset in (
        dataset_from_frames(frame.rename_axis("Target Name")),
        dataset_from_frames(frame, None, ReadOptions(scale="ct")),
        dataset_from_frames(frame - frame.iloc[10:].mean(), None, ReadOptions(scale="delta_ct")),
        dataset_from_frames(wells),
    ):
        np.testing.assert_allclose(effects(dataset), [2] * 3 + [0] * 45, atol=0.2)


def test_values_that_may_be_cycles_are_asked():
    assert "to ct or to log" in refusal(dataset_from_frames, cycles(48))
    assert dataset_from_frames(cycles(2500)).reading.scale == "log"


def test_a_small_qpcr_panel_needs_its_reference_genes():
    frame = cycles(5)
    assert "--reference-genes" in refusal(dataset_from_frames, frame, None, ReadOptions(scale="ct"))
    options = ReadOptions(reference_genes=["KRT3", "KRT4"])
    expected = frame.iloc[3:].mean() - frame.iloc[:3]
    np.testing.assert_allclose(
        dataset_from_frames(frame, None, options).values, expected, atol=1e-5
    )
    frame.iloc[4, 1] = np.nan
    assert "no Ct in 'AD2'" in refusal(dataset_from_frames, frame, None, options)


@pytest.mark.parametrize("shape", [(12, 12), (20, 40), (60, 100)])
@pytest.mark.parametrize("spread", [0.3, 0.8])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_unlogged_panel_is_never_taken_as_logged(shape, spread, seed):
    random = np.random.default_rng(seed)
    logs = random.uniform(4, 8, (shape[0], 1)) + random.normal(0, spread, shape)
    assert dataset_from_frames(logs).reading.scale == "log"
    unlogged = 2**logs / 2 ** logs.max() * 24
    assert "to linear to take" in refusal(dataset_from_frames, unlogged)


@pytest.mark.parametrize("seed", range(20))
def test_a_subtype_does_not_make_logarithms_look_unlogged(seed):
    random = np.random.default_rng(seed)
    logs = random.normal(8, seed % 3, (200, 1)) + random.normal(0, 1, (200, 60))
    logs[:30, :15] += 3
    assert dataset_from_frames(logs).reading.scale == "log"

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
        ("log", np.log2(reads + 1)),
        ("log", 40 - logs),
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

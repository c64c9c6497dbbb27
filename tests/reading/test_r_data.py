"""Files that R wrote (tests/oracles/r_objects/make.R), against the table that it wrote as text."""

import gzip

import numpy as np
import pandas as pd
import pytest

from cams import read_dataset
from tests.needs import ROOT
from tests.reading.tables import assert_holds, refusal, write

R = ROOT / "tests" / "oracles" / "r_objects"
COUNTS = pd.read_csv(R / "counts.tsv", sep="\t")
SYMBOLS = [f"KRT{gene}" for gene in range(1, 31)]


def assert_described(dataset):
    table = dataset.clinical
    np.testing.assert_array_equal(table["months"].astype(float), [1.5, np.nan, 3, 4, 5, 60])
    np.testing.assert_array_equal(table["age"].astype(float), [50, 61, np.nan, 40, 33, 70])
    assert list(table["relapse"].dropna().astype(str)) == ["True", "False", "True"] + ["False"] * 2
    assert list(table["batch"].dropna().astype(str)) == list("21122")
    assert table["batch"].dtype == "category"
    assert str(table["seen"].iloc[1]).startswith("2020-03-02")


@pytest.mark.parametrize("name", ["matrix", "turned_xz", "sparse", "frame", "column"])
def test_a_bare_table_and_a_data_frame_of_patients(name):
    dataset = read_dataset(R / f"{name}.rds", R / "pheno.rds", scale="log")
    assert_holds(dataset, COUNTS)
    assert_described(dataset)
    assert dataset.clinical["group"].iloc[0] == "≥65"


@pytest.mark.parametrize("name", ["eset", "geoquery", "se", "ranged", "dgelist"])
def test_a_container_brings_its_tables(name):
    dataset = read_dataset(R / f"{name}.rds", scale="log")
    assert_holds(dataset, COUNTS)
    assert_described(dataset)
    assert dataset.symbols == SYMBOLS


@pytest.mark.parametrize("name", ["eset.rds", "ranged.rds", "workspace.RData"])
def test_a_container_as_clinical_table_and_annotation(name):
    dataset = read_dataset(R / "counts.tsv", R / name, R / name)
    assert_described(dataset)
    assert dataset.symbols == SYMBOLS


def test_a_workspace_gives_its_matrix_and_the_table_of_its_samples():
    dataset = read_dataset(R / "workspace.RData", scale="log")
    assert_holds(dataset, COUNTS)
    assert_described(dataset)
    assert "symbol" not in dataset.clinical


def test_a_choice_is_asked_and_settled():
    assert "'counts', 'logged'? Name it with" in refusal(read_dataset, R / "two.RData")
    logged = read_dataset(R / "two.RData", sheet="logged", scale="log")
    np.testing.assert_allclose(logged.values, np.log2(COUNTS), rtol=1e-6)
    tpm = read_dataset(R / "se.rds", layer="tpm", scale="log")
    np.testing.assert_allclose(tpm.values, COUNTS / 7, rtol=1e-6)
    assert "no assay 'vst'" in refusal(read_dataset, R / "se.rds", layer="vst")


def test_an_object_that_is_no_table():
    assert "holds no numeric matrix" in refusal(read_dataset, R / "vector.rds")


@pytest.mark.parametrize("share", [0.1, 0.5, 0.99])
def test_a_file_that_is_cut_short(tmp_path, share):
    packed = (R / "eset.rds").read_bytes()
    for whole in packed, gzip.decompress(packed):
        path = write(tmp_path, "eset.rds", whole[: int(share * len(whole))])
        assert "damaged" in refusal(read_dataset, path)

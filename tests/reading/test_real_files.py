"""Files as portals and programs wrote them, against values that were read with R."""

import numpy as np
import pandas as pd
import pytest

from cams import read_dataset
from cams.reading.gene_sets import read_gmt
from cams.reading.outcome import OutcomeChoice
from cams.reading.outcome_coding import read_outcome
from tests.needs import shared_data
from tests.reading.tables import dropped, refusal, shown

BEER = ((200, 86), "D10326_s_at", "L99", 9.9231)
FILES = {
    "GSE19161_series_matrix.txt.gz": ((658, 61), "121_at", "GSM475065", 10.03559303),
    "GSE51280_series_matrix.txt.gz": ((123, 24), "20", "GSM1241791", -3.879630853),
    "GSE51280_family.soft.gz": ((123, 24), "20", "GSM1241791", -3.879630853),
    "GDS507.soft": ((500, 17), "222784_at", "GSM12448", 62.8),
    "Leukemia_v1.2.gct": ((500, 48), "AFFX-MurIL2_at", "ALL_1", -161.8),
    "l1000_v1.3.gct": ((100, 377), "200814_at", "LJP005_A375_24H_X1_B19:A03", 11.3819),
    "cbioportal_data_mrna.txt": ((6, 526), "ERCC5", "TCGA-E2-A1BD-01", 1.32325),
    "xena_KIRC_miRNA_HiSeq_gene.tsv": ((300, 311), "MIMAT0019868", "TCGA-CZ-4863-01", 1.0552),
    "featurecounts.txt": ((3683, 9), "gene-ACX60_RS00005", "DlpsB_1", 11588),
    "htseq_counts.txt": ((2000, 1), "ENSG00000000003", "htseq", 1456),
    "excel_toy.xlsx": ((2, 3), "Cdh1", "HFA1_003", 6),
    **dict.fromkeys(["r_write_table.txt", "r_write_table_spaces.txt", "r_write_csv.csv"], BEER),
    **dict.fromkeys(["beer.h5ad", "beer.xlsx"], BEER),
}
COHORTS = [
    *("leukemia_all", "dlbcl_lenz_chop", "dlbcl_lenz_rchop", "breast_vantveer", "breast_nki272"),
    *("breast_vantveer_validation", "breast_chemo614", "lung_beer", "lung_michigan"),
    *("lung_harvard", "bild_lung_GSE3141", "chemores_lung_miRNA"),
]


def real(matrix, *clinical, **options):
    tables = [shared_data(f"formats/{name}") for name in clinical]
    return read_dataset(shared_data(f"formats/{matrix}"), tables, **options)


@pytest.mark.parametrize("name", FILES)
def test_shape_and_value(name):
    shape, gene, sample, value = FILES[name]
    dataset = real(name, scale="log", keep_samples="all", keep_controls=True)
    assert dataset.values.shape == shape
    cell = dataset.values[dataset.gene_ids.index(gene), dataset.sample_ids.index(sample)]
    assert cell == np.float32(value)
    unlogged = {"GDS": "linear", "Leu": "linear", "fea": "counts", "hts": "counts"}
    assert real(name).reading.scale == unlogged.get(name[:3], "log")


@pytest.mark.parametrize(
    ("stem", "table"),
    [(f"cohorts/{name}", "clinical") for name in COHORTS]
    + [(f"timecourse/{name}", "design") for name in ("endotoxin", "mouse_flu", "potato_abiotic")],
)
def test_prepared_data_is_read_as_it_is(stem, table):
    path = shared_data(f"{stem}_expr.tsv.gz")
    dataset = read_dataset(path, shared_data(f"{stem}_{table}.tsv"))
    frame = pd.read_csv(path, sep="\t", index_col=0)
    frame = frame[~frame.index.str.startswith("AFFX")]
    assert (dataset.gene_ids, dataset.sample_ids) == (list(frame.index), list(frame.columns))
    np.testing.assert_array_equal(dataset.values, frame.to_numpy(np.float32))
    assert dataset.reading.matches[0].samples == frame.shape[1]


@pytest.mark.parametrize(
    ("files", "column", "event", "counts"),
    [
        (["GSE19161_series_matrix.txt.gz"], "event indicator", None, (32, 29)),
        (["GSE51280_series_matrix.txt.gz"], "clinicalbenefit", "0", (12, 12)),
        (["GSE51280_family.soft.gz"], "clinicalbenefit", "0", (12, 12)),
        (["Leukemia_v1.2.gct", "Leukemia.cls"], "class", "AML", (24, 24)),
        (["beer.xlsx"], "status", None, (24, 62)),
        (["beer.h5ad"], "vital", None, (24, 62)),
        (["r_write_csv.csv", "beer.h5ad"], "status", None, (24, 62)),
    ],
)
def test_outcomes(files, column, event, counts):
    _, reading = read_outcome(real(*files), OutcomeChoice(outcome=column, event=event))
    assert (reading.events, reading.non_events) == counts


def test_soft_and_series_matrix_agree():
    soft, matrix = real("GSE51280_family.soft.gz"), real("GSE51280_series_matrix.txt.gz")
    np.testing.assert_array_equal(soft.values, matrix.values)
    assert shown(soft) == shown(matrix)
    assert soft.reading.missing == 29
    assert soft.symbols[0] == "ACTR3B"


def test_a_series_matrix_without_a_table():
    assert "supplementary files" in refusal(real, "GSE99709_series_matrix.txt.gz")


@pytest.mark.parametrize("tables", [["patient"], ["patient", "sample"], ["sample", "patient"]])
def test_cbioportal(tables):
    names = [f"cbioportal_data_clinical_{table}.txt" for table in tables]
    dataset = real("cbioportal_data_mrna.txt", *names)
    sample = dataset.sample_ids.index("TCGA-A1-A0SK-01")
    assert shown(dataset)["OS_MONTHS"][sample] == "31.77"
    outcome, reading = read_outcome(dataset, OutcomeChoice(outcome="OS_STATUS", time="OS_MONTHS"))
    assert (reading.event, outcome.values[sample]) == ("1:DECEASED", 1)


def test_xena_keeps_one_tumour_per_patient():
    dataset = real("xena_KIRC_miRNA_HiSeq_gene.tsv", "xena_KIRC_clinicalMatrix.gz")
    assert len(dropped(dataset, "normal tissue")) == 70
    assert set(shown(dataset)["sample_type"]) == {"Primary Tumor"}
    assert len(set(shown(dataset)["_PATIENT"])) == len(dataset.sample_ids) == 240


def test_gct_annotations():
    dataset = real("l1000_v1.3.gct")
    assert len(shown(dataset)) == 35
    assert shown(dataset)["pert_dose"][0] is None
    assert dataset.symbols[0] == "PSME1"


def test_bare_carriage_returns():
    matrix = shared_data("cohorts/breast_nki272_expr.tsv.gz")
    dataset = read_dataset(matrix, shared_data("formats/NKI295_pdata_bare_cr.txt"))
    assert shown(dataset)["event_death"].count("1") == 77
    assert dataset.reading.matches[0].unused_rows == 23


@pytest.mark.parametrize("name", ["NKI295_pdata_bare_cr.txt", "xena_TCGA-LUAD.survival.tsv"])
def test_a_clinical_table_is_not_taken_for_expression(name):
    assert "looks like a clinical table" in refusal(real, name)


def test_gene_sets():
    sets = read_gmt(shared_data("formats/h.all.v7.0.symbols.gmt"))
    first = sets["HALLMARK_TNFA_SIGNALING_VIA_NFKB"]
    assert (len(sets), len(first), first[0]) == (50, 200, "JUNB")

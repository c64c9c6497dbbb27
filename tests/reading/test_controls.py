"""Control probes are no genes, and genes with names like theirs are."""

import numpy as np
import pytest

from tests.reading.tables import assert_holds, dropped, expression, read, read_counts

CONTROLS = [
    *("AFFX-BioB-5_at", "AFFX.HUMGAPDH.M33197_3_at", "ERCC-00002", "ERCC_00130.1", "POS_A(128)"),
    *("NEG_H", "DarkCorner", "GE_BrightCorner", "(-)3xSLv1", "(+)E1A_r60_a104", "ETG02_36680"),
]
GENES = ["ERCC1", "ERCC6L2", "ERCC6-PGBD3", "AFF1", "NEGR1", "POSTN", "DCP2", "RC3H1", "ETG1"]


def test_controls_by_name(tmp_path):
    frame = expression(20).set_axis([*CONTROLS, *GENES])
    frame.iloc[0, 0] = np.nan
    dataset = read(tmp_path, frame)
    assert_holds(dataset, frame.loc[GENES])
    assert dropped(dataset, "control probes") == CONTROLS
    assert (dataset.reading.genes_in_file, dataset.reading.missing_in_file) == (20, 1)
    assert_holds(read(tmp_path, frame, keep_controls=True), frame)


@pytest.mark.parametrize(
    ("heading", "gene", "control"),
    [
        ("CodeClass", "Housekeeping", "Positive"),
        ("Class Name", "Endogenous", "SpikeIn"),
        ("ControlType", 0, -1),
        ("CONTROL_TYPE", "FALSE", "pos"),
    ],
)
def test_controls_by_class_have_no_part_in_the_normalisation(tmp_path, heading, gene, control):
    counts = read_counts(100)
    labelled = counts.copy()
    labelled.iloc[90:, :4] *= 50
    labelled.insert(0, heading, [gene] * 90 + [control] * 10)
    dataset, expected = read(tmp_path, labelled), read(tmp_path, counts.iloc[:90])
    assert dataset.gene_ids == expected.gene_ids
    np.testing.assert_array_equal(dataset.values, expected.values)


def test_rows_at_the_edge_that_are_genes_after_all(tmp_path):
    fly = expression(4).set_axis(["CG10001", "os", "y", ""])
    assert read(tmp_path, fly, orientation="genes_in_rows").gene_ids == [
        "CG10001",
        "os",
        "y",
        "unnamed",
    ]

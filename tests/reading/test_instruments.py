"""Tables as instruments and their software export them."""

import numpy as np
import pandas as pd
import pytest

from cams import read_dataset
from tests.reading.downloads import put
from tests.reading.tables import assert_holds, expression, read, read_counts, refusal


def long(frame, gene="gene", sample="sample", value="value"):
    return frame.rename_axis(index=gene, columns=sample).stack().rename(value).reset_index()


@pytest.mark.parametrize("text", [False, True])
def test_olink(tmp_path, text):
    frame = expression(30, ["007", "07", "A3", "CONTROL"])
    table = long(frame, "OlinkID", "SampleID", "NPX").sample(frac=1, random_state=0)
    table = table.assign(
        Index=table["SampleID"].factorize()[0] + 1,
        Assay=table["OlinkID"].replace("KRT1", "KRT0").str.lower(),
        SampleType=np.where(table["SampleID"] == "CONTROL", "PLATE_CONTROL", "SAMPLE"),
        PlateID=np.where(table["SampleID"] == "A3", "plate 2", "plate 1"),
        LOD=table["OlinkID"].factorize()[0] / 7,
    )
    table.to_parquet(path := tmp_path / "npx", index=False)
    if text:
        table.to_csv(path, sep=";", decimal=",", index=False)
    dataset = read_dataset(path)
    assert sorted(dataset.sample_ids) == ["007", "07", "A3"]
    assert_holds(dataset, frame.loc[dataset.gene_ids, dataset.sample_ids])
    assert dataset.symbols[dataset.gene_ids.index("KRT1")] == "krt0"
    assert dataset.clinical.loc["A3", "PlateID"] == "plate 2"


def test_a_long_table_has_gaps_and_clinical_columns(tmp_path):
    frame = expression(30, 4)
    table = long(frame).assign(months=lambda rows: rows["sample"].str[2:].astype(int) * 1.5)
    frame.iloc[1, 1] = np.nan
    dataset = read(tmp_path, table.drop(index=5).to_csv())
    assert_holds(dataset, frame)
    assert list(dataset.clinical["months"]) == [1.5, 3, 4.5, 6]


def test_a_long_table_that_leaves_something_open(tmp_path):
    frame = expression(30, 4)
    two = long(frame, value="raw").assign(adjusted=lambda rows: rows["raw"] + 1).to_csv(index=False)
    assert "Which column holds the expression: 'raw', 'adjusted'" in refusal(read, tmp_path, two)
    assert_holds(read(tmp_path, two, layer="raw"), frame)
    visits = pd.concat([long(frame), long(frame + 1)]).to_csv(index=False)
    assert "several rows for 'KRT0' in 'AD1'" in refusal(read, tmp_path, visits)


def test_repeated_labels_do_not_make_a_wide_table_long(tmp_path):
    frame = expression(30, 12)
    turned = frame.T.rename_axis("sample").assign(patient=list("abcd") * 3, target=list("xyz") * 4)
    assert_holds(read(tmp_path, turned, keep_samples="all"), frame)
    annotated = frame.assign(symbol=list("abcde") * 6, chrom=["X", "Y"] * 15)
    assert_holds(read(tmp_path, annotated), frame)


@pytest.mark.parametrize(
    ("own", "others"),
    [
        ("{}.AVG_Signal", ["{}.Detection Pval", "{}.BEAD_STDERR", "{}.Avg_NBEADS"]),
        ("AVG_Signal-{}", ["Detection-{}", "MIN_Signal-{}"]),
        ("LFQ intensity {}", ["Intensity {}", "Peptides {}", "iBAQ {}"]),
        ("[1] {}.raw.PG.Quantity", []),
        ("{}_count", ["{}_FPKM", "{}_tpm"]),
        ("{}_Signal", ["{}_Detection p-value"]),
        ("{}.rma-gene-full-Signal", []),
        ("FPKM.{}", []),
        ("{} (TPM)", []),
    ],
)
def test_one_measure_of_each_sample_under_its_own_name(tmp_path, own, others):
    frame = expression(60, 4)
    parts = [(frame / (n + 2)).rename(columns=other.format) for n, other in enumerate(others)]
    table = pd.concat([*parts, frame.rename(columns=own.format)], axis=1)
    assert_holds(read(tmp_path, table), frame)


def test_another_measure_is_chosen_and_a_clinical_table_may_have_the_whole_heading(tmp_path):
    frame = expression(60, 3)
    table = frame.add_suffix("_count").join((frame / 2).add_suffix("_FPKM"))
    assert_holds(read(tmp_path, table, layer="FPKM"), frame / 2)
    dataset = read(tmp_path, table, "sample,months\nAD3_count,3\nAD1_count,1\nAD2_count,2\n")
    assert list(dataset.clinical["months"]) == [1, 2, 3]


@pytest.mark.parametrize(
    "samples", [["TPM_1", "TPM_2", "WT_1"], ["low_count", "high_count", *"abc"]]
)
def test_names_that_only_look_like_measures(tmp_path, samples):
    frame = expression(60, samples)
    assert_holds(read(tmp_path, frame), frame)


@pytest.mark.parametrize("word", ["Undetermined", "No Ct", "N/D", "n.d.", "Filtered", "< LOD"])
def test_words_for_no_value(tmp_path, either_parser, word):
    frame = expression(100, 4)
    frame.iloc[0], frame.iloc[:40, 1], frame.iloc[90, 2] = np.nan, np.nan, np.nan
    assert_holds(read(tmp_path, frame.to_csv(na_rep=word)), frame)


def test_featurecounts_whose_first_genes_have_one_exon(tmp_path, either_parser):
    counts = read_counts(200, 3)
    places = [str(100 + 7 * n) if n < 150 else "11869;12613" for n in range(200)]
    genes = pd.DataFrame({"Chr": 1, "Start": places, "End": places, "Strand": "+", "Length": 900})
    table = genes.set_index(counts.index).join(counts.add_suffix(".bam")).rename_axis("Geneid")
    text = "# Program:featureCounts v2.0.6\n" + table.to_csv(sep="\t")
    assert_holds(read(tmp_path, text, scale="log"), counts)


def rcc(name, probes):
    rows = "".join(f"{kind},{probe},NM_1,{count}\r\n" for kind, probe, count in probes)
    return (
        f"<Header>\r\nFileVersion,1.7\r\n</Header>\r\n\r\n<Sample_Attributes>\r\nID,{name}\r\n"
        "Owner,\r\n</Sample_Attributes>\r\n<Lane_Attributes>\r\nID,1\r\nCartridgeID,C7\r\n"
        "</Lane_Attributes>\r\n<Code_Summary>\r\nCodeClass,Name,Accession,Count\r\n"
        f"{rows}</Code_Summary>\r\n<Messages>\r\n</Messages>\r\n"
    )


def test_rcc_files_are_joined_by_file_or_by_the_id_inside(tmp_path):
    counts = read_counts(60, 3)
    for sample in counts:
        probes = [("Endogenous1", f"{gene}|0.01", n) for gene, n in counts[sample].items()]
        put(tmp_path, f"rcc/{sample}.RCC", rcc(f"biopsy {sample[-1]}", probes))
    for name in "AD{}", "AD{}.RCC", "biopsy {}":
        text = "sample,months\n" + "".join(f"{name.format(n)},{n}\n" for n in (3, 1, 2))
        dataset = read_dataset(tmp_path / "rcc", put(tmp_path, "c.csv", text), scale="log")
        assert_holds(dataset, counts)
        assert list(dataset.clinical["months"]) == [1, 2, 3]
    put(tmp_path, "rcc/AD4.RCC", rcc("x", probes).partition("KRT50")[0] + "KRT50,NM_1,1")
    assert "AD4.RCC is a NanoString RCC file without" in refusal(read_dataset, tmp_path / "rcc")


def test_a_plexset_lane_holds_eight_samples(tmp_path):
    counts = read_counts(20, [f"lane_S{n}" for n in range(1, 9)])
    probes = [("Positive", "POS_1", 9000)]
    probes += [(f"Endogenous{s[-1]}s", gene, n) for (gene, s), n in counts.stack().items()]
    assert_holds(read_dataset(put(tmp_path, "lane.RCC", rcc("x", probes)), scale="log"), counts)

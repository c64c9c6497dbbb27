"""Each format's own traps, on files that the tests write."""

import gzip
import json

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cams import Dataset, read_dataset
from cams.reading.gene_sets import read_gmt
from tests.reading.tables import assert_holds, expression, read, read_counts, refusal, shown, write

GSM = ["GSM1", "GSM2", "GSM3"]
SERIES = (
    '!Series_title\t"A study"\n'
    '!Sample_title\t"T one"\t"T two"\t"T three"\n'
    '!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\n'
    '!Sample_characteristics_ch1\t"age: 50"\t"relapse: no"\t"age: 70; relapse: no"\n'
    '!Sample_characteristics_ch1\t"relapse: yes"\t""\t""\n'
    "!series_matrix_table_begin\n{}!series_matrix_table_end\n"
)


def series_matrix(frame):
    return SERIES.format(frame.rename_axis("ID_REF").to_csv(sep="\t"))


def test_geo_characteristics_go_by_key(tmp_path, either_parser):
    dataset = read(tmp_path, series_matrix(expression(100, GSM)))
    assert_holds(dataset, expression(100, GSM))
    assert shown(dataset)["age"] == ["50", None, "70"]
    assert shown(dataset)["relapse"] == ["yes", "no", "no"]


def test_a_series_matrix_that_ends_early(tmp_path, either_parser):
    text = series_matrix(expression(100, GSM)).removesuffix("!series_matrix_table_end\n")
    assert "cut short" in refusal(read, tmp_path, text)


def test_an_empty_series_matrix_describes_counts_named_by_title(tmp_path):
    counts = read_counts(samples=["T.three", "T.one", "T.two"])
    dataset = read(tmp_path, counts, series_matrix(expression(0, GSM)))
    assert shown(dataset)["age"] == ["70", "50", None]


def gct(frame, genes):
    table = frame.rename_axis("Name").reset_index()
    table.insert(1, "Description", range(len(frame)))
    return f"#1.2\n{genes}\t{frame.shape[1]}\n" + table.to_csv(sep="\t", index=False)


def test_gct_must_have_the_rows_it_promises(tmp_path, either_parser):
    assert_holds(read(tmp_path, gct(expression(90), 90)), expression(90))
    assert "promises 91 genes" in refusal(read, tmp_path, gct(expression(90), 91))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [("0 1 1 0", "ABBA"), ("B A A B", "BAAB"), ("x y y x", "ABBA"), ("1 0 0 1", "1001")],
)
def test_cls(tmp_path, labels, classes):
    dataset = read(tmp_path, expression(samples=4), f"4 2 1\n# A B\n{labels}\n")
    assert shown(dataset)["class"] == list(classes)


def test_cls_of_another_length(tmp_path):
    assert "3 values for 8 samples" in refusal(
        read, tmp_path, expression(), "3 2 1\n# A B\nA B A\n"
    )


def write_htseq(folder, counts):
    folder.mkdir()
    for seed, sample in enumerate(counts):
        column = counts[sample].sample(frac=1, random_state=seed) if seed else counts[sample]
        text = column.to_csv(sep="\t", header=False) + "__no_feature\t900000\n__ambiguous\t5\n"
        write(folder, f"{sample}.htseq.counts.gz", gzip.compress(text.encode()))
    return folder


def test_a_folder_of_htseq_files_equals_their_matrix(tmp_path):
    counts = read_counts()
    dataset, whole = read_dataset(write_htseq(tmp_path / "in", counts)), read(tmp_path, counts)
    assert (dataset.gene_ids, dataset.sample_ids) == (whole.gene_ids, whole.sample_ids)
    np.testing.assert_array_equal(dataset.values, whole.values)


def test_a_short_htseq_file_is_named(tmp_path):
    folder = write_htseq(tmp_path / "in", read_counts())
    write(folder, "AD9.txt", "KRT0\t5\nKRT1\t9\n")
    assert "AD9.txt and AD1.htseq.counts.gz do not list the same" in refusal(read_dataset, folder)


def test_a_quantifier_file_is_one_sample(tmp_path):
    counts, paths = read_counts(samples=3), []
    for sample in counts:
        (tmp_path / sample).mkdir()
        table = pd.DataFrame({"Length": 900, "TPM": 1.5, "NumReads": counts[sample]})
        paths.append(write(tmp_path / sample, "quant.sf", table.rename_axis("Name")))
    assert_holds(read_dataset(paths, scale="log"), counts)


@pytest.mark.parametrize("index", [True, False])
def test_parquet(tmp_path, index):
    frame = expression(samples=["007", "07", "7"])
    (frame if index else frame.reset_index()).to_parquet(tmp_path / "matrix")
    pd.DataFrame({"id": ["7", "007", "07"], "os": [3.5, 1, None]}).to_parquet(tmp_path / "table")
    dataset = read_dataset(tmp_path / "matrix", tmp_path / "table")
    assert_holds(dataset, frame)
    assert shown(dataset) == {"os": ["1", None, "3.5"]}


def test_workbook_sheets(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Read me"]}).to_excel(book, sheet_name="Notes", index=False)
        expression(seed=1).to_excel(book, sheet_name="First", startrow=2, startcol=1)
        expression(seed=2).to_excel(book, sheet_name="Second")
    assert "'First', 'Second'? Name it with the option sheet" in refusal(read_dataset, path)
    assert_holds(read_dataset(path, sheet="First"), expression(seed=1))
    assert "Did you mean 'Second'" in refusal(read_dataset, path, sheet="secnd")


@pytest.mark.parametrize("kind", ["csr", "csc"])
def test_sparse_h5ad_layer(tmp_path, kind):
    frame = expression(samples=3).clip(lower=7).replace(7, 0)
    data = anndata.AnnData(
        obs=pd.DataFrame({"age": pd.array([50, None, 70])}, frame.columns.astype(object)),
        var=pd.DataFrame(index=frame.index.astype(object)),
        layers={"logged": sparse.coo_array(frame.T.to_numpy()).asformat(kind)},
    )
    data.write_h5ad(path := tmp_path / "cohort.h5ad")
    assert "--layer" in refusal(read_dataset, path)
    dataset = read_dataset(path, layer="logged")
    assert_holds(dataset, frame)
    assert shown(dataset) == {"age": ["50", None, "70"]}


@pytest.mark.parametrize(
    "table",
    [
        "#ID = probe\nID\tTitle\tGene Symbol\n"
        "KRT1\tx\tDDR1 /// MIR4640\nKRT0\ty\tRFC2\nKRT2\tz\t---\n",
        "hugo,probe\nRFC2,KRT0\nDDR1,KRT1\n",
        "^PLATFORM = GPL1\n!platform_table_begin\nID\tgene_assignment\nKRT0\tNM_1 // RFC2 // x\n"
        "KRT1\tNM_2 // DDR1 // y /// NM_3 // B // z\n!platform_table_end\n",
    ],
)
def test_symbols(tmp_path, table):
    dataset = read(tmp_path, expression(4, 3), annotation=write(tmp_path, "probes", table))
    assert dataset.symbols == ["RFC2", "DDR1", "", ""]


def test_the_annotation_of_another_platform(tmp_path):
    table = write(tmp_path, "probes", "ID,Symbol\nILMN_1,A\nILMN_2,B\n")
    assert "lists none of the genes" in refusal(read, tmp_path, expression(), annotation=table)


def test_gmt(tmp_path):
    path = write(tmp_path, "sets.gmt", "\ufeffA\t\tX\tY\tX\t\r\n\r\nA\turl\tZ,1.0\r\n")
    assert read_gmt(path) == {"A": ["X", "Y"], "A#2": ["Z"]}
    assert "Line 1" in refusal(read_gmt, write(tmp_path, "list.gmt", "TP53\nMYC\n"))


def test_a_stored_dataset(tmp_path):
    sets = write(tmp_path, "sets.gmt", "A\t\tKRT1\n")
    dataset = read(tmp_path, read_counts(), "sample,os\nAD1,3\n", gene_sets=sets)
    dataset.save(tmp_path / "stored")
    loaded = Dataset.load(tmp_path / "stored")
    np.testing.assert_array_equal(loaded.values, dataset.values)
    assert (loaded.reading, shown(loaded)) == (dataset.reading, shown(dataset))
    assert loaded.gene_sets == {"A": ["KRT1"]}
    path = tmp_path / "stored" / "dataset.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 3}))
    assert "newer release" in refusal(Dataset.load, tmp_path / "stored")


def test_a_workbook_keeps_its_clinical_sheet_beside_an_added_file(tmp_path):
    own = pd.DataFrame({"sample": ["AD1", "AD2"], "months": [1, 2], "age": [50, 60]})
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        expression(samples=2).to_excel(book, sheet_name="expression")
        own.to_excel(book, sheet_name="clinical", index=False)
        pd.Series({"lab": "A", "scanner": "B"}, name="x").to_excel(book, sheet_name="metadata")
    added = write(tmp_path, "more.csv", "sample,grade,age\nAD2,3,61\nAD1,1,51\n")
    table = read_dataset(path, added).clinical
    assert table[["months", "grade", "age"]].to_numpy().tolist() == [[1, 1, 51], [2, 3, 61]]


@pytest.mark.parametrize("orientation", ["auto", "samples_in_rows"])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("columns", [["site"], ["months", "dead"], ["site", "months", "bmi"]])
def test_swapped_tables_are_called_swapped(tmp_path, orientation, turned, columns):
    matrix = expression(100, 12)
    values = {"site": list("abc") * 4, "months": range(12), "dead": [0, 1] * 6, "bmi": 22.5}
    table = pd.DataFrame(values, matrix.columns.rename("sample"))[columns]
    given = matrix.T.rename_axis("sample") if turned else matrix
    assert "look swapped" in refusal(read, tmp_path, table, given, orientation=orientation)
    assert_holds(read(tmp_path, given, table), matrix)

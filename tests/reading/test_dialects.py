"""A table written in a random dialect reads back as it was."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest

from cams import read_dataset
from cams.reading.columns import column_numbers
from cams.reading.text import source
from tests.reading.tables import assert_holds, expression, read, refusal, shown, write

ID_STYLES = ["AD{}", "{:05}", "{}hr-control", "Tumör {}", "=P{}", "a,b;{}", 'say "{}"']


def spelled(frame, random, marks):
    """The frame, with its index, as bytes in a dialect that `random` picks."""

    def pick(*choices):
        return choices[random.integers(len(choices))]

    delimiter, missing = pick("\t", ",", ";"), pick(*marks)
    decimal = "." if delimiter == "," else pick(".", ",")
    pad = pick("", "", " ")

    def cell(value):
        if pd.isna(value):
            return missing
        return str(value).replace(".", decimal) + pad if isinstance(value, float) else value

    corner = pick([frame.index.name], [""], [])
    rows = [[*corner, *frame.columns]]
    rows += [[name, *map(cell, values)] for name, *values in frame.itertuples()]
    if corner:
        extra = pick(0, 0, 1, 3)
        rows = [row + [""] * extra for row in rows]
    empty = pick([], [""] * len(rows[1]))
    for _ in range(pick(0, 0, 3)):
        rows.insert(random.integers(1, len(rows) + 1), empty)
    title = ["Supplementary table 2, part 1", *empty[1:]]
    rows = pick([], [title], [title, empty], [["# exported 2024-03-01"]]) + rows
    text = io.StringIO()
    ending, quoting = pick("\n", "\r\n", "\r"), pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting).writerows(rows)
    content = text.getvalue().removesuffix(pick("", ending))
    data = content.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return gzip.compress(data) if pick(False, False, True) else data


@pytest.mark.parametrize("seed", range(70))
def test_random_dialect(tmp_path, either_parser, seed):
    random = np.random.default_rng(seed)
    style = ID_STYLES[seed % len(ID_STYLES)]
    samples = [style.format(n + 1) for n in range(random.integers(4, 12))]
    matrix = expression(random.integers(25, 70), samples, seed)
    matrix = matrix.mask(random.random(matrix.shape) < 0.03)
    months = random.uniform(1, 90, len(samples)).round(1)
    site = [f"lobe {n % 3}" for n in range(len(samples))]
    clinical = pd.DataFrame({"site": site, "months": months}, pd.Index(samples, name="sample"))
    laid_out = matrix.T.rename_axis("sample") if seed % 3 == 0 else matrix
    marks = ["", "NA", "NaN", "null", "[Not Available]", "#N/A"]
    shuffled = clinical.iloc[random.permutation(len(samples))]

    dataset = read(tmp_path, spelled(laid_out, random, marks), spelled(shuffled, random, marks))

    assert_holds(dataset, matrix)
    assert shown(dataset)["site"] == site
    np.testing.assert_array_equal(column_numbers(dataset, "months"), months)


def with_line(line, text, genes=100):
    lines = expression(genes, 3).to_csv(sep="\t", lineterminator="\n").split("\n")
    lines[line - 1] = text
    return "\n".join(lines)


@pytest.mark.parametrize("line", [2, 90])
@pytest.mark.parametrize("cell", ["7.1x", "<0.5", "1_0", "8,123"])
def test_a_cell_that_is_no_number_is_located(tmp_path, either_parser, line, cell):
    message = refusal(read, tmp_path, with_line(line, f"MYC\t1.5\t{cell}\t2.5"))
    assert f"{cell!r} is not a number, in line {line} ('MYC'), column 'AD2'" in message


@pytest.mark.parametrize("text", ["MYC\t1.5\t2.5", "MYC", "MYC\t1.5\t2.5\t3.5\t4.5"])
@pytest.mark.parametrize("line", [3, 90, 101])
def test_a_ragged_line_is_never_padded_or_cut(tmp_path, either_parser, line, text):
    assert f"Line {line} of expression.txt ('MYC') has" in refusal(
        read, tmp_path, with_line(line, text)
    )


def test_an_unclosed_quote_does_not_swallow_patients(tmp_path):
    clinical = 'sample,note\nAD1,x\nAD2,"5 inch\nAD3,y\nAD4,y\nAD5,y\nAD6,y\n'
    assert "Line 3 of clinical0.txt opens a quote" in refusal(
        read, tmp_path, expression(), clinical
    )


def test_columns_that_are_empty_for_their_first_thousand_rows(tmp_path, either_parser):
    matrix = expression(2500, 4)
    matrix.iloc[:1100, 1] = np.nan
    remarks = [None] * 1100 + ["checked"] * 1400
    assert_holds(read(tmp_path, matrix.assign(remark=remarks)), matrix)


def test_a_slip_in_a_column_that_starts_empty_is_still_found(tmp_path, either_parser):
    matrix = expression(300, 4).astype(object)
    matrix.iloc[:100, 1] = None
    matrix.iloc[200, 1] = "7.1x"
    assert "line 202" in refusal(read, tmp_path, matrix)


@pytest.mark.parametrize(("separator", "mark"), [(",", "point"), (".", "comma")])
def test_thousands_or_decimals_is_asked_and_settled(tmp_path, either_parser, separator, mark):
    counts = (expression() ** 3.5).astype(int)
    text = counts.map(lambda count: f"{count:,}".replace(",", separator))
    assert "--decimal" in refusal(read, tmp_path, text)
    assert_holds(read(tmp_path, text, decimal=mark, scale="log"), counts)


def test_days_with_a_point_for_thousands_are_not_read_as_fractions(tmp_path):
    clinical = "sample;days\nAD1;2.584\nAD2;585\nAD3;1.200\n"
    assert "--decimal" in refusal(read, tmp_path, expression(samples=3), clinical)
    dataset = read(tmp_path, expression(samples=3), clinical, decimal="comma")
    assert shown(dataset)["days"] == ["2584", "585", "1200"]


@pytest.mark.parametrize("second", ["Composite Element REF" + "\tsignal" * 8, "\t-" * 8])
def test_a_second_header_row_is_no_gene(tmp_path, second):
    header, body = expression().to_csv(sep="\t").split("\n", 1)
    assert_holds(read(tmp_path, f"{header}\n{second}\n{body}"), expression())


def test_a_header_behind_a_hash(tmp_path):
    assert_holds(read(tmp_path, "#" + expression().to_csv(sep="\t")), expression())


def test_whole_numbers_in_the_first_column_are_a_sample_if_the_ids_come_last(tmp_path):
    counts = (expression() * 100).astype(int)
    text = counts.assign(gene=counts.index).to_csv(index=False)
    assert_holds(read(tmp_path, text, scale="log"), counts)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"gene\tAD1\tAD2\n", "no rows"),
        (expression().to_csv(header=False), "has no header"),
        (gzip.compress(expression(500).to_csv().encode())[:-200], "incomplete gzip"),
        (b"<!DOCTYPE html><html>404</html>", "web page"),
        (gzip.compress(b"X\n\0\0\0\3"), "R object"),
        (b"PK\x03\x04 and then nothing", "cannot be opened as a workbook"),
        (b"PAR1\x15 and then nothing", "Parquet"),
        (b"\x89HDF\r\n\x1a\n and then nothing", "damaged"),
        (bytes(range(256)) * 9, "not a table"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_files_that_hold_no_table(tmp_path, content, cause):
    message = refusal(read, tmp_path, content)
    assert cause in message
    assert str(tmp_path) not in message


def test_another_encoding_is_named(tmp_path):
    matrix = expression(samples=["Опухоль 1", "Опухоль 2", "Опухоль 3"])
    assert_holds(read(tmp_path, matrix.to_csv().encode("cp1251"), encoding="cp1251"), matrix)
    assert "encoding" in refusal(read, tmp_path, matrix, encoding="klingon")


def test_a_file_that_is_not_there(tmp_path):
    assert "No such file" in refusal(
        read_dataset, write(tmp_path, "x", expression()), tmp_path / "y"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["≥65", "TGF-β", "µg", "±", "é", "5 °C", "Müller", "€", "a肝"])
def test_one_odd_character_is_read_as_it_was_written(tmp_path, encoding, word):
    text = f"sample,group\nAD1,{word}\nAD2,other\n"
    data = text.encode(encoding, errors="replace")
    dataset = read(tmp_path, expression(samples=2), data)
    assert dataset.clinical["group"].iloc[0] == word.encode(encoding, "replace").decode(encoding)


@pytest.mark.parametrize("size", range(300, 316, 2))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_encoding_is_judged_on_whole_characters(tmp_path, monkeypatch, size, encoding):
    monkeypatch.setattr(source, "HEAD_BYTES", size)
    matrix = expression(40, 3).rename(index="≥😀β{}".format)
    assert_holds(read(tmp_path, matrix.to_csv().encode(encoding)), matrix)


@pytest.mark.parametrize("gaps", [0, 200])
def test_a_word_does_not_hide_a_sample(tmp_path, either_parser, gaps):
    matrix = expression(500, 4).astype(object)
    matrix.iloc[:gaps, 1] = None
    matrix.iloc[2, 1] = "see note"
    message = refusal(read, tmp_path, matrix)
    assert "'see note' is not a number" in message
    assert "('KRT2'), column 'AD2'" in message

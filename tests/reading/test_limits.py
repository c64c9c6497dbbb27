"""Input past a stated limit is refused by the command, in a process that has little memory."""

import gzip
import json
import resource
import subprocess
import sys
import zipfile

import h5py
import pytest

from cams.reading import limits
from tests.reading.tables import expression, read, refusal, write

MEMORY = 2**30


def inspect(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "cams", "inspect", *map(str, arguments)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )


def repeated(path, start, part, times):
    """Members of a gzip file add up, so a huge text costs one compression."""
    path.write_bytes(gzip.compress(start) + gzip.compress(part) * times)


def huge_file(path):
    with path.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)


def endless_line(path):
    repeated(path, b"gene\t", b"a" * 2**20, 10_000)


def many_genes(path):
    repeated(path, b"gene\ts1\ts2\n", b"g1\t1.5\t2.5\n" * 100_000, 30)


def many_samples(path):
    path.write_text(expression(2, limits.MAX_SAMPLES + 1).to_csv())


def many_values(path):
    header = "\t".join(["gene", *map("s{}".format, range(5000))]) + "\n"
    repeated(path, header.encode(), (b"g1" + b"\t1" * 5000 + b"\n") * 100, 1100)


def promising_gct(path):
    path.write_text("#1.2\n1000000\t10000\n")


def hollow_h5ad(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("X", (10_000, 1_000_000), "f4", chunks=True)


def far_cell(path):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", '<worksheet><dimension ref="A1:XFD1048576"/>')


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (huge_file, "4 GiB"),
        (endless_line, "64 MiB in one line"),
        (many_genes, "2,000,000 rows"),
        (many_samples, "20,000 samples"),
        (many_values, "500,000,000 values"),
        (promising_gct, "500,000,000 values"),
        (hollow_h5ad, "500,000,000 values"),
        (far_cell, "cells in a sheet"),
    ],
)
def test_refused_under_a_memory_cap(tmp_path, make, limit):
    make(tmp_path / "input")
    run = inspect(tmp_path / "input")
    assert run.returncode == 2, run.stderr
    assert f"{limit}, which is the limit" in run.stderr


def test_limits_on_unpacked_text(tmp_path, monkeypatch):
    packed = gzip.compress(expression(500).to_csv().encode())
    monkeypatch.setattr(limits, "MAX_TABLE_BYTES", 9000)
    assert "clinical0.txt has more than 9,000 bytes" in refusal(
        read, tmp_path, expression(), packed
    )
    monkeypatch.setattr(limits, "MAX_DECOMPRESSED_BYTES", 8000)
    assert "expression.txt has more than 8,000 bytes" in refusal(read, tmp_path, packed)


def test_a_file_within_the_limits_is_inspected(tmp_path):
    matrix = write(tmp_path, "matrix.tsv", expression(samples=3))
    clinical = write(tmp_path, "clinical.csv", "sample,dead\nAD1,yes\nAD2,no\n")
    document = json.loads(inspect(matrix, "--clinical", clinical, "--json").stdout)
    assert (document["genes"], document["samples"], document["missing"]) == (60, 3, 0)
    assert document["sample_ids"] == ["AD1", "AD2", "AD3"]
    text = inspect(matrix, "--clinical", clinical, "--scale", "linear").stdout
    assert "linear, now log2(x)" in text
    assert "event 'yes'; 1 missing" in text

"""Folders and archives give the matrix that their files make up."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import zipfile
from functools import partial

import pytest

from cams import read_dataset
from cams.reading import limits
from cams.reading.folders import NamedFile, uploads
from tests.reading.downloads import gdc, kallisto, matrix_market, put, salmon, star
from tests.reading.tables import assert_holds, expression, read_counts, refusal, write

COUNTS = read_counts(60, 4)
CLINICAL = "sample,months\nAD4,4\nAD3,3\nAD2,2\nAD1,1\n"
LAYOUTS = [salmon, partial(salmon, inside="salmon/"), kallisto, star, gdc, matrix_market]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Nothing that was unpacked is left, whether the reading succeeds or fails."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert not list(folder.iterdir())


def tar(members, mode="w"):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("lay_out", LAYOUTS)
@pytest.mark.parametrize("given_as", ["folder", "zip", "gztar", "uploads"])
def test_a_download(tmp_path, lay_out, given_as):
    given = lay_out(tmp_path / "download", COUNTS)
    if given_as == "uploads":
        given = [NamedFile(file.path, file.name, "/" in file.name) for file in uploads([given])]
    elif given_as != "folder":
        given = shutil.make_archive(tmp_path / "packed", given_as, given)
    dataset = read_dataset(given, write(tmp_path, "patients.csv", CLINICAL), scale="log")
    assert_holds(dataset, COUNTS)
    assert list(dataset.clinical["months"]) == [1, 2, 3, 4]


def test_linked_sample_folders_are_followed(tmp_path):
    salmon(tmp_path / "work", COUNTS)
    (folder := tmp_path / "results").mkdir()
    for sample in COUNTS:
        (folder / sample).symlink_to(tmp_path / "work" / sample)
    assert_holds(read_dataset(folder, scale="log"), COUNTS)


def test_salmon_genes_go_before_transcripts(tmp_path):
    folder = salmon(tmp_path / "in", COUNTS)
    for path in list(folder.glob("*/quant.sf")):
        path.rename(path.with_name("quant.genes.sf"))
    salmon(folder, COUNTS.rename(index="{}-201".format))
    assert_holds(read_dataset(folder, scale="log"), COUNTS)


def test_a_sample_whose_run_left_no_counts_is_named(tmp_path):
    folder = salmon(tmp_path / "in", COUNTS)
    (folder / "AD3" / "quant.sf").write_text("Name\tLength\tTPM\tNumReads\nKRT0\t9\t1.5\t7\n")
    assert "AD3/quant.sf and AD1/quant.sf do not list" in refusal(read_dataset, folder)


def test_files_of_one_name_need_their_folders(tmp_path):
    paths = sorted(salmon(tmp_path / "in", COUNTS).glob("*/quant.sf"))
    assert [file.name for file in uploads(paths)] == [f"{sample}/quant.sf" for sample in COUNTS]
    assert "name=S1/quant.sf" in refusal(read_dataset, [NamedFile(p, p.name) for p in paths])


@pytest.mark.parametrize(
    "pack",
    [
        lambda text: zipped({"a/x.tsv": text, "__MACOSX/a/._x.tsv": b"\0\5", "README": b"Hello"}),
        lambda text: zipped({"x.tsv.gz": gzip.compress(text)}),
        lambda text: tar({"./x.tsv": text}, "w:xz"),
        lambda text: zipped({"x.tar": tar({"x.tsv": text})}),
        bz2.compress,
        lzma.compress,
    ],
)
def test_one_packed_table(tmp_path, pack):
    matrix = write(tmp_path, "matrix", pack(COUNTS.to_csv().encode()))
    dataset = read_dataset(matrix, write(tmp_path, "table", pack(CLINICAL.encode())), scale="log")
    assert_holds(dataset, COUNTS)
    assert list(dataset.clinical["months"]) == [1, 2, 3, 4]


def test_an_archive_with_its_clinical_table(tmp_path):
    study = {
        "brca/meta_study.txt": b"type_of_cancer: brca\n",
        "brca/meta_clinical_patient.txt": b"datatype: PATIENT_ATTRIBUTES\n",
        "brca/data_clinical_patient.txt": b"PATIENT_ID\tOS\nb\t2\na\t1\nc\t3\nd\t4\n",
        "brca/data_clinical_sample.txt": b"SAMPLE_ID,PATIENT_ID\nAD1,a\nAD2,b\nAD3,c\nAD4,d\n",
        "brca/data_cna.txt": (COUNTS % 3).to_csv().encode(),
        "brca/data_mrna_seq_v2_rsem.txt": COUNTS.to_csv().encode(),
        "brca/data_mrna_seq_v2_rsem_zscores_ref_all_samples.txt": (COUNTS / 9).to_csv().encode(),
    }
    path = write(tmp_path, "brca.tar.gz", tar(study, "w:gz"))
    for dataset in read_dataset(path, scale="log"), read_dataset(path, path, scale="log"):
        assert_holds(dataset, COUNTS)
        assert list(dataset.clinical["OS"]) == [1, 2, 3, 4]


def test_the_same_samples_twice_are_not_two_studies(tmp_path):
    path = write(tmp_path, "x.zip", zipped({"n.csv": COUNTS.to_csv(), "t.csv": COUNTS.to_csv()}))
    assert "hold the same samples: 'n.csv', 't.csv'" in refusal(read_dataset, path)


def test_a_member_cannot_choose_where_it_lands(tmp_path):
    for pack in zipped, tar:
        for name in "../../out.csv", str(tmp_path / "out.csv"):
            path = write(tmp_path, "packed", pack({name: expression().to_csv().encode()}))
            assert_holds(read_dataset(path), expression())
            assert not list(tmp_path.rglob("out.csv"))


def test_a_link_in_an_archive_is_not_followed(tmp_path):
    (tmp_path / "link.csv").symlink_to(write(tmp_path, "other.csv", COUNTS))
    with tarfile.open(tmp_path / "x.tar", "w") as archive:
        archive.add(tmp_path / "link.csv", "link.csv")
    assert "is a link" in refusal(read_dataset, tmp_path / "x.tar")


def test_archives_that_are_cut_short_or_hold_raw_data(tmp_path):
    files = {f"{sample}.txt": COUNTS[sample].to_csv(header=False).encode() for sample in COUNTS}
    with tarfile.open(fileobj=io.BytesIO(tar(files))) as archive:
        between = archive.getmembers()[2].offset
    for content in tar(files)[:between], tar(files)[: between + 600], zipped(files)[:-30]:
        assert "incomplete" in refusal(read_dataset, write(tmp_path, "x.zip", content))
    raw = write(tmp_path, "RAW.tar", tar({"GSM1.CEL.gz": b"x"}))
    assert "must first be summarised" in refusal(read_dataset, raw)


@pytest.mark.parametrize("pack", [zipped, partial(tar, mode="w:gz")])
def test_limits_hold_for_what_is_unpacked(tmp_path, monkeypatch, pack):
    path = write(tmp_path, "packed", pack({f"{n}.txt": b"1" * 1000 for n in range(5)}))
    monkeypatch.setattr(limits, "MAX_ARCHIVE_FILES", 4)
    assert "more than 4 files" in refusal(read_dataset, path)
    monkeypatch.setattr(limits, "MAX_DECOMPRESSED_BYTES", 2500)
    assert "2,500 bytes unpacked" in refusal(read_dataset, path)
    assert "2,500 bytes" in refusal(read_dataset, write(tmp_path, "xz", lzma.compress(b"1" * 3000)))
    nested = b"gene,a\n"
    for _ in range(4):
        nested = zipped({"inner": nested})
    assert "layers of packing" in refusal(read_dataset, write(tmp_path, "nested", nested))


def test_matrix_market_finds_its_own_lists(tmp_path):
    matrix_market(tmp_path, COUNTS.iloc[::-1, ::-1], "GSM10_")
    matrix_market(tmp_path, COUNTS, "GSM1_")
    for path in list(tmp_path.glob("GSM1_*")):
        put(tmp_path, f"{path.name}.gz", gzip.compress(path.read_bytes()))
        path.unlink()
    dataset = read_dataset(tmp_path / "GSM1_matrix.mtx.gz", scale="log")
    assert_holds(dataset, COUNTS)
    assert dataset.symbols[0] == "krt0"


def test_matrix_market_that_does_not_fit(tmp_path):
    folder = matrix_market(tmp_path / "in", COUNTS)
    whole = (folder / "matrix.mtx").read_text()
    put(folder, "matrix.mtx", whole[: whole.rindex("\n", 0, -50) + 1])
    assert "incomplete" in refusal(read_dataset, folder)
    for end in " ", "\0\n":
        put(folder, "matrix.mtx", whole.rstrip() + end)
        assert "incomplete" in refusal(read_dataset, folder)
    put(folder, "matrix.mtx", whole.replace("60 4 240", "100000 10000 240"))
    assert "500,000,000 values" in refusal(read_dataset, folder)
    put(folder, "matrix.mtx", whole)
    put(folder, "barcodes.tsv", "AD1\nAD2\nAD3\n")
    assert "60 by 4, but features.tsv lists 60 ids and barcodes.tsv 3" in refusal(
        read_dataset, folder
    )
    (folder / "barcodes.tsv").unlink()
    assert "has no ids" in refusal(read_dataset, folder)

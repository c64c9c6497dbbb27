"""`cams inspect`, and the per-sample files of other quantifiers."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from cams import read_dataset
from cams_cli import app
from tests.needs import shared_data


def test_json_describes_the_file_and_what_is_kept_of_it():
    path = shared_data("formats/xena_KIRC_miRNA_HiSeq_gene.tsv")
    shown = json.loads(CliRunner().invoke(app, ["inspect", str(path), "--json"]).output)
    assert (shown["genes"], shown["samples"], shown["missing"]) == (300, 311, 63_888)
    assert shown["sample_ids"] == path.read_text().partition("\n")[0].split("\t")[1:]
    assert shown["kept"]["samples"] == len(shown["kept"]["sample_ids"]) == 240
    assert not any(name.endswith("-11") for name in shown["kept"]["sample_ids"])


QUANTIFIERS = {
    "rsem": (
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n",
        "{gene}\tT{gene}\t1500.00\t1320.50\t{count}.00\t3.21\t2.75\n",
    ),
    "kallisto": (
        "target_id\tlength\teff_length\test_counts\ttpm\n",
        "{gene}\t1500\t1320.5\t{count}\t3.21\n",
    ),
    "star": (
        "N_unmapped\t9\t9\t9\nN_multimapping\t8\t8\t8\nN_noFeature\t7\t7\t7\nN_ambiguous\t6\t6\t6\n",
        "{gene}\t{count}\t3\t4\n",
    ),
}


@pytest.mark.parametrize("program", QUANTIFIERS)
def test_a_quantifiers_files_give_what_htseq_files_of_the_same_counts_do(program, tmp_path):
    counts = np.random.default_rng(0).negative_binomial(3, 0.01, (4, 300))
    datasets = []
    for name, (head, row) in {
        program: QUANTIFIERS[program],
        "htseq": ("", "{gene}\t{count}\n"),
    }.items():
        (tmp_path / name).mkdir()
        for sample, column in enumerate(counts):
            rows = (row.format(gene=f"G{gene}", count=count) for gene, count in enumerate(column))
            (tmp_path / name / f"S{sample}.tsv").write_text(head + "".join(rows))
        datasets.append(read_dataset(tmp_path / name))
    assert datasets[0].sample_ids == ["S0", "S1", "S2", "S3"]
    assert datasets[0].gene_ids == datasets[1].gene_ids
    assert_array_equal(datasets[0].values, datasets[1].values)

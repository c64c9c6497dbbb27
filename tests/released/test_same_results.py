"""The same inputs and seed give the release's tables.

Prognosis and validation are run again in `test_folders.py`, from the stored search.
"""

import json

import pytest

import cams
from tests.core.judged import WITHOUT_PROGRAMS
from tests.released import reading
from tests.released.analyses import DIFFERENTIAL, SAMPLER, SEARCHES, cohort_files
from tests.released.comparing import OF_THE_RUN, assert_kept

LASSO = {"cohort_model": "lasso"}


def tables(files):
    return {name: content for name, content in files.items() if name.endswith(".tsv")}


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search(name, released, recorded, tmp_path):
    expression, clinical, annotation, gene_sets = cohort_files(released)
    dataset = cams.read_dataset(expression, clinical, annotation, gene_sets=gene_sets)
    settings = SEARCHES[name] | ({} if name == "paper" else WITHOUT_PROGRAMS | LASSO)
    cams.save_result(cams.find_subtypes(dataset, threads=1, **settings), tmp_path / name)
    then, now = recorded["files"][name], reading.files(tmp_path / name)
    # The SubtypeIDs' prefix is a digest that takes in every parameter, a new one too.
    prefixes = now["result.json"]["prefix"], then["result.json"]["prefix"]
    now = json.loads(json.dumps(now).replace(*prefixes))
    # Only the paper's preset keeps the release's null distributions for these.
    redrawn = set() if name == "paper" else {"n01_p", "n01_q", "p_specific"}
    # A gene that differs only after whitening no longer adds to this score.
    redrawn |= set() if name == "paper" else {"contrast_score"}
    assert_kept(tables(then) | {"result.json": then["result.json"]}, now, OF_THE_RUN | redrawn)


def test_differential_expression(released, recorded, tmp_path):
    files = released / "inputs" / "arrays.tsv", released / "inputs" / "design.tsv"
    dataset = cams.read_dataset(*files, keep_samples="all")
    cams.save_differential(cams.differential_expression(dataset, **DIFFERENTIAL), tmp_path / "de")
    assert_kept(tables(recorded["files"]["de"]), reading.files(tmp_path / "de"))


def test_modules(released, recorded, tmp_path, monkeypatch):
    """The release ignored survival times here, so they are hidden to compare all the rest."""
    search = cams.load_result(released / "survival")
    monkeypatch.setattr(type(search.cohort.outcome.family), "timed", False)
    result = cams.subtype_modules(search, 1, **SAMPLER)
    cams.save_differential(result, tmp_path / "modules")
    assert_kept(tables(recorded["files"]["modules"]), reading.files(tmp_path / "modules"))

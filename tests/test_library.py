"""What `import cams` offers."""

import ast
import inspect
import pydoc
from collections import Counter

import pandas as pd
import pytest
from typer.testing import CliRunner

import cams
from cams.search.rehearsal import rehearse
from cams_cli import app
from tests.needs import ROOT
from tests.report import results

FUNCTIONS = [name for name in cams.__all__ if inspect.isfunction(getattr(cams, name))]


def test_the_library_and_the_command_name_the_release():
    assert CliRunner().invoke(app, ["--version"]).output == f"cams {cams.__version__}\n"
    assert issubclass(cams.ServerError, cams.InputError)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_function_hides_its_keywords(name):
    parameters = inspect.signature(getattr(cams, name)).parameters.values()
    assert inspect.Parameter.VAR_KEYWORD not in [parameter.kind for parameter in parameters]


def test_help_shows_each_keyword_with_its_default_and_meaning():
    text = pydoc.render_doc(cams.find_subtypes, renderer=pydoc.plaintext)
    assert "permutations=499" in text
    for model in (cams.SearchParameters, cams.ReadOptions):
        for name, field in model.model_fields.items():
            own_words = name in ("outcome", "signatures")  # The library takes more forms of these.
            assert f"{name}: {'' if own_words else field.description[:20]}" in text


@pytest.mark.slow
def test_tables_are_labelled_frames():
    result = results.specific()
    everyone, best = result.members(), result.members(1)
    assert everyone.columns.tolist() == result.subtypes["subtype_id"].tolist()
    assert everyone[best.name].equals(best)
    assert best.index[best].tolist() == result.patients(1)
    tables = result.clinical_associations(1), result.enrichment(1), results.validation().patients
    assert all(isinstance(table, pd.DataFrame) and len(table) for table in tables)
    assert f"<td>{best.name}</td>" in result._repr_html_()


def test_no_two_classes_share_a_name():
    packages = [*ROOT.glob("cams*/"), *ROOT.glob("*/cams_*/")]
    trees = [ast.parse(path.read_bytes()) for top in packages for path in top.rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    counts = Counter(node.name for node in nodes)
    assert "SearchResult" in counts
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.slow
def test_the_demos_rehearsal_reaches_the_last_kernels():
    result = rehearse()
    assert result.subtypes["p_specific"].notna().any()
    assert result.follow_up.families

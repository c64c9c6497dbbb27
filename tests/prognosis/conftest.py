from types import SimpleNamespace

import pytest

import cams
from tests.prognosis.cohorts import OLD, QUICK, planted


@pytest.fixture(scope="session")
def study():
    """The `old` and `new` patients, the `truth`, and the `result` of a search in the old."""
    expression, clinical, truth = planted()
    old, new = expression.iloc[:, :OLD], expression.iloc[:, OLD:]
    sets = {name: list(genes) for name, genes in truth.items()} | {"other": list(old.index[:60])}
    chosen = {"time": "months", "outcome_type": "binary", "gene_sets": sets}
    return SimpleNamespace(
        old=old,
        new=new,
        old_clinical=clinical[:OLD],
        new_clinical=clinical[OLD:],
        inside=(clinical["inside"][OLD:] == "yes").to_numpy(),
        truth=truth,
        chosen=chosen,
        result=cams.find_subtypes(old, "relapse", clinical=clinical[:OLD], **chosen, **QUICK),
    )

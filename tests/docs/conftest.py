from unittest.mock import patch

import pandas as pd
import pytest

from cams.search.demo import demo_files
from tests.report.cohorts import experiment, write


@pytest.fixture(scope="package")
def example_files(tmp_path_factory):
    """The files that the manual's commands name."""
    with patch("cams.search.demo.GENES", 600):  # The pages search with the default settings.
        demo = demo_files(tmp_path_factory.mktemp("demo"))
    expression = pd.read_table(demo.expression, index_col=0)
    clinical = pd.read_table(demo.clinical, index_col=0).drop(columns="planted")
    folder = tmp_path_factory.mktemp("examples")
    write(folder, ["expression.tsv", "clinical.tsv"], [expression, clinical])
    # The same patients under other names: enough to run a command, and no independent cohort.
    renamed = [expression.add_prefix("N", axis=1), clinical.add_prefix("N", axis=0)]
    write(folder, ["new_expression.tsv", "new_clinical.tsv"], renamed)

    timecourse, design = experiment()
    timecourse.index = pd.Index(expression.index[: len(timecourse)], name="gene")
    write(folder, ["timecourse.tsv", "design.tsv"], [timecourse, design])
    sets = (["SET" + str(n), "", *expression.index[n::20]] for n in range(20))
    (folder / "gene_sets.gmt").write_text("".join("\t".join(row) + "\n" for row in sets))
    return folder

"""An appraisal as the files of a result folder, and as the lines that a command prints."""

from pathlib import Path

import pandas as pd

from cams.model.measures import spelled
from cams.model.remark.documents import Appraisal, Characteristic, FlowStep, RegressionRow
from cams.tables import as_frame, write_table
from cams.wording import quoted

REMARK_FILES = ("flow.tsv", "characteristics.tsv", "regression.tsv", "absolute_risks.tsv")


def remark_tables(appraisal: Appraisal) -> dict[str, pd.DataFrame]:
    """By the stem of each one's file."""
    if (remark := appraisal.remark) is None:
        return {}
    tables = {
        "flow": as_frame(remark.flow, FlowStep),
        "characteristics": as_frame(remark.characteristics, Characteristic),
        "regression": as_frame(remark.regression, RegressionRow),
    }
    if risk := remark.absolute_risk:
        risks = pd.DataFrame(risk.risks.items(), columns=["sample", "absolute_risk"])
        tables["absolute_risks"] = risks.assign(time=risk.time)
    return tables


def write_remark(appraisal: Appraisal, folder: Path) -> None:
    for name, table in remark_tables(appraisal).items():
        write_table(table, folder / f"{name}.tsv")


def remark_account(appraisal: Appraisal) -> list[str]:
    said = []
    for one in appraisal.signatures:
        if one.added_value:
            said.append(one.added_value.sentence)
        elif one.accuracy:
            said.append(f"The signature {quoted(one.signature)} has {spelled(one.accuracy)}.")
    return said + (appraisal.remark.notes if appraisal.remark else [])

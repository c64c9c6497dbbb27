"""The result of a validation."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from cams.jobs.result import Result, inputs_account
from cams.model.portable import SubtypeModel
from cams.model.remark.figures import remark_figures
from cams.model.remark.tables import REMARK_FILES, remark_account, remark_tables, write_remark
from cams.report.figure import Figures
from cams.report.pages import render
from cams.tables import as_frame, write_table
from cams.validation.answers import answers
from cams.validation.documents import PlacedPatient, Prediction, ValidationSummary
from cams.validation.figures import figures
from cams_core.errors import InputError


class ValidationResult(Result[ValidationSummary]):
    """Whether a subtype holds in new patients. The fields of `summary` are its attributes too."""

    document = ValidationSummary
    files = (*Result.files, "patients.tsv", "models/", *REMARK_FILES)

    def __getattr__(self, name: str) -> Any:
        if name not in ValidationSummary.model_fields:
            raise AttributeError(f"A validation has no attribute {name!r}.")
        return getattr(self.summary, name)

    @property
    def patients(self) -> pd.DataFrame:
        """A row for each new patient: `patients.tsv`."""
        table, treatment = patient_table(self.summary), self.summary.treatment
        if treatment and treatment.program_scores:
            table["treatment_program"] = table["sample"].map(treatment.program_scores)
        return table

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """`flow`, `characteristics`, `regression` and `absolute_risks`, as far as there are any."""
        return remark_tables(self.summary)

    def exported(self) -> SubtypeModel:
        """Its `model`, or an error if it has none."""
        if self.summary.model is None:
            raise InputError("This validation is older than calibrated models. Run it again.")
        return self.summary.model

    @property
    def title(self) -> str:
        return f"Validation: {self.summary.subtype_id}"

    def figures(self) -> Figures:
        return figures(self.summary) | remark_figures(self.summary)

    def page(self, *, app: bool = False) -> str:
        context = {"result": self.summary, "figures": self.figures(), "tables": self.tables}
        context |= {"answers": answers(self.summary), "patients": self.patients}
        return render("validation/validation.html", **context, app=app)

    def preview(self) -> pd.DataFrame:
        return self.patients

    def account(self) -> list[str]:
        summary = self.summary
        said = inputs_account(summary.reading, summary.outcome) + summary.notes
        said += remark_account(summary)
        if len(summary.patients) == 1:
            said.append(_placed(summary.patients[0], summary.risk_scale))
        return said + super().account()

    def next_step(self, folder: str) -> str | None:
        if self.summary.model and self.summary.model.calibration:
            return f"For later patients of this platform: cams predict {folder} EXPRESSION"
        return None

    def _write(self, folder: Path, summary: ValidationSummary) -> None:
        super()._write(folder, summary)
        write_table(self.patients, folder / "patients.tsv")
        write_remark(summary, folder)
        if summary.model:
            (folder / "models").mkdir()
            # An exported model's id is a user's text, and must not choose the path.
            name = re.sub(r"[^\w-]", "_", summary.subtype_id)
            summary.model.save(folder / "models" / f"{name}.json")


def patient_table(prediction: Prediction) -> pd.DataFrame:
    table = as_frame(prediction.patients, PlacedPatient)
    return table.astype({"member": "boolean"}) if table["member"].isna().any() else table


def _placed(patient: PlacedPatient, scale: str | None) -> str:
    side = "inside" if patient.member else "outside"
    line = f"{patient.sample} is {side} the subtype (confidence {patient.confidence:.2f})."
    if patient.risk_group and scale:
        risk = f"{scale.replace('_', ' ')} {patient.risk:.2f}"
        line += f" Risk: {risk}, in the {patient.risk_group} group."
    return line

"""The result of a prognosis job."""

from pathlib import Path
from typing import Self

import pandas as pd

from cams.jobs.manifest import ResultManifest
from cams.jobs.result import Result
from cams.model.documents import SignatureGene
from cams.model.figures import accuracies, model_figures, nested_accuracy
from cams.model.portable import SubtypeModel
from cams.model.remark.figures import remark_figures
from cams.model.remark.tables import REMARK_FILES, remark_account, remark_tables, write_remark
from cams.prognosis.answers import answers
from cams.prognosis.documents import PrognosisSummary
from cams.reading.dataset import Dataset
from cams.report.figure import Figure, Figures, by_name
from cams.report.pages import render
from cams.search.documents import COHORT
from cams.search.folder import PROGNOSIS_FILES, stored_models, write_models, write_prognoses
from cams.tables import as_frame


class PrognosisResult(Result[PrognosisSummary]):
    """The prognostic model of a cohort or a subtype. `summary` has its accuracy and its tables.

    Attributes:
        models: Its one `model`.
    """

    document = PrognosisSummary
    files = (*Result.files, *PROGNOSIS_FILES, *REMARK_FILES)

    def __init__(
        self, summary: PrognosisSummary, dataset: Dataset | None, models: list[SubtypeModel]
    ) -> None:
        super().__init__(summary, dataset)
        self.models = models

    @property
    def title(self) -> str:
        return f"Prognosis of {self.summary.outcome}"

    @property
    def model(self) -> SubtypeModel:
        """The portable model, which gives new patients their risk."""
        return self.models[0]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """`flow`, `characteristics`, `regression` and `absolute_risks`, as far as there are any."""
        return remark_tables(self.summary)

    def figures(self) -> Figures:
        summary, remark = self.summary, self.summary.remark
        own = model_figures(summary.prognosis, labels=remark.labels if remark else None)
        return by_name(self._accuracy()) | own | remark_figures(summary)

    def _accuracy(self) -> Figure | None:
        nested, prognosis = self.summary.honest, self.summary.prognosis
        if self.summary.added_value:
            return None
        if prognosis.subtype_id != COHORT:
            return nested_accuracy(nested) if prognosis.chosen_by_folds else None
        return accuracies(
            "Accuracy on held-out patients",
            "Each fold fitted the model without the patients that it is judged on.",
            {"Whole-cohort model": nested.whole_cohort_everyone},
            "cohort_accuracy",
        )

    def page(self, *, app: bool = False) -> str:
        context = {"result": self.summary, "figures": self.figures(), "tables": self.tables}
        return render("prognosis/prognosis.html", **context, answers=answers(self.summary), app=app)

    def preview(self) -> pd.DataFrame:
        return as_frame(self.summary.prognosis.signature, SignatureGene)

    def account(self) -> list[str]:
        return self.summary.prognosis.notes + remark_account(self.summary) + super().account()

    def next_step(self, folder: str) -> str | None:
        if self.summary.prognosis.unavailable:
            return None
        return f"In another cohort: cams validate {folder} EXPRESSION --clinical FILE --out DIR"

    def _write(self, folder: Path, summary: PrognosisSummary) -> None:
        super()._write(folder, summary)
        write_models(self.models, folder)
        write_prognoses([summary.prognosis], folder)
        write_remark(summary, folder)

    @classmethod
    def _read(cls, folder: Path, manifest: ResultManifest, dataset_folder: Path) -> Self:
        return cls(cls.document.read(folder / "result.json"), None, stored_models(folder, manifest))

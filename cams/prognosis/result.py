"""The result of a prognosis job."""

from pathlib import Path
from typing import Self

import pandas as pd

from cams.jobs.manifest import ResultManifest
from cams.jobs.result import Result
from cams.model.documents import SignatureGene
from cams.model.figures import model_figures, nested_accuracy
from cams.model.portable import SubtypeModel
from cams.prognosis.documents import PrognosisSummary
from cams.reading.dataset import Dataset
from cams.report.figure import Figures, by_name
from cams.report.pages import render
from cams.search.folder import PROGNOSIS_FILES, stored_models, write_prognoses
from cams.tables import as_frame


class PrognosisResult(Result[PrognosisSummary]):
    """The prognostic model of one subtype. `summary` has its accuracy, signature and risks.

    Attributes:
        models: The portable model, which places new patients.
    """

    document = PrognosisSummary
    files = (*Result.files, *PROGNOSIS_FILES)

    def __init__(
        self, summary: PrognosisSummary, dataset: Dataset | None, models: list[SubtypeModel]
    ) -> None:
        super().__init__(summary, dataset)
        self.models = models

    @property
    def title(self) -> str:
        return f"Prognosis of {self.summary.outcome}"

    def figures(self) -> Figures:
        return by_name(nested_accuracy(self.summary.honest)) | model_figures(self.summary.prognosis)

    def page(self, *, app: bool = False) -> str:
        context = {"result": self.summary, "figures": self.figures(), "app": app}
        return render("prognosis/prognosis.html", **context)

    def preview(self) -> pd.DataFrame:
        return as_frame(self.summary.prognosis.signature, SignatureGene)

    def account(self) -> list[str]:
        return self.summary.prognosis.notes + super().account()

    def _write(self, folder: Path, summary: PrognosisSummary) -> None:
        super()._write(folder, summary)
        write_prognoses([summary.prognosis], self.models, folder)

    @classmethod
    def _read(cls, folder: Path, manifest: ResultManifest, dataset_folder: Path) -> Self:
        return cls(cls.document.read(folder / "result.json"), None, stored_models(folder, manifest))

"""The figures and the page of a subtype's prognostic model."""

from pathlib import Path

from cams.model.figures import model_figures, nested_accuracy
from cams.prognosis.documents import PrognosisResult
from cams.report.figure import Figures, by_name
from cams.report.pages import render, write_page


def figures(result: PrognosisResult) -> Figures:
    return by_name(nested_accuracy(result.honest)) | model_figures(result.prognosis)


def page(result: PrognosisResult, app: bool = False) -> str:
    return render("prognosis/prognosis.html", result=result, figures=figures(result), app=app)


def write_report(result: PrognosisResult, path: Path) -> None:
    write_page(path, f"Prognosis of {result.outcome}", page(result))

"""The figures and the page of a subtype's prognostic model."""

from pathlib import Path

from cams.model.curves import accuracies, kaplan_meier, roc
from cams.model.documents import NestedAccuracy, Prognosis, PrognosisResult
from cams.report.figure import Figure, Figures, by_name
from cams.report.pages import render, write_page

_SAME_DATA = "Optimistic: chosen and judged on the same data"


def nested_accuracy(honest: NestedAccuracy) -> Figure | None:
    return accuracies(
        "Accuracy on held-out patients",
        "Each fold chose its subtype, genes and penalty without the patients that it is judged on.",
        {
            "Subtype's model, its members": honest.subtype,
            "Whole-cohort model, same patients": honest.whole_cohort,
            "Whole-cohort model, all patients": honest.whole_cohort_everyone,
        },
    )


def model_figures(prognosis: Prognosis, time: str | None = None) -> Figures:
    return by_name(
        kaplan_meier(prognosis.survival, time or "follow-up", _SAME_DATA),
        roc(prognosis.roc, prognosis.same_data, _SAME_DATA),
    )


def figures(result: PrognosisResult) -> Figures:
    return by_name(nested_accuracy(result.honest)) | model_figures(result.prognosis)


def page(result: PrognosisResult, app: bool = False) -> str:
    return render("prognosis/prognosis.html", result=result, figures=figures(result), app=app)


def write_report(result: PrognosisResult, path: Path) -> None:
    write_page(path, f"Prognosis of {result.outcome}", page(result))

from collections.abc import Callable, Hashable
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from cams.report.figure import Figures
from cams.report.pictures import Picture
from cams.search import pages as search
from cams.search.ranked_sets import GeneSetTest
from cams.tables import as_frame
from cams_api.access import CallerDep, StoreDep
from cams_api.aside.routes import DRAW, AsideRoute
from cams_api.differential.endpoints import Known, differential_of
from cams_api.paging import Page, Paging, PagingDep
from cams_api.prognosis.endpoints import enrichment_rows, gene_set_tests, get_prognosis
from cams_api.results import JobResult, ResultDep
from cams_api.subtypes.access import Subtype, SubtypeDep
from cams_store.errors import Conflict, NotFound

router = APIRouter(tags=["figures"], route_class=AsideRoute)

_MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "tsv": "text/tab-separated-values",
    "json": "application/json",
}
_FILES: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}
}
# Opened on their own, these hold users' text and must run nothing.
_INERT = {"Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"}

Name = Annotated[str, Path(description="As the list of figures gives it.", examples=["fdr"])]
Format = Annotated[
    Literal["svg", "png", "pdf", "tsv", "json"],
    Query(description="tsv is the figure's numbers, and json its Vega-Lite specification."),
]
Gene = Annotated[
    str | None,
    Query(max_length=500, description="One gene of a differential expression job, not the whole."),
]


class FigureEntry(BaseModel):
    """A figure that a result has."""

    name: str = Field(description="Its name in the path.", examples=["heatmap"])
    title: str = Field(description="A few words.", examples=["Identifier genes"])
    caption: str = Field(description="What is drawn, and how to read it.")


@router.get("/jobs/{job_id}/figures")
def list_job_figures(result: ResultDep, paging: PagingDep, gene: Gene = None) -> Page[FigureEntry]:
    """The figures of a job of any kind."""
    return _entries(_job_figures(result, gene), paging)


@router.get("/jobs/{job_id}/figures/{name}", response_class=Response, responses=_FILES)
def get_job_figure(
    result: ResultDep, name: Name, format: Format = "svg", gene: Gene = None
) -> Response:
    """One of them, as a picture or as numbers."""
    return _file(_job_figures(result, gene), name, format)


@router.get("/subtypes/{subtype_id}/figures")
def list_subtype_figures(subtype: SubtypeDep, paging: PagingDep) -> Page[FigureEntry]:
    """The figures of a subtype, with those of its prognosis where that is served."""
    return _entries(_subtype_figures(subtype), paging)


@router.get("/subtypes/{subtype_id}/figures/{name}", response_class=Response, responses=_FILES)
def get_subtype_figure(subtype: SubtypeDep, name: Name, format: Format = "svg") -> Response:
    """One of them, as a picture or as numbers."""
    return _file(_subtype_figures(subtype), name, format)


@router.get("/jobs/{job_id}/page", response_class=HTMLResponse)
def get_job_page(result: ResultDep, gene: Gene = None) -> Response:
    """The job's result as the fragment of HTML that the web app shows. Its markup may change."""
    if gene is not None:
        return _html(result, ("gene", gene), lambda: differential_of(result).page(gene, app=True))
    return _html(result, None, lambda: result.opened().page(app=True))


@router.get("/jobs/{job_id}/early/page", response_class=HTMLResponse)
def get_early_page(found: Known, gene: Gene = None) -> Response:
    """The same for the gene list of a differential expression job whose chains still run."""
    return HTMLResponse(found.page(gene, app=True), headers=_INERT)


@router.get("/subtypes/{subtype_id}/page", response_class=HTMLResponse)
def get_subtype_page(subtype: SubtypeDep) -> Response:
    """The same for a subtype, but for its prognosis."""
    found = subtype.search
    return _html(subtype.result, subtype.id, lambda: search.subtype_page(found, subtype.id, True))


@router.get("/subtypes/{subtype_id}/prognosis/page", response_class=HTMLResponse)
def get_prognosis_page(subtype: SubtypeDep) -> Response:
    """The same for a subtype's prognosis; 409 where that needs a job."""
    page = search.prognosis_page(subtype.search, get_prognosis(subtype), app=True)
    return HTMLResponse(page, headers=_INERT)


@router.get("/subtypes/{subtype_id}/enrichment/page", response_class=HTMLResponse)
def get_enrichment_page(
    store: StoreDep,
    caller: CallerDep,
    subtype: SubtypeDep,
    gene_sets_file: Annotated[str, Query(description="An uploaded GMT file.")],
) -> Response:
    """The same for a subtype's enrichment in other gene sets than its dataset's."""
    rows = enrichment_rows(store, caller, subtype, gene_sets_file)
    tests = gene_set_tests(store, caller, subtype, gene_sets_file)
    return HTMLResponse(search.enrichment_page(rows, as_frame(tests, GeneSetTest)), headers=_INERT)


def _job_figures(result: JobResult, gene: str | None) -> Figures:
    if gene is not None:
        return differential_of(result).figures(gene)
    return result.remember("figures", result.opened().figures, _weight)


def _subtype_figures(subtype: Subtype) -> Figures:
    try:
        prognosis = get_prognosis(subtype)
    except Conflict:
        prognosis = None
    found = subtype.search
    return subtype.result.remember(
        ("figures", subtype.id),
        lambda: search.subtype_figures(found, subtype.id, prognosis),
        _weight,
    )


def _weight(figures: Figures) -> int:
    return sum(8 * (len(to_json(one.chart)) + one.table.size) for one in figures.values())


def _entries(figures: Figures, paging: Paging) -> Page[FigureEntry]:
    window, token = paging.window(len(figures))
    shown = list(figures.values())[window]
    items = [FigureEntry.model_validate(figure, from_attributes=True) for figure in shown]
    return Page(items=items, next_page_token=token)


def _file(figures: Figures, name: str, format: Format) -> Response:
    if name not in figures:
        raise NotFound("figure")
    figure = figures[name]
    content = figure.encoded(format) if format == "tsv" else to_json(figure.spec)
    headers = _INERT | {"Content-Disposition": f'inline; filename="{figure.name}.{format}"'}
    if format in get_args(Picture):
        headers[DRAW] = format
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[format])


def _html(result: JobResult, part: Hashable, build: Callable[[], str]) -> Response:
    return HTMLResponse(result.remember(("page", part), build, len), headers=_INERT)

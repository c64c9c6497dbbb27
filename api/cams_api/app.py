"""The FastAPI application."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from cams_api.access import Gate, authorize
from cams_api.aside.routes import Aside
from cams_api.datasets import endpoints as datasets
from cams_api.demo import endpoints as demo
from cams_api.differential import endpoints as differential
from cams_api.figures import endpoints as figures
from cams_api.files import endpoints as files
from cams_api.jobs import downloads
from cams_api.jobs import endpoints as jobs
from cams_api.middleware import DOCS_FILES, Envelope
from cams_api.operations import endpoints as operations
from cams_api.operations.metrics import Metrics
from cams_api.problems import PROBLEM_RESPONSES, Problem, answer_with_problems
from cams_api.prognosis import endpoints as prognosis
from cams_api.projects import endpoints as projects
from cams_api.results import unless_deleted
from cams_api.session import endpoints as session
from cams_api.strictness import check_input
from cams_api.subtypes import endpoints as subtypes
from cams_api.subtypes import genes, programs, treatment
from cams_api.web import endpoints as web
from cams_api.webhooks import endpoints as webhooks
from cams_core.version import __version__
from cams_store.keys import Keyring
from cams_store.store import Store

# Served under /v1, where every route needs a key, and a read-write key unless it is a GET.
ROUTERS = [
    files.router,
    datasets.router,
    jobs.router,
    downloads.router,
    subtypes.router,
    genes.router,
    programs.router,
    treatment.router,
    prognosis.router,
    differential.router,
    figures.router,
    demo.router,
    webhooks.router,
    session.router,
    projects.router,
]

MAX_JSON_BYTES = 2**20

DESCRIPTION = """Find patient subtypes inside which genes predict an outcome.

Upload **files**, read them as a **dataset**, submit a **job**, follow it, and fetch its
**subtypes**. Every route under `/v1` takes `Authorization: Bearer KEY` and sees only the key's
project. Lists take `page_size` and `page_token`. Errors are RFC 9457 problem documents.
"""


def create_app(store: Store, admin_digest: str, closing: Callable[[], bool]) -> FastAPI:
    """`admin_digest` is that of the administrator's token. `closing` tells event streams to end."""
    settings = store.settings
    app = _routes(store)
    app.state.aside = Aside(store, _routes)
    app.state.closing = closing
    app.state.keyring = Keyring(store.database, admin_digest)
    app.state.metrics = Metrics(store)
    app.add_middleware(Gate, store=store)
    app.add_middleware(Envelope, root_path=settings.root_path, metrics=app.state.metrics)
    if settings.cors_origins:
        # Without credentials: other origins use keys, never this server's cookie.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "Content-Type", "Idempotency-Key"],
            expose_headers=["Content-Disposition", "Retry-After"],
        )
    return app


def _routes(store: Store) -> FastAPI:
    """The application for requests whose caller is known."""
    app = FastAPIOffline(
        title="CAMS",
        version=__version__,
        description=DESCRIPTION,
        redoc_url=None,
        static_url=DOCS_FILES,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.store = store
    app.state.aside = None

    v1 = APIRouter(
        prefix="/v1",
        dependencies=[Depends(authorize), Depends(check_input), Depends(unless_deleted)],
        responses=PROBLEM_RESPONSES,
        max_body_size=MAX_JSON_BYTES,
    )
    for router in ROUTERS:
        v1.include_router(router)
    app.include_router(v1)
    app.include_router(operations.router)
    app.include_router(session.link_router)
    app.include_router(web.router)

    answer_with_problems(app)
    _document_problems(app)
    return app


def _document_problems(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        return document

    app.openapi = openapi  # type: ignore[method-assign]

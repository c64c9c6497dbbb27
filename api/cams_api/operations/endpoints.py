import asyncio
import hmac
import logging
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, Field

from cams_api.access import Bearer, StoreDep, keyring, unauthorized
from cams_api.problems import PROBLEM_RESPONSES, RETRY_SOON
from cams_core.version import __version__

log = logging.getLogger(__name__)

router = APIRouter(tags=["operations"], responses=PROBLEM_RESPONSES)

CHECK_SECONDS = 5


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str = Field(__version__, description="The server's release.")


@router.get("/healthz")
async def check_health() -> Health:
    """Whether the process answers. Needs no token."""
    return Health()


@router.get("/readyz")
async def check_readiness(store: StoreDep) -> Health:
    """Whether the database, broker and blob store answer, and the disk has room. Needs no key."""
    checks = {
        "database": asyncio.to_thread(store.database.check),
        "broker": asyncio.to_thread(store.broker.check),
        "storage": store.blobs.check(),
        "disk space": asyncio.to_thread(store.check_disks),
    }
    limited = [asyncio.wait_for(check, CHECK_SECONDS) for check in checks.values()]
    away = []
    for name, error in zip(
        checks, await asyncio.gather(*limited, return_exceptions=True), strict=True
    ):
        if error is not None:
            log.warning("not ready", extra={"dependency": name}, exc_info=error)
            away.append(name)
    if away:
        raise HTTPException(503, f"Unavailable: {', '.join(away)}.", RETRY_SOON)
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request, store: StoreDep, bearer: Bearer) -> Response:
    """Prometheus metrics, for `CAMS_METRICS_TOKEN` or the administrator's token."""
    given, own = bearer.credentials if bearer else "", store.settings.metrics_token
    is_own = own and hmac.compare_digest(given.encode(), own.get_secret_value().encode())
    if not (is_own or keyring(request).is_administrators(given)):
        raise unauthorized("This needs CAMS_METRICS_TOKEN or the administrator's token.")
    return Response(request.app.state.metrics.render(), media_type=CONTENT_TYPE_LATEST)

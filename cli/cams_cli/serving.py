"""`cams serve`: the API and the reconciler and, unless there is a broker, a worker too."""

import gc
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Thread

import uvicorn
from filelock import FileLock, Timeout

from cams.report.pages import vega_script
from cams_api.app import create_app
from cams_api.demo.endpoints import start_demo
from cams_api.session.endpoints import LINK_SECONDS
from cams_core.errors import InputError
from cams_core.stages import one_blas_thread
from cams_store.keys import agree_on_token, digest_of, new_secret
from cams_store.logs import configure_logs
from cams_store.projects import DEFAULT_PROJECT
from cams_store.reconciler import reconciling
from cams_store.schema import migrate
from cams_store.settings import Settings
from cams_store.store import Store
from cams_store.tables import jobs
from cams_worker.embedded import embedded_worker

DRAIN_SECONDS = 20
_GARBAGE_THRESHOLD = 700
"""Python's own, which `main` raised for the imports."""


def serve(settings: Settings, host: str, port: int, demo: bool, concurrency: int | None) -> None:
    """Serve until SIGTERM or Ctrl-C; then finish the open requests and hand back running shards."""
    configure_logs(settings)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        store = stack.enter_context(Store(settings))
        if settings.embedded:
            stack.enter_context(_alone_in(settings.data_dir))
        # The first page or report after installing would wait for this.
        Thread(target=vega_script, daemon=True).start()
        migrate(store.database)
        digest, whereabouts = _administrators_token(store)
        app = create_app(store, digest, closing=lambda: server.should_exit)
        server: uvicorn.Server = uvicorn.Server(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                server_header=False,
                # Only the scheme is used, to mark cookies secure, so a lie harms just the liar.
                forwarded_allow_ips="*",
                timeout_graceful_shutdown=DRAIN_SECONDS,
            )
        )
        # Uvicorn raises the signal again once it has stopped, which must not cut the cleanup short.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)

        stack.enter_context(one_blas_thread())
        if settings.embedded:
            stack.enter_context(embedded_worker(store, concurrency))
        stack.enter_context(reconciling(store))

        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        shown = f"[{shown}]" if ":" in shown else shown
        url = f"http://{shown}:{listener.getsockname()[1]}{settings.root_path}"
        print(f"CAMS is serving at {url} (API reference: {url}/docs)", flush=True)
        if whereabouts:
            code = app.state.keyring.open_session(None, LINK_SECONDS)
            print(f"Sign in: {url}/sign-in?code={code}")
            print(f"The token for the API is in {whereabouts}", flush=True)
        if demo:
            job_id = start_demo(store, DEFAULT_PROJECT)
            Thread(target=_announce_demo, args=(store, job_id, url), daemon=True).start()
        gc.freeze()  # The libraries are no garbage, and looking through them would stall requests.
        gc.set_threshold(_GARBAGE_THRESHOLD)
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _alone_in(data_dir: Path) -> Iterator[None]:
    """A server with its own worker takes back every lease when it starts."""
    try:
        held = FileLock(data_dir / "server.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another server uses {data_dir}. Choose another --data-dir.") from None
    with held:
        yield


def _administrators_token(store: Store) -> tuple[str, str | None]:
    """Its digest and, unless CAMS_ADMIN_TOKEN gave it, where to find it."""
    settings = store.settings
    if settings.admin_token:
        return digest_of(settings.admin_token.get_secret_value()), None
    own = _own_token(settings.token_file)
    digest = digest_of(own) if settings.embedded else store.database.write(agree_on_token, own)
    if digest == digest_of(own):
        return digest, str(settings.token_file)
    settings.token_file.unlink(missing_ok=True)
    return digest, "the first server's data folder. CAMS_ADMIN_TOKEN would replace it."


def _own_token(path: Path) -> str:
    """The administrator's token, made on first use, in a file that only its owner can read."""
    with FileLock(path.with_suffix(".lock")):  # Servers of a pool may share their folder.
        path.touch(0o600)
        if not path.read_text().strip():
            path.write_text(new_secret())
        return path.read_text().strip()


def _announce_demo(store: Store, job_id: str, url: str) -> None:
    print(f"The demo searches a simulated cohort, as job {job_id}.", flush=True)
    while rows := store.database.rows(jobs.select().where(jobs.c.id == job_id)):
        if (job := rows[0]).ended_at is not None:
            print(job.conclusion or f"The demo ended as {job.state}. {job.error or ''}", flush=True)
            if job.state == "succeeded":
                print(f"Once signed in, see {url}/#/jobs/{job_id}", flush=True)
            return
        time.sleep(0.2)

from hashlib import sha256
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from cams.report import pages
from cams_api.access import SESSION_COOKIE

router = APIRouter(include_in_schema=False)

STATIC = Path(__file__).parent / "static"

_FILES = {path.name: path for folder in (STATIC, pages.STATIC) for path in folder.iterdir()}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# Only this server's own files can run, so a name that slipped into markup still would not.
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "object-src 'none'; base-uri 'self'; form-action 'none'; frame-ancestors 'self'"
)


@router.get("/")
def start_page(request: Request) -> Response:
    """Scripts cannot see the cookie, so the page says whether there is one to try."""
    html = (STATIC / "index.html").read_text("utf-8")
    # Its addresses are relative, and a proxy may serve it at the prefix without a slash.
    html = html.replace("<head>", f'<head>\n<base href="{request.scope["root_path"]}/">', 1)
    if SESSION_COOKIE in request.cookies:
        request.app.state.aside.computing.start_soon()  # Someone is about to look at results.
        html = html.replace("<body>", "<body data-cookie>")
    return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY})


@router.get("/app/{name}")
def app_file(request: Request, name: str) -> Response:
    media_type = _MEDIA_TYPES.get(Path(name).suffix)
    if media_type is None or name not in (*_FILES, "vega.js"):
        raise HTTPException(404, "There is no such file.")
    content, tag = _content(name)
    headers = {"ETag": tag, "Cache-Control": "no-cache"}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=media_type)


def _content(name: str) -> tuple[bytes, str]:
    content = pages.vega_script().encode() if name == "vega.js" else _FILES[name].read_bytes()
    return content, f'"{sha256(content).hexdigest()[:20]}"'

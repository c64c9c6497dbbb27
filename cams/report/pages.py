"""HTML from templates. A page is a fragment: the app shows it, and a report wraps it."""

import subprocess
import sys
from contextlib import suppress
from datetime import date
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from platformdirs import user_cache_path

from cams.report import listed, terms, text
from cams.wording import counted, empirical_p
from cams_core.programs.scan import DRAWS
from cams_core.version import __version__

STATIC = Path(__file__).parent / "static"
"""The style and the script that reports and the app share."""

_BUNDLE = "import sys, vl_convert; sys.stdout.buffer.write(vl_convert.javascript_bundle().encode())"


def _template(name: str) -> str:
    """`search/subtype.html` lies in that feature's `templates`, and a bare name in this one's."""
    feature, _, file = name.rpartition("/")
    return files(f"cams.{feature or 'report'}").joinpath("templates", file).read_text("utf-8")


_TEMPLATES = Environment(
    loader=FunctionLoader(_template),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "p": text.p_value,
    "empirical": empirical_p,
    "at_most": lambda p, draws=DRAWS: empirical_p(p, draws).removeprefix("p ").removeprefix("= "),
    "decimal": text.decimal,
    "number": text.count,
    "percent": text.percent,
    "counted": counted,
    "columns": lambda terms: ", ".join(dict.fromkeys(term.partition("=")[0] for term in terms)),
    "first_rows": listed.first_rows,
    "tsv": listed.as_tsv,
    "explained": terms.explained,
}
_TEMPLATES.globals |= {"interval": text.interval, "release": __version__}
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context)


@cache
def vega_script() -> str:
    """Vega for browsers. Bundling it takes longer than all the rest of a report, so it is kept."""
    kept = user_cache_path("cams") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_text("utf-8")
    # The bundler holds the interpreter's lock, which would freeze a server meanwhile.
    script = subprocess.check_output([sys.executable, "-P", "-c", _BUNDLE], encoding="utf-8")
    with suppress(OSError):  # A home that cannot be written only costs time.
        kept.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=kept.parent, delete=False) as partial:
            partial.write(script.encode())
        Path(partial.name).replace(kept)
    return script


def write_page(path: Path, title: str, page: str, data: str | None) -> None:
    """One file that needs no other, and no network. `data` names the dataset."""
    style, script = ((STATIC / name).read_text("utf-8") for name in ("page.css", "page.js"))
    heading = {"title": title, "data": data, "day": date.today()}
    html = render(
        "report.html", **heading, page=page, style=style, vega=vega_script(), script=script
    )
    path.write_text(html, "utf-8")

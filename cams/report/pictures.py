"""Pictures of charts, apart from all that makes them."""

from typing import Any, Literal

import vl_convert

Picture = Literal["svg", "png", "pdf"]

PNG_PPI = 300


def drawn(spec: dict[str, Any], format: Picture) -> bytes:
    """The picture of a Vega-Lite specification. This holds the interpreter's lock throughout."""
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    if format == "png":
        return vl_convert.svg_to_png(svg, ppi=PNG_PPI)
    return vl_convert.svg_to_pdf(svg) if format == "pdf" else svg.encode()

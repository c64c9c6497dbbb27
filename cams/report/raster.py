"""Matrices as pictures inside a chart: a shape for each cell would stall a large cohort's page."""

import io
from base64 import b64encode
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from PIL import Image

from cams.report.charts import Chart, layer, pixels

_FINEST = 3
"""More columns than this to a pixel of the chart are averaged."""


def picture(colours: np.ndarray, x: float, y: float, width: float, height: float) -> Chart:
    """Rows by columns by red, green and blue, with its top left corner at `x` and `y`."""
    rows, columns = colours.shape[:2]
    # Cells of several pixels keep their edges in editors that smooth a picture as they enlarge it.
    across = min(columns * int(np.clip(width // columns, 1, 6)), int(_FINEST * width) + 1)
    down = rows * int(np.clip(height // rows, 1, 6))
    buffer = io.BytesIO()
    Image.fromarray(colours).resize((across, down), Image.Resampling.BOX).save(buffer, "png")
    mark = {"type": "image", "width": width, "height": height, "align": "left", "baseline": "top"}
    return layer(
        pd.DataFrame({"url": [f"data:image/png;base64,{b64encode(buffer.getvalue()).decode()}"]}),
        mark | {"aspect": False, "smooth": False},
        x=pixels(x),
        y=pixels(y),
        url={"field": "url", "type": "nominal"},
    )


def ramp_key(title: str, ramp: Sequence[str], low: float, high: float) -> Chart:
    """The legend of `palette.shades`."""
    stops = np.linspace(low, high, len(ramp)).tolist()
    scale = {"domain": stops, "range": list(ramp), "interpolate": "rgb"}
    legend = {"direction": "horizontal", "gradientLength": 110, "gradientThickness": 9}
    return _key("quantitative", scale, legend | {"title": title, "tickCount": 3})


def category_key(title: str, colours: Mapping[str, str]) -> Chart:
    scale = {"domain": list(colours), "range": list(colours.values())}
    columns = int(np.clip(24 // (max(map(len, colours)) + 3), 1, 4))
    legend = {"direction": "horizontal", "columns": columns, "columnPadding": 8, "rowPadding": 1}
    return _key("nominal", scale, legend | {"title": title, "symbolType": "square"})


def _key(type: str, scale: Chart, legend: Chart) -> Chart:
    colour = {"field": "key", "type": type, "scale": scale, "legend": legend | {"titlePadding": 3}}
    return layer(pd.DataFrame(), "point", color=colour)


def board(*layers: Chart, width: float, height: float) -> Chart:
    """A panel of pictures, in which each key has its own colours."""
    resolve = {"scale": {"color": "independent"}}
    return {"layer": list(layers), "width": width, "height": height, "resolve": resolve}

"""The Vega-Lite pieces that figures are made of.

They are plain dictionaries, since importing Altair would take longer than writing a report. Users'
text goes into data and titles only, never into a field's name or an expression.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cams.report.palette import GREY, INK, PALE
from cams_core.arrays import Floats

Chart = dict[str, Any]

WIDTH, HEIGHT = 290, 200
DASHED, SOLID = [5, 3], [1, 0]

_TEXT = {"labelFontSize": 11, "titleFontSize": 12, "labelColor": INK, "titleColor": INK}
THEME: Chart = {
    "font": "Arial, Helvetica, Liberation Sans, sans-serif",
    "background": "white",
    "padding": 6,
    "aria": False,  # Pages describe a figure as a whole, and offer its table.
    "view": {"stroke": None},
    "axis": _TEXT
    | {
        "grid": False,
        "domainColor": INK,
        "tickColor": INK,
        "tickSize": 4,
        "titleFontWeight": "normal",
        "titlePadding": 7,
        "labelFlush": False,
    },
    "legend": _TEXT | {"titleFontSize": 11, "labelLimit": 260, "symbolOpacity": 1},
    "title": {"fontSize": 12, "color": INK, "anchor": "start", "frame": "group", "offset": 8},
    "text": {"fontSize": 11, "color": INK},
    "line": {"strokeWidth": 2},
    "point": {"filled": True, "opacity": 1, "size": 42},
    "concat": {"spacing": 26},
}


def layer(frame: pd.DataFrame, mark: str | Chart, **encoding: Any) -> Chart:
    rows = json.loads(frame.to_json(orient="records", double_precision=7))
    return {"data": {"values": rows}, "mark": mark, "encoding": encoding}


def panel(*layers: Chart, width: float = WIDTH, height: float = HEIGHT, **more: Any) -> Chart:
    return {"layer": list(layers), "width": width, "height": height, **more}


def side_by_side(panels: Sequence[Chart]) -> Chart:
    return {"hconcat": list(panels)}


def number(
    field: str, title: str | None = None, domain: Sequence[float] | None = None, **axis: Any
) -> Chart:
    """A quantitative axis. The first layer's title and domain serve the whole panel."""
    channel: Chart = {"field": field, "type": "quantitative"}
    if title is not None:
        channel["axis"] = {"title": title or None, "tickCount": 5, "zindex": 1, **axis}
    if domain is not None:
        channel["scale"] = {"domain": [float(end) for end in domain], "nice": False, "zero": False}
    return channel


def padded(*values: Any, share: float = 0.06) -> tuple[float, float]:
    """A domain that holds every finite value, with a margin."""
    known = np.concatenate([np.ravel(np.asarray(part, float)) for part in values])
    known = known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if len(known) else (0, 0)
    margin = share * (high - low) or 0.5
    return low - margin, high + margin


def series(colours: Mapping[str, str], field: str = "series", **legend: Any) -> Chart:
    """A colour for each named series, with a legend above the panel."""
    return {
        "field": field,
        "type": "nominal",
        "scale": {"domain": list(colours), "range": list(colours.values())},
        "legend": {"title": None, "orient": "top", "offset": 8, **legend},
    }


def dashes(patterns: Mapping[str, list[int]]) -> Chart:
    """Series differ in their lines too, for print without colour."""
    scale = {"domain": list(patterns), "range": list(patterns.values())}
    return {"field": "series", "type": "nominal", "scale": scale, "title": None}


def tooltip(*fields: str) -> list[Chart]:
    return [{"field": field, "type": "nominal"} for field in fields]


def histogram(values: Floats, edges: Floats, counted: str) -> pd.DataFrame:
    counts = np.histogram(values[np.isfinite(values)], edges)[0]
    return pd.DataFrame({"from": edges[:-1].round(6), "to": edges[1:].round(6), counted: counts})


def bars(table: pd.DataFrame, x: Chart, y: Chart, colour: str = PALE, **encoding: Any) -> Chart:
    """The bars of a `histogram`."""
    edge = "white" if len(table) <= 50 else colour
    mark = {"type": "rect", "color": colour, "stroke": edge, "strokeWidth": 0.5}
    tips = tooltip("from", "to", y["field"])
    filled = table[table[y["field"]] > 0]
    return layer(
        filled, mark, x=x, x2={"field": "to"}, y=y, y2={"datum": 0}, tooltip=tips, **encoding
    )


def rule(colour: str = INK, dash: list[int] = DASHED, thickness: float = 1, **at: float) -> Chart:
    """A line across the panel at `x` or at `y`, or from there to `x2` and `y2`."""
    mark = {"type": "rule", "color": colour, "strokeDash": dash, "strokeWidth": thickness}
    return _single(mark, {channel: _datum(channel, value) for channel, value in at.items()})


def note(text: str | list[str], x: float | Chart, y: float | Chart, **style: Any) -> Chart:
    """Text at a place, given in the data's units or as `pixels`."""
    place = {"x": x, "y": y}
    encoding = {c: at if isinstance(at, dict) else _datum(c, at) for c, at in place.items()}
    return _single({"type": "text", "text": text, "align": "left", **style}, encoding)


def pixels(offset: float) -> Chart:
    return {"value": offset}


def _datum(channel: str, value: float) -> Chart:
    return {"datum": float(value)} | ({} if channel.endswith("2") else {"type": "quantitative"})


def _single(mark: Chart, encoding: Chart) -> Chart:
    return {"data": {"values": [{}]}, "mark": mark, "encoding": encoding}


def placed(field: str) -> Chart:
    """A field that is already in pixels."""
    return {"field": field, "type": "quantitative", "scale": None, "axis": None}


def row_centres(rows: int, step: float, top: float = 0) -> Floats:
    return top + (np.arange(rows) + 0.5) * step


def row_labels(names: Sequence[str], centres: Floats, x: float = -6, **style: Any) -> Chart:
    """Text beside rows. An axis would merge rows whose names are alike."""
    mark = {"type": "text", "align": "right" if x < 0 else "left", "baseline": "middle", **style}
    rows = pd.DataFrame({"name": list(names), "row": centres})
    return layer(rows, mark, x=pixels(x), y=placed("row"), text={"field": "name"})


def column_labels(names: Sequence[str], centres: Floats, y: float) -> Chart:
    """Text below columns, turned upright where it would collide."""
    room = np.diff(centres).min(initial=np.inf)
    mark: Chart = {"type": "text", "baseline": "top"}
    if 6.5 * max(map(len, names)) > room:
        size = float(np.clip(room, 6, 11))
        mark = {
            "type": "text",
            "angle": 270,
            "align": "right",
            "baseline": "middle",
            "fontSize": size,
        }
    columns = pd.DataFrame({"name": list(names), "column": centres})
    return layer(columns, mark, x=placed("column"), y=pixels(y), text={"field": "name"})


def thinned(table: pd.DataFrame, points: int = 300) -> pd.DataFrame:
    """Evenly spaced rows of a monotone curve: by default, as many as a panel has pixels."""
    return table.iloc[np.unique(np.linspace(0, len(table) - 1, points).round().astype(int))]


def intervals(rows: pd.DataFrame, title: str, colour: Chart, **points: Any) -> list[Chart]:
    """Each row's `estimate` between `lower` and `upper`, at `row` pixels, and a line at 0."""
    x, y = number("lower", title, padded(rows["lower"], rows["upper"], 0)), placed("row")
    tips = tooltip("estimate", "lower", "upper")
    return [
        layer(rows, "rule", x=x, x2={"field": "upper"}, y=y, color=colour),
        rule(GREY, x=0),
        layer(rows, "point", x=number("estimate"), y=y, color=colour, tooltip=tips, **points),
    ]

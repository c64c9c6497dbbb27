"""A figure: one definition, from which the app, the report and notebooks all draw."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, cast, get_args

import pandas as pd

from cams.report.charts import THEME, Chart
from cams.report.pictures import Picture, drawn
from cams.tables import table_bytes
from cams.wording import quoted
from cams_core.errors import InputError

Format = Literal[Picture, "tsv"]


@dataclass(frozen=True, repr=False, eq=False)
class Figure:
    """A chart with its caption and its numbers. A notebook shows it as a picture.

    Attributes:
        name: Its key among a result's figures, and the stem of its files.
        title: A few words.
        caption: What is drawn, and how to read it.
        table: The numbers that are drawn.
        chart: The drawing, in Vega-Lite.
    """

    name: str
    title: str
    caption: str
    table: pd.DataFrame
    chart: Chart

    def __repr__(self) -> str:
        return f"<Figure {self.name}: {self.title}>"

    @property
    def spec(self) -> dict[str, Any]:
        """A complete Vega-Lite specification, which Altair's `Chart.from_dict` can restyle."""
        return self.chart | {"config": THEME}

    def svg(self) -> str:
        return drawn(self.spec, "svg").decode()

    def _repr_svg_(self) -> str:
        return self.svg()

    def encoded(self, format: Format) -> bytes:
        """The content of the figure's file; for `tsv`, of its table."""
        if format == "tsv":
            return table_bytes(self.table)
        return drawn(self.spec, format)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .svg, .png or .pdf file, or the numbers as .tsv."""
        path = Path(path)
        format = path.suffix[1:].lower()
        if format not in get_args(Format):
            raise InputError(f"{quoted(path.name)} must end in .svg, .png, .pdf or .tsv.")
        path.write_bytes(self.encoded(cast(Format, format)))


Figures = dict[str, Figure]


def by_name(*figures: Figure | None) -> Figures:
    """None stands for a figure that this result has no numbers for."""
    return {figure.name: figure for figure in figures if figure is not None}

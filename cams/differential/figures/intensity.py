"""Dahl's effects intensity plots: genes by groups, shaded by their estimated effects."""

import numpy as np
import pandas as pd

from cams.differential.tables import DifferentialTables
from cams.report import charts
from cams.report.charts import Chart, note, pixels
from cams.report.figure import Figure
from cams.report.palette import DIVERGING, GREY, INK, rgb, shades
from cams.report.raster import board, picture, ramp_key
from cams.report.text import gene_names, label
from cams.wording import counted
from cams_core.arrays import Floats, Ints

MOST_CLUSTERS, MOST_GENES = 20, 24
_GAP = 4


def _effects(result: DifferentialTables, rows: Ints) -> tuple[pd.DataFrame, Floats]:
    """The groups and terms, and these genes' estimates for them."""
    names = pd.DataFrame([effect.model_dump() for effect in result.summary.effects])
    groups = names[names["role"] == "group"]
    return groups.reset_index(drop=True), result.arrays["estimate"][rows][:, groups.index]


def _plot(groups: pd.DataFrame, bands: list[Floats], height: float, width: float) -> list[Chart]:
    """A band of this height for each matrix, with a gap between the treatments of a time course."""
    sizes = np.abs(np.concatenate(bands))
    limit = float(f"{np.quantile(np.append(sizes[np.isfinite(sizes)], 0), 0.98):.2g}") or 1.0
    timed = groups["time"].notna()
    blocks = pd.factorize(groups["treatment"].where(timed), use_na_sentinel=False)[0]
    step = (width - _GAP * blocks.max()) / len(groups)
    lefts = np.arange(len(groups)) * step + blocks * _GAP
    layers = [ramp_key("Effect", DIVERGING, -limit, limit)]
    for block in range(blocks.max() + 1):
        columns = np.flatnonzero(blocks == block)
        left, across = lefts[columns[0]], step * len(columns)
        # One picture holds all the bands: each takes as many rows of pixels, and white ones follow.
        parts = []
        for band in bands:
            stretched = band[np.arange(int(2 * height)) * len(band) // int(2 * height)][:, columns]
            parts += [
                shades(stretched, DIVERGING, -limit, limit, GREY),
                np.full((4, len(columns), 3), 255, np.uint8),
            ]
        layers.append(picture(np.concatenate(parts), left, 0, across, (height + 2) * len(bands)))
        if timed[columns[0]]:
            name = label(groups["treatment"][columns[0]], max(4, int(across / 7)))
            layers.append(picture(rgb([INK])[None], left, -5, across, 1))
            layers.append(
                note(
                    name, pixels(left + across / 2), pixels(-14), align="center", fontWeight="bold"
                )
            )
    names = [label(name, 20) for name in groups["time"].where(timed, groups["name"])]
    return [*layers, charts.column_labels(names, lefts + step / 2, (height + 2) * len(bands) + 4)]


def _table(result: DifferentialTables, rows: Ints) -> pd.DataFrame:
    groups, values = _effects(result, rows)
    genes = result.genes[["cluster", "gene", "symbol"]].iloc[rows].reset_index(drop=True)
    return pd.concat(
        [genes, pd.DataFrame(values.round(4), columns=groups["name"].tolist())], axis=1
    )


def _width(groups: pd.DataFrame) -> float:
    return float(np.clip(56 * len(groups), 260, 700))


def leading_clusters(result: DifferentialTables) -> Figure:
    order = ["size"] if result.verdict == "modules" else ["called", "squared_effect"]
    clusters = result.clusters.sort_values(order, ascending=False, kind="stable").head(
        MOST_CLUSTERS
    )
    members = [
        np.flatnonzero(result.arrays["cluster"] == one)[:MOST_GENES] for one in clusters["cluster"]
    ]
    groups = _effects(result, members[0])[0]
    height, width = MOST_GENES, _width(groups)
    layers = _plot(groups, [_effects(result, rows)[1] for rows in members], height, width)
    names = [
        f"Cluster {cluster}: {counted(size, 'gene')}"
        + ("" if result.verdict == "modules" else f", {called:,} called")
        for cluster, size, called in clusters[["cluster", "size", "called"]].to_numpy()
    ]
    layers.append(charts.row_labels(names, charts.row_centres(len(names), height + 2, -1)))
    some = len(clusters) < len(result.clusters)
    choice = "largest" if result.verdict == "modules" else "with most calls and largest effects"
    return Figure(
        "effects_intensity",
        "Effects intensity by cluster",
        f"Each band is a cluster, and holds its best-ranked genes, up to {MOST_GENES}. Colour is a "
        "group's difference from the baseline; grey is missing."
        + (
            f" Of {len(result.clusters):,} clusters, these are the {len(clusters)} {choice}."
            if some
            else ""
        ),
        _table(result, np.concatenate(members)),
        board(*layers, width=width, height=(height + 2) * len(names)),
    )


def cluster_of(result: DifferentialTables, gene: str) -> Figure | None:
    row, labels = result.position(gene), result.arrays["cluster"]
    members = np.flatnonzero(labels == labels[row])
    if len(members) == 1:
        return None
    rows = np.append(row, members[members != row])[:MOST_GENES]
    groups, values = _effects(result, rows)
    table, step, width = _table(result, rows), 14, _width(groups)
    shown = result.genes.iloc[rows]
    names = [*map(label, gene_names(shown["gene"], shown["symbol"]))]
    centres = charts.row_centres(len(rows), step)
    chart = board(
        *_plot(groups, [values], step * len(rows), width),
        charts.row_labels(names[:1], centres[:1], fontWeight="bold"),
        charts.row_labels(names[1:], centres[1:]),
        width=width,
        height=step * len(rows) + 2,
    )
    return Figure(
        "cluster",
        "Effects intensity of its cluster",
        f"Cluster {labels[row]} has {counted(len(members), 'gene')}. This gene comes first, and "
        "then the best-ranked others.",
        table,
        chart,
    )

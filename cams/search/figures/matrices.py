"""Figures with a column for each patient: a subtype's heatmap, and the map of families."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from cams.report.charts import Chart, note, pixels, row_centres, row_labels
from cams.report.figure import Figure
from cams.report.palette import BLUE, BLUES, DIVERGING, GREY, INK, PALE, rgb, shades
from cams.report.raster import board, picture, ramp_key
from cams.report.text import gene_names, label
from cams.search.figures.tracks import Track, clinical_track, outcome_track
from cams.search.tables import SearchTables
from cams_core.arrays import Ints
from cams_core.families import consensus
from cams_core.inference.verdicts import SUBTYPE_VERDICTS

WIDTH = 800
MOST_GENES, MOST_TRACKS, MOST_FAMILIES = 40, 5, 20
_GAP, _TRACK, _CLIP = 6, 14, 2.5


def heatmap(result: SearchTables, subtype_id: str, columns: Iterable[str]) -> Figure | None:
    """The identifier genes, under the outcome and the first of `columns` that can be drawn."""
    inside = result.mask(subtype_id)
    identifier = result.findings.subtypes.identifier(result.row(subtype_id))
    if not len(identifier) or inside.all():
        return None
    values = result.cohort.expression[result.cohort.prepared.genes[identifier]].astype(float)
    z = (values - np.nanmean(values, 1, keepdims=True)) / np.nanstd(values, 1, keepdims=True)
    filled = np.nan_to_num(z)
    shift = filled[:, inside].mean(axis=1) - filled[:, ~inside].mean(axis=1)
    shown = np.argsort(-np.abs(shift), kind="stable")[:MOST_GENES]
    shown = shown[np.argsort(-shift[shown], kind="stable")]
    order = np.lexsort([-shift @ filled, ~inside])
    genes = identifier[shown]

    others = (name for name in columns if name != result.summary.outcome.column)
    clinical = filter(None, (clinical_track(result, name) for name in others))
    tracks = [outcome_track(result), *islice(clinical, MOST_TRACKS)]
    top = 26 + len(tracks) * _TRACK + _GAP
    step = float(np.clip(300 // len(shown), 11, 22))
    cells = shades(z[shown], DIVERGING, -_CLIP, _CLIP, missing=GREY)

    layers = [ramp_key("Expression (z-score)", DIVERGING, -_CLIP, _CLIP)]
    per_patient = (WIDTH - _GAP) / len(order)
    first, rest = np.split(order, [inside.sum()])
    for patients, left, colour in ((first, 0, BLUE), (rest, len(first) * per_patient + _GAP, PALE)):
        width = len(patients) * per_patient
        layers += [
            picture(rgb([colour])[None], left, 17, width, 5),
            *_strips(tracks, patients, left, 26, width),
            picture(cells[:, patients], left, top, width, step * len(shown)),
        ]
    names = gene_names(result.gene_ids[genes], result.symbols[genes])
    heading = {"baseline": "top", "fontWeight": "bold", "fontSize": 12}
    layers += [
        note(f"Inside (n = {len(first):,})", pixels(0), pixels(1), color=BLUE, **heading),
        note(f"Outside (n = {len(rest):,})", pixels(WIDTH), pixels(1), align="right", **heading),
        *_legends(tracks, 26),
        row_labels([*map(label, names)], row_centres(len(shown), step, top), fontSize=10),
    ]
    described = _patients(result, tracks).assign(inside_subtype=inside)
    scores = pd.DataFrame(z[shown].T.round(3), columns=result.gene_ids[genes])
    some = len(shown) < len(identifier)
    return Figure(
        "heatmap",
        "Identifier genes",
        (f"The {len(shown)} clearest of the " if some else "The ")
        + f"{len(identifier):,} genes that set these patients apart, each standardised over the "
        "cohort. A column is a patient. A track that changes at the gap tells what else the group "
        "is. Missing values are white in the tracks and grey below.",
        pd.concat([described, scores], axis=1).iloc[order].reset_index(drop=True),
        board(*layers, width=WIDTH, height=top + step * len(shown)),
    )


def patient_map(result: SearchTables) -> Figure | None:
    """For the leading families, the share of each one's proposals that hold each patient."""
    found = result.findings
    leaders = np.unique(found.leaders)[:MOST_FAMILIES]
    if not len(leaders):
        return None
    rows = (found.leaders == leader for leader in leaders)
    subtypes = found.subtypes
    shares = np.array([consensus(subtypes.members[own], subtypes.found[own]) for own in rows])
    order = np.lexsort((shares < 0.5)[::-1])
    tracks = [outcome_track(result)]
    top, step = _TRACK + _GAP, 14
    centres = row_centres(len(leaders), step, top)
    families = np.arange(1, len(leaders) + 1)
    verdicts = found.verdicts[leaders]
    words = [result.verdict_words[SUBTYPE_VERDICTS[one]] for one in verdicts]
    cells = shades(shares[:, order], BLUES, 0, 1)
    bottom = top + step * len(leaders)
    chart = board(
        *_strips(tracks, order, 0, 0, WIDTH),
        *_legends(tracks, 0),
        *(picture(row[None], 0, y - 6, WIDTH, 12) for row, y in zip(cells, centres, strict=True)),
        row_labels([f"Family {family}" for family in families], centres),
        row_labels(words, centres, x=WIDTH + 6, color=INK),
        note(
            f"Patients (n = {len(order):,})", pixels(WIDTH / 2), pixels(bottom + 12), align="center"
        ),
        ramp_key("Membership", BLUES, 0, 1),
        width=WIDTH + 75,
        height=bottom + 18,
    )
    membership = pd.DataFrame(shares.T.round(3), columns=[f"family_{one}" for one in families])
    return Figure(
        "patient_map",
        "Patients by families",
        f"The {len(leaders)} best-ranked families. Membership is the share of a family's proposals "
        "that hold the patient. Rows that look alike are variants of one group, not separate "
        "findings.",
        pd.concat([_patients(result, tracks), membership], axis=1)
        .iloc[order]
        .reset_index(drop=True),
        chart,
    )


def _strips(
    tracks: Sequence[Track], patients: Ints, x: float, y: float, width: float
) -> list[Chart]:
    return [
        picture(track.colours[None, patients], x, y + row * _TRACK, width, _TRACK - 2)
        for row, track in enumerate(tracks)
    ]


def _legends(tracks: Sequence[Track], top: float) -> list[Chart]:
    names = [label(track.name) for track in tracks]
    centres = row_centres(len(tracks), _TRACK, top - 1)
    return [row_labels(names, centres, fontWeight="bold"), *(track.key for track in tracks)]


def _patients(result: SearchTables, tracks: Sequence[Track]) -> pd.DataFrame:
    columns = [pd.Series(track.values, name=track.name) for track in tracks]
    return pd.concat([pd.Series(result.dataset.sample_ids, name="sample"), *columns], axis=1)

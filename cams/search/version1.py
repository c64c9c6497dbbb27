"""Opening a search that was saved in format 1. Nothing is written to its folder.

That format stored neither the kept genes nor the coded outcome, so this file makes them again by
the rules of its time. It is frozen, and must call none of today's rules.
"""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from cams.wording import quoted
from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError
from cams_core.flat import unflattened

_UNKNOWN = {"unknown", "not available", "not reported", "not applicable", "missing", "n.d."}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_SCORES = ("plain", "whitened", "contrast")
_OF_CANDIDATES = ("members", "genes", "gene_counts", "share", "structure", "found", "origin")
_OF_GROUPS = ("p_association", "n01", "ratio", "z_counts", "null_tails", "null_share")

Cells = list[str | None]


def migrated(folder: Path, dataset_folder: Path) -> dict[str, Any]:
    """What format 2 keeps in `data/search.npz`, unflattened."""
    summary = json.loads((folder / "data" / "summary.json").read_bytes())
    clinical = json.loads((dataset_folder / "dataset.json").read_bytes()).get("clinical")
    kept = _kept_genes(np.load(dataset_folder / "values.npy", mmap_mode="r"))
    if clinical and len(kept["genes"]) == summary["cohort"]["genes"]:
        outcome, tested = _outcome(clinical, summary["outcome"], summary["parameters"])
        if len(tested) == summary["outcome"]["patients"]:
            with np.load(folder / "data" / "findings.npz") as arrays:
                return _findings(dict(arrays)) | {
                    "kept": kept,
                    "outcome": outcome,
                    "tested": tested,
                }
    raise InputError(f"The dataset in {quoted(folder)} is not the one that was searched.")


def _findings(old: dict[str, Any]) -> dict[str, Any]:
    """Scores went by position, and the whole cohort was the last row."""
    new = {"fold_choices": old.pop("fold_choices")}
    new |= {f"findings.subtypes.{name}": old.pop(name) for name in _OF_CANDIDATES}
    by_groups = {name: old.pop(name) for name in _OF_GROUPS}
    for field in ("scores", "score_genes"):
        by_score = zip(_SCORES, old.pop(field).swapaxes(0, 1), strict=True)
        by_groups |= {f"{field}.{score}": array for score, array in by_score}
    for name, array in by_groups.items():
        new[f"findings.in_subtypes.{name}"] = array[:-1]
        if not name.endswith("contrast"):
            new[f"findings.in_cohort.{name}"] = array[-1]
    names = (
        f"findings.{null}.{score}" for null in ("null", "cohort_null") for score in _SCORES[:2]
    )
    new |= dict(zip(names, old.pop("association_null"), strict=True))
    if len(contrast := old.pop("specificity_null")):
        new["findings.null.contrast"] = contrast
    return unflattened(new | {f"findings.{name}": array for name, array in old.items()})


def _kept_genes(values: Floats) -> dict[str, Any]:
    """Genes that vary and are at most 20% missing."""
    genes, means, sparse = [], [], 0
    for start in range(0, len(values), 2048):
        block = np.array(values[start : start + 2048], np.float32, order="C")
        block[~np.isfinite(block)] = np.nan
        dense = np.isnan(block).sum(axis=1) <= 0.2 * block.shape[1]
        keep = dense & (np.fmax.reduce(block, axis=1) > np.fmin.reduce(block, axis=1))
        genes.append(start + np.flatnonzero(keep))
        means.append(np.nanmean(block[keep], axis=1, dtype=float))
        sparse += int((~dense).sum())
    kept = {"genes": np.concatenate(genes), "means": np.concatenate(means), "sparse": sparse}
    return kept | {"constant": len(values) - sum(map(len, genes)) - sparse}


def _outcome(
    clinical: dict[str, Cells], recorded: dict[str, Any], parameters: dict[str, Any]
) -> tuple[dict[str, Any], Ints]:
    """The fields of an `Outcome`, and the tested patients."""
    kind, cells, horizon = recorded["kind"], clinical[recorded["column"]], recorded["horizon"]
    outcome: dict[str, Any] = {"kind": kind}
    if kind == "continuous":
        values = _numbers(cells)
    else:
        sides = [_is(cells, recorded[side]) == 1 for side in ("event", "reference")]
        values = np.select(sides, [1.0, 0.0], np.nan)
    if recorded["time"] is not None:
        time, known = _numbers(clinical[recorded["time"]]), np.isfinite(values)
        if kind == "survival" or horizon is not None:
            values[np.isnan(time)] = np.nan
        if horizon is not None:
            values[known & (time > horizon)] = 0
            if kind == "binary":
                values[(values == 0) & (time < horizon)] = np.nan
            time = np.minimum(time, horizon)
        outcome["time"] = time

    # Parameters may spell a column in another case.
    spelt = {_key(name): name for name in clinical} | {name: name for name in clinical}
    covariates, strata = (
        [*dict.fromkeys(spelt.get(name) or spelt[_key(name)] for name in parameters[role])]
        for role in ("covariates", "strata")
    )
    tested = marked = np.isfinite(values)
    for name in (*covariates, *strata):
        tested = tested & (_codes(clinical[name]) >= 0)
    if terms := [_term(clinical, covariates, name) for name in recorded["covariates"]]:
        outcome["covariates"] = np.column_stack(terms)
        marked = marked & np.isfinite(np.sum(terms, axis=0))
    if strata:
        table = np.column_stack([_codes(clinical[name]) for name in strata])
        complete, outcome["strata"] = (table >= 0).all(axis=1), np.full(len(table), -1)
        outcome["strata"][complete] = np.unique(table[complete], axis=0, return_inverse=True)[1]
        marked = marked & complete
    # Those who lack only a covariate that was dropped as redundant were left out too.
    return outcome | {"values": np.where(marked & ~tested, np.nan, values)}, np.flatnonzero(tested)


def _term(clinical: dict[str, Cells], covariates: list[str], term: str) -> Floats:
    """A covariate's numbers, or for `column=level` that level's indicator."""
    if term in covariates and np.isfinite(numbers := _numbers(clinical[term])).any():
        return numbers
    column = max((name for name in covariates if term.startswith(f"{name}=")), key=len)
    return _is(clinical[column], term.removeprefix(f"{column}="))


def _number(cell: str) -> float | None:
    cell = cell.replace("\u2212", "-")
    return float(cell) if _NUMBER.fullmatch(cell) and math.isfinite(float(cell)) else None


def _numbers(cells: Cells) -> Floats:
    return np.array([_number(cell) if cell else None for cell in cells], float)


def _key(label: str) -> str:
    """What the spellings of one value share: 'Yes' and 'yes ', or '1' and '1.0'."""
    if (value := _number(label.strip())) is None:
        return " ".join(label.casefold().split())
    return str(int(value) if value.is_integer() and abs(value) < 2**53 else value)


def _codes(cells: Cells) -> Ints:
    """Each cell's place among the column's sorted values, or -1 if it has none."""
    keys = [_key(cell) if cell else "unknown" for cell in cells]
    levels = set(keys) - _UNKNOWN
    numeric = all(_number(level) is not None for level in levels)
    order = sorted(levels, key=float) if numeric else sorted(levels)
    code = {level: place for place, level in enumerate(order)}
    return np.array([code.get(key, -1) for key in keys])


def _is(cells: Cells, level: str) -> Floats:
    """1 for the cells that spell `level`, 0 for the others, and NaN for those without a value."""
    same = [bool(cell and _key(cell) == _key(level)) for cell in cells]
    return np.where(_codes(cells) < 0, np.nan, same)

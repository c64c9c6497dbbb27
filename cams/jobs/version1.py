"""What a result folder of format 1 held, since it has no manifest to say so. This is frozen."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

_EVERY_KIND = ["result.json", "report.html", "dataset/dataset.json", "dataset/values.npy"]
_PROGNOSES = ["signature.tsv", "risks.tsv"]


def contents(folder: Path) -> tuple[str, list[str]] | None:
    """The kind of the result in `folder` and its files, or None if there is none."""
    for name in ("result.json", "data/summary.json"):
        # Anyone's file may have these names.
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            document = json.loads((folder / name).read_bytes())
            if document["format_version"] == 1:
                files = [*_EVERY_KIND, *_FILES[document["kind"]](document)]
                return document["kind"], [file for file in files if (folder / file).is_file()]
    return None


def _search(document: dict[str, Any]) -> list[str]:
    files = ["subtypes.tsv", "families.tsv", "cohort_genes.tsv", "outcome_genes.tsv"]
    files += ["data/summary.json", "data/findings.npz", "data/follow_up.json"]
    families = (document.get("follow_up") or {}).get("families", [])
    if families:
        files += [*_PROGNOSES, "markers.tsv", "clinical_associations.tsv", "consensus.tsv"]
    if any(family["enrichment"] is not None for family in families):
        files.append("enrichment.tsv")
    return files + [f"models/{family['subtype_id']}.json" for family in families]


def _prognosis(document: dict[str, Any]) -> list[str]:
    return [*_PROGNOSES, f"models/{document['prognosis']['subtype_id']}.json"]


_FILES: dict[str, Any] = {
    "subtype_search": _search,
    "prognosis": _prognosis,
    "validation": lambda _: ["patients.tsv"],
    "differential_expression": lambda _: [
        *("genes.tsv", "effects.tsv", "clusters.tsv", "data/mixture.npz")
    ],
}

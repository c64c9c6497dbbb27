"""Gene sets in the GMT format: on each line a name, a description and the genes."""

from pathlib import Path

from cams.reading import limits
from cams.reading.cells import distinct, tidy
from cams.reading.formats.containers import container
from cams.reading.text.source import open_source
from cams_core.errors import InputError


def read_gmt(path: Path) -> dict[str, list[str]]:
    """Each set's distinct genes by its name, both in the order of the file."""
    if container(path) != "text":
        raise InputError(f"{path.name} is not a GMT file, which is tab-separated text.")
    names, sets, cells = [], [], 0
    with open_source(path, None, limits.MAX_TABLE_BYTES) as source:
        for line in source:
            if not line.strip() or line.startswith("#"):
                continue
            if (cells := cells + line.count("\t") + 1) > limits.MAX_TABLE_CELLS:
                raise limits.too_large(path.name, limits.MAX_TABLE_CELLS, "cells")
            name, *fields = (tidy(field.strip('"')) for field in line.split("\t"))
            if not name or not fields:
                raise InputError(
                    f"Line {source.line_number:,} of {path.name} is no gene set. A GMT file has a "
                    "name, a description and the genes on each line, separated by tabs."
                )
            # Enrichr writes a weight after a gene: TP53,1.0.
            if genes := list(dict.fromkeys(g.partition(",")[0] for g in fields[1:] if g)):
                names.append(name)
                sets.append(genes)
    if not sets:
        raise InputError(f"{path.name} holds no gene sets.")
    return dict(zip(distinct(names), sets, strict=True))

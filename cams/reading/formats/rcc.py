"""NanoString's RCC files: the counts of one lane of an nCounter cartridge."""

import re

import numpy as np

from cams.reading import limits
from cams.reading.cells import tidy
from cams.reading.tables import Column, NumberTable
from cams.reading.text.grid import numbers_and_words
from cams.reading.text.layout import split_rows, wrong_width
from cams.reading.text.source import TextSource
from cams.wording import quoted
from cams_core.errors import InputError

HEADINGS = ["CodeClass", "Name", "Accession", "Count"]


def is_rcc(first_line: str) -> bool:
    return first_line.strip('", ') == "<Header>"


def read_rcc(source: TextSource) -> NumberTable:
    source.limit = limits.MAX_LINE_BYTES
    sections: dict[str, list[list[str]]] = {}
    tag = ""
    for row in split_rows("\n".join(source), ",", 1, source.name):
        cells = [tidy(cell) for cell in row.cells]
        if any(cells) and re.fullmatch(r"</?\w+>", cells[0]):
            sections[tag := cells[0]] = []
        elif any(cells):
            if tag == "<Code_Summary>" and len(cells) < len(HEADINGS):
                raise wrong_width(row, len(HEADINGS), source.name)
            sections[tag].append(cells)
    header, *probes = sections.get("<Code_Summary>") or [[]]
    if "</Code_Summary>" not in sections or header[:4] != HEADINGS or not probes:
        raise InputError(f"{source.name} is a NanoString RCC file without a whole table of counts.")
    classes, names, _, cells = map(list, zip(*(probe[:4] for probe in probes), strict=True))
    if "Endogenous8s" in classes:
        raise InputError(
            f"{source.name} is a NanoString PlexSet lane, which holds eight samples. Export the "
            "table of counts from nSolver."
        )
    counts, words = numbers_and_words(cells)
    if words:
        raise InputError(
            f"{quoted(cells[words[0]])} is not a count, for {quoted(names[words[0]])} in "
            f"{source.name}."
        )

    def attribute(section: str, key: str) -> Column:
        found = (row[1] for row in sections.get(section, []) if row[0] == key and len(row) > 1)
        return [next(found, "") or None]

    return NumberTable(
        source.name,
        "NanoString RCC",
        counts.astype(np.float32)[:, None],
        [name.partition("|")[0] for name in names],  # miRNA panels append a background factor.
        ["read_count"],
        "Name",
        {"CodeClass": list(classes)},
        # As with GEO, a clinical table may know a sample by its title.
        {
            "title": attribute("<Sample_Attributes>", "ID"),
            "cartridge": attribute("<Lane_Attributes>", "CartridgeID"),
        },
    )

"""NanoString's RCC files: the counts of one lane of an nCounter cartridge."""

import re
from collections import defaultdict

import numpy as np

from cams.reading import limits
from cams.reading.assembly.sample_ids import file_stem
from cams.reading.cells import tidy
from cams.reading.tables import Column, NumberTable
from cams.reading.text.grid import numbers_and_words
from cams.reading.text.layout import split_rows, wrong_width
from cams.reading.text.source import TextSource
from cams.wording import quoted
from cams_core.arrays import Floats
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
    counts, words = numbers_and_words(cells)
    if words:
        raise InputError(
            f"{quoted(cells[words[0]])} is not a count, for {quoted(names[words[0]])} in "
            f"{source.name}."
        )

    # A PlexSet lane has the classes Endogenous1s to Endogenous8s, one for each of its samples.
    sets = [re.fullmatch(r"([A-Za-z]+)([1-8])s", kind) for kind in classes]
    if len({match[2] for match in sets if match}) > 1:
        return _plexset(source.name, sets, names, counts)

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


def _plexset(
    source: str, sets: list[re.Match[str] | None], names: list[str], counts: Floats
) -> NumberTable:
    """The samples of a lane, without the controls, which have no class of their own for each."""
    samples: dict[str, dict[str, float]] = defaultdict(dict)
    for match, name, count in zip(sets, names, counts, strict=True):
        if match:
            samples[f"{file_stem(source)}_S{match[2]}"][name] = count
    genes = list(dict.fromkeys(gene for own in samples.values() for gene in own))
    ids = sorted(samples)
    values = np.array([[samples[s].get(gene, np.nan) for s in ids] for gene in genes], np.float32)
    return NumberTable(
        source, "NanoString RCC", values, genes, ids, orientation="genes_in_rows", scale="counts"
    )

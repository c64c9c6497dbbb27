"""Columns that an instrument names after both the sample and the measure: S1.AVG_Signal."""

import re
from collections import defaultdict

import numpy as np

from cams.reading.account import Account
from cams.reading.cells import plain
from cams.reading.options import ReadOptions
from cams.reading.tables import NumberTable, TextTable
from cams.wording import quoted, unknown

# In order of preference. These programs also write many other columns of numbers.
_INSTRUMENTS = ("avg.signal", "lfq.intensity", "maxlfq.intensity", r"(raw\.|d\.)?pg\.quantity")
_EXPRESSION = (
    *_INSTRUMENTS,
    *("(raw|read|expected).?counts?", "counts?", "tpm", "fpkm", "rpkm", "cpm"),
    *(r"((sst-)?rma[\w-]*(\.chp)?.)?signal", "intensity", "ibaq"),
)
_QUALITY = ("detection(.p.?val(ue)?)?", "p.?val(ue)?", "(abs.)?call", "flags?")
_MEASURES = "|".join(f"(?P<m{i}>{each})" for i, each in enumerate((*_EXPRESSION, *_QUALITY)))
_AFTER = re.compile(rf"(\[\d+\] )?(?P<sample>.+?)[ ._:-]+[(\[]?({_MEASURES})[)\]]?", re.IGNORECASE)
_BEFORE = re.compile(rf"({_MEASURES})[ ._:-]+(?P<sample>.+)", re.IGNORECASE)


def one_measure(
    table: NumberTable, clinical: list[TextTable], options: ReadOptions, account: Account
) -> None:
    """Keep one measure of each sample, under the sample's own name."""
    if table.orientation == "samples_in_rows" or options.orientation == "samples_in_rows":
        return
    names = table.column_ids
    for pattern in _AFTER, _BEFORE:
        measures: dict[int, dict[int, str]] = defaultdict(dict)
        for column, name in enumerate(names):
            if match := pattern.fullmatch(name):
                rank = next(int(k[1:]) for k, v in match.groupdict().items() if v and k[0] == "m")
                measures[rank][column] = match["sample"]
        if chosen := _chosen(measures, names, pattern is _BEFORE, options, table.source):
            break
    else:
        return
    rank, samples = chosen
    same = {c for own in measures.values() for c, s in own.items() if s in samples.values()}
    alone = rank < len(_INSTRUMENTS)
    kept = [c for c in range(len(names)) if c in samples or not (alone or c in same)]
    first = next(iter(samples))
    measure = _measure(names[first], samples[first])
    account.note(f"Each sample was read from its column like {quoted(names[first])}.")
    others = [name for column, name in enumerate(names) if column not in kept]
    account.drop("column", others, f"other measures than {quoted(measure)}")
    if others:
        table.values = table.values.take(kept, axis=1)
        table.column_labels = {k: [v[c] for c in kept] for k, v in table.column_labels.items()}
    table.leading = sum(column < table.leading for column in kept)
    # A heading stays whole if the user knows the column by it.
    whole = {*options.ignore_columns}
    for other in clinical:
        whole.update(*(set(names).intersection(cells) for cells in other.columns.values()))
    table.column_ids = [names[c] if names[c] in whole else samples.get(c, names[c]) for c in kept]
    proteins = plain(measure).endswith(("lfqintensity", "ibaq", "pgquantity"))
    if proteins and (table.values > 1000).any():
        table.values[table.values == 0] = np.nan  # Their way to say that nothing was measured.
        table.scale = "linear"


def _measure(name: str, sample: str) -> str:
    return re.sub(r"^\[\d+\]", "", name.replace(sample, "", 1)).strip(" ._:-()[]")


def _chosen(
    measures: dict[int, dict[int, str]],
    names: list[str],
    before: bool,
    options: ReadOptions,
    source: str,
) -> tuple[int, dict[int, str]] | None:
    """The measure to read and its columns' samples, if the headings are of this kind."""
    usable = {
        rank: samples
        for rank, samples in sorted(measures.items())
        if rank < len(_EXPRESSION) and 1 < len(samples) == len(set(samples.values()))
    }
    if not usable:
        return None
    rank = next(iter(usable))
    if rank >= len(_INSTRUMENTS):
        # A few such names, or TPM_1 and TPM_2, may be the samples' own.
        paired = sum({*own.values()} == {*usable[rank].values()} for own in measures.values()) > 1
        numbered = all(sample.isdigit() for sample in usable[rank].values())
        whole = 2 * sum(map(len, measures.values())) > len(names)
        if (before and numbered) or not (paired or whole):
            return None
    if options.layer is not None:
        spelled = {_measure(names[c], s): r for r, own in usable.items() for c, s in own.items()}
        if options.layer not in spelled:
            raise unknown("measure", options.layer, source, spelled)
        rank = spelled[options.layer]
    return rank, usable[rank]

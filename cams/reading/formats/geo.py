"""GEO's series matrix, and its SOFT files for a series, a DataSet or a platform."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.cells import distinct
from cams.reading.formats.delimited import read_numbers, text_column
from cams.reading.options import ReadOptions
from cams.reading.tables import Column, NumberTable, TextTable
from cams.reading.text.grid import numbers_and_words
from cams.reading.text.layout import split_rows
from cams.reading.text.source import TextSource
from cams.wording import listing, quoted
from cams_core.arrays import Floats
from cams_core.errors import InputError

Fields = list[tuple[str, str]]


def is_geo(first_line: str) -> bool:
    return first_line.lstrip('"').startswith(
        (
            "!Series_",
            "!Sample_",
            "^DATABASE",
            "^SERIES",
            "^DATASET",
            "^PLATFORM",
            "^SAMPLE",
            "^Annot",
        )
    )


@dataclass
class Record:
    """What a GEO file says about its samples and its probes."""

    samples: dict[str, Fields] = field(default_factory=lambda: defaultdict(list))
    platform: dict[str, Column] = field(default_factory=dict)
    probes: dict[str, int] = field(default_factory=dict)
    arrays: dict[str, Floats] = field(default_factory=dict)
    table_end: str | None = None


def read_geo_expression(source: TextSource, options: ReadOptions, account: Account) -> NumberTable:
    soft = source.first_line().startswith("^")
    record = _read_record(source, with_arrays=True)
    platforms = {dict(fields).get("platform_id") for fields in record.samples.values()}
    if len(platforms) > 1:
        raise InputError(
            f"{source.name} mixes the platforms {listing(sorted(map(str, platforms)))}, whose "
            "values cannot be compared. Use the series matrix of one of them."
        )
    if record.arrays:
        table = _from_arrays(record, source.name)
    elif record.table_end is not None and _has_rows(source):
        table = read_numbers(source, options, account, ends_with=record.table_end)
    else:
        raise InputError(
            f"{source.name} describes {len(record.samples)} samples but its expression table is "
            "empty, as is usual for RNA-seq. Download the counts from the supplementary files of "
            "the series, and give this file as their clinical table."
        )
    table.format, table.orientation = "GEO SOFT" if soft else "GEO series matrix", "genes_in_rows"
    table.column_labels = _characteristics([record.samples[name] for name in table.column_ids])
    if record.platform:
        ids, *_ = record.platform.values()
        rows = {probe: row for row, probe in enumerate(ids)}
        for name, cells in list(record.platform.items())[1:]:
            table.row_labels[name] = [cells[rows[p]] if p in rows else None for p in table.row_ids]
    return table


def read_geo_samples(source: TextSource) -> TextTable:
    samples = _read_record(source, with_arrays=False).samples
    if not samples:
        raise InputError(f"{source.name} describes no samples.")
    columns = _characteristics(list(samples.values()))
    return TextTable(source.name, {"geo_accession": list(samples), **columns})


def read_geo_platform(source: TextSource) -> TextTable:
    for line in source:
        if line.startswith("!platform_table_begin"):
            return TextTable(source.name, _platform(source))
    raise InputError(f"{source.name} has no platform table. Use the series' GPL file.")


def _has_rows(source: TextSource) -> bool:
    lines = [source.line() or "", source.line() or ""]
    source.put_back(lines)
    return not any("_table_end" in line for line in lines)


def _read_record(source: TextSource, with_arrays: bool) -> Record:
    """Read down to the table of all samples if there is one, and otherwise to the end."""
    record = Record()
    across: list[list[str]] = []
    sample, subset = "", {}
    for line in source:
        key, _, value = (part.strip() for part in line.partition("="))
        marker = line.strip('"\t ').lower()
        if marker in ("!series_matrix_table_begin", "!dataset_table_begin"):
            record.table_end = marker.replace("begin", "end")
            break
        if marker == "!platform_table_begin":
            record.platform = _platform(source)
        elif marker == "!sample_table_begin":
            lines = _table_lines(source, "!sample_table_end")
            if with_arrays and len(lines) > 1:
                record.arrays[sample] = _array(lines, record.probes, sample, source.name)
                limits.check_shape(source.name, len(record.probes), len(record.arrays))
        elif key == "^SAMPLE":
            sample = value
        elif marker.startswith("!sample_") and sample:
            record.samples[sample].append((key[len("!Sample_") :], value))
        elif marker.startswith("!sample_"):
            across += [row.cells for row in split_rows(line, "\t", source.line_number, source.name)]
        elif key.startswith("!subset_"):
            subset[key] = value
            if {"!subset_type", "!subset_description", "!subset_sample_id"} <= subset.keys():
                described = f"{subset['!subset_type']}: {subset['!subset_description']}"
                for member in subset["!subset_sample_id"].split(","):
                    record.samples[member.strip()].append(("characteristics_ch1", described))
                subset = {}
    accessions = next((row[1:] for row in across if row[0] == "!Sample_geo_accession"), [])
    for key, *values in across:
        for accession, value in zip(accessions, values, strict=False):
            if accession:
                record.samples[accession].append((key[len("!Sample_") :], value))
    return record


def _table_lines(source: TextSource, end: str) -> list[str]:
    lines: list[str] = []
    for line in source:
        if line.startswith(end):
            return lines
        lines.append(line)
        if len(lines) > limits.MAX_GENES + 1:
            raise limits.too_large(source.name, limits.MAX_GENES, "genes")
    raise InputError(f"{source.name} is cut short: it ends before {end}.")


def _platform(source: TextSource) -> dict[str, Column]:
    header, *lines = _table_lines(source, "!platform_table_end") or [""]
    names = distinct(header.split("\t"))
    rows = ((line + "\t" * len(names)).split("\t")[: len(names)] for line in lines)
    return dict(zip(names, map(text_column, zip(*rows, strict=True)), strict=False))


def _array(lines: list[str], probes: dict[str, int], sample: str, source: str) -> Floats:
    """One sample's VALUE column, in the order of `probes`, which it extends."""
    names = lines[0].upper().split("\t")
    if "VALUE" not in names:
        raise InputError(f"The table of sample {quoted(sample)} in {source} has no VALUE column.")
    column = names.index("VALUE")
    table = [(line + "\t" * column).split("\t", column + 1) for line in lines[1:] if line]
    rows = [probes.setdefault(cells[0], len(probes)) for cells in table]
    values, words = numbers_and_words([cells[column] for cells in table])
    if words:
        cells = table[words[0]]
        raise InputError(
            f"{quoted(cells[column])} is not a number, in probe {quoted(cells[0])} of "
            f"sample {quoted(sample)} in {source}."
        )
    array = np.full(len(probes), np.nan, np.float32)
    array[rows] = values
    return array


def _from_arrays(record: Record, source: str) -> NumberTable:
    """The arrays side by side, with probes in the platform's order as in a series matrix."""
    samples = list(record.samples | record.arrays)
    listed = (probe for probe in next(iter(record.platform.values()), []) if probe in record.probes)
    probes = list(dict.fromkeys([*filter(None, listed), *record.probes]))
    rows = np.argsort([record.probes[probe] for probe in probes])
    values = np.full((len(probes), len(samples)), np.nan, np.float32)
    for column, sample in enumerate(samples):
        array = record.arrays.pop(sample, np.empty(0))
        values[rows[: len(array)], column] = array
    return NumberTable(source, "GEO SOFT", values, probes, samples, "ID_REF")


def _characteristics(samples: list[Fields]) -> dict[str, Column]:
    """A column for each key of the samples' `key: value` lines.

    The lines shift up when a sample lacks one, so their position means nothing.
    """
    described = []
    for fields in samples:
        pairs = []
        for name, value in fields:
            channel = " (ch2)" if name.endswith("_ch2") else ""
            if name.startswith("characteristics"):
                pairs += [(key + channel, text) for key, text in _pairs(value)]
            elif name.startswith("source_name") or name in ("title", "description"):
                pairs.append((name[:11] + channel, value))
        described.append(dict(zip(distinct(key for key, _ in pairs), pairs, strict=True)))
    keys = dict.fromkeys(key for sample in described for key in sample)
    return {
        key: text_column(sample.get(key, (key, None))[1] for sample in described) for key in keys
    }


def _pairs(value: str) -> Fields:
    """Most lines hold one pair. Older series join several with semicolons."""
    parts = [part for part in value.split(";") if part.strip()]
    if not all(":" in part for part in parts):
        parts = [value]
    pairs = []
    for part in parts:
        key, colon, text = part.partition(": " if ": " in part else ":")
        pairs.append((key.strip(), text) if colon else ("characteristics", part))
    return pairs

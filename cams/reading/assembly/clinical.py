"""Clinical tables joined to the samples: by id, or in order only where there are no ids."""

from dataclasses import dataclass

import numpy as np

from cams.reading.account import Account
from cams.reading.assembly.matrix import Matrix
from cams.reading.assembly.sample_ids import Pairing, pair
from cams.reading.cells import level_key, plain
from cams.reading.dataset import Match
from cams.reading.options import ReadOptions, option
from cams.reading.tables import Column, TextTable, is_row_counter
from cams.reading.vocabulary import OTHER_IDS, PATIENT_IDS, SAMPLE_IDS
from cams.wording import counted, listing, quoted, unknown
from cams_core.arrays import Bools
from cams_core.errors import InputError


@dataclass(frozen=True)
class Link:
    """A column of a clinical table, paired with the sample ids or with the column `through`."""

    column: str
    through: str | None
    pairing: Pairing


def join_clinical(
    matrix: Matrix, tables: list[TextTable], options: ReadOptions, account: Account
) -> Bools:
    """Add the tables' columns to the matrix's sample labels. Returns which samples have a row."""
    if options.id_column and tables and not any(options.id_column in t.columns for t in tables):
        names = [name for table in tables for name in table.columns]
        raise unknown("column", options.id_column, "the clinical table", names)
    described = np.full(len(matrix.sample_ids), not tables)
    # A table of patients is reached through the table of samples, so that one goes first.
    ordered = sorted(enumerate(tables), key=lambda t: not any(_rank(n) == 3 for n in t[1].columns))
    latest: dict[str, int] = {}
    for place, table in ordered:
        link = None if table.ids == "order" else _link(matrix, table, options)
        if link is None and table.ids != "order" and (turned := _turned(matrix, table)):
            account.note(f"The samples of {table.source} are its columns.")
            table, link = turned, _link(matrix, turned, options)
        if link is not None:
            _note_spellings(matrix, table, link, account)
        elif table.ids == "column" or (table.ids == "either" and any(map(_rank, table.columns))):
            raise _nothing_in_common(matrix, table, options)
        elif table.height != len(described):
            raise InputError(
                f"{table.source[0].upper()}{table.source[1:]} has {counted(table.height, 'value')} "
                f"for {counted(len(described), 'sample')}. Without ids they are taken in order, "
                "so there must be one for each sample."
            )
        rows = link.pairing.rows if link else [[row] for row in range(table.height)]
        for name, cells in table.columns.items():
            # The sample ids need no second copy, but a patient's id says who is who.
            if name and (link is None or name != link.column or _worth_keeping(name, options)):
                latest[name] = max(place, latest.get(name, place))
                column = _gathered(name, cells, rows, matrix, account)
                _add(matrix, name, column, latest[name] == place, account)
        described |= [bool(own) for own in rows]
        account.matches.append(
            Match(
                table=table.source,
                id_column=link and link.column,
                samples=sum(map(bool, rows)),
                unused_rows=table.height - len({row for own in rows for row in own}),
            )
        )
    return described


def rows_of_samples(matrix: Matrix, table: TextTable, options: ReadOptions) -> list[list[int]]:
    """For each sample, the rows of the table that have its id."""
    link = None if table.ids == "order" else _link(matrix, table, options)
    return link.pairing.rows if link else [[] for _ in matrix.sample_ids]


def _worth_keeping(name: str, options: ReadOptions) -> bool:
    return plain(name) in PATIENT_IDS or name == options.patient_column


def _rank(name: str) -> int:
    """How strongly a heading says that its column holds sample ids."""
    key = plain(name)
    return 3 if key in SAMPLE_IDS else 2 if key in PATIENT_IDS else key in OTHER_IDS or not key


def _id_candidates(table: TextTable, options: ReadOptions) -> list[str]:
    if options.id_column in table.columns:
        return [options.id_column]
    names = list(table.columns)
    named = [name for name in names if name and _rank(name)]
    # Row numbers that happen to match ids like X1 would be a join by position.
    if named and is_row_counter(names[0], table.columns[names[0]]) and names[0] not in named:
        del names[0]
    return [
        name
        for name in names
        if _rank(name) or _could_be_ids(table.columns[name], name == names[0], table.ids)
    ]


def _could_be_ids(cells: Column, first: bool, ids: str) -> bool:
    present = list(filter(None, cells))
    # Ages or days would match some ids that are numbers by chance.
    if all(map(str.isdigit, present)):
        return ids == "column" and (first or len(set(present)) == len(cells))
    return first or 2 * len(set(present)) > len(cells)


def _link(matrix: Matrix, table: TextTable, options: ReadOptions) -> Link | None:
    """The column whose ids match the samples best, if any matches at all."""
    candidates = _id_candidates(table, options)
    first = next(iter(table.columns))
    likely = [name for name in candidates if _rank(name) or name == first]
    carriers: dict[str | None, Column] = {None: list(matrix.sample_ids)}
    for name, cells in matrix.sample_labels.items():
        if _worth_keeping(name, options) or name == "title":
            carriers[name] = cells
    links: list[Link] = []
    for names in (likely, [name for name in candidates if name not in likely]):
        for through, samples in carriers.items():
            found = [Link(name, through, pair(samples, table.columns[name])) for name in names]
            needed = 1 if names is likely else min(len(samples), table.height) / 2
            links += [link for link in found if link.pairing.matched >= needed]
        if any(_rank(link.column) and 2 * link.pairing.matched > len(samples) for link in links):
            break
    if not links:
        return None
    most = max(link.pairing.matched for link in links)

    def merit(link: Link) -> tuple[bool, int, int, bool, int]:
        patient_to_patient = link.through is not None and _rank(link.through) == _rank(link.column)
        rank = _rank(link.column) if link.through is None or patient_to_patient else 0
        loose = sum(map(len, link.pairing.loosely.values()))
        return (
            2 * link.pairing.matched > most,
            rank,
            link.pairing.matched,
            patient_to_patient,
            -loose,
        )

    best = max(links, key=merit)
    for rival in links:
        if merit(rival) == merit(best) and rival.pairing.rows != best.pairing.rows:
            raise InputError(
                f"The columns {quoted(best.column)} and {quoted(rival.column)} of {table.source} "
                f"both match the sample ids, but differently. Choose with {option('id_column')}."
            )
    return best


def _turned(matrix: Matrix, table: TextTable) -> TextTable | None:
    """The table transposed, if its header holds the sample ids."""
    first, *samples = table.columns
    if not samples or 2 * pair(matrix.sample_ids, samples).matched <= len(samples):
        return None
    columns: dict[str, Column] = {"sample": list(samples)}
    for row, name in enumerate(table.columns[first]):
        columns.setdefault(name or "", [table.columns[sample][row] for sample in samples])
    return TextTable(table.source, columns)


def _nothing_in_common(matrix: Matrix, table: TextTable, options: ReadOptions) -> InputError:
    name = max(_id_candidates(table, options) or table.columns, key=_rank)
    ids = list(filter(None, table.columns[name]))
    where = f"column {quoted(name)}" if name else "first column or index"
    return InputError(
        f"The expression table and {table.source} have no sample ids in common. The samples are "
        f"{listing(matrix.sample_ids, 3)}, while its {where} has {listing(ids, 3) or 'no values'}. "
        f"Check that the files belong together, or see {option('id_column')} and "
        f"{option('orientation')}."
    )


def _note_spellings(matrix: Matrix, table: TextTable, link: Link, account: Account) -> None:
    if link.through is not None:
        account.note(f"Joined {table.source} through the column {quoted(link.through)}.")
    for how, samples in link.pairing.loosely.items():
        theirs = table.columns[link.column][link.pairing.rows[samples[0]][0]]
        account.note(
            f"Matched {counted(len(samples), 'sample')} {how}, such as "
            f"{quoted(matrix.sample_ids[samples[0]])} to {quoted(theirs)}."
        )


def _gathered(
    name: str, cells: Column, rows: list[list[int]], matrix: Matrix, account: Account
) -> Column:
    """Each sample's value. Where its rows disagree it has none, and the conflict is recorded."""
    column: Column = []
    for sample, own in zip(matrix.sample_ids, rows, strict=True):
        values = [value for row in own if (value := cells[row]) is not None]
        if len(values) > 1 and len(set(map(level_key, values))) > 1:
            account.conflicts.setdefault(name, []).append(sample)
            values = []
        column.append(values[0] if values else None)
    return column


def _add(matrix: Matrix, name: str, column: Column, later: bool, account: Account) -> None:
    """`later` says whether the column's table was given after any that had its name."""
    earlier = matrix.sample_labels.get(name, [None] * len(column))
    if not later:
        earlier, column = column, earlier
    pairs = list(zip(earlier, column, strict=True))
    if all(not old or not new or level_key(old) == level_key(new) for old, new in pairs):
        matrix.sample_labels[name] = [new or old for old, new in pairs]
        return
    other = name
    while other in matrix.sample_labels:
        other += " (earlier)"
    matrix.sample_labels |= {name: column, other: earlier}
    account.note(
        f"Two tables disagree in {quoted(name)}. The name goes to the later table's column, and "
        f"the other is {quoted(other)}."
    )

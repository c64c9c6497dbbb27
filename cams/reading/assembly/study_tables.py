"""Which clinical tables describe which study, although studies may use the same sample ids."""

import re
from collections.abc import Mapping, Sequence

from cams.reading.assembly.clinical import rows_of_samples
from cams.reading.assembly.matrix import Matrix
from cams.reading.options import ReadOptions
from cams.reading.tables import TextTable
from cams.wording import listing, quoted
from cams_core.errors import InputError


def tables_by_study(
    studies: Mapping[str, Matrix], tables: Sequence[TextTable], options: ReadOptions
) -> dict[str, list[TextTable]]:
    """Each table goes to the study that its ids fit, or to several if it lists them apart.

    Where the ids fit several alike, the files' names decide, and then their order.
    """
    names = list(studies)
    rows = [{name: rows_of_samples(studies[name], t, options) for name in names} for t in tables]
    in_step = len(tables) % len(names) == 0

    def owner(index: int) -> str:
        table = tables[index]
        matched = {name: sum(map(bool, rows[index][name])) for name in names}
        fit = {
            name: count / (len(studies[name].sample_ids) + max(table.height - count, 0))
            for name, count in matched.items()
        }
        turn = names[index * len(names) // len(tables)] if in_step else None
        merit = {
            name: (
                len(_tokens(name) & _tokens(table.source)),
                fit[name] == 1,
                name == turn,
                fit[name],
            )
            for name in names
            if fit[name] >= max(fit.values()) / 2
        }
        return max(merit, key=merit.__getitem__)

    owners = [owner(index) for index in range(len(tables))]
    direct = [any(map(any, found.values())) for found in rows]
    served = {name for name, by_ids in zip(owners, direct, strict=True) if by_ids}
    takers = [[name] for name in owners]
    for index, table in enumerate(tables):
        for name in names:
            own = rows[index][name]
            wanted = name not in served or 2 * sum(map(bool, own)) > len(own)
            if name == owners[index] or not any(own) or not wanted:
                continue
            taken = {
                row for other in takers[index] for found in rows[index][other] for row in found
            }
            both = [
                s
                for s, found in zip(studies[name].sample_ids, own, strict=True)
                if taken & {*found}
            ]
            if not both:
                takers[index].append(name)
            elif name not in served:
                raise InputError(
                    f"The matrices {quoted(owners[index])} and {quoted(name)} both have "
                    f"{listing(both, 3)}, and {table.source} cannot say which is meant. Give each "
                    "matrix its own clinical table, in the same order."
                )
    # A table of patients is reached through a table of samples, and goes wherever that goes.
    general = any(len(own) > 1 for own in takers)
    for index, table in enumerate(tables):
        if not direct[index] and general and table.ids != "order":
            takers[index] = names
    return {
        name: [table for table, own in zip(tables, takers, strict=True) if name in own]
        for name in names
    }


def _tokens(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))

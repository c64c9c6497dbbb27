"""R's objects, as the rdata package parses them, turned into arrays and data frames.

Only the parts that are asked for are converted, so functions, models and genomic ranges in the
same file do no harm.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectType, parse_data

from cams.reading import limits
from cams_core.errors import InputError


class Value:
    """An R object. A part that it lacks is a NULL, which is false."""

    def __init__(self, raw: RObject | None = None) -> None:
        while raw is not None and raw.info.type == RObjectType.REF:
            raw = raw.referenced_object
        # An S4 slot that holds NULL is stored as a symbol.
        absent = raw is None or raw.info.type in (RObjectType.NILVALUE, RObjectType.SYM)
        self.type = RObjectType.NIL if raw is None or absent else raw.info.type
        self.content: Any = None if raw is None or absent else raw.value
        self.raw: Any = raw

    def __bool__(self) -> bool:
        return self.type != RObjectType.NIL

    def slot(self, name: str) -> "Value":
        """An attribute, which is also how S4 stores its slots."""
        return dict(Value(self.raw and self.raw.attributes).items()).get(name, Value())

    @property
    def classes(self) -> list[str]:
        return self.slot("class").strings()

    def items(self) -> Iterator[tuple[str, "Value"]]:
        """The named members of a list, a pairlist or an environment."""
        if self.type == RObjectType.VEC:
            names = self.slot("names").strings() or map(str, range(1, len(self.content) + 1))
            yield from zip(names, map(Value, self.content), strict=True)
        elif self.type == RObjectType.ENV:
            for chain in (self.content.frame, *(Value(self.content.hash_table).content or ())):
                yield from Value(chain).items()
        elif self.type == RObjectType.LIST:
            link = self.raw
            while link.info.type == RObjectType.LIST:
                tag = link.tag and (link.tag.referenced_object or link.tag)
                yield (tag and _string(tag.value)) or "", Value(link.value[0])
                link = link.value[1]

    def member(self, name: str) -> "Value":
        return dict(self.items()).get(name, Value())

    def strings(self) -> list[str]:
        return (
            [_string(each) or "" for each in self.content] if self.type == RObjectType.STR else []
        )

    def floats(self, dtype: type = np.float64) -> Any:
        """A numeric vector, with NaN for NA."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.ma.filled(self.content.astype(dtype), np.nan)

    @property
    def numeric(self) -> bool:
        return self.type in (RObjectType.INT, RObjectType.REAL)

    def column(self) -> Any:
        """A vector as a column of a data frame, or None if it is a list or a matrix."""
        if self.slot("dim") and self.slot("dim").content[1:].prod() > 1:
            return None
        if self.type == RObjectType.STR:
            return pd.array([_string(each) for each in self.content], dtype="str")
        if self.type == RObjectType.LGL:
            return pd.arrays.BooleanArray(
                np.ma.getdata(self.content), np.ma.getmaskarray(self.content)
            )
        if not self.numeric:
            return None
        if "factor" in self.classes:
            # Levels that are numbers stay labels, as they are in R.
            levels = np.array([None, *self.slot("levels").strings()], object)
            return pd.Categorical(levels[np.ma.filled(self.content, 0)])
        if "Date" in self.classes or "POSIXct" in self.classes:
            return pd.to_datetime(self.floats(), unit="D" if "Date" in self.classes else "s")
        return self.floats()

    def frame(self) -> pd.DataFrame | None:
        """A data.frame, a tibble, or Bioconductor's DataFrame or AnnotatedDataFrame."""
        if "AnnotatedDataFrame" in self.classes:
            return self.slot("data").frame()
        if "data.frame" in self.classes:
            members, names = self, self.slot("row.names")
        elif self.slot("listData") and self.slot("nrows"):
            members, names = self.slot("listData"), self.slot("rownames")
        else:
            return None
        columns = [(name, member.column()) for name, member in members.items()]
        columns = [(name, column) for name, column in columns if column is not None]
        # Row numbers that R made up are stored as NA and a count.
        numbered = names.numeric and not np.ma.is_masked(names.content)
        index = names.strings() or (list(map(str, names.content)) if numbered else None)
        frame = pd.DataFrame({place: column for place, (_, column) in enumerate(columns)}, index)
        return frame.set_axis([name for name, _ in columns], axis=1)


def _string(raw: RObject) -> str | None:
    if raw.value is None:
        return None
    with warnings.catch_warnings(action="ignore"):
        text = convert_char(raw, default_encoding="utf-8")
    return text if isinstance(text, str) else raw.value.decode("cp1252", errors="replace")


def load(path: Path) -> dict[str, Value]:
    """The objects of an uncompressed RData file by name, or that of an RDS file under ""."""

    def bounded(expand: Any) -> Any:
        def sequence(state: RObject) -> Any:  # R stores 1:n in a few bytes, whatever n is.
            if state.value[0] > limits.MAX_TABLE_CELLS:
                raise limits.too_large(path.name, limits.MAX_TABLE_CELLS, "numbers in a sequence")
            return expand(state)

        return sequence

    expanders = {k: bounded(f) if k.endswith(b"seq") else f for k, f in DEFAULT_ALTREP_MAP.items()}
    data = path.read_bytes()
    extension = ".rda" if data.startswith(b"RD") else ".rds"
    try:
        parsed = parse_data(data, altrep_constructor_dict=expanders, extension=extension)
    except InputError:
        raise
    except Exception as error:  # The parser has no errors of its own.
        raise InputError(
            f"{path.name} is damaged, or holds an R object that cannot be read outside R "
            f"({error!r}). Save the matrix or table alone with saveRDS."
        ) from None
    top = Value(parsed.object)
    return dict(top.items()) if extension == ".rda" else {"": top}

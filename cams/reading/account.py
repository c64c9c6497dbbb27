"""The record that each step of reading adds to, and that ends up in `Reading`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from cams.reading.dataset import Dropped, Match


@dataclass
class Account:
    notes: list[str] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)
    conflicts: dict[str, list[str]] = field(default_factory=dict)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def drop(
        self, what: Literal["sample", "gene", "row", "column"], ids: Sequence[str], reason: str
    ) -> None:
        if not ids:
            return
        listed = list(ids[:100] if what == "gene" else ids)
        dropped = Dropped(what=what, reason=reason, count=len(ids), ids=listed)
        if dropped not in self.dropped:  # Every file of a set has the same summary rows.
            self.dropped.append(dropped)
            self.note(dropped.sentence)

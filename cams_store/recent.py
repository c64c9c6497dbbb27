"""What was lately built from jobs, kept in memory until it is crowded out or they go."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, TypeVar

Value = TypeVar("Value")

# A request needs a few things at once, however large they are.
_ALWAYS_KEPT = 6


@dataclass
class _Slot:
    building: Lock = field(default_factory=Lock)
    value: Any = None
    weight: int = 0


class Recent:
    """Threads that want the same thing build it once. `capacity` bounds the sum of the weights."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._weight = 0
        self._slots: OrderedDict[tuple[str, Hashable], _Slot] = OrderedDict()
        self._lock = Lock()

    def get(
        self,
        job_id: str,
        name: Hashable,
        build: Callable[[], Value],
        weigh: Callable[[Value], int] = lambda _: 1,
    ) -> Value:
        key = (job_id, name)
        with self._lock:
            slot = self._slots.get(key) or self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
        with slot.building:
            if not slot.weight:
                try:
                    slot.value = build()
                except BaseException:
                    with self._lock:
                        self._drop(key)
                    raise
                self._admit(key, slot, max(weigh(slot.value), 1))
            return slot.value

    def peek(self, job_id: str, name: Hashable) -> Any:
        """The thing if it is there, else None. It never waits for a build."""
        with self._lock:
            if (job_id, name) not in self._slots:
                return None
            self._slots.move_to_end((job_id, name))
            return self._slots[job_id, name].value

    def job_ids(self) -> set[str]:
        with self._lock:
            return {job_id for job_id, _ in self._slots}

    def forget(self, job_ids: set[str]) -> None:
        with self._lock:
            for key in [key for key in self._slots if key[0] in job_ids] if job_ids else ():
                self._drop(key)

    def _admit(self, key: tuple[str, Hashable], slot: _Slot, weight: int) -> None:
        with self._lock:
            slot.weight = weight
            if self._slots.get(key) is slot:
                self._weight += weight
            while self._weight > self._capacity and len(self._slots) > _ALWAYS_KEPT:
                self._drop(next(iter(self._slots)))

    def _drop(self, key: tuple[str, Hashable]) -> None:
        if slot := self._slots.pop(key, None):
            self._weight -= slot.weight

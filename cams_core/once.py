"""Properties that are computed once, however many threads ask for them."""

from collections.abc import Callable
from threading import RLock
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class once(Generic[Value]):
    """A cached property with a lock for each instance.

    `functools.cached_property` has one lock for a whole class before Python 3.12, and none after.
    """

    def __init__(self, function: Callable[[Any], Value]) -> None:
        self._function, self.__doc__ = function, function.__doc__

    def __get__(self, instance: Any, owner: Any = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        name, known = self._function.__name__, vars(instance)
        with known.setdefault(f"_{name}_lock", RLock()):
            value = known[name] = known[name] if name in known else self._function(instance)
            # From now on the value hides this descriptor, and a lock could not be pickled.
            known.pop(f"_{name}_lock", None)
        return value


def forget(instance: object, name: str) -> None:
    """Free a value that is unlikely to be asked for again."""
    vars(instance).pop(name, None)

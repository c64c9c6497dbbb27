"""Keywords made from parameter models, so that `help()` shows what is defined only once."""

import inspect
import textwrap
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from pydantic import BaseModel

Function = TypeVar("Function", bound=Callable[..., Any])


def with_keywords(
    *models: type[BaseModel], skip: Collection[str] = (), **defaults: Any
) -> Callable[[Function], Function]:
    """Spell a function's `**keywords` out as the fields of `models`, in signature and docstring.

    `defaults` are those that the function sets in place of the models'.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Keyword Args:"]
        for name, field in (item for model in models for item in model.model_fields.items()):
            if name in skip or name in signature.parameters:
                continue
            default = defaults.get(name, field.default)
            own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
            entry = f"{name}: {field.description}"
            lines += textwrap.wrap(entry, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
        function.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
        function.__doc__ = "\n".join(lines)
        return function

    return decorate

"""The error that users see."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)


class InputError(ValueError):
    """The input cannot be analysed. The message names the cause, the place and the way out.

    The command line prints it and exits with status 2; the service returns it as a problem
    document. It may quote sample ids and values, so it is never logged.
    """


class UnknownName(InputError):
    """A result has no gene, or other part, of this name. The service answers 404."""


def explained(fault: Mapping[str, Any], name: str, noun: str, quote: bool = False) -> str:
    """One of pydantic's faults as a sentence. Without `quote` it does not repeat the value."""
    reason = fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if fault["type"] == "missing":
        return f"The {noun} '{name}' is required."
    if fault["type"] == "extra_forbidden":
        return f"There is no {noun} '{name}'."
    wrong = f"cannot be {fault['input']!r}" if quote else "is not valid"
    return f"The {noun} '{name}' {wrong}. {reason}" if name else reason


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build `model` from a user's parameters, or say in one message what is wrong with them."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        named = ((fault, ".".join(map(str, fault["loc"]))) for fault in error.errors())
        raise InputError(" ".join(explained(*one, "parameter", True) for one in named)) from None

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


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build `model` from a user's parameters, or say in one message what is wrong with them."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            name = ".".join(map(str, fault["loc"]))
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "missing":
                faults.append(f"The parameter '{name}' is required.")
            elif fault["type"] == "extra_forbidden":
                faults.append(f"There is no parameter '{name}'.")
            elif name:
                faults.append(f"The parameter '{name}' cannot be {fault['input']!r}. {reason}.")
            else:
                faults.append(reason)
        raise InputError(" ".join(faults)) from None

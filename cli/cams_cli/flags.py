"""Command-line flags made from a parameter model, so that each parameter is defined once."""

import functools
import inspect
from collections.abc import Callable, Collection
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from cams_core.errors import validated

Command = Callable[..., None]


def with_flags(
    model: type[BaseModel], argument: str, skip: Collection[str] = (), **defaults: Any
) -> Callable[[Command], Command]:
    """Give a command a flag for each field of `model`, and hand it the model as `argument`.

    Only flags that the user gave are set, so presets and the model's defaults fill the rest.
    A list's flag may be repeated, and `none` sets a number to null or empties a list whose
    default is null. `defaults` replace the model's.
    """
    fields = {name: field for name, field in model.model_fields.items() if name not in skip}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def flagged(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in fields}
            values = {
                name: _parsed(fields[name], value)
                for name, value in given.items()
                if value is not None
            }
            command(**arguments, **{argument: validated(model, defaults | values)})

        own = inspect.signature(command).parameters.values()
        parameters = [parameter for parameter in own if parameter.name != argument]
        parameters += [
            _flag(name, field, defaults.get(name, field.default)) for name, field in fields.items()
        ]
        flagged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        flagged.__annotations__ = {each.name: each.annotation for each in parameters}
        return flagged

    return decorate


def _bare(annotation: Any) -> Any:
    """The type without its constraints and its None."""
    while get_origin(annotation) in (Annotated, Union, UnionType):
        annotation = next(part for part in get_args(annotation) if part is not NoneType)
    return annotation


def _item(field: FieldInfo) -> tuple[Any, bool]:
    """The type of one value, and whether the field is a list of them."""
    kind = _bare(field.annotation)
    many = get_origin(kind) in (list, tuple, dict)
    return _bare(get_args(kind)[0]) if many else kind, many


def _parsed(field: FieldInfo, value: Any) -> Any:
    kind, many = _item(field)
    if many and kind is not str:  # Column names may hold commas; numbers and choices do not.
        return [part.strip() for text in value for part in text.split(",") if part.strip()]
    if many and field.default is None and value == ["none"]:
        return []
    return None if kind in (int, float) and value == "none" else value


def _flag(name: str, field: FieldInfo, default: Any) -> inspect.Parameter:
    kind, many = _item(field)
    flag = f"--{name.replace('_', '-')}"
    if get_origin(kind) is Literal:
        metavar = "|".join(map(str, get_args(kind)))
    else:
        metavar = {int: "N", float: "NUMBER", bool: ""}.get(kind, "TEXT")
    text = field.description or ""
    if not field.is_required() and default:
        text += f"  [default: {','.join(map(str, default)) if many else default}]"
    option = typer.Option(
        f"{flag}/--no-{flag[2:]}" if kind is bool else flag,
        help=text,
        metavar=metavar + "..." * many or None,
        show_default=False,
    )
    taken: Any = bool if kind is bool else list[str] if many else str
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if field.is_required() else None,
        annotation=Annotated[taken | None, option],
    )

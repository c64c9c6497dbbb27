"""The files and reading options that every command which reads a dataset takes."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from cams_core.errors import validated
from cams_io.options import ReadOptions

ExpressionFiles = Annotated[
    list[Path],
    typer.Argument(
        metavar="EXPRESSION...",
        help="The expression matrix, or one count file per sample, or a folder of those.",
    ),
]
ClinicalFiles = Annotated[
    list[Path] | None,
    typer.Option("--clinical", help="A clinical table. Repeat it for patient and sample tables."),
]
AnnotationFile = Annotated[
    Path | None, typer.Option("--annotation", help="A table from probe ids to gene symbols.")
]

Command = Callable[..., None]


def with_read_options(**defaults: Any) -> Callable[[Command], Command]:
    """Give a command one flag per field of `ReadOptions`, and hand them over as `options`.

    The command declares `*, options: ReadOptions`. `defaults` replace the model's own.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in ReadOptions.model_fields}
            chosen = {name: value for name, value in given.items() if value is not None}
            command(**arguments, options=validated(ReadOptions, chosen))

        own = inspect.signature(command).parameters.values()
        parameters = [parameter for parameter in own if parameter.name != "options"]
        parameters += [_flag(name, defaults) for name in ReadOptions.model_fields]
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate


def _flag(name: str, defaults: dict[str, Any]) -> inspect.Parameter:
    field = ReadOptions.model_fields[name]
    kind: Any = field.annotation
    default = defaults.get(name, field.default)
    if get_origin(kind) is tuple:
        kind, default = list[str] | None, None
    flag = typer.Option(f"--{name.replace('_', '-')}", help=field.description)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, flag]
    )

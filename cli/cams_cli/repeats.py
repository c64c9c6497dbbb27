"""An option that takes one value may not be given two, of which the parser would keep the last."""

from copy import copy
from typing import Any

from typer.core import TyperGroup, TyperOption

from cams.wording import listing
from cams_core.errors import InputError


class StrictGroup(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not isinstance(command, TyperGroup):
            _refuse_repeats(command, command.context_class(command, ctx, name), rest)
        return name, command, rest


def _refuse_repeats(command: Any, ctx: Any, args: list[str]) -> None:
    """Parse once more, as if every option collected its values."""
    parser = command.make_parser(ctx)
    singles = [copy(one) for one in command.params if type(one) is TyperOption and not one.multiple]
    for option in singles:
        option.multiple = True
        option.add_to_parser(parser, ctx)
    given = parser.parse_args(list(args))[0]
    for option in singles:
        if len(values := dict.fromkeys(given.get(option.name, ()))) > 1:
            flags = " or ".join([*option.opts, *option.secondary_opts])
            both = "both" if option.is_flag else listing(values)
            raise InputError(f"Give {flags} once. It takes one value, and got {both}.")

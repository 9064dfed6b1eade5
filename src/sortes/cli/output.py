"""What the commands share: common options, and printing a report."""

import json
from collections.abc import Callable
from inspect import Signature, signature
from typing import Annotated, Any, Protocol, TypeVar, cast

import typer

F = TypeVar("F", bound=Callable[..., None])

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


class Printable(Protocol):
    """`str` gives the text for a person."""

    def to_dict(self) -> dict[str, Any]: ...


def show(report: Printable, as_json: bool) -> None:
    print(json.dumps(report.to_dict(), indent=2, allow_nan=False) if as_json else report)


def with_options(*templates: Callable[..., None]) -> Callable[[F], F]:
    """Put the parameters of `templates` in place of a command's `**options`."""

    def extend(command: F) -> F:
        *own, _ = signature(command).parameters.values()
        shared = [p for template in templates for p in signature(template).parameters.values()]
        cast(Any, command).__signature__ = Signature([*own, *shared])
        return command

    return extend


def count_option(*names: str, help: str) -> Any:
    """An option for a whole number that may be typed as 1e6; the library checks its range."""
    return typer.Option(*names, parser=number, metavar="N", help=help)


def number(text: Any) -> int | float:
    # Not core.settings.read_value, which would import NumPy; Typer reports a ValueError itself.
    return int(text) if str(text).isdecimal() else float(text)

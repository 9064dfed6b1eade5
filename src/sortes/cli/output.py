"""What the commands share: common options, and printing a report."""

import json
from typing import Annotated, Any, Protocol

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


class Report(Protocol):
    """`str` gives the text for a person."""

    def to_dict(self) -> dict[str, Any]: ...


def show(report: Report, as_json: bool) -> None:
    print(json.dumps(report.to_dict(), indent=2, allow_nan=False) if as_json else report)


def count_option(*names: str, help: str) -> Any:
    """An option for a whole number that may be typed as 1e6; the library checks its range."""
    return typer.Option(*names, parser=number, metavar="N", help=help)


def number(text: Any) -> int | float:
    # Not core.settings.read_value, which would import NumPy; Typer reports a ValueError itself.
    return int(text) if str(text).isdecimal() else float(text)

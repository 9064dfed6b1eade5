"""The options of every command that reads an MDP from a file."""

from typing import Annotated, Any

import typer

from sortes.cli.options.tables import DecimalOption, SheetOption, WhereOption


def _name(help: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar="NAME", help=help)


def model_options(
    *,
    transitions: Annotated[str | None, _name("The array of transitions.")] = None,
    actions_first: Annotated[
        bool | None, typer.Option("--actions-first", help="That array is (A, S, S), not (S, A, S).")
    ] = None,
    reward: Annotated[str | None, _name("The array or column of rewards.")] = None,
    cost: Annotated[str | None, _name("The array or column of costs to minimise.")] = None,
    start: Annotated[
        str | None, _name("The first state, or the array of its distribution.")
    ] = None,
    state: Annotated[str | None, _name("The column of states.")] = None,
    action: Annotated[str | None, _name("The column of actions.")] = None,
    next_state: Annotated[str | None, _name("The column of next states.")] = None,
    probability: Annotated[str | None, _name("The column of probabilities.")] = None,
    done: Annotated[str | None, _name("The column that marks an episode's end.")] = None,
    ends: Annotated[
        list[str] | None, _name("A state with no rows, where it all ends.", "--end")
    ] = None,
    where: WhereOption = None,
    sheet: SheetOption = None,
    decimal: DecimalOption = None,
) -> None:
    """A template for `with_options`."""

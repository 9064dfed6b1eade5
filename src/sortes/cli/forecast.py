"""`sortes forecast`."""

from typing import Annotated, Literal

import typer

from sortes.cli.output import JsonFlag, count_option, show
from sortes.core.errors import InputError, short_repr


def command(
    rates: Annotated[
        list[str], typer.Argument(help="Each arm's true rate, such as 0.025 0.03 or 2.5% 3%.")
    ],
    goal: Annotated[
        Literal["earn", "decide"], typer.Option(help="Lose the least, or decide the soonest.")
    ] = "earn",
    minimize: Annotated[bool, typer.Option("--minimize", help="A lower rate is better.")] = False,
    floor: Annotated[float, typer.Option(help="The least share of traffic for an arm.")] = 0.0,
    per_day: Annotated[float | None, typer.Option(help="Visitors per day, to show days.")] = None,
    max_visitors: Annotated[int, count_option(help="Give up on a run after so many.")] = 10**9,
    runs: Annotated[int, count_option(help="How many experiments to simulate.")] = 400,
    seed: Annotated[int, typer.Option(help="The seed of the simulation.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Say how many visitors an experiment's verdict will take, and what it will cost."""
    from sortes.live.forecast import forecast

    # Among several words, a comma may be a decimal one, and must not make two rates of 0,5%.
    words = rates[0].split(",") if len(rates) == 1 else [word.rstrip(",") for word in rates]
    found = forecast(
        list(map(_rate, words)), goal=goal, minimize=minimize,
        floor=floor, per_day=per_day, max_visitors=max_visitors, runs=runs, seed=seed,
    )  # fmt: skip
    show(found, as_json)


def _rate(word: str) -> float:
    try:
        return float(word.removesuffix("%")) / (100 if word.endswith("%") else 1)
    except ValueError:
        raise InputError(
            f"a rate is a number such as 0.025 or 2.5%, not {short_repr(word)}"
        ) from None

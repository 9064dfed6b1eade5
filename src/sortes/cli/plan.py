"""`sortes plan`."""

from pathlib import Path
from typing import Annotated

import typer

from sortes.cli.options.tables import (
    CountOption,
    DecimalOption,
    LevelOption,
    SheetOption,
    WhereOption,
    column_option,
)
from sortes.cli.output import JsonFlag, count_option, show
from sortes.core import files


def command(
    log: Annotated[Path, typer.Argument(help="One row a transition: state, action, next state.")],
    rewards: Annotated[
        Path | None, typer.Option(help="A table of state, action and reward or cost.")
    ] = None,
    discount: Annotated[
        float | None, typer.Option(help="The weight of each further step [0.99]; 1 for the total.")
    ] = None,
    average: Annotated[
        bool, typer.Option("--average", help="Optimise the long-run reward per step instead.")
    ] = False,
    ends: Annotated[
        list[str] | None,
        typer.Option("--end", metavar="STATE", help="A state where nothing more is earned."),
    ] = None,
    restarts: Annotated[
        list[str] | None,
        typer.Option("--restart", metavar="STATE", help="A state after which all starts anew."),
    ] = None,
    blank: Annotated[
        str | None,
        typer.Option(
            metavar="end|skip", help="A blank next state is an end, or leave out its row."
        ),
    ] = None,
    where: WhereOption = None,
    level: LevelOption = 0.95,
    draws: Annotated[int | None, count_option(help="Draws from the posterior.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of those draws.")] = 0,
    learner: Annotated[
        Path | None, typer.Option(help="Save a Learner that starts from this log.")
    ] = None,
    as_json: JsonFlag = False,
    state: Annotated[str | None, column_option("states")] = None,
    action: Annotated[str | None, column_option("actions")] = None,
    next_state: Annotated[str | None, column_option("next states")] = None,
    reward: Annotated[str | None, column_option("rewards")] = None,
    cost: Annotated[str | None, column_option("costs, in place of rewards")] = None,
    count: CountOption = None,
    done: Annotated[str | None, column_option("whether the episode ended")] = None,
    sheet: SheetOption = None,
    decimal: DecimalOption = None,
) -> None:
    """Recommend an action for each state, from a log of transitions."""
    from sortes.logs.plan.api import plan

    if learner:
        files.writable(learner)
    advice = plan(
        log, rewards, discount=discount, average=average, ends=ends, restarts=restarts, level=level,
        draws=draws, seed=seed, where=where, state=state, action=action, next_state=next_state,
        reward=reward, cost=cost, count=count, done=done, blank=blank, sheet=sheet, decimal=decimal,
    )  # fmt: skip
    if learner:
        advice.learner().save(learner)
    show(advice, as_json)

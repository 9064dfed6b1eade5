"""`sortes replay`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sortes.cli.options.tables import decision_options
from sortes.cli.output import JsonFlag, count_option, show, with_options


@with_options(decision_options)
def command(
    log: Annotated[Path, typer.Argument(help="One row for each uniformly random decision.")],
    agent: Annotated[str, typer.Option(help="An agent's spec; see `sortes list`.")] = "thompson",
    runs: Annotated[int, count_option(help="How often to go through the log.")] = 20,
    seed: Annotated[int, typer.Option(help="The seed of the agent's draws.")] = 0,
    as_json: JsonFlag = False,
    **options: Any,
) -> None:
    """Replay a learning agent on a log of uniformly random choices."""
    from sortes.logs.ope.replay import replay

    show(replay(log, agent, runs=runs, seed=seed, **options), as_json)

"""`sortes evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sortes.cli.options.tables import decision_options
from sortes.cli.output import JsonFlag, show, with_options


@with_options(decision_options)
def command(
    log: Annotated[
        Path, typer.Argument(help="One row for each decision: arm, reward, propensity.")
    ],
    policy: Annotated[
        str,
        typer.Option(
            help="uniform, always:ARM, weights:A=0.8,B=0.2, choice:COLUMN (of arms), "
            "column:COLUMN (of its probabilities), train:AGENT or FILE.json."
        ),
    ] = "uniform",
    as_json: JsonFlag = False,
    **options: Any,
) -> None:
    """Estimate what another policy would have earned (off-policy evaluation)."""
    from sortes.logs.ope.evaluate import evaluate

    show(evaluate(log, policy, **options), as_json)

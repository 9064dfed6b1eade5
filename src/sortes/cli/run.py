"""`sortes run`: the main job."""

from typing import Annotated, Any

import typer

from sortes.cli.options.models import model_options
from sortes.cli.options.studies import StudyCommand, study_options
from sortes.cli.options.tables import column_option
from sortes.cli.output import with_options


def _table_options(
    *,
    arm: Annotated[str | None, column_option("arms")] = None,
    trials: Annotated[str | None, column_option("trials")] = None,
    successes: Annotated[str | None, column_option("successes")] = None,
    count: Annotated[str | None, column_option("how often each row's event happened")] = None,
    pool: Annotated[
        bool | None, typer.Option("--pool", help="Add up all the rows of each arm.")
    ] = None,
    label: Annotated[str | None, column_option("labels, to run a contextual bandit")] = None,
) -> None:
    """A template for `with_options`."""


@with_options(study_options, _table_options, model_options)
def command(
    context: typer.Context,
    problem: Annotated[
        str,
        typer.Argument(
            metavar="PROBLEM",
            help="A spec such as riverswim:states=6, a table, a model (.npz) or a study (.toml).",
        ),
    ],
    **_: Any,
) -> None:
    """Run agents on a problem and show their regret. `sortes list` names both."""
    import sortes
    from sortes.cli.options.problems import open_problem

    given = StudyCommand(
        context.params, "problem", problem if problem.lower().endswith(".toml") else None
    )
    env, title = open_problem(given.options.pop("problem"), given.options)
    study = given.run(sortes.compare, env, [env], title=title)
    given.report(study, study.summary(realized=given.realized))

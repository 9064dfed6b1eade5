"""`sortes sweep`: several agents on several problems."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from sortes.cli.options.studies import StudyCommand, study_options, text_option
from sortes.cli.output import Printable, with_options


@dataclass(frozen=True)
class _Tables:
    tables: list[Printable]

    def to_dict(self) -> dict[str, Any]:
        return {key: value for table in self.tables for key, value in table.to_dict().items()}

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.tables))


@with_options(study_options)
def command(
    context: typer.Context,
    problems: Annotated[
        list[str],
        typer.Argument(
            metavar="PROBLEM...",
            help="Specs such as 'riverswim:states={6,12,24}', data files, or one study (.toml).",
        ),
    ],
    against: Annotated[
        str | None, text_option("--against", "SETTING", "Fit and plot final regret against it.")
    ] = None,
    **_: Any,
) -> None:
    """Run every agent on every problem. Braces in a spec list the values of a setting."""
    import sortes
    from sortes.cli.options.problems import open_problem
    from sortes.core.errors import InputError
    from sortes.envs.registry import ENVIRONMENTS
    from sortes.study.sweep import check_varies, expanded

    study_files = [problem for problem in problems if problem.lower().endswith(".toml")]
    if study_files and len(problems) > 1:
        raise InputError(f"{study_files[0]} names the problems itself, so give no others")
    given = StudyCommand(context.params, "problems", study_files[0] if study_files else None)
    against, envs = given.options.pop("against", None), {}
    for source in expanded(given.options.pop("problems"), ENVIRONMENTS):
        env, title = open_problem(source, dict(given.options))
        if (label := title or env.spec()) in envs:
            raise InputError(f"the problem {label:.200} is listed twice")
        envs[label] = env
    if against is not None:
        check_varies(against, envs, given.agents or [])
    study = given.run(sortes.sweep, envs, envs.values())
    tables = [study.summary(realized=given.realized)]
    if against is not None and (slopes := study.slopes(against, realized=given.realized)).rows:
        tables.append(slopes)
    given.report(study, _Tables(tables), against=against)

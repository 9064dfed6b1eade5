"""`sortes analyze`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sortes.cli.options.tables import (
    BlankOption,
    CountOption,
    DecimalOption,
    LevelOption,
    MinimizeOption,
    MissingOption,
    SheetOption,
    SuccessValueOption,
    WhereOption,
    column_option,
)
from sortes.cli.output import JsonFlag, show, with_options
from sortes.core.errors import InputError


def _options(
    *,
    by: Annotated[list[str] | None, column_option("experiments, to analyze each")] = None,
    where: WhereOption = None,
    control: Annotated[
        str | None, typer.Option(metavar="ARM", help="The arm that lifts are measured from.")
    ] = None,
    minimize: MinimizeOption = None,
    floor: Annotated[float, typer.Option(help="The least share of traffic for an arm.")] = 0.0,
    level: LevelOption = 0.95,
    prior: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="A B", help="Beta(A, B), or for real rewards a mean and an sd."),
    ] = None,
    pool: Annotated[
        bool, typer.Option("--pool", help="Add up each arm's rows across periods and experiments.")
    ] = False,
    per_unit: Annotated[
        str | None,
        typer.Option(metavar="converted|total|mean|ratio", help="What is compared for each user."),
    ] = None,
    wide: Annotated[bool, typer.Option("--wide", help="Each arm has a column of its own.")] = False,
    blank: BlankOption = None,
    missing: MissingOption = None,
    success_value: SuccessValueOption = None,
    arm: Annotated[str | None, column_option("arms")] = None,
    unit: Annotated[str | None, column_option("users, or the word none")] = None,
    trials: Annotated[str | None, column_option("counts of trials")] = None,
    successes: Annotated[str | None, column_option("counts of successes")] = None,
    failures: Annotated[str | None, column_option("counts of failures")] = None,
    rate: Annotated[str | None, column_option("success rates, beside --trials")] = None,
    reward: Annotated[str | None, column_option("rewards, with one row for each event")] = None,
    cost: Annotated[str | None, column_option("costs, of which less is better")] = None,
    count: CountOption = None,
    weight: Annotated[str | None, column_option("sampling weights")] = None,
    mean: Annotated[str | None, column_option("mean rewards, beside --trials")] = None,
    sd: Annotated[str | None, column_option("standard deviations, beside --mean")] = None,
    period: Annotated[str | None, column_option("periods, dates or times")] = None,
    propensity: Annotated[str | None, column_option("propensities, or the word none")] = None,
    sheet: SheetOption = None,
    decimal: DecimalOption = None,
) -> None:
    """The keywords of `sortes.analyze`: a template for `with_options`."""


@with_options(_options)
def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Counts or events: one table, or one for each arm."),
    ],
    plot: Annotated[Path | None, typer.Option(help="Draw the posteriors to this file.")] = None,
    as_json: JsonFlag = False,
    **options: Any,
) -> None:
    """Say which arm is best, by how much, and how to split tomorrow's traffic."""
    from sortes.core import jit
    from sortes.logs.analyze.api import analyze

    if plot and options["by"]:
        raise InputError("--plot draws one experiment; pick it with --where instead of --by")
    if plot:
        from sortes.core.figures import check_path

        check_path(plot)
    with jit.small_kernels_interpreted():
        report = analyze(files, **options)
    if plot:
        report.plot(plot)
    show(report, as_json)

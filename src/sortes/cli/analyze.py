"""`sortes analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from sortes.cli.options.tables import (
    DecimalOption,
    LevelOption,
    SheetOption,
    WhereOption,
    column_option,
)
from sortes.cli.output import JsonFlag, show
from sortes.core.errors import InputError


def command(
    file: Annotated[Path, typer.Argument(help="Counts for each arm, or one row an event.")],
    by: Annotated[list[str] | None, column_option("experiments, to analyze each")] = None,
    where: WhereOption = None,
    floor: Annotated[float, typer.Option(help="The least share of traffic for an arm.")] = 0.0,
    level: LevelOption = 0.95,
    prior: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="A B", help="Beta(A, B), or for real rewards a mean and an sd."),
    ] = None,
    pool: Annotated[
        bool, typer.Option("--pool", help="Add up each arm's rows across periods and experiments.")
    ] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw the posteriors to this file.")] = None,
    as_json: JsonFlag = False,
    arm: Annotated[str | None, column_option("arms")] = None,
    trials: Annotated[str | None, column_option("counts of trials")] = None,
    successes: Annotated[str | None, column_option("counts of successes")] = None,
    reward: Annotated[str | None, column_option("rewards, with one row an event")] = None,
    count: Annotated[str | None, column_option("how often each row's event happened")] = None,
    mean: Annotated[str | None, column_option("mean rewards, beside --trials")] = None,
    sd: Annotated[str | None, column_option("standard deviations, beside --mean")] = None,
    period: Annotated[str | None, column_option("periods, dates or times")] = None,
    sheet: SheetOption = None,
    decimal: DecimalOption = None,
) -> None:
    """Say which arm is best, and how to split tomorrow's traffic."""
    from sortes.logs.analyze.api import Analyses, analyze

    if plot and by:
        raise InputError("--plot draws one experiment; pick it with --where instead of --by")
    if plot:
        from sortes.core.figures import check_path

        check_path(plot)
    report = analyze(
        file, by=by, floor=floor, level=level, prior=prior, pool=pool, where=where,
        arm=arm, trials=trials, successes=successes, reward=reward, count=count, mean=mean, sd=sd,
        period=period, sheet=sheet, decimal=decimal,
    )  # fmt: skip
    if plot and not isinstance(report, Analyses):
        report.plot(plot)
    show(report, as_json)

"""The options of every command that reads a table."""

from typing import Annotated, Any

import typer

WhereOption = Annotated[
    list[str] | None,
    typer.Option("--where", metavar="COLUMN=VALUE", help="Use only these rows; may be repeated."),
]
SheetOption = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of an .xlsx workbook.")
]
DecimalOption = Annotated[
    str | None,
    typer.Option("--decimal", metavar=".|,", help="The decimal mark, where 1.234 is ambiguous."),
]
LevelOption = Annotated[float, typer.Option(help="The probability that an interval holds.")]


def column_option(holds: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The column of {holds}.")


def decision_options(
    *,
    features: Annotated[
        list[str] | None,
        typer.Option(
            "--feature", metavar="COLUMN", help="A column of the context; may be repeated."
        ),
    ] = None,
    where: WhereOption = None,
    level: LevelOption = 0.95,
    arm: Annotated[str | None, column_option("arms")] = None,
    reward: Annotated[str | None, column_option("rewards")] = None,
    propensity: Annotated[str | None, column_option("propensities, or the word uniform")] = None,
    sheet: SheetOption = None,
    decimal: DecimalOption = None,
) -> None:
    """For a log of decisions: a template for `with_options`."""

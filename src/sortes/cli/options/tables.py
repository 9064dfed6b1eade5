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
MinimizeOption = Annotated[
    bool | None, typer.Option("--minimize/--no-minimize", help="Whether less is better.")
]
BlankOption = Annotated[
    str | None,
    typer.Option(metavar="zero|skip", help="Count a blank outcome as 0, or leave out its row."),
]
MissingOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NUMBER|none", help="A reward such as -999 that stands for a blank."),
]
SuccessValueOption = Annotated[
    str | None, typer.Option(metavar="WORD", help="The reward that means success, such as oui.")
]


def column_option(holds: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"The column of {holds}.")


CountOption = Annotated[str | None, column_option("how often each row happened, or the word none")]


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
    minimize: MinimizeOption = None,
    blank: BlankOption = None,
    missing: MissingOption = None,
    success_value: SuccessValueOption = None,
    arm: Annotated[str | None, column_option("arms")] = None,
    unit: Annotated[str | None, column_option("users, or the word none")] = None,
    reward: Annotated[str | None, column_option("rewards")] = None,
    cost: Annotated[str | None, column_option("costs, of which less is better")] = None,
    count: CountOption = None,
    propensity: Annotated[str | None, column_option("propensities, or the word uniform")] = None,
    sheet: SheetOption = None,
    decimal: DecimalOption = None,
) -> None:
    """For a log of decisions: a template for `with_options`."""

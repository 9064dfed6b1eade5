"""`sortes reproduce`: the lecture's figures."""

import json
from pathlib import Path
from typing import Annotated

import typer

from sortes.cli.output import JsonFlag


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="The figures to draw; by default, all of them."),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the figures.")] = Path("figures"),
    formats: Annotated[
        list[str] | None, typer.Option("--format", help="png, pdf or svg; may be repeated [png].")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="In inches, such as 13.3x7.5 for a slide.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the figures and exit.")] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="A few short runs: too few to judge by.")
    ] = False,
    seed: Annotated[int, typer.Option(help="The seed of every run.")] = 0,
    workers: Annotated[int | None, typer.Option(help="Threads; by default one a core.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Draw the lecture's figures, and print measured beside published values."""
    from sortes.core import text
    from sortes.study.reproduce.registry import FIGURES, describe, reproduce

    if listing:
        claims = {name: describe(name)[0] for name in FIGURES}
        table = text.table(["name", "claim"], claims.items(), labels=2)
        print(json.dumps(claims, indent=2) if as_json else table)
        return
    reports = reproduce(
        names or list(FIGURES),
        out,
        formats=formats or ["png"],
        size=size,
        seed=seed,
        quick=quick,
        workers=workers,
    )
    if as_json:
        print(json.dumps({"figures": [r.to_dict() for r in reports]}, indent=2, allow_nan=False))
        return
    for report in reports:
        print(report, end="\n\n", flush=True)

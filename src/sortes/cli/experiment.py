"""`sortes experiment`: create, change and read live experiments."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import sortes
from sortes.cli.output import JsonFlag, show
from sortes.core.errors import InputError
from sortes.core.text import cell

command = typer.Typer(help="Create, change and read live experiments.", no_args_is_help=True)

Database = Annotated[
    str, typer.Argument(metavar="DB", help="A SQLite file, or a postgresql:// URL.")
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The experiment's name.")]
Arm = Annotated[str, typer.Argument(metavar="ARM")]


@command.command()
def create(
    database: Database,
    name: Name,
    names: Annotated[list[str] | None, typer.Argument(metavar="[ARM]...")] = None,
    arms: Annotated[
        list[str] | None, typer.Option("--arms", "--arm", help="The arms as a list: A,B,C.")
    ] = None,
    rewards: Annotated[
        Literal["binary", "unit", "real"], typer.Option(help="unit is anything from 0 to 1.")
    ] = "binary",
    window: Annotated[
        str, typer.Option(help="How long until a missing reward is a zero: 90s, 30m, 12h, 7d.")
    ] = "1d",
    floor: Annotated[float, typer.Option(help="The least share for an eligible arm.")] = 0.0,
    half_life: Annotated[
        float | None, typer.Option(help="Decisions in which an outcome loses half its weight.")
    ] = None,
    counts: Annotated[
        Path | None, typer.Option(help="Start from a table of arms, trials and successes.")
    ] = None,
    agent: Annotated[str, typer.Option(help="The algorithm; see `sortes list`.")] = "thompson",
) -> None:
    """Add an experiment, making the database if need be."""
    listed = [arm.strip() for text in [*(arms or []), *(names or [])] for arm in text.split(",")]
    past = None if counts is None else _read_counts(counts, rewards)
    if not (listed or past):
        raise InputError("name the arms, as in: --arms A,B")
    with sortes.Experiment.create(
        database,
        name,
        listed or list(past or ()),
        rewards=rewards,
        window=window,
        floor=floor,
        half_life=half_life,
        counts=past,
        agent=agent,
    ) as experiment:
        print(f"Created {cell(experiment.name)}.")


@command.command("show")
def show_report(database: Database, name: Name, as_json: JsonFlag = False) -> None:
    """Print each arm's posterior, P(best) and share of the traffic."""
    with sortes.Experiment.open(database, name) as experiment:
        show(experiment.report(), as_json)


@command.command("list")
def list_names(database: Database, as_json: JsonFlag = False) -> None:
    """Print the experiments' names."""
    names = sortes.Experiment.names(database)
    print(json.dumps({"experiments": names}) if as_json else "\n".join(map(cell, names)))


def _add_arm_command(verb: str, summary: str) -> None:
    @command.command(f"{verb}-arm", help=summary)
    def change(database: Database, name: Name, arm: Arm) -> None:
        with sortes.Experiment.open(database, name) as experiment:
            getattr(experiment, f"{verb}_arm")(arm)


_add_arm_command("add", "Add an arm, or bring back a removed one.")
_add_arm_command("pause", "Stop serving an arm for now.")
_add_arm_command("resume", "Serve a paused arm again.")
_add_arm_command("remove", "Take an arm out of the running. Its decisions stay in the log.")


@command.command()
def export(
    database: Database,
    name: Name,
    file: Annotated[Path | None, typer.Argument(help="By default, standard output.")] = None,
) -> None:
    """Write the log as CSV. `sortes analyze` and `sortes evaluate` read it as it is."""
    with sortes.Experiment.open(database, name) as experiment:
        if file is None or str(file) == "-":
            sys.stdout.writelines(experiment.csv())
        else:
            experiment.export(file)


def _read_counts(path: Path, rewards: str) -> dict[str, tuple[float, float]]:
    from sortes.logs.analyze.aggregate import read_counts

    if rewards != "binary":
        raise InputError("--counts is for binary rewards")
    table = read_counts(path)
    return {str(arm): (trials, successes) for arm, trials, successes in zip(*table, strict=True)}

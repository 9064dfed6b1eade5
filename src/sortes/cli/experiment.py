"""`sortes experiment`: create, change, read and end live experiments."""

import json
import re
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import sortes
from sortes.cli.output import JsonFlag, show
from sortes.core.errors import InputError, short_repr
from sortes.core.text import cell

command = typer.Typer(help="Create, change, read and end live experiments.", no_args_is_help=True)

Database = Annotated[
    str, typer.Argument(metavar="DB", help="A SQLite file, or a postgresql:// URL.")
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The experiment's name.")]
Arm = Annotated[str, typer.Argument(metavar="ARM")]

_FLOOR = typer.Option(help="The least share for an eligible arm.")
_WINDOW = typer.Option(help="How long until a missing reward is a zero: 90s, 30m, 12h, 7d.")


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
    control: Annotated[
        str | None, typer.Option(help="The arm that lifts are measured from; by default the first.")
    ] = None,
    goal: Annotated[
        Literal["earn", "decide"],
        typer.Option(help="earn loses the least on the way; decide seeks the quickest verdict."),
    ] = "earn",
    minimize: Annotated[bool, typer.Option("--minimize", help="Lower rewards are better.")] = False,
    window: Annotated[str, _WINDOW] = "1d",
    floor: Annotated[float, _FLOOR] = 0.0,
    shares: Annotated[
        list[str] | None,
        typer.Option("--shares", "--share", metavar="ARM=SHARE", help="A fixed share: A=0.1."),
    ] = None,
    half_life: Annotated[
        float | None, typer.Option(help="Decisions in which an outcome loses half its weight.")
    ] = None,
    counts: Annotated[
        Path | None, typer.Option(help="Start from a table of arms, trials and successes.")
    ] = None,
    agent: Annotated[str, typer.Option(help="The algorithm; see `sortes list`.")] = "thompson",
    exist_ok: Annotated[
        bool, typer.Option("--exist-ok", help="Leave it as it is if it exists already.")
    ] = False,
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
        control=control,
        goal=goal,
        minimize=minimize,
        window=window,
        floor=floor,
        shares=dict(map(_arm_and_share, shares or ())),
        half_life=half_life,
        counts=past,
        agent=agent,
        exist_ok=exist_ok,
    ) as experiment:
        print(f"{cell(experiment.name)} is ready." if exist_ok else f"Created {cell(name)}.")


@command.command("show")
def show_report(database: Database, name: Name, as_json: JsonFlag = False) -> None:
    """Print the verdict, and each arm's mean, lift and share of the traffic."""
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
def set_share(
    database: Database,
    name: Name,
    arm: Arm,
    share: Annotated[str, typer.Argument(help="Such as 0.1; or auto, to hand it back.")],
) -> None:
    """Give an arm a fixed share of the traffic."""
    with sortes.Experiment.open(database, name) as experiment:
        experiment.set_share(arm, None if share == "auto" else _share(share))


@command.command()
def configure(
    database: Database,
    name: Name,
    floor: Annotated[float | None, _FLOOR] = None,
    window: Annotated[str | None, _WINDOW] = None,
) -> None:
    """Change the floor or the window."""
    with sortes.Experiment.open(database, name) as experiment:
        experiment.configure(floor=floor, window=window)


@command.command()
def add_reward(
    database: Database,
    name: Name,
    value: Annotated[float, typer.Option(help="What to add. A refund is negative.")],
    unit: Annotated[str | None, typer.Option(help="Whose total to add to.")] = None,
    id: Annotated[str | None, typer.Option(help="Or the decision to add to.")] = None,
    key: Annotated[str | None, typer.Option(help="Each key counts only once.")] = None,
) -> None:
    """Add an order or a refund to a unit's total."""
    with sortes.Experiment.open(database, name) as experiment:
        added = experiment.add_reward(value=value, unit=unit, id=id, key=key)
    before = "That key had been counted before. " if added.repeated else ""
    print(f"{before}Decision {added.id} has the total {added.total:.15g}.")


@command.command()
def end(
    database: Database,
    name: Name,
    winner: Annotated[
        str | None, typer.Option(help="The arm to serve; by default the report's winner.")
    ] = None,
) -> None:
    """Serve one arm from now on, and freeze the report."""
    with sortes.Experiment.open(database, name) as experiment:
        experiment.end(winner)
        print(experiment.report().verdict)


@command.command()
def erase(
    database: Database,
    name: Name,
    units: Annotated[list[str], typer.Option("--unit", help="Give it once for each unit.")],
) -> None:
    """Forget a unit's id, contexts and keys. Its counts stay."""
    with sortes.Experiment.open(database, name) as experiment:
        print(f"Decisions erased: {experiment.erase(units):,}.")


@command.command()
def delete(
    database: Database,
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even at a terminal.")] = False,
) -> None:
    """Delete an experiment with its whole log, for good."""
    if sys.stdin.isatty() and not yes:
        typer.confirm(f"Delete {cell(name)} and its whole log?", abort=True)
    sortes.Experiment.delete(database, name)
    print(f"Deleted {cell(name)}.")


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


def _arm_and_share(text: str) -> tuple[str, float]:
    arm, equals, share = text.rpartition("=")
    if not equals:
        raise InputError(f"write a share as --share ARM=0.1, not {short_repr(text)}")
    return arm, _share(share)


def _share(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"a share is a number such as 0.1, not {short_repr(text)}") from None


def _read_counts(path: Path, rewards: str) -> dict[str, tuple[float, float]]:
    from sortes.logs.analyze.aggregate import read_counts

    if rewards != "binary":
        raise InputError("--counts is for binary rewards")
    try:
        table = read_counts(path)
    except InputError as error:
        # The reader's advice names options of `sortes analyze`, which this command lacks.
        cause = re.sub(r"; [^;]*?--\w[^.]*", "; correct the file", str(error), count=1)
        raise InputError(cause) from None
    return {str(arm): (trials, successes) for arm, trials, successes in zip(*table, strict=True)}

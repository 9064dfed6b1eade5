"""The entry point: gathers the commands, and turns errors into one line and an exit code."""

import atexit
import gc
import importlib
import io
import logging
import os
import sys
from typing import Annotated

import typer

import sortes
from sortes.cli.options.once import OptionsOnce
from sortes.core.errors import SortesError, on_command_line

COMMANDS = (
    "run",
    "sweep",
    "list",
    "solve",
    "reproduce",
    "analyze",
    "evaluate",
    "replay",
    "plan",
    "experiment",
    "forecast",
    "serve",
    "warm",
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sortes {sortes.__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Thompson sampling, from the multi-armed bandit to reinforcement learning in MDPs."""
    # The service's messages go to its clients, who have no flags.
    if context.invoked_subcommand != "serve":
        context.with_resource(on_command_line())


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=OptionsOnce,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS:
        command = importlib.import_module(f"sortes.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    # Importing and compiling make many objects and little garbage: collect seldom, and not at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # BLAS threads spin while they wait, which on a busy machine costs far more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # What the library logs, such as that it is compiling, goes to standard error.
    notes = logging.getLogger("sortes")
    notes.addHandler(logging.StreamHandler())
    notes.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(prog_name="sortes")
    except (SortesError, OSError, MemoryError) as error:
        print(f"sortes: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2)

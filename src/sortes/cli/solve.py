"""`sortes solve`: the optimal policy of a model, and its analysis."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sortes.cli.options.models import model_options
from sortes.cli.output import JsonFlag, count_option, show, with_options


@with_options(model_options)
def command(
    model: Annotated[
        str, typer.Argument(help="A problem such as riverswim:states=6, an .npz file, or a table.")
    ],
    discount: Annotated[
        float | None, typer.Option(help="Optimise the discounted total; 1 for the plain total.")
    ] = None,
    horizon: Annotated[int | None, count_option(help="Optimise the total of N steps.")] = None,
    terminal: Annotated[
        str | None,
        typer.Option(metavar="VALUES", help="Each state's value at the horizon, such as 0,10."),
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="The largest error to accept.  [default: 1e-6]")
    ] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Start again at each end.")] = False,
    full: Annotated[
        bool, typer.Option("--full", help="List every state, and skip no slow analysis.")
    ] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw the solution to this file.")] = None,
    as_json: JsonFlag = False,
    **options: Any,
) -> None:
    """Find the optimal policy of an MDP, by default for the average reward, and analyse it."""
    from sortes.core import jit
    from sortes.core.settings import read_value
    from sortes.envs.mdp.grid import Grid
    from sortes.planning.report import SolutionReport
    from sortes.planning.solve import horizon_of, solve

    if plot is not None:
        from sortes.core.figures import check_path

        check_path(plot)
    env = _environment(model, options)
    mdp = env.mdp.restarted() if restart else env.mdp
    horizon = horizon_of(env, horizon)
    if discount is None and horizon is None and not restart and mdp.ends.any():
        typer.echo("This model has ends: for its total use --discount 1, or --restart.", err=True)
    values = None if terminal is None else read_value("terminal", terminal, list[float])
    with jit.small_kernels_interpreted():
        solution = solve(
            mdp, discount=discount, horizon=horizon, terminal=values, tolerance=tolerance
        )
        report = SolutionReport.create(solution, full=full)
        if plot is not None:
            report.plot(plot, env.floor() if isinstance(env, Grid) else None)
        show(report, as_json)


def _environment(model: str, options: dict[str, Any]) -> Any:
    from sortes.cli.options.problems import is_data_file
    from sortes.core.errors import InputError, option
    from sortes.envs.mdp.tabular import Tabular, TabularEnvironment
    from sortes.envs.registry import ENVIRONMENTS
    from sortes.planning.model.mdp import MDP

    given = {name: value for name, value in options.items() if value}
    if is_data_file(model):
        return Tabular(MDP.read(model, **given))
    if given:
        raise InputError(
            f"{option(next(iter(given)))} is an option for a file, and {model} is not one"
        )
    env = ENVIRONMENTS.resolve(model, allow_files=True)
    if not isinstance(env, TabularEnvironment):
        raise InputError(f"{env.name} is not an MDP with a table of transitions")
    return env

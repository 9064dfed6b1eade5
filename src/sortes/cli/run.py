"""`sortes run`: the main job."""

from contextlib import ExitStack
from typing import Annotated, Any

import typer

from sortes.cli.options.models import model_options
from sortes.cli.options.tables import column_option
from sortes.cli.output import JsonFlag, count_option, show, with_options

_DEFAULT_AGENTS = {
    "bandit": ["thompson", "ucb1"],
    "contextual bandit": ["thompson", "linucb"],
    "assortment": ["mnl-thompson", "mnl-ucb"],
    "continuing MDP": ["opsrl", "psrl"],
    "episodic MDP": ["opsrl", "psrl"],
    "contextual MDP": ["contextual-psrl", "psrl"],
}
# psrl draws a whole model after each first visit, which on a larger one would take too long.
_LARGEST_FOR_PSRL = 20_000
_STUDY_KEYS = ("steps", "runs", "seed", "batch", "fast_forward", "checkpoints", "workers", "resume")


def _text(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


@with_options(model_options)
def command(
    context: typer.Context,
    problem: Annotated[
        str,
        typer.Argument(
            metavar="PROBLEM",
            help="A spec such as riverswim:states=6, a table, a model (.npz) or a study (.toml).",
        ),
    ],
    agents: Annotated[
        list[str] | None, _text("--agent", "SPEC", "An agent, or mine.py:MyAgent; may be repeated.")
    ] = None,
    steps: Annotated[int | None, count_option("--steps", help="Steps a run [10000].")] = None,
    runs: Annotated[int | None, count_option("--runs", help="Runs an agent [100].")] = None,
    seed: Annotated[int | None, count_option("--seed", help="The seed of all runs [0].")] = None,
    plot: Annotated[str | None, _text("--plot", "FILE", "Draw to a .png, .pdf or .svg.")] = None,
    save: Annotated[
        list[str] | None, _text("--save", "FILE", "Write every run to .npz, .csv or .json.")
    ] = None,
    as_json: JsonFlag = False,
    realized: Annotated[
        bool | None, typer.Option("--realized", help="Count regret by the rewards received.")
    ] = None,
    batch: Annotated[int | None, count_option("--batch", help="Feedback every N rounds.")] = None,
    fast_forward: Annotated[
        bool | None, typer.Option(help="Skip rounds where that is exact [on].")
    ] = None,
    checkpoints: Annotated[
        int | None, count_option("--checkpoints", help="Record regret at N even intervals.")
    ] = None,
    workers: Annotated[int | None, count_option("--workers", help="Threads [one a core].")] = None,
    scheduler: Annotated[str | None, _text("--scheduler", "ADDRESS", "Use a Dask cluster.")] = None,
    resume: Annotated[
        str | None, _text("--resume", "FOLDER", "Keep finished runs here, and reuse them.")
    ] = None,
    horizon: Annotated[
        int | None, count_option("--horizon", help="Play an MDP in episodes of N steps.")
    ] = None,
    noise: Annotated[str | None, _text("--noise", "bernoulli", "Make an MDP pay 0 or 1.")] = None,
    arm: Annotated[str | None, column_option("arms")] = None,
    trials: Annotated[str | None, column_option("trials")] = None,
    successes: Annotated[str | None, column_option("successes")] = None,
    count: Annotated[str | None, column_option("how often each row's event happened")] = None,
    pool: Annotated[
        bool | None, typer.Option("--pool", help="Add up all the rows of each arm.")
    ] = None,
    label: Annotated[str | None, column_option("labels, to run a contextual bandit")] = None,
    **_: Any,
) -> None:
    """Run agents on a problem and show their regret. `sortes list` names both."""
    import sortes
    from sortes.cli.options.problems import open_problem
    from sortes.cli.study_file import read_study
    from sortes.core import checks

    options = {key: value for key, value in context.params.items() if value not in (None, (), [])}
    del options["as_json"]
    if problem.lower().endswith(".toml"):
        del options["problem"]
        options = read_study(problem, set(context.params) - {"as_json", "scheduler"}) | options
    options.pop("scheduler", None)
    plot, save = options.pop("plot", None), options.pop("save", [])
    _check_outputs(plot, save)
    realized = checks.flag("realized", options.pop("realized", False))
    agents = options.pop("agents", None)
    study = {key: options.pop(key) for key in _STUDY_KEYS if key in options}
    env, title = open_problem(options.pop("problem"), options)

    with ExitStack() as stack:
        executor = None if scheduler is None else stack.enter_context(_connect(scheduler))
        players = agents or _default_agents(env.problem(1))
        comparison = sortes.compare(env, players, executor=executor, title=title, **study)
    show(comparison.summary(realized=realized), as_json)
    for path in save:
        comparison.save(path)
    if plot is not None:
        comparison.plot(plot, realized=realized)


def _default_agents(problem: Any) -> list[str]:
    agents = _DEFAULT_AGENTS[problem.kind]
    if agents[0] == "opsrl" and problem.states**2 * problem.actions > _LARGEST_FOR_PSRL:
        return ["opsrl", "q-learning"]
    return agents


def _check_outputs(plot: str | None, save: list[str]) -> None:
    from sortes.study.results import io

    for path in save:
        io.check_path(path)
    if plot is not None:
        from sortes.core import figures

        figures.check_path(plot)


def _connect(address: str) -> Any:
    from sortes.core.errors import InputError, import_extra

    distributed = import_extra("distributed", "dask")
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error

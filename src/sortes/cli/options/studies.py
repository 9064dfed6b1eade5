"""What `sortes run` and `sortes sweep` share: their options, and what they do with a result."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from sortes.cli.output import JsonFlag, count_option, show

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
_STUDY_KEYS = (
    *("steps", "runs", "seed", "batch", "delay"),
    *("fast_forward", "checkpoints", "workers", "resume"),
)
_NOT_IN_FILES = ("as_json", "scheduler")


def text_option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


AgentsOption = Annotated[
    list[str] | None,
    text_option("--agent", "SPEC", "An agent, or mine.py:MyAgent; may be repeated."),
]


def study_options(
    *,
    agents: AgentsOption = None,
    steps: Annotated[int | None, count_option("--steps", help="Steps per run [10000].")] = None,
    runs: Annotated[int | None, count_option("--runs", help="Runs per agent [100].")] = None,
    seed: Annotated[int | None, count_option("--seed", help="The seed of all runs [0].")] = None,
    plot: Annotated[
        str | None, text_option("--plot", "FILE", "Draw to .png, .pdf or .svg.")
    ] = None,
    size: Annotated[str | None, text_option("--size", "WxH", "The plot's size in inches.")] = None,
    save: Annotated[
        list[str] | None,
        text_option("--save", "FILE", "Runs to .npz, .csv or .json; the table to .tex or .md."),
    ] = None,
    as_json: JsonFlag = False,
    realized: Annotated[
        bool | None, typer.Option("--realized", help="Count regret by the rewards received.")
    ] = None,
    batch: Annotated[int | None, count_option("--batch", help="Feedback every N rounds.")] = None,
    delay: Annotated[
        int | None, count_option("--delay", help="Rewards come N rounds late.")
    ] = None,
    fast_forward: Annotated[
        bool | None, typer.Option(help="Skip steps where that is exact [on].")
    ] = None,
    checkpoints: Annotated[
        int | None, count_option("--checkpoints", help="Record regret at N even intervals.")
    ] = None,
    workers: Annotated[int | None, count_option("--workers", help="Threads [one a core].")] = None,
    scheduler: Annotated[
        str | None, text_option("--scheduler", "ADDRESS", "Use a Dask cluster.")
    ] = None,
    resume: Annotated[
        str | None, text_option("--resume", "FOLDER", "Keep finished runs here, and reuse them.")
    ] = None,
    horizon: Annotated[
        int | None, count_option("--horizon", help="Play an MDP in episodes of N steps.")
    ] = None,
    noise: Annotated[
        str | None, text_option("--noise", "bernoulli", "Make an MDP pay 0 or 1.")
    ] = None,
) -> None:
    """A template for `with_options`."""


class StudyCommand:
    """The options given, over those of a study file. What is left in `options` is the problem's."""

    def __init__(self, params: dict[str, Any], key: str, study_file: str | None) -> None:
        from sortes.cli.study_file import read_study
        from sortes.core import checks

        options = {name: value for name, value in params.items() if value not in (None, (), [])}
        self._as_json, self._scheduler = (options.pop(name, None) for name in _NOT_IN_FILES)
        if study_file is not None:
            del options[key]
            options = read_study(study_file, set(params).difference(_NOT_IN_FILES), key) | options
        self.options, self.agents = options, options.pop("agents", None)
        self.realized = checks.flag("realized", options.pop("realized", False))
        self._plot, self._size = options.pop("plot", None), options.pop("size", None)
        self._save = options.pop("save", [])
        self._study = {name: options.pop(name) for name in _STUDY_KEYS if name in options}
        _check_outputs(self._plot, self._size, self._save)

    def run(
        self, call: Callable[..., Any], problems: Any, envs: Collection[Any], **options: Any
    ) -> Any:
        with _executor(self._scheduler) as executor:
            agents = self.agents or default_agents([env.problem(1) for env in envs])
            return call(problems, agents, executor=executor, **self._study, **options)

    def report(self, study: Any, summary: Any, **plot_options: Any) -> None:
        show(summary, bool(self._as_json))
        for path in self._save:
            study.save(path, realized=self.realized)
        if self._plot is not None:
            study.plot(self._plot, realized=self.realized, size=self._size, **plot_options)


def default_agents(problems: list[Any]) -> list[str]:
    agents = _DEFAULT_AGENTS[problems[0].kind]
    sizes = (getattr(p, "states", 0) ** 2 * getattr(p, "actions", 0) for p in problems)
    return (
        ["opsrl", "q-learning"]
        if agents[0] == "opsrl" and max(sizes) > _LARGEST_FOR_PSRL
        else agents
    )


def _check_outputs(plot: str | None, size: str | None, save: list[str]) -> None:
    from sortes.study.results import io

    for path in save:
        io.check_path(path)
    if plot is not None:
        from sortes.core import figures

        figures.check_path(plot)
        if size is not None:
            figures.check_size(size)


@contextmanager
def _executor(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    from sortes.core.errors import InputError, import_extra

    distributed = import_extra("distributed", "dask")
    # Dask logs a traceback for each connection that it loses, and the study says so itself.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client

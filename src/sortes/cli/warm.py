"""`sortes warm`: compile ahead of time, as for a container image."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from sortes.cli.options.studies import AgentsOption, default_agents
from sortes.cli.output import count_option

# Compiled code depends on the types of the states, not on their sizes.
_USUAL_PROBLEMS = (
    *("bernoulli:means=0.5,0.4", "gaussian:means=1,0", "linear", "logistic", "random-assortment"),
    *("riverswim", "riverswim:horizon=20"),
)
# Long runs are fast-forwarded, by other code.
_STEPS = (100, 10**12)
# So many let an experiment compare its arms.
_VISITORS = 200


def command(
    problems: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PROBLEM]...", help="Compile only the studies of these problems."),
    ] = None,
    agents: AgentsOption = None,
    workers: Annotated[
        int | None, count_option("--workers", help="Processes [one a core].")
    ] = None,
) -> None:
    """Fill the compile cache. By default, for the default agents, the classes and `solve`."""
    from sortes.cli.options.problems import open_problem
    from sortes.core import jit
    from sortes.core.errors import InputError
    from sortes.study.simulation import core_count, labelled_agents
    from sortes.study.warm import compile_studies

    cores = core_count(workers)
    if (folder := jit.cache_folder()) is None:
        raise InputError("no folder for the compile cache can be written; set NUMBA_CACHE_DIR")
    pairs = []
    for env in [open_problem(source, {})[0] for source in problems or _USUAL_PROBLEMS]:
        problem = env.problem(1)
        for agent in labelled_agents(agents or default_agents([problem])).values():
            if problems or not set(problem.kinds).isdisjoint(agent.kinds):
                pairs.append((env, agent))
    if not pairs:
        raise InputError("name a problem that these agents play")
    compile_studies(pairs, _STEPS, cores)
    if not (problems or agents):
        _use_the_other_calls()
        _run_experiments()
    print(f"Compiled code is in {folder}")


def _use_the_other_calls() -> None:
    import sortes
    from sortes.planning.report import SolutionReport

    for rewards in ("binary", "real"):
        bandit: Any = sortes.Bandit(3, rewards=rewards, seed=0)
        bandit.update(bandit.choose(), 1)
        bandit.update_many(bandit.choose_many(2), [0, 1])
        bandit.choose(eligible=[0, 1])
        bandit.report()
    contextual: Any = sortes.ContextualBandit(3, seed=0)
    for reward in (0, 1):
        contextual.update(contextual.choose({"x": 1.0}), reward, {"x": 1.0})
    shop: Any = sortes.AssortmentBandit({"a": 1.0, "b": 2.0}, capacity=1, seed=0)
    shop.update(shop.choose(), None)
    learner = sortes.Learner(2, 2, seed=0)
    learner.update(0, learner.act(0), 1.0, 1)
    learner.report()
    # It is large enough to need every solver and graph search.
    grid = sortes.envs.Grid(size=10, rooms=1)
    grid.start(1)
    SolutionReport.create(sortes.solve(grid)).to_dict()
    sortes.solve(grid, horizon=3)


def _run_experiments() -> None:
    import sortes

    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder) / "warm.db"
        for rewards in ("binary", "real"):
            with sortes.Experiment.create(store, rewards, arms=["A", "B"], rewards=rewards) as test:
                for visitor in range(_VISITORS):
                    test.reward(test.decide().id, int(visitor % 3 == 0))
                test.report()

"""Telling the author of an agent what is wrong with it."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import sortes
from sortes.agents.registry import AGENTS
from sortes.core.errors import InputError
from sortes.core.jit import tree
from sortes.envs.registry import as_environment
from sortes.interfaces.base import (
    ASSORTMENT,
    BANDIT,
    CONTEXTUAL_BANDIT,
    CONTEXTUAL_MDP,
    CONTINUING,
    EPISODIC,
    Agent,
    Environment,
)
from sortes.numerics.random.rng import Rng
from sortes.study.engine.job import Job, is_plain
from sortes.study.simulation import simulate

# A small problem of each kind, on which any learner soon does better than at first.
SMOKE_PROBLEMS = {
    BANDIT: "bernoulli:means=0.1,0.9,0.2",
    CONTEXTUAL_BANDIT: "logistic:arms=3:features=2",
    ASSORTMENT: "assortment:weights=0.02,0.9,0.02,0.8:revenues=1,0.6,0.9,0.5:capacity=2",
    CONTINUING: "riverswim:states=3",
    EPISODIC: "riverswim:states=3:horizon=8",
    CONTEXTUAL_MDP: "tidal-river:states=3",
}
_INTERPRETED_STEPS, _COMPILED_STEPS = 30, 1000
_LIBRARIES = str(Path(sortes.__file__).parent), *map(sysconfig.get_path, ("stdlib", "purelib"))


def check_agent(agent: Agent | str, env: Environment | str | None = None) -> None:
    """Raise `InputError`, with the cause, unless the agent is fit to simulate.

    A compiled one must run interpreted too and keep its state finite. Any must take its randomness
    from the stream that it is given. Without `env`, it meets a small problem of each of its kinds.
    """
    resolved = AGENTS.resolve(agent, allow_files=True)
    if env is None and not (resolved.kinds and set(resolved.kinds) <= set(SMOKE_PROBLEMS)):
        raise InputError(f"{resolved.name}.kinds must be a tuple of: {', '.join(SMOKE_PROBLEMS)}")
    for spec in [SMOKE_PROBLEMS[kind] for kind in resolved.kinds] if env is None else [env]:
        job = Job(
            as_environment(spec), resolved, np.array([_COMPILED_STEPS]), seed=0, fast_forward=False
        )
        with _blaming(resolved):
            _check_interpreted(job)
            first, second = (simulate(job.env, resolved, _COMPILED_STEPS, 4, 0) for _ in range(2))
        if not np.array_equal(first.visits, second.visits):
            raise InputError(
                f"{resolved.name} gave two results for one seed; "
                "draw only from the rng that its methods are given"
            )


def _check_interpreted(job: Job) -> None:
    problem = job.problem()
    states = job.states(problem)
    if any(map(is_plain, states)):
        return
    interaction, again = job.fastest(problem, *states), job.start()
    before = dict(tree.leaves(again))
    for path, leaf in tree.leaves(interaction):
        if isinstance(leaf, np.ndarray) and leaf.tobytes() != before[path].tobytes():
            raise InputError(f"start gave two values for {path}; draw at random only in act")
    rng = Rng.from_seed(0)
    with np.errstate(all="ignore"):
        interaction.env.reset(rng)
        interaction.run_steps(_INTERPRETED_STEPS, rng)
    for path, leaf in tree.leaves(interaction):
        if _has_nan(leaf) and not _has_nan(before[path]):
            raise InputError(f"{path} holds NaN after {_INTERPRETED_STEPS} steps")


def _has_nan(leaf: Any) -> bool:
    # Unlike isnan, this works on record arrays too.
    return isinstance(leaf, np.ndarray) and bool((leaf != leaf).any())


@contextmanager
def _blaming(agent: Agent) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        users = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
        if isinstance(error, InputError) and not users:
            raise
        cause = "" if isinstance(error, InputError) else f" with {type(error).__name__}"
        frame = (users or frames)[-1]
        raise InputError(
            f"{agent.name} fails{cause}: {error} ({frame.filename}, line {frame.lineno})"
        ) from error

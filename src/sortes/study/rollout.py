"""One run, step by step, with the agent's state open to view."""

import copy
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import sortes
from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.errors import InputError, option
from sortes.core.jit import tree
from sortes.interfaces.assortment import NOTHING
from sortes.interfaces.base import ASSORTMENT, REGRET, Agent, Environment
from sortes.study.engine.gymnasium import GymnasiumEnvironment, as_problem
from sortes.study.engine.interpreted import PROTOCOLS, InterpretedRun, knows_regret
from sortes.study.engine.job import Job, is_plain


@dataclass(frozen=True, eq=False)
class Step:
    number: int
    """Counted from 1."""
    state: Any
    """The state of an MDP, the context of a contextual bandit, or None."""
    action: Any
    """The action, the arm, or the items offered."""
    reward: float
    next_state: int | None
    regret: float | None
    """The sum of the optimality gaps so far, where the environment knows them."""
    agent: Any = field(repr=False)
    """The agent's state, once it has learned from this step."""


def rollout(
    env: "Environment | sortes.MDP | str",
    agent: Agent | str,
    steps: int = 100,
    seed: int | None = 0,
    *,
    run: int = 0,
    copy: bool = True,
) -> Iterator[Step]:
    """Yield each step of the run that `simulate` has as number `run`, when it does not skip.

    Each step holds a copy of the agent's state. Without `copy`, all hold the one that goes on.
    """
    times = np.array([checks.integer("steps", steps, 1)])
    env, agent = as_problem(env), AGENTS.resolve(agent, allow_files=True)
    if isinstance(env, GymnasiumEnvironment):
        raise InputError(f"{env.spec()} follows no table; step through it with a sortes.Learner")
    job = Job(env, agent, times, checks.seed(seed), fast_forward=False)
    problem = job.problem()
    slot = InterpretedRun(job, problem, *job.states(problem))
    recorder = _Recorder(PROTOCOLS[problem.kind][0])
    slot.wrap_agent = recorder.around
    slot.begin(None, checks.integer("run", run), 1)
    return _steps(job, slot, recorder, checks.flag("copy", copy))


class _Recorder:
    """An agent that remembers the arguments of its last `update`, by their names."""

    def __init__(self, protocol: Any) -> None:
        self._names = list(inspect.signature(protocol.update).parameters)[1:]
        self.seen: dict[str, Any] = {}

    def around(self, agent: Any) -> "_Recorder":
        self._agent = agent
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def update(self, *args: Any) -> None:
        # An environment or an agent may write over its arrays in the next step.
        kept = (arg.copy() if isinstance(arg, np.ndarray) else arg for arg in args)
        self.seen = dict(zip(self._names, kept, strict=True))
        self._agent.update(*args)


def _steps(job: Job, slot: InterpretedRun, recorder: _Recorder, copying: bool) -> Iterator[Step]:
    problem = job.problem()
    has_regret = knows_regret(problem, slot.env)
    for number in range(1, job.steps + 1):
        slot.run_steps(1)
        seen = recorder.seen
        if problem.kind == ASSORTMENT:
            bought = seen["purchase"]
            action, reward = seen["offer"], 0.0 if bought == NOTHING else slot.env.revenues[bought]
        else:
            action, reward = seen.get("action", seen.get("arm")), seen["reward"]
        state, next_state = seen.get("state", seen.get("context")), seen.get("next_state")
        regret = float(slot.tracker.regrets[REGRET]) if has_regret else None
        agent = _snapshot(slot.agent) if copying else slot.agent
        yield Step(number, state, action, float(reward), next_state, regret, agent)


def _snapshot(state: Any) -> Any:
    try:
        return copy.deepcopy(state) if is_plain(state) else tree.copy_of(state)
    except (TypeError, copy.Error) as error:
        raise InputError(
            f"the agent's state cannot be copied ({error}); say {option('copy', False)}"
        ) from error

"""Runs in which the agent or the environment is an ordinary Python object.

The loop and the interaction are the usual ones, interpreted. Whatever in them is a compiled state
keeps its speed and its random draws, behind a proxy.
"""

import copy
import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from sortes.core.errors import InputError, short_repr
from sortes.core.jit import restore, tree
from sortes.core.jit.proxy import Proxy
from sortes.interfaces import assortment, bandit, contextual, contextual_mdp, mdp
from sortes.interfaces.base import (
    ASSORTMENT,
    BANDIT,
    CONTEXTUAL_BANDIT,
    CONTEXTUAL_MDP,
    CONTINUING,
    EPISODIC,
    Agent,
    Problem,
    RegretTracker,
)
from sortes.interfaces.python_rng import PythonRng
from sortes.numerics.random.rng import Rng
from sortes.study.engine.interleaving import RunSlot
from sortes.study.engine.job import Job, Runs, is_plain
from sortes.study.engine.loop import Signals, Work, run_rows

# The methods of the agent's state and of the environment's, for each kind of problem.
PROTOCOLS: dict[str, tuple[type, type]] = {
    BANDIT: (bandit.BanditAgent, bandit.BanditEnvState),
    CONTEXTUAL_BANDIT: (contextual.ContextualAgent, contextual.ContextualEnvState),
    ASSORTMENT: (assortment.AssortmentAgent, assortment.AssortmentEnvState),
    CONTINUING: (mdp.MDPAgent, mdp.MDPEnvState),
    EPISODIC: (mdp.MDPAgent, mdp.MDPEnvState),
    CONTEXTUAL_MDP: (contextual_mdp.ContextualMDPAgent, contextual_mdp.ContextualMDPEnvState),
}


def knows_regret(problem: Problem, env: Any) -> bool:
    """Whether an environment's state can say what an optimal agent would earn."""
    return all(hasattr(env, method) for method in _regret_methods(problem))


class InterpretedRun:
    """The counterpart of `RunSlot`. A plain state is started anew for each run."""

    def __init__(self, job: Job, problem: Problem, agent: Any, env: Any) -> None:
        self._job, self._problem = job, problem
        self._stream = Rng.from_seed(job.seed)
        self.rng = PythonRng(*self._stream)
        self._fresh = agent, env, RegretTracker.create(problem)
        states: list[Any] = [None if is_plain(s) else tree.copy_of(s) for s in self._fresh]
        self.agent, self.env, self.tracker = states
        protocols = PROTOCOLS[problem.kind]
        self._proxies: list[Any] = [
            None if state is None else Proxy(state, protocol, self._stream)
            for state, protocol in zip(states, (*protocols, RegretTracker), strict=True)
        ]
        self.on_progress: Callable[[], None] = lambda: None
        self.wrap_agent: Callable[[Any], Any] = lambda agent: agent

    def begin(self, fresh: None, run: int, runs_left: int) -> int:
        job, problem = self._job, self._problem
        for state, original in zip((self.agent, self.env, self.tracker), self._fresh, strict=True):
            if not is_plain(original):
                restore(state, original)
        self.rng.start_run(run)
        agent, env, tracker = self._proxies
        if agent is None:
            self.agent = _own_copy(job.agent).start(problem)
            agent = _CheckedAgent(
                self.agent, _as_offer if problem.kind == ASSORTMENT else operator.index
            )
        if env is None:
            self.env = job.env.start(job.steps)
            env = self.env if knows_regret(problem, self.env) else _RewardOnly(self.env, problem)
        interaction = job.stepping(problem, self.wrap_agent(agent), env, tracker)
        self._slot = RunSlot(interaction, self.rng)
        interaction.env.reset(self.rng)
        return 1

    def run_steps(self, limit: int) -> int:
        self.on_progress()
        return self._slot.run_steps(limit)

    def record(self, out: Runs, row: int, column: int) -> None:
        self._slot.record(out, row, column)

    def finish(self, out: Runs, row: int) -> None:
        self._slot.finish_bandit(out, row)


class InterpretedWorker:
    def __init__(self, job: Job, problem: Problem, agent: Any, env: Any) -> None:
        self.signals, self._times = Signals.create(), job.times
        self._run = InterpretedRun(job, problem, agent, env)

    def run(self, first_run: int, out: Runs, on_progress: Callable[[], None]) -> None:
        self._run.on_progress = on_progress
        run_rows(Work(self._run, None, self._times, self.signals), first_run, out)


class _CheckedAgent:
    """Compiled code would take the action 0.5 for 0."""

    def __init__(self, agent: Any, as_action: Callable[[Any], Any]) -> None:
        self._agent, self._act, self._as_action = agent, agent.act, as_action
        self.update = agent.update

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def act(self, *args: Any) -> Any:
        action = self._act(*args)
        try:
            return self._as_action(action)
        except TypeError:
            code = getattr(self._act, "__code__", None)
            line = f" ({code.co_filename}, line {code.co_firstlineno})" if code else ""
            raise InputError(f"act must return an int, not {short_repr(action)}{line}") from None


class _RewardOnly:
    """With an optimal reward of 0, the realized regret is minus the reward."""

    def __init__(self, env: Any, problem: Problem) -> None:
        self._env = env
        for method in _regret_methods(problem):
            setattr(self, method, lambda *action: 0.0)

    @functools.cached_property
    def step(self) -> Any:
        return self._env.step

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)


def _own_copy(agent: Agent) -> Agent:
    """Settings may hold a learner, such as another library's, which must not learn across runs."""
    try:
        return copy.deepcopy(agent)
    except TypeError:
        # It holds a file or a connection, which runs can only share.
        return agent


def _regret_methods(problem: Problem) -> tuple[str, str]:
    is_mdp = isinstance(problem, mdp.MDPProblem)
    return ("gap", "optimal_reward") if is_mdp else ("mean", "best_mean")


def _as_offer(items: Any) -> Any:
    return np.array([operator.index(item) for item in items], np.int64)

"""The compiled agent behind a `Learner`, and the counts that it is saved and reported from."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from sortes.core import jit
from sortes.core.errors import InputError
from sortes.interfaces.base import Agent
from sortes.interfaces.capabilities import offers
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.transition_counts import TransitionCounts


class Record(NamedTuple):
    """What one pair has done."""

    state: int
    action: int
    mean_reward: float
    reward_squares: float
    moves: dict[int, float]
    """How often it led to each state."""


class _Core(NamedTuple):
    agent: Any
    counts: TransitionCounts
    rng: Rng


class Engine:
    """It trusts its arguments, and takes no lock."""

    def __init__(self, agent: Agent, problem: MDPProblem, rng: Rng) -> None:
        agent.check_kind(problem)
        self.problem, self._name = problem, agent.name
        self.counts = TransitionCounts.create(problem.states, problem.actions)
        self._core = _Core(agent.start(problem), self.counts, rng)
        self.takes_counts = offers(self._core.agent, "observe")

    @cached_property
    def act(self) -> Any:
        return jit.bind(_act, self._core, 0)

    @cached_property
    def update(self) -> Any:
        return jit.bind(_update, self._core, 0, 0, 0.0, 0)

    @cached_property
    def _observe(self) -> Any:
        return jit.bind(_observe, self._core, 0, 0, 0.0, 0, 0.0, 0.0)

    def require_counts(self, to: str) -> None:
        if not self.takes_counts:
            raise InputError(
                f"a learner that plays {self._name} cannot {to}, as that agent needs more than "
                "counts; opsrl, psrl and tsde can"
            )

    def recall(self, record: Record) -> None:
        state, action, mean, squares, moves = record
        for next_state, times in moves.items():
            self._observe(state, action, mean, next_state, times, squares)
            squares = 0.0

    def records(self) -> Iterator[Record]:
        counts = self.counts
        for pair in counts.visits.nonzero()[0].tolist():
            row = slice(counts.starts[pair], counts.stops[pair])
            moves = zip(counts.next_states[row].tolist(), counts.counts[row].tolist(), strict=True)
            mean, squares = float(counts.reward_means[pair]), float(counts.reward_squares[pair])
            yield Record(*divmod(pair, counts.actions), mean, max(squares, 0.0), dict(moves))


def _act(core: _Core, state: int) -> Any:
    return core.agent.act(state, core.rng)


def _update(core: _Core, state: int, action: int, reward: float, next_state: int) -> None:
    core.counts.update(state * core.counts.actions + action, reward, next_state)
    core.agent.update(state, action, reward, next_state, core.rng)


def _observe(
    core: _Core, state: int, action: int, reward: float, next_state: int, times: float, ssd: float
) -> None:
    core.counts.observe(state * core.counts.actions + action, reward, next_state, times, ssd)
    core.agent.observe(state, action, reward, next_state, times, ssd)

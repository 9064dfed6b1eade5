"""The agent behind a `Learner`, and the counts that it is saved and reported from."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from sortes.core.arrays import Ints
from sortes.core.errors import InputError
from sortes.interfaces.base import Agent
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.online.base import Engine
from sortes.online.learner import kernels, reduction
from sortes.posteriors.mdp.transition_counts import TransitionCounts

END = -1
"""In a `PairCounts`, what lies between one episode and the next."""

# An agent with no `observe` is told each step of a count in turn.
_MAX_REPEATED = 10**9


class PairCounts(NamedTuple):
    """What one state-action pair has done. The state END leads to the episodes' first states."""

    state: int
    action: int
    mean_reward: float
    sum_sq_dev: float
    next_states: dict[int, float]


class LearnerEngine(Engine):
    """`counts` has the steps as they were. The agent is told them as `reduction` describes."""

    def __init__(
        self, agent: Agent, problem: MDPProblem, discount: float | None, episodic: bool, rng: Rng
    ) -> None:
        self.discount, self.episodic = discount, episodic
        # Without a discount these are one state, from which episodes start.
        self._restart, self._end = problem.states, problem.states + (discount is not None)
        problem = reduction.with_extra_states(problem, (discount is not None) + episodic)
        super().__init__(agent, problem, rng)
        self._counts = TransitionCounts.create(problem.states, problem.actions)
        self._steps, self._ends, self._idled = np.zeros(1), np.zeros(1), np.zeros(1)
        self._between_episodes = False
        self._bound = kernels.BoundState(
            self.state, self._counts, problem.allowed(), self._steps, self.rng
        )
        self.whole_state = self.state, self._steps, self._ends, self._idled

    @cached_property
    def act(self) -> Callable[[int], int]:
        return self.bind(kernels.act, self._bound, 0)

    @cached_property
    def update(self) -> Callable[[int, int, float, int], None]:
        """For a step that does not end an episode."""
        if self.discount is not None or self._between_episodes:
            return self.update_reduced
        return self.bind(kernels.update, self._bound, 0, 0, 0.0, 0)

    @property
    def between_episodes(self) -> bool:
        """If so, the next step is the first of an episode."""
        return self._between_episodes

    @between_episodes.setter
    def between_episodes(self, value: bool) -> None:
        self._between_episodes = value
        vars(self).pop("update", None)

    def update_reduced(self, state: int, action: int, reward: float, next_state: int) -> None:
        """For any step. `next_state` may be END."""
        if self._between_episodes:
            self.learn(END, 0, 0.0, state, 1.0, 0.0)
        self.learn(state, action, reward, next_state, 1.0, 0.0)
        if next_state == END:
            self.idle()
        if self._between_episodes != (next_state == END):
            self.between_episodes = next_state == END

    def observe(self, pairs: Iterable[PairCounts], tell: bool = True) -> None:
        """Add counts, and unless the agent knows them already, `tell` them to it."""
        learn = self.learn if tell else self._count
        for state, action, mean, sum_sq_dev, next_states in pairs:
            share = sum_sq_dev
            for next_state, times in next_states.items():
                learn(state, action, mean, next_state, times, share)
                share = 0.0
        if tell:
            self.idle()

    def pairs(self) -> list[PairCounts]:
        counts, (tried,) = self._counts, self._counts.visits.nonzero()
        states, actions = np.divmod(tried, counts.actions)
        lengths = counts.stops[tried] - counts.starts[tried]
        outcomes = np.repeat(counts.stops[tried] - lengths.cumsum(), lengths)
        outcomes += np.arange(outcomes.size)
        next_states = zip(
            self._named(counts.next_states[outcomes]), counts.counts[outcomes].tolist(), strict=True
        )
        return list(
            map(
                PairCounts, self._named(states), actions.tolist(),
                counts.reward_means[tried].tolist(), counts.reward_squares[tried].clip(0).tolist(),
                [dict(islice(next_states, length)) for length in lengths.tolist()],
            )
        )  # fmt: skip

    def _named(self, states: Ints) -> list[int]:
        named: list[int] = np.where(states == self._end, END, states.astype(np.int64)).tolist()
        return named

    def _count(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        times: float,
        sum_sq_dev: float,
    ) -> float:
        """Returns the pair's visits."""
        pair = self._index(state) * self._counts.actions + action
        return self._count_pair(pair, reward, self._index(next_state), times, sum_sq_dev)

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        times: float,
        sum_sq_dev: float,
    ) -> None:
        visits = self._count(state, action, reward, next_state, times, sum_sq_dev)
        if state == END:
            self._tell(self._restart, 0, 0.0, next_state, times)
            return
        self._steps[0] += times
        going_on = times
        if self.discount is not None:
            cut = reduction.restarts(visits, self.discount)
            cut -= reduction.restarts(visits - times, self.discount)
            going_on = max(times - cut, 0.0)
            self._tell(state, action, reward, self._restart, cut, 0.0 if going_on else sum_sq_dev)
            if next_state != END:
                self._tell(self._restart, 0, 0.0, next_state, cut)
        self._tell(state, action, reward, self._index(next_state), going_on, sum_sq_dev)
        if next_state == END:
            self._ends[0] += going_on
            if self.discount is not None:
                self._tell(self._end, 0, 0.0, self._restart, going_on)

    def idle(self) -> None:
        """Bring the steps in the state that ends episodes up to date, after `learn`."""
        if not self.episodic:
            return
        due = reduction.idle_steps(self._steps.item(), self._ends.item(), self.discount)
        self._tell(self._end, 0, 0.0, self._end, due - self._idled.item())
        self._idled[0] = due

    def _tell(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        times: float,
        sum_sq_dev: float = 0.0,
    ) -> None:
        if times <= 0:
            return
        if (times > 1 or sum_sq_dev) and self.offers("observe"):
            self._observe(state, action, reward, next_state, float(times), sum_sq_dev)
        elif times > _MAX_REPEATED:
            raise InputError(f"{self.name} learns step by step, and {times:,.0f} are too many")
        else:
            self._repeat(state, action, reward, next_state, int(times))

    def _index(self, state: int) -> int:
        return self._end if state == END else state

    @cached_property
    def _count_pair(self) -> Callable[..., float]:
        return self.bind(kernels.count, self._counts, 0, 0.0, 0, 0.0, 0.0)

    @cached_property
    def _observe(self) -> Callable[..., Any]:
        return self.bind(kernels.observe, self._bound, 0, 0, 0.0, 0, 0.0, 0.0)

    @cached_property
    def _repeat(self) -> Callable[..., Any]:
        return self.bind(kernels.repeat, self._bound, 0, 0, 0.0, 0, 0)

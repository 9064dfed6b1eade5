"""What every kind of problem has in common."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Settings
from sortes.numerics.random.rng import Rng

BANDIT, CONTEXTUAL_BANDIT, ASSORTMENT = "bandit", "contextual bandit", "assortment"
CONTINUING, EPISODIC, CONTEXTUAL_MDP = "continuing MDP", "episodic MDP", "contextual MDP"

# The most steps that an interaction runs before the simulator looks for Ctrl-C.
STRIDE = 128
REGRET, REALIZED_REGRET = 0, 1
# With more arms, their totals and means would be most of a result.
MAX_ARMS_WITH_TOTALS = 10_000


@compiled
class RegretTracker(NamedTuple):
    """The score of one run."""

    regrets: Floats
    visits: Ints
    totals: Floats
    """The rewards of each arm of a bandit; empty for other problems."""
    lowest_reward: float
    highest_reward: float

    @classmethod
    def create(cls, problem: "Problem") -> Self:
        visits = np.zeros(math.prod(problem.visits_shape), np.int64)
        totals = np.zeros(cls.arms_with_totals(problem))
        return cls(np.zeros(2), visits, totals, *map(float, problem.reward_range))

    @staticmethod
    def arms_with_totals(problem: "Problem") -> int:
        arms = problem.visits_shape[0] if problem.kind == BANDIT else 0
        return arms if arms <= MAX_ARMS_WITH_TOTALS else 0

    def record(self, cell: int, gap: float, optimal_reward: float, reward: float) -> None:
        """Count a step in `visits[cell]`, in which an optimal agent earns `optimal_reward`."""
        if not self.lowest_reward <= reward <= self.highest_reward:
            raise InputError("the environment paid a reward that is NaN or outside its range")
        self.record_many(cell, 1, gap, optimal_reward, reward)

    def record_many(
        self, cell: int, steps: int, gap: float, optimal_reward: float, total: float
    ) -> None:
        self.visits[cell] += steps
        if self.totals.size:
            self.totals[cell] += total
        self.regrets[REGRET] += steps * gap
        self.regrets[REALIZED_REGRET] += steps * optimal_reward - total


class EnvState(Protocol):
    def reset(self, rng: Rng) -> None:
        """Begin a run, and draw whatever is new in each."""


class Interaction(Protocol):
    """An agent's state and an environment's, joined by the rules of their kind."""

    @property
    def env(self) -> EnvState: ...
    @property
    def tracker(self) -> RegretTracker: ...

    def run_steps(self, limit: int, rng: Rng) -> int:
        """Run up to `limit` steps, in a moment, and return how many."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem(ABC):
    """All that an agent is told before it starts."""

    agent_methods: ClassVar[tuple[str, ...]] = ("act", "update")

    reward_range: tuple[float, float] = (0.0, 1.0)
    steps: int | None = None
    """The length of the run; None in a program, where it is open."""

    @property
    @abstractmethod
    def kind(self) -> str:
        """Such as "bandit" or "continuing MDP"."""

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds that it can be played as."""
        return (self.kind,)

    @property
    @abstractmethod
    def visits_shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def interaction(self, agent: Any, env: Any, tracker: RegretTracker) -> Interaction: ...

    def require_unit_rewards(self, agent: str) -> None:
        low, high = self.reward_range
        if low < 0 or high > 1:
            raise InputError(
                f"{agent} needs rewards in [0, 1], and these range over [{low:g}, {high:g}]; "
                "try thompson"
            )


@dataclass(frozen=True)
class Agent(Settings, ABC):
    """The settings of an algorithm, which start a state for a given problem."""

    kinds: ClassVar[tuple[str, ...]] = (BANDIT,)
    """The kinds of problem that it plays."""

    @property
    def knows_rewards(self) -> bool:
        """Whether it asks to be told an MDP's mean rewards, by a setting `known_rewards`."""
        return bool(getattr(self, "known_rewards", False))

    def display_name(self) -> str | None:
        """What tables and plots call it, where its spec alone would mislead."""
        return None

    @abstractmethod
    def start(self, problem: Any) -> Any:
        """A new state. The same problem must give the same state: randomness belongs in `act`."""

    def check_kind(self, problem: Problem) -> None:
        if set(problem.kinds).isdisjoint(self.kinds):
            raise InputError(
                f"{self.name} is for {' and '.join(self.kinds)} problems, not {problem.kind} ones"
            )


@dataclass(frozen=True)
class Environment(Settings, ABC):
    """The settings of a problem, which start a state."""

    @abstractmethod
    def problem(self, steps: int) -> Problem:
        """What an agent may know about a run of this length."""

    @abstractmethod
    def start(self, steps: int) -> Any:
        """A new state, the same at every call: randomness belongs in its `reset` and `step`."""

    def mean_rewards(self) -> Floats:
        """The (states, actions) mean rewards, for an agent that `knows_rewards`."""
        raise InputError(f"{self.name} cannot tell an agent its mean rewards")

    def lai_robbins(self) -> float | None:
        """The least regret per unit of ln T that a sound agent can have, where that is defined."""
        return None

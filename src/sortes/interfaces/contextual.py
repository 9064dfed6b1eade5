"""The contextual bandit: see some features, pull an arm, see a reward.

A context is a matrix. Either it has one row, to which each arm responds in its own way, or it
has a row for each arm, and one function of the row gives every arm's mean.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditEnvState, pull
from sortes.interfaces.base import CONTEXTUAL_BANDIT, Interaction, Problem, RegretTracker
from sortes.numerics.random.rng import Rng

MAX_FEATURES = 2048
# Further levels of a category get no column of their own.
MAX_LEVELS = 256
# Products of the squares of two such features stay finite.
LARGEST_FEATURE = 1e50
# A report averages over the contexts of this many updates.
RECENT = 128
_MAX_BYTES = 2 * 2**30


class ContextualAgent(Protocol):
    def act(self, context: Floats, rng: Rng) -> int: ...
    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None: ...


class ContextualEnvState(BanditEnvState, Protocol):
    def next_context(self, rng: Rng) -> Floats:
        """Begin a round. The means are those of this context until the next call."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ContextualProblem(Problem):
    arms: int
    features: int
    shared: bool = False
    """Whether a context has a row for each arm."""
    binary: bool = False
    """Whether every reward is 0 or 1."""

    @property
    def kind(self) -> str:
        return CONTEXTUAL_BANDIT

    @property
    def visits_shape(self) -> tuple[int, ...]:
        return (self.arms,)

    @property
    def models(self) -> int:
        """How many functions of a row there are to learn."""
        return 1 if self.shared else self.arms

    def interaction(
        self, agent: ContextualAgent, env: ContextualEnvState, tracker: RegretTracker
    ) -> Interaction:
        return ContextualInteraction(agent, env, tracker)

    def require_memory(self, agent: str, floats_per_model: int) -> None:
        needed = 8 * self.models * floats_per_model
        if needed > _MAX_BYTES:
            raise InputError(
                f"{agent} would need {needed / 2**30:,.1f} GB for {self.arms:,} arms and "
                f"{self.features:,} features, and the limit is {_MAX_BYTES // 2**30} GB; "
                "use fewer, or give the arms features so that they share one model"
            )


@compiled
class ContextualInteraction(NamedTuple):
    agent: ContextualAgent
    env: ContextualEnvState
    tracker: RegretTracker

    def run_steps(self, limit: int, rng: Rng) -> int:
        context = self.env.next_context(rng)
        arm = self.agent.act(context, rng)
        self.agent.update(arm, pull(self.env, self.tracker, arm, rng), context, rng)
        return 1

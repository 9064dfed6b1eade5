"""What the agents of one reward model share: their settings, and their capabilities."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Protocol, TypeVar

from sortes.agents.contextual.common.reward_model import RewardModel, apply_rule
from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.settings import Range
from sortes.interfaces.base import CONTEXTUAL_BANDIT, Agent
from sortes.interfaces.capabilities import Draws
from sortes.numerics.random.rng import Rng
from sortes.posteriors.regression.scores import ScoreRule
from sortes.posteriors.regression.standardizer import Stored

T = TypeVar("T", bound=type)


@dataclass(frozen=True)
class ContextualThompson(Agent):
    """The settings that the contextual posterior samplers have in common."""

    kinds: ClassVar[tuple[str, ...]] = (CONTEXTUAL_BANDIT,)

    spread: Annotated[float, Range(1e-6, 1e6)] = 1.0
    """The standard deviation of a draw, as a multiple of the posterior's."""
    half_life: Annotated[float | None, Range(1, checks.MAX_COUNT)] = None
    """The number of rounds after which an observation counts half."""


class _Capabilities(Protocol):
    """See `interfaces.capabilities`."""

    model: RewardModel

    def rule(self) -> ScoreRule: ...

    def admit(self, arm: int, row: Floats) -> Floats:
        self.model.history.record(arm, row)
        return self.model.history.latest

    def learn(self, arm: int, reward: float) -> None:
        history = self.model.history
        self.model.posterior.update(history.model(arm), reward, history.latest)

    def predict(self, context: Floats, means: Floats, sds: Floats) -> None:
        self.model.predict(context, means, sds)

    def to_reward(self, score: float) -> float:
        return self.model.posterior.to_reward(score)

    def draws(self, context: Floats, draws: Draws) -> None:
        apply_rule(self.rule(), draws.means, draws.sds)

    def loadings(self, context: Floats) -> Floats | None:
        return self.model.loadings(context)

    def choose_batch(self, rows: Floats, eligible: Bools, rng: Rng) -> Ints | None:
        return self.model.argmax_batch(self.rule(), rows, eligible, rng)

    def stored(self) -> Stored:
        return self.model.history.stored() | self.model.posterior.stored()

    def rebuild(self) -> None:
        self.model.posterior.restore()


def with_capabilities(state: T) -> T:
    """Add those methods to a state with a `model` and a `rule`. A NamedTuple cannot inherit."""
    for name, method in vars(_Capabilities).items():
        if not (name.startswith("_") or hasattr(state, name)):
            setattr(state, name, method)
    return state

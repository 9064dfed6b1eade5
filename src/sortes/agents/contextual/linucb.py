"""LinUCB (Li, Chu, Langford and Schapire, 2010).

It plays the largest x′θ + α√(x′B⁻¹x), with B = I + Σxx′ and θ = B⁻¹Σxr, on the features as they
are given. A variant that the same authors analyse has regret of order √(dT).
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.common.reward_model import RewardModel
from sortes.agents.contextual.common.single_model import with_capabilities
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import CONTEXTUAL_BANDIT, Agent
from sortes.interfaces.contextual import ContextualProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.regression.linear import TEXTBOOK, LinearPosterior
from sortes.posteriors.regression.scores import ScoreRule


@compiled
@with_capabilities
class LinUCBState(NamedTuple):
    model: RewardModel
    alpha: float

    def rule(self) -> ScoreRule:
        """An arm's score is x′θ + α√(x′B⁻¹x)."""
        return ScoreRule(spread=0.0, optimism=self.alpha)

    def choose(self, context: Floats, eligible: Bools, rng: Rng) -> int:
        return self.model.argmax(self.rule(), context, eligible, rng)

    def act(self, context: Floats, rng: Rng) -> int:
        return self.choose(context, self.model.every_arm, rng)

    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None:
        """B += xx′ and f += xr, so that θ = B⁻¹f."""
        self.model.observe(arm, reward, context)


@dataclass(frozen=True)
class LinUCB(Agent):
    """Ridge regression for each arm, plus `alpha` times the width of its estimate."""

    name: ClassVar[str] = "linucb"
    kinds: ClassVar[tuple[str, ...]] = (CONTEXTUAL_BANDIT,)

    alpha: Annotated[float, Range(0, 1e50)] = 1.0

    def start(self, problem: ContextualProblem) -> LinUCBState:
        problem.require_memory(self.name, LinearPosterior.floats_per_model(problem.features))
        posterior = LinearPosterior.create(TEXTBOOK, problem.models, problem.features, None)
        return LinUCBState(RewardModel.create(posterior, History.create(problem)), self.alpha)

"""Thompson sampling for linear rewards (Agrawal and Goyal, 2013).

The paper draws θ from N(B⁻¹Σxr, v²B⁻¹), with B = I + Σxx′, and proves regret of order d^(3/2)√T
for a large v. `noise=v` is exactly that. `prior_sd=σ` makes the prior N(0, σ²I) in place of
N(0, v²I), so that B = (v/σ)²I + Σxx′. With neither, the noise and the prior are learned, features
are standardised and there is an intercept, which the guarantee does not cover.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.common.reward_model import RewardModel
from sortes.agents.contextual.common.single_model import ContextualThompson, with_capabilities
from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.contextual import ContextualProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.regression.linear import GAUSSIAN, TEXTBOOK, LinearPosterior
from sortes.posteriors.regression.scores import ScoreRule

_MAX_RATIO = 1e40


@compiled
@with_capabilities
class LinearThompsonState(NamedTuple):
    model: RewardModel
    v: float

    def rule(self) -> ScoreRule:
        """An arm's score is x′θ, for a draw of θ from N(B⁻¹f, v²B⁻¹)."""
        return ScoreRule(spread=self.v, optimism=0.0)

    def choose(self, context: Floats, eligible: Bools, rng: Rng) -> int:
        return self.model.argmax(self.rule(), context, eligible, rng)

    def act(self, context: Floats, rng: Rng) -> int:
        return self.choose(context, self.model.every_arm, rng)

    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None:
        """B += xx′ and f += xr."""
        self.model.observe(arm, reward, context)


@dataclass(frozen=True)
class LinearThompson(ContextualThompson):
    """Thompson sampling with a Bayesian linear regression for each arm."""

    noise: Annotated[float | None, Range(1e-50, 1e50)] = None
    """The standard deviation of the rewards' noise."""
    prior_sd: Annotated[float | None, Range(1e-50, 1e50)] = None
    """The prior standard deviation of each coefficient. It needs `noise`, and defaults to it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.prior_sd and self.noise is None:
            raise InputError("prior_sd needs noise too; without either, both are learned")
        if not 1 / _MAX_RATIO <= self._prior_over_noise() <= _MAX_RATIO:
            raise InputError(f"prior_sd must be within a factor of {_MAX_RATIO:g} of noise")

    def start(self, problem: ContextualProblem) -> LinearThompsonState:
        problem.require_memory(self.name, LinearPosterior.floats_per_model(problem.features))
        form, variance = GAUSSIAN if self.noise is None else TEXTBOOK, self._prior_over_noise() ** 2
        posterior = LinearPosterior.create(
            form, problem.models, problem.features, self.half_life, variance
        )
        model = RewardModel.create(posterior, History.create(problem))
        return LinearThompsonState(model, self.spread * (self.noise or 1.0))

    def _prior_over_noise(self) -> float:
        return self.prior_sd / self.noise if self.prior_sd and self.noise else 1.0

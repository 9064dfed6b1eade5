"""Thompson sampling for clicks whose log odds are linear (Chapelle and Li, 2011).

The paper keeps a diagonal Laplace approximation under a fixed prior, and gives no guarantee. Ours
keeps the full covariance, by assumed density filtering, and learns the prior.
"""

from dataclasses import dataclass
from typing import NamedTuple

from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.common.reward_model import RewardModel
from sortes.agents.contextual.common.single_model import ContextualThompson, with_capabilities
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.interfaces.contextual import ContextualProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.regression.linear import LOGISTIC, LinearPosterior
from sortes.posteriors.regression.scores import ScoreRule


@compiled
@with_capabilities
class LogisticThompsonState(NamedTuple):
    model: RewardModel
    spread: float

    def rule(self) -> ScoreRule:
        """An arm's score is the log odds x′w, for a draw of w from its Gaussian posterior."""
        return ScoreRule(spread=self.spread, optimism=0.0)

    def choose(self, context: Floats, eligible: Bools, rng: Rng) -> int:
        return self.model.argmax(self.rule(), context, eligible, rng)

    def act(self, context: Floats, rng: Rng) -> int:
        return self.choose(context, self.model.every_arm, rng)

    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None:
        """Move the posterior to the Gaussian nearest to what Bayes' rule gives."""
        self.model.observe(arm, reward, context)


@dataclass(frozen=True)
class LogisticThompson(ContextualThompson):
    """Thompson sampling with a Bayesian logistic regression for each arm."""

    def start(self, problem: ContextualProblem) -> LogisticThompsonState:
        problem.require_unit_rewards(self.name)
        problem.require_memory(self.name, LinearPosterior.floats_per_model(problem.features))
        posterior = LinearPosterior.create(
            LOGISTIC, problem.models, problem.features, self.half_life
        )
        return LogisticThompsonState(
            RewardModel.create(posterior, History.create(problem)), self.spread
        )

"""Thompson sampling for clicks whose log odds are linear (Chapelle and Li, 2011).

The paper keeps a diagonal Laplace approximation under a fixed prior, and gives no guarantee. Ours
keeps the full covariance, by assumed density filtering, and learns the prior.
"""

from dataclasses import dataclass

from sortes.agents.contextual.common.rule import Rule
from sortes.agents.contextual.common.scoring import ContextualThompson, Sampling
from sortes.interfaces.contextual import ContextualProblem
from sortes.posteriors.regression.linear import LOGISTIC, Linear


@dataclass(frozen=True)
class LogisticThompson(ContextualThompson):
    """Thompson sampling with a Bayesian logistic regression for each arm."""

    def start(self, problem: ContextualProblem) -> Sampling:
        problem.require_unit_rewards(self.name)
        problem.require_room(self.name, Linear.floats_a_model(problem.features))
        posterior = Linear.fresh(LOGISTIC, problem.models, problem.features, self.half_life)
        return Sampling.of(posterior, problem, Rule(self.spread))

"""Thompson sampling for linear rewards (Agrawal and Goyal, 2013).

The paper draws slopes from N(B⁻¹Σxr, v²B⁻¹), with B = I + Σxx′, and proves regret of order
d^(3/2)√T for a large v. `noise=v` is exactly that. Left out, the noise and the prior are learned,
features are standardised and there is an intercept, which the guarantee does not cover.
"""

from dataclasses import dataclass

from sortes.agents.contextual.common.rule import Rule
from sortes.agents.contextual.common.scoring import ContextualThompson, Sampling
from sortes.core import checks
from sortes.interfaces.contextual import ContextualProblem
from sortes.posteriors.regression.linear import GAUSSIAN, TEXTBOOK, Linear


@dataclass(frozen=True)
class LinearThompson(ContextualThompson):
    """Thompson sampling with a Bayesian linear regression for each arm."""

    noise: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.noise is not None:
            self._set_validated(noise=checks.number("noise", self.noise, 1e-50, 1e50))

    def start(self, problem: ContextualProblem) -> Sampling:
        problem.require_room(self.name, Linear.floats_a_model(problem.features))
        form = GAUSSIAN if self.noise is None else TEXTBOOK
        posterior = Linear.fresh(form, problem.models, problem.features, self.half_life)
        return Sampling.of(posterior, problem, Rule(self.spread * (self.noise or 1.0)))

"""LinUCB (Li, Chu, Langford and Schapire, 2010).

It plays the largest x′θ + α√(x′B⁻¹x), with B = I + Σxx′ and θ = B⁻¹Σxr, on the features as they
are given. A variant that the same authors analyse has regret of order √(dT).
"""

from dataclasses import dataclass
from typing import ClassVar

from sortes.agents.contextual.common.rule import Rule
from sortes.agents.contextual.common.scoring import Sampling
from sortes.core import checks
from sortes.interfaces.base import CONTEXTUAL_BANDIT, Agent
from sortes.interfaces.contextual import ContextualProblem
from sortes.posteriors.regression.linear import TEXTBOOK, Linear


@dataclass(frozen=True)
class LinUCB(Agent):
    """Ridge regression for each arm, plus `alpha` times the width of its estimate."""

    name: ClassVar[str] = "linucb"
    kinds: ClassVar[tuple[str, ...]] = (CONTEXTUAL_BANDIT,)

    alpha: float = 1.0

    def __post_init__(self) -> None:
        self._set_validated(alpha=checks.number("alpha", self.alpha, 0, 1e50))

    def start(self, problem: ContextualProblem) -> Sampling:
        problem.require_room(self.name, Linear.floats_a_model(problem.features))
        posterior = Linear.fresh(TEXTBOOK, problem.models, problem.features, None)
        return Sampling.of(posterior, problem, Rule(spread=0.0, optimism=self.alpha))

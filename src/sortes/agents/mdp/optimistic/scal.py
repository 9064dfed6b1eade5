"""SCAL (Fruit, Pirotta, Lazaric and Ortner, 2018): Bartlett and Tewari's REGAL, made tractable.

It is UCRL2 with the values cut at their minimum plus c. If the optimal bias spans at most c,
regret is Õ(cS√(AT)) in a weakly communicating MDP, even one of infinite diameter.

Ours keeps UCRL2's confidence sets, where the paper has Bernstein's. In a state whose value is cut
it plays the greedy action, where the paper may mix that with the least valuable one.
"""

from dataclasses import dataclass

from sortes.agents.mdp.optimistic.extended_value_iteration import Optimist
from sortes.agents.mdp.optimistic.ucrl2 import UCRL2
from sortes.core import checks
from sortes.interfaces.mdp import MDPProblem


@dataclass(frozen=True)
class SCAL(UCRL2):
    """UCRL2 that is told a bound on the span of the optimal bias."""

    span: float | None = None
    """c, in units of reward. None guesses twice the number of states times the rewards' range."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.span is not None:
            self._set_validated(span=checks.positive("span", self.span))

    def start(self, problem: MDPProblem) -> Optimist:
        learner = super().start(problem)
        span = 2.0 * problem.states if self.span is None else self.span / learner.scale.width
        return learner._replace(span=span)

"""SCAL (Fruit, Pirotta, Lazaric and Ortner, 2018): Bartlett and Tewari's REGAL, made tractable.

It is UCRL2 with the values cut at their minimum plus c. If the optimal bias spans at most c,
regret is Õ(cS√(AT)) in a weakly communicating MDP, even one of infinite diameter.

Ours keeps UCRL2's confidence sets, where the paper has Bernstein's. In a state whose value is cut
it plays the greedy action, where the paper may mix that with the least valuable one.
"""

from dataclasses import dataclass
from typing import Annotated

from sortes.agents.mdp.optimistic.ucrl2 import UCRL2, UCRL2State
from sortes.core.settings import Positive
from sortes.interfaces.mdp import MDPProblem


@dataclass(frozen=True)
class SCAL(UCRL2):
    """UCRL2 that is told a bound on the span of the optimal bias."""

    span: Annotated[float | None, Positive()] = None
    """c, in units of reward. None guesses twice the number of states times the rewards' range."""

    def start(self, problem: MDPProblem) -> UCRL2State:
        ucrl2 = super().start(problem)
        span = 2.0 * problem.states if self.span is None else self.span / ucrl2.scale.width
        return ucrl2._replace(policy=ucrl2.policy._replace(max_span=span))

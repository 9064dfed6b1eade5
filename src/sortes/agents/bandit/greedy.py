"""Play each arm once, then always the best average so far.

There is no guarantee: an unlucky start hides the best arm for good, and regret is then linear.
"""

from dataclasses import dataclass

from sortes.agents.bandit.common.empirical_means import Averages
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent


@dataclass(frozen=True)
class Greedy(Agent):
    """Plays each arm once, then the best average so far; it may never find the best arm."""

    def start(self, problem: BanditProblem) -> Averages:
        return Averages.empty(problem.arms)

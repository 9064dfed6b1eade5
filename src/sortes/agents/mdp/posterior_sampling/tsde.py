"""Thompson sampling with dynamic episodes (Ouyang, Gagrani, Nayyar and Jain, 2017).

It is `psrl`, but an epoch also ends once it is a step longer than the one before. Its Bayesian
regret is Õ(HS√(AT)) in weakly communicating MDPs whose bias span is at most H. The paper takes
the rewards as known, which is `known_rewards=true`.
"""

from dataclasses import dataclass
from typing import ClassVar

from sortes.agents.mdp.common.epochs import Lengthening
from sortes.agents.mdp.posterior_sampling.psrl import PSRL
from sortes.agents.mdp.posterior_sampling.state import Sampler
from sortes.interfaces.base import CONTINUING
from sortes.interfaces.mdp import MDPProblem


@dataclass(frozen=True)
class TSDE(PSRL):
    """Posterior sampling in epochs that grow by one step at most, for continuing MDPs."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    def start(self, problem: MDPProblem) -> Sampler:
        epochs = Lengthening.of(problem.states * problem.actions)
        return super().start(problem)._replace(epochs=epochs)

"""Posterior sampling for reinforcement learning (Strens, 2000; Osband, Russo and Van Roy, 2013).

It draws one MDP for each episode, or in a continuing problem for each doubling epoch. In episodes
of H steps its Bayesian regret is Õ(H√(SAT)) (Osband and Van Roy, 2017).

The default priors are those of Osband's experiments: Dirichlet(1/S) and normal-gamma. The
lecture's uniform ones are `prior=1:rewards=beta`, where a reward counts as that share of a success.
A law from Dirichlet(1/S) is drawn sparsely, which may misplace a millionth of its mass.
"""

from dataclasses import dataclass
from typing import Literal

from sortes.agents.mdp.posterior_sampling.state import Sampler, SamplingAgent
from sortes.core import checks
from sortes.interfaces.mdp import MDPProblem
from sortes.posteriors.mdp.dirichlet import Dirichlet


@dataclass(frozen=True)
class PSRL(SamplingAgent):
    """Thompson sampling for MDPs: one Dirichlet draw an episode, or a doubling epoch."""

    prior: float | Literal["sparse"] = "sparse"
    """The Dirichlet weight of each next state; "sparse" is 1 / states."""
    rewards: Literal["beta", "normal-gamma"] = "normal-gamma"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("rewards", self.rewards, ("beta", "normal-gamma"))
        if not (isinstance(self.prior, str) and self.prior == "sparse"):
            self._set_validated(prior=checks.number("prior", self.prior, 1e-100, 1e9))

    def start(self, problem: MDPProblem) -> Sampler:
        prior = 1 / problem.states if self.prior == "sparse" else self.prior
        laws = Dirichlet.over(problem.states, prior)
        return self._sampler(problem, laws, normal_rewards=self.rewards == "normal-gamma")

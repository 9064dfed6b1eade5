"""Optimistic posterior sampling (Agrawal and Jia, 2017).

Each epoch draws ψ next-state laws for every pair: from a Dirichlet with weights (count + ω)/κ,
or from a simple optimistic rule while the pair has fewer than η visits. It plays the best policy
of the MDP that has every draw as an action, until some count doubles. With chance 1 - ρ, regret
is Õ(DS√(AT)) in a communicating MDP of diameter D, with known rewards and a long enough run.

    preset    ψ               ω and κ    η
    lecture   ⌈S ln(SA/ρ)⌉    1          √(TS/A)
    paper     the same        ln(T/ρ)    √(TS/A) + 12ωS⁴

The paper gives only the orders of ψ, ω and κ; the constants of 1 are ours. So are two extensions:
learned rewards are drawn with each law from a Beta posterior, and in an episodic problem an epoch
is an episode. The `tuned` preset, in tuned/, loses far less and has no proven bound.
"""

import math
from dataclasses import dataclass
from typing import Literal

from sortes.agents.mdp.default.sampler import TunedSampler
from sortes.agents.mdp.posterior_sampling.state import Sampler, SamplingAgent
from sortes.core import checks
from sortes.core.errors import InputError
from sortes.interfaces.mdp import MDPProblem
from sortes.posteriors.mdp.dirichlet import Dirichlet

# T, where a program sets no end.
_OPEN_STEPS = 10**6
_LIMITS = {
    "prior": (1e-50, 1e9),
    "temperature": (1e-3, 1e9),
    "threshold": (0, math.inf),
    "rho": (1e-100, 0.5),
}


@dataclass(frozen=True)
class OPSRL(SamplingAgent):
    """Optimistic posterior sampling: several draws a pair, and the best policy over them all.

    The other settings replace ψ, ω, κ, η and ρ (0.05) in the `lecture` and `paper` presets.
    """

    preset: Literal["tuned", "lecture", "paper"] = "tuned"
    draws: int | None = None
    prior: float | None = None
    temperature: float | None = None
    threshold: float | None = None
    rho: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("preset", self.preset, ("tuned", "lecture", "paper"))
        for name in ("draws", *_LIMITS):
            if (value := getattr(self, name)) is None:
                continue
            if self.preset == "tuned":
                raise InputError(f"{name} is a setting of preset=lecture and preset=paper only")
            if name == "draws":
                self._set_validated(draws=checks.integer(name, value, 1, 10**6))
            else:
                self._set_validated(**{name: checks.number(name, value, *_LIMITS[name])})

    def start(self, problem: MDPProblem) -> Sampler | TunedSampler:
        if self.preset == "tuned":
            return TunedSampler.start(problem)
        states, actions = problem.states, problem.actions
        steps, rho, paper = problem.steps or _OPEN_STEPS, self.rho or 0.05, self.preset == "paper"
        boost = math.log(steps / rho) if paper else 1.0
        prior = self.prior or boost
        threshold = math.sqrt(steps * states / actions) + (12 * prior * states**4 if paper else 0)
        return self._sampler(
            problem,
            Dirichlet.over(states, prior, self.temperature or boost),
            draws=self.draws or math.ceil(states * math.log(states * actions / rho)),
            threshold=threshold if self.threshold is None else self.threshold,
        )

"""Optimistic posterior sampling (Agrawal and Jia, 2017), which is the lecture's algorithm.

With probability 1 - ρ, its regret is Õ(DS√(AT)) in a communicating MDP of diameter D, where the
rewards are known and T ≥ S⁴A³. The Dirichlet posterior of a pair has the weights (count + ω)/κ.

    preset    ψ               ω and κ    η
    lecture   ⌈S ln(SA/ρ)⌉    1          √(TS/A)
    paper     the same        ln(T/ρ)    √(TS/A) + 12ωS⁴

The paper gives only the orders of ψ, ω and κ; the constants of 1 are ours. So are two extensions:
a learned reward is sampled from a Beta posterior with each distribution, and in an episodic problem
an epoch is an episode. The `tuned` preset, in ../default/, loses far less and has no proven bound.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np

from sortes.agents.mdp.common.epochs import Epochs, create_epochs
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.common.policies import Policy, create_policy
from sortes.agents.mdp.default.agent import TunedOPSRLState
from sortes.agents.mdp.default.hyperparameters import Hyperparameters
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import CONTINUING, EPISODIC
from sortes.interfaces.mdp import Commitment, MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.posterior import MDPPosterior

# T, where a program sets no end.
_OPEN_STEPS = 10**6
_PUBLISHED_SETTINGS = "draws", "prior", "temperature", "threshold", "rho"
_Tuned = Annotated[float | None, Range(1e-6, 1e6)]


@compiled
class OPSRLState(NamedTuple):
    posterior: MDPPosterior
    psi: int
    """ψ, the number of samples of each pair."""
    eta: float
    """η: a pair with fewer visits gets simple optimistic sampling."""
    model: SparseMDP
    """The extended MDP (S, ψA, P̃, r), in which each sample of a pair is an action."""
    policy: Policy
    epochs: Epochs
    """An epoch ends when the number of visits of any pair doubles."""
    best_rewards: Floats

    def act(self, state: int, rng: Rng) -> int:
        if self.epochs.over():
            self.start_epoch(rng)
        return self.policy.action(state)

    @compiled(inline=False)
    def start_epoch(self, rng: Rng) -> None:
        """Form the extended MDP, and find the optimal policy to use through the epoch."""
        states, actions = self.posterior.available.shape
        self.model.clear()
        for state in range(states):
            for action in range(actions):
                if not self.posterior.available[state, action]:
                    continue
                if self.posterior.visits(state, action) < self.eta:
                    self.add_simple_optimistic_samples(state, action, rng)
                else:
                    for _ in range(self.psi):
                        self.posterior.add_sample(self.model, state, action, rng)
        self.policy.solve(self.model, rng)
        self.epochs.start()

    @compiled(inline=False)
    def add_simple_optimistic_samples(self, state: int, action: int, rng: Rng) -> None:
        """Each sample is P⁻ = P̂ - min(P̂, Δ), with the missing mass on one random state z."""
        counts, states = self.posterior.counts, self.best_rewards.size
        # Samples with the same z differ only in reward, so the best stands for them all.
        for z in range(states):
            self.best_rewards[z] = -math.inf
        for _ in range(self.psi):
            z = rng.integer(states)
            reward = self.posterior.sample_reward(state, action, rng)
            self.best_rewards[z] = max(self.best_rewards[z], reward)

        n, log_4s = self.posterior.visits(state, action), math.log(4 * states)
        for z in range(states):
            if self.best_rewards[z] == -math.inf:
                continue
            self.model.add_choice(state, action, self.best_rewards[z], 0.0)
            missing = 1.0
            for entry in counts.row(counts.pair(state, action)):
                next_state, p_hat = counts.next_states[entry], counts.counts[entry] / n
                delta = math.sqrt(3 * p_hat * log_4s / n) + 3 * log_4s / n
                if p_hat > delta and next_state != z:
                    self.model.add_outcome(next_state, p_hat - delta)
                    missing -= p_hat - delta
            self.model.add_outcome(z, missing)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        self.posterior.update(state, action, reward, next_state)
        self.epochs.update(state, action)
        self.policy.advance()

    def observe(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        count: float,
        sum_sq_dev: float,
    ) -> None:
        self.posterior.observe(state, action, reward, next_state, count, sum_sq_dev)
        self.epochs.update(state, action, count)

    def commitment(self, state: int) -> Commitment:
        return self.epochs.commitment(state, self.policy.action(state))


@dataclass(frozen=True)
class OPSRL(ModelBased):
    """Optimistic posterior sampling: several samples of each pair, and the best policy over all.

    `draws` to `rho` replace ψ, ω, κ, η and ρ (0.05) in the `lecture` and `paper` presets. The
    settings after them replace the `Hyperparameters` of the `tuned` preset.
    """

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING, EPISODIC)

    preset: Literal["tuned", "lecture", "paper"] = "tuned"
    draws: Annotated[int | None, Range(1, 10**6)] = None
    prior: Annotated[float | None, Range(1e-50, 1e9)] = None
    temperature: Annotated[float | None, Range(1e-3, 1e9)] = None
    threshold: Annotated[float | None, Range(0)] = None
    rho: Annotated[float | None, Range(1e-100, 0.5)] = None
    draws_per_visit: _Tuned = None
    randomness: Annotated[float | None, Range(0, 1)] = None
    spread: _Tuned = None
    tail: _Tuned = None
    exception_count: _Tuned = None
    door_odds: _Tuned = None
    discovery_odds: _Tuned = None
    discovery_bonus: _Tuned = None
    shortfall_weight: _Tuned = None
    headroom: _Tuned = None
    growth: _Tuned = None
    variance_prior: _Tuned = None

    def __post_init__(self) -> None:
        super().__post_init__()
        tuned = self.preset == "tuned"
        for name in self._given(_PUBLISHED_SETTINGS if tuned else Hyperparameters._fields):
            presets = "preset=lecture and preset=paper" if tuned else "preset=tuned"
            raise InputError(f"{name} is a setting of {presets} only")

    @property
    def learns_reward_scale(self) -> bool:
        return self.preset == "tuned"

    def _given(self, names: tuple[str, ...]) -> dict[str, float]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def display_name(self) -> str | None:
        """The default is not the published algorithm, and must not be cited as that."""
        return f"{self.spec()} (tuned)" if self.preset == "tuned" else None

    def start(self, problem: MDPProblem) -> OPSRLState | TunedOPSRLState:
        if self.preset == "tuned":
            tuned = Hyperparameters(**self._given(Hyperparameters._fields))
            return TunedOPSRLState.create(problem, tuned)
        psi, omega, kappa, eta = self.constants(problem)
        posterior = MDPPosterior.create(problem, omega, "beta", kappa)
        return OPSRLState(
            posterior=posterior,
            psi=psi,
            eta=eta,
            model=posterior.create_model(psi),
            policy=create_policy(problem),
            epochs=create_epochs(problem, posterior.counts),
            best_rewards=np.zeros(problem.states),
        )

    def constants(self, problem: MDPProblem) -> tuple[int, float, float, float]:
        """ψ, ω, κ and η of the `lecture` or `paper` preset, as in the table above."""
        s, a, t = problem.states, problem.actions, problem.steps or _OPEN_STEPS
        rho, paper = self.rho or 0.05, self.preset == "paper"
        psi = self.draws or math.ceil(s * math.log(s * a / rho))
        omega = self.prior or (math.log(t / rho) if paper else 1.0)
        kappa = self.temperature or (math.log(t / rho) if paper else 1.0)
        eta = math.sqrt(t * s / a) + (12 * omega * s**4 if paper else 0)
        return psi, omega, kappa, eta if self.threshold is None else self.threshold

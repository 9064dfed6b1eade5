"""Posterior sampling for reinforcement learning (Strens, 2000; Osband, Russo and Van Roy, 2013).

It samples an MDP from the posterior, and follows that MDP's optimal policy for an episode, or in a
continuing problem until the visits of some pair double. In episodes of H steps its Bayesian regret
is Õ(H√(SAT)) (Osband and Van Roy, 2017).

The default priors are those of Osband's experiments: Dirichlet(1/S) and normal-gamma. The
lecture's uniform ones are `prior=1:rewards=beta`, where a reward counts as that share of a success.
Dirichlet(1/S) is sampled sparsely, which may misplace a millionth of a distribution's mass.

Each first visit ends an epoch, and each epoch samples the whole MDP, so the time would grow with
the square of a large model's size. In a continuing problem of 512 pairs or more, our epochs
therefore last at least SA/256 steps. `min_epoch=1` is the published rule.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, NamedTuple

from sortes.agents.mdp.common.epochs import DoublingEpochs, Epochs, EpochsOfAtLeast, FixedEpochs
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.common.policies import Policy, create_policy
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import CONTINUING, EPISODIC
from sortes.interfaces.mdp import Commitment, MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.posterior import MDPPosterior
from sortes.posteriors.mdp.transition_counts import TransitionCounts

# By default, an epoch lasts at least one step for each so many state-action pairs.
_PAIRS_PER_STEP = 256


@compiled
class PSRLState(NamedTuple):
    posterior: MDPPosterior
    model: SparseMDP
    """The MDP that was sampled for this epoch."""
    policy: Policy
    epochs: Epochs

    def act(self, state: int, rng: Rng) -> int:
        if self.epochs.over():
            self.start_epoch(rng)
        return self.policy.action(state)

    @compiled(inline=False)
    def start_epoch(self, rng: Rng) -> None:
        self.posterior.sample_mdp(self.model, rng)
        self.policy.solve(self.model, rng)
        self.epochs.start()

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
class PSRL(ModelBased):
    """Thompson sampling for MDPs: one sampled MDP for each episode, or doubling epoch."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING, EPISODIC)

    prior: Annotated[float | Literal["sparse"], Range(1e-100, 1e9)] = "sparse"
    """The Dirichlet weight of each next state; "sparse" is 1 / states."""
    rewards: Literal["beta", "normal-gamma"] = "normal-gamma"
    min_epoch: Annotated[int | None, Range(1)] = None
    """The fewest steps in an epoch of a continuing problem; None is SA/256, rounded down."""

    def start(self, problem: MDPProblem) -> PSRLState:
        posterior = MDPPosterior.create(problem, self.prior, self.rewards)
        epochs = self.epoch_rule(posterior.counts)
        min_epoch = self.min_epoch or problem.states * problem.actions // _PAIRS_PER_STEP
        if problem.horizon is not None:
            epochs = FixedEpochs.create(problem.horizon)
        elif min_epoch > 1:
            epochs = EpochsOfAtLeast.create(epochs, min_epoch)
        return PSRLState(posterior, posterior.create_model(), create_policy(problem), epochs)

    def epoch_rule(self, counts: TransitionCounts) -> Epochs:
        """For a continuing problem."""
        return DoublingEpochs.create(counts)

"""Posterior sampling for MDPs whose transitions depend on a context.

The model is that of Modi and Tewari (2020): P(s′ | s, a, x) = softmax(W_sa x). Before each episode
the agent draws every W_sa from a Laplace posterior, and every reward from a Beta posterior, and
plays the best policy of that draw in the episode's context. The posterior is approximate, and we
know of no regret bound for it.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.limits import check_size
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.common.policies import Policy, create_policy
from sortes.core.arrays import Floats, Ints, frozen
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import CONTEXTUAL_MDP
from sortes.interfaces.contextual_mdp import ContextualMDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.rewards import RewardPosterior
from sortes.posteriors.mdp.transition_counts import TransitionCounts
from sortes.posteriors.regression.softmax import BATCH, SoftmaxPosterior, fill_probs

MAX_WEIGHTS = 256
MAX_NUMBERS = 2 * 10**7


@compiled
class ContextualPSRLState(NamedTuple):
    transitions: SoftmaxPosterior
    rewards: RewardPosterior
    counts: TransitionCounts
    pairs: Ints
    """The pair of each of the model's choices."""
    model: SparseMDP
    policy: Policy
    context: Floats
    weights: Floats

    @compiled(inline=False)
    def begin(self, context: Floats, rng: Rng) -> None:
        for feature in range(context.size):
            self.context[feature] = context[feature]
        for choice in range(self.pairs.size):
            self.transitions.sample(self.pairs[choice], self.weights, rng)
            fill_probs(self.weights, self.context, self.model.distribution(choice))
            self.model.rewards[choice] = self.rewards.sample(self.counts, self.pairs[choice], rng)
        self.policy.solve(self.model, rng)

    def act(self, state: int, rng: Rng) -> int:
        return self.policy.action(state)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        pair = self.counts.pair(state, action)
        self.counts.update(pair, reward, next_state)
        self.transitions.update(pair, self.context, next_state)
        self.policy.advance()


@dataclass(frozen=True)
class ContextualPSRL(ModelBased):
    """Posterior sampling where transitions are a softmax of each episode's context."""

    kinds: ClassVar[tuple[str, ...]] = (CONTEXTUAL_MDP,)

    prior_sd: Annotated[float, Range(1e-3, 100)] = 1.5
    """Of each weight."""

    def start(self, problem: ContextualMDPProblem) -> ContextualPSRLState:
        states, features = problem.states, problem.features
        pairs, weights = states * problem.actions, states * features
        check_size(self.name, weights, MAX_WEIGHTS, "states × (1 + features)")
        numbers = pairs * (2 * weights**2 + BATCH * (features + 1))
        check_size(self.name, numbers, MAX_NUMBERS, "the count of numbers in its posterior")
        return ContextualPSRLState(
            transitions=SoftmaxPosterior.create(pairs, states, features, self.prior_sd),
            rewards=RewardPosterior.create(problem.reward_range, problem.rewards),
            counts=TransitionCounts.create(states, problem.actions, problem.steps),
            pairs=frozen(np.flatnonzero(problem.allowed())),
            model=SparseMDP.dense(problem.allowed()),
            policy=create_policy(problem),
            context=np.zeros(features),
            weights=np.zeros(weights),
        )

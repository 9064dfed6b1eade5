"""Posterior sampling for MDPs whose transitions depend on a context.

The model is that of Modi and Tewari (2020): P(s′ | s, a, x) = softmax(W_sa x). Before each episode
the agent draws every W_sa from a Laplace posterior, and every reward from a Beta posterior, and
plays the best policy of that draw in the episode's context. The posterior is approximate, and we
know of no regret bound for it.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.limits import check_size
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.common.policies import BestPlan, start_plan
from sortes.core import checks
from sortes.core.arrays import Floats, Ints, frozen
from sortes.core.jit import compiled
from sortes.interfaces.base import CONTEXTUAL_MDP
from sortes.interfaces.contextual_mdp import ContextualMDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.rewards import Rewards
from sortes.posteriors.mdp.transition_counts import TransitionCounts
from sortes.posteriors.regression.softmax import BATCH, Softmax, fill_chances

MAX_WEIGHTS = 256
MAX_NUMBERS = 2 * 10**7


@compiled
class ContextualSampler(NamedTuple):
    laws: Softmax
    rewards: Rewards
    counts: TransitionCounts
    pairs: Ints
    """The pair of each of the model's choices."""
    model: SparseMDP
    plan: BestPlan
    context: Floats
    weights: Floats

    @compiled(inline=False)
    def begin(self, context: Floats, rng: Rng) -> None:
        for feature in range(context.size):
            self.context[feature] = context[feature]
        for choice in range(self.pairs.size):
            self.laws.sample(self.pairs[choice], self.weights, rng)
            fill_chances(self.weights, self.context, self.model.distribution(choice))
            self.model.rewards[choice] = self.rewards.sample(self.counts, self.pairs[choice], rng)
        self.plan.solve(self.model, 0.0, rng)

    def act(self, state: int, rng: Rng) -> int:
        return int(self.plan.actions[self.plan.stage(), state])

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        pair = state * self.counts.actions + action
        self.counts.update(pair, reward, next_state)
        self.laws.update(pair, self.context, next_state)
        self.plan.advance()


@dataclass(frozen=True)
class ContextualPSRL(ModelBased):
    """Posterior sampling where transitions are a softmax of each episode's context."""

    kinds: ClassVar[tuple[str, ...]] = (CONTEXTUAL_MDP,)

    prior_sd: float = 1.5
    """Of each weight."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_validated(prior_sd=checks.number("prior_sd", self.prior_sd, 1e-3, 100))

    def start(self, problem: ContextualMDPProblem) -> ContextualSampler:
        states, features = problem.states, problem.features
        pairs, weights = states * problem.actions, states * features
        check_size(self.name, weights, MAX_WEIGHTS, "states × (1 + features)")
        numbers = pairs * (2 * weights**2 + BATCH * (features + 1))
        check_size(self.name, numbers, MAX_NUMBERS, "the count of numbers in its posterior")
        return ContextualSampler(
            laws=Softmax.prior(pairs, states, features, self.prior_sd),
            rewards=Rewards.within(problem.reward_range, problem.rewards),
            counts=TransitionCounts.empty(states, problem.actions, problem.steps),
            pairs=frozen(np.flatnonzero(problem.allowed())),
            model=SparseMDP.dense(problem.allowed()),
            plan=start_plan(problem),
            context=np.zeros(features),
            weights=np.zeros(weights),
        )

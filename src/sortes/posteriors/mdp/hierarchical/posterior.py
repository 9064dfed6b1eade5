"""The counts together with the two learned priors."""

from typing import NamedTuple, Self

from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.hierarchical.pools import KINDS
from sortes.posteriors.mdp.hierarchical.rewards import RewardPrior
from sortes.posteriors.mdp.hierarchical.transitions import TransitionPrior
from sortes.posteriors.mdp.transition_counts import TransitionCounts

# So many rounds of fitting settle the priors from any start.
FULL_FIT = 10


@compiled
class HierarchicalPosterior(NamedTuple):
    """A pair's next state is Dirichlet, and its mean reward normal."""

    counts: TransitionCounts
    transitions: TransitionPrior
    rewards: RewardPrior
    available: Bools

    @classmethod
    def create(
        cls,
        counts: TransitionCounts,
        available: Bools,
        reward_range: tuple[float, float],
        variance_prior: float,
        coordinates: Floats | None = None,
    ) -> Self:
        states, actions = available.shape
        transitions = TransitionPrior.create(states, actions, coordinates)
        rewards = RewardPrior.create(states, actions, reward_range, variance_prior)
        return cls(counts, transitions, rewards, available)

    def create_model(self, choices: int, outcomes: int) -> SparseMDP:
        """With capacity for the priors' outcomes, and so many more. Call it from Python."""
        outcomes += choices * KINDS * self.transitions.pools.probs.shape[1]
        model = SparseMDP.create(self.counts.states, choices, outcomes)
        return model._replace(shared=self.transitions.anywhere)

    @compiled(inline=False)
    def fit(self, rounds: int) -> None:
        """Fit the priors to the counts. One round is enough if they have grown only a little."""
        for _ in range(rounds):
            self.transitions.fit(self.counts)
            self.rewards.fit(self.counts)

    def add_mean(self, model: SparseMDP, state: int, action: int) -> None:
        """Give `state` a choice that is the pair's posterior mean, with a reward on [0, 1]."""
        model.add_choice(state, action, self.rewards.posterior(self.counts, state, action)[0], 0.0)
        self.transitions.add_mean(self.counts, state, action, model)

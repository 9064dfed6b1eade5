"""The loop of the default `opsrl`. It is the lecture's: sample optimistically, solve, follow."""

from typing import NamedTuple, Self

import numpy as np

from sortes.agents.mdp.common.policies import UNDECIDED, Policy, create_policy
from sortes.agents.mdp.default.epochs import BudgetedEpochs
from sortes.agents.mdp.default.hyperparameters import Hyperparameters
from sortes.agents.mdp.default.optimism import EXTRA_OUTCOMES, Optimism
from sortes.core.jit import compiled
from sortes.interfaces.mdp import Commitment, MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.hierarchical.posterior import HierarchicalPosterior
from sortes.posteriors.mdp.transition_counts import TransitionCounts

# A plan may fall short of the best gain by 1 / steps, within these limits.
_MIN_TOLERANCE, _MAX_TOLERANCE = 1e-8, 1e-3


@compiled
class TunedOPSRLState(NamedTuple):
    posterior: HierarchicalPosterior
    optimism: Optimism
    model: SparseMDP
    """The MDP of each pair's best sample, with rewards on [0, 1]."""
    policy: Policy
    epochs: BudgetedEpochs

    @classmethod
    def create(cls, problem: MDPProblem, tuned: Hyperparameters) -> Self:
        counts = TransitionCounts.create(problem.states, problem.actions, problem.steps)
        posterior = HierarchicalPosterior.create(
            counts,
            problem.allowed(),
            problem.reward_range,
            tuned.variance_prior,
            problem.coordinates,
        )
        pairs = counts.visits.size
        outcomes = counts.max_transitions(problem.steps) + EXTRA_OUTCOMES * pairs
        return cls(
            posterior=posterior,
            optimism=Optimism.create(problem, tuned),
            model=posterior.create_model(pairs, outcomes),
            policy=create_policy(problem),
            epochs=BudgetedEpochs.create(counts, tuned.growth),
        )

    def act(self, state: int, rng: Rng) -> int:
        if self.epochs.over():
            self.start_epoch(state, rng)
        elif self.policy.action(state) == UNDECIDED:
            self.decide(state, rng)
        return self.policy.action(state)

    @compiled(inline=False)
    def start_epoch(self, here: int, rng: Rng) -> None:
        values, anywhere = self.policy.initial_values(), self.posterior.transitions.anywhere
        survey = self.optimism.survey
        self.posterior.fit(self.epochs.rounds_to_fit())
        survey.read_counts(self.posterior)
        survey.read_values(anywhere, values)
        survey.summary[0].best_shortfall = self.policy.max_shortfall(survey.best[0])
        self.model.clear()
        for state in range(values.size):
            self.optimism.add_samples(self.posterior, self.model, state, values, here, rng)
        tolerance = min(max(1 / (self.epochs.steps[0].now + 1), _MIN_TOLERANCE), _MAX_TOLERANCE)
        self.policy.solve(self.model, rng, tolerance)
        self.epochs.start(self.model.offsets[self.model.count[0]], self.policy.actions.shape[0])
        survey.read_values(anywhere, values)

    @compiled(inline=False)
    def decide(self, state: int, rng: Rng) -> None:
        """While a new plan must wait, sample this state alone, and look one step ahead."""
        values, model, survey = self.policy.next_values(), self.model, self.optimism.survey
        if self.policy.actions.shape[0] > 1:
            survey.read_values(self.posterior.transitions.anywhere, values)
        model.clear()
        self.optimism.add_samples(self.posterior, model, state, values, state, rng)
        q_values = np.empty(model.count[0])
        for choice in range(q_values.size):
            next_value = model.expected(choice, values, survey.summary[0].mean_value)
            q_values[choice] = model.rewards[choice] + next_value
        best = argmax(q_values, rng)
        self.policy.revise(state, model.actions[best], q_values[best])

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        self.posterior.counts.update(self.posterior.counts.pair(state, action), reward, next_state)
        if self.epochs.update(state, action, 1.0):
            self.policy.forget(state)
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
        pair = self.posterior.counts.pair(state, action)
        self.posterior.counts.observe(pair, reward, next_state, count, sum_sq_dev)
        if self.epochs.update(state, action, count):
            self.policy.forget(state)

    def commitment(self, state: int) -> Commitment:
        action = self.policy.action(state)
        if action == UNDECIDED or self.epochs.over():
            return 0, 0.0, 0.0
        return action, self.epochs.counting.visits_left(state, action) - 1, self.epochs.steps_left()

    def gain(self) -> float:
        """Of the latest sampled MDP, in a continuing problem."""
        return self.posterior.rewards.from_unit(self.policy.gain[0])  # type: ignore[union-attr]

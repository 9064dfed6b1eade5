"""R-max (Brafman and Tennenholtz, 2002).

A pair is known once it has `threshold` visits. The agent follows the optimal policy of the
empirical MDP, in which a pair that is not yet known pays the highest reward for ever.

The paper's threshold, which its polynomial sample complexity needs, is far too large to use, so
here it is a setting. With a small one, bad luck can rule out the best action for good. The paper
stops counting at the threshold. This agent goes on, and plans again whenever a count doubles.
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

from sortes.agents.mdp.common.epochs import DoublingEpochs
from sortes.agents.mdp.common.limits import bounded_scale
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.common.policies import Policy, create_policy
from sortes.core.arrays import Bools
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import CONTINUING, EPISODIC
from sortes.interfaces.mdp import Commitment, MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.reward_scale import RewardScale
from sortes.posteriors.mdp.transition_counts import TransitionCounts

# An unknown pair pays for this many steps. If it never stopped, states out of reach would have a
# gain of their own, beside which the planner would lose the others' values to rounding.
_FOR_EVER = 1e5


@compiled
class RMaxState(NamedTuple):
    counts: TransitionCounts
    scale: RewardScale
    threshold: int
    available: Bools
    model: SparseMDP
    policy: Policy
    epochs: DoublingEpochs

    def act(self, state: int, rng: Rng) -> int:
        if self.epochs.over():
            self.start_epoch(state, rng)
        return self.policy.action(state)

    @compiled(inline=False)
    def start_epoch(self, current: int, rng: Rng) -> None:
        self.epochs.start()
        self.model.clear()
        for state in range(self.counts.states):
            for action in range(self.counts.actions):
                if self.available[state, action]:
                    self.add_choice(state, action, current)
        # The model's rewards are on [0, 1].
        self.policy.solve(self.model, rng, 1e-6)

    def add_choice(self, state: int, action: int, current: int) -> None:
        counts, pair = self.counts, self.counts.pair(state, action)
        if counts.visits[pair] < self.threshold:
            self.model.add_choice(state, action, 1.0, 0.0)
            self.model.add_outcome(state, 1 - 1 / _FOR_EVER)
            self.model.add_outcome(current, 1 / _FOR_EVER)
            # The model does not change until the pair is known.
            self.epochs.limits[pair] = self.threshold
            return
        reward = self.scale.to_learn(pair, counts.reward_means[pair])
        self.model.add_choice(state, action, reward, 0.0)
        for entry in counts.row(pair):
            frequency = counts.counts[entry] / counts.visits[pair]
            self.model.add_outcome(counts.next_states[entry], frequency)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        self.observe(state, action, reward, next_state, 1.0, 0.0)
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
        self.counts.observe(self.counts.pair(state, action), reward, next_state, count, sum_sq_dev)
        self.epochs.update(state, action, count)

    def commitment(self, state: int) -> Commitment:
        return self.epochs.commitment(state, self.policy.action(state))

    def gain(self) -> float:
        """Of the latest model, in a continuing problem."""
        return self.scale.from_unit(self.policy.gain[0])  # type: ignore[union-attr]


@dataclass(frozen=True)
class RMax(ModelBased):
    """Plans as if every action that it has seldom tried paid the highest reward for ever."""

    name: ClassVar[str] = "r-max"
    kinds: ClassVar[tuple[str, ...]] = (CONTINUING, EPISODIC)

    threshold: Annotated[int, Range(1, 10**12)] = 10
    """The visits after which a pair is known."""

    def start(self, problem: MDPProblem) -> RMaxState:
        states, pairs = problem.states, problem.states * problem.actions
        counts = TransitionCounts.create(states, problem.actions, problem.steps)
        # A pair that is not yet known has two outcomes.
        outcomes = counts.max_transitions(problem.steps) + 2 * pairs
        return RMaxState(
            counts=counts,
            scale=bounded_scale(problem, self.name),
            threshold=self.threshold,
            available=problem.allowed(),
            model=SparseMDP.create(states, pairs, outcomes),
            policy=create_policy(problem),
            epochs=DoublingEpochs.create(counts),
        )

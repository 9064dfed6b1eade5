"""UCRL2 (Jaksch, Ortner and Auer, 2010).

In each epoch it follows the best policy of the best plausible MDP. With probability 1 - δ, regret
is Õ(DS√(AT)) in a communicating MDP of diameter D. The confidence widths are the paper's, so it
learns slowly; `width` scales them.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.epochs import DoublingEpochs
from sortes.agents.mdp.common.limits import bounded_scale, counts_to_sweep
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.optimistic.extended_value_iteration import ExtendedValueIteration
from sortes.agents.mdp.optimistic.value_order import ValueOrder
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.core.settings import Positive, Range
from sortes.interfaces.base import CONTINUING
from sortes.interfaces.mdp import Commitment, MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.reward_scale import RewardScale
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class L1ConfidenceSet(NamedTuple):
    """For each pair, a bound on its mean reward and an L1 ball around its empirical transitions."""

    max_rewards: Floats
    radii: Floats

    def max_next_value(self, counts: TransitionCounts, pair: int, order: ValueOrder) -> float:
        """Move half the radius in probability to the best state, taking it from the worst."""
        best, moved = float(order.values[0]), self.radii[pair] / 2
        if moved >= 1:
            return best
        to_keep, loss = (1 - moved) * counts.visits[pair], 0.0
        for index in counts.row(pair):
            entry = order.entries[index]
            kept = min(counts.counts[entry], to_keep)
            loss += kept * (best - order.values[order.rank(counts, entry)])
            to_keep -= kept
        return best - loss / float(counts.visits[pair])


@compiled
class UCRL2State(NamedTuple):
    counts: TransitionCounts
    scale: RewardScale
    plausible: L1ConfidenceSet
    policy: ExtendedValueIteration
    epochs: DoublingEpochs
    delta: float
    width: float

    def act(self, state: int, rng: Rng) -> int:
        # The epoch goes on while ν(s, π(s)) < max(1, N(s, π(s))).
        if self.epochs.visits_left(state, self.policy.action(state)) <= 0:
            self.start_epoch(rng)
        return self.policy.action(state)

    @compiled(inline=False)
    def start_epoch(self, rng: Rng) -> None:
        counts, plausible = self.counts, self.plausible
        s, a, t = counts.states, counts.actions, counts.steps() + 1
        reward_width = self.width * math.sqrt(7 * math.log(2 * s * a * t / self.delta) / 2)
        radius = self.width * math.sqrt(14 * s * math.log(2 * a * t / self.delta))
        for pair in range(s * a):
            # Both widths shrink as 1/√n, and anything is plausible for a pair with no visits.
            n = counts.visits[pair]
            shrink = 1 / math.sqrt(n) if n else math.inf
            plausible.radii[pair] = radius * shrink
            mean = self.scale.to_learn(pair, counts.reward_means[pair])
            bound = mean if self.scale.knows() else min(mean + reward_width * shrink, 1.0)
            plausible.max_rewards[pair] = bound
        self.policy.solve(counts, plausible, 1 / math.sqrt(t), rng)
        self.epochs.start()

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        self.counts.update(self.counts.pair(state, action), reward, next_state)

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

    def commitment(self, state: int) -> Commitment:
        action = self.policy.action(state)
        return action, self.epochs.visits_left(state, action), math.inf


@dataclass(frozen=True)
class UCRL2(ModelBased):
    """Optimism over Hoeffding and L1 confidence sets, for continuing MDPs."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    delta: Annotated[float, Range(1e-100, 1)] = 0.05
    width: Annotated[float, Positive(1e6)] = 1.0
    """A factor on the confidence widths. Below 1 there is no guarantee."""

    def start(self, problem: MDPProblem) -> UCRL2State:
        scale, counts = bounded_scale(problem, self.name), counts_to_sweep(problem, self.name)
        return UCRL2State(
            counts=counts,
            scale=scale,
            plausible=L1ConfidenceSet(np.ones(counts.visits.size), np.zeros(counts.visits.size)),
            policy=ExtendedValueIteration.create(problem, counts),
            epochs=DoublingEpochs.create(counts),
            delta=self.delta,
            width=self.width,
        )

"""The UCRL scheme: play the best policy of the best plausible MDP until a count doubles.

That policy comes from extended value iteration, run until its residual's span is 1/√t. Ours
starts from the last epoch's values and damps each sweep, which leaves the fixed point as it is
and stops periodic models from cycling. It gives up after a bounded number of sweeps.
"""

import math
from typing import NamedTuple, Protocol, Self

import numpy as np

from sortes.agents.mdp.common.epochs import Doubling
from sortes.agents.mdp.common.limits import MAX_SWEEPS
from sortes.agents.mdp.common.reward_scale import UnitScale
from sortes.agents.mdp.optimistic.value_order import Ranking
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.transition_counts import TransitionCounts

_STEP = 0.9


class ConfidenceSets(Protocol):
    """The plausible rewards, on [0, 1], and next-state laws of each pair."""

    def refresh(self, counts: TransitionCounts, changed: Bools, time: float) -> None:
        """Begin an epoch. `changed` marks the pairs visited in the last one."""

    def best_reward(self, pair: int) -> float: ...
    def best_next_value(self, counts: TransitionCounts, pair: int, ranking: Ranking) -> float: ...


@compiled
class Optimist(NamedTuple):
    counts: TransitionCounts
    sets: ConfidenceSets
    scale: UnitScale
    span: float
    """Values are cut at their minimum plus this."""
    allowed: Bools
    epochs: Doubling
    changed: Bools
    ranking: Ranking
    values: Floats
    improved: Floats
    scores: Floats
    policy: Ints

    @classmethod
    def start(
        cls,
        problem: MDPProblem,
        counts: TransitionCounts,
        sets: ConfidenceSets,
        scale: UnitScale,
        span: float = math.inf,
    ) -> Self:
        return cls(
            counts=counts,
            sets=sets,
            scale=scale,
            span=span,
            allowed=problem.allowed(),
            epochs=Doubling.of(counts.visits.size),
            changed=np.zeros(counts.visits.size, np.bool_),
            ranking=Ranking.over(counts),
            values=np.zeros(problem.states),
            improved=np.zeros(problem.states),
            scores=np.full(problem.visits_shape, -np.inf),
            policy=np.zeros(problem.states, np.int64),
        )

    def act(self, state: int, rng: Rng) -> int:
        pair = state * self.counts.actions + self.policy[state]
        if self.epochs.doubled(pair, self.counts.visits):
            self.replan(rng)
        return int(self.policy[state])

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        pair = state * self.counts.actions + action
        self.counts.update(pair, self.scale.to_unit(reward), next_state)
        self.changed[pair] = True

    @compiled(inline=False)
    def replan(self, rng: Rng) -> None:
        time = 1.0
        for pair in range(self.changed.size):
            time += self.counts.visits[pair]
        self.epochs.begin(self.counts.visits)
        self.sets.refresh(self.counts, self.changed, time)
        for pair in range(self.changed.size):
            if self.changed[pair]:
                self.ranking.admit(self.counts, pair)
            self.changed[pair] = False
        for _ in range(MAX_SWEEPS):
            self.ranking.sort(self.counts, self.values)
            self.back_up()
            if self.relax() < 1 / math.sqrt(time):
                break
        for state in range(self.values.size):
            self.policy[state] = argmax(self.scores[state], rng)

    @compiled(inline=False)
    def back_up(self) -> None:
        for state in range(self.values.size):
            top = -math.inf
            for action in range(self.counts.actions):
                if self.allowed[state, action]:
                    pair = state * self.counts.actions + action
                    known = self.scale.knows()
                    score = self.scale.known[pair] if known else self.sets.best_reward(pair)
                    score += self.sets.best_next_value(self.counts, pair, self.ranking)
                    self.scores[state, action] = score
                    top = max(top, score)
            self.improved[state] = top

    @compiled(inline=False)
    def relax(self) -> float:
        """Move towards the cut backup, keeping the lowest value 0. Returns the residual's span."""
        floor = lowest = low = math.inf
        high = -math.inf
        for state in range(self.values.size):
            floor = min(floor, self.improved[state])
        for state in range(self.values.size):
            residual = min(self.improved[state], floor + self.span) - self.values[state]
            low, high = min(low, residual), max(high, residual)
            self.values[state] += _STEP * residual
            lowest = min(lowest, self.values[state])
        for state in range(self.values.size):
            self.values[state] -= lowest
        return high - low

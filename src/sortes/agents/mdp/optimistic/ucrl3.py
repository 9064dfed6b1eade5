"""UCRL3 (Bourel, Maillard and Talebi, 2020).

Each transition has its own time-uniform interval, the narrower of a Bernstein and a sub-Gaussian
one. Planning gives mass to a state that a pair has never reached only while that could matter:
the paper's near-optimistic support selection. Regret is Õ((D + √(Σ D²L))√T), summed over pairs,
where D and L are a pair's local diameter and effective number of successors.

A reward's bound takes the smaller of two widths, as the code of statisticalrl does; the statrl
package takes the larger, and cites the paper for it. Both also narrow the interval of a pair that
has only ever led to one state, which statrl credits to the paper's Appendix D. Ours does not, and
so loses more where transitions are certain.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.epochs import DoublingEpochs
from sortes.agents.mdp.common.limits import bounded_scale, counts_to_sweep
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.optimistic.confidence_bounds import mean_bound, prob_bound
from sortes.agents.mdp.optimistic.extended_value_iteration import ExtendedValueIteration
from sortes.agents.mdp.optimistic.value_order import ValueOrder
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.base import CONTINUING
from sortes.interfaces.mdp import Commitment, MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.reward_scale import RewardScale
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class IntervalConfidenceSet(NamedTuple):
    """For each pair, a bound on its mean reward and an interval for each transition probability."""

    max_rewards: Floats
    lows: Floats
    """By entry of the counts; so too `highs`."""
    highs: Floats
    unseen: Floats
    """By pair: the highest probability of any one state that it has not reached."""
    kappa: Floats
    """The paper's κ, for each unit of the values' span and each state reached."""

    def max_next_value(self, counts: TransitionCounts, pair: int, order: ValueOrder) -> float:
        """Add the fewest best states to the support that leave little value outside it."""
        best = float(order.values[0])
        if counts.visits[pair] == 0:
            return best
        spare, assured = 1.0, 0.0
        for entry in counts.row(pair):
            spare -= self.lows[entry]
            assured += self.lows[entry] * order.values[order.rank(counts, entry)]
        negligible = self.kappa[0] * best * len(counts.row(pair))
        too_few, enough, added = 0, counts.states, 1
        while too_few + 1 < enough:
            left_out = self.fill_mass(counts, pair, order, 1.0, added, False)
            if left_out <= negligible and (
                left_out <= assured
                or left_out <= assured + self.fill_mass(counts, pair, order, spare, added, True)
            ):
                enough = added
            else:
                too_few = added
            added = (too_few + enough) // 2
        return assured + self.fill_mass(counts, pair, order, spare, enough, True)

    def fill_mass(
        self,
        counts: TransitionCounts,
        pair: int,
        order: ValueOrder,
        mass: float,
        added: int,
        inside: bool,
    ) -> float:
        """The most value that `mass` can have, beyond the lows, in the support or outside it.

        The support is the states reached and the `added` best. Those not reached all hold the
        same probability, so a whole run of them is filled at once.
        """
        rank, end = (0, added) if inside else (added, counts.states)
        total, each = 0.0, self.unseen[pair]
        for index in range(counts.starts[pair], counts.stops[pair] + 1):
            last = index == counts.stops[pair]
            reached = counts.states if last else order.rank(counts, order.entries[index])
            run = min(reached, end) - rank
            if run > 0:
                full = run if run * each <= mass else min(int(mass / each), run - 1)
                total += each * (order.sums[rank + full] - order.sums[rank])
                mass -= each * full
                if full < run:
                    return float(total + mass * order.values[rank + full])
            rank = max(rank, reached + 1)
            if inside and not last:
                entry = order.entries[index]
                taken = min(mass, self.highs[entry] - self.lows[entry])
                total += taken * order.values[reached]
                mass -= taken
        return total


@compiled
class UCRL3State(NamedTuple):
    counts: TransitionCounts
    scale: RewardScale
    plausible: IntervalConfidenceSet
    policy: ExtendedValueIteration
    epochs: DoublingEpochs
    bounded_at: Floats
    """Each pair's visits when its bounds were last computed. They depend on nothing else."""
    delta: float
    """The probability with which any one bound may fail."""

    def act(self, state: int, rng: Rng) -> int:
        if self.epochs.visits_left(state, self.policy.action(state)) <= 0:
            self.start_epoch(rng)
        return self.policy.action(state)

    @compiled(inline=False)
    def start_epoch(self, rng: Rng) -> None:
        counts, max_visits = self.counts, 1.0
        for pair in range(counts.visits.size):
            max_visits = max(max_visits, counts.visits[pair])
            if counts.visits[pair] > self.bounded_at[pair]:
                self.bound(pair)
        self.plausible.kappa[0] = 10 / max_visits ** (2 / 3)
        self.policy.solve(counts, self.plausible, 1 / math.sqrt(counts.steps() + 1), rng)
        self.epochs.start()

    def bound(self, pair: int) -> None:
        counts, plausible = self.counts, self.plausible
        n = self.bounded_at[pair] = counts.visits[pair]
        if not self.scale.knows():
            mean = self.scale.to_unit(counts.reward_means[pair])
            variance = counts.reward_squares[pair] / self.scale.width**2 / n
            plausible.max_rewards[pair] = mean_bound(mean, variance, n, self.delta)
        plausible.unseen[pair] = prob_bound(0.0, 1.0, n, self.delta)
        for entry in counts.row(pair):
            p_hat = counts.counts[entry] / n
            plausible.lows[entry] = prob_bound(p_hat, -1.0, n, self.delta)
            plausible.highs[entry] = prob_bound(p_hat, 1.0, n, self.delta)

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
class UCRL3(ModelBased):
    """Optimism over a tight interval for each transition, for continuing MDPs."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    delta: Annotated[float, Range(1e-100, 1)] = 0.05

    def start(self, problem: MDPProblem) -> UCRL3State:
        scale, counts = bounded_scale(problem, self.name), counts_to_sweep(problem, self.name)
        pairs = counts.visits.size
        return UCRL3State(
            counts=counts,
            scale=scale,
            plausible=IntervalConfidenceSet(
                max_rewards=(scale.known - scale.low) / scale.width
                if scale.knows()
                else np.ones(pairs),
                lows=np.zeros_like(counts.counts),
                highs=np.zeros_like(counts.counts),
                unseen=np.ones(pairs),
                kappa=np.zeros(1),
            ),
            policy=ExtendedValueIteration.create(problem, counts),
            epochs=DoublingEpochs.create(counts),
            bounded_at=np.zeros(pairs),
            delta=self.delta / (pairs * (3 + 3 * problem.states)),
        )

"""UCRL3 (Bourel, Maillard and Talebi, 2020).

Each transition has its own time-uniform interval, the narrower of a Bernstein and a sub-Gaussian
one. Planning gives chance to a state that a pair has never reached only while that could matter:
the paper's near-optimistic support selection. Regret is Õ((D + √(Σ D²L))√T), summed over pairs,
where D and L are a pair's local diameter and effective number of successors.

The authors' package, statisticalrl, also narrows the interval of a pair that has only ever led to
one state. Ours does not, and so loses more where moves are certain.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.limits import counts_to_sweep
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.common.reward_scale import UnitScale
from sortes.agents.mdp.optimistic.confidence_bounds import chance_bound, mean_bound
from sortes.agents.mdp.optimistic.extended_value_iteration import Optimist
from sortes.agents.mdp.optimistic.value_order import Ranking
from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.interfaces.base import CONTINUING
from sortes.interfaces.mdp import MDPProblem
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class Boxes(NamedTuple):
    rewards: Floats
    lows: Floats
    """By entry of the counts; so too `highs`."""
    highs: Floats
    unseen: Floats
    """By pair: the most chance that any one state not yet reached may have."""
    negligible: Floats
    """The paper's κ, for each unit of the values' span and each state reached."""
    delta: float

    @compiled(inline=False)
    def refresh(self, counts: TransitionCounts, changed: Bools, time: float) -> None:
        most = 1.0
        for pair in range(changed.size):
            visits = counts.visits[pair]
            most = max(most, visits)
            if changed[pair]:
                mean, variance = counts.reward_means[pair], counts.reward_squares[pair] / visits
                self.rewards[pair] = mean_bound(mean, variance, visits, self.delta)
                self.unseen[pair] = chance_bound(0.0, 1.0, visits, self.delta)
                for entry in counts.row(pair):
                    share = counts.counts[entry] / visits
                    self.lows[entry] = chance_bound(share, -1.0, visits, self.delta)
                    self.highs[entry] = chance_bound(share, 1.0, visits, self.delta)
        self.negligible[0] = 10 / most ** (2 / 3)

    def best_reward(self, pair: int) -> float:
        return float(self.rewards[pair])

    def best_next_value(self, counts: TransitionCounts, pair: int, ranking: Ranking) -> float:
        """Add the fewest best states to the support that leave the others worth little."""
        top = float(ranking.values[0])
        if counts.visits[pair] == 0:
            return top
        spare, assured = 1.0, 0.0
        for entry in counts.row(pair):
            spare -= self.lows[entry]
            assured += self.lows[entry] * ranking.values[ranking.rank(counts, entry)]
        negligible = self.negligible[0] * top * len(counts.row(pair))
        too_few, enough, added = 0, counts.states, 1
        while too_few + 1 < enough:
            left_out = self.pour(counts, pair, ranking, 1.0, added, False)
            if left_out <= negligible and (
                left_out <= assured
                or left_out <= assured + self.pour(counts, pair, ranking, spare, added, True)
            ):
                enough = added
            else:
                too_few = added
            added = (too_few + enough) // 2
        return assured + self.pour(counts, pair, ranking, spare, enough, True)

    def pour(
        self,
        counts: TransitionCounts,
        pair: int,
        ranking: Ranking,
        mass: float,
        added: int,
        inside: bool,
    ) -> float:
        """The most value that `mass` can have, beyond the lows, in the support or outside it.

        The support is the states reached and the `added` best. Those not reached all hold the
        same chance, so a whole run of them is filled at once.
        """
        rank, end = (0, added) if inside else (added, counts.states)
        total, each = 0.0, self.unseen[pair]
        for place in range(counts.starts[pair], counts.stops[pair] + 1):
            last = place == counts.stops[pair]
            reached = counts.states if last else ranking.rank(counts, ranking.entries[place])
            run = min(reached, end) - rank
            if run > 0:
                full = run if run * each <= mass else min(int(mass / each), run - 1)
                total += each * (ranking.sums[rank + full] - ranking.sums[rank])
                mass -= each * full
                if full < run:
                    return float(total + mass * ranking.values[rank + full])
            rank = max(rank, reached + 1)
            if inside and not last:
                entry = ranking.entries[place]
                taken = min(mass, self.highs[entry] - self.lows[entry])
                total += taken * ranking.values[reached]
                mass -= taken
        return total


@dataclass(frozen=True)
class UCRL3(ModelBased):
    """Optimism over a tight interval for each transition, for continuing MDPs."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    delta: float = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_validated(delta=checks.number("delta", self.delta, 1e-100, 1))

    def start(self, problem: MDPProblem) -> Optimist:
        scale, counts = UnitScale.of(problem, self.name), counts_to_sweep(problem, self.name)
        pairs = counts.visits.size
        boxes = Boxes(
            rewards=np.ones(pairs),
            lows=np.zeros_like(counts.counts),
            highs=np.zeros_like(counts.counts),
            unseen=np.ones(pairs),
            negligible=np.zeros(1),
            delta=self.delta / (pairs * (3 + 3 * problem.states)),
        )
        return Optimist.start(problem, counts, boxes, scale)

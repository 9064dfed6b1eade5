"""The least probability of each arm, which keeps the default from ever dropping one.

With n rounds of an arm in contexts like x, the leverage of x in that arm's linear regression is
about 1/n. The arm's floor is in proportion to it, so n grows like √t or faster, whatever the
rewards have been. A new arm gets a whole even share until its first rewards come.
"""

from typing import NamedTuple

from sortes.agents.contextual.common.history import History
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.posteriors.regression.linear import LinearPosterior


@compiled
class Floors(NamedTuple):
    linear: LinearPosterior
    history: History
    exploration: float
    warmup: float

    def warmup_trials(self) -> float:
        """An arm with fewer trials than this is new, unless it is known by its features."""
        history = self.history
        few = min(history.rounds[0] / (self.warmup * history.trials.size) - 1, self.warmup)
        return 0.0 if history.shared else float(few)

    @compiled(inline=False)
    def share(self, context: Floats, arm: int) -> float:
        """The arm's floor, as a part of an even share."""
        history, linear = self.history, self.linear
        if history.trials[arm] < self.warmup_trials():
            return 1.0
        linear.set_input(history.row(context, arm))
        leverage = linear.sd(history.model(arm)) ** 2 / linear.noise[0]
        # Over all contexts, leverages average the number of columns over the number of rounds.
        return self.exploration * float(min(leverage / linear.standardizer.columns_in_use(), 1.0))

    def mark_contenders(self, eligible: Bools, out: Bools) -> bool:
        """Mark the eligible arms that are not new. Returns whether that is all of them."""
        few, all_of_them = self.warmup_trials(), True
        for arm in range(eligible.size):
            out[arm] = eligible[arm] and self.history.trials[arm] >= few
            all_of_them &= out[arm] == eligible[arm]
        return all_of_them

    @compiled(inline=False)
    def draw(self, context: Floats, eligible: Bools, any_new: bool, rng: Rng) -> int:
        """Each eligible arm with the probability of its floor, and otherwise -1."""
        threshold = rng.uniform()
        if threshold >= self.exploration and not any_new:
            return -1
        while True:
            arm = rng.integer(eligible.size)
            if eligible[arm]:
                return arm if threshold < self.share(context, arm) else -1

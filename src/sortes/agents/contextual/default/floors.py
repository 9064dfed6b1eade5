"""The least probability of each arm, which keeps the default from ever dropping one.

With n rounds of an arm in contexts like x, the leverage of x in that arm's linear regression is
about 1/n. The arm is neglected at x while n is below a quota that grows like √t, and then has a
floor by which it catches up, whatever its rewards have been. Leverage cannot see curves, so while
the Gaussian process leads, a part of the quota is also handed out evenly.
"""

import math
from typing import NamedTuple

from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.default.hyperparameters import Hyperparameters
from sortes.agents.contextual.default.model_selection import KERNEL, ModelSelector
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.posteriors.regression.linear import LinearPosterior


@compiled
class Floors(NamedTuple):
    linear: LinearPosterior
    history: History
    selector: ModelSelector
    lowest_reward: float
    highest_reward: float
    tuned: Hyperparameters

    def warmup_trials(self) -> float:
        """An arm with fewer trials than this is new, unless it is known by its features."""
        history, warmup = self.history, self.tuned.warmup
        few = min(history.rounds[0] / (warmup * history.trials.size) - 1, warmup)
        return 0.0 if history.shared else float(few)

    def quota(self, rounds: float) -> float:
        """Of each model, for all the columns together."""
        seen, tuned = self.linear.standardizer, self.tuned
        # The mean of rewards that are mostly far below their top takes longer to learn.
        tail = max(min(seen.to_score(seen.highs[0]), math.sqrt(rounds)) / tuned.jackpot, 1.0)
        # Little can be missed where rewards are mostly at the top of a known range.
        span = self.highest_reward - self.lowest_reward
        headroom = (self.highest_reward - seen.means[0]) / span if 0 < span < math.inf else 1.0
        # Short runs cannot repay the search for a rare reward, so the quota sets in slowly.
        ramp = rounds / (rounds + tuned.patience)
        root = math.sqrt(rounds / len(self.linear.coef))
        return float(tuned.coverage * tail * headroom * ramp * root)

    @compiled(inline=False)
    def share(self, context: Floats, arm: int) -> float:
        """The arm's floor, as a part of an even share. A new arm has all of one."""
        history, linear, tuned = self.history, self.linear, self.tuned
        if history.trials[arm] < self.warmup_trials():
            return 1.0
        rounds, model = max(linear.standardizer.weight(), 1.0), history.model(arm)
        quota = self.quota(rounds)
        pace = tuned.even_coverage if self.selector.leader() == KERNEL else 0.0
        # The prior counts as one round.
        wanted = quota / math.sqrt(linear.input.size) - 1
        if wanted > 0:
            allowed_sd = math.sqrt(linear.noise[0] / wanted)
            linear.set_input(history.row(context, arm))
            if linear.sd_bound(model) > allowed_sd and linear.sd(model) > allowed_sd:
                pace = tuned.catch_up
        due = max(pace * quota * len(linear.coef), tuned.exploration)
        return min(due / rounds, tuned.exploration)

    def drop_new_arms(self, contenders: Bools) -> bool:
        """New arms get their floors and no more. Returns whether there were any."""
        few, any_new = self.warmup_trials(), False
        for arm in range(contenders.size):
            if contenders[arm] and self.history.trials[arm] < few:
                contenders[arm], any_new = False, True
        return any_new

    @compiled(inline=False)
    def draw(self, context: Floats, eligible: Bools, any_new: bool, rng: Rng) -> int:
        """Each eligible arm with the probability of its floor, and otherwise -1."""
        threshold = rng.uniform()
        if threshold >= self.tuned.exploration and not any_new:
            return -1
        while True:
            arm = rng.integer(eligible.size)
            if eligible[arm]:
                return arm if threshold < self.share(context, arm) else -1

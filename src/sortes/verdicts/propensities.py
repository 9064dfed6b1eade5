"""Predicting each arm's propensity from those already logged.

A log holds only the chosen arm's propensity, and the weight of a period must be fixed before its
decisions are made. A poor prediction costs precision and never causes bias.
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled

# Propensities are taken to depend on a context once this share of them jump by this factor.
_JUMPY, _JUMP = 0.04, 1.5
_MEMORY = 256
# An arm that has not been chosen in n decisions has a propensity of at most this over n.
_UNSEEN = 4.0
# A period ends when the log has grown by this share, or mispredictions have wasted this share.
_GROWTH, _WASTE = 1 / 16, 1 / 256


@compiled
def mismatch(propensity: float, predicted: float) -> float:
    """About the share of a trial's precision that a wrong prediction wastes."""
    return (propensity - predicted) ** 2 / (propensity * predicted + 1e-300)


@compiled
class Propensities(NamedTuple):
    """A row for each stratum: the decisions that had one set of eligible arms."""

    eligible: Bools
    latest: Floats
    chosen_at: Floats
    """How many decisions the stratum had when the arm was last chosen."""
    trials: Floats
    weights: Floats
    squared_weights: Floats
    """Moving averages of the inverse propensity, and of its square."""
    decisions: Floats
    jumps: Floats
    """A moving average of whether a propensity was far from the same arm's last."""
    budget: Floats
    """What the current period may still waste, in trials per arm."""
    excess: Floats
    """The waste for each decision that follows from predictions that do not add up to 1."""
    earliest_end: Floats
    latest_end: Floats

    @classmethod
    def create(cls, strata: int, arms: int) -> Self:
        by_arm = (np.zeros((strata, arms)) for _ in range(5))
        return cls(np.zeros((strata, arms), bool), *by_arm, *(np.zeros(strata) for _ in range(6)))

    def record(self, stratum: int, arm: int, propensity: float, predicted: float, n: int) -> None:
        """Take in `n` decisions that chose this arm with this propensity."""
        latest, trials = self.latest[stratum, arm], self.trials[stratum, arm] + n
        jumped = latest > 0 and max(latest, propensity) > _JUMP * min(latest, propensity)
        self.jumps[stratum] += (jumped - min(n, _MEMORY) * self.jumps[stratum]) / _MEMORY
        rate, weight = min(n * max(8 / (trials + 7), 1 / _MEMORY), 1.0), 1 / propensity
        self.weights[stratum, arm] += rate * (weight - self.weights[stratum, arm])
        self.squared_weights[stratum, arm] += rate * (
            weight**2 - self.squared_weights[stratum, arm]
        )
        self.decisions[stratum] += n
        self.latest[stratum, arm], self.trials[stratum, arm] = propensity, trials
        self.chosen_at[stratum, arm] = self.decisions[stratum]
        if self.jumps[stratum] < _JUMPY:
            waste = mismatch(propensity, predicted) / trials + self.excess[stratum]
            self.budget[stratum] -= n * waste

    def period_is_over(self, stratum: int) -> bool:
        end = self.latest_end if self.budget[stratum] > 0 else self.earliest_end
        return bool(self.decisions[stratum] >= end[stratum])

    @compiled(inline=False)
    def begin_period(self, stratum: int, half_life: float, predicted: Floats) -> None:
        """Fill `predicted`, with 0 for the arms that are not eligible."""
        decisions, arms, total = self.decisions[stratum], 0, 0.0
        for arm in range(predicted.size):
            arms += self.eligible[stratum, arm]
        for arm in range(predicted.size):
            if self.trials[stratum, arm] == 0:
                propensity = self.eligible[stratum, arm] / arms
            elif self.jumps[stratum] < _JUMPY:
                propensity = self.latest[stratum, arm]
            else:
                # The harmonic mean over the contexts, which is what sets an estimate's variance.
                propensity = self.weights[stratum, arm] / self.squared_weights[stratum, arm]
            unseen = decisions - self.chosen_at[stratum, arm] + 1
            predicted[arm] = min(propensity, _UNSEEN / unseen)
            total += predicted[arm]
        remembered = min(decisions, 2 * half_life)
        self.budget[stratum] = _WASTE * arms / 2 * (remembered + 1) / (decisions + 1)
        self.excess[stratum] = arms * (total - 1) ** 2 / (decisions + 1)
        self.earliest_end[stratum] = decisions + arms
        self.latest_end[stratum] = decisions + max(_GROWTH * remembered, 4 * arms)

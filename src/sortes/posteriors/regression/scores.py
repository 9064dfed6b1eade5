"""Finding the arm with the largest Gaussian score, while computing few standard deviations.

A standard deviation costs far more than a mean. So each score is held as an interval, from a cheap
bound on the deviation, and is made exact only if that interval overlaps the leader's.
"""

import math
from typing import NamedTuple, Protocol, Self

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import SIMD_WIDTH, load, store, where


class Regression(Protocol):
    """One Gaussian posterior for each model, read at the row that `set_input` was last given."""

    def set_input(self, row: Floats) -> None: ...
    def mean(self, model: int) -> float: ...
    def sd(self, model: int) -> float: ...
    def sd_bound(self, model: int) -> float: ...
    def sample_joint(self, context: Floats, spread: float, out: Floats, rng: Rng) -> bool: ...


class ScoreRule(NamedTuple):
    """A score is its mean plus (optimism + spread · a standard normal) · its width · its sd."""

    spread: float
    optimism: float = 0.0


@compiled
class Scores(NamedTuple):
    widths: Floats
    """A factor on each arm's standard deviation."""
    means: Floats
    multiples: Floats
    lows: Floats
    highs: Floats
    shared: bool
    """Whether the arms have rows of their own and one model."""

    @classmethod
    def create(cls, arms: int, shared: bool) -> Self:
        means, multiples, lows, highs = (np.zeros(arms) for _ in range(4))
        return cls(np.ones(arms), means, multiples, lows, highs, shared)

    def argmax(
        self, posterior: Regression, rule: ScoreRule, context: Floats, eligible: Bools, rng: Rng
    ) -> int:
        """The eligible arm with the largest score, with ties broken at random."""
        means, multiples, lows, highs = self.means, self.multiples, self.lows, self.highs
        shared = self.shared
        if shared and rule.spread > 0 and posterior.sample_joint(context, rule.spread, highs, rng):
            for arm in range(highs.size):
                lows[arm] = highs[arm] = highs[arm] if eligible[arm] else -math.inf
        else:
            for arm in range(means.size):
                if arm == 0 or (shared and eligible[arm]):
                    posterior.set_input(context[arm])
                model = 0 if shared else arm
                means[arm] = posterior.mean(model) if eligible[arm] else -math.inf
                highs[arm] = posterior.sd_bound(model)
            for start in range(0, means.size, SIMD_WIDTH):
                multiple = rule.optimism + rule.spread * rng.normal_lanes()
                multiple = multiple * load(self.widths, start, 0.0)
                mean, reach = load(means, start, 0.0), multiple * load(highs, start, 0.0)
                store(multiples, start, multiple)
                store(lows, start, mean + where(reach < 0.0, reach, 0.0))
                store(highs, start, mean + where(reach < 0.0, 0.0, reach))
        while True:
            arm, runner_up = _leader(highs)
            if lows[arm] > runner_up:
                return arm
            require_number(highs[arm])
            if highs[arm] == runner_up:
                arm = argmax(highs, rng)
            if not lows[arm] < highs[arm]:
                return arm
            if shared:
                posterior.set_input(context[arm])
                posterior.mean(0)
            sd = posterior.sd(0 if shared else arm)
            lows[arm] = highs[arm] = means[arm] + multiples[arm] * sd


@compiled
def require_number(top_score: float) -> None:
    """Otherwise an arm that is not eligible could win."""
    if not top_score > -math.inf:
        raise InputError("no arm has a score: the model holds numbers that are out of range")


@compiled
def _leader(scores: Floats) -> tuple[int, float]:
    """The index of the highest score, and the second highest score."""
    index, first, second = 0, -math.inf, -math.inf
    for arm in range(scores.size):
        score = scores[arm]
        leads = score > first
        second = first if leads else score if score > second else second
        index, first = arm if leads else index, score if leads else first
    return index, second

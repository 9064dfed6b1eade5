"""Thompson's rule with a context: draw a score for each arm, and play the largest."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self, cast

import numpy as np

from sortes.agents.bandit.common.forgetting import check_half_life
from sortes.agents.contextual.common import scoring_simd
from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.common.rule import Rule, require_number
from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.base import CONTEXTUAL_BANDIT, Agent
from sortes.interfaces.capabilities import Draws
from sortes.interfaces.contextual import ContextualProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.vector import SIMD_WIDTH, load, store, where
from sortes.posteriors.gp.posterior import GaussianProcess
from sortes.posteriors.regression.linear import Linear
from sortes.posteriors.regression.standardizer import Stored


@compiled
class Sampling(NamedTuple):
    posterior: Linear | GaussianProcess
    rule: Rule
    history: History
    every_arm: Bools
    work: Floats

    @classmethod
    def of(
        cls, posterior: Linear | GaussianProcess, problem: ContextualProblem, rule: Rule
    ) -> Self:
        history, work = History.empty(problem), np.zeros((4, problem.arms))
        return cls(posterior, rule, history, np.ones(problem.arms, bool), work)

    def act(self, context: Floats, rng: Rng) -> int:
        return self.choose(context, self.every_arm, rng)

    def choose(self, context: Floats, eligible: Bools, rng: Rng) -> int:
        posterior, rule, shared = self.posterior, self.rule, self.history.shared
        means, deviations, lows, highs = self.work[0], self.work[1], self.work[2], self.work[3]
        if shared and rule.spread > 0 and posterior.draw_together(context, rule.spread, highs, rng):
            for arm in range(highs.size):
                lows[arm] = highs[arm] = highs[arm] if eligible[arm] else -math.inf
        else:
            for arm in range(means.size):
                if arm == 0 or (shared and eligible[arm]):
                    posterior.look(context[arm])
                model = self.history.model(arm)
                means[arm] = posterior.mean(model) if eligible[arm] else -math.inf
                highs[arm] = posterior.widest(model)
            for start in range(0, means.size, SIMD_WIDTH):
                widening = rule.widening(load(self.history.neglect, start, 0.0))
                deviation = (rule.optimism + rule.spread * rng.normal_lanes()) * widening
                mean, reach = load(means, start, 0.0), deviation * load(highs, start, 0.0)
                store(deviations, start, deviation)
                store(lows, start, mean + where(reach < 0.0, reach, 0.0))
                store(highs, start, mean + where(reach < 0.0, 0.0, reach))
        # A standard deviation is dear, so each score is only bounded until it has to be exact.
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
                posterior.look(context[arm])
                posterior.mean(0)
            sd = posterior.sd(self.history.model(arm))
            lows[arm] = highs[arm] = means[arm] + deviations[arm] * sd

    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None:
        self.admit(arm, context[arm if self.history.shared else 0])
        self.learn(arm, reward)

    def admit(self, arm: int, row: Floats) -> Floats:
        """The first half of `update`, which leaves `row` at the start of `history.latest`."""
        self.history.record(arm, row)
        return self.history.latest

    def learn(self, arm: int, reward: float) -> None:
        """The second half."""
        self.posterior.update(self.history.model(arm), reward, self.history.latest)

    def predict(self, context: Floats, means: Floats, sds: Floats) -> None:
        """Write each arm's posterior score."""
        for arm in range(means.size):
            if arm == 0 or self.history.shared:
                self.posterior.look(context[arm])
            model = self.history.model(arm)
            means[arm] = self.posterior.mean(model)
            sds[arm] = self.posterior.sd(model)

    def draws(self, means: Floats, sds: Floats, eligible: Bools) -> Draws:
        rule = self.rule
        widths = rule.widening(self.history.neglect) * sds
        centres = means + rule.optimism * widths
        return Draws(np.zeros(eligible.size), eligible, centres, rule.spread * widths)

    def loadings(self, context: Floats) -> Floats | None:
        together = self.history.shared and isinstance(self.posterior, Linear)
        return cast(Linear, self.posterior).loadings(context) if together else None

    def choose_batch(self, rows: Floats, eligible: Bools, rng: Rng) -> Ints | None:
        if self.history.shared or not scoring_simd.suits(self.posterior, self.rule):
            return None
        chosen, widenings = np.empty(len(rows), np.int64), self.rule.widening(self.history.neglect)
        state = cast(Linear, self.posterior), self.rule, rng
        scoring_simd.choose_by_eights(state, rows, widenings, eligible, chosen)
        return chosen

    def to_reward(self, score: float) -> float:
        return self.posterior.to_reward(score)

    def stored(self) -> Stored:
        return self.history.stored() | self.posterior.stored()

    def rebuild(self) -> None:
        self.history.rebuild()
        self.posterior.rebuild()


@compiled
def _leader(scores: Floats) -> tuple[int, float]:
    """The place of the highest score, and the second highest."""
    place, first, second = 0, -math.inf, -math.inf
    for arm in range(scores.size):
        score = scores[arm]
        ahead = score > first
        second = first if ahead else score if score > second else second
        place, first = arm if ahead else place, score if ahead else first
    return place, second


@dataclass(frozen=True)
class ContextualThompson(Agent):
    """The settings that the contextual posterior samplers have in common."""

    kinds: ClassVar[tuple[str, ...]] = (CONTEXTUAL_BANDIT,)

    spread: float = 1.0
    """The standard deviation of a draw, as a multiple of the posterior's."""
    half_life: float | None = None
    """The number of rounds after which an observation counts half."""

    def __post_init__(self) -> None:
        self._set_validated(
            spread=checks.number("spread", self.spread, 1e-6, 1e6),
            half_life=check_half_life(self.half_life),
        )

"""A posterior of each arm's reward given the context, as the contextual agents use one."""

from typing import NamedTuple, Self

import numpy as np

from sortes.agents.contextual.common.history import History
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.posteriors.gp.posterior import GaussianProcess
from sortes.posteriors.regression import batch
from sortes.posteriors.regression.linear import LinearPosterior
from sortes.posteriors.regression.scores import ScoreRule, Scores


@compiled
class RewardModel(NamedTuple):
    posterior: LinearPosterior | GaussianProcess
    history: History
    scores: Scores
    every_arm: Bools

    @classmethod
    def create(cls, posterior: LinearPosterior | GaussianProcess, history: History) -> Self:
        arms = history.trials.size
        return cls(posterior, history, Scores.create(arms, history.shared), np.ones(arms, bool))

    def argmax(self, rule: ScoreRule, context: Floats, eligible: Bools, rng: Rng) -> int:
        return self.scores.argmax(self.posterior, rule, context, eligible, rng)

    def observe(self, arm: int, reward: float, context: Floats) -> None:
        history = self.history
        history.record(arm, history.row(context, arm))
        self.posterior.update(history.model(arm), reward, history.latest)

    def predict(self, context: Floats, means: Floats, sds: Floats) -> None:
        for arm in range(means.size):
            if arm == 0 or self.history.shared:
                self.posterior.set_input(context[arm])
            model = self.history.model(arm)
            means[arm] = self.posterior.mean(model)
            if sds.size:
                sds[arm] = self.posterior.sd(model)

    def loadings(self, context: Floats) -> Floats | None:
        if self.history.shared and isinstance(self.posterior, LinearPosterior):
            return self.posterior.loadings(context)
        return None

    def argmax_batch(self, rule: ScoreRule, rows: Floats, eligible: Bools, rng: Rng) -> Ints | None:
        """None where one row at a time is as quick."""
        if self.history.shared or not isinstance(self.posterior, LinearPosterior):
            return None
        return batch.argmax(self.posterior, rule, self.scores.widths, rows, eligible, rng)


@compiled
def apply_rule(rule: ScoreRule, means: Floats, sds: Floats) -> None:
    """Turn a posterior's means and standard deviations into those of the scores that are drawn."""
    for arm in range(means.size):
        means[arm] += rule.optimism * sds[arm]
        sds[arm] *= rule.spread

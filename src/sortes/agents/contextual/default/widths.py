"""The factors on each arm's posterior sd: for noise above the others', and for few trials."""

import math
from typing import NamedTuple

from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.default.hyperparameters import Hyperparameters
from sortes.agents.contextual.default.model_selection import KERNEL, LINEAR, LOGISTIC, ModelSelector
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.posteriors.regression.linear import LinearPosterior


@compiled
class Widths(NamedTuple):
    """Where the arms share a model, all are 1."""

    noises: Floats
    of_draws: Floats
    """The larger of the two factors."""
    history: History
    selector: ModelSelector
    tuned: Hyperparameters

    def for_noise(self, arm: int) -> float:
        """The logistic model knows each arm's noise from its mean."""
        return 1.0 if self.selector.leader() == LOGISTIC else float(self.noises[arm])

    @compiled(inline=False)
    def for_lag(self, arm: int) -> float:
        """It grows without bound as the arm's trials fall behind an even share."""
        history, tuned = self.history, self.tuned
        lag = history.rounds[0] / (history.trials.size * (history.trials[arm] + 1))
        if lag <= 1 or history.shared:
            return 1.0
        widening = tuned.kernel_widening if self.selector.leader() == KERNEL else tuned.widening
        return math.sqrt(1 + widening * math.log(lag))

    def learn_noises(self, linear: LinearPosterior) -> None:
        for arm in range(0 if self.history.shared else self.noises.size):
            self.noises[arm] = math.sqrt(max(linear.relative_noise(arm), 1.0))

    def refresh(self) -> None:
        for arm in range(0 if self.history.shared else self.noises.size):
            # The linear model's residuals hold curves too, which is no reason to explore.
            noise = self.noises[arm] if self.selector.leader() == LINEAR else 1.0
            self.of_draws[arm] = max(noise, self.for_lag(arm))

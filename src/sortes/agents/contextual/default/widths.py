"""The factors on each arm's posterior sd: for noise above the others', and for few trials."""

import math
from typing import NamedTuple

from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.default.hyperparameters import Hyperparameters
from sortes.agents.contextual.default.model_selection import LINEAR, LOGISTIC, ModelSelector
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

    def learn_noises(self, linear: LinearPosterior) -> None:
        for arm in range(0 if self.history.shared else self.noises.size):
            self.noises[arm] = math.sqrt(max(linear.relative_noise(arm), 1.0))

    @compiled(inline=False)
    def refresh(self) -> None:
        """A draw widens without bound as its arm's trials fall behind an even share."""
        history, is_linear = self.history, self.selector.leader() == LINEAR
        even_share = history.rounds[0] / self.noises.size
        for arm in range(0 if history.shared else self.noises.size):
            lag = even_share / (history.trials[arm] + 1)
            width = math.sqrt(1 + self.tuned.widening * math.log(lag)) if lag > 1 else 1.0
            # The linear model's residuals hold curves too, which is no reason to explore.
            self.of_draws[arm] = max(self.noises[arm], width) if is_linear else width

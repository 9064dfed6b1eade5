"""The trend: a level that all rewards share, which is taken from each before it is learned.

Without it, rising rewards would flatter the arm that was played last, which would stay in the lead.
The level is 0 until the errors of the predictions lean to one side, as a tracking signal shows.
From then on it follows them by exponential smoothing.

A batch of rewards may be sorted by arm or by outcome, which would pass for a trend. So all that
come between two choices count as one observation.
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.agents.contextual.default.hyperparameters import Hyperparameters
from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.posteriors.regression.standardizer import Stored

# The entries of `Trend.sums`, which are saved as one array.
_SIZE, _ERROR, _LAST_ERROR, _SIGNAL, _VARIANCE = range(5)


@compiled
class Trend(NamedTuple):
    level: Floats
    sums: Floats
    """The size and total error of the open batch, the last batch's error, and the signal, which is
    a discounted sum of those errors, with its variance."""
    tuned: Hyperparameters

    @classmethod
    def create(cls, tuned: Hyperparameters) -> Self:
        return cls(np.zeros(1), np.zeros(5), tuned)

    def stored(self) -> Stored:
        return {"trend_level": ("-", self.level), "trend_sums": ("-", self.sums)}

    def add_error(self, error: float) -> None:
        self.sums[_SIZE] += 1
        self.sums[_ERROR] += error

    def end_batch(self, rounds: float, squares: float) -> None:
        """`squares` sums the squared deviations of the rewards of all those rounds."""
        sums, tuned = self.sums, self.tuned
        size, error = sums[_SIZE], sums[_ERROR]
        if size < 1:
            return
        kept, change = rounds / (rounds + size * tuned.signal_pace), error - sums[_LAST_ERROR]
        sums[_SIZE], sums[_ERROR], sums[_LAST_ERROR] = 0.0, 0.0, error
        sums[_SIGNAL] = signal = kept * sums[_SIGNAL] + error
        # A shift hardly inflates successive differences, but they miss a reward that is rare.
        variance = max(change * change / 2, size * squares / rounds)
        sums[_VARIANCE] = kept * kept * sums[_VARIANCE] + variance
        if self.level[0] != 0 or signal * signal > tuned.trend_evidence * sums[_VARIANCE]:
            self.level[0] += error / (size + tuned.trend_window + rounds / tuned.trend_pace)

"""The tuned numbers of the contextual default.

`python -m benchmarks.tuning.contextual` tunes them, with those of its posteriors.
"""

from typing import NamedTuple


class Hyperparameters(NamedTuple):
    spread: float = 0.3
    """The sd of a linear model's draw, as a multiple of its posterior sd."""
    optimism: float = 0.7
    """How many posterior sds above its mean that draw is centred."""
    logistic_scale: float = 0.7
    """The factor on both of those for the logistic model."""
    kernel_scale: float = 0.55
    """The same for the Gaussian process."""
    shared_spread: float = 0.5
    """The spread of a joint draw, which has no optimism, where the arms share a model."""
    widening: float = 1.0
    """A draw's variance grows by this times the log of how far an arm lags an even share."""
    exploration: float = 0.1
    """The largest floor, as a part of an even share."""
    coverage: float = 0.8
    """An arm's quota of rounds in a kind of context, over the root of the rounds per parameter."""
    catch_up: float = 4.0
    """A neglected arm is chosen at this many times the pace that would have filled its quota."""
    even_coverage: float = 0.2
    """While the Gaussian process leads, every arm is chosen at this share of that pace."""
    patience: float = 8000.0
    """After this many rounds, half of the quota is asked for."""
    jackpot: float = 4.0
    """The quota grows in proportion to the largest reward, past this many sds above the mean."""
    warmup: float = 8.0
    """An arm is new while it has fewer trials than this, and this many times fewer than average."""
    pause_at: float = 20.0
    """The Gaussian process pauses when it is behind by the error of this many rounds."""
    resume_share: float = 0.7
    """It resumes when it is behind by only this share of that."""
    outlier_reach: float = 100.0
    """How far a feature may lie beyond the middle 80% of recent ones, in widths of that middle."""
    reward_reach: float = 5.0
    """How far a reward may lie beyond all the earlier ones, in widths of their range."""
    reward_rounds: float = 30.0
    """Before this many rounds, that range says too little, and every reward is believed."""
    signal_pace: float = 3.0
    """The tracking signal remembers about the last of this many equal parts of the rounds."""
    trend_evidence: float = 15.0
    """There is a trend once the square of that signal is this many times its variance."""
    trend_window: float = 10.0
    """The trend's level is an average over about this many rounds at first."""
    trend_pace: float = 80.0
    """That window grows by a round in each so many."""

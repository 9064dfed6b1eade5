"""The tuned numbers of the contextual default. `python -m benchmarks.tuning.contextual` tunes them.

Those of its posteriors are in `posteriors/regression/` and `posteriors/gp/`.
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
    exploration: float = 0.25
    """The share of rounds that go to arms at random while nothing is known of them."""
    warmup: float = 8.0
    """An arm is new while it has fewer trials than this, and this many times fewer than average."""
    pause_at: float = 20.0
    """The Gaussian process pauses when it is behind by the error of this many rounds,"""
    resume_at: float = 14.0
    """and resumes when it is behind by only this many."""
    outlier_reach: float = 100.0
    """How far a feature may lie beyond the middle 80% of recent ones, in widths of that middle."""

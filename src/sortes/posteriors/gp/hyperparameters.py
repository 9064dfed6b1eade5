"""The numbers that the Gaussian processes start from, and how much work they do.

`python -m benchmarks.tuning.contextual` tunes them.
"""

from typing import NamedTuple


class ProcessHyperparameters(NamedTuple):
    """Variances are in standardised units. They are learned, so these matter only at first."""

    constant_variance: float = 0.03
    widest_variance: float = 0.3
    wide_variance: float = 0.8
    narrow_variance: float = 0.05
    narrowest_variance: float = 0.02
    noise_variance: float = 0.15
    variance_weight: float = 2.0
    """How many observations each of those six counts as."""
    widest_rate: float = 0.33
    """The widest kernel is about exp(-this · distance²), and each next one is half as wide."""
    prior_mean: float = 0.5
    """The prior mean starts this far above the mean reward, so that what is untried gets a turn."""
    prior_mean_weight: float = 10.0
    """How many observations that counts as."""
    rounds_per_feature: float = 30.0
    """With this many rounds per feature, half of a feature's weight follows its relevance."""
    overlooked_steepness: float = 0.5
    """A feature on which the residuals depend counts as at least this share of the steepest."""
    refit_growth: float = 0.3
    """The kernel is learned again when the rounds have grown by this share."""
    staleness: float = 0.1
    """A model is fitted again when merges have added this share to its weight."""
    settling: float = 60.0
    """After this many rounds per feature, a model keeps only the clusters that it needs."""
    clusters_per_parameter: float = 1.2
    """It needs this many for each of its effective degrees of freedom."""
    spare_clusters: float = 300.0
    """The arms share this many more, so that a few arms keep detail that many could not afford."""
    paused_slack: float = 3.0
    """While the process is paused, the gaps between its fits are this many times as long."""
    paused_clusters: float = 600.0
    """Its kernel is then learned from only some models, with about this many clusters in all."""

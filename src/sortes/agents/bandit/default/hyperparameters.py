"""The tuned numbers of the default `thompson` for bandits.

docs/default-thompson.md has the design, and benchmarks/tuning/thompson_search.py tunes them. An
arm's level is ln(1 + horizon · t / (n · K^crowding)), with t rounds, n trials and K arms.
"""

from typing import NamedTuple


class Hyperparameters(NamedTuple):
    spread: float = 0.4
    """The standard deviation of a draw, as a share of the posterior's."""
    optimism: float = 0.2
    """How far a draw is centred toward the upper bound, at level 0."""
    patience: float = 12.0
    """The level at which optimism has grown to 1 - spread, so that draws reach the whole bound."""
    horizon: float = 2.0
    """How far ahead the level looks, as a multiple of the rounds so far."""
    crowding: float = 0.7
    """The power of the number of arms by which that is divided."""
    vague_arms: float = 1.0
    """How many arms with a vague prior count in the fit of the shared prior."""
    noise_pooling: float = 4.0
    """How many of an arm's own rewards the noise of all arms counts as."""
    noise_trust: float = 6.0
    """The level beyond which an arm may be far noisier or more skewed than it has seemed."""
    top_patience: float = 4.0
    """The level at which an unseen reward may be as high as the known top of the range."""
    jackpot: float = 0.5
    """With no known top, an unseen reward may be this times level² times the gap to the best."""
    heavy_tail: float = 0.3
    """It may be larger still, by this times level² times the amounts that the arm has paid."""
    least_skew: float = 0.15
    """The sign of skew, from 0 to 1, that is presumed of a single reward or of positive ones."""

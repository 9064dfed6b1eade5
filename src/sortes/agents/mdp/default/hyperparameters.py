"""Every tuned number of the default `opsrl`. `python -m benchmarks.tuning.opsrl` tunes them."""

from typing import NamedTuple


class Hyperparameters(NamedTuple):
    """None has a unit, since rewards are rescaled to [0, 1]. All are positive."""

    draws_per_visit: float = 0.03
    """How ψ, the number of samples of a pair, grows with the visits of other pairs."""
    randomness: float = 0.7
    """How much the best sample varies between epochs. At 1 it does as the best of ψ draws would."""
    spread: float = 0.95
    """The factor on the posterior standard deviation."""
    tail: float = 0.2
    """The factor on the probability of an exception's unseen outcome, if none seems hidden."""
    exception_count: float = 2.3
    """How many pairs are expected to be exceptions, which hide such an outcome."""
    door_odds: float = 3.6
    """The factor on the probability that a pair has a rare move to a state that was never seen."""
    discovery_odds: float = 9.0
    """The odds that an untried action is a discovery, when one pair has been tried."""
    discovery_bonus: float = 2.2
    """A discovery's reward, as a multiple of the possible improvement times ln(age)."""
    shortfall_weight: float = 0.15
    """The share of the mean reward's shortfall that counts as possible improvement."""
    headroom: float = 1.4
    """With no range given, how far the top may lie above the rewards seen."""
    growth: float = 0.2
    """An epoch ends when the visits of some pair have grown by this share."""
    variance_prior: float = 0.05
    """The squared deviation from which each variance of the rewards' prior is estimated."""

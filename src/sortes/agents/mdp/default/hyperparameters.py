"""Every tuned number of the default `opsrl`. `python -m benchmarks.tuning.opsrl` tunes them."""

from typing import NamedTuple


class Hyperparameters(NamedTuple):
    """None has a unit, since rewards are rescaled to [0, 1]. All are positive."""

    samples_by_state: float = 0.08
    """How ψ, the number of samples of a pair, grows with the mean visits of its state's actions."""
    samples_by_age: float = 0.045
    """How ψ grows with the age, which is the mean visits of the pairs tried."""
    reward_spread: float = 0.8
    """The factor on the posterior standard deviation of a mean reward."""
    transition_spread: float = 0.8
    """The same for the value of the next state."""
    tail: float = 0.65
    """The factor on the probability of an exception's unseen outcome."""
    exception_count: float = 1.6
    """How many pairs are expected to be exceptions, which hide such an outcome."""
    discovery_odds: float = 9.0
    """The odds that an untried action is a discovery, when one pair has been tried."""
    discovery_bonus: float = 2.2
    """A discovery's reward, as a multiple of the possible improvement times ln(age)."""
    shortfall_weight: float = 0.15
    """The share of the mean reward's shortfall that counts as possible improvement."""
    headroom: float = 0.5
    """With no range given, how far the top may lie above the rewards seen, in their range."""
    growth: float = 0.2
    """An epoch ends when the visits of some pair have grown by this share."""
    variance_prior: float = 0.05
    """The squared deviation from which each variance of the rewards' prior is estimated."""

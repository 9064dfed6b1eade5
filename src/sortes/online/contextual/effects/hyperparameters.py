"""The tuned numbers of the random effects. `python -m benchmarks.tuning.contextual` tunes them."""

from typing import NamedTuple


class EffectHyperparameters(NamedTuple):
    first_ratio: float = 0.25
    """A category's effects start with this prior variance, as a multiple of the noise's."""
    first_ratio_weight: float = 4.0
    """How many levels that guess counts as."""
    caution: float = 2.0
    """The variance of a context's effects is taken this many standard errors below its estimate."""
    arm_optimism: float = 0.5
    """That of the arms' effects is taken this many above."""
    widening: float = 4.0
    """A draw's variance grows by this times the log of how far the trials lag an even share."""
    noise_memory: float = 2000.0
    """The noise's variance averages only about this many errors, since they shrink."""
    refit_growth: float = 0.2
    """The priors are fitted again when the updates have grown by this share."""

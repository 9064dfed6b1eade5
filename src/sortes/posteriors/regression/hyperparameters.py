"""The numbers that the linear and logistic regressions start from, and how often they refit.

`python -m benchmarks.tuning.contextual` tunes them.
"""

from typing import NamedTuple


class RegressionHyperparameters(NamedTuple):
    """Variances are in standardised units. They are learned, so these matter only at first."""

    coef_variance: float = 0.3
    """The prior variance of a coefficient."""
    log_odds_coef_variance: float = 4.0
    """The same in a logistic regression."""
    noise_variance: float = 0.4
    intercept_share: float = 0.3
    """The intercept's prior variance, as a share of another coefficient's."""
    variance_pooling: float = 2.5
    """How many coefficients' evidence it takes to set a feature's variance apart from the rest."""
    refit_growth: float = 0.1
    """A regression is refitted when its rounds have grown by this share."""

"""The numbers that the linear and logistic regressions start from, and how often they refit.

Variances are in standardised units. The priors and the noise are learned, so these matter only
while the data are few. `python -m benchmarks.tuning.contextual --constants` measures each.
"""

# The prior variance of a coefficient, and the variance of the noise, to start from.
COEF_VARIANCE = 0.3
LOG_ODDS_COEF_VARIANCE = 4.0
NOISE_VARIANCE = 0.4
# The intercept's starting variance, as a share of another coefficient's.
INTERCEPT_SHARE = 0.3
# How many coefficients' evidence it takes to set a feature's variance apart from the others'.
VARIANCE_POOLING = 4.0
# A regression is refitted when its rounds have grown by this share,
REFIT_GROWTH = 0.1
# and at once if the variance of a column has grown this many times over.
VARIANCE_JUMP = 4.0

"""Logistic regression by assumed density filtering.

Each success or failure becomes the Gaussian observation of the log odds that moves their mean and
variance as the true likelihood would. A linear posterior does the rest.
"""

import math

from sortes.core.jit import compiled


@compiled
def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(log_odds, -20.0), 20.0)))


@compiled
def as_observation(success: float, mean: float, sd: float) -> tuple[float, float, float]:
    """For log odds of N(mean, sd²): P(success), and the value and weight of the observation."""
    # The probit approximation of the logistic function's mean under a Gaussian.
    flatten = 1 / math.sqrt(1 + math.pi / 8 * sd * sd)
    prob = sigmoid(mean * flatten)
    slope, curvature = flatten * (success - prob), flatten * flatten * prob * (1 - prob)
    return prob, mean + slope / curvature, curvature / (1 - curvature * sd * sd)

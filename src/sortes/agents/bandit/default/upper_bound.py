"""How far above its posterior mean an arm's true mean could be, given rewards not yet seen.

Everything here is on the scale of the model's `Dispersion`, on which rewards lie in [0, 1].
"""

import math

from sortes.agents.bandit.default.hyperparameters import Hyperparameters
from sortes.core.jit import compiled
from sortes.numerics.special import kl_upper_exponent
from sortes.posteriors.empirical_bayes import EmpiricalBayes

# Rewards that differ by less than this share of a typical one count as equal.
_ROUNDING = 1e-7
# A few normal rewards seldom show over this many times their true variance.
_NOISIER = 3.0


@compiled
def bound_exponent(mean: float, variance: float, jump: float, divergence: float) -> float:
    """The KL upper bound as u = ln((1 - mean) / (1 - bound)), given how far a reward may jump.

    With a jump of 1 it is KL-UCB on the distribution with this mean and variance that is hardest
    to tell from a better one: two points, the upper at 1. The bound then holds for any rewards up
    to 1 (Honda and Takemura, 2012). A smaller jump counts each reward as 1 / jump such trials.
    """
    p = min(variance / (variance + jump * (1 - mean) ** 2), 1 - 1e-15)
    return kl_upper_exponent(p, jump * divergence, 0.1)


@compiled
def unseen_jump(
    model: EmpiricalBayes, arm: int, lowest: float, level: float, tuned: Hyperparameters
) -> float:
    """With no known top: the size of reward that the arm may be hiding. It grows with the level.

    Noise that is even-sided and like the other arms' hides little. The jump is largest for an arm
    that shows a sign of skew: it mostly pays its `lowest` reward, or is far noisier than the rest,
    or its noise reaches down toward a floor.
    """
    stats, dispersion = model.stats, model.dispersion
    trials, sum_sq_dev = stats.trials[arm], stats.sum_sq_dev[arm]
    mean = stats.totals[arm] / trials
    variance = sum_sq_dev / trials + (_ROUNDING * dispersion.typical[0]) ** 2 + 1e-300
    # No reward's squared deviation exceeds the sum of them all.
    height = min(max(mean - lowest, 0.0), math.sqrt(sum_sq_dev))
    above_floor, least_skew = mean - dispersion.low, 0.0
    if dispersion.floor[0] >= 0 and level > tuned.noise_trust:
        # Rewards that are never negative often have a long tail, which the first few hide.
        above_floor, least_skew = min(above_floor, mean), tuned.least_skew
    # Each of these lies in [0, 1]. For normal noise, alike in all arms, two are below 1/2.
    at_lowest = variance / (variance + height * height)
    noise_share = variance / (variance + _NOISIER * dispersion.pooled_variance[0])
    near_floor = variance / (variance + above_floor * above_floor)
    skew = max(2 * at_lowest - 1, 2 * noise_share - 1, near_floor, least_skew)
    if trials < 1.5:
        skew = tuned.least_skew
    below_best = model.best_mean[0] - dispersion.scaled(mean - height)
    # For an arm that mostly pays its lowest reward, this is the typical size of the others.
    amount = variance / (height + math.sqrt(variance / trials)) / dispersion.width[0]
    size = tuned.jackpot * below_best + tuned.heavy_tail * amount
    return float((level * skew) ** 2 * size)


@compiled
def doubted_variance(
    model: EmpiricalBayes, arm: int, level: float, tuned: Hyperparameters
) -> float:
    """With no known top: the variance that gives the bound for normal rewards of unknown noise.

    That bound is s·√(exp(2·level / n) - 1), and grows as a power of the rounds if n stands still.
    """
    exponent = 2 * (level - tuned.noise_trust) / model.stats.trials[arm]
    if not exponent > 0:
        return 0.0
    sum_sq_dev = model.stats.sum_sq_dev[arm] / model.dispersion.width[0] ** 2
    return float(min(sum_sq_dev * math.expm1(min(exponent, 100.0)) / (2 * level), 0.25))

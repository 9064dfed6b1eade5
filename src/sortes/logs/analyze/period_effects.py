"""Comparing arms within periods, for when the base rate and the split have both moved.

The model is link(mean) = arm effect + period effect: logit for binary rewards, log for other
rewards that are never negative, identity otherwise. Each arm is then reported at the log's overall
mix of periods, with the number of independent trials that its comparison with the leader is worth
(quasi-variances: Firth and de Menezes 2004).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit, logit, ndtri, stdtrit

from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError, option
from sortes.logs.common.grouping import group
from sortes.posteriors import arm_stats
from sortes.posteriors.arm_stats import ArmStats

MAX_ARMS = 2000
_MAX_PERIODS, _MERGED_PERIODS, _MIN_TRIALS = 1000, 200, 30
# A faint penalty on every effect keeps it finite for an arm or a period with no successes.
_RIDGE = 0.01
_MIN_VARIANCE, _MIN_FREEDOM, _FALSE_OVERDISPERSION = 5, 3, 0.01


class _Link(NamedTuple):
    mean: Callable[[Floats], Floats]
    variance: Callable[[Floats], Floats]


_LOGIT = _Link(expit, lambda mean: mean * (1 - mean))
_LOG = _Link(np.exp, lambda mean: mean)
_IDENTITY = _Link(lambda effect: effect, np.ones_like)


class Adjusted(NamedTuple):
    stats: ArmStats
    drifted: bool
    """Whether the base rate clearly moved along with some arm's share."""


def period_grid(arms: Ints, periods: Ints, cells: ArmStats) -> ArmStats | None:
    """A row for each arm and a column for each period, unless there is nothing to compare."""
    count = int(arms.max()) + 1
    periods = _merged_periods(periods, cells.trials)
    span = int(periods.max()) + 1
    if count == 1 or span == 1 or np.ptp(cells.means[cells.trials > 0]) == 0:
        return None
    if count > MAX_ARMS:
        raise InputError(
            f"at most {MAX_ARMS:,} arms can be compared within periods; "
            f"{option('pool', True)} ignores the periods"
        )
    pooled = arm_stats.pool(cells, arms * span + periods, count * span)
    return ArmStats.from_sums(*(column.reshape(count, span) for column in pooled[:3]))


def within_periods(grid: ArmStats, binary: bool, minimize: bool) -> Adjusted | None:
    """None where the split stood still, so that the plain figures cannot mislead."""
    if not _split_moved(grid.trials):
        return None
    arms = np.arange(len(grid.trials)).repeat(grid.trials.shape[1])
    by_arm = arm_stats.pool(ArmStats.from_sums(*(column.ravel() for column in grid[:3])), arms)
    return Adjusted(_adjusted(grid, binary, minimize), _drifted(grid, by_arm))


def overdispersion(grid: ArmStats) -> float:
    """How many times more the arms' rates vary between periods than independent trials would.

    It is Pearson's statistic over its degrees of freedom, as in a quasi-binomial model, enlarged
    as by Student's t for being an estimate. It is 1 unless the excess is clear.
    """
    rates = grid.totals.sum(axis=0) / np.maximum(grid.trials.sum(axis=0), 1)
    # The statistic is chi-squared only where both outcomes are common.
    large = grid.trials * rates * (1 - rates) >= _MIN_VARIANCE
    large &= large.sum(axis=0) > 1
    freedom = large.sum() - large.any(axis=0).sum() - large.any(axis=1).sum() + 1
    if freedom < _MIN_FREEDOM:
        return 1.0
    trials, totals = grid.trials * large, grid.totals * large
    start = logit(np.clip(totals.sum() / trials.sum(), 1e-9, 1 - 1e-9))
    fitted = _fit(trials, totals, _LOGIT, start)[0]
    # Half a success keeps a cell that is fitted at nearly 0 or 1 from deciding alone.
    variances = np.maximum(trials * _LOGIT.variance(fitted), 0.5)
    pearson = float(((totals - trials * fitted) ** 2 / variances).sum())
    if chdtrc(freedom, pearson) > _FALSE_OVERDISPERSION:
        return 1.0
    return float(pearson / freedom * (stdtrit(freedom, 0.975) / ndtri(0.975)) ** 2)


def _merged_periods(periods: Ints, trials: Floats) -> Ints:
    """Periods numbered from 0, with neighbours merged if they are too many or too thin."""
    _, periods = group(periods)
    sizes = np.bincount(periods, trials)
    if not sizes.any():
        return np.zeros_like(periods)
    if sizes.size <= min(_MAX_PERIODS, sizes.sum() / _MIN_TRIALS):
        return periods
    size = max(2 * _MIN_TRIALS, sizes.sum() / _MERGED_PERIODS)
    return group(((sizes.cumsum() - sizes) // size).astype(np.int64))[1][periods]


def _split_moved(trials: Floats) -> bool:
    """Pearson's test of whether the arms' shares depend on the period."""
    trials = trials[trials.any(axis=1)][:, trials.any(axis=0)]
    expected = np.outer(trials.sum(axis=1), trials.sum(axis=0)) / trials.sum()
    freedom = (trials.shape[0] - 1) * (trials.shape[1] - 1)
    return bool(freedom and chdtrc(freedom, ((trials - expected) ** 2 / expected).sum()) < 0.05)


def _drifted(grid: ArmStats, by_arm: ArmStats) -> bool:
    """A score test: do periods in which an arm has a large share earn more, or less, for all?"""
    shares = grid.trials / np.maximum(grid.trials.sum(axis=0), 1)
    scores = shares @ (grid.totals.sum(axis=0) - by_arm.means @ grid.trials)
    seen = np.maximum(by_arm.trials, 1)
    noise = by_arm.sum_sq_dev / seen
    variances = shares**2 @ (noise @ grid.trials) - (shares @ grid.trials.T) ** 2 @ (noise / seen)
    tested = variances > 1e-9 * variances.max()
    return bool((chdtrc(1, scores[tested] ** 2 / variances[tested]) < 0.02 / len(seen)).any())


def _adjusted(grid: ArmStats, binary: bool, minimize: bool) -> ArmStats:
    trials, seen = grid.trials, grid.trials.sum(axis=1)
    grand = grid.totals.sum() / seen.sum()
    if binary:
        link, origin, unit, start = _LOGIT, 0.0, 1.0, logit(grand)
    elif grid.totals.min() >= 0:
        link, origin, unit, start = _LOG, 0.0, grand, 0.0
    else:
        link, origin, unit, start = _IDENTITY, grand, np.ptp(grid.means[trials > 0]), 0.0
    fitted, covariance = _fit(trials, (grid.totals - origin * trials) / unit, link, start)

    means = fitted @ trials.sum(axis=0) / seen.sum()
    information = (trials * link.variance(fitted)).sum(axis=1)
    plain = 1 / (information + _RIDGE)
    merits = (-means if minimize else means) - 2 * link.variance(means) * np.sqrt(plain)
    leader = int(np.argmax(merits - 1e9 * (seen == 0)))
    contrasts = np.diag(covariance) + covariance[leader, leader] - 2 * covariance[leader]
    ratios = np.where(seen > 0, contrasts / (plain + plain[leader]), np.inf)
    own = plain[leader] * np.delete(ratios, leader).min()
    variances = np.maximum(contrasts - own, plain)
    variances[leader] = max(own, plain[leader])
    # Trials at the overall mix of periods that would say as much.
    effective = information / np.maximum(link.variance(means), 1e-300) * plain / variances

    misfit = trials * (grid.means - origin - unit * fitted) ** 2
    dispersion = (grid.sum_sq_dev + misfit).sum(axis=1) / np.maximum(information, 1e-300)
    sum_sq_dev = dispersion * link.variance(means) * effective
    return ArmStats.from_sums(effective, effective * (origin + unit * means), sum_sq_dev)


def _fit(trials: Floats, totals: Floats, link: _Link, start: float) -> tuple[Floats, Floats]:
    """Newton's method. Returns the mean of each cell, and the covariance of the arm effects."""
    arms, periods = np.zeros(trials.shape[0]), np.zeros(trials.shape[1])
    for _ in range(100):
        fitted = link.mean(start + arms[:, None] + periods)
        weights, residuals = trials * link.variance(fitted), totals - trials * fitted
        arm_gradient = residuals.sum(axis=1) - _RIDGE * arms
        period_weights = weights.sum(axis=0) + _RIDGE
        period_step = (residuals.sum(axis=0) - _RIDGE * periods) / period_weights
        # The period effects are eliminated, which leaves a system the size of the arms.
        shares = weights / period_weights
        precision = np.diag(weights.sum(axis=1) * (1 + 1e-12) + _RIDGE) - shares @ weights.T
        arm_step = np.linalg.solve(precision, arm_gradient - weights @ period_step)
        period_step -= arm_step @ shares
        largest = np.abs(arm_step[:, None] + period_step).max()
        arms += arm_step / max(largest, 1)
        periods += period_step / max(largest, 1)
        if largest < 1e-7:
            break
    return fitted, np.linalg.inv(precision)

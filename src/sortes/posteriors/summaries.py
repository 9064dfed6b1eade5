"""Posteriors of the arms' means at one moment, for reports: Beta, or Student's t."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError

SMALLEST_SHAPE, LARGEST_SHAPE = 1e-12, 1e16
LARGEST_REWARD = 1e150
# With more degrees of freedom than this, Student's t is the Gaussian to within rounding.
_GAUSSIAN = 1e15
# An arm with too little spread of its own borrows this many trials' worth from the others.
_BORROWED = 2.0


class BetaPosteriors:
    """Arm i's rate is Beta(alphas[i], betas[i])."""

    def __init__(self, alphas: ArrayLike, betas: ArrayLike) -> None:
        self.alphas = checks.numbers("alphas", alphas, SMALLEST_SHAPE, LARGEST_SHAPE)
        self.betas = per_arm("betas", betas, len(self), SMALLEST_SHAPE, LARGEST_SHAPE)

    @classmethod
    def from_counts(
        cls, trials: ArrayLike, successes: ArrayLike, prior: tuple[ArrayLike, ArrayLike] = (1, 1)
    ) -> Self:
        counts = checks.numbers("trials", trials, 0, checks.MAX_COUNT)
        wins = per_arm("successes", successes, counts.size, 0)
        # Counts that have been discounted can disagree in their last digits.
        excess = wins > counts * (1 + 1e-9)
        if excess.any():
            arm = excess.argmax()
            raise InputError(f"arm {arm} has {wins[arm]:g} successes in {counts[arm]:g} trials")
        alphas, betas = (per_arm("prior", shape, counts.size, 0) for shape in prior)
        return cls(alphas + wins, betas + np.maximum(counts - wins, 0))

    def mirrored(self) -> "BetaPosteriors":
        """The same posteriors in the opposite order, for when less is better."""
        return BetaPosteriors(self.betas, self.alphas)

    def means(self) -> Floats:
        return self.alphas / (self.alphas + self.betas)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The central interval that holds each mean with probability `level`."""
        return self._quantiles((1 - level) / 2), self._quantiles((1 + level) / 2)

    def density(self, points: Floats) -> Floats:
        """One row for each arm."""
        from scipy.special import betaln, xlog1py, xlogy  # scipy.stats is slow to import.

        a, b = self.alphas[:, None], self.betas[:, None]
        return np.asarray(np.exp(xlogy(a - 1, points) + xlog1py(b - 1, -points) - betaln(a, b)))

    def __getitem__(self, arms: Any) -> "BetaPosteriors":
        return BetaPosteriors(self.alphas[arms], self.betas[arms])

    def __len__(self) -> int:
        return self.alphas.size

    def _quantiles(self, probability: float) -> Floats:
        from scipy.special import betainc, betaincinv, expit

        quantiles = np.asarray(betaincinv(self.alphas, self.betas, probability), np.float64)
        # SciPy's inverse is far off at some shapes, such as (1000, 1e9). Those are bisected.
        wrong = ~(np.abs(betainc(self.alphas, self.betas, quantiles) - probability) < 1e-7)
        if wrong.any():
            a, b, log_odds = self.alphas[wrong], self.betas[wrong], np.zeros(wrong.sum())
            for step in 0.5 ** np.arange(-9, 46):
                log_odds += np.where(betainc(a, b, expit(log_odds)) < probability, step, -step)
            quantiles[wrong] = expit(log_odds)
        return quantiles


class StudentTPosteriors:
    """Arm i's mean is locs[i] + scales[i]·t, with dfs[i] degrees of freedom, or Gaussian."""

    def __init__(self, locs: ArrayLike, scales: ArrayLike, dfs: ArrayLike = np.inf) -> None:
        self.locs = checks.numbers("means", locs, -LARGEST_REWARD, LARGEST_REWARD)
        self.scales = per_arm("scales", scales, len(self), 0)
        self.dfs = per_arm("dfs", np.minimum(dfs, _GAUSSIAN), len(self), 2)

    @classmethod
    def from_moments(
        cls,
        trials: ArrayLike,
        means: ArrayLike,
        sum_sq_dev: ArrayLike,
        starts: ArrayLike | None = None,
    ) -> Self:
        """The t posterior of each mean; `sum_sq_dev` sums the squared deviations from it.

        An arm with under three trials, or with no spread, borrows the noise of the others in its
        experiment, and an untried arm is taken to resemble them, so no unit is ever assumed.
        `starts` is as for `prob_best`.
        """
        counts = checks.numbers("trials", trials, 0, checks.MAX_COUNT)
        tried = counts > 1e-9
        locs = per_arm("means", means, counts.size, finite=tried)
        spreads = per_arm("squares", sum_sq_dev, counts.size, 0, finite=tried)
        dfs = np.maximum(counts - 1, 0)
        # A constant reward leaves a little rounding error in its sum of squares.
        varied = (dfs > 0) & (np.sqrt(spreads) > 1e-14 * np.sqrt(counts) * np.abs(locs))
        edges = experiment_edges(starts, counts.size)

        typical = _pooled(locs, tried, edges)
        between = _pooled(tried * (locs - typical) ** 2, tried, edges)
        noise = _pooled(varied * spreads, varied * dfs, edges)
        for substitute in (2 * between, typical**2, 1.0):
            noise = np.where(noise > 0, noise, substitute)

        borrowed = np.where(varied & (dfs >= _BORROWED), 0.0, _BORROWED)
        dfs += borrowed
        variances = (spreads + borrowed * noise) / (dfs * np.where(tried, counts, 1))
        locs, variances = np.where(tried, locs, typical), variances + ~tried * between
        return cls(locs, np.sqrt(variances), dfs)

    def with_prior(self, means: ArrayLike, sds: ArrayLike, tried: Bools) -> "StudentTPosteriors":
        """Combined by precision with Gaussian priors. An arm whose prior mean is NaN has none."""
        given, variances = ~np.isnan(means), self.scales**2
        prior_means = per_arm("the prior mean", means, len(self), finite=given)
        prior_variances = per_arm("the prior sd", sds, len(self), 0, finite=given) ** 2
        weights = tried * prior_variances / (prior_variances + variances + 1e-300)
        weights = np.where(given, weights, 1.0)
        return StudentTPosteriors(
            prior_means * (1 - weights) + self.locs * weights,
            np.sqrt(np.where(given & ~tried, prior_variances, weights * variances)),
            np.where(given & ~tried, np.inf, self.dfs),
        )

    def mirrored(self) -> "StudentTPosteriors":
        """The same posteriors in the opposite order, for when less is better."""
        return StudentTPosteriors(-self.locs, self.scales, self.dfs)

    def means(self) -> Floats:
        return self.locs

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The central interval that holds each mean with probability `level`."""
        from scipy.special import stdtrit

        reach = self.scales * stdtrit(self.dfs, (1 + level) / 2)
        return self.locs - reach, self.locs + reach

    def density(self, points: Floats) -> Floats:
        """One row for each arm; zero throughout for an arm whose mean is certain."""
        from scipy.special import poch

        scales = np.where(self.scales > 0, self.scales, np.inf)[:, None]
        t, dfs = (points - self.locs[:, None]) / scales, self.dfs[:, None]
        peaks = poch(dfs / 2, 0.5) / np.sqrt(np.pi * dfs) / scales
        return np.asarray(peaks * np.exp(-(dfs + 1) / 2 * np.log1p(t * t / dfs)))

    def __getitem__(self, arms: Any) -> "StudentTPosteriors":
        return StudentTPosteriors(self.locs[arms], self.scales[arms], self.dfs[arms])

    def __len__(self) -> int:
        return self.locs.size


Posteriors = BetaPosteriors | StudentTPosteriors


def per_arm(
    name: str,
    values: ArrayLike,
    arms: int,
    low: float = -np.inf,
    high: float = np.inf,
    *,
    finite: Any = None,
) -> Floats:
    """One checked number for each arm, from as many or from one. Outside `finite`, zero."""
    if np.shape(values) not in ((), (arms,)):
        raise InputError(f"{name} must have one number for each of the {arms:,} arms")
    if finite is not None:
        values = np.where(finite, values, 0.0)
    return checks.numbers(name, values if np.ndim(values) else np.full(arms, values), low, high)


def experiment_edges(starts: ArrayLike | None, arms: int) -> Ints:
    """Experiment e has the arms from edges[e] up to edges[e + 1]."""
    if starts is None:
        return np.array([0, arms], np.int64)
    edges = np.append(checks.numbers("starts", starts, 0, arms), arms).astype(np.int64)
    if edges[0] != 0 or (np.diff(edges) <= 0).any():
        raise InputError("starts must begin at 0 and rise, so that each experiment has an arm")
    return edges


def per_experiment(reduction: np.ufunc, values: Any, edges: Ints) -> Floats:
    """For each arm, its experiment's values reduced to one, such as their sum with `np.add`."""
    return np.repeat(reduction.reduceat(values, edges[:-1], dtype=np.float64), np.diff(edges))


def _pooled(totals: Floats, weights: Any, edges: Ints) -> Floats:
    """For each arm, its experiment's sum of totals over its sum of weights, or 0 if it has none."""
    total, weight = (per_experiment(np.add, x, edges) for x in (totals, weights))
    return total / np.where(weight > 0, weight, np.inf)

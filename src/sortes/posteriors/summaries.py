"""Posteriors of the arms' means at one moment, for reports: Beta, or Student's t."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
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
        # Counts that have been faded can disagree in their last digits.
        excess = wins > counts * (1 + 1e-9)
        if excess.any():
            arm = excess.argmax()
            raise InputError(f"arm {arm} has {wins[arm]:g} successes in {counts[arm]:g} trials")
        alphas, betas = (per_arm("prior", shape, counts.size, 0) for shape in prior)
        return cls(alphas + wins, betas + np.maximum(counts - wins, 0))

    def means(self) -> Floats:
        return self.alphas / (self.alphas + self.betas)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The central interval that holds each mean with probability `level`."""
        return self._quantiles((1 - level) / 2), self._quantiles((1 + level) / 2)

    def density(self, points: Floats) -> Floats:
        """One row an arm."""
        from scipy.special import betaln, xlog1py, xlogy  # scipy.stats is slow to import.

        a, b = self.alphas[:, None], self.betas[:, None]
        return np.asarray(np.exp(xlogy(a - 1, points) + xlog1py(b - 1, -points) - betaln(a, b)))

    def __getitem__(self, arms: Any) -> "BetaPosteriors":
        return BetaPosteriors(self.alphas[arms], self.betas[arms])

    def __len__(self) -> int:
        return self.alphas.size

    def _quantiles(self, chance: float) -> Floats:
        from scipy.special import betainc, betaincinv, expit

        quantiles = np.asarray(betaincinv(self.alphas, self.betas, chance), np.float64)
        # SciPy's inverse is far off at some shapes, such as (1000, 1e9). Those are bisected.
        wrong = ~(np.abs(betainc(self.alphas, self.betas, quantiles) - chance) < 1e-7)
        if wrong.any():
            a, b, log_odds = self.alphas[wrong], self.betas[wrong], np.zeros(wrong.sum())
            for step in 0.5 ** np.arange(-9, 46):
                log_odds += np.where(betainc(a, b, expit(log_odds)) < chance, step, -step)
            quantiles[wrong] = expit(log_odds)
        return quantiles


class StudentTPosteriors:
    """Arm i's mean is centres[i] + scales[i]·t, with freedoms[i] degrees; infinity is Gaussian."""

    def __init__(self, centres: ArrayLike, scales: ArrayLike, freedoms: ArrayLike = np.inf) -> None:
        self.centres = checks.numbers("means", centres, -LARGEST_REWARD, LARGEST_REWARD)
        self.scales = per_arm("scales", scales, len(self), 0)
        self.freedoms = per_arm("freedoms", np.minimum(freedoms, _GAUSSIAN), len(self), 2)

    @classmethod
    def from_moments(
        cls,
        trials: ArrayLike,
        means: ArrayLike,
        squares: ArrayLike,
        prior: tuple[ArrayLike, ArrayLike] | None = None,
        starts: ArrayLike | None = None,
    ) -> Self:
        """The t posterior of each mean; `squares` sums the squared deviations from it.

        An arm with under three trials, or with no spread, borrows the noise of the others in its
        experiment, and an untried arm is taken to resemble them, so no unit is ever assumed.
        `prior` is a (mean, sd), combined by precision; an arm whose prior mean is NaN has none.
        `starts` is as for `chances`.
        """
        counts = checks.numbers("trials", trials, 0, checks.MAX_COUNT)
        tried = counts > 1e-9
        centres = per_arm("means", means, counts.size, finite=tried)
        spreads = per_arm("squares", squares, counts.size, 0, finite=tried)
        freedoms = np.maximum(counts - 1, 0)
        # A constant reward leaves a little rounding error in its sum of squares.
        varied = (freedoms > 0) & (np.sqrt(spreads) > 1e-14 * np.sqrt(counts) * np.abs(centres))
        edges = experiment_edges(starts, counts.size)

        typical = _pooled(centres, tried, edges)
        between = _pooled(tried * (centres - typical) ** 2, tried, edges)
        noise = _pooled(varied * spreads, varied * freedoms, edges)
        for substitute in (2 * between, typical**2, 1.0):
            noise = np.where(noise > 0, noise, substitute)

        borrowed = np.where(varied & (freedoms >= _BORROWED), 0.0, _BORROWED)
        freedoms += borrowed
        variances = (spreads + borrowed * noise) / (freedoms * np.where(tried, counts, 1))
        centres, variances = np.where(tried, centres, typical), variances + ~tried * between
        if prior is not None:
            given = ~np.isnan(prior[0])
            expected = per_arm("the prior mean", prior[0], counts.size, finite=given)
            doubt = per_arm("the prior sd", prior[1], counts.size, 0, finite=given) ** 2
            trust = np.where(given, tried * doubt / (doubt + variances), 1.0)
            centres = expected * (1 - trust) + centres * trust
            variances = np.where(given & ~tried, doubt, trust * variances)
            freedoms = np.where(given & ~tried, np.inf, freedoms)
        return cls(centres, np.sqrt(variances), freedoms)

    def means(self) -> Floats:
        return self.centres

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The central interval that holds each mean with probability `level`."""
        from scipy.special import stdtrit

        reach = self.scales * stdtrit(self.freedoms, (1 + level) / 2)
        return self.centres - reach, self.centres + reach

    def density(self, points: Floats) -> Floats:
        """One row an arm; zero throughout for an arm whose mean is certain."""
        from scipy.special import poch

        scales = np.where(self.scales > 0, self.scales, np.inf)[:, None]
        t, freedoms = (points - self.centres[:, None]) / scales, self.freedoms[:, None]
        peaks = poch(freedoms / 2, 0.5) / np.sqrt(np.pi * freedoms) / scales
        return np.asarray(peaks * np.exp(-(freedoms + 1) / 2 * np.log1p(t * t / freedoms)))

    def __getitem__(self, arms: Any) -> "StudentTPosteriors":
        return StudentTPosteriors(self.centres[arms], self.scales[arms], self.freedoms[arms])

    def __len__(self) -> int:
        return self.centres.size


Beliefs = BetaPosteriors | StudentTPosteriors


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


def _pooled(totals: Floats, weights: Any, edges: Ints) -> Floats:
    """For each arm, its experiment's sum of totals over its sum of weights, or 0 if it has none."""
    total, weight = (np.add.reduceat(x, edges[:-1], dtype=np.float64) for x in (totals, weights))
    return np.repeat(total / np.where(weight > 0, weight, np.inf), np.diff(edges))

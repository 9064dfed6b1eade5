"""Each arm's probability of being the best, and the expected loss of choosing it, by quadrature.

P(i is best) = ∫ fᵢ ∏ⱼ≠ᵢ Fⱼ. The integral runs downward in adaptive Gauss-Legendre panels until no
probability is left. Each F comes from integrating its density along the way, so no special
function is needed, and a Beta is taken in log odds, where it is smooth at every shape.
"""

import inspect
import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.numerics.special import stirling_error
from sortes.posteriors.summaries import BetaPosteriors, Posteriors, experiment_edges

_NODES = 16
_TOLERANCE = 1e-7  # On a panel's last Legendre coefficients; the integrals are far closer.
_NEGLIGIBLE = 1e-9
_FINEST = 1e-13  # The narrowest scale, as a share of its distance from zero.
# A command that asks once or twice about a few arms is done before compiled code could be loaded.
_FEW_ARMS, _FEW_CALLS, _calls = 24, 2, itertools.count()


def _rule() -> tuple[Floats, Floats, Floats, Floats]:
    """On [0, 1]: nodes, weights, and the maps to the running integrals and last coefficients."""
    nodes, weights = legendre.leggauss(_NODES)
    coefficients = np.linalg.inv(legendre.legvander(nodes, _NODES - 1))
    running = legendre.legvander(nodes, _NODES) @ legendre.legint(coefficients, lbnd=-1)
    return (nodes + 1) / 2, weights / 2, running / 2, coefficients[-2:].astype(np.float64)


_DEPTHS, _WEIGHTS, _RUNNING, _LAST = _rule()


def always_compile() -> None:
    """For a process that will ask often, and had better compile now than on a later call."""
    for _ in range(_FEW_CALLS):
        next(_calls)


def prob_best(posteriors: Posteriors, starts: ArrayLike | None = None) -> tuple[Floats, Floats]:
    """P(best) of each arm, and how far its mean is expected to fall short of the best one.

    With `starts`, the index of each experiment's first arm, many experiments share one call.
    """
    edges = experiment_edges(starts, len(posteriors))
    means, sizes = posteriors.means(), np.diff(edges)
    leaders = np.repeat(np.maximum.reduceat(means, edges[:-1]), sizes)
    unit: Floats | float = 1.0
    curves: _LogOdds | _StudentT
    if isinstance(posteriors, BetaPosteriors):
        a, b = posteriors.alphas, posteriors.betas
        curves = _LogOdds(np.log(a / b), np.minimum(np.sqrt(1 / a + 1 / b), 1), a, b, leaders)
    else:
        gaps = means - leaders
        unit = np.maximum.reduceat(np.maximum(posteriors.scales, -gaps * _FINEST), edges[:-1])
        unit = np.repeat(np.maximum(unit, 1e-300), sizes)
        scales = np.maximum(posteriors.scales / unit, _FINEST * (1 - gaps / unit))
        curves = _StudentT(gaps / unit, scales, posteriors.dfs)
    p_best, excess = np.zeros(means.size), np.zeros(sizes.size)
    if means.size <= _FEW_ARMS and next(_calls) < _FEW_CALLS:
        with np.errstate(all="ignore"):
            inspect.unwrap(_integrate_each)(curves, edges, p_best, excess)
    else:
        _integrate_each(curves, edges, p_best, excess)
    return p_best, np.repeat(np.maximum(excess, 0), sizes) * unit + (leaders - means)


@compiled
class _LogOdds(NamedTuple):
    """Beta densities, as functions of the log odds."""

    modes: Floats
    scales: Floats
    alphas: Floats
    betas: Floats
    leaders: Floats

    def log_peak(self, arm: int) -> float:
        a, b = self.alphas[arm], self.betas[arm]
        correction = stirling_error(a + b) - stirling_error(a) - stirling_error(b)
        return 0.5 * math.log(a * b / (2 * math.pi * (a + b))) + correction

    def log_height(self, arm: int, offset: float) -> float:
        """The log density at `offset` from the mode, less that at the mode."""
        a, b = float(self.alphas[arm]), float(self.betas[arm])
        if a > b:
            a, b, offset = b, a, -offset
        if offset > 500:
            return -b * offset - (a + b) * math.log(a / (a + b))
        return a * offset - (a + b) * math.log1p(a / (a + b) * math.expm1(offset))

    def lead(self, arm: int, point: float) -> float:
        """How far the mean at `point` lies above the highest posterior mean."""
        odds = math.exp(-abs(point))
        return (odds if point < 0 else 1.0) / (1 + odds) - float(self.leaders[arm])


@compiled
class _StudentT(NamedTuple):
    """Student's densities, measured from the highest location."""

    modes: Floats
    scales: Floats
    dfs: Floats

    def log_peak(self, arm: int) -> float:
        half = float(self.dfs[arm]) / 2
        correction = stirling_error(half + 0.5) - stirling_error(half)
        gaussian = -math.log(self.scales[arm] * math.sqrt(2 * math.pi))
        return gaussian + half * math.log1p(0.5 / half) - 0.5 + correction

    def log_height(self, arm: int, offset: float) -> float:
        df, t = float(self.dfs[arm]), offset / self.scales[arm]
        return -(df + 1) / 2 * math.log1p(t * t / df)

    def lead(self, arm: int, point: float) -> float:
        return point


@kernel
def _integrate_each(
    curves: _LogOdds | _StudentT, edges: Ints, p_best: Floats, excess: Floats
) -> None:
    for e in range(excess.size):
        excess[e] = _integrate(curves, edges[e], p_best[edges[e] : edges[e + 1]])


@compiled(inline=False)
def _integrate(curves: _LogOdds | _StudentT, first: int, p_best: Floats) -> float:
    """Fill `p_best` for the arms from `first` on; return the expected lead of the best one."""
    arms = p_best.size
    log_peaks, below = np.empty(arms), np.empty(arms)
    # For each arm with mass in the panel: that mass, and its hazard f/F at each node.
    present, masses, hazards = np.empty(arms, np.int64), np.empty(arms), np.empty((arms, _NODES))
    density, all_below, best_density = np.empty(_NODES), np.empty(_NODES), np.empty(_NODES)
    top, width = -math.inf, math.inf
    for i in range(arms):
        log_peaks[i], below[i] = curves.log_peak(first + i), 1.0
        top = max(top, curves.modes[first + i] + _reach(curves, first + i))
    remaining, total, excess = 1.0, 0.0, 0.0
    while remaining > _NEGLIGIBLE:
        for i in range(first, first + arms):  # Never stride over a peak.
            width = min(width, 0.75 * abs(top - curves.modes[i]) + 3 * curves.scales[i])
        bottom = top - width
        width, count, error = top - bottom, 0, 0.0
        for k in range(_NODES):
            all_below[k], best_density[k] = 1.0, 0.0
        for i in range(arms):
            offset = top - curves.modes[first + i]
            if offset > width and below[i] == 1 and _is_past(curves, first + i, offset - width):
                continue
            mass = 0.0
            for k in range(_NODES):
                log_height = curves.log_height(first + i, offset - width * _DEPTHS[k])
                density[k] = width * math.exp(log_peaks[i] + log_height)
                mass += _WEIGHTS[k] * density[k]
            for k in range(_NODES):
                cdf = max(below[i] - _dot(_RUNNING[k], density), 1e-30)
                hazards[count, k] = density[k] / cdf
                all_below[k] *= cdf
                best_density[k] += hazards[count, k]
            present[count], masses[count] = i, mass
            error, count = max(error, _roughness(density)), count + 1
        for k in range(_NODES):
            best_density[k] *= all_below[k]
            density[k] = best_density[k] * curves.lead(first, top - width * _DEPTHS[k])
        error = max(error, _roughness(best_density)) / _TOLERANCE
        if error <= 1 or width <= abs(top) * _FINEST:
            total += _dot(_WEIGHTS, best_density)
            excess += _dot(_WEIGHTS, density)
            for k in range(_NODES):
                all_below[k] *= _WEIGHTS[k]
            remaining = 1.0
            for j in range(count):
                i, offset = present[j], bottom - curves.modes[first + present[j]]
                p_best[i] += _dot(all_below, hazards[j])
                spent = offset < 0 and _is_past(curves, first + i, offset)
                below[i] = 0.0 if spent else max(below[i] - masses[j], 0.0)
                remaining *= below[i]
            top = bottom
        width *= min(max(0.8 * (error + 1e-30) ** (-1 / 14), 0.3), 3.0)
    for i in range(arms):
        p_best[i] /= total
    return excess / total if arms > 1 else 0.0


@compiled(inline=False)
def _is_past(curves: _LogOdds | _StudentT, arm: int, offset: float) -> bool:
    """Whether the tail beyond `offset` adds nothing, even to a mean under heavy tails."""
    distance = abs(offset) / curves.scales[arm]
    return bool(distance > 5 and curves.log_height(arm, offset) + 2 * math.log(distance) < -22)


@compiled
def _reach(curves: _LogOdds | _StudentT, arm: int) -> float:
    offset = 7.5 * float(curves.scales[arm])
    while not _is_past(curves, arm, offset):
        offset *= 1.5
    return offset


@compiled
def _roughness(values: Floats) -> float:
    return abs(_dot(_LAST[0], values)) + abs(_dot(_LAST[1], values))


@compiled
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for k in range(_NODES):
        total += left[k] * right[k]
    return total

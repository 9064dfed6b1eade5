"""Bayesian linear or logistic regressions, one a model, on standardised rows.

A round updates a square root of the covariance (Potter's form, which stays positive). Now and then
the scales, the prior and the noise are learned anew, and the posteriors are rebuilt from their
sufficient statistics, so rounding errors never build up.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics import cholesky
from sortes.numerics.arrays import axpy, dot
from sortes.numerics.cholesky import add_rows
from sortes.numerics.random.distributions import fill_normal
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.math import maximum, total
from sortes.numerics.simd.vector import SIMD_WIDTH, load, store
from sortes.posteriors.regression import logistic
from sortes.posteriors.regression.prior import LinearPrior
from sortes.posteriors.regression.standardizer import Scales, Stored, pace_of
from sortes.posteriors.regression.sufficient_stats import Moments

# Scores are standardised rewards; or log odds; or, with B = I + Σxx′ and no scaling, rewards.
GAUSSIAN, LOGISTIC, TEXTBOOK = range(3)
# For each of those, the variance of a slope and of the noise to start from.
_GUESSES = (0.3, 4.0, 1.0)
_NOISES = (0.4, 1.0, 1.0)


@compiled
class Linear(NamedTuple):
    """`look` at a row; then `mean`, `sd` and `widest` give a model's score there."""

    form: int
    moments: Moments
    scales: Scales
    prior: LinearPrior
    noise: Floats
    slopes: Floats
    roots: Floats
    norms: Floats
    seen: Floats
    lengths: Floats
    """The length of the row that was seen, and its sd under the prior."""
    work: Floats
    square: Floats

    @classmethod
    def fresh(cls, form: int, models: int, features: int, half_life: float | None) -> Self:
        columns = features + 1
        # The dearer a rebuild is, the more rounds must lie between two.
        shortest = max((columns / 48) ** 2, models * columns / 64)
        scales = Scales.fresh(features, pace_of(0.1, shortest, 50 * columns, half_life))
        prior = LinearPrior.fresh(columns, _GUESSES[form])
        if form == TEXTBOOK:
            scales.factors[:] = 1.0
            prior.variances[0] = 1e-200  # It has no intercept.
        return cls(
            form,
            Moments.fresh(models, columns),
            scales,
            prior,
            noise=np.full(1, _NOISES[form]),
            slopes=np.zeros((models, columns)),
            roots=np.tile(np.diag(np.sqrt(prior.variances)), (models, 1, 1)),
            norms=np.full(models, math.sqrt(prior.guess)),
            seen=np.zeros(columns),
            lengths=np.zeros(2),
            work=np.zeros((3, columns)),
            square=np.zeros((columns, columns)),
        )

    @staticmethod
    def floats_a_model(features: int) -> int:
        return 2 * (features + 2) ** 2

    def stored(self) -> Stored:
        parts = self.moments.stored() | self.scales.stored() | self.prior.stored()
        return parts | {"noise_variance": ("-", self.noise)}

    def look(self, row: Floats) -> None:
        self.scales.standardise(row, self.seen)
        plain = weighted = load(self.seen, self.seen.size, 0.0)
        for start in range(0, self.seen.size, SIMD_WIDTH):
            entries = load(self.seen, start, 0.0)
            plain = plain + entries * entries
            weighted = weighted + entries * entries * load(self.prior.variances, start, 0.0)
        self.lengths[0], self.lengths[1] = math.sqrt(total(plain)[0]), math.sqrt(total(weighted)[0])

    def mean(self, model: int) -> float:
        return dot(self.seen, self.slopes[model])

    def widest(self, model: int) -> float:
        """A bound on `sd` that costs nothing."""
        return float(min(self.lengths[0] * self.norms[model], self.lengths[1]))

    @compiled(inline=False)
    def sd(self, model: int) -> float:
        """It leaves root′·row in work[0]."""
        projected = self.work[0]
        for j in range(projected.size):
            projected[j] = 0.0
        add_rows(projected, 1.0, self.seen, self.roots[model], 0)
        return math.sqrt(dot(projected, projected))

    def to_reward(self, score: float) -> float:
        return logistic.chance_of(score) if self.form == LOGISTIC else self.scales.to_reward(score)

    def loadings(self, context: Floats) -> Floats:
        """The matrix by which `draw_together` multiplies its normals."""
        root, scales = self.roots[0], self.scales
        loadings: Floats = root[0] + (context - scales.centres[1:]) * scales.factors[1:] @ root[1:]
        return loadings

    @compiled(inline=False)
    def draw_together(self, context: Floats, spread: float, out: Floats, rng: Rng) -> bool:
        """Score every row by one draw of the only model's slopes."""
        normals, drawn = self.work[0], self.work[1]
        fill_normal(normals, rng)
        for i in range(drawn.size):
            drawn[i] = self.slopes[0, i] + spread * dot(self.roots[0, i], normals)
        for arm in range(out.size):
            self.scales.standardise(context[arm], self.seen)
            out[arm] = dot(self.seen, drawn)
        return True

    @compiled(inline=False)
    def update(self, model: int, reward: float, row: Floats) -> float:
        """Returns the reward that was expected."""
        root, projected, entry, scales = self.roots[model], self.work[0], self.work[1], self.scales
        scales.standardise(row, self.seen)
        mean, sd = self.mean(model), self.sd(model)
        expected, target, weight = scales.to_reward(mean), reward, 1.0
        if self.form == LOGISTIC:
            expected, target, weight = logistic.as_observation(reward, mean, sd)
        noise = self.noise[0] / weight
        variance = sd * sd + noise
        step = (scales.to_score(target) - mean) / variance
        shrink = -1 / (variance + math.sqrt(noise * variance))
        for i in range(projected.size):
            gain = dot(root[i], projected)
            self.slopes[model, i] += gain * step
            axpy(root[i], gain * shrink, projected)
        scales.record(target, row, entry)
        self.moments.add(model, entry, weight)
        if scales.due(1.0):
            _refit(self)
        return expected

    @compiled(inline=False)
    def rebuild(self) -> None:
        """Compute the posteriors from what is stored."""
        prior, gram, pull, size = self.prior, self.square, self.work[0], self.seen.size
        noise, least = self.noise[0], math.inf
        for model in range(self.norms.size):
            self.moments.residuals(model, self.scales, prior.shared, pull)
            self.moments.gram(model, self.scales, noise, gram)
            for i in range(size):
                least = min(least, 1 / prior.variances[i])
                # A prior much weaker than this would be lost in rounding.
                gram[i, i] += max(1 / prior.variances[i], 1e-12 * gram[i, i])
            cholesky.factor(gram, size, least)
            cholesky.solve_transposed(gram, pull)
            cholesky.solve(gram, pull)
            cholesky.invert_factor(gram, size, self.roots[model])
            for i in range(size):
                self.slopes[model, i] = prior.shared[i] + pull[i] / noise
            self.norms[model] = _norm_bound(self.roots[model], self.scales.factors, self.work[1])


@compiled(inline=False)
def _refit(belief: Linear) -> None:
    form, moments, scales, slopes = belief.form, belief.moments, belief.scales, belief.slopes
    if form == LOGISTIC or (form == GAUSSIAN and scales.reward_is_steady()):
        freedom, squares = -belief.prior.learn(slopes, belief.roots, belief.work), 0.0
        if form == GAUSSIAN:
            for model in range(len(slopes)):
                freedom += moments.weights[model]
                squares += moments.residuals(model, scales, slopes[model], belief.work[0])
            belief.noise[0] = (max(squares, 0.0) + _NOISES[GAUSSIAN]) / (max(freedom, 0.0) + 1)
    kept = scales.rescale()
    # Log odds keep their scale, and the textbook form keeps every scale.
    for j in range(scales.factors.size if form == TEXTBOOK else int(form == LOGISTIC)):
        scales.centres[j], scales.factors[j] = 0.0, 1.0
    if kept < 1:
        moments.forget(kept)
    belief.rebuild()


@compiled(inline=False)
def _norm_bound(root: Floats, factors: Floats, columns: Floats) -> float:
    """√(‖S‖₁‖S‖∞), which bounds the norm of S on the features in use. Updates only lower that."""
    widest_row = widest_column = 0.0
    for j in range(columns.size):
        columns[j] = 0.0
    for i in range(columns.size):
        sums = load(columns, columns.size, 0.0)
        for start in range(i - i % SIMD_WIDTH, columns.size if factors[i] > 0 else 0, SIMD_WIDTH):
            entries = load(root[i], start, 0.0)
            entries = maximum(entries, 0.0 - entries)
            sums = sums + entries
            store(columns, start, load(columns, start, 0.0) + entries)
        widest_row = max(widest_row, total(sums)[0])
    for j in range(columns.size):
        widest_column = max(widest_column, columns[j])
    return math.sqrt(widest_row * widest_column)

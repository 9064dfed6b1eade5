"""Bayesian linear or logistic regressions, one for each model, on standardised rows.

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
from sortes.numerics.arrays import axpy, combine, dot
from sortes.numerics.random.distributions import fill_normal
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.math import maximum, total
from sortes.numerics.simd.vector import SIMD_WIDTH, load, store
from sortes.posteriors.regression import logistic, low_rank
from sortes.posteriors.regression.hyperparameters import RegressionHyperparameters
from sortes.posteriors.regression.prior import LinearPrior
from sortes.posteriors.regression.standardizer import RefitSchedule, Standardizer, Stored
from sortes.posteriors.regression.sufficient_stats import SufficientStats

# Scores are standardised rewards; or log odds; or, with B = I + Σxx′ and no scaling, rewards.
GAUSSIAN, LOGISTIC, TEXTBOOK = range(3)
# From this many columns on, a model of low rank is rebuilt from its few directions.
_WIDE = 96
_TUNED = RegressionHyperparameters()


@compiled
class LinearPosterior(NamedTuple):
    """After `set_input`, the methods `mean`, `sd` and `sd_bound` give a model's score there."""

    form: int
    stats: SufficientStats
    standardizer: Standardizer
    prior: LinearPrior
    noise: Floats
    coef: Floats
    cov_sqrt: Floats
    cov_sqrt_norms: Floats
    input: Floats
    input_length: Floats
    input_prior_sd: Floats
    work: Floats
    gram: Floats
    directions: Floats | None
    """Scratch space for a wide model. Narrow ones need not compile the code that uses it."""

    @classmethod
    def create(
        cls,
        form: int,
        models: int,
        features: int,
        half_life: float | None,
        variance: float = 1.0,
        tuned: RegressionHyperparameters = _TUNED,
    ) -> Self:
        """`variance` is the textbook form's prior variance, as a multiple of its noise's."""
        columns = features + 1
        # The more a rebuild costs, the more rounds must lie between two.
        shortest = max((columns / 48) ** 2, models * columns / 64)
        schedule = RefitSchedule.create(tuned.refit_growth, shortest, 50 * columns, half_life)
        standardizer = Standardizer.create(features, schedule)
        guesses = tuned.coef_variance, tuned.log_odds_coef_variance, variance
        prior = LinearPrior.create(columns, guesses[form], tuned)
        if form == TEXTBOOK:
            standardizer.factors[:] = 1.0
            prior.variances[0] = 1e-200  # It has no intercept.
        return cls(
            form,
            SufficientStats.create(models, columns),
            standardizer,
            prior,
            noise=np.full(1, tuned.noise_variance if form == GAUSSIAN else 1.0),
            coef=np.zeros((models, columns)),
            cov_sqrt=np.tile(np.diag(np.sqrt(prior.variances)), (models, 1, 1)),
            cov_sqrt_norms=np.full(models, math.sqrt(prior.guess)),
            input=np.zeros(columns),
            input_length=np.zeros(1),
            input_prior_sd=np.zeros(1),
            work=np.zeros((3, columns)),
            gram=np.zeros((columns, columns)),
            directions=np.zeros((columns // 6, columns)) if columns >= _WIDE else None,
        )

    @staticmethod
    def floats_per_model(features: int) -> int:
        return 2 * (features + 2) ** 2

    def stored(self) -> Stored:
        parts = self.stats.stored() | self.standardizer.stored() | self.prior.stored()
        parts["noise_variance"] = "-", self.noise
        # A joint draw depends on which square root of the covariance is used.
        return parts | {"cov_sqrt": ("mcc", self.cov_sqrt)} if len(self.coef) == 1 else parts

    def set_input(self, row: Floats) -> None:
        self.standardizer.standardise(row, self.input)
        plain = weighted = load(self.input, self.input.size, 0.0)
        for start in range(0, self.input.size, SIMD_WIDTH):
            entries = load(self.input, start, 0.0)
            plain = plain + entries * entries
            weighted = weighted + entries * entries * load(self.prior.variances, start, 0.0)
        self.input_length[0] = math.sqrt(total(plain)[0])
        self.input_prior_sd[0] = math.sqrt(total(weighted)[0])

    def mean(self, model: int) -> float:
        return dot(self.input, self.coef[model])

    def sd_bound(self, model: int) -> float:
        """A bound on `sd` that costs nothing."""
        return float(min(self.input_length[0] * self.cov_sqrt_norms[model], self.input_prior_sd[0]))

    def sd(self, model: int) -> float:
        return low_rank.project(self.cov_sqrt[model], self.input, self.work[0])

    def to_reward(self, score: float) -> float:
        if self.form == LOGISTIC:
            return logistic.sigmoid(score)
        return self.standardizer.to_reward(score)

    def loadings(self, context: Floats) -> Floats:
        """The matrix by which `sample_joint` multiplies its normals."""
        centres, factors = self.standardizer.centres[1:], self.standardizer.factors[1:]
        return np.asarray(
            self.cov_sqrt[0, 0] + (context - centres) * factors @ self.cov_sqrt[0, 1:]
        )

    @compiled(inline=False)
    def sample_joint(self, context: Floats, spread: float, out: Floats, rng: Rng) -> bool:
        """Score every row by one draw of the only model's coefficients."""
        normals, drawn = self.work[0], self.work[1]
        fill_normal(normals, rng)
        for i in range(drawn.size):
            drawn[i] = self.coef[0, i] + spread * dot(self.cov_sqrt[0, i], normals)
        for arm in range(out.size):
            self.standardizer.standardise(context[arm], self.input)
            out[arm] = dot(self.input, drawn)
        return True

    @compiled(inline=False)
    def update(self, model: int, reward: float, row: Floats) -> float:
        """Returns the reward that was expected."""
        projected, gains, entry = self.work[0], self.work[1], self.work[2]
        standardizer, cov_sqrt = self.standardizer, self.cov_sqrt[model]
        standardizer.standardise(row, self.input)
        mean, sd = self.mean(model), low_rank.project(cov_sqrt, self.input, projected)
        expected, target, weight = standardizer.to_reward(mean), reward, 1.0
        if self.form == LOGISTIC:
            expected, target, weight = logistic.as_observation(reward, mean, sd)
        noise = self.noise[0] / weight
        low_rank.observe(cov_sqrt, projected, sd, noise, gains)
        axpy(self.coef[model], (standardizer.to_score(target) - mean) / (sd * sd + noise), gains)
        standardizer.record(target, row, entry)
        self.stats.add(model, entry, weight)
        if standardizer.due(1.0):
            _refit(self)
        return expected

    def was_just_refitted(self) -> bool:
        return self.standardizer.rounds_since_fit() == 0

    @compiled(inline=False)
    def relative_noise(self, model: int) -> float:
        """The variance of one model's own residuals, over the noise that all are taken to share."""
        squares = self.stats.residuals(model, self.standardizer, self.coef[model], self.work[0])
        return float((squares / self.noise[0] + 1) / (self.stats.weights[model] + 1))

    @compiled(inline=False)
    def restore(self) -> None:
        """Go on from `stored`. A stored square root is kept if it gives the right variances."""
        stored, rebuilt = self.cov_sqrt[0].copy(), self.cov_sqrt[0]
        self.rebuild()
        agrees = len(self.coef) == 1
        for i in range(len(stored)):
            ratio = dot(stored[i], stored[i]) / dot(rebuilt[i], rebuilt[i])
            agrees &= abs(ratio - 1) < 1e-6 or self.standardizer.factors[i] == 0
        for i in range(len(stored) if agrees else 0):
            if self.standardizer.factors[i] > 0:
                combine(rebuilt[i], 0.0, stored[i], 1.0, 0.0)

    @compiled(inline=False)
    def rebuild(self) -> None:
        """Compute the posteriors from the sufficient statistics and the prior."""
        prior, gram, step, size = self.prior, self.gram, self.work[2], self.input.size
        noise, least, factors = self.noise[0], math.inf, self.standardizer.factors
        for model in range(len(self.coef)):
            cov_sqrt = self.cov_sqrt[model]
            self.stats.residuals(model, self.standardizer, prior.shared, step)
            self.stats.gram(model, self.standardizer, noise, gram)
            if not _solve_low_rank(self, self.directions, cov_sqrt, step):
                for i in range(size):
                    least = min(least, 1 / prior.variances[i])
                    # A prior much weaker than this would be lost in rounding.
                    gram[i, i] += max(1 / prior.variances[i], 1e-12 * gram[i, i])
                cholesky.factor(gram, size, least)
                cholesky.solve_transposed(gram, step)
                cholesky.solve(gram, step)
                cholesky.invert_factor(gram, size, cov_sqrt)
            for i in range(size):
                self.coef[model, i] = prior.shared[i] + step[i] / noise
            self.cov_sqrt_norms[model] = _norm_bound(cov_sqrt, factors, self.work[1])


@compiled
def _solve_low_rank(
    posterior: LinearPosterior, directions: Floats | None, cov_sqrt: Floats, vector: Floats
) -> bool:
    """If the Gram matrix has low rank, write S, and overwrite the vector x with SS′x."""
    if directions is None:
        return False
    work, variances = posterior.work, posterior.prior.variances
    if not low_rank.from_low_rank(posterior.gram, variances, directions, cov_sqrt, work):
        return False
    low_rank.project(cov_sqrt, vector, work[0])
    for i in range(vector.size):
        vector[i] = dot(cov_sqrt[i], work[0])
    return True


@compiled(inline=False)
def _refit(posterior: LinearPosterior) -> None:
    form, stats, standardizer = posterior.form, posterior.stats, posterior.standardizer
    coef, work = posterior.coef, posterior.work
    if form == LOGISTIC or (form == GAUSSIAN and standardizer.reward_is_steady()):
        freedom, squares = -posterior.prior.learn(coef, posterior.cov_sqrt, work), 0.0
        if form == GAUSSIAN:
            for model in range(len(coef)):
                freedom += stats.weights[model]
                squares += stats.residuals(model, standardizer, coef[model], work[0])
            squares = max(squares, 0.0) + posterior.prior.tuned.noise_variance
            posterior.noise[0] = squares / (max(freedom, 0.0) + 1)
    kept = standardizer.rescale()
    # Log odds keep their scale, and the textbook form keeps every scale.
    for j in range(standardizer.factors.size if form == TEXTBOOK else int(form == LOGISTIC)):
        standardizer.centres[j], standardizer.factors[j] = 0.0, 1.0
    if kept < 1:
        stats.forget(kept)
    posterior.rebuild()


@compiled(inline=False)
def _norm_bound(cov_sqrt: Floats, factors: Floats, columns: Floats) -> float:
    """√(‖S‖₁‖S‖∞), which bounds the norm of S on the features in use. Updates only lower that."""
    widest_row = widest_column = 0.0
    for j in range(columns.size):
        columns[j] = 0.0
    for i in range(columns.size):
        sums = load(columns, columns.size, 0.0)
        for start in range(0, columns.size if factors[i] > 0 else 0, SIMD_WIDTH):
            entries = load(cov_sqrt[i], start, 0.0)
            entries = maximum(entries, 0.0 - entries)
            sums = sums + entries
            store(columns, start, load(columns, start, 0.0) + entries)
        widest_row = max(widest_row, total(sums)[0])
    for j in range(columns.size):
        widest_column = max(widest_column, columns[j])
    return math.sqrt(widest_row * widest_column)

"""Gaussian processes, one for each model, each exact on a bounded memory of clustered rounds."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics import cholesky
from sortes.numerics.arrays import dot
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.math import largest, maximum
from sortes.numerics.simd.vector import SIMD_WIDTH, load
from sortes.posteriors.gp.bulk import RecentRows
from sortes.posteriors.gp.hyperparameters import ProcessHyperparameters
from sortes.posteriors.gp.inducing_points import InducingPoints
from sortes.posteriors.gp.input_warping import InputWarping
from sortes.posteriors.gp.kernel import Kernel
from sortes.posteriors.regression.standardizer import RefitSchedule, Standardizer, Stored

_TUNED = ProcessHyperparameters()


@compiled
class GaussianProcess(NamedTuple):
    """After `set_input`, a model's `mean`, and then its `sd_bound` and `sd`, give its score there.

    While paused it only gathers rounds between rare fits: `mean` lags, and `sd` must not be called.
    """

    points: InducingPoints
    standardizer: Standardizer
    warping: InputWarping
    kernel: Kernel
    factors: Floats
    """The Cholesky factor of each model's covariance matrix."""
    whitened: Floats
    coefficients: Floats
    fitted_weights: Floats
    merges_left: Floats
    """Negative for a model that has to be fitted again."""
    paused: Floats
    """1 or 0."""
    covariances: Floats
    """Between the input and each model's points."""
    distances: Floats
    """From the input to the points of the model whose `mean` was last taken."""
    position: Floats
    entry: Floats
    work: Floats
    inverse: Floats
    spare_clusters: float
    """How many clusters each model keeps beyond those that it needs."""

    @classmethod
    def create(
        cls,
        models: int,
        recent: RecentRows,
        capacity: int,
        half_life: float | None,
        tuned: ProcessHyperparameters = _TUNED,
        spare_clusters: float = math.inf,
    ) -> Self:
        features = recent.rows.shape[1]
        columns, shape = features + 1, (models, capacity)
        schedule = RefitSchedule.create(tuned.refit_growth, capacity / 4, math.inf, half_life)
        return cls(
            InducingPoints.create(models, columns, capacity),
            Standardizer.create(features, schedule),
            InputWarping.create(columns, recent, tuned),
            Kernel.create(tuned),
            # Rows that are a power of two apart would evict each other from the cache.
            factors=np.zeros((*shape, capacity + SIMD_WIDTH)),
            whitened=np.zeros(shape),
            coefficients=np.zeros(shape),
            fitted_weights=np.zeros(shape),
            merges_left=np.zeros(models),
            paused=np.zeros(1),
            covariances=np.zeros(shape),
            distances=np.zeros(capacity),
            position=np.zeros(columns),
            entry=np.zeros(columns),
            work=np.zeros((3, capacity)),
            inverse=np.zeros((capacity, capacity + SIMD_WIDTH)),
            spare_clusters=spare_clusters,
        )

    @staticmethod
    def floats_per_model(features: int, capacity: int) -> int:
        return capacity * (capacity + 2 * features + 16)

    def stored(self) -> Stored:
        learned = self.standardizer.stored() | self.warping.stored() | self.kernel.stored()
        fits = {
            "fitted_weights": ("m-", self.fitted_weights),
            "whitened": ("m-", self.whitened),
            "coefficients": ("m-", self.coefficients),
            "merges_left": ("m", self.merges_left),
            "paused": ("-", self.paused),
        }
        return self.points.stored() | learned | fits

    def set_input(self, row: Floats) -> None:
        for j in range(row.size):
            self.entry[j + 1] = row[j]
        self.warping.locate(self.entry, self.position)

    @compiled(inline=False)
    def mean(self, model: int) -> float:
        count = self.points.counts[model]
        distances, covariances = self.distances[:count], self.covariances[model, :count]
        self.points.distances(model, self.position, 0, distances)
        self.kernel.at(distances, covariances)
        return float(self.kernel.level[0]) + dot(covariances, self.coefficients[model])

    def sd_bound(self, model: int) -> float:
        """A bound on `sd` that costs little: the sd if only the most telling cluster were known."""
        covariances, kernel = self.covariances[model, : self.points.counts[model]], self.kernel
        variance, explained = kernel.variance(), load(covariances, covariances.size, 0.0)
        for start in range(0, covariances.size, SIMD_WIDTH):
            covariance = load(covariances, start, 0.0)
            noise = kernel.noise(load(self.fitted_weights[model, : covariances.size], start, 1.0))
            explained = maximum(covariance * covariance / (variance + noise), explained)
        return math.sqrt(max(variance - largest(explained)[0], 1e-12))

    @compiled(inline=False)
    def sd(self, model: int) -> float:
        covariances, kernel = self.covariances[model, : self.points.counts[model]], self.kernel
        cholesky.solve_transposed(self.factors[model], covariances)
        return math.sqrt(max(kernel.variance() - dot(covariances, covariances), 1e-12))

    def to_reward(self, score: float) -> float:
        return self.standardizer.to_reward(score)

    def sample_joint(self, context: Floats, spread: float, out: Floats, rng: Rng) -> bool:
        """It declines: a joint draw would cost the cube of the number of arms."""
        return False

    @compiled(inline=False)
    def update(self, model: int, reward: float, row: Floats) -> float:
        """Returns the reward that was expected."""
        points, standardizer, paused = self.points, self.standardizer, self.paused[0] > 0
        self.set_input(row)
        expected = standardizer.to_reward(self.mean(model))
        standardizer.record(reward, row, self.entry)
        near = points.within_reach(model, self.distances)
        if near < 0:
            self.coefficients[model, points.counts[model]] = 0.0
            if not paused:
                _extend(self, model)
            points.append(model, self.entry, self.position)
            stale = points.is_full(model)
        else:
            points.absorb(model, near, self.entry, 1.0)
            self.merges_left[model] -= 1
            stale = points.weights[model, near] > 2 * self.fitted_weights[model, near] + 2
        if stale or paused:
            self.merges_left[model] = -1.0
        if standardizer.due(self.kernel.tuned.paused_slack if paused else 1.0):
            if standardizer.reward_is_steady():
                _learn_kernel(self)
            points.forget(standardizer.rescale())
            self.warping.fit(standardizer, points.means, points.weights)
            for other in range(self.merges_left.size):
                _fit(self, other)
        elif self.merges_left[model] < 0 and not paused:
            _fit(self, model)
        return expected

    def set_paused(self, paused: bool) -> None:
        if self.paused[0] and not paused:
            for model in range(self.merges_left.size):
                if self.merges_left[model] < 0:
                    _fit(self, model)
        self.paused[0] = paused

    def restore(self) -> None:
        """Go on from `stored`. A fit lags its points, so it is redone only where there is none."""
        for model in range(self.merges_left.size):
            self.points.recount(model)
            if self.merges_left[model] >= 0 and self.fitted_weights[model, 0] > 0:
                _factorize(self, model)
            elif self.merges_left[model] >= 0 or not self.paused[0]:
                _fit(self, model)


@compiled(inline=False)
def _extend(posterior: GaussianProcess, model: int) -> None:
    """Add the round at the input to the fit, as the next cluster."""
    factor, whitened = posterior.factors[model], posterior.whitened[model]
    new = posterior.points.counts[model]
    sd = posterior.sd(model)
    pivot = math.sqrt(sd * sd + posterior.kernel.noise(1.0))
    column = posterior.covariances[model, :new]
    target = posterior.standardizer.to_score(posterior.entry[0]) - posterior.kernel.level[0]
    whitened[new] = (target - dot(column, whitened)) / pivot
    for i in range(new):
        factor[i, new] = column[i]
    factor[new, new], posterior.fitted_weights[model, new] = pivot, 1.0
    _unwhiten(factor, whitened, posterior.coefficients[model, : new + 1])


@compiled(inline=False)
def _fit(posterior: GaussianProcess, model: int) -> None:
    points, position = posterior.points, posterior.position
    while True:
        points.lay_out(model, posterior.warping, position)
        if not points.is_full(model):
            break
        points.merge_cheapest(model, position, posterior.work)
    count, posterior.merges_left[model] = points.counts[model], 0.0
    whitened, prior_mean = posterior.whitened[model], posterior.kernel.level[0]
    for i in range(count):
        weight = posterior.fitted_weights[model, i] = points.weights[model, i]
        posterior.merges_left[model] += posterior.kernel.tuned.staleness * weight
        whitened[i] = posterior.standardizer.to_score(points.means[model, i, 0]) - prior_mean
    _factorize(posterior, model)
    cholesky.solve_transposed(posterior.factors[model], whitened[:count])
    _unwhiten(posterior.factors[model], whitened, posterior.coefficients[model, :count])


@compiled(inline=False)
def _factorize(posterior: GaussianProcess, model: int) -> None:
    points, kernel, factor = posterior.points, posterior.kernel, posterior.factors[model]
    count = points.counts[model]
    for i in range(count):
        row = factor[i, i:count]
        points.copy_position(model, i, posterior.position)
        points.distances(model, posterior.position, i, row)
        kernel.at(row, row)
        row[0] += kernel.noise(posterior.fitted_weights[model, i])
    cholesky.factor(factor, count, kernel.noise(math.inf))


@compiled(inline=False)
def _unwhiten(factor: Floats, whitened: Floats, coefficients: Floats) -> None:
    for i in range(coefficients.size):
        coefficients[i] = whitened[i]
    cholesky.solve(factor, coefficients)


@compiled(inline=False)
def _learn_kernel(posterior: GaussianProcess) -> None:
    """Also sets how many clusters each model keeps."""
    points, kernel, position, drift = posterior.points, posterior.kernel, posterior.position, 0.0
    tuned, warping, rounds = kernel.tuned, posterior.warping, posterior.standardizer.weight()
    models, held = points.counts.size, 0
    for model in range(models):
        held += points.counts[model]
    stride = min(1 + int(held / tuned.paused_clusters), models) if posterior.paused[0] else 1
    for model in range(int(rounds) % stride, models, stride):
        if posterior.merges_left[model] < 0:
            _fit(posterior, model)
        count, weights = points.counts[model], posterior.fitted_weights[model]
        coefficients, pulls = posterior.coefficients[model, :count], posterior.work[1, :count]
        cholesky.invert(posterior.factors[model], count, posterior.inverse)
        degrees_of_freedom = 0.0
        for i in range(count):
            points.copy_position(model, i, position)
            points.distances(model, position, 0, posterior.work[0, :count])
            precisions = posterior.inverse[i, :count]
            pull = kernel.weigh(i, weights[i], coefficients, precisions, posterior.work)
            drift += coefficients[i]
            degrees_of_freedom += 1 - precisions[i] * kernel.noise(weights[i])
            for j in range(1, position.size):
                gradient = dot(pulls, points.positions[model, j]) - pull * position[j]
                gradient *= warping.relevance[j]
                warping.steepness[j] += gradient * gradient
        warping.test_residuals(points.positions[model], coefficients, posterior.inverse)
        # To merge rounds before the features' relevance is known would blur what they tell of it.
        if rounds > tuned.settling * position.size:
            needed = tuned.clusters_per_parameter * degrees_of_freedom
            points.set_limit(model, needed + posterior.spare_clusters)
    scale = posterior.standardizer.factors[0]
    kernel.learn(drift, points.scatter[0] * scale * scale, points.scatter[1])

"""Gaussian processes, one a model, each exact on a bounded memory of clustered rounds."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.numerics import cholesky
from sortes.numerics.arrays import dot
from sortes.numerics.random.rng import Rng
from sortes.numerics.simd.math import largest, maximum
from sortes.numerics.simd.vector import SIMD_WIDTH, load
from sortes.posteriors.gp.inducing_points import Clusters
from sortes.posteriors.gp.input_warping import Metric
from sortes.posteriors.gp.kernel import Covariance
from sortes.posteriors.regression.standardizer import Scales, Stored, pace_of

# A model is fitted again when merges have added this share to its weight.
_STALENESS = 0.1
# At rest, the gaps between fits of all the models are this many times as long.
_REST = 3.0
# And the prior is learned from only some models, with about this many clusters among them.
_FEW_CLUSTERS = 600


@compiled
class GaussianProcess(NamedTuple):
    """`look` at a row; then `mean` and, after it, `widest` and `sd` give a model's score there.

    At rest it only gathers rounds between rare fits: `mean` lags, and `sd` must not be called.
    """

    clusters: Clusters
    scales: Scales
    metric: Metric
    prior: Covariance
    roots: Floats
    whitened: Floats
    coefficients: Floats
    fitted_weights: Floats
    merges_left: Floats
    """Negative for a model that has to be fitted again."""
    resting: Bools
    covariances: Floats
    place: Floats
    entry: Floats
    work: Floats
    inverse: Floats

    @classmethod
    def fresh(cls, models: int, features: int, capacity: int, half_life: float | None) -> Self:
        columns, shape = features + 1, (models, capacity)
        return cls(
            Clusters.fresh(models, columns, capacity),
            Scales.fresh(features, pace_of(0.2, capacity / 4, math.inf, half_life)),
            Metric.fresh(columns),
            Covariance.fresh(),
            roots=np.zeros((*shape, capacity)),
            whitened=np.zeros(shape),
            coefficients=np.zeros(shape),
            fitted_weights=np.zeros(shape),
            merges_left=np.zeros(models),
            resting=np.zeros(1, bool),
            covariances=np.zeros(shape),
            place=np.zeros(columns),
            entry=np.zeros(columns),
            work=np.zeros((3, capacity)),
            # Rows that are a power of two apart would evict each other from the cache.
            inverse=np.zeros((capacity, capacity + SIMD_WIDTH)),
        )

    def stored(self) -> Stored:
        learned = self.scales.stored() | self.metric.stored() | self.prior.stored()
        return self.clusters.stored() | learned

    def look(self, row: Floats) -> None:
        for j in range(row.size):
            self.entry[j + 1] = row[j]
        self.metric.locate(self.entry, self.place)

    @compiled(inline=False)
    def mean(self, model: int) -> float:
        count = self.clusters.counts[model]
        distances, covariances = self.work[0, :count], self.covariances[model, :count]
        self.clusters.distances(model, self.place, 0, distances)
        self.prior.at(distances, covariances)
        return float(self.prior.level[0]) + dot(covariances, self.coefficients[model])

    def widest(self, model: int) -> float:
        """A bound on `sd` that costs little: the sd if only the most telling cluster were known."""
        covariances, prior = self.covariances[model, : self.clusters.counts[model]], self.prior
        variance, explained = prior.variance(), load(covariances, covariances.size, 0.0)
        for start in range(0, covariances.size, SIMD_WIDTH):
            covariance = load(covariances, start, 0.0)
            noise = prior.noise(load(self.fitted_weights[model, : covariances.size], start, 1.0))
            explained = maximum(covariance * covariance / (variance + noise), explained)
        return math.sqrt(max(variance - largest(explained)[0], 1e-12))

    @compiled(inline=False)
    def sd(self, model: int) -> float:
        covariances, prior = self.covariances[model, : self.clusters.counts[model]], self.prior
        cholesky.solve_transposed(self.roots[model], covariances)
        return math.sqrt(max(prior.variance() - dot(covariances, covariances), 1e-12))

    def to_reward(self, score: float) -> float:
        return self.scales.to_reward(score)

    def draw_together(self, context: Floats, spread: float, out: Floats, rng: Rng) -> bool:
        """It declines: a joint draw would cost the cube of the number of arms."""
        return False

    @compiled(inline=False)
    def update(self, model: int, reward: float, row: Floats) -> float:
        """Returns the reward that was expected."""
        clusters, scales, resting = self.clusters, self.scales, self.resting[0]
        self.look(row)
        expected = scales.to_reward(self.mean(model))
        scales.record(reward, row, self.entry)
        near = clusters.within_reach(model, self.work[0])
        if near < 0:
            self.coefficients[model, clusters.counts[model]] = 0.0
            if not resting:
                _extend(self, model)
            clusters.append(model, self.entry, self.place)
            stale = clusters.is_full(model)
        else:
            clusters.absorb(model, near, self.entry, 1.0)
            self.merges_left[model] -= 1
            stale = clusters.weights[model, near] > 2 * self.fitted_weights[model, near] + 2
        if stale or resting:
            self.merges_left[model] = -1.0
        if scales.due(_REST if resting else 1.0):
            if scales.reward_is_steady():
                _learn_prior(self)
            clusters.forget(scales.rescale())
            self.metric.fit(scales, clusters.means, clusters.weights)
            self.rebuild()
        elif self.merges_left[model] < 0 and not resting:
            _fit(self, model)
        return expected

    def set_resting(self, resting: bool) -> None:
        if self.resting[0] and not resting:
            for model in range(self.merges_left.size):
                if self.merges_left[model] < 0:
                    _fit(self, model)
        self.resting[0] = resting

    def rebuild(self) -> None:
        """Compute the posteriors from what is stored."""
        for model in range(self.merges_left.size):
            _fit(self, model)


@compiled(inline=False)
def _extend(belief: GaussianProcess, model: int) -> None:
    """Add the round just looked at to the fit, as the next cluster."""
    root, whitened, new = belief.roots[model], belief.whitened[model], belief.clusters.counts[model]
    pivot = math.sqrt(belief.sd(model) ** 2 + belief.prior.noise(1.0))
    column = belief.covariances[model, :new]
    target = belief.scales.to_score(belief.entry[0]) - belief.prior.level[0]
    whitened[new] = (target - dot(column, whitened)) / pivot
    for i in range(new):
        root[i, new] = column[i]
    root[new, new], belief.fitted_weights[model, new] = pivot, 1.0
    _unwhiten(root, whitened, belief.coefficients[model, : new + 1])


@compiled(inline=False)
def _fit(belief: GaussianProcess, model: int) -> None:
    clusters, scales, prior, place = belief.clusters, belief.scales, belief.prior, belief.place
    root, whitened = belief.roots[model], belief.whitened[model]
    clusters.lay_out(model, belief.metric, place)
    if clusters.is_full(model):
        clusters.make_room(model, place, belief.work)
        clusters.lay_out(model, belief.metric, place)
    count, belief.merges_left[model] = clusters.counts[model], 0.0
    for i in range(count):
        weight = belief.fitted_weights[model, i] = clusters.weights[model, i]
        belief.merges_left[model] += _STALENESS * weight
        row = root[i, i:count]
        clusters.copy_place(model, i, place)
        clusters.distances(model, place, i, row)
        prior.at(row, row)
        row[0] += prior.noise(weight)
        whitened[i] = scales.to_score(clusters.means[model, i, 0]) - prior.level[0]
    cholesky.factor(root, count, prior.noise(math.inf))
    cholesky.solve_transposed(root, whitened[:count])
    _unwhiten(root, whitened, belief.coefficients[model, :count])


@compiled(inline=False)
def _unwhiten(root: Floats, whitened: Floats, coefficients: Floats) -> None:
    for i in range(coefficients.size):
        coefficients[i] = whitened[i]
    cholesky.solve(root, coefficients)


@compiled(inline=False)
def _learn_prior(belief: GaussianProcess) -> None:
    clusters, prior, place, drift = belief.clusters, belief.prior, belief.place, 0.0
    held = 0
    for count in clusters.counts:
        held += count
    stride = min(1 + held // _FEW_CLUSTERS, clusters.counts.size) if belief.resting[0] else 1
    for model in range(int(belief.scales.weight()) % stride, clusters.counts.size, stride):
        if belief.merges_left[model] < 0:
            _fit(belief, model)
        count, weights = clusters.counts[model], belief.fitted_weights[model]
        coefficients, pulls = belief.coefficients[model, :count], belief.work[1, :count]
        cholesky.invert(belief.roots[model], count, belief.inverse)
        for i in range(count):
            clusters.copy_place(model, i, place)
            clusters.distances(model, place, 0, belief.work[0, :count])
            pull = prior.weigh(i, weights[i], coefficients, belief.inverse[i, :count], belief.work)
            drift += coefficients[i]
            for j in range(1, place.size):
                gradient = dot(pulls, clusters.places[model, j]) - pull * place[j]
                belief.metric.steepness[j] += (gradient * belief.metric.relevance[j]) ** 2
    prior.learn(drift, clusters.scatter[0] * belief.scales.factors[0] ** 2, clusters.scatter[1])

"""Inducing points: a bounded memory of rounds, in which those most alike form clusters."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.simd.vector import SIMD_WIDTH, load, load_all, multiply_add, store
from sortes.posteriors.gp.input_warping import InputWarping
from sortes.posteriors.regression.standardizer import Stored


@compiled
class InducingPoints(NamedTuple):
    """Each model's clusters: their weights, and their mean reward (column 0) and features."""

    means: Floats
    weights: Floats
    reaches: Floats
    """The cost of each model's costliest merge when its memory was last full, or -1."""
    scatter: Floats
    """The squared differences between the rewards that were merged, and how many were."""
    counts: Ints
    limits: Floats
    """How many clusters fill each model's memory."""
    positions: Floats
    """(models, columns, clusters): where the clusters lie, for distances, and some padding."""

    @classmethod
    def create(cls, models: int, columns: int, capacity: int) -> Self:
        return cls(
            np.zeros((models, capacity, columns)),
            np.zeros((models, capacity)),
            np.full(models, -1.0),
            np.zeros(2),
            np.zeros(models, np.int64),
            np.full(models, float(capacity)),
            np.zeros((models, columns, capacity + 2 * SIMD_WIDTH)),
        )

    def stored(self) -> Stored:
        return {
            "cluster_means": ("m-c", self.means),
            "cluster_weights": ("m-", self.weights),
            "cluster_positions": ("mc-", self.positions[:, :, : self.weights.shape[1]]),
            "cluster_limits": ("m", self.limits),
            "merge_costs": ("m", self.reaches),
            "merged_scatter": ("-", self.scatter),
        }

    @compiled(inline=False)
    def distances(self, model: int, position: Floats, first: int, out: Floats) -> None:
        """The squared distances from `position` to the clusters from `first` on, to fill `out`."""
        size = out.size
        for i in range(0, size, 2 * SIMD_WIDTH):
            left = right = load(out, size, 0.0)
            for j in range(1, position.size):
                row = self.positions[model, j]
                a = load_all(row, first + i) - position[j]
                b = load_all(row, first + i + SIMD_WIDTH) - position[j]
                left, right = multiply_add(a, a, left), multiply_add(b, b, right)
            store(out, i, left)
            store(out, min(i + SIMD_WIDTH, size), right)

    def copy_position(self, model: int, i: int, position: Floats) -> None:
        for j in range(position.size):
            position[j] = self.positions[model, j, i]

    def recount(self, model: int) -> None:
        count = 0
        while count < self.weights.shape[1] and self.weights[model, count] > 0:
            count += 1
        self.counts[model] = count

    def is_full(self, model: int) -> bool:
        count = self.counts[model]
        return bool(count >= self.limits[model] or count == self.weights.shape[1])

    def set_limit(self, model: int, limit: float) -> None:
        self.limits[model] = min(limit, self.weights.shape[1])
        if self.counts[model] < 0.75 * self.limits[model]:
            self.reaches[model] = -1.0

    @compiled(inline=False)
    def within_reach(self, model: int, distances: Floats) -> int:
        """The cluster to merge a new round into, or -1.

        That is the nearest, if the memory is full or if freeing it would soon merge the two.
        """
        nearest, least = 0, np.inf
        for i in range(self.counts[model]):
            if distances[i] < least:
                nearest, least = i, distances[i]
        weight = self.weights[model, nearest]
        near = least * weight / (weight + 1) < self.reaches[model] + 1e-12
        return nearest if near or self.is_full(model) else -1

    def append(self, model: int, entry: Floats, position: Floats) -> None:
        i = self.counts[model]
        self.counts[model] += 1
        self.weights[model, i] = 1.0
        for j in range(entry.size):
            self.means[model, i, j], self.positions[model, j, i] = entry[j], position[j]

    @compiled(inline=False)
    def absorb(self, model: int, i: int, entry: Floats, weight: float) -> None:
        """Average `entry` into cluster i, whose position stays as it is until `lay_out`."""
        mean, before = self.means[model, i], self.weights[model, i]
        self.weights[model, i] += weight
        share = weight / (before + weight)
        self.scatter[0] += before * share * (entry[0] - mean[0]) * (entry[0] - mean[0])
        self.scatter[1] += min(before, weight, 1.0)
        for j in range(entry.size):
            mean[j] += share * (entry[j] - mean[j])

    @compiled(inline=False)
    def lay_out(self, model: int, warping: InputWarping, position: Floats) -> None:
        """Close up the clusters that have weight, and find their positions."""
        means, weights, count = self.means[model], self.weights[model], 0
        for i in range(weights.size):
            weight, weights[i] = weights[i], 0.0
            if weight > 0:
                weights[count] = weight
                warping.locate(means[i], position)
                for j in range(position.size):
                    means[count, j], self.positions[model, j, count] = means[i, j], position[j]
                count += 1
        self.counts[model] = count

    @compiled(inline=False)
    def merge_cheapest(self, model: int, position: Floats, work: Floats) -> None:
        """Merge up to an eighth of the clusters into others, the cheapest first (Ward's cost)."""
        weights = self.weights[model, : self.counts[model]]
        costs, partners, distances = work[0], work[1], work[2]
        for i in range(weights.size):
            self.copy_position(model, i, position)
            self.distances(model, position, 0, distances[:i])
            costs[i], partners[i] = np.inf, 0
            for k in range(i):
                cost = distances[k] * weights[i] * weights[k] / (weights[i] + weights[k])
                if cost < costs[i]:
                    costs[i], partners[i] = cost, k
        for _ in range(max(weights.size // 8, 1)):
            cheapest = weights.size - 1
            for i in range(1, weights.size):
                if costs[i] < costs[cheapest]:
                    cheapest = i
            partner = int(partners[cheapest])
            if weights[cheapest] > 0 and weights[partner] > 0:
                self.reaches[model] = min(costs[cheapest], 1e300)
                self.absorb(model, partner, self.means[model, cheapest], weights[cheapest])
                weights[cheapest] = 0.0
            costs[cheapest] = np.inf

    @compiled(inline=False)
    def forget(self, kept: float) -> None:
        self.scatter[0] *= kept
        self.scatter[1] *= kept
        for model in range(self.counts.size):
            self.reaches[model] *= kept
            for i in range(self.counts[model]):
                weight = self.weights[model, i] * kept
                self.weights[model, i] = weight if weight > 1e-3 else 0.0

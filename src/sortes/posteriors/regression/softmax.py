"""Laplace posteriors for outcome probabilities softmax(Wx), with a context x in [-1, 1]ᵈ."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics import cholesky
from sortes.numerics.arrays import axpy, softmax
from sortes.numerics.random.distributions import fill_normal
from sortes.numerics.random.rng import Rng

BATCH = 256
_REFIT_GROWTH = 1 + 1 / 16
_NEWTON_STEPS = 100
_LOGIT_TOLERANCE = 1e-2


@compiled(inline=False)
def fill_probs(weights: Floats, context: Floats, out: Floats) -> None:
    """softmax(Wx), where `weights` is W, one outcome's row after another."""
    for outcome in range(out.size):
        logit = 0.0
        for feature in range(context.size):
            logit += weights[outcome * context.size + feature] * context[feature]
        out[outcome] = logit
    softmax(out, out)


@compiled
def sample_outcome(probs: Floats, rng: Rng) -> int:
    """Sample an outcome. Rounding never gives one of probability 0."""
    left, last = rng.uniform(), 0
    for outcome in range(probs.size):
        if probs[outcome] > 0:
            left, last = left - probs[outcome], outcome
            if left < 0:
                break
    return last


@compiled
class SoftmaxPosterior(NamedTuple):
    """One posterior over W for each of several independent models.

    A model is refitted to all the observations that it holds once its count has grown by a
    sixteenth. When it holds `BATCH`, its fit becomes its prior, so memory does not grow.
    """

    modes: Floats
    precision_factors: Floats
    """Cholesky factors of the precisions."""
    prior_modes: Floats
    prior_precisions: Floats
    contexts: Floats
    outcomes: Ints
    counts: Ints
    fitted: Ints
    """Each model's count at its last fit."""
    min_precision: float
    probs: Floats
    gradient: Floats
    weighted_context: Floats

    @classmethod
    def create(cls, models: int, outcomes: int, features: int, sd: float) -> Self:
        """Every weight is N(0, sd²)."""
        size = outcomes * features
        identities = np.tile(np.eye(size), (models, 1, 1))
        return cls(
            modes=np.zeros((models, size)),
            precision_factors=identities / sd,
            prior_modes=np.zeros((models, size)),
            prior_precisions=identities / sd**2,
            contexts=np.zeros((models, BATCH, features)),
            outcomes=np.zeros((models, BATCH), np.int64),
            counts=np.zeros(models, np.int64),
            fitted=np.zeros(models, np.int64),
            min_precision=1 / sd**2,
            probs=np.zeros(outcomes),
            gradient=np.zeros(size),
            weighted_context=np.zeros(size),
        )

    @compiled(inline=False)
    def update(self, model: int, context: Floats, outcome: int) -> None:
        slot = self.counts[model] % BATCH
        for feature in range(context.size):
            self.contexts[model, slot, feature] = context[feature]
        self.outcomes[model, slot] = outcome
        self.counts[model] += 1
        if slot + 1 == BATCH or self.counts[model] >= _REFIT_GROWTH * self.fitted[model]:
            self.fit(model, slot + 1)
        if slot + 1 == BATCH:
            self.add_evidence(model, slot + 1, self.prior_precisions[model])
            for i in range(self.gradient.size):
                self.prior_modes[model, i] = self.modes[model, i]

    @compiled(inline=False)
    def sample(self, model: int, out: Floats, rng: Rng) -> None:
        """Sample W, in the layout that `fill_probs` takes."""
        fill_normal(out, rng)
        cholesky.solve(self.precision_factors[model], out)
        axpy(out, 1.0, self.modes[model])

    @compiled(inline=False)
    def fit(self, model: int, stored: int) -> None:
        """Newton's method. A step that moves logits by δ is cut to ln(1 + δ), which is safe."""
        mode, factor, size = self.modes[model], self.precision_factors[model], self.gradient.size
        features = self.contexts.shape[2]
        for _ in range(_NEWTON_STEPS):
            for i in range(size):
                self.gradient[i] = 0.0
                for j in range(size):
                    factor[i, j] = self.prior_precisions[model, i, j]
                    self.gradient[i] += factor[i, j] * (self.prior_modes[model, j] - mode[j])
            self.add_evidence(model, stored, factor)
            cholesky.factor(factor, size, self.min_precision)
            cholesky.solve_transposed(factor, self.gradient)
            cholesky.solve(factor, self.gradient)
            max_change = 1e-300
            for start in range(0, size, features):
                change = 0.0
                for i in range(start, start + features):
                    change += abs(self.gradient[i])
                max_change = max(max_change, 2 * change)
            axpy(mode, math.log1p(max_change) / max_change, self.gradient)
            if max_change < _LOGIT_TOLERANCE:
                break
        self.fitted[model] = self.counts[model]

    @compiled(inline=False)
    def add_evidence(self, model: int, stored: int, precision: Floats) -> None:
        """Add the log likelihood's curvature to `precision`, and its gradient to `gradient`."""
        features = self.contexts.shape[2]
        for slot in range(stored):
            context = self.contexts[model, slot]
            fill_probs(self.modes[model], context, self.probs)
            for outcome in range(self.probs.size):
                seen = outcome == self.outcomes[model, slot]
                start = outcome * features
                for i in range(features):
                    self.weighted_context[start + i] = self.probs[outcome] * context[i]
                    self.gradient[start + i] += seen * context[i] - self.weighted_context[start + i]
                    for j in range(features):
                        precision[start + i, start + j] += (
                            self.weighted_context[start + i] * context[j]
                        )
            for i in range(self.weighted_context.size):
                axpy(precision[i], -self.weighted_context[i], self.weighted_context)

"""Laplace posteriors for outcomes whose chances are softmax(Wx), for a context x in [-1, 1]ᵈ."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics import cholesky
from sortes.numerics.arrays import axpy
from sortes.numerics.random.distributions import fill_normal
from sortes.numerics.random.rng import Rng

BATCH = 256
_REFIT_GROWTH = 1 + 1 / 16
_NEWTON_STEPS = 100
_LOGIT_TOLERANCE = 1e-2


@compiled
def softmax(logits: Floats, out: Floats) -> None:
    """`out` may be `logits` itself."""
    top, total = -math.inf, 0.0
    for i in range(logits.size):
        top = max(top, logits[i])
    for i in range(logits.size):
        out[i] = math.exp(logits[i] - top)
        total += out[i]
    for i in range(logits.size):
        out[i] /= total


@compiled(inline=False)
def fill_chances(weights: Floats, context: Floats, out: Floats) -> None:
    """softmax(Wx), where `weights` is W, one outcome's row after another."""
    for outcome in range(out.size):
        logit = 0.0
        for feature in range(context.size):
            logit += weights[outcome * context.size + feature] * context[feature]
        out[outcome] = logit
    softmax(out, out)


@compiled
def pick(chances: Floats, rng: Rng) -> int:
    """Draw an outcome. Rounding never picks one of chance 0."""
    left, last = rng.uniform(), 0
    for outcome in range(chances.size):
        if chances[outcome] > 0:
            left, last = left - chances[outcome], outcome
            if left < 0:
                break
    return last


@compiled
class Softmax(NamedTuple):
    """One posterior over W for each of several independent models.

    A model is refitted to all the observations that it holds once its count has grown by a
    sixteenth. When it holds `BATCH`, its fit becomes its prior, so memory does not grow.
    """

    modes: Floats
    roots: Floats
    """Cholesky factors of the precisions."""
    prior_modes: Floats
    prior_precisions: Floats
    contexts: Floats
    outcomes: Ints
    counts: Ints
    fitted: Ints
    """Each model's count at its last fit."""
    least_precision: float
    chances: Floats
    slope: Floats
    spread: Floats

    @classmethod
    def prior(cls, models: int, outcomes: int, features: int, sd: float) -> Self:
        """Every weight is N(0, sd²)."""
        size = outcomes * features
        identities = np.tile(np.eye(size), (models, 1, 1))
        return cls(
            modes=np.zeros((models, size)),
            roots=identities / sd,
            prior_modes=np.zeros((models, size)),
            prior_precisions=identities / sd**2,
            contexts=np.zeros((models, BATCH, features)),
            outcomes=np.zeros((models, BATCH), np.int64),
            counts=np.zeros(models, np.int64),
            fitted=np.zeros(models, np.int64),
            least_precision=1 / sd**2,
            chances=np.zeros(outcomes),
            slope=np.zeros(size),
            spread=np.zeros(size),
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
            for i in range(self.slope.size):
                self.prior_modes[model, i] = self.modes[model, i]

    @compiled(inline=False)
    def sample(self, model: int, out: Floats, rng: Rng) -> None:
        """Draw W, in the layout that `fill_chances` takes."""
        fill_normal(out, rng)
        cholesky.solve(self.roots[model], out)
        axpy(out, 1.0, self.modes[model])

    @compiled(inline=False)
    def fit(self, model: int, held: int) -> None:
        """Newton's method. A step that moves logits by δ is cut to ln(1 + δ), which is safe."""
        mode, root, size = self.modes[model], self.roots[model], self.slope.size
        features = self.contexts.shape[2]
        for _ in range(_NEWTON_STEPS):
            for i in range(size):
                self.slope[i] = 0.0
                for j in range(size):
                    root[i, j] = self.prior_precisions[model, i, j]
                    self.slope[i] += root[i, j] * (self.prior_modes[model, j] - mode[j])
            self.add_evidence(model, held, root)
            cholesky.factor(root, size, self.least_precision)
            cholesky.solve_transposed(root, self.slope)
            cholesky.solve(root, self.slope)
            reach = 1e-300
            for start in range(0, size, features):
                moved = 0.0
                for i in range(start, start + features):
                    moved += abs(self.slope[i])
                reach = max(reach, 2 * moved)
            axpy(mode, math.log1p(reach) / reach, self.slope)
            if reach < _LOGIT_TOLERANCE:
                break
        self.fitted[model] = self.counts[model]

    @compiled(inline=False)
    def add_evidence(self, model: int, held: int, precision: Floats) -> None:
        """Add the log likelihood's curvature to `precision`, and its gradient to `slope`."""
        features = self.contexts.shape[2]
        for slot in range(held):
            context = self.contexts[model, slot]
            fill_chances(self.modes[model], context, self.chances)
            for outcome in range(self.chances.size):
                seen = outcome == self.outcomes[model, slot]
                start = outcome * features
                for i in range(features):
                    self.spread[start + i] = self.chances[outcome] * context[i]
                    self.slope[start + i] += seen * context[i] - self.spread[start + i]
                    for j in range(features):
                        precision[start + i, start + j] += self.spread[start + i] * context[j]
            for i in range(self.spread.size):
                axpy(precision[i], -self.spread[i], self.spread)

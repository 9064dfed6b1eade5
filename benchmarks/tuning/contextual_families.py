"""Generators of contextual bandits, for tuning the default and for judging it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import sortes
from sortes import envs
from sortes.interfaces.contextual import ContextualProblem


@sortes.compiled
class SegmentsState(NamedTuple):
    rates: np.ndarray
    amounts: np.ndarray
    context: np.ndarray
    segment: np.ndarray

    def reset(self, rng):
        pass

    def next_context(self, rng):
        self.segment[0] = rng.integer(len(self.rates))
        for j in range(len(self.rates)):
            self.context[0, j] = j == self.segment[0]
        self.context[0, -1] = rng.normal()
        return self.context

    def mean(self, arm):
        return self.rates[self.segment[0], arm] * self.amounts[self.segment[0], arm]

    def best_mean(self):
        best = 0.0
        for arm in range(self.rates.shape[1]):
            best = max(best, self.mean(arm))
        return best

    def step(self, arm, rng):
        return self.amounts[self.segment[0], arm] * rng.bernoulli(self.rates[self.segment[0], arm])


@dataclass(frozen=True, eq=False)
class Segments(sortes.Environment):
    """In each segment, an arm pays an amount at a rate. The context is one-hot, plus noise."""

    rates: np.ndarray
    amounts: np.ndarray

    def problem(self, steps):
        segments, arms = self.rates.shape
        return ContextualProblem(
            arms=arms, features=segments + 1, reward_range=(-np.inf, np.inf), steps=steps
        )

    def start(self, steps):
        context = np.zeros((1, len(self.rates) + 1))
        return SegmentsState(self.rates, self.amounts, context, np.zeros(1, np.int64))


def _size(random, low, high):
    return round(np.exp(random.uniform(np.log(low), np.log(high))))


def linear(random):
    sd = float(np.exp(random.uniform(-2, 0.7)))
    return envs.Linear(_size(random, 2, 16), _size(random, 2, 20), sd=sd)


def clicks(random):
    scale, offset = random.uniform(0.5, 3), random.uniform(-3, 0)
    return envs.Logistic(_size(random, 2, 16), _size(random, 2, 20), scale=scale, offset=offset)


def shared(random):
    family = envs.Linear if random.random() < 0.5 else envs.Logistic
    return family(_size(random, 4, 16), _size(random, 2, 12), shared=True)


def mixtures(random, rows=3000):
    """Labels that are each a few Gaussian clouds, in mixed units."""
    labels, features = _size(random, 2, 12), _size(random, 2, 30)
    centres = random.normal(size=(labels * _size(random, 1, 3), features))
    cloud = random.choice(len(centres), rows, p=random.dirichlet(np.full(len(centres), 3)))
    noise = random.uniform(0.1, 0.3) * features**0.5 * random.normal(size=(rows, features))
    return envs.Labelled((centres[cloud] + noise) * random.lognormal(size=features), cloud % labels)


def curves(random, rows=3000):
    """Labels from a random network of one hidden layer, on features of which some are skewed."""
    labels, features = _size(random, 2, 6), _size(random, 2, 10)
    x = random.normal(size=(rows, features))
    hidden = np.sin(x @ random.normal(size=(features, 8)) / features**0.5 + random.normal(size=8))
    scores = hidden @ random.normal(size=(8, labels))
    skewed = np.where(random.random(features) < 0.3, np.exp(x), x)
    return envs.Labelled(skewed, (scores - scores.mean(axis=0)).argmax(axis=1))


def steady_or_rare(random):
    """Some arms pay a little for sure, and others much more, seldom."""
    shape = _size(random, 1, 3), _size(random, 2, 4)
    rates = np.where(random.random(shape) < 0.5, 1.0, random.uniform(0.05, 0.3, shape))
    return Segments(rates, random.uniform(0.5, 2, shape) / rates)


FAMILIES = linear, clicks, shared, mixtures, curves, steady_or_rare


def problems(seed, per_family):
    """Each family's name, and some problems of it."""
    return {
        family.__name__: [family(np.random.default_rng([seed, i, k])) for k in range(per_family)]
        for i, family in enumerate(FAMILIES)
    }

"""Generators of contextual bandits, for tuning the default and for judging it.

Every reward is drawn beforehand, so agents that are compared meet the same luck.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit


class Problem(NamedTuple):
    contexts: Any
    means: np.ndarray
    rewards: np.ndarray
    """These three have a row for each round."""
    arm_features: dict | None = None
    batch: int = 1
    """After the first thousand rounds, this many are chosen before any of them is learned."""


def regret(bandit, problem):
    """What a `ContextualBandit` loses in each round."""
    contexts, means, rewards = problem[:3]
    singly, chosen = len(means) if problem.batch == 1 else 1000, []
    for x, paid in zip(contexts[:singly], rewards, strict=False):
        chosen.append(arm := bandit.choose(x))
        bandit.update(arm, paid.item(arm), x)
    for start in range(singly, len(means), problem.batch):
        rounds = np.arange(start, min(start + problem.batch, len(means)))
        chosen += (arms := bandit.choose_many(contexts[rounds]))
        bandit.update_many(arms, rewards[rounds, arms], contexts[rounds])
    return means.max(axis=1) - means[np.arange(len(means)), chosen]


def _size(random, low, high):
    return round(np.exp(random.uniform(np.log(low), np.log(high))))


def _gaussian_contexts(random, max_features):
    return random.normal(size=(_size(random, 1000, 8000), _size(random, 2, max_features)))


def _lines(random, x, arms):
    return x @ random.normal(size=(x.shape[1], arms)) / x.shape[1] ** 0.5


def _noisy(random, contexts, means, arm_features=None):
    noise = np.exp(random.uniform(-2, 0.7)) * random.normal(size=means.shape)
    return Problem(contexts, means, means + noise, arm_features)


def _clicked(random, contexts, scores, arm_features=None):
    rates = expit(random.uniform(0.5, 3) * scores + random.uniform(-3, 0))
    return Problem(contexts, rates, 1.0 * (random.random(rates.shape) < rates), arm_features)


def _either(random, *arguments):
    return (_noisy if random.random() < 0.5 else _clicked)(random, *arguments)


def _labelled(contexts, labels):
    right = np.eye(labels.max() + 1)[labels]
    return Problem(contexts, right, right)


def linear(random):
    x = _gaussian_contexts(random, 20)
    return _noisy(random, x, _lines(random, x, _size(random, 2, 16)))


def clicks(random):
    x = _gaussian_contexts(random, 20)
    return _clicked(random, x, _lines(random, x, _size(random, 2, 16)))


def shared(random):
    """The context says which of the arms' features matter."""
    x = _gaussian_contexts(random, 5)
    arms = random.normal(size=(_size(random, 4, 16), _size(random, 2, 4)))
    scores = _lines(random, x, arms.shape[1]) @ arms.T / arms.shape[1] ** 0.5
    return _either(random, x, scores, dict(enumerate(arms)))


def mixtures(random):
    """Labels that are each a few Gaussian clouds, in mixed units."""
    noise, labels = _gaussian_contexts(random, 30), _size(random, 2, 12)
    rows, features = noise.shape
    centres = random.normal(size=(labels * _size(random, 1, 3), features))
    cloud = random.choice(len(centres), rows, p=random.dirichlet(np.full(len(centres), 3)))
    noise *= random.uniform(0.1, 0.3) * features**0.5
    return _labelled((centres[cloud] + noise) * random.lognormal(size=features), cloud % labels)


def curves(random):
    """Labels from a random network of one hidden layer, on features of which some are skewed."""
    x = _gaussian_contexts(random, 10)
    hidden = np.sin(_lines(random, x, 8) + random.normal(size=8))
    scores = hidden @ random.normal(size=(8, _size(random, 2, 6)))
    skewed = np.where(random.random(x.shape[1]) < 0.3, np.exp(x), x)
    return _labelled(skewed, (scores - scores.mean(axis=0)).argmax(axis=1))


def waves(random):
    """Noisy rewards that rise and fall with a few of the features."""
    x, arms = _gaussian_contexts(random, 20), _size(random, 2, 10)
    angles = random.uniform(1, 2.5) * _lines(random, x[:, : _size(random, 1, 4)], arms)
    return _either(random, x, 1.5 * np.cos(angles + random.uniform(0, 7, arms)))


def own_waves(random):
    """Each arm depends on one feature, which need not be that of the others."""
    x, arms = _gaussian_contexts(random, 15), np.arange(_size(random, 2, 8))
    angles = 2 * x[:, arms % min(3, x.shape[1])] + random.uniform(0, 7, arms.size)
    return _noisy(random, x, 2 * np.cos(angles))


def messy(random):
    """Linear rewards, with long-tailed features, and a code for "unknown" in one of them."""
    x = _gaussian_contexts(random, 8)
    x = np.where(random.random(x.shape[1]) < 0.3, np.exp(1.5 * x) / 5, x)
    scores = _lines(random, x, _size(random, 2, 6))
    x[random.random(len(x)) < 10 ** random.uniform(-4, -0.5), 0] = random.choice([-999, 999_999])
    return _either(random, x, scores)


def cluttered(random):
    """A few features matter. Many other numbers, or the levels of a category, tell nothing."""
    x, useless = _gaussian_contexts(random, 3), _size(random, 8, 30)
    scores = random.choice([0.3, 1]) * _lines(random, x, _size(random, 2, 6))
    levels = np.eye(useless)[random.integers(useless, size=len(x))]
    clutter = levels if random.random() < 0.5 else random.normal(size=levels.shape)
    return _either(random, np.column_stack([x, clutter]), scores)


def segments(random, rates, amounts, rounds, curved=False):
    """In each segment, an arm pays an amount at a rate. The context is one-hot, plus noise.

    If `curved`, it is one number instead, whose size gives the segment.
    """
    segment = random.integers(len(rates), size=rounds)
    x = np.column_stack([np.eye(len(rates))[segment], random.normal(size=rounds)])
    if curved:
        x = ((segment + random.random(rounds)) * random.choice([-1, 1], rounds))[:, None]
    rates, amounts = np.array(rates, float)[segment], np.array(amounts, float)[segment]
    rewards = amounts * (random.random(rates.shape) < rates)
    return Problem(x, rates * amounts, rewards, batch=1 + rounds // 10_000 * 20)


def steady_or_rare(random, rounds=3000):
    """Some arms pay a little for sure, and others much more, seldom."""
    shape = _size(random, 1, 3), _size(random, 2, 4)
    rates = np.where(random.random(shape) < 0.5, 1.0, random.uniform(0.05, 0.3, shape))
    return segments(random, rates, random.uniform(0.5, 2, shape) / rates, rounds)


def long_steady_or_rare(random):
    return steady_or_rare(random, 60_000)


def _close_arms(random):
    """Contexts, and scores on which one arm may be the best nearly everywhere."""
    x, arms = random.normal(size=(_size(random, 3000, 12_000), 3)), _size(random, 2, 6)
    return x, random.choice([0, 0.1, 0.4]) * _lines(random, x, arms) + random.normal(0, 0.25, arms)


def drifting(random):
    """All arms grow, jump, follow a season or wander together. Or each wanders, or one breaks."""
    x, scores = _close_arms(random)
    time, start = np.linspace(0, 1, len(x))[:, None], random.uniform(0.2, 0.6)
    walks = random.normal(size=scores.shape).cumsum(axis=0) / len(x) ** 0.5
    shapes = (
        time ** random.choice([0.5, 1, 3]),
        time > start,
        np.sin(_size(random, 12, 120) * time) / 3,
        walks[:, :1],
        walks / 4,
        (time > start) * np.eye(scores.shape[1])[scores.mean(axis=0).argmax()] / -2,
    )
    size = np.exp(random.uniform(0, 2)) * random.choice([-1, 1], p=[0.25, 0.75])
    return _either(random, x, scores + size * shapes[random.integers(len(shapes))])


def glitches(random):
    """In one or two rounds, the reward is false and absurd."""
    problem = _noisy(random, *_close_arms(random))
    rounds = random.integers(len(problem.means), size=_size(random, 1, 2))
    problem.rewards[rounds] = random.choice([-1, 1]) * 10 ** random.uniform(2, 7)
    return problem


def jackpots(random):
    """Every arm has rare rewards that are true, though they look absurd."""
    x, scores = _close_arms(random)
    rate = 10 ** random.uniform(-2.7, -2)
    amounts = random.uniform(0, 2, scores.shape[1]) / rate
    won = amounts * (random.random(scores.shape) < rate)
    return Problem(x, scores + rate * amounts, scores + won + random.normal(0, 0.3, won.shape))


def big_spenders(random):
    """In a rare kind of context, true rewards are far larger."""
    x, scores = _close_arms(random)
    rare = random.random((len(x), 1)) < 10 ** random.uniform(-2.3, -1.3)
    amounts = 10 ** random.uniform(1.5, 3) * random.uniform(0.5, 1, scores.shape[1])
    means = np.where(rare, amounts, scores)
    return Problem(np.hstack([x, rare]), means, means * random.lognormal(-0.045, 0.3, means.shape))


def users(random):
    """Each of many users has tastes of their own, and may like all arms more than others do."""
    x, count, arms = random.normal(size=(6000, 1)), _size(random, 100, 1000), _size(random, 2, 5)
    who = (count * random.random(len(x)) ** 2).astype(int)
    tastes = random.choice([0, 0.3, 1]) * random.normal(size=(count, arms))
    tastes += random.choice([0, 1, 2]) * random.normal(size=(count, 1))
    contexts = [{"x": a, "user": str(b)} for a, b in zip(x[:, 0].tolist(), who, strict=True)]
    return _either(random, contexts, 0.5 * _lines(random, x, arms) + tastes[who])


def items(random):
    """Each of many items has a price, and a quality that only its id tells."""
    x, prices = random.normal(size=(2000, 1)), random.normal(size=_size(random, 260, 300))
    qualities = random.choice([0, 0.3, 1]) * random.normal(size=prices.size)
    arms = {i: {"id": str(i), "price": price} for i, price in enumerate(prices)}
    return _either(random, x, 0.3 * (x + random.normal()) * prices + qualities, arms)


FAMILIES = (
    *(linear, clicks, shared, mixtures, curves, waves, own_waves),
    *(messy, cluttered, steady_or_rare, drifting),
)

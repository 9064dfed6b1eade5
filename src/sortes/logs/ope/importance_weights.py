"""Weighting a log's rows to stand for a policy, and the reasons to doubt that they can."""

from typing import NamedTuple

import numpy as np

from sortes.core import text
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.logs.common.decisions import Decisions
from sortes.logs.common.grouping import sums
from sortes.logs.ope.estimators import Sample
from sortes.logs.ope.reward_model import cross_fit

# The shares of the policy's choices that may fall on arms never logged, and may lack weight.
_MAX_UNSEEN, _MAX_SHORTFALL = 0.01, 0.25
# How far an arm's weights may exceed their due, as a share and in standard errors.
_MAX_EXCESS, _MAX_ERRORS = 0.1, 4.5


class Target(NamedTuple):
    """The policy to evaluate: row i draws from probs[groups[i]]. The log may lack some arms."""

    probs: Floats
    groups: Ints
    names: list[str]

    def playable(self) -> Ints | slice:
        """The rows in which one of the policy's arms was eligible."""
        possible = self.probs.max(axis=1) > 0
        return slice(None) if possible.all() else np.flatnonzero(possible[self.groups])


def by_column(log: Decisions, probs: Floats, features: Floats) -> tuple[Sample, list[str]]:
    """The probabilities of the arms not chosen are unknown, so the reward model ignores the arm."""
    weights, same = _weights(probs, log.propensities), np.zeros_like(log.arms)
    predictions = cross_fit(features, same, log.rewards, np.ones((1, 1)), same, log.folds)
    return Sample(log.rewards, weights, weights, *predictions), _imbalance(weights, 0.0)


def by_target(log: Decisions, target: Target, features: Floats) -> tuple[Sample, list[str]]:
    probs, names, kept = target.probs, target.names, target.playable()
    groups, arms, rewards = target.groups[kept], log.arms[kept], log.rewards[kept]
    weights = _weights(probs.take(groups * len(names) + arms), log.propensities[kept])
    wanted = np.bincount(groups, minlength=len(probs)) @ probs / arms.size
    found = sums(arms, weights, len(names)) / arms.size
    scarcity = np.maximum(wanted / np.where(found > 0, found, np.inf), 1)
    predictions = cross_fit(features[kept], arms, rewards, probs, groups, log.folds[kept])
    sample = Sample(rewards, weights, weights * scarcity.take(arms), *predictions)

    unseen = np.where(found > 0, 0, wanted)
    if unseen.sum() > _MAX_UNSEEN:
        example = text.cell(names[unseen.argmax()])
        return sample, [
            f"{unseen.sum():.0%} of the policy's choices are of arms that the log never made "
            f"in their place, such as {example}"
        ]
    warnings = _imbalance(weights, float(np.maximum(wanted - found, 0).sum()))
    errors = np.sqrt(sums(arms, weights**2, len(names))) / arms.size
    excess = found - wanted > np.maximum(_MAX_EXCESS * wanted, _MAX_ERRORS * errors)
    if excess.any() and not warnings:
        arm = int(excess.argmax())
        return sample, [
            f"{text.cell(names[arm])} was chosen {found[arm] / wanted[arm]:.2f} times as often as "
            "the propensities say"
        ]
    return sample, warnings


def by_frequencies(log: Decisions, target: Target) -> Sample | None:
    """With each arm's share of its group's rows in place of the propensities, which weights the
    arms' own means by the policy. None if the policy needs an arm that its group never got."""
    probs, kept = target.probs, target.playable()
    groups, rewards = target.groups[kept], log.rewards[kept]
    cells = groups * probs.shape[1] + log.arms[kept]
    trials = np.bincount(cells, minlength=probs.size).reshape(probs.shape)
    wanted = probs * trials.sum(axis=1, keepdims=True)
    if wanted[trials == 0].sum() > _MAX_UNSEEN * rewards.size:
        return None
    weights = (wanted / np.maximum(trials, 1)).take(cells)
    mean = np.full(rewards.size, np.average(rewards, weights=weights))
    return Sample(rewards, weights, weights, rewards - mean, mean)


def _weights(probs: Floats, propensities: Floats) -> Floats:
    weights = probs / propensities
    if not weights.max(initial=0) ** 2 > 0:
        raise InputError("the log cannot answer: the policy never makes a choice that was logged")
    return weights


def _imbalance(weights: Floats, shortfall: float) -> list[str]:
    """If the propensities are right and cover the policy, each arm gets its share of the weight."""
    mean = float(weights.mean())
    if abs(mean - 1) > 0.1 and abs(mean - 1) > 4 * weights.std() / np.sqrt(weights.size):
        return [
            f"the weights average {mean:.2f}, not 1: the logger seldom or never makes some of the "
            "policy's choices, or the propensities are wrong"
        ]
    if max(shortfall, 1 - mean) > _MAX_SHORTFALL:
        return [f"{max(shortfall, 1 - mean):.0%} of the policy's choices are too rare in it"]
    return []

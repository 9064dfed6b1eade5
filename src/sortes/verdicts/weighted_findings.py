"""A report's figures from a log with propensities. They hold however often it is read."""

import functools
import math

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.posteriors.prob_best import prob_best
from sortes.verdicts.findings import Findings, Question
from sortes.verdicts.intervals import Lifts, lifts, mean_interval
from sortes.verdicts.outlook import Outlook, outlook
from sortes.verdicts.pairs import TINY, Sample, anytime_bound, select
from sortes.verdicts.priors import barely_tried, pooled, posteriors_of
from sortes.verdicts.standings import has_winner, most_tried, standings
from sortes.verdicts.weighting import LEAST, LIKELY, MOST, Reading, own_samples, pair_samples

# The scenarios in which two arms are set side by side: as expected, and most kindly for each.
_FIRST, _SECOND = [LIKELY, LEAST, MOST], [LIKELY, MOST, LEAST]
# The anytime boundary is vast before the first rewards. For a mean it stops at this many times
# the least that it can be.
_WIDEST = 2.5
# Two arms have hardly met if they can be compared through under this share of their trials.
_FEW_SHARED = 0.02


def weighted_findings(
    reading: Reading, arms: Ints, control: int, question: Question, trials: Floats, split: Floats
) -> tuple[Findings, Bools]:
    """Also returns which arms have trials, but hardly any to compare with the leader's."""
    among, edges = np.zeros(reading.payments.size, bool), np.array([0, arms.size])
    among[arms] = True

    @functools.cache
    def against(reference: int) -> tuple[Sample, Sample]:
        ours, theirs = pair_samples(reading, int(arms[reference]))[..., arms]
        return Sample(*ours), Sample(*theirs)

    anchor = int(np.searchsorted(arms, most_tried(reading.periods, among)))
    own = Sample(*own_samples(reading)[..., arms])
    estimate, lows, highs = _means(own, *against(anchor), anchor, trials, question.level)
    posteriors = posteriors_of(estimate, question.rewards, question.prior, edges)
    p_best, losses = prob_best(posteriors.mirrored() if question.minimize else posteriors)
    means = posteriors.means()
    if question.rewards == "real" and not (estimate.trials > 0).all():
        lows, highs = np.where(
            estimate.trials > 0, [lows, highs], posteriors.interval(question.level)
        )
    barely = barely_tried(estimate._replace(trials=trials), edges)

    found = standings(reading, among, question.minimize)
    leader = int(np.searchsorted(arms, found.leader))
    beaten = found.beaten[arms] > 0
    likeliest = int((p_best - 2 * barely).argmax())
    if likeliest != leader and not has_winner(found, among):
        leader, beaten = likeliest, beaten & False
    findings = Findings(
        posteriors, means, np.minimum(lows, means), np.maximum(highs, means), p_best, losses,
        _lifts(*against(control), question.level), barely, barely & False, np.array([leader]),
        _outlook(*against(leader), beaten, (split, split[leader] + 0 * split), question.minimize),
    )  # fmt: skip
    ours, theirs = (side.trials[LIKELY] for side in against(leader))
    unmet = np.minimum(ours, theirs) < _FEW_SHARED * np.minimum(trials, trials[leader])
    return findings, unmet & ~findings.outlook.beaten & ~barely & (np.arange(arms.size) != leader)


def _means(
    own: Sample, paired: Sample, anchors: Sample, anchor: int, trials: Floats, level: float
) -> tuple[Sample, Floats, Floats]:
    """Each arm's mean over the visitors of the most tried arm, and an interval for it.

    An arm is placed by its comparison with that anchor, so means are in the order of the verdict.
    """
    met = paired.trials[LIKELY] * anchors.trials[LIKELY] * own.trials[LIKELY, anchor] > 0
    met[anchor] = False
    level_mean, pair_mean = own.mean[LIKELY, anchor], anchors.mean[LIKELY]
    with np.errstate(all="ignore"):
        # A change of season multiplies rewards that are never negative, and adds to others.
        ratio = np.where(
            (paired.bottom[LIKELY] == 0) & (pair_mean > 0), paired.mean[LIKELY] / pair_mean, 1
        )
        noise = np.abs(1 / anchors.trials[LIKELY] - 1 / own.trials[LIKELY, anchor])
        shifted = paired._replace(
            trials=1 / (1 / paired.trials + noise),
            mean=(paired.mean + ratio * (level_mean - pair_mean)).clip(paired.bottom, paired.top),
        )
    # The interval also holds the mean over the arm's own visitors, if they were other ones.
    both = Sample(*np.where(met, np.stack([shifted, paired], axis=1), np.array(own)[:, None]))
    both = both._replace(trials=both.trials * (trials > 0))
    estimate = select(both, (0, LIKELY))
    _, variance, scale = pooled(estimate, np.array([0, trials.size]))
    with np.errstate(over="ignore"):  # An arm with no trials has no bound.
        squared_z = anytime_bound(variance / (estimate.trials + TINY), scale, 1 - level)
    squared_z = np.minimum(squared_z, -2 * _WIDEST * math.log(1 - level))
    lows, highs = mean_interval(both, squared_z, level)
    # P(best) is about the comparisons, which are more precise than the means.
    precision = np.where(met, paired.trials[LIKELY], estimate.trials)
    precision[anchor] = anchors.trials[LIKELY][met].max() if met.any() else precision[anchor]
    estimate = estimate._replace(trials=precision * (trials > 0))
    return estimate, lows.min(axis=(0, 1)), highs.max(axis=(0, 1))


def _lifts(arms: Sample, control: Sample, level: float) -> Lifts:
    found = lifts(select(arms, _FIRST), select(control, _SECOND), level, anytime=True)
    # More rewards for an arm can only move its lift one way, whatever they do to its variance.
    raised = np.sign(found.values - found.values[0])
    lows = np.where(raised > 0, found.lows[0], found.lows).min(axis=0)
    highs = np.where(raised < 0, found.highs[0], found.highs).max(axis=0)
    return Lifts(found.values[0], lows, highs)


def _outlook(
    challengers: Sample,
    leader: Sample,
    beaten: Bools,
    shares: tuple[Floats, Floats],
    minimize: bool,
) -> Outlook:
    better, worse = (challengers, leader) if minimize else (leader, challengers)
    better, worse = select(better, _FIRST), select(worse, _SECOND)
    found = outlook(better, worse, shares, anytime=True)
    # `beaten` is empty where the likeliest arm is not the one that the standings put first.
    beaten = beaten | found.beaten.all(axis=0)
    return Outlook(
        beaten,
        np.logical_and.reduce(found.close),
        found.gains.max(axis=0),
        found.more_trials[0],
        found.beaten[0],
    )

"""All the figures of a report, and how they follow from each arm's trials, mean and spread."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sortes.core.arrays import Bools, Floats, Ints
from sortes.posteriors.prob_best import prob_best
from sortes.posteriors.summaries import Posteriors, per_experiment
from sortes.verdicts.intervals import Lifts, lifts, mean_interval
from sortes.verdicts.outlook import Outlook, outlook
from sortes.verdicts.pairs import TINY, Sample, beats, bound, guessed_extremes, real_sample, select
from sortes.verdicts.priors import Prior, barely_tried, posteriors_of


class Question(NamedTuple):
    """What a report is asked, apart from the data."""

    rewards: str
    """"binary", "unit" or "real"."""
    minimize: bool = False
    level: float = 0.95
    prior: Prior | None = None


class Findings(NamedTuple):
    """An entry for each arm of each experiment, end to end; but `leaders` has one for each."""

    posteriors: Posteriors
    means: Floats
    lows: Floats
    highs: Floats
    p_best: Floats
    losses: Floats
    lifts: Lifts
    barely_tried: Bools
    leaders: Ints
    outlook: Outlook


def sample_of(
    rewards: str,
    trials: Floats,
    means: Floats,
    sum_sq_dev: Floats,
    extremes: tuple[ArrayLike, ArrayLike] | None,
    edges: Ints,
) -> Sample:
    """Without `extremes`, the range is guessed from the spreads, and may reach below zero."""
    variances = means * (1 - means) if rewards == "binary" else sum_sq_dev / (trials + TINY)
    if rewards != "real":
        return Sample(trials, means, variances.clip(0), 0 * means, 0 * means + 1)
    if extremes is None:
        lows, highs = np.where(trials > 0, guessed_extremes(trials, means, sum_sq_dev), np.nan)
        extremes = per_experiment(np.fmin, lows, edges), per_experiment(np.fmax, highs, edges)
    lowest, highest = (np.where(np.isfinite(end), end, 0.0) + 0 * means for end in extremes)
    return real_sample(trials, means, variances, lowest, highest)


def summary_findings(
    sample: Sample, edges: Ints, controls: Ints, question: Question, *, anytime: bool
) -> Findings:
    """For arms that all had the same kind of visitors. `controls` has one for each experiment."""
    posteriors = posteriors_of(sample, question.rewards, question.prior, edges)
    ranked, sizes = posteriors.mirrored() if question.minimize else posteriors, np.diff(edges)
    p_best, losses = prob_best(ranked, edges[:-1])
    lows, highs = posteriors.interval(question.level)
    means, barely = posteriors.means(), barely_tried(sample, edges)
    if question.rewards != "binary":
        lows, highs = _allowing_for_skew(lows, highs, sample, question)

    def beaten_by(leaders: Ints) -> tuple[Sample, Sample, Bools]:
        leader = select(sample, np.repeat(leaders, sizes))
        better, worse = (sample, leader) if question.minimize else (leader, sample)
        return better, worse, beats(better, worse, anytime=anytime)

    # Only the best mean can beat all the others. Failing that, the posterior picks the leader.
    seen = np.where(sample.trials > 0, -sample.mean if question.minimize else sample.mean, -np.inf)
    tops = _argmax(seen, edges)
    wins = np.add.reduceat(beaten_by(tops)[2], edges[:-1], dtype=np.int64) == sizes - 1
    leaders = np.where(wins, tops, _argmax(p_best - 2 * barely, edges))
    shares = sample.trials / (per_experiment(np.add, sample.trials, edges) + TINY)
    both = shares, shares[np.repeat(leaders, sizes)]
    control = select(sample, np.repeat(controls, sizes))
    return Findings(
        posteriors, means, lows, highs, p_best, losses,
        lifts(sample, control, question.level, anytime=anytime),
        barely, leaders, outlook(*beaten_by(leaders), both, anytime=anytime),
    )  # fmt: skip


def _allowing_for_skew(
    lows: Floats, highs: Floats, sample: Sample, question: Question
) -> tuple[Floats, Floats]:
    """Student's interval is symmetric, and so ends too low where a few rewards are large."""
    squared_z = bound(lows, 0, 1 - question.level, anytime=False)
    least, most = mean_interval(sample, squared_z, question.level)
    plain = (sample.trials > 0) & np.isnan(question.prior[0] if question.prior else np.nan)
    lows, highs = np.where(plain, [np.minimum(lows, least), np.maximum(highs, most)], [lows, highs])
    if question.rewards == "unit":
        return lows.clip(0), highs.clip(max=1)
    return np.where(plain & (sample.bottom == 0) & (sample.top > 0), lows.clip(0), lows), highs


def _argmax(values: Floats, edges: Ints) -> Ints:
    """The index of each experiment's first highest value."""
    highest = values == per_experiment(np.maximum, values, edges)
    indexes = np.where(highest, np.arange(values.size), values.size)
    return np.minimum.reduceat(indexes, edges[:-1])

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
from sortes.verdicts.priors import FEW_TRIALS, Prior, barely_tried, posteriors_of

# An arm with few trials is a stray only beside two that have this many.
_AMPLE_TRIALS = 1000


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
    strays: Bools
    """The arms of a table that are left out of the verdict and of P(best)."""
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
    lows, highs = posteriors.interval(question.level)
    if question.rewards != "binary":
        lows, highs = _allowing_for_skew(lows, highs, sample, question)
    barely, sizes = barely_tried(sample, edges), np.diff(edges)
    shares = sample.trials / (per_experiment(np.add, sample.trials, edges) + TINY)

    def against(leaders: Ints) -> Outlook:
        each = np.repeat(leaders, sizes)
        pair = (sample, select(sample, each))[:: 1 if question.minimize else -1]
        return outlook(pair[0], pair[1], (shares, shares[each]), anytime=anytime)

    # Only the best mean can beat all the others. Failing that, the posterior picks the leader.
    seen = np.where(sample.trials > 0, -sample.mean if question.minimize else sample.mean, -np.inf)
    strays = barely & False if anytime else _strays(sample, seen, edges, question.minimize)
    p_best, losses = _prob_best_without(strays, posteriors, edges, question.minimize)
    tops = _argmax(np.where(strays, -np.inf, seen), edges)
    found = against(tops)
    wins = np.add.reduceat(found.beaten | strays, edges[:-1], dtype=np.int64) == sizes - 1
    leaders = np.where(wins, tops, _argmax(p_best - 2 * barely - strays, edges))
    control = select(sample, np.repeat(controls, sizes))
    return Findings(
        posteriors, posteriors.means(), lows, highs, p_best, losses,
        lifts(sample, control, question.level, anytime=anytime),
        barely, strays, leaders, found if (leaders == tops).all() else against(leaders),
    )  # fmt: skip


def _strays(sample: Sample, seen: Floats, edges: Ints, minimize: bool) -> Bools:
    """A few rows under a label of their own are a slip in the data, unless they beat the rest."""
    ample = per_experiment(np.add, sample.trials >= _AMPLE_TRIALS, edges)
    few: Bools = (sample.trials > 0) & (sample.trials < FEW_TRIALS) & (ample >= 2)
    if not few.any():
        return few
    top = select(sample, np.repeat(_argmax(np.where(few, -np.inf, seen), edges), np.diff(edges)))
    upper, lower = (top, sample) if minimize else (sample, top)
    return np.asarray(few & ~beats(upper, lower, anytime=False))


def _prob_best_without(
    strays: Bools, posteriors: Posteriors, edges: Ints, minimize: bool
) -> tuple[Floats, Floats]:
    ranked = posteriors.mirrored() if minimize else posteriors
    if not strays.any():
        return prob_best(ranked, edges[:-1])
    (kept,), (p_best, losses) = (~strays).nonzero(), np.zeros((2, strays.size))
    p_best[kept], losses[kept] = prob_best(ranked[kept], np.searchsorted(kept, edges[:-1]))
    best = per_experiment(np.maximum, np.where(strays, -np.inf, losses + ranked.means()), edges)
    return p_best, np.where(strays, (best - ranked.means()).clip(0), losses)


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

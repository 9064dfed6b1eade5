"""Making arms reports: from each arm's sums, or from a log of decisions with propensities."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sortes.core import checks, text
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, unknown
from sortes.core.labels import Label
from sortes.online.arms_advice import Challenger, conclude, left_out
from sortes.online.arms_report import ArmRow, ArmsReport, with_floor
from sortes.online.log_settings import LogSettings
from sortes.posteriors.summaries import experiment_edges, per_arm, per_experiment
from sortes.verdicts.findings import Findings, Question, sample_of, summary_findings
from sortes.verdicts.later_rewards import allow_for
from sortes.verdicts.overflow import MAX_PAIRED_ARMS
from sortes.verdicts.periods import MIXED, plain_sums
from sortes.verdicts.priors import Prior
from sortes.verdicts.weighted_findings import weighted_findings
from sortes.verdicts.weighting import Reading
from sortes.verdicts.whole_log import read_log

Counts = tuple[ArrayLike, ArrayLike | None]
"""Each arm's trials, and its successes if the rewards are binary."""


def summary_report(
    arms: Iterable[Label],
    trials: ArrayLike,
    means: ArrayLike,
    sum_sq_dev: ArrayLike,
    **options: Any,
) -> ArmsReport:
    """`summary_reports` for one experiment."""
    return summary_reports(list(arms), trials, means, sum_sq_dev, **options)[0]


def summary_reports(
    arms: Sequence[Label],
    trials: ArrayLike,
    means: ArrayLike,
    sum_sq_dev: ArrayLike,
    *,
    rewards: str,
    starts: ArrayLike | None = None,
    extremes: tuple[ArrayLike, ArrayLike] | None = None,
    prior: Prior | None = None,
    control: Label | None = None,
    minimize: bool = False,
    anytime: bool = False,
    floor: float = 0.0,
    level: float = 0.95,
    counts: Counts | None = None,
    split: ArrayLike | None = None,
) -> list[ArmsReport]:
    """Reports on experiments whose arms lie end to end, and begin at `starts`.

    `extremes` are the lowest and highest reward seen. The verdict holds for one look, or with
    `anytime` for any number. `counts` are shown in place of `trials` that are only effective ones.
    The `split` is by default P(best), above the `floor`.
    """
    question = _checked_question(rewards, minimize, level, prior)
    trials = per_arm("trials", trials, len(arms), 0, checks.MAX_COUNT)
    tried, edges = trials > 1e-9, experiment_edges(starts, len(arms))
    means = per_arm("means", means, len(arms), finite=tried)
    sum_sq_dev = per_arm("sum_sq_dev", sum_sq_dev, len(arms), finite=tried).clip(0)
    sample = sample_of(rewards, trials * tried, means, sum_sq_dev, extremes, edges)
    controls = _control_indexes(arms, edges, control)
    findings = summary_findings(sample, edges, controls, question, anytime=anytime)
    counts = counts or (trials, trials * means if rewards == "binary" else None)
    shares = _floored(findings.p_best, edges, floor) if split is None else np.asarray(split, float)
    return _reports_of(arms, edges, controls, question, findings, counts, shares)


def propensity_report(
    arms: Sequence[Label],
    chosen: Ints,
    values: Floats,
    propensities: Floats,
    *,
    rewards: str,
    eligible: tuple[Ints, Bools] | None = None,
    pending: tuple[Floats, Floats] | None = None,
    control: Label | None = None,
    minimize: bool = False,
    prior: Prior | None = None,
    floor: float = 0.0,
    level: float = 0.95,
    settings: LogSettings | None = None,
) -> ArmsReport:
    """The verdict of an `Experiment`, on a log of decisions in the order in which they were made.

    `values` is NaN where no reward has come. `eligible` gives each decision a row of a matrix of
    sets of arms. `pending` gives the probability that each decision's reward is still to come, as
    an estimate and as a cautious upper bound. An export has the experiment's `settings`.
    """
    whole = settings if settings and settings.decisions == chosen.size else None
    if whole:
        arms, eligible = _with_unchosen(arms, whole, eligible, chosen.size)
    names, kept = list(map(str, arms)), np.arange(len(arms))
    if settings and (remaining := np.isin(names, settings.arms)).any():
        kept, rewards = kept[remaining], settings.kind_of(values, rewards)
        control = settings.control if control is None and settings.control in names else control

    question = _checked_question(rewards, minimize, level, prior)
    log = chosen, values, propensities, eligible, pending, rewards != "real"
    if whole:
        reading = read_log(len(arms), *log, whole.half_life, whole.past_of(names))
        columns = np.equal.outer(whole.arms, names).astype(float)
        if whole.later:
            allow_for(whole.later.mapped(columns), reading)
        split = (whole.split @ columns)[kept]
    else:
        reading, split = read_log(len(arms), *log), None
    waiting = np.bincount(chosen[np.isnan(values)], minlength=len(arms)).astype(float)
    trials, totals = (sums[kept] for sums in plain_sums(reading.periods, waiting))
    labels, edges = [arms[arm] for arm in kept.tolist()], np.array([0, kept.size])
    first = int(_control_indexes(labels, edges, control)[0])
    report = weighted_report(labels, reading, kept, first, question, trials, totals, split)
    shares = _floored(np.array([row.p_best for row in report.arms]), edges, floor).tolist()
    rows = (row._replace(split=share) for row, share in zip(report.arms, shares, strict=True))
    return replace(report, arms=tuple(rows))


def _with_unchosen(
    arms: Sequence[Label], settings: LogSettings, eligible: tuple[Ints, Bools] | None, size: int
) -> tuple[Sequence[Label], tuple[Ints, Bools] | None]:
    """An arm that no decision has chosen must be beaten too."""
    known = set(map(str, arms))
    unchosen = [
        name for name in dict.fromkeys([*settings.arms, *settings.past]) if name not in known
    ]
    if not unchosen:
        return arms, eligible
    codes, sets = eligible or (np.zeros(size, np.int64), np.ones((1, len(arms)), bool))
    return [*arms, *unchosen], (codes, np.pad(sets, ((0, 0), (0, len(unchosen)))))


def weighted_report(
    names: Sequence[Label],
    reading: Reading,
    arms: Ints,
    control: int,
    question: Question,
    trials: Floats,
    totals: Floats,
    split: Floats | None = None,
) -> ArmsReport:
    """On these `arms` of a reading. The other arguments have an entry for each, or index them.

    An arm with no `split` is paused. Without any, the traffic is taken to go on as the log ends.
    """
    if split is None:
        latest = reading.periods.predicted[reading.periods.rows[0] - 1, arms]
        split = np.where(latest > 0, latest, 1 / arms.size)
    findings, unmet = weighted_findings(reading, arms, control, question, trials, split)
    counts = trials, totals if question.rewards == "binary" else None
    edges, controls = np.array([0, arms.size]), np.array([control])
    (report,) = _reports_of(names, edges, controls, question, findings, counts, split, split == 0)
    notes = []
    if unmet.any():
        pair = (text.cell(str(names[int(arm)])) for arm in (unmet.argmax(), findings.leaders[0]))
        notes.append(
            "Arms are compared only through visitors who could have had either, and "
            f"{' and '.join(pair)} have too few of those."
        )
    periods = reading.periods
    if arms.max() >= MAX_PAIRED_ARMS and (periods.strata[: periods.rows[0]] == MIXED).any():
        notes.append(
            f"For arms after the first {MAX_PAIRED_ARMS}, only decisions among the first "
            f"{periods.strata.max()} sets of eligible arms count toward the lifts and the verdict."
        )
    return replace(report, notes=tuple(notes))


def _checked_question(rewards: str, minimize: bool, level: float, prior: Prior | None) -> Question:
    level = checks.number("level", level, 0.01, 0.999999)
    return Question(rewards, checks.flag("minimize", minimize), level, prior)


def _control_indexes(arms: Sequence[Label], edges: Ints, control: Label | None) -> Ints:
    """For each experiment, its arm of that name, or else its first."""
    controls = edges[:-1].copy()
    if control is not None:
        named = [index for index, arm in enumerate(arms) if str(arm) == str(control)]
        if not named:
            raise unknown("arm", control, list(dict.fromkeys(arms)))
        controls[np.searchsorted(edges, named, "right") - 1] = named
    return controls


def _floored(p_best: Floats, edges: Ints, floor: float) -> Floats:
    if checks.number("floor", floor, 0, 1) == 0:
        return p_best
    return np.concatenate([with_floor(p_best[a:b], floor) for a, b in pairwise(edges.tolist())])


def _reports_of(
    arms: Sequence[Label],
    edges: Ints,
    controls: Ints,
    question: Question,
    findings: Findings,
    counts: Counts,
    split: Floats,
    paused: Bools | None = None,
) -> list[ArmsReport]:
    """Put the arms' names, and the words, to the figures."""
    if len(arms) != findings.means.size:
        raise InputError(f"there are {len(arms):,} arms but figures for {findings.means.size:,}")
    rows = _rows(arms, edges, controls, question, findings, counts, split)
    beaten, *outlook = (column.tolist() for column in findings.outlook)
    is_paused = [False] * len(arms) if paused is None else paused.tolist()
    challengers = list(map(Challenger, rows, *outlook, is_paused))
    reports, strays = [], findings.strays.tolist()
    for (start, end), leader, control in zip(
        pairwise(edges.tolist()), findings.leaders.tolist(), controls.tolist(), strict=True
    ):
        compared = [arm for arm in range(start, end) if not strays[arm]]
        unbeaten = [challengers[arm] for arm in compared if arm != leader and not beaten[arm]]
        advice, verdict, more = conclude(
            len(compared), rows[leader], rows[control], unbeaten,
            minimize=question.minimize, paused=is_paused[leader],
        )  # fmt: skip
        if len(compared) < end - start:
            verdict += left_out([rows[arm] for arm in range(start, end) if strays[arm]])
        reports.append(
            ArmsReport(
                rows[start:end], arms[leader] if advice == "ship" else None, question.level,
                findings.posteriors, start, verdict=verdict, advice=advice, more_trials=more,
                control=arms[control], minimize=question.minimize,
            )
        )  # fmt: skip
    return reports


def _rows(
    arms: Sequence[Label],
    edges: Ints,
    controls: Ints,
    question: Question,
    findings: Findings,
    counts: Counts,
    split: Floats,
) -> tuple[ArmRow, ...]:
    trials, successes = counts
    figures = np.array([findings.means, findings.lows, findings.highs, findings.losses])
    if question.rewards != "binary":
        # Until the first reward, not even the unit is known.
        stated = np.isfinite(question.prior[0]) if question.prior else False
        figures[:, per_experiment(np.add, np.add(trials, stated), edges) == 0] = math.nan
    lifts = np.array(findings.lifts)
    lifts[:, controls] = 0.0
    means, lows, highs, losses = figures.tolist()
    return tuple(
        map(
            ArmRow, arms, _counted(trials), means, lows, highs, findings.p_best.tolist(), losses,
            split.tolist(), [None] * len(arms) if successes is None else _counted(successes),
            *lifts.tolist(), findings.barely_tried.tolist(),
        )
    )  # fmt: skip


def _counted(counts: ArrayLike) -> list[float]:
    """Whole numbers as integers. Forgetting leaves fractions."""
    exact = np.asarray(counts, np.float64)
    nearest = np.rint(exact)
    whole = np.abs(exact - nearest) <= 1e-12 * exact
    return list(np.where(whole, nearest.astype(np.int64).astype(object), exact))

"""A contextual bandit's report, which averages over the contexts of the last updates."""

from dataclasses import dataclass

import numpy as np

from sortes.core import text
from sortes.core.arrays import Floats
from sortes.core.labels import Label
from sortes.interfaces.capabilities import Draws
from sortes.interfaces.contextual import RECENT
from sortes.online.arms_report import ArmRow, ArmsReport
from sortes.online.contextual.features import Encoded
from sortes.online.contextual.model import Model
from sortes.online.contextual.probabilities import prob_and_loss
from sortes.posteriors.summaries import StudentTPosteriors
from sortes.verdicts.findings import sample_of
from sortes.verdicts.pairs import beats, select

# A winner has this mean P(best), and passes `_beats_the_rest`.
_WINNING_PROB = 0.95
_LEVEL, _DEVIATIONS = 0.95, 1.959964


@dataclass(frozen=True, eq=False, repr=False)
class ContextualReport(ArmsReport):
    """Each figure is worked out for each recent context, and then averaged."""


def contextual_report(model: Model, arms: tuple[Label, ...], rewards: str) -> ContextualReport:
    engine, effects = model.engine, model.effects
    rows, trials = engine.recent(), engine.trials.astype(int).tolist()
    if not len(rows):
        return blank_report(arms)
    if not model.predicts:
        split = model.count_choices(rows, engine.every_arm).tolist()
        verdict = f"No winner can be named: {engine.name} has no method predict."
        return _without_figures(arms, trials, np.nan, split, verdict)
    first = engine.updates - len(rows)
    levels = {
        t % RECENT: list(own) for t, own in effects.recent.items() if 0 <= t - first < len(rows)
    }
    if levels or effects.on_arms:
        own = [levels.get(row, ()) for row in range(len(rows))]
        *_, means, sds = model.predict_with_effects(rows, own)
        lows, highs = means - _DEVIATIONS * sds, means + _DEVIATIONS * sds
        p_best, losses = prob_and_loss(means, sds)
    else:
        scores, spreads = engine.predict(rows)
        ends = [scores + z * spreads for z in (0, -_DEVIATIONS, _DEVIATIONS)]
        means, lows, highs = engine.to_rewards(ends)
        sds = (highs - lows) / (2 * _DEVIATIONS)
        p_best = model.prob_largest(Draws(np.zeros(0), engine.every_arm, scores, spreads), rows)
        losses = prob_and_loss(means, sds)[1]
    splits = model.allocation(Encoded(rows, levels), engine.every_arm)
    figures = np.array([means, lows, highs, p_best, losses, splits]).mean(axis=1)
    table = tuple(map(ArmRow, arms, trials, *figures.tolist()))
    leader = max(table, key=lambda row: row.p_best)
    wins = leader.p_best >= _WINNING_PROB and len(arms) > 1
    wins = wins and _beats_the_rest(table.index(leader), means, sds, engine.trials, rewards)
    return ContextualReport(
        table,
        leader.arm if wins else None,
        _LEVEL,
        StudentTPosteriors(figures[0], sds.mean(axis=0)),
        notes=(f"Figures are averages over the contexts of the last {len(rows):,} updates.",),
        verdict=f"{text.cell(str(leader.arm))} is the best arm in nearly every context."
        if wins
        else "No arm is known to be the best in every context.",
    )


def _beats_the_rest(leader: int, means: Floats, sds: Floats, trials: Floats, rewards: str) -> bool:
    """By the test of every report, as if each arm's trials had given its mean that variance."""
    mean, sum_sq_dev = means.mean(axis=0), (sds**2).mean(axis=0) * trials**2
    kind = "real" if rewards == "real" else "unit"
    mean = mean if kind == "real" else mean.clip(0, 1)
    sample = sample_of(kind, trials, mean, sum_sq_dev, None, np.array([0, trials.size]))
    return bool(np.delete(beats(select(sample, leader), sample, anytime=True), leader).all())


def blank_report(arms: tuple[Label, ...]) -> ContextualReport:
    share, verdict = 1 / len(arms), "No winner yet: there are no trials."
    return _without_figures(arms, [0] * len(arms), share, [share] * len(arms), verdict)


def _without_figures(
    arms: tuple[Label, ...], trials: list[int], p_best: float, split: list[float], verdict: str
) -> ContextualReport:
    rows = tuple(
        ArmRow(arm, count, np.nan, np.nan, np.nan, p_best, np.nan, share)
        for arm, count, share in zip(arms, trials, split, strict=True)
    )
    posteriors = StudentTPosteriors(np.zeros(len(arms)), 1.0)
    return ContextualReport(rows, None, _LEVEL, posteriors, verdict=verdict)

"""How likely each arm is to be chosen in a context, and the report that averages over contexts."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from sortes.agents.bandit.common.probabilities import prob_largest
from sortes.core import text
from sortes.core.arrays import Bools, Floats
from sortes.core.labels import Label
from sortes.interfaces.capabilities import Draws
from sortes.online.arms_report import ArmRow, ArmsReport
from sortes.online.contextual.engine import Engine
from sortes.posteriors.prob_best import prob_best
from sortes.posteriors.summaries import StudentTPosteriors

_DRAWS = 2048
_SURE, _FEWEST_TRIALS = 0.95, 10
_LEVEL, _DEVIATIONS = 0.95, 1.959964


@dataclass(frozen=True, eq=False, repr=False)
class ContextualReport(ArmsReport):
    """Each figure is worked out for each recent context, and then averaged."""


def allocations(engine: Engine, rows: Floats, eligible: Bools) -> Floats:
    """For each row, the chance that each arm is chosen."""
    shares = np.zeros((len(rows), eligible.size))
    for part in engine.parts(len(rows)):
        draws = engine.desk.agent.draws(*engine.predict(rows[part]), eligible)
        floors = engine.floors(rows[part], eligible)
        left = 1 - floors.sum(axis=1, keepdims=True)
        shares[part] = floors + left * _chances_under(draws, engine, rows[part])
    return shares


def _chances_under(draws: Draws, engine: Engine, rows: Floats) -> Floats:
    among, means, sds = draws
    shares, means, sds = np.zeros(means.shape), means[:, among], sds[:, among]
    if not among.any():
        return shares
    if not sds.any():
        shares[:, among] = prob_largest(means)
    elif engine.desk.agent.loadings(engine.context(rows[0])) is None:
        shares[:, among] = _chances_apart(means, sds)[0]
    else:
        for i, row in enumerate(rows):
            loadings = np.asarray(engine.desk.agent.loadings(engine.context(row)))[among]
            loadings *= (sds[i] / (np.linalg.norm(loadings, axis=1) + 1e-300))[:, None]
            shares[i, among] = _chances_together(means[i], loadings)
    return shares


def contextual_report(engine: Engine, arms: tuple[Label, ...]) -> ContextualReport:
    rows, trials = engine.recent(), engine.desk.agent.stored()["trials"][1].astype(int).tolist()
    if not len(rows):
        return blank_report(arms)
    means, sds = engine.predict(rows)
    to_reward = np.vectorize(engine.desk.agent.to_reward)
    centres, lows, highs = (to_reward(means + z * sds) for z in (0, -_DEVIATIONS, _DEVIATIONS))
    scales = (highs - lows) / (2 * _DEVIATIONS)
    posterior = Draws(engine.every_arm, means, sds)
    p_best = _chances_under(posterior, engine, rows).mean(axis=0)
    losses, split = _chances_apart(centres, scales)[1], allocations(engine, rows, engine.every_arm)
    mean, low, high, loss, share = (x.mean(axis=0) for x in (centres, lows, highs, losses, split))
    figures = (x.tolist() for x in (mean, low, high, p_best, loss, share))
    leader = int(p_best.argmax())
    wins = p_best[leader] >= _SURE and trials[leader] >= _FEWEST_TRIALS and len(arms) > 1
    return ContextualReport(
        tuple(map(ArmRow, arms, trials, *figures)),
        arms[leader] if wins else None,
        _LEVEL,
        StudentTPosteriors(mean, scales.mean(axis=0)),
        notes=(f"Figures are averages over the contexts of the last {len(rows):,} updates.",),
        verdict=f"{text.cell(str(arms[leader]))} is the best arm in nearly every context."
        if wins
        else "No arm is known to be the best in every context.",
    )


def blank_report(arms: tuple[Label, ...]) -> ContextualReport:
    share = 1 / len(arms)
    rows = tuple(ArmRow(arm, 0, np.nan, np.nan, np.nan, share, np.nan, share) for arm in arms)
    posteriors, verdict = (
        StudentTPosteriors(np.zeros(len(arms)), 1.0),
        "No winner yet: there are no trials.",
    )
    return ContextualReport(rows, None, _LEVEL, posteriors, verdict=verdict)


def _chances_apart(means: Floats, sds: Floats) -> tuple[Floats, Floats]:
    """P(best) and expected loss of independent Gaussians, a row at a time."""
    gaps = np.maximum(means - means.max(axis=1, keepdims=True), -1e100)
    starts = np.arange(0, means.size, means.shape[1]) if len(means) > 1 else None
    p_best, losses = prob_best(StudentTPosteriors(gaps.ravel(), sds.ravel()), starts)
    return p_best.reshape(means.shape), losses.reshape(means.shape)


def _chances_together(means: Floats, loadings: Floats) -> Floats:
    """P(best) of means + loadings·z, from a fixed set of standard normals z and their negatives."""
    noise = _normals(loadings.shape[1]) @ loadings.T
    # Rounding must not separate arms with the same features.
    width = np.abs(noise).max() + 1e-300
    gaps, noise = (means - means.max()) / width, noise / width
    draws = np.concatenate([gaps + noise, gaps - noise])
    shares: Floats = prob_largest(draws, 1e-10).mean(axis=0)
    return shares


@cache
def _normals(columns: int) -> Floats:
    return np.random.default_rng(0).standard_normal((_DRAWS // 2, columns))

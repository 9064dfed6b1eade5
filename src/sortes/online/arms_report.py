"""The report on a set of arms, the same from a log, a bandit and a live experiment."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sortes.core import checks, files, text
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, unknown
from sortes.core.labels import Label
from sortes.posteriors.prob_best import chances
from sortes.posteriors.summaries import (
    Beliefs,
    BetaPosteriors,
    StudentTPosteriors,
    experiment_edges,
    per_arm,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WINNING_CHANCE = 0.95
# Below this many trials, a high P(best) says more about the prior than about the arm.
WINNING_TRIALS = 10


class ArmRow(NamedTuple):
    arm: Label
    trials: float
    mean: float
    low: float
    high: float
    p_best: float
    expected_loss: float
    split: float


@dataclass(frozen=True, eq=False, repr=False)
class ArmsReport:
    """Each arm's posterior mean and interval, P(best), expected loss and share of traffic."""

    arms: tuple[ArmRow, ...]
    winner: Label | None
    level: float
    all_beliefs: Beliefs
    """Those of every experiment in the call; this one's begin at `first`."""
    first: int = 0
    notes: tuple[str, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def beliefs(self) -> Beliefs:
        return self.all_beliefs[self.first : self.first + len(self.arms)]

    @property
    def verdict(self) -> str:
        """One sentence on whether there is a winner yet."""
        leader = max(self.arms, key=lambda row: row.p_best)
        name, chance = text.cell(str(leader.arm)), _percent(leader.p_best)
        if len(self.arms) == 1:
            return f"{name} is the only arm, so there is nothing to compare."
        if not any(row.trials for row in self.arms):
            return "No winner yet: there are no trials."
        if self.winner is not None:
            return f"{name} is the winner: its chance of being the best is {chance}."
        if leader.p_best >= WINNING_CHANCE or not leader.trials:
            return f"No winner yet: {name} leads, but on so few trials that the prior decides it."
        return (
            f"No winner yet: {name} has the highest chance of being the best, {chance}; "
            f"choosing it now would lose {leader.expected_loss:.2g} a trial on average."
        )

    def to_dict(self) -> dict[str, Any]:
        rows = [row._asdict() for row in self.arms]
        for row in rows:
            if math.isnan(row["mean"]):
                row.update(mean=None, low=None, high=None, expected_loss=None)
        summary = {"level": self.level, "winner": self.winner, "verdict": self.verdict}
        return {"arms": rows, **summary, "notes": list(self.notes), **self.extra}

    def plot(self, path: files.PathLike | None = None) -> "Figure":
        """Draw the posteriors, and save the figure to `path` if one is given."""
        from sortes.online.arms_plot import plot_posteriors

        return plot_posteriors(self, path)

    def __getitem__(self, arm: Label) -> ArmRow:
        for row in self.arms:
            if row.arm == arm:
                return row
        raise unknown("arm", arm, [row.arm for row in self.arms])

    def __str__(self) -> str:
        interval = f"{100 * self.level:g}% interval"
        header = ["arm", "trials", "mean", interval, "P(best)", "expected loss", "split"]
        return "\n".join(
            [text.table(header, map(_cells, self.arms)), "", self.verdict, *self.notes]
        )

    __repr__ = __str__


def binary_report(
    arms: Iterable[Label],
    trials: ArrayLike,
    successes: ArrayLike,
    *,
    prior: tuple[ArrayLike, ArrayLike] = (1.0, 1.0),
    **options: Any,
) -> ArmsReport:
    """The report under a Beta `prior`. The options are those of `arms_report`."""
    beliefs = BetaPosteriors.from_counts(trials, successes, prior)
    rates = np.divide(successes, np.maximum(trials, 1e-300))
    return arms_report(arms, trials, beliefs, observed=rates, **options)


def real_report(
    arms: Iterable[Label],
    trials: ArrayLike,
    means: ArrayLike,
    squares: ArrayLike,
    *,
    prior: tuple[ArrayLike, ArrayLike] | None = None,
    **options: Any,
) -> ArmsReport:
    """The report from `StudentTPosteriors.from_moments`. The options are those of `arms_report`."""
    beliefs = StudentTPosteriors.from_moments(trials, means, squares, prior)
    report = arms_report(arms, trials, beliefs, observed=means, **options)
    if np.any(trials) or (prior is not None and not np.isnan(prior[0]).all()):
        return report
    # Until the first reward, not even the unit is known.
    blank: dict[str, Any] = dict.fromkeys(("mean", "low", "high", "expected_loss"), math.nan)
    return replace(report, arms=tuple(row._replace(**blank) for row in report.arms))


def arms_report(
    arms: Iterable[Label],
    trials: ArrayLike,
    beliefs: Beliefs,
    *,
    observed: ArrayLike | None = None,
    floor: float = 0.0,
    split: ArrayLike | None = None,
    level: float = 0.95,
    notes: Iterable[str] = (),
    extra: Mapping[str, Any] | None = None,
) -> ArmsReport:
    """The report on one experiment.

    The split is P(best) with no share below `floor`, unless `split` gives it. A winner must also
    have the highest `observed` mean. `notes` are printed last, and `extra` joins `to_dict`.
    """
    (report,) = arms_reports(
        list(arms), trials, beliefs, None, observed=observed, floor=floor, level=level
    )
    rows = report.arms
    if split is not None:
        shares = per_arm("split", split, len(rows), 0).tolist()
        rows = tuple(row._replace(split=share) for row, share in zip(rows, shares, strict=True))
    return replace(report, arms=rows, notes=tuple(notes), extra=dict(extra or {}))


def arms_reports(
    arms: Sequence[Label],
    trials: ArrayLike,
    beliefs: Beliefs,
    starts: ArrayLike | None,
    *,
    observed: ArrayLike | None = None,
    floor: float = 0.0,
    level: float = 0.95,
) -> list[ArmsReport]:
    """Reports on many experiments, whose arms lie end to end and begin at `starts`."""
    if len(arms) != len(beliefs):
        raise InputError(f"there are {len(arms):,} arms but figures for {len(beliefs):,}")
    level = checks.number("level", level, 0.01, 0.999999)
    counts, means = per_arm("trials", trials, len(arms), 0), beliefs.means()
    edges = experiment_edges(starts, len(arms))
    p_best, losses = chances(beliefs, starts)

    seen = per_arm("means", means if observed is None else observed, len(arms), finite=counts > 0)
    seen[counts == 0] = -np.inf
    ahead = seen == np.repeat(np.maximum.reduceat(seen, edges[:-1]), np.diff(edges))
    wins = (ahead & (p_best >= WINNING_CHANCE) & (counts >= WINNING_TRIALS)).tolist()

    spans = list(pairwise(edges.tolist()))
    split = p_best
    if checks.number("floor", floor, 0, 1) > 0:
        split = np.concatenate([with_floor(p_best[start:end], floor) for start, end in spans])
    whole = [int(count) if count.is_integer() else count for count in counts.tolist()]
    columns = (means, *beliefs.interval(level), p_best, losses, split)
    rows = tuple(map(ArmRow, arms, whole, *(column.tolist() for column in columns)))
    reports = []
    for start, end in spans:
        winner = next((arms[i] for i in range(start, end) if wins[i] and end > start + 1), None)
        reports.append(ArmsReport(rows[start:end], winner, level, beliefs, start))
    return reports


def with_floor(weights: ArrayLike, floor: float) -> Floats:
    """Shares that sum to 1: none is below `floor`, and the rest keep the ratios of `weights`."""
    shares = checks.numbers("weights", weights, 0, 1e300)
    if checks.number("floor", floor, 0, 1) * shares.size > 1 + 1e-12:
        raise InputError(
            f"a floor of {floor:g} for each of {shares.size:,} arms is more than all the traffic; "
            f"it can be at most {1 / shares.size:.4g}"
        )
    if not shares.any():
        raise InputError("at least one weight must be above 0")
    shares /= shares.max()
    # If only the k largest stay above the floor, they share what the others leave.
    left = 1 - floor * np.arange(shares.size - 1, -1, -1)
    scale = float((left / np.cumsum(np.sort(shares)[::-1])).min())
    return np.maximum(shares * scale, floor)


def _cells(row: ArmRow) -> list[Any]:
    mean, interval = "-", "-"
    if not math.isnan(row.mean):
        # Enough digits to tell the ends of the interval apart.
        size = max(abs(row.low), abs(row.high))
        digits = 2 + math.ceil(math.log10(size / (row.high - row.low))) if row.high > row.low else 0
        mean, low, high = (
            f"{x:,.{digits}g}" if digits > 4 else text.cell(x)
            for x in (row.mean, row.low, row.high)
        )
        interval = f"{low} to {high}"
    chance, split = _percent(row.p_best), f"{row.split:.1%}"
    return [str(row.arm), row.trials, mean, interval, chance, row.expected_loss, split]


def _percent(chance: float) -> str:
    """Never rounded to a certainty."""
    return ">99.9%" if chance > 0.999 else "<0.1%" if chance < 0.001 else f"{chance:.1%}"

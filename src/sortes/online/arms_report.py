"""The report on a set of arms, the same from a log, a bandit and a live experiment."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sortes.core import checks, files, text
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, unknown
from sortes.core.labels import Label
from sortes.core.report import Report
from sortes.posteriors.summaries import Posteriors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Advice = Literal["ship", "continue", "stop"]
BOUNDLESS_LIFT = 100.0
"""An end of an interval that is past this is not worth printing."""


class ArmRow(NamedTuple):
    """A figure that is not known is NaN, and an end of the lift's interval may be infinite."""

    arm: Label
    trials: float
    mean: float
    low: float
    high: float
    p_best: float
    expected_loss: float
    split: float
    successes: float | None = None
    """None unless the rewards are binary."""
    lift: float = math.nan
    """0.1 is 10% above the control."""
    lift_low: float = math.nan
    lift_high: float = math.nan
    barely_tried: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class ArmsReport(Report):
    """Each arm's mean, lift, P(best) and share of the traffic; and what to do next."""

    arms: tuple[ArmRow, ...]
    winner: Label | None
    level: float
    all_posteriors: Posteriors
    """Those of every experiment in the call; this one's begin at `first`."""
    first: int = 0
    notes: tuple[str, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)
    verdict: str = ""
    """One sentence that says what to do."""
    advice: Advice = "continue"
    more_trials: int | None = None
    """About how many more trials a verdict will take, where the advice is to continue."""
    control: Label | None = None
    minimize: bool = False

    @cached_property
    def posteriors(self) -> Posteriors:
        return self.all_posteriors[self.first : self.first + len(self.arms)]

    @property
    def leader(self) -> ArmRow:
        """The winner, or else the arm most likely to be best among those with enough trials."""
        if self.winner is not None:
            return self[self.winner]
        return max(self.arms, key=lambda row: (not row.barely_tried, row.p_best))

    def to_dict(self) -> dict[str, Any]:
        return {
            "arms": [dict(zip(row._fields, map(_finite, row), strict=True)) for row in self.arms],
            "level": self.level,
            "winner": self.winner,
            "leader": self.leader.arm,
            "control": self.control,
            "minimize": self.minimize,
            "verdict": self.verdict,
            "advice": self.advice,
            "more_trials": self.more_trials,
            "notes": list(self.notes),
            **self.extra,
        }

    def plot(self, path: files.PathLike | None = None) -> "Figure":
        """Draw the posteriors, and save the figure to `path` if one is given."""
        from sortes.online.arms_plot import plot_posteriors

        curves = [(str(row.arm), row.mean, row.p_best) for row in self.arms]
        rates = self.arms[0].successes is not None
        return plot_posteriors(curves, self.posteriors, self.verdict, path, rates=rates)

    def __getitem__(self, arm: Label) -> ArmRow:
        for row in self.arms:
            if row.arm == arm:
                return row
        raise unknown("arm", arm, [row.arm for row in self.arms])

    def __str__(self) -> str:
        interval, binary = f"{100 * self.level:g}% interval", self.arms[0].successes is not None
        titles = {"arm": "arm", "trials": "trials"}
        titles |= {"successes": "successes", "mean": "rate"} if binary else {"mean": "mean"}
        titles["interval"] = interval
        if self.control is not None and len(self.arms) > 1:
            titles |= {"lift": "lift", "lift_interval": interval}
        titles |= {"p_best": "P(best)", "expected_loss": "expected loss", "split": "split"}
        rows = ([cells[key] for key in titles] for cells in map(self.cells, self.arms))
        return "\n".join([text.table(list(titles.values()), rows), "", *self._notes()])

    __repr__ = __str__

    def cells(self, row: ArmRow) -> dict[str, str]:
        """A row's figures as they are printed."""
        scale, sign = (1, "") if row.successes is None else (100, "%")
        mean = interval = loss = lift = lift_interval = "-"
        if not math.isnan(row.mean):
            figures = (scale * x for x in (row.mean, row.low, row.high, row.expected_loss))
            mean, low, high, loss = (figure + sign for figure in _told_apart(*figures))
            interval = f"{low} to {high}"
        if row.arm == self.control:
            lift, lift_interval = "control", ""
        elif not math.isnan(row.lift_low):
            lift, lift_interval = lift_cells(row.lift, row.lift_low, row.lift_high)
        return {
            "arm": f"{row.arm} *" if row.barely_tried and self._is_mixed else str(row.arm),
            "trials": text.cell(row.trials),
            "successes": text.cell(row.successes),
            "mean": mean,
            "interval": interval,
            "lift": lift,
            "lift_interval": lift_interval,
            "p_best": _probability(row.p_best),
            "expected_loss": loss,
            "split": f"{row.split:.1%}",
        }

    @cached_property
    def _is_mixed(self) -> bool:
        """Whether some arms are barely tried and some are not, so that a mark tells them apart."""
        return len({row.barely_tried for row in self.arms}) > 1

    def _columns(self) -> dict[str, Any]:
        return dict(zip(ArmRow._fields, map(list, zip(*self.arms, strict=True)), strict=True))

    def _notes(self) -> list[str]:
        marked = ["* Barely tried: its figures say little yet."] if self._is_mixed else []
        return [self.verdict, *marked, *self.notes]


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


def lift_cells(lift: float, low: float, high: float) -> tuple[str, str]:
    """A lift and its interval as percentages."""
    decimals = 0 if high - low > 0.2 else 1 - min(math.ceil(math.log10(high - low + 1e-12) + 1), 0)
    value, start, end = (f"{100 * x:+,.{decimals}f}%" for x in (lift, low, high))
    interval = f"{start} to {end}" if high < BOUNDLESS_LIFT else f"{start} or more"
    vague = low < -BOUNDLESS_LIFT or (low < -0.9 and high >= BOUNDLESS_LIFT)
    return "-" if math.isnan(lift) else value, "unbounded" if vague else interval


def _told_apart(mean: float, low: float, high: float, loss: float) -> list[str]:
    """With enough digits to tell the ends of the interval apart."""
    size = max(abs(low), abs(high))
    digits = 2 + math.ceil(math.log10(size / (high - low))) if high > low else 0
    if 1e-4 < size < 1e15 and high > low:
        decimals = digits - math.ceil(math.log10(size))
        # A wide interval must not round a small mean away.
        decimals = max(decimals, min(2 - math.ceil(math.log10(abs(mean) or 1)), decimals + 3))
        return [f"{x:,.{min(max(decimals, 0), 15)}f}" for x in (mean, low, high, loss)]
    return [f"{x:,.{max(digits, 4)}g}" for x in (mean, low, high, loss)]


def _probability(value: float) -> str:
    """Never rounded to a certainty."""
    return ">99.9%" if value > 0.999 else "<0.1%" if value < 0.001 else f"{value:.1%}"


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value

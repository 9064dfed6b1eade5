"""`forecast`: how many visitors a verdict will take, and what it will cost."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from sortes.core import checks, text
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError, option
from sortes.core.report import Report
from sortes.numerics.random.rng import Rng
from sortes.online.arms_report import with_floor
from sortes.study.engine.threads import available_cores
from sortes.verdicts.shops import KEEP_GOING, NO_WINNER, Run, Shop, advance

MAX_ARMS, MAX_RUNS, MAX_VISITORS = 100, 10_000, 10**12
# The report is read, and the split worked out, whenever the visitors have grown by this share.
_GROWTH = 1 / 32
_COARSENESS = 1 / 256
_QUANTILES = 0.1, 0.5, 0.9


@dataclass(frozen=True, repr=False)
class Forecast(Report):
    """A count of visitors is None where the runs did not get that far within the limit."""

    rates: list[float]
    goal: str
    runs: int
    visitors: int | None
    """Half the runs have their verdict by then."""
    visitors_low: int | None
    visitors_high: int | None
    """One run in ten has it by the first, and nine in ten by the second."""
    lost: float
    """The successes lost until the verdict, against always serving the best arm, on average."""
    right: float
    wrong: float
    no_winner: float
    undecided: float
    """The shares of runs that name the best arm or another, stop with none, or reach the limit."""
    max_visitors: int
    per_day: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        columns = self._columns()
        table = text.table(list(columns), zip(*columns.values(), strict=True))
        return "\n".join([table, "", *self._notes()])

    __repr__ = __str__

    def _columns(self) -> dict[str, Any]:
        counts = [self.visitors_low, self.visitors, self.visitors_high]
        columns = {
            "runs with a verdict": [f"{share:.0%}" for share in _QUANTILES],
            "visitors": counts,
        }
        if self.per_day is not None:
            columns["days"] = [count and math.ceil(count / self.per_day) for count in counts]
        return columns

    def _notes(self) -> list[str]:
        length = (
            f"more than {self.max_visitors:,}"
            if self.visitors is None
            else f"about {self.visitors:,}"
        )
        ends = {
            "name the best arm": self.right,
            "name an arm that is not better than the rest": self.wrong,
            "stop with no winner": self.no_winner,
            f"have no verdict after {self.max_visitors:,} visitors": self.undecided,
        }
        return [
            f"A verdict takes {length} visitors, and costs about {_rounded(self.lost):,} "
            "successes against serving the best arm from the start.",
            f"Of {self.runs:,} simulated experiments, "
            + "; ".join(f"{share:.1%} {words}" for words, share in ends.items() if share)
            + ".",
        ]


def forecast(
    rates: Sequence[float] | Mapping[Any, float],
    *,
    goal: Literal["earn", "decide"] = "earn",
    minimize: bool = False,
    floor: float = 0.0,
    per_day: float | None = None,
    max_visitors: int = 10**9,
    runs: int = 400,
    seed: int | None = 0,
) -> Forecast:
    """Simulate an `Experiment` whose arms have these true rates, until its report says to stop.

    `goal`, `minimize` and `floor` are the experiment's. `per_day` visitors turn the counts into
    days. Every outcome is taken to be sent at once.
    """
    truth = _checked_rates(rates)
    with_floor(truth + 1, floor)
    limit = checks.integer(option("max_visitors"), max_visitors, 1, MAX_VISITORS)
    shop = Shop.create(
        truth, _visitors_between_looks(limit), window=math.inf, floor=floor, coarseness=_COARSENESS,
        goal=checks.one_of("goal", goal, ("earn", "decide")),
        minimize=checks.flag("minimize", minimize),
    )  # fmt: skip
    per_day = None if per_day is None else checks.number(option("per_day"), per_day, 1e-3)
    runs, seed = checks.integer(option("runs"), runs, 1, MAX_RUNS), checks.seed(seed)

    def play(stream: int) -> tuple[Floats, int]:
        run = Run.create(shop)
        advance(shop, run, shop.visitors.size, True, Rng.from_seed(seed, stream))
        return run.served[0], run.winner[0]

    with ThreadPoolExecutor(available_cores()) as pool:
        served, winners = map(np.array, zip(*pool.map(play, range(runs)), strict=True))

    gaps = np.abs(truth - (truth.min() if minimize else truth.max()))
    right = float(np.mean(winners == gaps.argmin())) if (gaps == 0).sum() == 1 else 0.0
    lengths = np.where(winners == KEEP_GOING, np.inf, served.sum(axis=1))
    low, median, high = (
        min(_rounded(length), limit) if length < math.inf else None
        for length in np.quantile(lengths, _QUANTILES, method="inverted_cdf").tolist()
    )
    return Forecast(
        truth.tolist(), goal, runs, median, low, high, float(np.mean(served @ gaps)), right,
        float(np.mean(winners >= 0)) - right, float(np.mean(winners == NO_WINNER)),
        float(np.mean(winners == KEEP_GOING)), limit, per_day,
    )  # fmt: skip


def _checked_rates(rates: Any) -> Floats:
    rates = rates.values() if isinstance(rates, Mapping) else rates
    truth = checks.numbers("rates", checks.listed("rates", rates, MAX_ARMS), 0)
    if truth.max() > 1:
        raise InputError(
            f"a rate is from 0 to 1, so write {truth.max():g}% as {truth.max() / 100:g}"
        )
    if truth.size < 2:
        raise InputError("give a rate for each of at least two arms")
    return truth


def _visitors_between_looks(limit: int) -> Ints:
    totals = [0]
    while totals[-1] < limit:
        totals.append(min(totals[-1] + 1 + int(_GROWTH * totals[-1]), limit))
    return np.diff(totals)


def _rounded(count: float) -> int:
    """To the two digits that a simulation can vouch for."""
    return round(float(f"{count:.2g}"))

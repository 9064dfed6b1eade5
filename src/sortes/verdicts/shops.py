"""Simulated shops, whose visitors meet an experiment's own sums, traffic and verdict."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.numerics.random.rng import Rng
from sortes.verdicts.log_sums import LogSums, pending
from sortes.verdicts.standings import has_winner, standings
from sortes.verdicts.traffic import CONTEXTUAL_EXPLORATION, EXPLORATION, above_floors, allocation
from sortes.verdicts.weighting import Reading, read

TICK = 3600.0
KEEP_GOING, NO_WINNER = -1, -2
_EVENT = np.dtype(
    [(name, np.int64) for name in ("number", "stratum", "segment", "arm", "count", "next")]
    + [(name, np.float64) for name in ("propensity", "reward", "delay")]
)


class Shop(NamedTuple):
    """The truth, and the experiment's settings. The report is read after each tick."""

    rates: Floats
    """By segment of the visitors, and arm. There are one or two, and two are a context."""
    segments: Floats
    """Each one's share of the visitors."""
    visitors: Ints
    seasons: Floats
    """By tick: what all the rates are multiplied by."""
    strata: Ints
    """By tick: the row of `eligible` that is in force, from 1 on."""
    eligible: Bools
    delays: Floats
    """Each arm's mean delay. Times are in seconds, and a tick is an hour."""
    delay_spread: float
    order_spread: float
    """Delays and orders are lognormal, with these sigmas. With no spread, an order is 1."""
    sends_zeros: bool
    window: float
    decide: bool
    minimize: bool
    floor: float
    exploration: float
    coarseness: float
    """Visitors come in groups of this share of those so far, which makes vast shops quick."""

    @classmethod
    def create(
        cls,
        rates: ArrayLike,
        visitors: ArrayLike,
        *,
        segments: ArrayLike = (1.0,),
        seasons: ArrayLike = 1.0,
        active: ArrayLike = True,
        delays: ArrayLike = 0.0,
        delay_spread: float = 1.0,
        order_spread: float = 0.0,
        sends_zeros: bool = True,
        window: float = 24 * TICK,
        goal: str = "earn",
        minimize: bool = False,
        floor: float = 0.0,
        exploration: float = EXPLORATION,
        coarseness: float = 0.0,
    ) -> Self:
        """`active` says by tick and arm which arms are served."""
        table, counts = np.array(rates, np.float64, ndmin=2), np.array(visitors, np.int64)
        shape = counts.size, table.shape[1]
        served = np.full(shape, active, bool)
        changes = np.append(True, (served[1:] != served[:-1]).any(axis=1))
        return cls(
            table, np.array(segments, np.float64), counts, np.full(shape[0], seasons, np.float64),
            changes.cumsum(), np.vstack([np.ones(shape[1], bool), served[changes]]),
            np.full(shape[1], delays, np.float64), float(delay_spread), float(order_spread),
            sends_zeros, float(window), goal == "decide", minimize, float(floor), exploration,
            coarseness,
        )  # fmt: skip


class Run(NamedTuple):
    log_sums: LogSums
    shares: Floats
    """The allocation in force, by segment and arm."""
    served: Floats
    sales: Floats
    """By segment and arm."""
    queue: NDArray[np.void]
    """The rewards on their way, in a linked list for each tick."""
    first_due: Ints
    sent: Ints
    ticks: Ints
    winner: Ints
    """The arm that the latest report named, or else KEEP_GOING or NO_WINNER."""

    @classmethod
    def create(cls, shop: Shop) -> Self:
        log_sums = LogSums.create(*shop.eligible.shape)
        log_sums.periods.propensities.eligible[:] = shop.eligible
        events = int(shop.visitors.sum()) if shop.delays.any() else 0
        return cls(
            log_sums,
            shares=np.zeros(shop.rates.shape),
            served=np.zeros(shop.rates.shape),
            sales=np.zeros(shop.rates.shape),
            queue=np.empty(events + 1, _EVENT),
            first_due=np.full(shop.visitors.size, -1),
            sent=np.array([0]),
            ticks=np.array([0]),
            winner=np.array([KEEP_GOING]),
        )


@kernel
def advance(shop: Shop, run: Run, until: int, stops: bool, rng: Rng) -> None:
    """Go on until that many ticks have passed or, if it `stops`, until a report says to stop."""
    while run.ticks[0] < until:
        tick = run.ticks[0]
        if tick == 0 or shop.strata[tick] != shop.strata[tick - 1]:
            _look(shop, run, shop.eligible[shop.strata[tick]])
        _serve(shop, run, rng)
        run.ticks[0] += 1
        event = run.first_due[tick]
        while event >= 0:
            _deliver(run, event)
            event = run.queue[event]["next"]
        _look(shop, run, shop.eligible[shop.strata[tick]])
        if stops and run.winner[0] != KEEP_GOING:
            break


@kernel
def reading_of(shop: Shop, run: Run) -> Reading:
    periods, bounded = run.log_sums.periods, shop.order_spread == 0
    if shop.sends_zeros and run.queue.size == 1:
        # Every outcome is sent at once, and the model of delays would take half of the time.
        nothing = np.zeros((periods.rows[0], shop.delays.size))
        return read(periods, nothing, nothing, bounded)
    to_come = pending(run.log_sums, TICK * run.ticks[0], shop.window)
    return read(periods, to_come.likely, to_come.most, bounded)


@compiled(inline=False)
def _look(shop: Shop, run: Run, active: Bools) -> None:
    """Read the report, which covers paused arms too, and work out the allocation."""
    kept, floors, paused = active.copy(), np.zeros(active.size), False
    for arm in range(active.size):
        kept[arm], floors[arm] = active[arm] or run.served[0, arm] > 0, active[arm] * shop.floor
        paused |= kept[arm] != active[arm]
    reading = reading_of(shop, run)
    found = standings(reading, kept, shop.minimize)
    close, open_ = False, False
    for arm in range(active.size):
        if kept[arm] and arm != found.leader and found.beaten[arm] <= 0:
            close, open_ = close or found.close[arm], open_ or not found.close[arm]
    settled = close and not open_
    run.winner[0] = (
        found.leader if has_winner(found, kept) else NO_WINNER if settled else KEEP_GOING
    )
    if paused:
        found = standings(reading, active, shop.minimize)
    shares = above_floors(allocation(found, active, shop.decide, shop.exploration), floors)
    for segment in range(shop.segments.size):
        if shop.segments.size > 1 and not shop.decide:
            _follow_segment(run, segment, active, shares)
        for arm in range(active.size):
            run.shares[segment, arm] = shares[arm]


@compiled(inline=False)
def _follow_segment(run: Run, segment: int, active: Bools, out: Floats) -> None:
    """A stand-in for a contextual agent, which soon favours each segment's own best arm."""
    served, sales, total, arms = run.served[segment], run.sales[segment], 0.0, 0
    best = 0.0
    for arm in range(out.size):
        best = max(best, active[arm] * (sales[arm] + 0.5) / (served[arm] + 20))
    for arm in range(out.size):
        gap = best - (sales[arm] + 0.5) / (served[arm] + 20)
        out[arm] = active[arm] * math.exp(-gap * gap * (served[arm] + 20) / best)
        total, arms = total + out[arm], arms + active[arm]
    for arm in range(out.size):
        out[arm] *= (1 - CONTEXTUAL_EXPLORATION) / total
        out[arm] += active[arm] * CONTEXTUAL_EXPLORATION / arms


@compiled(inline=False)
def _serve(shop: Shop, run: Run, rng: Rng) -> None:
    tick, arms = run.ticks[0], shop.delays.size
    left = shop.visitors[tick]
    while left > 0:
        time = TICK * (tick + 1 - left / shop.visitors[tick])
        group = min(max(int(shop.coarseness * run.log_sums.periods.decisions[0]), 1), left)
        left -= group
        row, segment = run.log_sums.periods.open_period(shop.strata[tick]), 0
        if shop.segments.size > 1:
            segment = int(rng.uniform() >= shop.segments[0])
        rest, uniform = 1.0, rng.uniform() if group == 1 else math.nan
        for arm in range(arms):
            share = run.shares[segment, arm]
            if share >= rest - 1e-12:
                count = group
            elif math.isnan(uniform):
                count = rng.binomial(group, share / rest)
            else:
                count = int(uniform >= rest - share)
            if count and share:
                _show(shop, run, row, segment, arm, count, time, rng)
            group, rest = group - count, rest - share
            if not group:
                break


@compiled
def _show(
    shop: Shop, run: Run, row: int, segment: int, arm: int, count: int, time: float, rng: Rng
) -> None:
    run.log_sums.add_decisions(row, arm, run.shares[segment, arm], time, shop.window, count)
    run.served[segment, arm] += count
    rate = shop.rates[segment, arm] * shop.seasons[run.ticks[0]]
    sales = int(rng.uniform() < rate) if count == 1 else rng.binomial(count, rate)
    if sales:
        _send(shop, run, segment, arm, _lognormal(shop.order_spread, rng), sales, time, rng)
    if shop.sends_zeros and sales < count:
        _send(shop, run, segment, arm, 0.0, count - sales, time, rng)


@compiled(inline=False)
def _send(
    shop: Shop, run: Run, segment: int, arm: int, reward: float, count: int, time: float, rng: Rng
) -> None:
    event, delay = run.queue[run.sent[0]], 0.0
    if shop.delays[arm]:
        delay = shop.delays[arm] * _lognormal(shop.delay_spread, rng)
    event["number"], event["stratum"] = run.log_sums.periods.decisions[0], shop.strata[run.ticks[0]]
    event["segment"], event["arm"], event["propensity"] = segment, arm, run.shares[segment, arm]
    event["reward"], event["count"], event["delay"] = reward, count, delay
    due = int((time + delay) / TICK)
    if not delay:
        _deliver(run, run.sent[0])
    elif due < run.first_due.size:
        event["next"], run.first_due[due] = run.first_due[due], run.sent[0]
        run.sent[0] += 1


@compiled(inline=False)
def _deliver(run: Run, index: int) -> None:
    event = run.queue[index]
    run.log_sums.add_rewards(
        event["number"], event["stratum"], event["arm"], event["propensity"], event["reward"],
        event["delay"], event["count"],
    )  # fmt: skip
    run.sales[event["segment"], event["arm"]] += event["count"] * (event["reward"] != 0)


@compiled
def _lognormal(sigma: float, rng: Rng) -> float:
    """With a mean of 1."""
    return math.exp(sigma * (rng.normal() - sigma / 2)) if sigma else 1.0

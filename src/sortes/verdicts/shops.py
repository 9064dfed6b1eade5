"""Simulated shops, whose visitors meet an experiment's own tally, traffic and verdict."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.numerics.random.rng import Rng
from sortes.verdicts.standings import has_winner, standings
from sortes.verdicts.tally import Tally, pending
from sortes.verdicts.traffic import CONTEXTUAL_EXPLORATION, allocation
from sortes.verdicts.weighting import read

TICK = 3600.0
_NUMBER, _STRATUM, _ARM, _PROPENSITY, _REWARD, _DELAY, _COUNT, _SEGMENT = range(_FIELDS := 8)


class Shop(NamedTuple):
    """The truth, and the experiment's settings. The report is read after each tick."""

    rates: Floats
    """By segment of the visitors, and arm. With several segments, they are the context."""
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
    delay_spread: float = 0.0
    order_spread: float = 0.0
    """Delays and orders are lognormal, with these sigmas. With no spread, an order is 1."""
    sends_zeros: bool = True
    window: float = 24 * TICK
    decide: bool = False
    minimize: bool = False
    coarseness: float = 0.0
    """Visitors come in groups of this share of those so far, which makes vast shops quick."""


class Run(NamedTuple):
    tally: Tally
    shares: Floats
    """The allocation in force, by segment and arm."""
    served: Floats
    sales: Floats
    """By segment and arm."""
    mail: Floats
    """The rewards on their way, in a linked list for each tick."""
    next_mail: Ints
    first_mail: Ints
    sent: Ints
    ticks: Ints
    winner: Ints
    """The arm that the latest report named, or -1."""

    @classmethod
    def create(cls, shop: Shop) -> Self:
        tally = Tally.create(*shop.eligible.shape)
        tally.periods.propensities.eligible[:] = shop.eligible
        letters = int(shop.visitors.sum()) if shop.delays.any() else 0
        return cls(
            tally,
            shares=np.zeros(shop.rates.shape),
            served=np.zeros(shop.rates.shape),
            sales=np.zeros(shop.rates.shape),
            mail=np.empty((letters, _FIELDS)),
            next_mail=np.empty(letters, np.int64),
            first_mail=np.full(shop.visitors.size, -1),
            sent=np.array([0]),
            ticks=np.array([0]),
            winner=np.array([-1]),
        )


@kernel
def trade(shop: Shop, run: Run, until: int, stops: bool, rng: Rng) -> None:
    """Go on until that many ticks have passed or, if it `stops`, until a winner is named."""
    while run.ticks[0] < until:
        tick = run.ticks[0]
        if tick == 0 or shop.strata[tick] != shop.strata[tick - 1]:
            _look(shop, run, shop.eligible[shop.strata[tick]])
        _serve(shop, run, rng)
        run.ticks[0] += 1
        letter = run.first_mail[tick]
        while letter >= 0:
            _deliver(run, run.mail[letter])
            letter = run.next_mail[letter]
        _look(shop, run, shop.eligible[shop.strata[tick]])
        if stops and run.winner[0] >= 0:
            break


@compiled(inline=False)
def _look(shop: Shop, run: Run, active: Bools) -> None:
    """Read the report, which covers paused arms too, and work out the allocation."""
    periods, kept, paused = run.tally.periods, active.copy(), False
    for arm in range(active.size):
        kept[arm] = active[arm] or run.served[0, arm] > 0
        paused |= kept[arm] != active[arm]
    to_come = pending(run.tally, TICK * run.ticks[0], shop.window)
    reading = read(periods, to_come.likely, to_come.most, shop.order_spread == 0)
    found = standings(reading, kept, shop.minimize)
    run.winner[0] = found.leader if has_winner(found, kept) else -1
    shares = allocation(
        standings(reading, active, shop.minimize) if paused else found, active, shop.decide
    )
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
    tick, periods, letter = run.ticks[0], run.tally.periods, np.empty(_FIELDS)
    visitors, stratum = shop.visitors[tick], shop.strata[tick]
    left = visitors
    while left > 0:
        time = TICK * (tick + 1 - left / visitors)
        group = min(max(int(shop.coarseness * periods.decisions[0]), 1), left)
        left -= group
        row, segment = periods.open_period(stratum), _draw(shop.segments, rng)
        shares, arm, rest = run.shares[segment], -1, 1.0
        while group > 0:
            if group == 1 and arm < 0:
                arm, count = _draw(shares, rng), 1
            else:
                arm += 1
                last = arm == shares.size - 1
                count = group if last else rng.binomial(group, shares[arm] / rest)
                rest -= shares[arm]
            group -= count
            if count:
                run.tally.add_decisions(row, arm, shares[arm], time, shop.window, count)
                run.served[segment, arm] += count
                rate = shop.rates[segment, arm] * shop.seasons[tick]
                sales = int(rng.uniform() < rate) if count == 1 else rng.binomial(count, rate)
                letter[_NUMBER], letter[_STRATUM], letter[_ARM] = periods.decisions[0], stratum, arm
                letter[_PROPENSITY], letter[_SEGMENT] = shares[arm], segment
                if sales:
                    _send(shop, run, letter, _lognormal(shop.order_spread, rng), sales, time, rng)
                if shop.sends_zeros and sales < count:
                    _send(shop, run, letter, 0.0, count - sales, time, rng)


@compiled(inline=False)
def _send(
    shop: Shop, run: Run, letter: Floats, reward: float, count: int, time: float, rng: Rng
) -> None:
    delay = shop.delays[int(letter[_ARM])] * _lognormal(shop.delay_spread, rng)
    letter[_REWARD], letter[_COUNT], letter[_DELAY] = reward, count, delay
    if delay == 0:
        _deliver(run, letter)
    elif time + delay < TICK * run.first_mail.size:
        index, due = run.sent[0], int((time + delay) / TICK)
        for field in range(_FIELDS):
            run.mail[index, field] = letter[field]
        run.next_mail[index], run.first_mail[due] = run.first_mail[due], index
        run.sent[0] += 1


@compiled(inline=False)
def _deliver(run: Run, letter: Floats) -> None:
    arm, count = int(letter[_ARM]), int(letter[_COUNT])
    run.tally.add_rewards(
        int(letter[_NUMBER]), int(letter[_STRATUM]), arm, letter[_PROPENSITY], letter[_REWARD],
        letter[_DELAY], count,
    )  # fmt: skip
    run.sales[int(letter[_SEGMENT]), arm] += count * (letter[_REWARD] != 0)


@compiled
def _draw(probabilities: Floats, rng: Rng) -> int:
    left, chosen = rng.uniform(), 0
    for index in range(probabilities.size):
        if probabilities[index] > 0:
            chosen, left = index, left - probabilities[index]
            if left < 0:
                break
    return chosen


@compiled
def _lognormal(sigma: float, rng: Rng) -> float:
    """With a mean of 1."""
    return math.exp(sigma * (rng.normal() - sigma / 2)) if sigma else 1.0

"""Families of simulated shops, and an even split that stops at gbstats's sequential test."""

import heapq

import numpy as np

from sortes import Experiment
from sortes.verdicts.findings import Question
from sortes.verdicts.shops import TICK, Run, Shop, advance, reading_of
from sortes.verdicts.weighted_findings import weighted_findings

DESKTOP = 0.3
# What GrowthBook does by default: its tuning parameter, and the sales that an arm must expect.
PEER_TUNING, PEER_LEAST_SALES = 5000, 150


def size(rng, sales=(1000, 3000)):
    """A base rate, and the visitors of each hour."""
    rate, total = np.exp(rng.uniform(*np.log([[0.02, sales[0]], [0.1, sales[1]]])))
    hours = 24 * rng.integers(10, 18)
    return rate, np.full(hours, int(total / rate / hours))


def tied_at_the_top(rng, arms, rate):
    """Any winner is a false one. Two equal arms ahead of the rest are the likeliest to give one."""
    return rate * rng.permutation([1, 1, *rng.uniform(0.4, 1, arms - 2)])


def steady(rng, rates, hours):
    return {}


def drift(rng, rates, hours):
    day = np.arange(hours) / 24
    daily = 1 + 0.3 * np.sin(2 * np.pi * day)
    weekends = np.where((day + rng.integers(7)) % 7 >= 5, 1.4, 1)
    return {"seasons": daily * weekends * np.exp(rng.uniform(-0.5, 0.5) * day / day[-1])}


def heavy_tails(rng, rates, hours):
    return {"order_spread": 1.5}


def joining(rng, rates, hours):
    """A best arm joins as the base rate rises 40%. Another is then paused for two days."""
    best, other = np.flatnonzero(rates == rates.max())[[0, -1]]
    active, start = np.ones((hours, rates.size), bool), rng.integers(48, 120)
    active[:start, best] = active[start + 48 : start + 96, other] = False
    return {"active": active, "seasons": np.where(np.arange(hours) < start, 1, 1.4)}


def contexts(rng, rates, hours):
    """Each arm earns its own part of its sales on desktops."""
    part = rng.uniform(0.3, 0.85, rates.size)
    by_device = [rates * part / DESKTOP, rates * (1 - part) / (1 - DESKTOP)]
    return {"rates": by_device, "segments": [DESKTOP, 1 - DESKTOP]}


def slow_sales(rng, rates, hours):
    return {"delays": TICK * np.exp(rng.uniform(np.log(0.25), np.log(16), rates.size))}


def slow_outcomes(rng, rates, hours):
    return slow_sales(rng, rates, hours) | {"sends_zeros": True}


CONDITIONS = {
    "steady": steady,
    "a base rate that drifts": drift,
    "lognormal orders, σ = 1.5": heavy_tails,
    "arms join and pause": joining,
    "contexts": contexts,
    "sales only, delays differ by arm": slow_sales,
    "every outcome, delays differ by arm": slow_outcomes,
}


def shop(rates, visitors, **settings):
    """By default only sales are sent, about two hours late."""
    return Shop.create(
        **{"rates": rates, "visitors": visitors, "delays": 2 * TICK, "sends_zeros": False}
        | settings
    )


def holds(shop, run):
    """Whether each served arm's interval holds its mean so far; and the same for each lift."""
    (arms,), ticks = run.served.sum(axis=0).nonzero(), run.ticks[0]
    trials, question = (
        run.served.sum(axis=0)[arms],
        Question("real" if shop.order_spread else "binary"),
    )
    found, _ = weighted_findings(
        reading_of(shop, run), arms, 0, question, trials, trials / trials.sum()
    )
    rates, offered = (shop.segments @ shop.rates)[arms], shop.eligible[shop.strata[:ticks]][:, arms]
    means, lifts = (
        rates * (shop.seasons[:ticks] @ offered) / offered.sum(axis=0),
        rates / rates[0] - 1,
    )
    missed = (lifts < found.lifts.lows - 1e-9) | (lifts > found.lifts.highs + 1e-9)
    return (found.lows <= means) & (means <= found.highs), ~missed[1:]


def until_the_verdict(shop, rng):
    run = Run.create(shop)
    advance(shop, run, shop.visitors.size, True, rng)
    return run


def peer_is_sure(sales, visitors):
    """Whether gbstats 0.8's sequential test of a relative lift is significant.

    The first axis has the baseline and the variation. `benchmarks/peers/gbstats_test.py` checks it.
    """
    with np.errstate(all="ignore"):
        (a, b), (n, m) = sales / visitors, visitors
        variance = b * (1 - b) / (m - 1) / a**2 + a * (1 - a) / (n - 1) * b**2 / a**4
        scaled = (n + m) * (-2 * np.log(0.05) + np.log(1 - 2 * np.log(0.05))) / PEER_TUNING
        bound = 2 * (1 + 1 / scaled) * np.log(np.sqrt(1 + scaled) / 0.05)
        return (b / a - 1) ** 2 > bound * variance


def peer(rng, rates, visitors, least_sales=PEER_LEAST_SALES):
    """The arm that an even split names, or -1, and each arm's visitors until then.

    The winner must beat every other arm, with the earlier arm of each pair as the baseline. The
    peer sees each sale at once, and makes no correction for many arms.
    """
    served = rng.multinomial(visitors, np.full(rates.size, 1 / rates.size))
    sales, served = rng.binomial(served, rates).cumsum(axis=0), served.cumsum(axis=0)
    leaders, hours = (
        (sales / served.clip(1)).argmax(axis=1)[:, None],
        np.arange(len(sales))[:, None],
    )
    arms = np.arange(rates.size)
    pairs = np.array([np.minimum(leaders, arms), np.maximum(leaders, arms)])
    sure = peer_is_sure(sales[hours, pairs], served[hours, pairs]) | (leaders == arms)
    done = sure.all(axis=1) & (served.mean(axis=1) * rates.min() >= least_sales)
    return (leaders[done.argmax(), 0], served[done.argmax()]) if done.any() else (-1, served[-1])


def real_experiment(path, shop, seed, **settings):
    """Yield a real `Experiment` after each hour of the shop."""
    rng, now, queue = np.random.default_rng(seed), [0.0], []
    segments, arms = shop.rates.shape
    with Experiment.create(
        path, f"shop {seed}", arms, rewards="real" if shop.order_spread else "binary",
        goal="decide" if shop.decide else "earn", seed=seed, clock=lambda: now[0], **settings,
    ) as experiment, experiment.transaction():  # fmt: skip
        for hour, visitors in enumerate(shop.visitors):
            now[0], active = TICK * (hour + 0.5), shop.eligible[shop.strata[hour]]
            kinds = rng.choice(segments, visitors, p=shop.segments)
            eligible = {} if active.all() else {"eligible": np.flatnonzero(active).tolist()}
            contexts = [{"context": {"device": str(kind)}} for kind in range(segments)]
            asked = [contexts[kind] | eligible if segments > 1 else eligible for kind in kinds]
            made = experiment.decide_many(asked if asked[0] else len(asked))
            chosen = [decision.arm for decision in made]
            sold = rng.random(visitors) < shop.rates[kinds, chosen] * shop.seasons[hour]
            for i in np.flatnonzero(sold | shop.sends_zeros):
                spreads = np.array([shop.delay_spread, shop.order_spread])
                delay, order = rng.lognormal(-(spreads**2) / 2, spreads)
                due = now[0] + delay * shop.delays[chosen[i]]
                heapq.heappush(queue, (due, made[i].id, float(sold[i] * order)))
            while queue and queue[0][0] <= TICK * (hour + 1):
                now[0], *reward = heapq.heappop(queue)
                experiment.reward(*reward)
            now[0] = TICK * (hour + 1)
            yield experiment

"""How often a verdict is wrong, and what it costs, in simulated shops whose truth is known.

Each run draws its own shop: a base rate of 2 to 10%, 1,000 to 3,000 sales, and 10 to 17 days.
The report is read every hour. Unless a row says otherwise, only sales are sent, about two hours
late. In the tables of false winners, two equal arms are ahead of the rest, so any winner is false.
Coverage is the lowest of four looks: after 6 hours, after 30, at a random hour, and at the verdict
or the end. The peer is an even split that stops at the sequential test of gbstats 0.8.
"""

import itertools
import tempfile
from pathlib import Path

import numpy as np

import sortes
from benchmarks import harness, shops
from sortes.numerics.random.rng import Rng
from sortes.online.arms_analysis import summary_reports
from sortes.verdicts.pairs import Sample, beats, select
from sortes.verdicts.shops import KEEP_GOING, Run, advance

RUNS, SEED, ARMS = 1000, 2, (2, 5, 20)
# A table's rule uses nearly all of the 5%, so it takes more runs to tell.
TABLES, REAL_RUNS = 20_000, 30


def percent(share):
    return f"{np.mean(share):.1%}"


def streams(*row):
    """Each row has its own seed, so that it can be run alone."""
    rng = np.random.default_rng([SEED, *repr(row).encode()])
    return rng, Rng.from_seed(int(rng.integers(2**53)))


def errors(name, arms, goal="earn", lift=0.0):
    (rng, draws), false, means, lifts = streams(name, arms, goal, lift), [], [], []
    for _ in range(RUNS):
        rate, visitors = shops.size(rng)
        rates = shops.tied_at_the_top(rng, arms, rate)
        rates[np.flatnonzero(rates == rate)[-1]] *= 1 + lift
        shop = shops.shop(
            **{"rates": rates, "visitors": visitors, "goal": goal}
            | shops.CONDITIONS[name](rng, rates, visitors.size)
        )
        run, looks = Run.create(shop), []
        joined = shop.eligible[shop.strata].all(axis=1).argmax()
        for hour in (6, 30, rng.integers(31, visitors.size), visitors.size):
            if run.ticks[0] < joined:  # Until then, an arm may rightly be named.
                advance(shop, run, min(hour, joined), False, draws)
                run.winner[0] = KEEP_GOING
            if run.winner[0] == KEEP_GOING:
                advance(shop, run, hour, True, draws)
                held = shops.holds(shop, run)
            looks.append(held)
        winner = run.winner[0]
        false.append(winner >= 0 and (not lift or winner != rates.argmax()))
        means.append([(held.sum(), held.size) for held, _ in looks])
        lifts.append([(held.sum(), held.size) for _, held in looks])
    coverage = (np.sum(counts, axis=0) for counts in (means, lifts))
    return [
        len(false),
        percent(false),
        *(percent((c[:, 0] / c[:, 1].clip(1))[c[:, 1] > 0].min()) for c in coverage),
    ]


def earning(lift, sales):
    (rng, draws), figures = streams(lift, sales), []
    for _ in range(RUNS):
        rate, visitors = shops.size(rng, sales)
        rates = rate * np.array([1, 1 + lift]) / (1 + lift / 2)
        shop, gap = shops.shop(rates, visitors), rates[1] - rates[0]
        run = shops.until_the_verdict(shop, draws)
        named, until_named = run.winner[0] == 1, run.served[0, 0]
        advance(shop, run, visitors.size, False, draws)
        winner, served = shops.peer(rng, rates, visitors)
        figures.append(
            [*(gap * np.array([served[0], until_named, run.served[0, 0]])), named, winner == 1]
        )
    theirs, ours, unheeded, named, their_named = np.mean(figures, axis=0)
    ratios = (round(float(lost / theirs), 3) for lost in (ours, unheeded))
    return [
        f"{lift:.0%}",
        "{:,} to {:,}".format(*sales),
        theirs,
        ours,
        *ratios,
        percent(named),
        percent(their_named),
    ]


def deciding(name, multiples):
    (rng, draws), figures = streams(name), []
    for _ in range(RUNS):
        rate, visitors = shops.size(rng)
        rates = rate * np.array(multiples) / np.mean(multiples)
        rates = rng.permutation(rates) if rates.size > 2 else rates
        visitors = np.full(2000, visitors[0] * rates.size // 2)
        run = shops.until_the_verdict(
            shops.shop(rates, visitors, goal="decide", coarseness=1 / 512), draws
        )
        winner, served = shops.peer(rng, rates, visitors)
        right = [run.winner[0] == rates.argmax(), winner == rates.argmax()]
        figures.append([run.served.sum(), served.sum(), *right])
    ours, theirs, right, their_right = np.mean(figures, axis=0)
    return [
        name,
        ours,
        theirs,
        round(float(ours / theirs), 3),
        percent(right),
        percent(their_right),
    ]


def bandit(arms):
    """The rule of `Bandit.report`, applied to all of a run's hours at once."""
    (rng, _), false = streams("bandit", arms), []
    for seed in range(RUNS):
        rate, visitors = shops.size(rng)
        rates, agent, hourly = (
            shops.tied_at_the_top(rng, arms, rate),
            sortes.Bandit(arms, seed=seed),
            [],
        )
        for count in visitors:
            trials = np.bincount(agent.choose_many(count), minlength=arms)
            hourly.append([trials, rng.binomial(trials, rates)])
            agent.observe_all(*hourly[-1])
        trials, sales = np.cumsum(hourly, axis=0).transpose(1, 0, 2)
        means = sales / trials.clip(1)
        sample = Sample(trials, means, means * (1 - means), 0 * means, 0 * means + 1)
        leaders = select(sample, (np.arange(len(means))[:, None], means.argmax(axis=1)[:, None]))
        false.append((beats(leaders, sample, anytime=True).sum(axis=1) == arms - 1).any())
    return ["Bandit, read hourly", arms, len(false), percent(false), None, None]


def table(arms, sigma):
    (rng, _), parts = streams("table", arms, sigma), []
    for _ in range(TABLES):
        rate, visitors = shops.size(rng)
        rates = shops.tied_at_the_top(rng, arms, rate)
        trials = rng.multinomial(visitors.sum(), rng.dirichlet(np.full(arms, 5)))
        orders = [rng.lognormal(-(sigma**2) / 2, sigma, n) for n in rng.binomial(trials, rates)]
        totals, squares = np.array([[x.sum(), x @ x] for x in orders]).T
        highest = np.full(arms, np.concatenate(orders).max())
        parts.append([trials, totals / trials, squares - totals**2 / trials, highest, rates])
    *sums, highest, rates = np.concatenate(parts, axis=1)
    reports = summary_reports(
        list(range(arms)) * TABLES, *sums, rewards="real" if sigma else "binary",
        starts=arms * np.arange(TABLES), extremes=(0, highest),
    )  # fmt: skip
    rows, lifts = (
        [row for report in reports for row in report.arms],
        rates / rates[::arms].repeat(arms) - 1,
    )
    return [
        f"a table, read once{', lognormal orders' if sigma else ''}",
        arms,
        len(reports),
        percent([report.winner is not None for report in reports]),
        percent([row.low <= rate <= row.high for row, rate in zip(rows, rates, strict=True)]),
        percent(
            [r.lift_low <= x <= r.lift_high for r, x in zip(rows, lifts, strict=True) if r.arm]
        ),
    ]


def real(name, lift):
    """The worse arm's share of the visitors, and how often it is beaten at the end."""
    rng, draws = streams("real", name, lift)
    rates, visitors = 0.08 * np.array([1, 1 + lift]), np.full(120, 100)
    shop = shops.shop(
        **{"rates": rates, "visitors": visitors} | shops.CONDITIONS[name](rng, rates, 120)
    )
    simulated, actual = [], []
    for _ in range(RUNS):
        run = Run.create(shop)
        advance(shop, run, visitors.size, False, draws)
        simulated.append([run.served[:, 0].sum() / visitors.sum(), run.winner[0] == 1])
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(REAL_RUNS):
            hours = shops.real_experiment(Path(folder) / "shop.db", shop, seed)
            experiment = next(itertools.islice(hours, visitors.size - 1, None))
            served = np.sum(experiment.timeline()["decisions"][0])
            actual.append([served / visitors.sum(), experiment.report().winner == 1])
            hours.close()
    cells = [
        f"{np.mean(x):.1%} ± {np.std(x) / len(x) ** 0.5:.1%}"
        for pair in zip(np.transpose(simulated), np.transpose(actual), strict=True)
        for x in pair
    ]
    return [name, f"{lift:.0%}", *cells]


def check_the_peer():
    rng = np.random.default_rng(SEED)
    visitors = rng.integers(1000, 50_000, (2, 2000))
    sales = rng.binomial(visitors, [[0.025], [0.03]])
    theirs = harness.run_peer("gbstats", "gbstats_test", np.vstack([sales, visitors]).T.tolist())
    agreed = np.equal(theirs, shops.peer_is_sure(sales, visitors))
    harness.show(
        ["Tables on which our copy of the peer's test agrees with gbstats"], [[percent(agreed)]]
    )


def main(data):
    figures = ["runs", "false winners", "coverage of means", "coverage of lifts"]
    rows = [(name, arms, "earn", 0.0) for name in shops.CONDITIONS for arms in ARMS]
    rows += [("a base rate that drifts", arms, "decide", 0.0) for arms in ARMS]
    rows += [("sales only, delays differ by arm", 2, "decide", 0.0), ("steady", 2, "earn", 0.1)]
    harness.show(
        ["Experiment", "arms", "goal", "true lift", *figures],
        ([*row[:3], f"{row[3]:.0%}", *errors(*row)] for row in rows),
    )
    harness.show(
        ["", "arms", *figures],
        itertools.chain(map(bandit, ARMS), (table(k, sigma) for sigma in (0, 1.5) for k in ARMS)),
    )
    losses = "the peer loses", "we lose", "ratio"
    sizes = [(lift, (1000, 3000)) for lift in (0.2, 0.3, 0.4)]
    harness.show(
        ["earn: lift", "sales", *losses, "ratio if never ended", "named", "the peer names"],
        itertools.starmap(earning, [*sizes, (0.4, (1800, 1800))]),
    )
    problems = {f"2 arms, a lift of {lift:.0%}": [1, 1 + lift] for lift in (0.1, 0.2, 0.4)}
    problems["10 arms, from 1 to 3 times a rate"] = np.linspace(1, 3, 10)
    problems["10 arms, each 20% above the last"] = 1.2 ** np.arange(10)
    harness.show(
        ["decide", "our visitors", "the peer's", "ratio", "we name the best", "the peer does"],
        itertools.starmap(deciding, problems.items()),
    )
    harness.show(
        ["check", "lift", "worse arm's share, simulated", "real", "named, simulated", "real"],
        (real(name, 0.5) for name in ("steady", "sales only, delays differ by arm", "contexts")),
    )
    check_the_peer()

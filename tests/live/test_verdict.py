"""The shop: 14 days, 4,800 visitors a day, 2.5% buy, and only sales are sent, two hours late.

How often a verdict is wrong is counted in the simulation, which runs the experiment's own code.
Real experiments then show that the two agree.
"""

import heapq
import itertools

import numpy as np
import pytest
from scipy import stats

import sortes
from benchmarks import shops
from sortes.numerics.random.rng import Rng
from sortes.verdicts.shops import TICK, Run, advance

HOURS, RATE = 14 * 24, 0.025
DAY = np.arange(HOURS) // 24
WEEKENDS = np.where(DAY % 7 >= 5, 1.4, 1)
JOINS = {"seasons": np.where(DAY < 5, 1, 1.4), "active": DAY[:, None] >= [0, 5]}


def the_shop(lift=0.0, **settings):
    return shops.shop([RATE, RATE * (1 + lift)], np.full(HOURS, 200), **settings)


def simulated(shop, runs):
    rng = Rng.from_seed(0)
    return [shops.until_the_verdict(shop, rng) for _ in range(runs)]


@pytest.fixture
def hours(tmp_path):
    """The real experiment of a shop, after each hour."""
    return lambda shop, seed=0, **options: shops.real_experiment(
        tmp_path / "shop.db", shop, seed, **options
    )


@pytest.mark.parametrize(
    ("lift", "settings"),
    [
        (0, {}),
        (0, {"seasons": WEEKENDS}),
        (0, {"seasons": WEEKENDS, "order_spread": 1.5}),
        (-0.1, JOINS),
        (0.1, {"delays": [TICK, 12 * TICK]}),
        (0.1, {"delays": [0, 20 * TICK], "delay_spread": 0, "goal": "decide"}),
    ],
    ids=["equal", "weekends", "heavy tails", "a worse arm joins", "slow", "slow, fixed delay"],
)
def test_false_winners_are_rare_and_intervals_hold(lift, settings):
    shop = the_shop(lift, **settings)
    runs = simulated(shop, 120)
    winners = np.array([run.winner[0] for run in runs])
    false = (winners >= 0) & ((winners != (lift > 0)) | (lift == 0))
    assert false.mean() <= 0.05 + 1.5 * np.sqrt(0.05 / len(runs))
    for held in zip(*(shops.holds(shop, run) for run in runs[:60]), strict=True):
        assert np.mean(held) >= 0.9


def test_under_heavy_tails_the_better_arm_gets_most_of_the_traffic():
    shares = [
        run.served[0, 1] / run.served.sum()
        for run in simulated(the_shop(0.2, order_spread=1.5), 60)
    ]
    assert np.mean(shares) > 0.62
    assert min(shares) > 0.06


def test_a_small_lift_that_wins_has_an_interval_that_holds_it():
    shop = the_shop(0.1, goal="decide", coarseness=1 / 256)
    held = [shops.holds(shop, run)[1] for run in simulated(shop, 200) if run.winner[0] == 1]
    assert len(held) > 20
    assert np.mean(held) > 0.8


def test_earning_loses_half_of_what_an_even_split_does_and_still_names_the_winner():
    runs, rng = simulated(the_shop(0.4, coarseness=1 / 256), 200), np.random.default_rng(0)
    theirs = [shops.peer(rng, RATE * np.array([1, 1.4]), np.full(HOURS, 200))[1][0] for _ in runs]
    assert np.mean([run.served[0, 0] for run in runs]) < 0.5 * np.mean(theirs)
    assert np.mean([run.winner[0] == 1 for run in runs]) > 0.8


def test_a_real_experiment_behaves_as_the_simulation_does(hours):
    shop, rng = shops.shop([0.1, 0.16], np.full(60, 40)), Rng.from_seed(0)
    real, fake = [], []
    for seed in range(12):
        for experiment in itertools.islice(hours(shop, seed), 59, None):
            real.append(np.sum(experiment.timeline()["decisions"][0]))
    for _ in range(300):
        advance(shop, run := Run.create(shop), 60, False, rng)
        fake.append(run.served[0, 0])
    logs = np.log(fake)
    assert np.log(real).mean() == pytest.approx(logs.mean(), abs=3 * logs.std() / np.sqrt(12))


def test_the_export_gives_the_same_verdict_and_can_be_evaluated(hours, tmp_path):
    shop = shops.shop([0.1, 0.2], np.full(80, 80), seasons=np.linspace(1.5, 0.5, 80))
    for hour, experiment in enumerate(hours(shop)):
        if hour in (5, 30, 79):
            experiment.export(tmp_path / "log.csv")
            ours, theirs = experiment.report(), sortes.analyze(tmp_path / "log.csv")
            assert str(theirs.winner) == str(ours.winner)
            for row, same in zip(ours.arms, theirs.arms, strict=True):
                assert [*same[1:7], *same[8:]] == pytest.approx(
                    [*row[1:7], *row[8:]], rel=1e-3, abs=1e-6
                )
    assert (ours.winner, ours.advice) == (1, "ship")
    assert ours.arms[1].lift_low < 1 < ours.arms[1].lift_high
    estimate = sortes.evaluate(tmp_path / "log.csv", "always:0").to_dict()["estimates"]["snips"]
    assert estimate["low"] < 0.1 < estimate["high"] < 0.2


def test_intervals_hold_through_the_first_day_of_slow_sales(hours):
    for experiment in itertools.islice(hours(the_shop(delays=6 * TICK)), 24):
        report = experiment.report()
        assert report.winner is None
        assert all(0 <= row.low < RATE < row.high <= 1 for row in report.arms)


def test_a_few_early_sales_do_not_make_a_high_mean(create, clock):
    e = create()
    made = e.decide_many(42_000)
    clock.now += 600
    e.reward_many({decision.id: 1 for decision in made[5000::9000]})
    assert all(row.mean < 0.001 for row in e.report().arms)


def test_a_worse_arm_that_joins_in_a_good_season_is_shown_as_worse(create):
    e, rng = create(arms=["old"], floor=0.5), np.random.default_rng(0)
    for rates in ({"old": 0.2}, {"old": 0.4, "new": 0.32}):
        e.reward_many({d.id: rng.random() < rates[d.arm] for d in e.decide_many(6000)})
        if len(rates) == 1:
            e.add_arm("new")
    report = e.report()
    assert (
        report["new"].successes / report["new"].trials
        > report["old"].successes / report["old"].trials
    )
    assert (report.winner, report.leader.mean) == ("old", max(row.mean for row in report.arms))
    assert report["new"].lift_low < -0.2 < report["new"].lift_high


def test_a_contextual_experiments_intervals_hold(hours):
    rates, segments = np.array([[0.32, 0.24], [0.036, 0.104]]), np.array([0.3, 0.7])
    shop = shops.shop(rates, np.full(40, 100), segments=segments, sends_zeros=True, delays=0)
    for experiment in itertools.islice(hours(shop, agent="linear-thompson"), 39, None):
        for row, truth in zip(experiment.report().arms, segments @ rates, strict=True):
            assert 0 < row.low < truth < row.high < 2.5 * truth


@pytest.mark.parametrize("agent", ["thompson", "beta-thompson"])
def test_lower_is_better_with_minimize(create, agent):
    e, rng, rates = (
        create(minimize=True, agent=agent),
        np.random.default_rng(0),
        {"A": 0.6, "B": 0.2},
    )
    for _ in range(20):
        e.reward_many({d.id: rng.random() < rates[d.arm] for d in e.decide_many(100)})
    report = e.report()
    assert (report.winner, report["B"].lift_high < 0, report["B"].split > 0.93) == ("B", True, True)


def test_the_advice_names_what_stands_in_the_way(create, clock):
    e = create(arms=["A", "B", "C"], floor=0.33)
    e.reward_many(
        {d.id: 1 for d in e.decide_many([{"eligible": ["A", "B"]}] * 200) if d.arm == "B"}
    )
    e.pause_arm("C")
    clock.now += 2 * 86_400
    assert "C is paused, so resume or remove it" in e.report().verdict
    e.remove_arm("C")
    assert "stop and ship B" in e.report().verdict

    fresh = create(name="fresh")
    fresh.reward_many({d.id: 1 for d in fresh.decide_many(200) if d.arm == "B"})
    assert "until the rewards that may still come are in" in fresh.report().verdict


def test_refunds_and_sales_that_replace_a_zero_hold_back_a_lead_that_they_will_undo(
    create, clock, tmp_path
):
    """In each shop the arms earn the same in the end, and a plain count so far shows one ahead."""
    rng = np.random.default_rng(0)
    for name, rates, changes in (
        ("refunds", {"A": 0.2, "B": 0.3}, {"B": (1 / 3, -1, 30)}),
        ("sales", {"A": 0, "B": 0}, {"A": (0.2, 1, 1), "B": (0.2, 1, 30)}),
    ):
        e, queue = create(name=name, goal="decide"), []
        for hour in range(96):
            with e.transaction():
                made = e.decide_many(200)
                sent = {d.id: rng.random() < rates[d.arm] for d in made}
                e.reward_many(sent)
                for d in made:
                    share, value, delay = changes.get(d.arm, (0, 0, 0))
                    if rng.random() < share and sent[d.id] == (value < 0):
                        heapq.heappush(queue, (hour + rng.exponential(delay), d.id, value))
                clock.now += TICK
                while queue and queue[0][0] <= hour + 1:
                    _, id_, value = heapq.heappop(queue)
                    e.add_reward(id=id_, value=value)
            if hour in (47, 71, 95):
                report = e.report()
                assert report.winner is None
                assert report["B"].lift_low < 0 < report["B"].lift_high
        counts = [[row.successes, row.trials - row.successes] for row in report.arms]
        assert stats.chi2_contingency(counts).pvalue < 0.001
        e.export(tmp_path / "log.csv")
        assert sortes.analyze(tmp_path / "log.csv")["B"][9:] == pytest.approx(
            report["B"][9:], rel=1e-3
        )


def test_until_a_window_has_closed_no_sales_can_rule_out_later_ones(create, clock):
    """B's sales trail by half for 20 hours, and then those that were paid on delivery come in."""
    e, rng, on_delivery = create(goal="decide"), np.random.default_rng(0), []
    for hour in range(30):
        sold = [d for d in e.decide_many(400) if rng.random() < 0.2]
        on_delivery.append({d.id for d in sold if d.arm == "B" and rng.random() < 0.5})
        e.reward_many({d.id: 1 for d in sold if d.id not in on_delivery[-1]})
        e.reward_many(dict.fromkeys(on_delivery[hour - 20] if hour >= 20 else (), 1))
        clock.now += TICK
        if hour in (12, 19, 29):
            assert e.report().winner is None
    assert e.report()["A"].successes > 1.3 * e.report()["B"].successes


def test_sales_that_come_after_the_window_hold_back_a_lead_that_they_will_undo(create, clock):
    """The arms sell the same, but half of B's sales come after two to five days."""
    e, rng, queue = create(goal="decide"), np.random.default_rng(0), []
    for hour in range(0, 72, 3):
        for d in e.decide_many(400):
            if rng.random() < 0.15:
                is_late = d.arm == "B" and rng.random() < 0.5
                heapq.heappush(queue, (hour + is_late * rng.uniform(48, 120), d.id))
        clock.now += 3 * TICK
        while queue and queue[0][0] <= hour + 3:
            e.reward(heapq.heappop(queue)[1], 1)
    report = e.report()
    assert 3 < report.extra["late"] < 0.1 * report["B"].successes < 0.07 * report["A"].successes
    assert report.winner is None
    assert report["B"].lift_high > 0
    assert "lengthen the window" in str(report)


@pytest.mark.parametrize(("sent", "winner"), [(0.75, None), (0.95, "A")])
def test_a_slower_page_does_not_win_by_losing_its_measurements(create, clock, sent, winner):
    e, rng = (
        create(rewards="real", minimize=True, goal="decide", window=5),
        np.random.default_rng(0),
    )
    seconds, kept = {"A": 2.0, "B": 2.2}, {"A": 0.95, "B": sent}
    for _ in range(8):
        made = [d for d in e.decide_many(1000) if rng.random() < kept[d.arm]]
        e.reward_many({d.id: seconds[d.arm] * rng.uniform(0.5, 1.5) for d in made})
        clock.now += 10
    report = e.report()
    assert (report.winner, "those rewards were lost" in str(report)) == (winner, True)
    assert report["B"].lift_low < 0.1 < report["B"].lift_high


def test_equal_arms_end_with_no_winner(create):
    report = create(counts={"A": (10**6, 10**5), "B": (10**6, 10**5)}).report()
    assert (report.winner, report.advice) == (None, "stop")

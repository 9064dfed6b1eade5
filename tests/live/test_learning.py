"""The statistics of the defaults, whatever the client reports and however late."""

import heapq
import json
import random

import numpy as np
import pytest

RATES = {"A": 0.3, "B": 0.2}
CLIENTS = {
    "only successes": lambda rng, arm, won: 0 if won else None,
    "only successes, A's later": lambda rng, arm, won: 40 * (arm == "A") if won else None,
    "only successes, spread out": lambda rng, arm, won: rng.expovariate(1 / 15) if won else None,
    "everything, A's later": lambda rng, arm, won: 40 * (arm == "A"),
    "zeros at once, A's successes later": lambda rng, arm, won: 40 * (arm == "A" and won),
    "successes at once, zeros later": lambda rng, arm, won: 0 if won else 5,
    "successes and a few zeros": lambda rng, arm, won: 0 if won or rng.random() < 0.2 else None,
}


def trade(experiment, clock, delay, seconds, each_second):
    """`delay` gives the seconds until a reward is sent, or None for never."""
    rng, queue = random.Random(0), []
    with experiment.transaction():
        for _ in range(seconds):
            for decision in experiment.decide_many(each_second):
                won = rng.random() < RATES[decision.arm]
                if (wait := delay(rng, decision.arm, won)) is not None:
                    heapq.heappush(queue, (clock.now + wait, decision.id, won))
            clock.now += 1
            while queue and queue[0][0] <= clock.now:
                experiment.reward(*heapq.heappop(queue)[1:])
    return experiment.report()


@pytest.mark.parametrize("client", CLIENTS)
def test_estimates_are_right_before_any_window_closes(create, clock, client):
    # With an even split, a third of A's successes are still on their way at the end.
    report = trade(create(floor=0.5), clock, CLIENTS[client], seconds=120, each_second=100)
    for arm, rate in RATES.items():
        error = np.sqrt(rate * (1 - rate) / report[arm].trials)
        assert report[arm].mean == pytest.approx(rate, abs=4 * error)
        assert report[arm].trials > 3000


@pytest.mark.parametrize("client", CLIENTS)
def test_the_better_arm_gets_the_traffic(create, clock, client):
    report = trade(create(), clock, CLIENTS[client], seconds=300, each_second=20)
    assert report["A"].split > 0.9
    assert report["A"].trials > 2 * report["B"].trials


def test_a_plain_loop_learns_at_once(create):
    e, served = create(), []
    for count in range(1, 41):
        decision = e.decide()
        e.reward(decision.id, decision.arm == "B")
        served.append(decision.arm)
        assert sum(row.trials for row in e.report().arms) == count
    assert served[10:].count("B") >= 25


def test_a_hold_up_in_a_full_report_is_not_failure(create, clock):
    e = create(floor=0.5)
    before = trade(e, clock, lambda *_: 0, seconds=10, each_second=50)
    during = trade(e, clock, lambda *_: None, seconds=100, each_second=50)
    assert [row.trials for row in during.arms] == [row.trials for row in before.arms]
    assert during.extra["waiting"] == 5000


@pytest.mark.parametrize("sign", [1, -1])
def test_a_hold_up_is_no_zero_where_no_reward_is_zero(create, clock, sign):
    e, rng = create(rewards="real", floor=0.5), random.Random(0)
    with e.transaction():
        for _ in range(100):
            decision = e.decide()
            clock.now += rng.random()
            e.reward(decision.id, sign * rng.gauss(2000, 100))
            clock.now += 0.01
        before = e.report()
        e.decide_many(100)
    clock.now += 100
    assert [row.mean for row in e.report().arms] == pytest.approx([r.mean for r in before.arms])


def test_rare_failures_count_though_only_successes_are_sent(create, clock, monkeypatch):
    monkeypatch.setitem(RATES, "A", 0.98)
    monkeypatch.setitem(RATES, "B", 0.96)
    report = trade(create(floor=0.5), clock, CLIENTS["only successes, spread out"], 600, 10)
    for arm, rate in RATES.items():
        # The failures of about the last longest delay, a quarter of the run, are still in doubt.
        assert 1 - report[arm].mean == pytest.approx(1 - rate, rel=0.5)


def test_silence_still_counts_against_an_arm_when_the_other_always_pays(create, clock):
    e, served = create(), []
    with e.transaction():
        for _ in range(300):
            decision = e.decide()
            served.append(decision.arm)
            if decision.arm == "A":
                e.reward(decision.id, 1)
            clock.now += 0.01
    # B keeps its floor of 6%, since it may yet pay within the window.
    assert served[50:].count("B") <= 30


def test_forgetting_follows_a_change_and_leaves_an_untried_arm_at_its_prior(create):
    e = create(arms=["A", "B", "C"], half_life=50, counts={"A": (1000, 900)})
    with e.transaction():
        for _ in range(600):
            decision = e.decide(["A", "B"])
            e.reward(decision.id, decision.arm == "B")
    report = e.report()
    assert report["B"].mean > 0.9 > 0.5 > report["A"].mean
    assert (report["C"].trials, report["C"].low, report["C"].high) == (0, 0, 1)


def test_a_seed_fixes_the_draws_and_no_seed_does_not(create):
    seeds = enumerate((1, 1, None, None))
    runs = [[d.arm for d in create(name=str(i), seed=seed).decide_many(64)] for i, seed in seeds]
    assert runs[0] == runs[1]
    assert runs[2] != runs[3]
    same_seed = random.Random(1)
    assert runs[0] != ["AB"[same_seed.random() >= 0.5] for _ in range(64)]


@pytest.mark.parametrize(
    ("rewards", "values"),
    [("binary", [0, 1]), ("unit", [0, 1e-320, 0.3, 1]), ("real", [0, 1e-300, -1e100, 1e100, 5])],
)
@pytest.mark.parametrize("half_life", [None, 1, 30])
def test_no_history_leaves_an_experiment_unable_to_decide(
    create, clock, rewards, values, half_life
):
    rng, silent = random.Random(0), []
    e = create(arms=["A", "B", "C"], rewards=rewards, half_life=half_life, window=50)
    with e.transaction():
        for _ in range(40):
            eligible = rng.sample(["A", "B", "C"], rng.choice([1, 2]))
            silent += e.decide_many([{"eligible": eligible}] * rng.choice([1, 9, 520]))
            clock.now += rng.choice([0, 0.01, 1, 20, -5])
            for _ in range(min(rng.randrange(30), len(silent))):
                decision = silent.pop(rng.choice([-1, rng.randrange(len(silent))]))
                e.reward(decision.id, rng.choice(values))
            report = e.report()
            json.dumps(report.to_dict(), allow_nan=False)
            assert sum(row.split for row in report.arms) == pytest.approx(1)

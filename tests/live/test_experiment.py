"""What an experiment promises, on each database."""

import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

from sortes import Experiment, InputError
from sortes.live.errors import ConflictError, NotFoundError


def trials(experiment):
    return {row.arm: row.trials for row in experiment.report().arms}


def test_a_reward_goes_to_its_decision_once(create, location):
    e = create(location)
    first, _ = e.decide(["A"]), e.decide(["B"])
    assert not e.reward(first.id, 1).repeated
    report = e.report().to_dict()
    assert e.reward(first.id, 1).repeated
    with pytest.raises(ConflictError, match="already has the reward 1"):
        e.reward(first.id, 0)
    assert e.report().to_dict() == report
    assert (report["decisions"], report["rewarded"]) == (2, 1)
    assert trials(e) == {"A": 1, "B": 0}
    assert e.report()["A"].successes == 1


def test_unknown_ids_and_bad_rewards_change_nothing(create, location):
    e, other = create(location), create(location, name="other")
    ours, theirs = e.decide(), other.decide()
    before = e.report().to_dict()
    for id_ in (theirs.id, "2-abc", "1", 1, None, "", "9" * 99 + "-a", "0" + ours.id):
        with pytest.raises(NotFoundError):
            e.reward(id_, 1)
    for value in (2, 0.5, math.nan, "yes", None, [1]):
        with pytest.raises(InputError, match="must be 0 or 1"):
            e.reward(ours.id, value)
    assert e.report().to_dict() == before


def test_a_closed_window_is_one_zero_until_a_late_reward_replaces_it(create, location, clock):
    e = create(location, window="1m")
    decision = e.decide(["A"])
    clock.now += 59
    assert trials(e) == {"A": 0, "B": 0}
    for _ in range(2):
        clock.now += 2
        assert trials(e) == trials(Experiment.open(location, "banner")) == {"A": 1, "B": 0}
        assert e.report()["A"].successes == 0
    assert e.reward(decision.id, 1).late
    report = e.report()
    assert (report["A"].trials, report["A"].successes) == (1, 1)
    assert (report.extra["late"], report.extra["expired"]) == (1, 0)
    assert "after the window" in str(report)


def test_the_floor_shows_in_the_propensities_and_the_draws(create, location):
    counts = {"A": (10**6, 10**6), "B": (10**6, 0), "C": (10**6, 0)}
    e = create(location, ["A", "B", "C"], floor=0.05, counts=counts)
    shares = {"A": 0.9, "B": 0.05, "C": 0.05}
    made = e.decide_many(2000)
    assert {d.arm: d.propensity for d in made} == pytest.approx(shares)
    assert {row.arm: row.split for row in e.report().arms} == pytest.approx(shares)
    served = Counter(d.arm for d in made)
    assert stats.chisquare([served[arm] for arm in shares], [1800, 100, 100]).pvalue > 1e-3
    narrowed = e.decide_many([{"eligible": ["A", "C"]}] * 200)
    assert {d.arm: d.propensity for d in narrowed} == pytest.approx({"A": 0.95, "C": 0.05})


def test_propensities_follow_the_posterior_and_eligibility(create, location):
    e = create(location, ["A", "B", "C"], agent="beta-thompson")
    first = e.decide(["A", "B", "A"])
    assert first.propensity == pytest.approx(0.5)
    for decision in (first, e.decide(["B" if first.arm == "A" else "A"])):
        e.reward(decision.id, decision.arm == "A")
    made = e.decide_many([{"eligible": ["A", "B"]}] * 60)
    assert {d.arm: d.propensity for d in made} == pytest.approx({"A": 5 / 6, "B": 1 / 6})
    assert e.decide(["B"])[1:] == ("B", 1)


def test_a_unit_keeps_its_arm_and_is_counted_once(create, location):
    e = create(location)
    first = e.decide(unit=7)
    other = Experiment.open(location, "banner")
    assert {e.decide(unit="7"), other.decide(unit=7), *e.decide_many([{"unit": 7}] * 9)} == {first}
    assert len(set(e.decide_many([{"unit": "new"}] * 9))) == 1
    assert e.report().extra["decisions"] == 2
    e.pause_arm(first.arm)
    meanwhile = other.decide(unit=7)
    assert meanwhile.arm != first.arm
    assert e.decide(unit=7) == meanwhile
    e.resume_arm(first.arm)
    assert e.decide(unit=7) == first


def test_a_retry_gets_the_same_decision(create, location):
    e = create(location)
    first, batch = e.decide(["A"], key="order 1"), e.decide_many(5, key="order 1")
    e.pause_arm("A")
    other = Experiment.open(location, "banner")
    assert other.decide(iter(["A"]), key="order 1") == first
    assert other.decide_many(5, key="order 1") == batch
    assert len(set(e.decide_many([{"key": 2}] * 3))) == 1
    for changed in ({"unit": 1}, {"eligible": ["B"]}):
        with pytest.raises(ConflictError):
            e.decide(key="order 1", **changed)
    assert e.report().extra["decisions"] == 7


def test_a_batch_is_stored_whole_or_not_at_all(create, location):
    e = create(location)
    with pytest.raises(InputError, match="unknown arm 'Z'"):
        e.decide_many([{"unit": 1}, {"eligible": ["Z"]}])
    a, b = e.decide_many(2)
    with pytest.raises(ConflictError):
        e.reward_many([(a.id, 1), (b.id, 1), (b.id, 0)])
    assert [r.repeated for r in e.reward_many([(a.id, 0), (a.id, 0)])] == [False, True]
    extra = Experiment.open(location, "banner").report().extra
    assert (extra["decisions"], extra["rewarded"]) == (2, 1)


def test_a_transaction_that_raises_leaves_no_trace(create, location):
    e = create(location)
    before = e.report().to_dict()
    with pytest.raises(InputError), e.transaction():
        lost = e.decide()
        e.reward(lost.id, 1)
        e.add_arm("C")
        e.reward(lost.id, 0)
    assert e.report().to_dict() == before
    e.decide()
    with pytest.raises(NotFoundError):
        e.reward(lost.id, 1)


def test_arms_change_in_flight_for_every_process(create, location):
    e, other = create(location, floor=0.3), Experiment.open(location, "banner")
    pending = other.decide(["B"])
    e.add_arm("C")
    e.remove_arm("B")
    e.pause_arm("A")
    assert {d[1:] for d in other.decide_many(20)} == {("C", 1)}
    assert {row.arm: row.split for row in other.report().arms} == {"A": 0, "C": 1}
    other.reward(pending.id, 1)
    for refused, cause in (
        (lambda: e.remove_arm("C"), "at least one arm"),
        (lambda: e.add_arm("A"), "already an arm"),
        (lambda: e.resume_arm("B"), "has been removed"),
        (lambda: e.decide(["A", "B"]), "none of the eligible arms"),
    ):
        with pytest.raises(InputError, match=cause):
            refused()
    e.add_arm("B")
    e.resume_arm("A")
    assert trials(other) == {"A": 0, "B": 1, "C": 0}
    with pytest.raises(InputError, match="more than all the traffic"):
        e.add_arm("D")


def test_threads_and_connections_count_each_write_once(create, location):
    handles = [create(location), Experiment.open(location, "banner")] * 2

    def work(e):
        made = [e.decide(key=key) for key in range(25)]
        return made, sum(not e.reward(d.id, 1).repeated for d in made)

    with ThreadPoolExecutor(4) as pool:
        made, recorded = zip(*pool.map(work, handles), strict=True)
    assert all(decisions == made[0] for decisions in made)
    assert sum(recorded) == 25
    assert handles[0].report().to_dict() == handles[1].report().to_dict()
    assert trials(handles[0]) == Counter(d.arm for d in made[0]) | Counter(A=0, B=0)


@pytest.mark.parametrize("half_life", [None, 20])
def test_the_summary_equals_a_plain_pass_over_the_log(create, location, clock, half_life):
    """Through snapshots, merged cohorts, rescaled weights, a new arm and shuffled rewards."""
    rng = np.random.default_rng(1)
    e = create(location, rewards="real", window=500, half_life=half_life, floor=0.2)
    made, rewards = [], {}
    for step in range(3):
        with e.transaction():
            for _ in range(300):
                clock.now += rng.exponential()
                made.append(e.decide())
            for i in rng.permutation(len(made))[:250]:
                e.reward(made[i].id, rewards.setdefault(made[i].id, rng.normal(2000, 300)))
        if step == 0:
            e.add_arm("C")
    reopened = Experiment.open(location, "banner")
    assert reopened.timeline() == e.timeline()
    assert trials(reopened) == pytest.approx(trials(e))

    clock.now += 501
    ages = np.arange(len(made))[::-1]
    for row in reopened.report().arms:
        weights = 0.5 ** (ages / (half_life or np.inf)) * [d.arm == row.arm for d in made]
        values = np.array([rewards.get(d.id, 0) for d in made])
        n, mean = weights.sum(), np.average(values, weights=weights)
        assert row.trials == pytest.approx(n)
        assert row.low < mean < row.high
    timeline = e.timeline()
    assert np.sum(timeline["decisions"]) == len(made)
    assert np.sum(timeline["reward"]) == pytest.approx(sum(rewards.values()))


def test_names_are_checked_on_opening_and_creating(create, location):
    create(location, arms=[7, "x"])
    with pytest.raises(NotFoundError, match="did you mean 'banner'"):
        Experiment.open(location, "baner")
    with pytest.raises(ConflictError):
        create(location)
    assert Experiment.names(location) == ["banner"]
    assert Experiment.open(location, "banner").decide(["7"]).arm == 7

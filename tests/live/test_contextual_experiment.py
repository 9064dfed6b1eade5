import random

import numpy as np
import polars as pl
import pytest

import sortes
from sortes import Experiment, InputError
from sortes.interfaces import contextual

AGENT = "linear-thompson"
BEST = {"phone": "A", "desk": "B"}


def visits(rng, count):
    return [
        {"context": {"device": rng.choice(list(BEST)), "age": rng.random()}} for _ in range(count)
    ]


def shares_of_the_best(experiment):
    asked = [{"context": {"age": 0.5, "device": device}} for device in BEST]
    pairs = zip(experiment.decide_many(asked), BEST.values(), strict=True)
    return [d.propensity if d.arm == best else 1 - d.propensity for d, best in pairs]


def test_it_learns_from_late_successes_alone_and_survives_a_restart(create, location, clock):
    e, rng, due = create(location, agent=AGENT), random.Random(0), [{}, {}, {}]
    for _ in range(30):
        asked = visits(rng, 30)
        made = zip(e.decide_many(asked), asked, strict=True)
        rates = {d.id: 0.6 if d.arm == BEST[a["context"]["device"]] else 0.1 for d, a in made}
        due.append({id_: 1 for id_, rate in rates.items() if rng.random() < rate})
        clock.now += 1
        e.reward_many(due.pop(0))
    reopened = Experiment.open(location, "banner")
    for experiment in (e, reopened):
        assert min(shares_of_the_best(experiment)) > 0.89  # The rest explores.
    clock.now += 10**6
    for experiment in (e, reopened):
        assert sum(row.trials for row in experiment.report().arms) == 904


def test_a_reward_for_a_zero_already_taught_is_not_an_extra_trial(create, clock):
    e, rng = create(agent=AGENT, arms=["A"], window=1), random.Random(0)
    early = e.decide_many(visits(rng, 10))
    clock.now += 2
    assert e.report()["A"].trials == 10
    e.reward_many({d.id: 1 for d in early[:4]})
    e.decide_many(visits(rng, 10))
    clock.now += 2
    assert e.report()["A"].trials == 20


def test_the_first_context_binds_every_process(create, location):
    e, other = create(location, agent=AGENT), Experiment.open(location, "banner")
    assert other.report().extra["decisions"] == 0
    for context in ({"a": object()}, "text", {"a": "\ud800"}):
        with pytest.raises(InputError):
            e.decide(context=context)
    e.reward(e.decide(context=np.array([1.0, 2.0])).id, 1)
    for context in ([1], [1, np.inf], [0] * 10**5):
        with pytest.raises(InputError):
            other.decide(context=context)
    assert other.report().to_dict() == e.report().to_dict()


def test_a_data_frame_of_one_row_is_a_context(create):
    e, context = create(agent=AGENT), {"device": "📱", "age": 0.5}
    assert e.decide(context=pl.DataFrame([context]), key=1) == e.decide(context=context, key=1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"agent": "logistic-thompson", "rewards": "real"}, "from 0 to 1"),
        ({"agent": "linucb", "half_life": 100}, "cannot forget"),
        ({"agent": AGENT, "counts": {"A": (10, 1)}}, "counts"),
        ({"counts": {"A": (10**15, 1)}}, "trials"),
    ],
)
def test_settings_that_would_fail_later_are_refused_at_once(create, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        create(**settings)
    assert not list(tmp_path.iterdir())


def test_an_arm_that_the_model_has_no_room_for_is_refused(create, monkeypatch):
    e = create(agent=AGENT)
    e.decide(context=[1.0]), e.decide(context=[1.0])
    monkeypatch.setattr(contextual, "_MAX_BYTES", 0)
    with pytest.raises(InputError, match="would need"):
        e.add_arm("C")
    assert e.decide(context=[1.0]).arm in "AB"


def test_arms_and_floors_change_with_contexts_too(create, tmp_path):
    e, rng = create(agent=AGENT, floor=0.2), random.Random(0)
    e.reward_many({d.id: d.arm == "A" for d in e.decide_many(visits(rng, 200))})
    assert {d.arm: d.propensity for d in e.decide_many(visits(rng, 40))} == pytest.approx(
        {"A": 0.8, "B": 0.2}
    )
    e.add_arm("C")
    e.remove_arm("A")
    assert {d.arm for d in e.decide_many(visits(rng, 40))} == {"B", "C"}
    report = e.report()
    assert [row.arm for row in report.arms] == ["B", "C"]
    assert sum(row.split for row in report.arms) == pytest.approx(1)
    e.export(tmp_path / "log.csv")
    features = ["context_age", "context_device"]
    found = sortes.evaluate(tmp_path / "log.csv", "always:A", features=features).to_dict()
    # A's decisions that still wait count by their probability of paying, which is just under 1.
    assert found["estimates"]["snips"]["value"] == pytest.approx(1, abs=0.01)

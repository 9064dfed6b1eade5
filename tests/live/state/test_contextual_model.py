"""What the contextual model is taught, and the contexts that an experiment takes."""

import csv
import random

import pytest
from scipy import sparse

from sortes import Experiment
from sortes.live.state.contextual_model import ContextualModel

AGENT = "linear-thompson"
BEST = {"phone": "A", "desk": "B"}


def play(e, pay, rounds=10):
    rng = random.Random(0)
    for _ in range(rounds):
        devices = rng.choices(list(BEST), k=40)
        made = e.decide_many({"context": {"device": device}} for device in devices)
        with e.transaction():
            for decision, device in zip(made, devices, strict=True):
                pay(decision.id, decision.arm == BEST[device])


def favourites(e):
    made = {device: e.decide_many([{"context": {"device": device}}] * 30) for device in BEST}
    return {device: max("AB", key=[d.arm for d in made[device]].count) for device in BEST}


def test_a_request_without_a_context_settles_nothing(create, location):
    e = create(location, agent=AGENT)
    e.reward(e.decide().id, 1), e.decide(context={})
    assert not e.report().extra["settings"]["contextual"]
    play(e, e.reward)
    for experiment in (e, Experiment.open(location, "banner")):
        assert experiment.decide().arm in "AB"
        assert favourites(experiment) == BEST
        assert experiment.report().extra["settings"]["contextual"]


def test_others_write_while_a_model_is_learned_anew(create, location, monkeypatch):
    e, teach = create(location, agent=AGENT), ContextualModel._teach
    other, learned = Experiment.open(location, "banner"), []
    play(e, e.reward, rounds=2)
    made = e.decide_many([{"context": {"device": "desk"}, "unit": unit} for unit in range(2)])
    other.erase(0)

    def teach_beside_a_writer(model, batch):
        if not learned:
            other.reward(made[1].id, 1)  # Inside the write lock, this would be refused.
        learned.extend(lesson.decision for lesson in batch if lesson.reward)
        teach(model, batch)

    monkeypatch.setattr(ContextualModel, "_teach", teach_beside_a_writer)
    e.decide(context={"device": "desk"}), e.report(), e.decide(context={"device": "desk"})
    assert learned.count(82) == 1


def test_a_sparse_row_is_the_same_context_as_its_list(create):
    e, row = create(agent=AGENT), [0.0, 2.5, 0.0]
    assert e.decide(context=sparse.csr_array([row]), key=1) == e.decide(context=row, key=1)


def test_a_new_or_missing_feature_fails_no_decision_and_is_learned_and_exported(create, tmp_path):
    e = create(agent=AGENT)
    other = Experiment.open(tmp_path / "shop.db", "banner")
    e.reward(e.decide(context={"age": 30}).id, 1)
    # Neither process has learned this feature when the other gives it another type.
    odd = [e.decide(context={"size": 1.5}), other.decide(context={"size": "large", "age": None})]
    e.reward_many({decision.id: 0 for decision in odd})
    play(e, e.reward)
    assert favourites(e) == favourites(other) == BEST
    rows = list(csv.DictReader("".join(e.csv()).splitlines()))
    assert [rows[0][f"context_{name}"] for name in ("age", "size", "device")] == ["30", "", ""]
    assert rows[-1]["context_device"] == "desk"


@pytest.mark.parametrize("buyers", [0.3, 1])
def test_it_follows_each_total_and_not_the_first_order(create, buyers):
    e = create(agent=AGENT, rewards="real", floor=0.2)
    rng, later = random.Random(1), []

    def pay(id_, is_best):
        while len(later) > 60:
            e.add_reward(**later.pop(0))
        if rng.random() < buyers:
            first, *others = (3, 3, 3) if is_best else (8, -4)
            e.add_reward(id=id_, value=first)
            later.extend({"id": id_, "value": value} for value in others)
        else:
            e.reward(id_, 0)

    play(e, pay, rounds=30)
    assert favourites(e) == BEST


@pytest.mark.parametrize("rewards", ["binary", "real"])
def test_it_can_minimize(create, rewards):
    e = create(agent=AGENT, rewards=rewards, minimize=True)
    play(e, lambda id_, is_best: e.reward(id_, not is_best))
    assert favourites(e) == BEST


def test_refunds_count_against_an_arm_of_binary_rewards(create):
    e = create(agent=AGENT, floor=0.2)
    rng = random.Random(1)
    for _ in range(10):
        with e.transaction():
            for decision in e.decide_many([{"context": {"device": "phone"}}] * 40):
                e.reward(decision.id, decision.arm == "A" or rng.random() < 0.5)
                if decision.arm == "A" and rng.random() < 0.9:
                    e.add_reward(id=decision.id, value=-1)
    assert favourites(e)["phone"] == "B"

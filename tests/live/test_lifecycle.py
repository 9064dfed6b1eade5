"""An experiment from start to end: added rewards, changes, erasure, the end and deletion."""

import csv
import json
import random
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sortes import Experiment, InputError, analyze
from sortes.live.creation import new_config
from sortes.live.errors import ConflictError, NotFoundError
from sortes.live.storage import schema


def rows_of(experiment):
    return list(csv.DictReader("".join(experiment.csv()).splitlines()))


def everything_stored(location):
    """The text of every table, and on SQLite every byte of its files."""
    with closing(schema.open_database(location)) as database:
        tables = ("experiments", "decisions", "rewards", "snapshots")
        rows = repr([database.run(f"SELECT * FROM sortes_{table}") for table in tables])
    files = location.parent.glob("shop.db*") if isinstance(location, Path) else []
    return b"".join([rows.encode(), *(file.read_bytes() for file in files)])


def test_orders_add_up_and_each_key_counts_once(create, location):
    e, other = create(location, rewards="real"), Experiment.open(location, "banner")
    decision = e.decide(unit="user 7")
    e.reward(decision.id, 0.1)
    assert e.add_reward(unit="user 7", value=0.2, key="order 2") == (decision.id, 0.3, False)
    assert other.add_reward(id=decision.id, value=0.2, key="order 2") == (decision.id, 0.3, True)
    assert other.reward(decision.id, 0.1).repeated
    assert other.add_reward(unit="user 7", value=-0.3, key="refund").total == 0
    assert [e.add_reward(unit="user 7", value=5).total for _ in range(2)] == [5, 10]
    e.decide(unit="user 8")
    before = rows_of(e)
    for arguments, error, cause in (
        ({"unit": "user 7", "value": -0.2, "key": "order 2"}, ConflictError, "key of its own"),
        (
            {"unit": "user 8", "value": 0.2, "key": "order 2"},
            ConflictError,
            "another value or unit",
        ),
        ({"unit": "user 9", "value": 1}, NotFoundError, "'user 9'"),
        ({"value": 1}, InputError, "either unit= or id="),
        ({"unit": "user 7", "id": decision.id, "value": 1}, InputError, "either unit= or id="),
        ({"unit": "user 7", "value": float("nan")}, InputError, "finite"),
    ):
        with pytest.raises(error, match=cause):
            e.add_reward(**arguments)
    with pytest.raises(ConflictError, match="use add_reward"):
        e.reward(decision.id, 3)
    assert rows_of(other) == before
    assert (before[0]["reward"], e.report().extra["rewarded"]) == ("10", 1)


def test_a_total_must_be_a_reward_of_the_experiments_kind(create):
    e = create()
    e.decide(unit=1)
    assert e.add_reward(unit=1, value=1).total == 1
    with pytest.raises(InputError, match=r"total 2.*rewards='real'"):
        e.add_reward(unit=1, value=1)
    assert e.add_reward(unit=1, value=-1).total == 0


def test_a_units_orders_stay_with_its_first_arm_until_that_is_removed(create):
    e = create(rewards="real")
    first = e.decide(unit=1)
    e.add_reward(unit=1, value=10, key="a")
    e.pause_arm(first.arm)
    second = e.decide(unit=1)
    assert e.add_reward(unit=1, value=4) == (first.id, 14, False)
    e.remove_arm(first.arm)
    assert e.add_reward(unit=1, value=10, key="a") == (first.id, 14, True)
    assert e.add_reward(unit=1, value=5) == (second.id, 5, False)
    assert e.add_reward(unit=1, value=-10) == (first.id, 4, False)
    assert e.add_reward(unit=1, value=-1) == (second.id, 4, False)


@pytest.mark.parametrize("sent_by", ["unit", "id", "reward"])
def test_a_pause_does_not_hand_an_arms_returning_customers_to_the_others(
    create, location, clock, tmp_path, sent_by
):
    """Each unit buys on one of its three visits, and so earns exactly 1 for its first arm."""
    e = create(location, rewards="real", floor=0.5, window=10)
    for visit in range(3):
        with e.transaction():
            made = e.decide_many({"unit": unit} for unit in range(300))
            for unit in range(visit, 300, 3):
                if sent_by == "reward":
                    assert e.reward(made[unit].id, 1).id == made[unit].id
                else:
                    e.add_reward(value=1, **{sent_by: unit if sent_by == "unit" else made[unit].id})
        e.resume_arm("A") if visit else e.pause_arm("A")
    clock.now += 1000
    e.export(tmp_path / "log.csv")
    reports = e.report(), Experiment.open(location, "banner").report()
    for report in (*reports, analyze(tmp_path / "log.csv")):
        assert [row.mean for row in report.arms] == pytest.approx([1, 1])
        assert sum(row.trials for row in report.arms) == 300
    assert e.report().extra["stand_ins"] == e.report()["A"].trials


def test_a_stand_in_keeps_a_reward_that_its_trial_cannot_take(create):
    e = create()
    first = e.decide(["A"], unit=1, context={"x": 1})
    e.reward(first.id, 0)
    second = e.decide(["B"], unit=1, context={"x": 1})
    assert [e.reward(second.id, 1).repeated for _ in range(2)] == [False, True]
    assert [(row["status"], row["reward"]) for row in rows_of(e)] == [
        ("rewarded", "0"),
        ("stand-in", "1"),
    ]
    assert [(row.trials, row.successes) for row in e.report().arms] == [(1, 0), (0, 0)]
    e.remove_arm("A")
    e.add_arm("C")
    e.reward(e.decide(["C"], unit=1, context={"x": 1}).id, 1)
    assert e.report()["C"].successes == 1


def test_a_reward_is_not_taken_for_a_retry_of_an_order_of_the_same_value(create):
    e = create(rewards="real")
    decision = e.decide()
    e.add_reward(id=decision.id, value=20, key="order 2")
    with pytest.raises(ConflictError, match="add_reward"):
        e.reward(decision.id, 20)


def test_the_report_is_that_of_each_units_total(create, location, clock):
    """However the totals came about, and through snapshots and other processes."""
    pieces, whole = (create(location, name=name, rewards="real", floor=0.5) for name in "ab")
    units, rng, totals = [{"unit": unit} for unit in range(300)], random.Random(0), Counter()
    made = pieces.decide_many(units), whole.decide_many(units)
    assert [d.arm for d in made[0]] == [d.arm for d in made[1]]
    follower = Experiment.open(location, "a")
    for _ in range(3):
        with pieces.transaction():
            for _ in range(150):
                unit, value = rng.randrange(200), rng.choice([5, 20, 80, -5])
                value = max(value, -totals[unit])
                totals[unit] += value
                pieces.add_reward(unit=unit, value=value)
        follower.report()
    whole.reward_many({made[1][unit].id: total for unit, total in totals.items()})
    clock.now += 10**5
    expected = [(row.trials, row.mean, row.low, row.high) for row in whole.report().arms]
    for e in (pieces, follower, Experiment.open(location, "a")):
        found = [(row.trials, row.mean, row.low, row.high) for row in e.report().arms]
        assert found == [pytest.approx(row, rel=1e-6) for row in expected]
        assert [row["reward"] for row in rows_of(e)] == [row["reward"] for row in rows_of(whole)]


def test_an_export_under_way_ignores_later_additions(create):
    e = create(rewards="real")
    e.reward(e.decide(unit=1).id, 5)
    chunks = e.csv()
    e.add_reward(unit=1, value=1), e.add_reward(unit=1, value=1)
    assert [row["reward"] for row in csv.DictReader("".join(chunks).splitlines())] == ["5"]


def test_an_ended_experiment_serves_one_arm_and_its_report_is_frozen(create, location, clock):
    e, other = create(location, ["A", "B", "C"]), Experiment.open(location, "banner")
    made = e.decide_many([{"unit": unit} for unit in range(60)])
    e.reward_many({d.id: 1 for d in made[:10]})
    with pytest.raises(InputError, match=r"no winner yet.*winner="):
        e.end()
    e.end(winner="B")
    frozen = e.report().to_dict()
    assert frozen["ended"] == {"arm": "B", "time": clock.now}
    assert [row["split"] for row in frozen["arms"]] == [0, 1, 0]

    clock.now += 10**6
    later = other.decide_many([{"unit": unit, "context": [1]} for unit in range(600)])
    assert {d.arm for d in later} == {"B"}
    assert {d.propensity for d in later[60:]} == {1}
    assert [other.decide(eligible).arm for eligible in (["C", "A"], ["C"])] == ["A", "C"]
    other.reward_many({made[20].id: 1, later[-1].id: 1})
    other.end("B"), other.end(), other.erase(3)
    for change in (
        lambda: e.end("A"),
        lambda: e.add_arm("D"),
        lambda: e.pause_arm("A"),
        lambda: e.configure(floor=0.1),
    ):
        with pytest.raises(ConflictError, match="has ended with 'B'"):
            change()
    assert Experiment.open(location, "banner").report().to_dict() == frozen
    with closing(schema.open_database(location)) as database:
        database.run("DELETE FROM sortes_snapshots")
    for reader in (e, other, Experiment.open(location, "banner")):
        assert reader.report().to_dict() == frozen
    rows = rows_of(e)
    assert Counter(row["reward"] for row in rows)["1"] == 10
    assert [row["id"] for row in rows if row["after_end"] == "1"] == [made[20].id, later[-1].id]
    assert {row["status"] for row in rows[60:]} == {"uncounted"}


def test_ending_takes_the_reports_winner_by_default(create):
    e = create(floor=0.5)
    for _ in range(10):
        e.reward_many({d.id: d.arm == "B" for d in e.decide_many(50)})
    e.end()
    assert (e.decide().arm, e.report().winner) == ("B", "B")


def test_deleting_leaves_nothing_and_frees_the_name(create, location):
    kept, e = create(location, name="kept"), create(location, ["old arm"])
    kept.decide()
    e.reward_many({d.id: 1 for d in e.decide_many([{"unit": f"gone {i}"} for i in range(600)])})
    Experiment.delete(location, "banner")
    create(location, name="takes its id")
    assert b"gone" not in everything_stored(location)
    for call in (e.decide, e.report, lambda: Experiment.delete(location, "banner")):
        with pytest.raises(NotFoundError, match="unknown experiment"):
            call()
    create(location, ["new arm"])
    assert e.decide().arm == "new arm"
    assert [x.report().extra["decisions"] for x in (e, kept)] == [1, 1]


def test_an_erased_unit_is_nowhere_and_its_counts_stay(create, location, clock):
    e = create(location, agent="linear-thompson", rewards="real")
    other = Experiment.open(location, "banner")

    def visit(experiment, count):
        asked = [{"unit": random.random().hex(), "context": {"town": "Rome"}} for _ in range(count)]
        experiment.reward_many({d.id: 1 for d in experiment.decide_many(asked)})

    visit(e, 100)
    e.decide(unit="SECRET-id", context={"town": "SECRET-town"}, key="SECRET-key")
    e.add_reward(unit="SECRET-id", value=7, key="SECRET-order")
    visit(other, 300), visit(other, 300)
    with closing(schema.open_database(location)) as database:
        assert "SECRET-town" in database.run("SELECT model FROM sortes_snapshots")[0][0]
    before = e.report().to_dict()

    with pytest.raises(InputError, match="a unit or a list"):
        e.erase({"unit": "SECRET-id"})
    assert [e.erase("SECRET-id"), e.erase(["SECRET-id", "nobody"])] == [1, 0]
    assert b"SECRET" not in everything_stored(location)
    assert e.report().to_dict() == other.report().to_dict() == before
    visit(other, 600), visit(other, 600)  # It must not bring back what its own model held.
    assert b"SECRET" not in everything_stored(location)
    row = rows_of(e)[100]
    assert (row["unit"], row["context_town"], row["reward"]) == ("", "", "7")
    with pytest.raises(NotFoundError):
        e.add_reward(unit="SECRET-id", value=1)


def test_an_erasure_in_a_transaction_clears_the_file_once_it_is_stored(create, tmp_path):
    e = create()
    e.decide(unit="SECRET")
    with pytest.raises(ZeroDivisionError), e.transaction():
        e.erase("SECRET") / 0
    assert rows_of(e)[0]["unit"] == "SECRET"
    with e.transaction():
        e.erase("SECRET")
    assert b"SECRET" not in everything_stored(tmp_path / "shop.db")


def test_the_floor_and_the_window_can_be_changed(create, location, clock):
    e, other = create(location, window="1h"), Experiment.open(location, "banner")
    made = []
    for _ in range(600):
        clock.now += 10
        with e.transaction():
            made.append(e.decide())
    e.reward(made[0].id, 1)
    for window, expired, late in (("1h", 239, 1), ("10m", 539, 1), ("1d", 0, 0), ("30m", 419, 1)):
        other.configure(window=window)
        for reader in (e, other, Experiment.open(location, "banner")):
            extra = reader.report().extra
            assert (extra["expired"], extra["late"]) == (pytest.approx(expired, rel=0.1), late)
    other.configure(floor=0.5)
    assert {d.propensity for d in e.decide_many(20)} == {0.5}
    for changes, cause in (({"floor": 0.6, "window": 5}, "all the traffic"), ({}, "floor= or")):
        with pytest.raises(InputError, match=cause):
            e.configure(**changes)
    assert e.report().extra["settings"]["window"] == 1800


def test_an_arm_keeps_its_own_share_however_it_does(create, location):
    e = create(location, ["A", "B", "C"], shares={"A": 0.1})
    for best in "BA":
        for _ in range(5):
            made = e.decide_many(100)
            assert {d.propensity for d in made if d.arm == "A"} == {0.1}
            e.reward_many({d.id: d.arm == best for d in made})
    assert e.decide(["A"]).propensity == 1
    with pytest.raises(InputError, match="must leave traffic"):
        e.set_share("B", 0.9)
    with pytest.raises(InputError, match=r"at most 0\.45"):
        e.configure(floor=0.46)
    Experiment.open(location, "banner").set_share("A", None)
    assert e.report()["A"].split != 0.1


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(st.data())
def test_any_allocation_keeps_the_shares_and_the_floor(data):
    shares = data.draw(st.dictionaries(st.integers(0, 3), st.floats(0.01, 0.2), max_size=3))
    config = new_config(4, shares=shares, floor=data.draw(st.floats(0, 0.2)))
    indexes = sorted(data.draw(st.sets(st.integers(0, 3), min_size=1)))
    weights = [data.draw(st.sampled_from([0, 1e-9, 0.3, 1])) for _ in indexes]
    allocation = dict(zip(indexes, config.constrain(indexes, weights), strict=True))
    assert sum(allocation.values()) == pytest.approx(1)
    if free := set(indexes) - set(shares):
        assert all(allocation[arm] == shares[arm] for arm in set(indexes) - free)
        assert all(allocation[arm] >= config.floor - 1e-12 for arm in free)


def test_exist_ok_opens_the_same_experiment_and_no_other(create, location, caplog):
    e = create(location, exist_ok=True, control="B")
    e.decide(), e.add_arm("C"), e.configure(floor=0.1)
    assert create(location, exist_ok=True, control="B").report().extra["decisions"] == 1
    assert "keeps its floor of 0.1" in caplog.text
    for different, cause in (
        ({"arms": ["B", "Z"]}, "no arm 'Z'"),
        ({"control": "B", "rewards": "real"}, "kind of rewards is 'binary', not 'real'"),
        ({}, "control is 'B', not 'A'"),
    ):
        with pytest.raises(ConflictError, match=cause):
            create(location, exist_ok=True, **different)


def test_the_commands(cli, tmp_path):
    store = tmp_path / "shop.db"

    def run(command, *arguments, code=0):
        done = cli("experiment", command, store, "basket", *arguments)
        assert done.code == code, done.err
        return done.out + done.err

    settings = "--arms", "A,B", "--rewards", "real", "--control", "B", "--goal", "decide"
    for _ in range(2):
        run("create", *settings, "--minimize", "--share", "A=0.2", "--exist-ok")
    with Experiment.open(store, "basket") as e:
        e.decide(unit="user 7")
    for value, key, total in (("19.5", "a", "19.5"), ("19.5", "a", "19.5"), ("-4", "b", "15.5")):
        assert f"total {total}." in run(
            "add-reward", "--unit", "user 7", "--value", value, "--key", key
        )
    run("configure", "--floor", "0.1", "--window", "2h")
    report = json.loads(run("show", "--json"))
    chosen = {"floor": 0.1, "window": 7200, "goal": "decide", "minimize": True, "control": "B"}
    assert chosen.items() <= report["settings"].items()
    assert report["arms"][0]["split"] == 0.2
    run("set-share", "A", "auto")
    assert "--unit or --id" in run("add-reward", "--value", "1", code=2)
    assert "--floor must be" in run("configure", "--floor", "2", code=2)
    assert "--winner" in run("end", code=2)
    assert "only A is served" in run("end", "--winner", "A")
    assert "erased: 1" in run("erase", "--unit", "user 7", "--unit", "nobody")
    assert "user 7" not in run("export")
    run("delete")
    assert Experiment.names(store) == []

"""What a process holds in memory follows the store: through restores, bad clocks and locks."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from sortes import Experiment, InputError
from sortes.live.errors import StoreError
from sortes.live.state import contextual_model
from sortes.live.storage import schema
from sortes.live.storage.store import Store

TABLES = ("sortes_experiments", "sortes_decisions", "sortes_rewards", "sortes_snapshots")


def back_up(location):
    """Gives the function that restores the store to how it is now."""
    with closing(schema.open_database(location)) as database:
        for table in TABLES:
            database.run(f"CREATE TABLE old_{table} AS SELECT * FROM {table}")

    def restore():
        with closing(schema.open_database(location)) as database, database.transaction():
            for table in TABLES:
                database.run(f"DELETE FROM {table}")
                database.run(f"INSERT INTO {table} SELECT * FROM old_{table}")

    return restore


def from_the_rows_alone(location):
    with closing(schema.open_database(location)) as database:
        database.run("DELETE FROM sortes_snapshots")
    return Experiment.open(location, "banner").report()


def pay(e, arm, count):
    e.reward_many({d.id: d.arm == arm for d in e.decide_many(count)})


def figures(report):
    rows = [(row.arm, row.trials, pytest.approx(row.mean)) for row in report.arms]
    return rows, report.winner, report.extra["decisions"], report.extra["rewarded"]


@pytest.mark.parametrize("written_since", [100, 400, 700], ids=["fewer", "as many", "more"])
def test_reports_follow_a_restored_backup(create, location, clock, written_since):
    idle, busy = create(location, floor=0.5), Experiment.open(location, "banner")
    pay(idle, "B", 20)
    restore = back_up(location)
    pay(idle, "A", 400)
    restore()
    pay(busy, "B", written_since)
    pay(idle, "B", 300)  # This writes a snapshot.
    found = [figures(e.report()) for e in (idle, busy, Experiment.open(location, "banner"))]
    report = from_the_rows_alone(location)
    assert found == [figures(report)] * 3
    assert report["A"].mean < 0.05 < 0.95 < report["B"].mean


def test_a_restore_is_noticed_where_only_rewards_or_arms_differ(create, location, clock):
    idle, busy = create(location, floor=0.5), Experiment.open(location, "banner")
    made = idle.decide_many(100)
    restore = back_up(location)
    idle.reward_many({d.id: d.arm == "A" for d in made})
    restore()
    busy.reward_many({d.id: d.arm == "B" for d in made})
    assert figures(idle.report()) == figures(busy.report())
    idle.end("A")
    restore()
    busy.configure(floor=0)
    busy.add_arm("C")
    assert [row.arm for row in idle.report().arms] == ["A", "B", "C"]
    assert idle.report().extra["ended"] is None


def test_a_backup_that_is_moved_into_place_gets_the_writes(create, tmp_path):
    e, path = create(), tmp_path / "shop.db"
    e.decide()
    with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(tmp_path / "b")) as copy:
        live.backup(copy)
    e.decide_many(5)
    for file in tmp_path.glob("shop.db*"):
        file.unlink()
    shutil.move(tmp_path / "b", path)
    decision = e.decide()
    assert decision.id.startswith("2-")
    assert not Experiment.open(path, "banner").reward(decision.id, 1).repeated


@pytest.mark.parametrize("error", [8 * 3600, -8 * 3600], ids=["fast", "slow"])
def test_time_recovers_with_the_clock(create, tmp_path, clock, error):
    e = create(window="1m")
    e.decide_many(10)
    with Experiment.open(tmp_path / "shop.db", "banner", clock=lambda: clock.now + error) as off:
        off.reward(off.decide().id, 1)
    clock.now += 30
    e.decide_many(10)
    for seconds, expired in ((0, 0), (35, 10), (30, 20)):
        clock.now += seconds
        for reader in (e, Experiment.open(tmp_path / "shop.db", "banner")):
            assert reader.report().extra["expired"] == expired


@pytest.mark.parametrize("reading", [1.8e12, float("nan"), "noon", None])
def test_a_clock_must_give_unix_seconds(create, reading):
    with pytest.raises(InputError, match="Unix seconds"):
        create(clock=lambda: reading).decide()


def test_a_snapshot_that_fails_fails_no_decision(create, location, monkeypatch):
    e = create(location)
    monkeypatch.setattr(Store, "put_snapshot", lambda store, _: store.database.run("SELECT x"))
    e.decide_many(600)
    assert e.decide().id.startswith("601-")


def saved_model(path):
    with closing(schema.open_database(path)) as database:
        return database.run("SELECT model FROM sortes_snapshots")[0][0]


def test_a_large_model_is_left_out_of_snapshots(create, tmp_path):
    e = create(agent="linear-thompson")
    contexts = np.random.default_rng(0).normal(size=(400, 768)).round(2)
    made = e.decide_many({"context": context} for context in contexts)
    e.decide(context=contexts[0])
    e.reward_many({d.id: 1 for d in made})
    assert json.loads(saved_model(tmp_path / "shop.db"))["lessons"] == 0
    e.decide(context=contexts[0])
    with closing(schema.open_database(tmp_path / "shop.db")) as database:
        database.run("DELETE FROM sortes_snapshots")
    e.decide_many(2000)
    assert saved_model(tmp_path / "shop.db") is None


def test_a_model_with_no_snapshot_learns_from_the_latest_decisions(create, tmp_path, monkeypatch):
    e, path = create(agent="linear-thompson", floor=0.5), tmp_path / "shop.db"
    for best, count in (("A", 300), ("A", 300), ("B", 200)):
        made = e.decide_many([{"context": {"device": "phone"}}] * count)
        e.reward_many({d.id: d.arm == best for d in made})
    e.configure(floor=0)
    assert json.loads(saved_model(path))

    def favourite():
        made = Experiment.open(path, "banner").decide_many([{"context": {"device": "phone"}}] * 20)
        return max("AB", key=[d.arm for d in made].count)

    monkeypatch.setattr(contextual_model, "MAX_RELEARNED_DECISIONS", 200)
    assert favourite() == "A"
    monkeypatch.setattr(Store, "saved_model", lambda _: "damaged")
    assert favourite() == "B"


def test_a_call_that_would_wait_for_its_own_thread_is_refused_at_once(create, location):
    a, again, b = create(location), Experiment.open(location, "banner"), create(location, name="b")
    shut_out = [again, b] if isinstance(location, Path) else [again]
    with a.transaction():
        a.decide()
        for other in shut_out:
            assert other.report().extra["decisions"] == 0
            with pytest.raises(InputError, match="inside another object's transaction"):
                other.decide()
        if b not in shut_out:
            b.decide()
    assert again.decide().id.startswith("2-")


def test_a_writer_waits_its_turn_and_its_object_can_read_meanwhile(create, location):
    holder, e, made = create(location), Experiment.open(location, "banner"), []
    waiter = threading.Thread(target=lambda: made.append(e.decide()))
    with holder.transaction():
        holder.decide()
        waiter.start()
        waiter.join(0.3)
        assert (e.report().extra["decisions"], made) == (0, [])
    waiter.join()
    assert made[0].id.startswith("2-")


def test_too_old_a_sqlite_is_named(create, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.22.0")
    with pytest.raises(StoreError, match=r"needs SQLite 3\.25 or newer.*3\.22\.0"):
        create()


def test_a_users_own_file_keeps_its_rows_and_gets_a_write_ahead_log(create, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as theirs:
        theirs.executescript("CREATE TABLE orders (id); INSERT INTO orders VALUES (7)")
        create().erase("nobody")
        assert theirs.execute("SELECT * FROM orders").fetchall() == [(7,)]
        assert theirs.execute("PRAGMA journal_mode").fetchall() == [("wal",)]

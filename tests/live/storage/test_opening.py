"""Opening and creating stores, and refusing what cannot be one."""

import json
import multiprocessing
import os
import random
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.script import ScriptDirectory

from sortes import Experiment, InputError, SortesError
from sortes.live.storage import migrations, schema


def sql(location, statement, **values):
    with closing(schema.open_database(location)) as database:
        return database.run(statement, **values)


def test_a_mistyped_path_makes_no_store(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        Experiment.open(tmp_path / "shpo.db", "banner")
    assert not list(tmp_path.iterdir())


def test_other_files_are_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as theirs:
        theirs.execute("CREATE TABLE orders (id)")
    (tmp_path / "notes.txt").write_text("not a database\n" * 99)
    (tmp_path / "empty.db").touch()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in before:
        with pytest.raises(InputError, match=path.name):
            Experiment.open(path, "banner")
    with pytest.raises(InputError, match="not a database"):
        Experiment.create(tmp_path / "notes.txt", "banner", ["A"])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_any_file_name_works(create, tmp_path):
    path = tmp_path / "a b?mode=memory#%41é.db"
    create(path).decide()
    assert Experiment.open(path, "banner").report().extra["decisions"] == 1
    assert path.exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"arms": []}, "at least one"),
        ({"arms": "AB"}, "list of names"),
        ({"arms": [1, "1"]}, "twice"),
        ({"arms": ["A", ""]}, "name must be text"),
        ({"arms": ["A", "\ud800"]}, "name must be text"),
        ({"arms": 10**9}, "1,000"),
        ({"name": "a/b"}, "URL"),
        ({"name": None}, "name must be text"),
        ({"rewards": "bianry"}, "did you mean"),
        ({"window": 0}, "window"),
        ({"window": "soon"}, "30m"),
        ({"floor": 0.6}, "more than all the traffic"),
        ({"half_life": -1}, "half_life"),
        ({"counts": {"A": (1, 2)}}, "successes"),
        ({"counts": {"A": 3}}, "trials, successes"),
        ({"counts": {"Z": (2, 1)}}, "unknown arm"),
        ({"agent": "psrl"}, "not a bandit agent"),
        ({"agent": "mine.py:Mine"}, "unknown agent"),
        ({"agent": "beta-thompson", "rewards": "real"}, "needs rewards in"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_make_no_store(create, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        create(**settings)
    assert not list(tmp_path.iterdir())


def test_a_url_never_shows_its_password(postgres, monkeypatch):
    absent = postgres.url.replace("@", ":hunter2@").removesuffix("postgres") + "absent"
    for url in (absent, absent.replace("postgresql", "mysql"), "postgresql://u:hunter2@h:port/d"):
        with pytest.raises(SortesError) as refusal:
            Experiment.open(url, "banner")
        assert "hunter2" not in str(refusal.value)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(ImportError, match=r"pip install '.\[postgres\]'"):
        Experiment.open(postgres.url, "banner")


def test_the_version_is_that_of_the_last_migration():
    assert ScriptDirectory(migrations.__path__[0]).get_heads() == [str(schema.VERSION)]


def test_a_newer_store_is_refused(create, location):
    create(location)
    sql(location, "UPDATE sortes_version SET version_num = '99'")
    with pytest.raises(InputError, match="upgrade Sortes"):
        Experiment.open(location, "banner")


def test_many_may_create_at_once(create, location):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: create(location, name=name), "abcd"))
    assert Experiment.names(location) == list("abcd")


def test_opening_reads_only_the_log_since_the_snapshot(create, location, clock):
    e = create(location)
    e.reward_many({d.id: d.arm == "A" for d in e.decide_many(600)})
    e.decide()
    report = e.report().to_dict()
    ((state,),) = sql(location, "SELECT state FROM sortes_snapshots")
    other_version = json.dumps(json.loads(state) | {"version": 0, "aggregates": None})
    for unusable in (other_version, state[:100]):
        sql(location, "UPDATE sortes_snapshots SET state = :state", state=unusable)
        assert Experiment.open(location, "banner").report().to_dict() == report
    sql(location, "UPDATE sortes_snapshots SET state = :state", state=state)
    sql(location, "DELETE FROM sortes_decisions WHERE number <= 600")
    assert Experiment.open(location, "banner").report().to_dict() == report


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ("experiments SET design = '{}'", "design"),
        ("experiments SET design = replace(design, '86400.0', 'NaN')", "design"),
        ("experiments SET decisions = 100000000000000000", "log"),
        ("experiments SET rewards = 'x'", "log"),
        ("decisions SET arm = 7", "log"),
        ("decisions SET reward = NULL", "log"),
        ("decisions SET eligible = ''", "log"),
        ("rewards SET decision = 7", "log"),
    ],
)
def test_damaged_rows_are_named(create, tmp_path, change, part):
    e = create()
    e.reward(e.decide().id, 1)
    sql(tmp_path / "shop.db", f"UPDATE sortes_{change}")
    with pytest.raises(SortesError, match=f"banner's {part} is damaged"):
        list(Experiment.open(tmp_path / "shop.db", "banner").csv())


def test_a_file_with_damaged_bytes_is_read_or_refused(create, tmp_path):
    with create() as e:
        e.reward_many({d.id: 1 for d in e.decide_many(300)})
    sound, rng, refused = (tmp_path / "shop.db").read_bytes(), random.Random(0), 0
    for attempt in range(60):
        data = bytearray(sound)
        for index in rng.sample(range(len(data)), 10):
            data[index] = rng.randrange(256)
        (tmp_path / f"{attempt}.db").write_bytes(data)
        try:
            with Experiment.open(tmp_path / f"{attempt}.db", "banner") as e:
                e.report(), list(e.csv())
        except SortesError:
            refused += 1
    assert 0 < refused < 60


def test_a_stored_agent_cannot_run_a_file(create, tmp_path):
    create()
    marker, script = tmp_path / "ran", tmp_path / "mine.py"
    script.write_text(f"open({str(marker)!r}, 'w')")
    change = "UPDATE sortes_experiments SET design = replace(design, 'thompson', :script)"
    sql(tmp_path / "shop.db", change, script=str(script))
    with pytest.raises(InputError, match="unknown agent"):
        Experiment.open(tmp_path / "shop.db", "banner").decide()
    assert not marker.exists()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_outlive_their_parents_connection(create, location):
    e, fork = create(location), multiprocessing.get_context("fork")
    e.decide()
    step = fork.Barrier(4, timeout=120)

    def work():
        e.decide()
        step.wait()
        step.wait()
        for _ in range(10):
            e.decide()

    workers = [fork.Process(target=work, daemon=True) for _ in range(3)]
    for worker in workers:
        worker.start()
    step.wait()
    e.close()
    step.wait()
    for worker in workers:
        worker.join(120)
    assert Experiment.open(location, "banner").report().extra["decisions"] == 34


def test_no_call_reads_more_as_the_log_grows(create):
    e, work = create(), []

    def steps_of_sqlite(unit):
        connection = e._database.cursor().connection
        work.clear()
        connection.set_progress_handler(lambda: work.append(1), 1)
        e.reward(e.decide(unit=unit, key=unit).id, 1)
        e.report()
        connection.set_progress_handler(None, 1)
        return len(work)

    e.decide()
    at_first = steps_of_sqlite("first")
    e.reward_many({d.id: 0 for d in e.decide_many([{"unit": i, "key": i} for i in range(2000)])})
    assert 0 < steps_of_sqlite("last") < 2 * at_first

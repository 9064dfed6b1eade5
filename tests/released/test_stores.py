"""The stores of experiments that a release wrote migrate whole, on each database, and go on.

A folder holds experiments.db, or experiments.sql from pg_dump, and in store-NAME.csv what 0.2.0
exported of each experiment once every window had closed.
"""

import csv
import json
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from sortes import Experiment
from sortes.live.errors import StoreError
from sortes.live.storage import schema
from tests.live.servers import postgres  # noqa: F401

STORES = sorted(
    file for kind in ("db", "sql") for file in Path(__file__).parent.rglob(f"experiments.{kind}")
)


@pytest.fixture(params=STORES, ids=lambda file: "/".join(file.parts[-2:]))
def written(request):
    return request.param


@pytest.fixture
def store(written, request, tmp_path):
    if written.suffix == ".db":
        return shutil.copy(written, tmp_path)
    server = request.getfixturevalue("postgres")
    url = server.url_of(server.new_database())
    with pytest.importorskip("psycopg").connect(url) as connection:
        connection.execute(written.read_text(encoding="utf-8"))
    return url


def test_every_row_is_kept_and_counted(written, store):
    exports = sorted(written.parent.glob("store-*.csv"))
    assert Experiment.names(store) == [file.stem.removeprefix("store-") for file in exports]
    for file in exports:
        before = list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))
        with Experiment.open(store, file.stem.removeprefix("store-"), clock=lambda: 4e9) as e:
            after = list(csv.DictReader("".join(e.csv()).splitlines()))
            report, timeline = e.report().to_dict(), e.timeline()
        assert [{column: row[column] for column in before[0]} for row in after] == before
        statuses = Counter(row["status"] for row in before)
        assert (report["decisions"], report["late"]) == (len(before), statuses["late"])
        assert report["rewarded"] == statuses["rewarded"] + statuses["late"]
        assert report["settings"]["contextual"] == any("context" in name for name in before[0])
        for arm, rewards in zip(timeline["arms"], timeline["reward"], strict=True):
            total = sum(float(row["reward"]) for row in before if row["arm"] == str(arm))
            assert sum(rewards) == pytest.approx(total)
        json.dumps(report, allow_nan=False)


def test_the_experiments_go_on(store):
    with Experiment.open(store, "banner") as banner, Experiment.open(store, "offer") as offer:
        decisions = banner.report().extra["decisions"]
        retried = banner.decide(key="request 1", eligible=["B"])
        assert (retried.arm, banner.report().extra["decisions"]) == ("B", decisions)
        decision = banner.decide(unit="new user")
        assert banner.add_reward(unit="new user", value=1, key="order").id == decision.id
        with Experiment.open(store, "banner") as other:
            assert other.reward(decision.id, 1).repeated
        made = offer.decide_many([{"context": {"device": "phone"}}] * 100)
        assert Counter(decision.arm for decision in made)["A"] > 75
    Experiment.create(store, "new", 2).close()


def test_a_writer_of_an_older_release_is_stopped(store):
    """Its rewards would miss the log of rewards. This is the statement that it begins with."""
    with closing(schema.open_database(store)) as database, pytest.raises(StoreError):
        database.run("SELECT revision, decisions, rewarded FROM sortes_experiments")


def test_a_migration_that_fails_leaves_the_store_as_it_was(store):
    with closing(schema.database_at(store)) as database:
        database.run("CREATE TABLE sortes_rewards (theirs INTEGER)")
        with pytest.raises(StoreError, match=r"could not be migrated.*sortes_rewards"):
            Experiment.names(store)
        assert database.run("SELECT rewarded FROM sortes_experiments")
        database.run("DROP TABLE sortes_rewards")
    assert "banner" in Experiment.names(store)

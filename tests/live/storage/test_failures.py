"""Real servers under load, killed, out of disk or cut off: what was acknowledged stays, once."""

import csv
import multiprocessing
import os
import random
import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import pytest

from sortes import Experiment
from sortes.live.storage.database import Database
from sortes.live.storage.schema import open_database

BANNER = "/experiments/banner"


class Load:
    """Clients that decide and reward, and retry each request until it is acknowledged."""

    def __init__(self, *servers):
        self.servers, self.acknowledged, self.failures = list(servers), [], 0
        self._stop, self._give_up = threading.Event(), time.monotonic() + 300

    @contextmanager
    def running(self, clients=4):
        with ThreadPoolExecutor(clients) as pool:
            working = [pool.submit(self._client, number) for number in range(clients)]
            try:
                yield self
            except BaseException:
                self._give_up = 0
                raise
            finally:
                self._stop.set()
            for client in working:
                client.result()

    def wait_for(self, successes=0, failures=0):
        successes, failures = successes + len(self.acknowledged), failures + self.failures
        while len(self.acknowledged) < successes or self.failures < failures:
            assert time.monotonic() < self._give_up
            time.sleep(0.005)

    def check(self, location):
        with Experiment.open(location, "banner") as e:
            rows, timeline = list(csv.DictReader("".join(e.csv()).splitlines())), e.timeline()
            decisions = e.report().extra["decisions"]
        stored = [(row["id"], row["arm"], int(row["reward"]), row["unit"]) for row in rows]
        assert sorted(stored) == sorted(self.acknowledged)
        assert decisions == len(stored)
        for arm, totals in zip(timeline["arms"], timeline["reward"], strict=True):
            assert sum(totals) == sum(total for _, chosen, total, _ in stored if chosen == arm)
        for server in self.servers:
            served = server.http.get(f"{BANNER}/status").json()
            assert served["report"]["rewarded"] == len(stored)
            assert {s["arm"]: s["reward"] for s in served["charts"]["series"]} == dict(
                zip(timeline["arms"], timeline["reward"], strict=True)
            )

    def _client(self, number):
        rng = random.Random(number)
        while not self._stop.is_set():
            unit, total = f"{number} {rng.random()}", rng.randrange(2)
            made = self._send(rng, "POST", "/decisions", {"unit": unit, "key": unit})
            self._send(rng, "PUT", f"/decisions/{made['id']}/reward", {"reward": total})
            for value in rng.choice([(), (20,), (20, -5)]):
                order = {"unit": unit, "value": value, "key": f"{unit} {value}"}
                total += value
                assert self._send(rng, "POST", "/rewards/add", order)["total"] == total
            if rng.random() < 0.05:
                self._send(rng, "POST", "/erase", {"unit": unit})
                self._send(rng, "PATCH", "", {"floor": rng.random() / 2})
                unit = ""
            self.acknowledged.append((made["id"], made["arm"], total, unit))

    def _send(self, rng, method, path, body):
        while time.monotonic() < self._give_up:
            try:
                answer = rng.choice(self.servers).http.request(method, f"{BANNER}{path}", json=body)
                if answer.status_code != 503:
                    return answer.raise_for_status().json()
            except httpx.TransportError:
                pass
            self.failures += 1
            time.sleep(0.1)
        raise TimeoutError


def test_two_servers_agree_though_they_are_killed_at_random(create, location, start_server):
    create(location, rewards="real")
    rng = random.Random(0)
    with Load(start_server(location), start_server(location)).running() as load:
        for victim in (0, 1):
            load.wait_for(successes=rng.randrange(30, 60))
            load.servers[victim].process.kill()
            load.servers[victim] = start_server(location)
        load.wait_for(successes=20)
    assert load.failures
    load.check(location)
    frozen = load.servers[0].http.post(f"{BANNER}/end", json={"winner": "B"}).json()
    load.servers[0].process.kill()
    assert load.servers[1].http.post(f"{BANNER}/decisions").json()["arm"] == "B"
    assert Experiment.open(location, "banner").report().to_dict() == frozen


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    "write",
    [
        lambda e, _: e.add_reward(unit=1, value=5, key="order"),
        lambda e, _: e.erase(1),
        lambda e, _: e.end("B"),
        lambda e, _: e.configure(floor=0.1, window=5),
        lambda _, location: Experiment.delete(location, "banner"),
    ],
    ids=["add_reward", "erase", "end", "configure", "delete"],
)
def test_a_write_that_is_killed_before_its_commit_leaves_no_trace(create, location, write):
    e = create(location, rewards="real", agent="linear-thompson")
    e.reward(e.decide(unit=1, context={"a": 1}).id, 1)

    def tables():
        with closing(open_database(location)) as database:
            names = ("experiments", "decisions", "rewards", "snapshots")
            return [database.run(f"SELECT * FROM sortes_{name}") for name in names]

    def die_at_the_commit():
        run = Database.run
        Database.run = lambda self, sql, **values: (
            os.kill(os.getpid(), signal.SIGKILL) if sql == "COMMIT" else run(self, sql, **values)
        )
        write(e, location)

    before, child = tables(), multiprocessing.get_context("fork").Process(target=die_at_the_commit)
    child.start(), child.join(120)
    assert (child.exitcode, tables()) == (-signal.SIGKILL, before)
    write(e, location)
    assert tables() != before


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_refuses_writes_until_there_is_room(create, tmp_path, start_server):
    create(rewards="real").close()
    server, limit = start_server(tmp_path / "shop.db"), resource.RLIMIT_FSIZE
    with Load(server).running() as load:
        load.wait_for(successes=5)
        before = resource.prlimit(server.process.pid, limit)
        for size in (60_000, 10_000):
            resource.prlimit(server.process.pid, limit, (size, before[1]))
            load.wait_for(failures=12)
        resource.prlimit(server.process.pid, limit, before)
        load.wait_for(successes=20)
    load.check(tmp_path / "shop.db")


def test_a_crash_of_postgres_is_survived(create, postgres, start_server):
    location = postgres.new_location()
    idle, server = create(location, rewards="real"), start_server(location)
    with Load(server).running() as load:
        load.wait_for(successes=30)
        postgres.crash()
        try:
            load.wait_for(failures=4)
            assert server.http.get("/health").status_code == 503
            assert "sortes_store_up 0" in server.http.get("/metrics").text
        finally:
            postgres.start()
        load.wait_for(successes=30)
    load.check(location)
    assert idle.decide().id.startswith(f"{len(load.acknowledged) + 1}-")

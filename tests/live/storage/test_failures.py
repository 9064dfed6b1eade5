"""Real servers under load, killed, out of disk or cut off: what was acknowledged stays, once."""

import csv
import random
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from sortes import Experiment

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
            rows, report = csv.DictReader("".join(e.csv()).splitlines()), e.report().to_dict()
            stored = [(row["id"], row["arm"], int(row["reward"])) for row in rows]
        assert sorted(stored) == sorted(self.acknowledged)
        for row in report["arms"]:
            rewards = [reward for _, arm, reward in stored if arm == row["arm"]]
            assert row["trials"] == len(rewards)
            assert row["mean"] == pytest.approx((sum(rewards) + 1) / (len(rewards) + 2))
        for server in self.servers:
            assert server.http.get(BANNER).json() == report

    def _client(self, number):
        rng = random.Random(number)
        while not self._stop.is_set():
            made = self._send(rng, "POST", "decisions", {"key": f"{number} {rng.random()}"})
            reward = rng.randrange(2)
            self._send(rng, "PUT", f"decisions/{made['id']}/reward", {"reward": reward})
            self.acknowledged.append((made["id"], made["arm"], reward))

    def _send(self, rng, method, path, body):
        while time.monotonic() < self._give_up:
            try:
                answer = rng.choice(self.servers).http.request(
                    method, f"{BANNER}/{path}", json=body
                )
                if answer.status_code != 503:
                    return answer.raise_for_status().json()
            except httpx.TransportError:
                pass
            self.failures += 1
            time.sleep(0.1)
        raise TimeoutError


def test_two_servers_agree_though_they_are_killed_at_random(create, location, start_server):
    create(location)
    rng = random.Random(0)
    with Load(start_server(location), start_server(location)).running() as load:
        for victim in (0, 1):
            load.wait_for(successes=rng.randrange(50, 100))
            load.servers[victim].process.kill()
            load.servers[victim] = start_server(location)
        load.wait_for(successes=20)
    assert load.failures
    load.check(location)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_refuses_writes_until_there_is_room(create, tmp_path, start_server):
    create().close()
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
    idle, server = create(location), start_server(location)
    with Load(server).running() as load:
        load.wait_for(successes=50)
        postgres.crash()
        try:
            load.wait_for(failures=4)
            assert server.http.get("/health").status_code == 503
            assert "sortes_store_up 0" in server.http.get("/metrics").text
        finally:
            postgres.start()
        load.wait_for(successes=50)
    load.check(location)
    assert idle.decide().id.startswith(f"{len(load.acknowledged) + 1}-")

"""Live experiments in SQLite, as their log grows: from Python, the command line and HTTP."""

import http.client
import itertools
import json
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy as np

import sortes
from benchmarks.cases.agents import SEED
from benchmarks.cases.case import MOST_CALLS, Case, calls, command, series

STORE, NAME, BATCH = "shop.db", "banner", 20


def with_history(decisions):
    """An experiment with this many decisions rewarded, and the ids of enough that still wait."""
    experiment = sortes.Experiment.create(STORE, NAME, list("ABCDEFGH"), seed=SEED)
    random = np.random.default_rng(SEED)
    for _ in range(10):
        batch = experiment.decide_many(decisions // 10)
        experiment.reward_many({made.id: int(random.random() < 0.1) for made in batch})
    return experiment, (made.id for made in experiment.decide_many(MOST_CALLS * (BATCH + 2)))


def new_names():
    return (f"name{number}" for number in itertools.count())


@series("decisions", 100, 10_000)
def experiment(decisions):
    (live, waiting), names = with_history(decisions), new_names()
    table = {
        "create": lambda: sortes.Experiment.create(STORE, next(names), 8).close(),
        "open, report": opened_report,
        "names": lambda: sortes.Experiment.names(STORE),
        "decide": live.decide,
        "reward": lambda: live.reward(next(waiting), 0),
        f"decide_many({BATCH})": lambda: live.decide_many(BATCH),
        f"reward_many({BATCH})": lambda: live.reward_many({next(waiting): 0 for _ in range(BATCH)}),
        "report": live.report,
        "timeline": live.timeline,
        "export": lambda: live.export("log.csv"),
        "add_arm, remove_arm": lambda: (live.add_arm("Z"), live.remove_arm("Z")),
        "pause_arm, resume_arm": lambda: (live.pause_arm("A"), live.resume_arm("A")),
        "add_reward": lambda: live.add_reward(id=next(waiting), value=0, key=next(names)),
        "set_share": lambda: live.set_share("A", None),
        "configure": lambda: live.configure(window="2d"),
        "decide for a unit, erase": lambda: (live.decide(unit=7), live.erase(7)),
        "create, end, delete": create_end_and_delete,
    }
    with live:
        yield from calls("Experiment.", table)
    yield command("experiment create", f"{STORE} new{{call}} --arms A,B")
    yield command("experiment list", STORE)
    yield command("experiment show", f"{STORE} {NAME}")
    yield command("experiment export", f"{STORE} {NAME} log.csv")
    yield command("experiment add-reward", f"{STORE} {NAME} --id {next(waiting)} --value 0")
    yield command("experiment erase", f"{STORE} {NAME} --unit 7")
    # The other commands that change an experiment take the same path.
    yield command("experiment add-arm", f"{STORE} {NAME} new{{call}}")


@series("arms", 2, 20)
def shop(arms):
    """Returning customers who each may see half the arms, with repeat orders and refunds."""
    random, now, units = np.random.default_rng(SEED), [0.0], itertools.count()
    live = sortes.Experiment.create(
        STORE, NAME, arms, rewards="real", seed=SEED, clock=lambda: now[0]
    )

    def eligible():
        return random.choice(arms, arms // 2 + 1, replace=False).tolist()

    with live:
        for hour in range(1, 11):
            now[0] += 3600
            with live.transaction():
                live.decide_many({"unit": next(units), "eligible": eligible()} for _ in range(200))
                for unit in random.integers(200 * hour, size=50):
                    live.add_reward(unit=unit, value=random.choice([20, 50, -20]))
        table = {
            "decide(eligible, unit)": lambda: live.decide(eligible(), unit=next(units)),
            "add_reward(unit)": lambda: live.add_reward(unit=7, value=1),
            "report, with refunds": live.report,
        }
        yield from calls("Experiment.", table)


@series("arms", 2, 3)
def forecast(arms):
    rates = np.linspace(0.02, 0.04, arms).tolist()
    yield Case("`forecast`", lambda: sortes.forecast(rates))
    yield command("forecast", " ".join(map(str, rates)))


def create_end_and_delete():
    with sortes.Experiment.create(STORE, "brief", 8) as brief:
        brief.end(0)
    sortes.Experiment.delete(STORE, "brief")


def opened_report():
    with sortes.Experiment.open(STORE, NAME) as live:
        return live.report()


@contextmanager
def serving():
    """The process of a server on a free local port, and a connection to it."""
    words = [Path(sys.executable).with_name("sortes"), "serve", STORE, "--port", "0"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            ports = (re.search(r"Serving on .*:(\d+)", line) for line in server.stderr)
            port = int(next(filter(None, ports))[1])
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                yield server, connection
        finally:
            server.kill()


def send(connection, method, path, body=None):
    text = None if body is None else json.dumps(body)
    connection.request(method, path, text, {"Content-Type": "application/json"})
    response = connection.getresponse()
    answer = response.read()
    if response.status >= 300:
        raise RuntimeError(f"{method} {path}: {response.status} {answer}")


@series("decisions", 100, 10_000)
def service(decisions):
    live, waiting = with_history(decisions)
    live.close()
    names, one = new_names(), f"/experiments/{NAME}"
    statuses = itertools.cycle(["paused", "active"])
    with serving() as (server, connection):
        get, post, put, patch, delete = (
            partial(send, connection, verb) for verb in ("GET", "POST", "PUT", "PATCH", "DELETE")
        )
        table = {
            "POST …/decisions": lambda: post(f"{one}/decisions", {}),
            "PUT …/reward": lambda: put(f"{one}/decisions/{next(waiting)}/reward", {"reward": 0}),
            f"POST …/decisions/batch ({BATCH})": lambda: post(
                f"{one}/decisions/batch", {"requests": [{}] * BATCH}
            ),
            f"POST …/rewards ({BATCH})": lambda: post(
                f"{one}/rewards",
                {"rewards": [{"id": next(waiting), "reward": 0} for _ in range(BATCH)]},
            ),
            "POST …/rewards/add": lambda: post(
                f"{one}/rewards/add", {"id": next(waiting), "value": 0, "key": next(names)}
            ),
            "GET /experiments/NAME": partial(get, one),
            **{f"GET …/{end}": partial(get, f"{one}/{end}") for end in ("status", "export")},
            **{
                f"GET /{page}": partial(get, f"/{page}")
                for page in ("", "experiments", "health", "metrics", "openapi.json", "docs")
            },
            "PATCH /experiments/NAME": partial(patch, one, {"window": "2d"}),
            "POST …/erase": partial(post, f"{one}/erase", {"unit": 7}),
            "POST /experiments, POST …/end, DELETE": lambda: (
                post("/experiments", {"name": "brief", "arms": ["A", "B"]}),
                post("/experiments/brief/end", {"winner": "A"}),
                delete("/experiments/brief"),
            ),
            "PATCH …/arms/ARM": lambda: patch(f"{one}/arms/A", {"status": next(statuses)}),
            "POST …/arms, DELETE …/arms/ARM": lambda: (
                post(f"{one}/arms", {"arm": "Z"}),
                delete(f"{one}/arms/Z"),
            ),
            "GET /status": partial(get, "/status"),
            "POST /experiments": lambda: post(
                "/experiments", {"name": next(names), "arms": ["A", "B"]}
            ),
        }
        for case in calls("", table):
            yield case._replace(status=Path(f"/proc/{server.pid}/status"))
    yield Case("`sortes serve`, to its first decision", first_decision, status=Path("status"))


def first_decision():
    with serving() as (server, connection):
        send(connection, "POST", f"/experiments/{NAME}/decisions", {})
        Path("status").write_text(Path(f"/proc/{server.pid}/status").read_text())

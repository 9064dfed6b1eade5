"""PostgreSQL as it is really run: behind a pooler, with odd defaults, or not yet started."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sortes import Experiment, InputError
from sortes.live.errors import StoreError
from sortes.live.service import app
from tests.live.servers import free_port

psycopg = pytest.importorskip("psycopg")


def what_other_clients_see(url):
    """The settings and prepared statements on each of the pool's two connections."""
    with psycopg.connect(url) as one, psycopg.connect(url) as other:
        return [
            connection.execute(query).fetchall()
            for connection in (one, other)
            for query in ("SHOW ALL", "SELECT name FROM pg_prepared_statements")
        ]


def test_pgbouncer_in_transaction_mode_serves_us_and_others_unchanged(create, postgres):
    with postgres.pooled(postgres.new_database()) as url:
        before = what_other_clients_see(url)
        handles = [create(url), *(Experiment.open(url, "banner") for _ in range(3))]

        def work(e):
            for _ in range(25):
                e.reward(e.decide().id, 1)
            e.reward_many({d.id: 0 for d in e.decide_many(20)})
            return len("".join(e.csv()).splitlines())

        with ThreadPoolExecutor(4) as pool:
            assert max(pool.map(work, handles)) == 1 + 180
        assert handles[0].report().extra["rewarded"] == 180
        assert what_other_clients_see(url) == before


def test_a_reward_is_read_back_exactly_whatever_the_servers_digits(create, postgres):
    database = postgres.new_database()
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {database} SET extra_float_digits = 0")
    e = create(postgres.url_of(database), rewards="real")
    decision = e.decide()
    assert [e.reward(decision.id, 1 / 3).repeated for _ in range(2)] == [False, True]
    assert f",{1 / 3!r}," in "".join(e.csv())


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_of_another_encoding_keeps_text_whole(create, postgres, encoding):
    url = postgres.url_of(postgres.new_database(f"ENCODING '{encoding}'"))
    e = create(url, ["thé", "café"], name="l'été 100%:x")
    assert e.decide(unit="Zoë") == Experiment.open(url, "l'été 100%:x").decide(unit="Zoë")
    assert Experiment.names(url) == ["l'été 100%:x"]
    if encoding == "LATIN1":
        # A refusal, since a client would retry a failure of the store for ever.
        with pytest.raises(InputError, match=r"encoding.*cannot hold"):
            e.decide(unit="山田")


def test_a_url_may_list_several_hosts(create, postgres):
    hosts = f"127.0.0.1:{free_port()},127.0.0.1:{postgres.port}"
    url = f"postgres://sortes@{hosts}/{postgres.new_database()}?target_session_attrs=read-write"
    assert create(url).decide().arm in "AB"


def test_serve_waits_for_a_server_that_is_still_starting(create, postgres, caplog, monkeypatch):
    location = postgres.new_location()
    create(location)
    postgres.crash()
    starting = threading.Timer(1, postgres.start)
    try:
        with monkeypatch.context() as patch, pytest.raises(StoreError, match="refused"):
            patch.setattr(app, "STARTUP_TIMEOUT", 0)
            app.serve(location, "127.0.0.1", 0, None, None)
    finally:
        starting.start()
    served = []
    monkeypatch.setattr(app.uvicorn.Server, "run", lambda *_: served.append(True))
    with caplog.at_level(logging.WARNING):
        app.serve(location, "127.0.0.1", 0, None, None)
    starting.join()
    assert served
    assert "Waiting up to 60 seconds" in caplog.text
    with pytest.raises(StoreError, match='"absent" does not exist'):
        app.serve(postgres.url_of("absent"), "127.0.0.1", 0, None, None)

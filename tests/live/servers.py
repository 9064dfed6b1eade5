"""Throw-away servers on loopback, as fixtures: PostgreSQL, PgBouncer and the service."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest


def wait_for_line(process, log, pattern):
    for _ in range(6000):
        if found := re.search(pattern, log.read_text()):
            return found
        assert process.poll() is None, log.read_text()
        time.sleep(0.05)
    pytest.fail("the server did not start")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """A throw-away server on loopback."""

    def __init__(self, binaries, folder):
        self._binaries, self._folder = binaries, folder
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self.port = free_port()
        self._run("initdb", "--no-sync", "-A", "trust", "-U", "sortes", "-E", "UTF8", "--no-locale")
        self.url = f"postgresql://sortes@127.0.0.1:{self.port}/postgres"

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k ''"
        self._run("pg_ctl", "start", "-o", options, "-l", self._folder / "log")

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def new_location(self):
        import psycopg

        schema = f"s{secrets.token_hex(4)}"
        with psycopg.connect(self.url) as connection:
            connection.execute(f"CREATE SCHEMA {schema}")
        return f"{self.url}?options=-csearch_path%3D{schema}"

    def new_database(self, options=""):
        """The name of a new database, for tests that change what a whole database is like."""
        import psycopg

        name = f"d{secrets.token_hex(4)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        return name

    def url_of(self, database):
        return self.url.removesuffix("postgres") + database

    @contextmanager
    def pooled(self, database):
        """The URL of a PgBouncer in transaction mode, with two connections to `database`."""
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        if program is None:
            pytest.skip("PgBouncer is not installed")
        port, settings, log = free_port(), self._folder / "pool.ini", self._folder / "pool.log"
        settings.write_text(
            f"[databases]\nshop = host=127.0.0.1 port={self.port} dbname={database} user=sortes\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n"
            "server_round_robin = 1\n"
        )
        with log.open("w") as errors:
            process = subprocess.Popen([program, settings], user=self._user, stderr=errors)
        try:
            wait_for_line(process, log, "process up")
            yield f"postgresql://sortes@127.0.0.1:{port}/shop"
        finally:
            process.kill()
            process.wait()

    def _run(self, program, *arguments):
        command = [self._binaries / program, *arguments, "-D", self._folder / "data"]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, timeout=120)


@pytest.fixture(scope="session")
def postgres():
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if found[0] is None:
        pytest.skip("PostgreSQL is not installed")
    pytest.importorskip("psycopg")
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(found[0]).parent, Path(folder))
        server.start()
        yield server
        server.crash()


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    """An empty place for a store, in each kind of database."""
    if request.param == "sqlite":
        return tmp_path / "shop.db"
    return request.getfixturevalue("postgres").new_location()


@contextmanager
def serving(location, log, port=0, **variables):
    """`sortes serve` on loopback; gives its `process`, `url` and `http`."""
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_TOKEN")} | variables
    program = [sys.executable, "-c", "from sortes.cli.main import main; main()"]
    with log.open("w") as errors:
        command = [*program, "serve", location, "--port", str(port)]
        process = subprocess.Popen(command, stderr=errors, env=environment)
    try:
        url = wait_for_line(process, log, r"Serving on (\S+)\n")[1]
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
            yield SimpleNamespace(process=process, url=url, http=http)
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def start_server(tmp_path):
    with ExitStack() as running:
        yield lambda location, **options: running.enter_context(
            serving(location, tmp_path / f"{secrets.token_hex(4)}.log", **options)
        )

from types import SimpleNamespace

import pytest

import sortes
from tests.live.servers import location, postgres, start_server  # noqa: F401


@pytest.fixture
def create(tmp_path):
    """Make seeded experiments, by default in a SQLite file, and close them afterwards."""
    made = []

    def make(store=tmp_path / "shop.db", arms=("A", "B"), name="banner", **settings):
        made.append(sortes.Experiment.create(store, name, arms, **{"seed": 0, **settings}))
        return made[-1]

    yield make
    for experiment in made:
        experiment.close()


@pytest.fixture
def clock(monkeypatch):
    """The clock of every experiment in this test: it stands still until the test adds to `now`."""
    fake = SimpleNamespace(now=1.8e9)
    fake.time = lambda: fake.now
    for maker in (sortes.Experiment.create, sortes.Experiment.open):
        monkeypatch.setitem(maker.__kwdefaults__, "clock", fake.time)
    return fake

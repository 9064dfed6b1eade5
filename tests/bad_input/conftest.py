import resource
import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path / "work"))


@pytest.fixture(autouse=True)
def bounded_memory():
    """So that a call which swallows an endless input fails, and the machine does not."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (8 << 30, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, before)

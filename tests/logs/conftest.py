import json
import shlex
from pathlib import Path

import pytest


@pytest.fixture
def sortes_json(cli, monkeypatch):
    """Run a command line in the folder of cases. Gives its JSON, or else its message."""
    monkeypatch.chdir(Path(__file__).with_name("cases"))

    def run(line):
        done = cli(*shlex.split(line), "--json")
        assert done.code in (0, 2), done.err
        return json.loads(done.out) if done.code == 0 else done.err

    return run

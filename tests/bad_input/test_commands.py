"""Each option of each command gets each bad value and bad file. None shows a traceback."""

import random
from pathlib import Path

import numpy as np
import pytest
import typer

import sortes
from sortes.cli.main import build_app
from tests.bad_input.entry_points import ARMS, CHANCES, REWARDS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SHORT = "--steps", "10", "--runs", "2"
# A command's words, its arguments, and the options with which it works.
COMMANDS = [
    (["run"], [ARMS], [*SHORT, "--agent", "greedy"]),
    (["run"], ["headline_counts.csv"], [*SHORT, "--agent", "greedy", "--where", "test_id=spring"]),
    (["run"], ["taxicab.csv"], [*SHORT, "--agent", "q-learning"]),
    (["sweep"], [ARMS], [*SHORT, "--agent", "greedy"]),
    (["warm"], [ARMS], ["--agent", "greedy"]),
    (["solve"], ["taxicab.csv"], []),
    (["solve"], ["model.npz"], []),
    (["reproduce"], ["anti-concentration"], ["--list"]),
    (["analyze"], ["headline_counts.csv"], ["--where", "test_id=spring"]),
    (["evaluate"], ["decisions.csv"], []),
    (["replay"], ["decisions.csv"], ["--where", "week=1", "--agent", "greedy", "--runs", "2"]),
    (["plan"], ["machine_log.csv"], ["--rewards", "machine_costs.csv", "--draws", "100"]),
    (["forecast"], ["0.1", "0.5"], ["--runs", "2", "--max-visitors", "1000"]),
    (["experiment", "create"], ["shop.db", "new", "A"], []),
    (["experiment", "list"], ["shop.db"], []),
    (["experiment", "show"], ["shop.db", "banner"], []),
    (["experiment", "export"], ["shop.db", "banner", "log.csv"], []),
    (["experiment", "add-arm"], ["shop.db", "banner", "C"], []),
    (["experiment", "pause-arm"], ["shop.db", "banner", "A"], []),
    (["experiment", "resume-arm"], ["shop.db", "banner", "A"], []),
    (["experiment", "remove-arm"], ["shop.db", "banner", "A"], []),
    (["experiment", "set-share"], ["shop.db", "banner", "A", "0.1"], []),
    (["experiment", "configure"], ["shop.db", "banner"], ["--floor", "0.1"]),
    (["experiment", "add-reward"], ["shop.db", "banner"], ["--unit", "7", "--value", "1"]),
    (["experiment", "end"], ["shop.db", "banner"], ["--winner", "A"]),
    (["experiment", "erase"], ["shop.db", "banner"], ["--unit", "7"]),
    (["experiment", "delete"], ["shop.db", "banner"], ["--yes"]),
]
WORDS = [
    *("", " ", "x", "-1", "0", "1.5", "nan", "inf", "1e18", "1e999", "9" * 5000, "²", "\udcff"),
    *("=", "a=b", ":", "x:=", ",", ".", "x" * 5000, "missing/file.csv", "x.py"),
    *(f"{name}.{suffix}" for name in ("empty", "noise") for suffix in ("csv", "npz", "toml")),
]
# It names a machine to connect to.
NOT_SWEPT = {"--scheduler"}


@pytest.fixture
def run(cli, monkeypatch):
    """Runs a command on a fresh store, and gives what is wrong with how it ended, if anything."""
    app = typer.main.get_command(build_app())
    np.savez("model.npz", P=CHANCES, R=REWARDS)
    with sortes.Experiment.create("fresh.db", "banner", ["A", "B"]) as experiment:
        experiment.decide(unit=7)

    def fault(*words, must_work=False):
        Path("shop.db").write_bytes(Path("fresh.db").read_bytes())
        for suffix in ("csv", "npz", "toml"):
            Path(f"empty.{suffix}").write_bytes(b"")
            Path(f"noise.{suffix}").write_bytes(random.Random(0).randbytes(500))
        try:
            ended = cli(*words)
        except Exception as error:
            return f"{type(error).__name__}: {error!s:.100}"
        refused = ended.code == 2 and ended.err and not must_work
        return None if ended.code == 0 or refused else ended

    monkeypatch.setattr("sortes.cli.main.build_app", lambda: app)
    fault.app = app
    return fault


def without(options, parameter):
    """An option may be given only once, unless it takes a list."""
    if parameter.multiple or parameter.opts[0] not in options:
        return options
    index = options.index(parameter.opts[0])
    return [*options[:index], *options[index + 1 + parameter.nargs :]]


@pytest.mark.parametrize(("name", "arguments", "options"), COMMANDS, ids=lambda x: " ".join(x)[:20])
def test_bad_words(run, name, arguments, options):
    assert run(*name, *arguments, *options, must_work=True) is None
    command = run.app
    for word in name:
        command = command.commands[word]
    takers = [p for p in command.params if p.param_type_name == "option" and not p.is_flag]
    lines = [
        [*name, *arguments, *without(options, p), p.opts[0], *[word] * p.nargs]
        for p in takers
        for word in WORDS
        if p.opts[0] not in NOT_SWEPT
    ]
    lines += [
        [*name, *arguments[:place], word, *arguments[place + 1 :], *options]
        for place in range(len(arguments))
        for word in WORDS
    ]
    found = {" ".join(word[:20] for word in line): run(*line) for line in lines}
    assert {line: fault for line, fault in found.items() if fault} == {}


def damaged(data, rng):
    """`data`, cut short, or with a few bytes changed, dropped or repeated."""
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([1, 1, 2, 8])
        new = rng.choice([b"", rng.randbytes(1), data[start:end] * 2, b"9", b"-", b'"', b"\n"])
        data = data[:start] + new + data[end:] if rng.random() < 0.9 else data[:start]
    return data


@pytest.mark.parametrize(
    ("name", "file", "options"),
    [
        ("solve", "model.npz", []),
        ("solve", "taxicab.csv", []),
        ("run", "small.toml", SHORT),
    ],
)
def test_damaged_files(run, name, file, options):
    Path("small.toml").write_text(
        f'version = 1\nproblem = "{ARMS}"\nagents = [{{name = "greedy"}}]\ncheckpoints = [1, 5]\n'
    )
    rng, whole = random.Random(0), Path(file).read_bytes()
    for _ in range(300):
        Path(file).write_bytes(data := damaged(whole, rng))
        assert run(name, file, *options) is None, data


def test_a_damaged_study_is_refused_or_usable():
    sortes.simulate(ARMS, "greedy", 10, 2).save("study.npz")
    with np.load("study.npz") as saved:
        arrays = dict(saved)
    rng, whole, header = random.Random(0), Path("study.npz").read_bytes(), str(arrays["header"])
    refused = 0
    for turn in range(600):
        if turn % 2:
            Path("study.npz").write_bytes(damaged(whole, rng))
        else:
            edited = damaged(header.encode(), rng).decode("latin-1")
            np.savez("study.npz", **arrays | {"header": edited})
        try:
            opened = sortes.load("study.npz")
        except sortes.InputError:
            refused += 1
        else:
            assert "mean regret" in str(opened)
    assert refused > 300

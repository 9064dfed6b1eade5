import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortes import InputError, agents, envs
from sortes.agents.registry import AGENTS
from sortes.core import checks, files, text
from sortes.core.labels import Labels
from sortes.core.settings import Positive, Range, Settings, split_spec
from sortes.envs.registry import ENVIRONMENTS


@given(st.lists(st.floats(-1e40, 1e40), min_size=1, max_size=5), st.floats(0, 1e9))
def test_a_spec_reads_back_as_the_same_settings(means, sd):
    env = envs.Gaussian(means, sd)
    assert ENVIRONMENTS.resolve(env.spec()) == env


@pytest.mark.parametrize("agent", AGENTS.classes().values())
def test_every_agent_has_a_spec_that_names_it(agent):
    assert agent().spec() == agent.name
    assert AGENTS.resolve(agent().spec(defaults=True)) == agent()


def test_specs_forgive_case_and_scientific_notation():
    assert AGENTS.resolve("Gaussian_Thompson:Prior-Mean=1e1") == agents.GaussianThompson(1, 10)
    assert ENVIRONMENTS.resolve("random-bernoulli:arms=1e2").arms == 100


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("beta-thomson", "did you mean 'beta-thompson'"),
        ("beta-thompson:alfa=2", "did you mean 'alpha'"),
        ("beta-thompson:alpha=x", "alpha must be a number, not 'x'"),
        ("beta-thompson:alpha=nan", "alpha must be a number from"),
        ("beta-thompson:alpha=1:alpha=2", "alpha is set twice"),
        (f"beta-thompson:alpha={'9' * 400}", "alpha must be a number from"),
        ("beta-thompson:2", "key=value"),
        ("evil.py:Agent", "unknown agent"),
        (3, "must be a spec"),
    ],
)
def test_a_bad_spec_names_its_fault(spec, message):
    with pytest.raises(InputError, match=message):
        AGENTS.resolve(spec)


@given(st.sampled_from(sorted(AGENTS.classes())), st.text(":=,.-e019alphsdnoe ", max_size=20))
def test_any_text_is_an_agent_or_an_input_error(name, tail):
    try:
        agent = AGENTS.resolve(f"{name}:{tail}")
    except InputError:
        return
    assert agent.name == name


@pytest.mark.parametrize("value", [math.nan, math.inf, -1, 1.5, "3", None, True, 10**400, [1]])
def test_integer_refuses(value):
    with pytest.raises(InputError, match="steps must be a whole number"):
        checks.integer("steps", value)


def test_an_integer_too_long_to_print_is_refused():
    with pytest.raises(InputError, match="a huge number"):
        checks.number("reward", 10**5000)


def test_numbers_names_the_place():
    with pytest.raises(InputError, match=r"means\[1\] must be a number from 0 to 1, not 1.2"):
        envs.Bernoulli(np.array([0.5, 1.2]))


@pytest.mark.parametrize("names", ["AB", [], ["A", "A"], [float("nan")], 0, 10**9])
def test_labels_refuse(names):
    with pytest.raises(InputError):
        Labels("arm", names)


@given(st.text("'=+-@ a\t"))
def test_spreadsheet_quoting_is_safe_and_reversible(label):
    quoted = text.spreadsheet_safe(label)
    assert not quoted.strip().startswith(("=", "+", "-", "@"))
    assert text.from_spreadsheet(quoted) == label


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept.json"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), files.replacing(path) as draft:
        draft.write_text(str(1 / 0))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@dataclass(frozen=True)
class Declared(Settings):
    rate: Annotated[float, Range(0, 1)] = 0.5
    draws: Annotated[int | None, Range(1)] = None
    prior: Annotated[float | Literal["sparse"], Positive(9)] = "sparse"
    means: Annotated[Sequence[float], Range(0, 1)] = (0.5,)
    rule: Literal["a", "b"] = "a"
    greedy: bool = False


def test_declared_settings_take_their_plain_form():
    made = Declared(rate=1, draws=1e3, prior=2, means=[0, 1], greedy=1)
    assert repr(made) == repr(Declared.from_options(split_spec(made.spec())[1]))
    assert repr(made) == (
        "Declared(rate=1.0, draws=1000, prior=2.0, means=(0.0, 1.0), rule='a', greedy=True)"
    )


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("rate", 1.5), ("rate", None), ("draws", 0), ("draws", 1.5), ("prior", 0)),
        *(("prior", "dense"), ("means", [2]), ("means", []), ("rule", "c"), ("greedy", "x")),
    ],
)
def test_a_value_outside_what_is_declared_is_refused(field, value):
    with pytest.raises(InputError, match=field):
        Declared(**{field: value})

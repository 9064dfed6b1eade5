"""Each argument of each public call gets each bad value. It works, or is refused in plain words."""

import functools
import inspect

import pytest

import sortes
from sortes.agents.registry import AGENTS
from sortes.envs.registry import ENVIRONMENTS
from tests.bad_input import entry_points
from tests.bad_input.entry_points import BOUNDS, CALLS, PASSED_ON
from tests.bad_input.values import BAD

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

LONGEST_MESSAGE = 1000
METHODS = [(owner, method) for owner, methods in CALLS.items() for method in methods]


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [p for p in listed if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]


def learned(function):
    """All that a bound method's owner knows, if it is one that learns."""
    owner = getattr(function, "__self__", None)
    if isinstance(owner, sortes.Experiment):
        return list(owner.csv()), [row.arm for row in owner.report().arms]
    return owner.to_dict() if hasattr(type(owner), "from_dict") else None


def faults(make, good, names):
    """`make` gives the function, and `good` the arguments with which it works."""
    make()(**good())
    found, function = [], make()
    before = learned(function)
    for name in names:
        for kind, bad in BAD.items():
            try:
                function(**good() | {name: bad()})
            except sortes.SortesError as error:
                if len(str(error)) > LONGEST_MESSAGE:
                    found.append(f"{name} = {kind}: the message is too long")
                if learned(function) == before:
                    continue
                found.append(f"{name} = {kind}: refused, but something changed")
            except Exception as error:
                found.append(f"{name} = {kind}: {type(error).__name__}: {error!s:.100}")
            function = make()
            before = learned(function)
    return found


@pytest.mark.parametrize(("owner", "method"), METHODS, ids=lambda x: getattr(x, "__name__", x))
def test_functions_and_methods(owner, method):
    good = CALLS[owner][method]
    names = [p.name for p in parameters(getattr(owner(), method))]
    names += PASSED_ON.get(f"{owner.__name__}.{method}", [])
    given = good if callable(good) else good.copy
    assert faults(lambda: getattr(owner(), method), given, names) == []


@pytest.mark.parametrize("bound", BOUNDS.values(), ids=BOUNDS)
def test_bounds(bound):
    good = {p.name: 1 if p.annotation in (int, float) else [0.5, 0.4] for p in parameters(bound)}
    assert faults(lambda: bound, good.copy, good) == []
    curve = bound(**good)
    assert faults(lambda: curve, {"times": 3}.copy, ["times"]) == []
    assert faults(lambda: curve.through, {"time": 3, "value": 1}.copy, ["time", "value"]) == []


@pytest.mark.parametrize("name", ENVIRONMENTS.classes())
def test_environments(name):
    settings = parameters(ENVIRONMENTS.classes()[name])
    good = entry_points.OWN_SETTINGS.get(name) or {
        p.name: entry_points.REQUIRED_SETTINGS[p.name] for p in settings if p.default is p.empty
    }
    start = functools.partial(entry_points.start_environment, name)
    assert faults(lambda: start, good.copy, [p.name for p in settings]) == []


@pytest.mark.parametrize("name", AGENTS.classes())
def test_agents(name):
    start = functools.partial(entry_points.start_agent, name)
    assert faults(lambda: start, dict, [p.name for p in parameters(AGENTS.classes()[name])]) == []


def test_no_public_call_is_left_out():
    for_compiled_code = {"argmax", "compiled"}
    functions = {name for name in sortes.__all__ if inspect.isfunction(getattr(sortes, name))}
    assert functions - for_compiled_code <= set(CALLS[entry_points.package])
    for cls in (
        sortes.AssortmentBandit,
        sortes.Bandit,
        sortes.ContextualBandit,
        sortes.Experiment,
        sortes.Learner,
    ):
        owners = [owner for owner in CALLS if cls in (type(owner()), owner())]
        methods = inspect.getmembers(cls, inspect.isroutine)
        takers = (
            n for n, f in methods if n[0] != "_" and {p.name for p in parameters(f)} - {"self"}
        )
        assert set(takers) <= {method for owner in owners for method in CALLS[owner]}


def test_the_sweep_finds_a_planted_fault():
    def careless(count):
        return [0] * min(count, 3)

    assert any(
        "TypeError" in fault for fault in faults(lambda: careless, {"count": 1}.copy, ["count"])
    )

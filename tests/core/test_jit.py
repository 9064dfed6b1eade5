"""The disk cache is never stale. Each check is a new process on one cache folder."""

import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from sortes.core import jit
from sortes.core.registry import run_as_module

COUNTER = """
from typing import NamedTuple
from sortes.core.jit import compiled
import knobs

@compiled
class Counter(NamedTuple):
    start: int

    def value(self):
        return self.start + knobs.STEP + {extra}
"""
DRIVER = """
import importlib, logging, sys
from sortes.core.jit import specialize

def read(state):
    return state.value()

logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message).9s")
for name in sys.argv[1:]:
    state = importlib.import_module(name).Counter(100)
    print(specialize(read, state)(state))
"""


def test_the_cache_follows_edits_namesakes_and_deletions(tmp_path):
    def run(*modules):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", tmp_path / "driver.py", *modules]
        return subprocess.check_output(command, env=environment, text=True).split()

    (tmp_path / "driver.py").write_text(DRIVER)
    (tmp_path / "knobs.py").write_text("STEP = 10")
    (tmp_path / "one.py").write_text(COUNTER.format(extra=1))
    (tmp_path / "two.py").write_text(COUNTER.format(extra=2))
    assert run("one", "two") == ["Compiling", "111", "112"]
    (tmp_path / "one.py").write_text(COUNTER.format(extra=3))
    assert run("two", "one") == ["112", "Compiling", "113"]
    (tmp_path / "two.py").unlink()
    assert run("one") == ["113"]
    (tmp_path / "knobs.py").write_text("STEP = 20")
    assert run("one") == ["Compiling", "123"]


@jit.compiled
class Sums(NamedTuple):
    totals: np.ndarray
    factor: float

    def add(self, place, value):
        self.totals[place] += self.factor * value
        return self.totals[place]


def add(sums, place, value):
    return sums.add(place, value)


def test_a_bound_state_is_shared_with_python_and_kept_alive():
    sums = Sums(np.zeros(3), 2.0)
    call = jit.bind(add, sums, 0, 0.0)
    assert (call(1, 3.0), call(1, 1.0), sums.totals[1]) == (6, 8, 8)
    orphan = jit.bind(add, Sums(np.full(3, 5.0), 1.0), 0, 0.0)
    np.ones(3)
    assert orphan(2, 1.0) == 6


@jit.compiled
class Stateless(NamedTuple):
    def add(self, place, value):
        return place + value


def test_a_state_may_have_no_fields():
    assert jit.bind(add, Stateless(), 0, 0.0)(2, 0.5) == 2.5


def test_code_from_outside_the_package_has_its_bounds_checked():
    with pytest.raises(IndexError):
        jit.bind(add, Sums(np.zeros(3), 2.0), 0, 0.0)(3, 1.0)


PAIR = b"""
from typing import NamedTuple
import numpy as np
from sortes.core.jit import compiled

@compiled
class Sums(NamedTuple):
    totals: np.ndarray
    factor: float

    def add(self, place, value):
        self.totals[place] += self.factor * value

@compiled
class Pair(NamedTuple):
    flag: bool
    left: Sums
    narrow: np.float32
    right: Sums

    def either(self, first):
        side = self.left if first else self.right
        return side.totals

    @compiled(inline=False)
    def mix(self, place):
        left, right = self.left, self.right
        for _ in range(3):
            left.add(place, self.narrow + self.flag)
            left, right = right, left
        fresh = Pair(False, Sums(np.ones(4), 3.0), self.narrow, self.right)
        kept = fresh.either(True)
        fresh.left.add(0, 1.0)
        return self.either(False)[place] + np.zeros(4).sum() + kept.sum()

def mix(pair, place):
    return pair.mix(place)

def new():
    return Pair(True, Sums(np.zeros(3), 2.0), np.float32(0.5), Sums(np.ones(2), 5.0))
"""


@pytest.mark.parametrize("name", ["sortes.by_address", "by_value"])
def test_nested_states_behave_as_in_python(name, tmp_path):
    module = run_as_module(name, tmp_path / "pair.py", PAIR)
    mix, (interpreted, called, bound) = module.mix, (module.new() for _ in range(3))
    expected = mix(interpreted, 1)
    assert jit.specialize(mix, called, 1)(called, 1) == jit.bind(mix, bound, 0)(1) == expected
    for pair in (called, bound):
        assert pair.left.totals.tolist() == interpreted.left.totals.tolist() == [0, 6, 0]


@jit.compiled
def keep(kept, array):
    kept.append(array)


def keep_and_overwrite(array):
    kept = [array]
    keep(kept, array + 1)
    others = [np.full(array.size, 99.0) for _ in range(8)]
    return kept[1][0] + 0 * others[0][0]


def test_a_users_function_may_keep_its_argument():
    array = np.zeros(3)
    assert jit.specialize(keep_and_overwrite, array)(array) == 1


OWN_NUMBA = """
import numba, numpy as np, sortes

@sortes.compiled
def half(x):
    return x / 2

@numba.njit
def pick(rng):
    return half(4 * sortes.argmax(np.array([0, 1 + rng.uniform()]), rng))

print(pick(sortes.Rng.from_seed(0)))
"""


def test_a_users_own_numba_code_can_call_ours_before_we_compile():
    assert subprocess.check_output([sys.executable, "-c", OWN_NUMBA], text=True).strip() == "2.0"


def test_numba_is_not_imported_until_something_runs_compiled():
    code = "import sys, sortes; sortes.agents.OPSRL, sortes.Bandit; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"

"""The disk cache is never stale. Each check is a new process on one cache folder."""

import itertools
import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from sortes.core import jit
from sortes.core.jit.backend import cache, entries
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


SCALE = 1.0


@jit.compiled
def offset():
    return 0.0


@jit.compiled
class Scaled(NamedTuple):
    totals: np.ndarray

    def add(self, place, value):
        return SCALE * value + offset()


@pytest.mark.parametrize("bound", [True, False])
def test_code_follows_its_globals_and_helpers(monkeypatch, bound):
    def run():
        state = Scaled(np.zeros(1))
        if bound:
            return jit.bind(add, state, 0, 0.0)(0, 10.0)
        return jit.specialize(add, state, 0, 0.0)(state, 0, 10.0)

    monkeypatch.setattr(cache, "load", lambda name: None)
    for scale in (0.0, 0.5, 0.0):
        monkeypatch.setitem(globals(), "SCALE", scale)
        assert run() == 10 * scale
    for helper, value in ((lambda: 1.0, 1), (lambda: 2.0, 2)):
        monkeypatch.setitem(globals(), "offset", jit.compiled(helper))
        assert run() == value
    monkeypatch.setattr(Scaled, "add", lambda self, place, value: -value)
    assert run() == -10


@pytest.fixture
def new_process(monkeypatch, tmp_path):
    """Call `add` as a process that has just started would, and say whether that compiled it."""
    monkeypatch.setattr(cache, "writable_folder", lambda: tmp_path)
    monkeypatch.setattr(cache, "_preferred_folder", lambda: tmp_path)

    def compiles():
        announced = []
        monkeypatch.setattr(entries, "_dispatchers", {})
        monkeypatch.setattr(entries, "_announce", lambda: announced.append(True))
        assert jit.bind(add, Stateless(), 0, 0.0)(2, 0.5) == 2.5
        return bool(announced)

    assert compiles() and not compiles()
    return compiles


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cache_file_that_is_cut_short_is_compiled_again(new_process, tmp_path, kept):
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert new_process() and not new_process()


def test_a_cache_that_cannot_be_written_is_still_read(new_process, monkeypatch):
    monkeypatch.setattr(cache, "writable_folder", lambda: None)
    assert not new_process()


def test_each_kind_of_cpu_has_its_own_files():
    code = "from sortes.core.jit.backend import cache; print(cache.name_for('code'))"
    plain = os.environ | {"NUMBA_CPU_NAME": "generic"}
    name = subprocess.check_output([sys.executable, "-c", code], env=plain, text=True).strip()
    assert len(name) == 32 and name != cache.name_for("code")


ARRAYS = b"""
import numpy as np
from typing import NamedTuple
from sortes.core.jit import compiled

class Arrays(NamedTuple):
    grid: np.ndarray
    columns: np.ndarray
    flags: np.ndarray
    small: np.ndarray
    records: np.ndarray
    nothing: None
    count: np.uint8

@compiled
def doubled(values):
    return 2 * values

def index(state, i):
    state.grid[i, -1] = 7
    state.flags[-i] = state.small[state.count]
    state.small[i] = state.grid[-2, i]
    state.records[0].t += 1
    for row in state.grid[1:]:
        row[0] += state.columns[i, 0]
    return state.grid[-1][i] + state.flags[-1] + doubled(state.grid[0])[1]

def new():
    grid = np.arange(12.0).reshape(3, 4)
    records = np.zeros(1, [("t", np.int64), ("x", float)]).view(np.recarray)
    small = np.array([0, 0, 5], np.int32)
    return Arrays(grid, grid.copy("F"), np.zeros(2, bool), small, records, None, np.uint8(2))
"""


def test_arrays_of_every_kind_are_indexed_as_in_python(tmp_path):
    module = run_as_module("sortes.arrays_under_test", tmp_path / "arrays.py", ARRAYS)
    interpreted, bound = module.new(), module.new()
    assert jit.bind(module.index, bound, 0)(1) == module.index(interpreted, 1)
    for a, b in zip(interpreted, bound, strict=True):
        np.testing.assert_array_equal(a, b)


LOOPS = b"""
import numpy as np
from sortes.core.jit import kernel

@kernel
def counted(start, stop, step):
    total = last = 0
    for i in range(stop):
        total += 1
    for i in range(start, stop):
        total, last = 3 * total + i, i
    span = range(np.uint32(abs(start)), np.uint32(abs(stop)))
    for _ in span:
        for j in span:
            total += int(j)
    for i in range(start, stop, step):
        total = 5 * total + i
    return total, last

@kernel
def new_row(i):
    cube = np.arange(24.0).reshape(2, 3, 4)
    plane = cube[i]
    plane[1] = plane.size + plane.shape[0]
    return plane, cube[i, -2], cube[-1][0][i]
"""


def test_loops_and_rows_behave_as_in_python(tmp_path):
    module = run_as_module("sortes.loops_under_test", tmp_path / "loops.py", LOOPS)
    for ends in itertools.product((-3, 0, 2, 5), (-4, 0, 5), (-2, 1, 3)):
        assert module.counted(*ends) == module.counted.py_func(*ends)
    # The rows must outlive the array that they were cut from.
    rows = [module.new_row(i) for i in (0, 1, -2)]
    np.testing.assert_equal(rows, [module.new_row.py_func(i) for i in (0, 1, -2)])

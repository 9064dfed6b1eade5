"""The random stream that plain Python agents and environments are given."""

import functools
import inspect
from typing import Any

import numpy as np

from sortes.core.jit.proxy import bind_method
from sortes.numerics.random.rng import Rng


class PythonRng(Rng):
    """An `Rng` whose single draws run compiled. A NumPy generator makes any other draw."""

    _generator: tuple[int, np.random.Generator] | None = None

    def start_run(self, run: int) -> None:
        self.start_stream(run)
        self._generator = None

    @property
    def generator(self) -> np.random.Generator:
        """Seeded from this stream: for NumPy's draws of arrays, and SciPy's `random_state`."""
        # The key changes when a forked process takes a stream of its own.
        if self._generator is None or self._generator[0] != self.key[0]:
            seed = [self.integer(2**32) for _ in range(3)]
            self._generator = self.key[0], np.random.default_rng(seed)
        return self._generator[1]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.random.Generator, name):
            raise AttributeError(f"rng has no method {name!r}")
        return getattr(self.generator, name)


def _compile_on_first_use(name: str, method: Any) -> None:
    arity = method.__code__.co_argcount - 1

    def bound(rng: PythonRng) -> Any:
        single = bind_method(Rng(*rng), method)

        # NumPy's methods of the same names begin with the same parameters.
        def draw(*args: Any, **options: Any) -> Any:
            if len(args) == arity and not options:
                try:
                    return single(*args)
                except TypeError:
                    pass
            return getattr(rng.generator, name)(*args, **options)

        return draw if hasattr(np.random.Generator, name) else single

    setattr(PythonRng, name, lazy := functools.cached_property(bound))
    lazy.__set_name__(PythonRng, name)


for _name, _method in inspect.getmembers(Rng, inspect.isfunction):
    # SIMD vectors cannot be handed to Python, so the methods that give them stay interpreted.
    if not _name.startswith("_") and _method.__annotations__.get("return") is not Any:
        _compile_on_first_use(_name, _method)

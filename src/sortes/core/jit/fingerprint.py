"""A digest of everything that compiled code is built from, to name its entry in the disk cache.

It reads the loaded code, not the files: a file may have changed since it was imported, and a
constant may come from anywhere.
"""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from sortes.core.jit.marks import is_ours

_LIBRARIES = {"llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}
# These write LLVM code, and the cache digests their source instead.
_BACK_END = ("sortes.core.jit", "sortes.numerics.simd.vector")
_CONSTANTS = (int, float, complex, str, bytes, type(None), type(...), np.generic, np.dtype, slice)


class Fingerprint:
    """The `digest` of some values, and of all the code and constants that they reach.

    It is `cacheable` unless that code depends on something a later process could not recognise.
    """

    def __init__(self, roots: Iterable[Any]) -> None:
        self.cacheable = True
        self.definitions: dict[Any, tuple[str, list[Any]]] = {}
        """For each function and class: its text, and the functions and classes that it names."""
        self.dispatchers: list[Any] = []
        """The functions that a user has compiled with Numba's own decorator."""
        self._named: list[Any] = []
        parts = [self._name(root) for root in roots]
        # The list grows as the walk finds more.
        for item in self._named:
            if item not in self.definitions:
                known = len(self._named)
                text = self._class(item) if isinstance(item, type) else self._function(item)
                self.definitions[item] = text, self._named[known:]
                parts.append(text)
        self.digest = hashlib.sha256(repr(parts).encode()).hexdigest()

    def users_functions(self) -> list[FunctionType]:
        return [f for f in self.definitions if isinstance(f, FunctionType) and not is_ours(f)]

    def lines(self) -> list[Any]:
        """Where the user's code lies, which its compiled form quotes in errors."""
        codes = (function.__code__ for function in self.users_functions())
        return [(code.co_filename, list(code.co_lines())) for code in codes]

    def _class(self, cls: type) -> str:
        methods = (v for k, v in vars(cls).items() if k[0] != "_" and isinstance(v, FunctionType))
        return self._name((*getattr(cls, "_fields", ()), *methods))

    def _function(self, function: FunctionType) -> str:
        names = list(_global_names(function.__code__))
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        for module in used:
            if isinstance(module, ModuleType) and not self._is_library(module.__name__):
                members = (getattr(module, name) for name in names if name in dir(module))
                used += [member for member in members if not any(member is u for u in used)]
        used += (function.__kwdefaults__ or {}).values()
        return self._name((function.__code__, function.__defaults__, *used))

    def _name(self, value: Any) -> str:
        """Spell out a constant, or name a function or class and queue it for the walk."""
        if callable(value) and hasattr(value, "py_func"):
            if hasattr(value, "overloads"):
                self.dispatchers.append(value)
            value = value.py_func
        if isinstance(value, Enum):
            return self._name((type(value).__name__, value.value))
        if isinstance(value, _CONSTANTS):
            return repr(value)
        if isinstance(value, np.ndarray):
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, tuple | frozenset):
            members = value if isinstance(value, tuple) else sorted(value, key=repr)
            return f"({','.join(map(self._name, (type(value), *members)))})"
        if isinstance(value, CodeType):
            return self._name((value.co_code, value.co_names, value.co_consts))
        if isinstance(value, ModuleType):
            return value.__name__
        module = getattr(value, "__module__", None) or type(value).__module__
        if isinstance(value, FunctionType | type) and not self._is_library(module):
            self._named.append(value)
        elif not (callable(value) and self._is_library(module) and hasattr(value, "__name__")):
            return self._opaque(value)
        return f"{module}.{getattr(value, '__qualname__', value.__name__)}"

    def _opaque(self, value: Any) -> str:
        """Name a value of a type that compiled code has no use for, or that cannot be read."""
        self.cacheable = False
        return type(value).__name__

    def _is_library(self, module: str) -> bool:
        return module.partition(".")[0] in _LIBRARIES or module.startswith(_BACK_END)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)

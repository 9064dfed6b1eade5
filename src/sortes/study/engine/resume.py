"""Finished runs kept in a folder, so that an interrupted study need not repeat them."""

import hashlib
import logging
import pickle
import sys
from types import FunctionType, MethodType
from typing import Any

import numpy as np

import sortes
from sortes.core import files
from sortes.core.arrays import Bools
from sortes.core.errors import InputError, option
from sortes.core.jit.fingerprint import Fingerprint
from sortes.core.jit.marks import is_ours
from sortes.core.npz import read_arrays
from sortes.numerics.random.rng import Rng
from sortes.study.engine.job import Runs
from sortes.study.engine.task import MAX_RESULT_BYTES, Task

VERSION = 2
_ARRAYS = ("regret", "realized_regret", "visits", "totals", "means", "episodes")
_log = logging.getLogger(__name__)


class FinishedRuns:
    """One job's runs. Their files are named after its code, data and seed, so none is stale."""

    def __init__(self, folder: files.PathLike, task: Task) -> None:
        self._folder = files.folder(folder)
        roots = [VERSION, sortes.__version__, task.job.seed, task.job.times, task.identity, Rng]
        identity = _PlainFingerprint(roots) if task.fresh is None else Fingerprint(roots)
        self._prefix = f"v{VERSION}-{identity.digest[:24]}"

    def read_into(self, out: Runs) -> Bools:
        """Fill the rows of the runs that are on disk, and say which those are."""
        done = np.zeros(len(out.regret), bool)
        for path in self._folder.glob(f"{self._prefix}-*.npz"):
            try:
                with files.as_corrupt_file(path):
                    saved = read_arrays(path, 2 * MAX_RESULT_BYTES)
                    first, runs = int(saved["first"]), Runs(*(saved[name] for name in _ARRAYS))
                    wanted = range(first, max(first, min(first + len(runs.regret), done.size)))
                    out.put(wanted, runs.rows(range(len(wanted))))
                done[wanted.start : wanted.stop] = True
            except InputError:
                _log.warning("%s is damaged; its runs are done again.", path)
        return done

    def keep(self, chunk: range, out: Runs) -> None:
        arrays: dict[str, Any] = dict(zip(_ARRAYS, out.rows(chunk), strict=True))
        with files.replacing(self._folder / f"{self._prefix}-{chunk.start}.npz") as draft:
            np.savez(draft, first=chunk.start, **arrays)


class _PlainFingerprint(Fingerprint):
    """Plain Python also reaches private methods, base classes, and objects of any type."""

    def __init__(self, roots: list[Any]) -> None:
        self._seen: dict[int, Any] = {}
        super().__init__(roots)

    def _class(self, cls: type) -> str:
        if is_ours(cls):
            return super()._class(cls)
        skipped = ("_abc_impl", "_field_defaults")
        members = [
            (name, member)
            for name, member in vars(cls).items()
            if isinstance(member, FunctionType) or not (name.startswith("__") or name in skipped)
        ]
        return self._name((cls.__bases__, *members))

    def _is_library(self, module: str) -> bool:
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        installed = "site-packages" in file and not module.startswith("sortes.")
        return installed or super()._is_library(module)

    def _opaque(self, value: Any) -> str:
        if id(value) in self._seen:
            return "again"
        self._seen[id(value)] = value
        if isinstance(value, dict | list | set):
            listed = sorted(value, key=repr) if isinstance(value, set) else value
            return self._name(tuple(value.items() if isinstance(value, dict) else listed))
        if isinstance(value, MethodType):
            return self._name((value.__func__, value.__self__))
        if isinstance(value, property | classmethod | staticmethod):
            return self._name(getattr(value, "fget", None) or getattr(value, "__func__", None))
        if hasattr(value, "__dict__") and not self._is_library(type(value).__module__):
            return self._name((type(value), *vars(value).items()))
        try:
            return hashlib.sha256(pickle.dumps(value)).hexdigest()
        except (AttributeError, TypeError, pickle.PicklingError) as error:
            if callable(value) or hasattr(value, "__get__"):
                return type(value).__name__
            raise InputError(
                f"{option('resume')} cannot tell whether this study has changed, "
                f"as it holds a {type(value).__name__}"
            ) from error

"""Finding a model among the arrays of an .npz file."""

import logging
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from sortes.core import files
from sortes.core.errors import InputError, option, unknown
from sortes.core.labels import Label
from sortes.core.npz import read_arrays
from sortes.planning.model.validation import CheckedModel, from_arrays

MAX_BYTES = 8 << 30
_USUAL = {
    "transitions": r"p|t|(tx|trans|transitions?)(mat|matrix|probs|probabilities)?",
    "reward": r"(r|rewards?)(mat|matrix)?",
    "cost": r"(c|costs?)(mat|matrix)?",
    "start": r"[dps]0|mu0?|rho0?|(start|init|initial)(state)?(dist|distribution|law)?",
    "available": "available|actionmask|validactions",
    "state_names": "statenames",
    "action_names": "actionnames",
}
_log = logging.getLogger(__name__)


def read_archive(
    path: files.PathLike,
    transitions: str | None,
    reward: str | None,
    cost: str | None,
    start: Label | None,
    actions_first: bool | None,
) -> CheckedModel:
    """Each array is the one named, or the only one with a usual name, or the only one that fits."""
    archive = _Archive(read_arrays(path, MAX_BYTES))
    try:
        model = archive.model(transitions, reward, cost, start, actions_first)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    took = ", ".join(f"{name!r} as {role}" for role, name in archive.taken.items())
    unused = ", ".join(repr(name) for name in archive.arrays if name not in archive.taken.values())
    _log.info("%s: took %s%s", path, took, f"; did not use {unused:.200}" if unused else "")
    if archive.axes_note:
        _log.info("%s: %s", path, archive.axes_note)
    return model


class _Archive:
    def __init__(self, arrays: dict[str, Any]) -> None:
        self.arrays = arrays
        self.taken: dict[str, str] = {}
        self.axes_note = ""

    def model(
        self,
        transitions: str | None,
        reward: str | None,
        cost: str | None,
        start: Label | None,
        actions_first: bool | None,
    ) -> CheckedModel:
        if {"data", "indices", "indptr"} <= self.arrays.keys():
            self.arrays["transitions"] = _sparse(self.arrays)
        matrix = self.require("transitions", transitions, _is_stochastic)
        states = matrix.shape[-1] if matrix.ndim else 1
        actions = int(np.prod(matrix.shape)) // max(states, 1) ** 2
        if reward is None and cost is None and self.usual("cost") and self.usual("reward"):
            raise InputError(
                f"it has rewards and costs; say which with {option('reward')} or {option('cost')}"
            )
        costs = self.find("cost", cost) if reward is None else None
        shapes = (states, actions), matrix.shape
        paid = (
            self.require("reward", reward, lambda a: a.shape in shapes) if costs is None else costs
        )
        distribution: Any = start
        if start is None or str(start) in self.arrays:
            distribution = self.find(
                "start", start, lambda a: a.shape == (states,) and _is_start_distribution(a)
            )
            distribution = 0 if distribution is None else distribution[()]
        elif re.fullmatch(r"[0-9]{1,18}", str(start)):
            distribution = int(start)
        if actions_first is None:
            actions_first = self.guess_axes(matrix.shape)
        names = self.names("state_names"), self.names("action_names")
        outcomes = from_arrays(matrix, paid, self.find("available"), *names, actions_first)
        return outcomes.checked(distribution, minimize=costs is not None)

    def guess_axes(self, shape: tuple[int, ...]) -> bool:
        """Whether the actions come first. The shape tells, unless S equals A."""
        if len(shape) == 3 and shape[0] == shape[1] > 1:
            self.axes_note = (
                "read the transitions as (state, action, next state); if they are (action, state, "
                f"next state), as in pymdptoolbox, say {option('actions_first', True)}"
            )
        return len(shape) == 3 and shape[0] != shape[1] == shape[2]

    def usual(self, role: str) -> list[str]:
        return [n for n in self.arrays if re.fullmatch(_USUAL[role], n.lower().replace("_", ""))]

    def find(self, role: str, given: Any = None, fits: Callable[[Any], bool] | None = None) -> Any:
        if given is not None and given not in self.arrays:
            raise unknown("array", given, self.arrays)
        found = self.usual(role) if given is None else [given]
        found = [name for name in found if name not in self.taken.values()]
        if not found and fits is not None:
            free = (name for name in self.arrays if name not in self.taken.values())
            found = [name for name in free if fits(self.arrays[name])]
        if len(found) > 1:
            options = " or ".join(map(repr, found))
            raise InputError(f"the {role} could be {options}; say which with {option(role)}")
        if not found:
            return None
        self.taken[role] = found[0]
        return self.arrays[found[0]]

    def require(self, role: str, given: str | None, fits: Callable[[Any], bool]) -> Any:
        array = self.find(role, given, fits)
        if array is None:
            held = ", ".join(f"{name} {array.shape}" for name, array in self.arrays.items())
            raise InputError(f"name the array of {role} with {option(role)}; it holds {held:.300}")
        return array

    def names(self, role: str) -> Any:
        array = self.find(role)
        return None if array is None else array.ravel().tolist()


def _sparse(arrays: dict[str, Any]) -> Any:
    """The parts of a CSR matrix, under the names that SciPy saves them by."""
    from scipy.sparse import csr_array

    if arrays.pop("format", np.array("csr")).tolist() not in ("csr", b"csr"):
        raise InputError("its sparse matrix is not in CSR format")
    parts = arrays.pop("data"), arrays.pop("indices"), arrays.pop("indptr")
    try:
        return csr_array(parts, shape=tuple(arrays.pop("shape")) if "shape" in arrays else None)
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"its sparse matrix is not valid: {error}") from None


def _is_stochastic(array: Any) -> bool:
    return array.ndim == 3 and _sums_to_one(array)


def _is_start_distribution(array: Any) -> bool:
    """A single 1 is as likely to mark an end or a goal as a start."""
    return _sums_to_one(array) and 0 <= array.min() <= array.max() < 1


def _sums_to_one(array: Any) -> bool:
    return array.dtype.kind in "fiub" and np.allclose(array.sum(axis=-1), 1, atol=1e-3)

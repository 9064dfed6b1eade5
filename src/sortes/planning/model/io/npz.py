"""Finding a model among the arrays of an .npz file."""

import logging
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sortes.core import files
from sortes.core.errors import InputError, option, unknown
from sortes.core.labels import Label
from sortes.core.npz import read_arrays
from sortes.core.roles import Roles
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
    arrays = _Arrays(path)
    matrix = arrays.require("transitions", transitions, _is_stochastic)
    states = matrix.shape[-1] if matrix.ndim else 1
    shapes = (states, math.prod(matrix.shape) // max(states, 1) ** 2), matrix.shape
    cost = arrays.cost(reward, cost)
    paid = arrays.require("cost" if cost else "reward", cost or reward, lambda a: a.shape in shapes)
    first = arrays.start(start, states)
    available = arrays.find("available")
    names = [arrays.find(role) for role in ("state_names", "action_names")]
    state_names, action_names = (None if a is None else a.ravel().tolist() for a in names)

    # The shape tells (A, S, S) from (S, A, S), unless S equals A.
    is_cube = matrix.ndim == 3 and matrix.shape[0] == matrix.shape[1] > 1
    swapped = actions_first or (matrix.ndim == 3 and matrix.shape[0] != matrix.shape[1] == states)
    try:
        outcomes = from_arrays(matrix, paid, available, state_names, action_names, swapped)
        model = outcomes.checked(first, minimize=bool(cost))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    unused = ", ".join(map(repr, arrays.unused()))
    _log.info("%s%s", arrays.took(), f"; did not use {unused:.200}" if unused else "")
    if is_cube and actions_first is None:
        _log.info(
            "The transitions are read as (state, action, next state). If they are (action, state, "
            "next state), as in pymdptoolbox, say %s.",
            option("actions_first", True),
        )
    return model


class _Arrays(Roles):
    def __init__(self, path: files.PathLike) -> None:
        self._arrays = arrays = read_arrays(path, MAX_BYTES)
        if {"data", "indices", "indptr"} <= arrays.keys():
            arrays["transitions"] = _sparse(path, arrays)
        super().__init__(str(path), arrays)

    def named(self, name: Any) -> str:
        if not isinstance(name, str) or name not in self._arrays:
            raise InputError(f"{self.name}: {unknown('array', name, self._arrays)}")
        return name

    def _usual(self, role: str, names: Sequence[str]) -> list[str]:
        return [name for name in names if re.fullmatch(_USUAL[role], name.lower().replace("_", ""))]

    def find(
        self, role: str, given: Any = None, fits: Callable[[Any], bool] = lambda array: False
    ) -> Any:
        name = self.optional(role, given, lambda name: fits(self._arrays[name]))
        return None if name is None else self._arrays[name]

    def require(self, role: str, given: str | None, fits: Callable[[Any], bool]) -> Any:
        array = self.find(role, given, fits)
        if array is None:
            held = ", ".join(f"{name} {array.shape}" for name, array in self._arrays.items())
            raise InputError(
                f"{self.name}: name the array of {role} with {option(role)}; it holds {held:.300}"
            )
        return array

    def start(self, given: Any, states: int) -> Any:
        """The start state or distribution: the state or the array given, or else one that fits."""
        if given is None or str(given) in self._arrays:
            array = self.find("start", given, lambda a: a.shape == (states,) and _is_mixed(a))
            return 0 if array is None else array[()]
        return int(str(given)) if re.fullmatch(r"[0-9]{1,18}", str(given)) else given


def _sparse(path: files.PathLike, arrays: dict[str, Any]) -> Any:
    """The parts of a CSR matrix, under the names that SciPy saves them by."""
    from scipy.sparse import csr_array

    if arrays.pop("format", np.array("csr")).tolist() not in ("csr", b"csr"):
        raise InputError(f"{path}: its sparse matrix is not in CSR format")
    parts = arrays.pop("data"), arrays.pop("indices"), arrays.pop("indptr")
    try:
        return csr_array(parts, shape=tuple(arrays.pop("shape")) if "shape" in arrays else None)
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path}: its sparse matrix is not valid: {error}") from None


def _is_stochastic(array: Any) -> bool:
    return array.ndim == 3 and _sums_to_one(array)


def _is_mixed(array: Any) -> bool:
    """A single 1 is as likely to mark an end or a goal as a start."""
    return _sums_to_one(array) and 0 <= array.min() <= array.max() < 1


def _sums_to_one(array: Any) -> bool:
    return array.dtype.kind in "fiub" and np.allclose(array.sum(axis=-1), 1, atol=1e-3)

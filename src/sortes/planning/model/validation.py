"""Checking a model as users give it, on the way to its compiled form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError, option
from sortes.planning.model import transforms
from sortes.planning.model.spaces import MAX_PAIRS, ROW_SLACK, Spaces, check_size
from sortes.planning.model.sparse import SparseMDP


class CheckedModel(NamedTuple):
    """All that an `MDP` holds."""

    spaces: Spaces
    choices: SparseMDP
    """What the solvers see, with costs negated."""
    payoffs: Floats | None
    """The reward of each outcome, where that says more than the mean."""
    start: Floats
    minimize: bool


@dataclass
class Outcomes:
    """The unchecked outcomes of each cell (state·A + action), with mean rewards or one for each."""

    spaces: Spaces
    cells: Ints
    lengths: Ints
    next_states: Any
    probs: Floats
    rewards: Floats | None
    payoffs: Floats | None = None

    @classmethod
    def gather(
        cls,
        spaces: Spaces,
        state: Ints,
        action: Ints,
        next_state: Ints,
        prob: Floats,
        reward: Floats,
    ) -> "Outcomes":
        """From a row for each outcome, in any order."""
        cell = state * spaces.actions + action
        order = np.argsort(cell, kind="stable")
        lengths = np.bincount(cell)
        cells = np.flatnonzero(lengths)
        return cls(
            spaces, cells, lengths[cells], next_state[order], prob[order], None, reward[order]
        )

    def checked(self, start: Any = 0, minimize: bool = False) -> CheckedModel:
        """The model, which takes over these arrays."""
        start, minimize = self.spaces.distribution(start), checks.flag("minimize", minimize)
        sign = -1.0 if minimize else 1.0
        self._drop_forbidden(-sign * np.inf)
        counts = np.bincount(self.cells // self.spaces.actions, minlength=self.spaces.states)
        if not counts.all():
            raise InputError(
                f"state {self.spaces.state_names[int(counts.argmin())]!r} has no action"
            )
        self._normalize()
        starts = np.cumsum(self.lengths) - self.lengths
        payoffs, rewards = self.payoffs, self.rewards
        if payoffs is not None:
            rewards = np.maximum.reduceat(payoffs, starts)
            varied = rewards != np.minimum.reduceat(payoffs, starts)
            with np.errstate(all="ignore"):
                rewards[varied] = np.add.reduceat(payoffs * self.probs, starts)[varied]
        assert rewards is not None
        valid = np.abs(rewards) <= MAX_REWARD
        if not valid.all():
            raise InputError(
                f"the reward of {self.spaces.pair(self.cells[valid.argmin()])} is "
                f"{rewards[valid.argmin()]}; it must be finite, and at most {MAX_REWARD:g} in size"
            )
        actions = self.cells % self.spaces.actions
        model = transforms.assemble(
            counts, actions, sign * rewards, self.lengths, self.next_states, self.probs
        )
        payoffs = sign * payoffs if payoffs is not None and varied.any() else None
        return CheckedModel(self.spaces, model, payoffs, start, minimize)

    def _drop_forbidden(self, forbidding: float) -> None:
        """A reward of -inf, or a cost of inf, says that an action is not available."""
        if self.rewards is not None:
            kept = self.rewards != forbidding
        else:
            marked = np.flatnonzero((self.payoffs == forbidding) & (self.probs != 0))
            kept = np.ones(self.cells.size, bool)
            kept[np.searchsorted(np.cumsum(self.lengths), marked, "right")] = False
        if not kept.all():
            outcomes = np.repeat(kept, self.lengths)
            self.cells, self.lengths = self.cells[kept], self.lengths[kept]
            self.next_states, self.probs = self.next_states[outcomes], self.probs[outcomes]
            self.rewards = None if self.rewards is None else self.rewards[kept]
            self.payoffs = None if self.payoffs is None else self.payoffs[outcomes]

    def _normalize(self) -> None:
        ends = np.cumsum(self.lengths)
        lowest = self.probs.min(initial=1.0)
        if not lowest >= 0:
            index = np.argmin(self.probs >= 0)
            cell = self.cells[np.searchsorted(ends, index, "right")]
            raise InputError(f"a probability of {self.spaces.pair(cell)} is {self.probs[index]}")
        filled = self.lengths > 0
        sums = np.zeros(self.cells.size)
        sums[filled] = np.add.reduceat(self.probs, (ends - self.lengths)[filled])
        misses = np.abs(sums - 1)
        if misses.max() > ROW_SLACK:
            row = np.argmax(misses > ROW_SLACK)
            hint = "; if it does not exist there, mark it so in `available`" * int(sums[row] == 0)
            raise InputError(
                f"the probabilities of {self.spaces.pair(self.cells[row])} "
                f"sum to {sums[row]:.6g}, not 1{hint}"
            )
        if misses.max() > 2e-15:
            self.probs /= np.repeat(sums, self.lengths)
        if lowest == 0:
            kept = self.probs > 0
            self.lengths = np.add.reduceat(kept, ends - self.lengths, dtype=np.int64)
            self.next_states, self.probs = self.next_states[kept], self.probs[kept]
            self.payoffs = None if self.payoffs is None else self.payoffs[kept]


def from_arrays(
    transitions: Any,
    rewards: Any,
    available: Any,
    state_names: Any,
    action_names: Any,
    actions_first: bool = False,
) -> Outcomes:
    matrix = _matrix("transitions", transitions, checks.flag("actions_first", actions_first))
    shape, states = matrix.shape, matrix.shape[-1] if matrix.ndim else 0
    stacked = len(shape) == 2 and states > 0 and shape[0] % states == 0
    if not (stacked or (len(shape) == 3 and shape[0] == states)) or 0 in shape:
        if actions_first and len(shape) == 3:
            given = shape[1], shape[0], shape[2]
            raise InputError(f"with actions first, transitions must be (A, S, S), not {given}")
        swapped = len(shape) == 3 and shape[1] == states
        raise InputError(
            f"transitions must have shape (S, A, S) or (S*A, S), not {shape}"
            + f"; for (A, S, S), say {option('actions_first', True)}" * swapped
        )
    actions = shape[0] // states if stacked else shape[1]
    spaces = Spaces.create(states, actions, state_names, action_names)
    cells = _cells(available, spaces)
    matrix = matrix.reshape(states * actions, states)
    lengths, next_states, probs = _entries(matrix if available is None else matrix[cells])

    paid = _matrix("rewards", spaces.aligned(rewards), actions_first)
    if paid.shape == (states,) and isinstance(paid, np.ndarray):
        paid = np.repeat(paid, actions)
    if paid.shape in ((states, actions), (states * actions,)):
        means = paid if isinstance(paid, np.ndarray) else paid.toarray()
        return Outcomes(spaces, cells, lengths, next_states, probs, means.ravel()[cells])
    if paid.shape not in ((states, actions, states), matrix.shape):
        raise InputError(
            f"rewards must have shape {states, actions} or {states, actions, states}, "
            f"not {paid.shape}"
        )
    payoffs = paid.reshape(matrix.shape)[np.repeat(cells, lengths), next_states]
    return Outcomes(spaces, cells, lengths, next_states, probs, None, payoffs)


def from_columns(
    state: Any,
    action: Any,
    next_state: Any,
    prob: Any,
    reward: Any,
    state_names: Any,
    action_names: Any,
) -> Outcomes:
    given = {"state": state, "action": action, "next_state": next_state}
    arrays: list[Any] = [_indices(name, column) for name, column in given.items()]
    arrays += [checks.floats("probability", prob), checks.floats("reward", reward)]
    try:
        spread = np.broadcast_arrays(*arrays)
    except ValueError:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise InputError(f"the columns' shapes do not match: {shapes}") from None
    check_size(0, spread[0].size)
    states, actions = int(max(arrays[0].max(), arrays[2].max())) + 1, int(arrays[1].max()) + 1
    if isinstance(action_names, Sequence):
        actions = max(actions, len(action_names))
    spaces = Spaces.create(states, actions, state_names, action_names)
    return Outcomes.gather(spaces, *(array.ravel() for array in spread))


def _matrix(name: str, given: Any, actions_first: bool) -> Any:
    """A float64 array, or a SciPy CSR array if it came sparse, with the states first."""
    if _is_sparse_list(given):
        given = _interleaved(name, list(given))
    elif not hasattr(given, "tocsr"):
        array = checks.floats(name, given)
        return array.swapaxes(0, 1) if actions_first and array.ndim == 3 else array
    elif actions_first and given.ndim == 3:
        given = given.transpose((1, 0, 2))
    elif actions_first and name == "transitions":
        raise InputError("with actions first, give sparse transitions as a matrix for each action")
    from scipy.sparse import csr_array

    check_size(math.prod(given.shape[:-1]), given.nnz)
    try:
        matrix = csr_array(given.reshape(-1, given.shape[-1]) if given.ndim == 3 else given)
        matrix.check_format()
        return matrix.astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a valid sparse matrix of real numbers: {error}") from None


def _is_sparse_list(given: Any) -> bool:
    is_array = isinstance(given, np.ndarray) and given.dtype == object and given.ndim == 1
    is_list = is_array or isinstance(given, list | tuple)
    return is_list and any(hasattr(member, "tocsr") for member in given)


def _interleaved(name: str, matrices: list[Any]) -> Any:
    """One (S, S) matrix for each action, as one whose row s·A + a is for action a in state s."""
    from scipy.sparse import csr_array, vstack

    shapes: set[Any] = {getattr(matrix, "shape", ()) for matrix in matrices}
    if len(shapes) > 1 or len(shape := shapes.pop()) != 2 or shape[0] != shape[1]:
        raise InputError(f"a list of sparse {name} must hold one (S, S) matrix for each action")
    order = np.arange(len(matrices) * shape[0]).reshape(len(matrices), -1).T.ravel()
    return vstack(list(map(csr_array, matrices)), format="csr")[order]


def _entries(matrix: Any) -> tuple[Ints, Any, Floats]:
    """Copies of the length of each row, and of its columns and values."""
    if not isinstance(matrix, np.ndarray):
        return np.diff(matrix.indptr), matrix.indices.astype(np.uint32), matrix.data.copy()
    present = matrix != 0
    lengths = np.count_nonzero(present, axis=1)
    check_size(0, int(lengths.sum()))
    columns = np.broadcast_to(np.arange(matrix.shape[1], dtype=np.uint32), matrix.shape)
    if present.all():
        return lengths, columns.flatten(), matrix.flatten()
    return lengths, columns[present], matrix[present]


def _cells(available: Any, spaces: Spaces) -> Ints:
    if available is None:
        return np.arange(spaces.states * spaces.actions)
    mask = checks.floats("available", spaces.aligned(available))
    if mask.shape != (spaces.states, spaces.actions) or not np.isin(mask, (0, 1)).all():
        raise InputError(
            f"available must be true or false, in shape {spaces.states, spaces.actions}"
        )
    return np.flatnonzero(mask)


def _indices(name: str, given: Any) -> Ints:
    numbers = checks.floats(name, given)
    if (
        not (numbers.size and numbers.min() >= 0 and numbers.max() < MAX_PAIRS)
        or (numbers % 1).any()
    ):
        raise InputError(f"{name} must hold whole numbers from 0 to {MAX_PAIRS - 1:,}")
    return numbers.astype(np.int64)

"""The states and actions of a model: their names, their number, and the limits on it."""

from collections.abc import KeysView, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, unknown
from sortes.core.labels import Label, Labels

MAX_PAIRS = 10**8
MAX_OUTCOMES = 3 * 10**8
# Wide enough for probabilities typed to four decimals. Such rows are scaled to sum to 1.
ROW_SLACK = 2.5e-4


@dataclass(frozen=True)
class Spaces:
    state_names: Sequence[Label]
    action_names: Sequence[Label]

    @classmethod
    def create(cls, states: int, actions: int, state_names: Any, action_names: Any) -> "Spaces":
        check_size(states * actions, 0)
        return cls(_names("state", state_names, states), _names("action", action_names, actions))

    @property
    def states(self) -> int:
        return len(self.state_names)

    @property
    def actions(self) -> int:
        return len(self.action_names)

    def pair(self, cell: Any) -> str:
        state, action = divmod(int(cell), self.actions)
        return f"state {self.state_names[state]!r}, action {self.action_names[action]!r}"

    def state(self, name: Any, what: str = "state") -> int:
        """The number of a state, given by its name, or by its number if the names are text."""
        return _number(what, name, self._state_numbers, self.states)

    def action(self, name: Any) -> int:
        return _number("action", name, _numbers(self.action_names), self.actions)

    @cached_property
    def _state_numbers(self) -> dict[Label, int]:
        return _numbers(self.state_names)

    def aligned(self, given: Any) -> Any:
        """A pandas series or frame that is labelled by our text names, in their order."""
        for axis, labels in enumerate(given.axes if hasattr(given, "reindex") else ()):
            names = (self.state_names, self.action_names)[axis]
            if labels.inferred_type == "string" and sorted(labels) == sorted(map(str, names)):
                given = given.reindex(list(map(str, names)), axis=axis)
        return given

    def by_state(self, what: str, given: Any, largest: float) -> Floats:
        """A number for each state, from a list, or from a mapping in which the rest are 0."""
        if isinstance(given, Mapping):
            numbers = np.zeros(self.states)
            for name, number in given.items():
                numbers[self.state(name)] = checks.number(what, number, -largest, largest)
            return numbers
        numbers = checks.numbers(what, self.aligned(given), -largest, largest)
        if numbers.size != self.states:
            raise InputError(
                f"{what} needs a number for each of {self.states:,} states, not {numbers.size:,}"
            )
        return numbers

    def distribution(self, start: Any) -> Floats:
        """A state, or a probability for each, as the latter."""
        if np.isscalar(start) or _is_among(start, self._state_numbers):
            # 0 is the default, and means the first state unless a state has that name.
            first = start == 0 and 0 not in self._state_numbers
            return np.eye(1, self.states, 0 if first else self.state(start, "start state")).ravel()
        distribution = checks.numbers("start", self.aligned(start), 0, 1 + ROW_SLACK)
        if distribution.size != self.states or abs(distribution.sum() - 1) > ROW_SLACK:
            raise InputError(
                f"start must be a state, or {self.states:,} probabilities that sum to 1; "
                f"these {distribution.size:,} sum to {distribution.sum():.6g}"
            )
        return distribution / float(distribution.sum())


def check_size(pairs: int, outcomes: int) -> None:
    if pairs > MAX_PAIRS or outcomes > MAX_OUTCOMES:
        raise InputError(
            f"this model is too large: the limits are {MAX_PAIRS:,} state-action pairs "
            f"and {MAX_OUTCOMES:,} transitions"
        )


def _names(what: str, names: Any, count: int) -> Sequence[Label]:
    if names is None or (isinstance(names, range) and names == range(count)):
        return range(count)
    if isinstance(names, Set) and not isinstance(names, KeysView):
        raise InputError(f"give the {what} names as a list: a set has no order")
    labels = Labels(what, names, max(count, checks.MAX_ARMS)).names
    if len(labels) != count:
        raise InputError(f"the model has {count:,} {what}s, but {len(labels):,} {what} names")
    return labels


def _numbers(names: Sequence[Label]) -> dict[Label, int]:
    return {} if isinstance(names, range) else {name: i for i, name in enumerate(names)}


def _is_among(name: Any, numbers: dict[Label, int]) -> bool:
    try:
        return name in numbers
    except TypeError:
        return False


def _number(what: str, name: Any, numbers: dict[Label, int], count: int) -> int:
    if _is_among(name, numbers):
        return numbers[name]
    # An index may stand for a name only where no name is a number.
    is_index = isinstance(name, int | float | np.number)
    if numbers and (not is_index or isinstance(next(iter(numbers)), int | float)):
        raise unknown(what, name, numbers)
    return checks.integer(what, name, 0, count - 1)

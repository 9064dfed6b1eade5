"""The states and actions of a model: their names, their number, and the limits on it."""

from collections.abc import KeysView, Sequence, Set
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
# Wide enough for chances typed to four decimals. Such rows are scaled to sum to 1.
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

    def law(self, start: Any) -> Floats:
        """A state, or a chance for each, as the latter."""
        if np.isscalar(start):
            # 0 is the default, and means the first state unless a state has that name.
            first = start == 0 and 0 not in self._state_numbers
            return np.eye(1, self.states, 0 if first else self.state(start, "start state")).ravel()
        law = checks.numbers("start", start, 0, 1 + ROW_SLACK)
        if law.size != self.states or abs(law.sum() - 1) > ROW_SLACK:
            raise InputError(
                f"start must be a state, or {self.states:,} chances that sum to 1; "
                f"these {law.size:,} sum to {law.sum():.6g}"
            )
        return law / float(law.sum())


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


def _number(what: str, name: Any, numbers: dict[Label, int], count: int) -> int:
    if isinstance(name, str | int | np.integer) and name in numbers:
        return numbers[name]  # type: ignore[index]
    if numbers and (isinstance(name, str) or isinstance(next(iter(numbers)), int)):
        raise unknown(what, name, numbers)
    return checks.integer(what, name, 0, count - 1)

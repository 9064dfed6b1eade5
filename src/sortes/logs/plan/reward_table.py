"""A second table that gives the rewards of a log of transitions."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortes.core.arrays import Bools, Floats
from sortes.core.labels import Label
from sortes.logs.common.grouping import group
from sortes.tables import Categorical, Rows, Table
from sortes.tables.rows import plain_spelling

KEYS = ("state", "action", "next_state")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RewardTable:
    """A table of rewards, by any of state, action and next state."""

    name: str
    keyed: list[bool]
    rewards: dict[tuple[str, ...], float]

    @classmethod
    def read(
        cls, table: Table, log: Table, column: str, logged: Sequence[list[Label]]
    ) -> "RewardTable":
        """`logged` has the log's names for each of the keys."""
        same = {role: log.taken[role] for role in KEYS if log.taken[role] in table.columns}
        columns = [table.optional(role, same.get(role)) for role in KEYS]
        if not any(columns):
            table.column("state")
        rows = table.read(labels=[column for column in columns if column], numbers=[column])
        rewards: dict[tuple[str, ...], float] = {}
        parts = (
            _texts(_as_logged(table, rows.labels(key), names)) if key else [""] * len(rows)
            for key, names in zip(columns, logged, strict=True)
        )
        keys = zip(*parts, strict=True)
        for row, (key, value) in enumerate(zip(keys, rows.numbers(column).tolist(), strict=True)):
            if rewards.setdefault(key, value) != value:
                raise rows.error(
                    row, f"{_described(key)} already has the {column} {rewards[key]:g}"
                )
        return cls(table.name, [column is not None for column in columns], rewards)

    def other_actions(self, logged: list[Label]) -> list[Label]:
        known = {"", *map(str, logged)}
        return list(dict.fromkeys(key[1] for key in self.rewards if key[1] not in known))

    def by_pair(self, states: list[Label], actions: list[Label]) -> tuple[Bools, Floats]:
        """Which pairs the table lists, and their rewards unless those depend on the next state."""
        listed = {key[:2]: np.nan if key[2] else value for key, value in self.rewards.items()}
        pairs = [self._key((*pair, ""))[:2] for pair in itertools.product(states, actions)]
        shape = len(states), len(actions)
        available = np.array([pair in listed for pair in pairs]).reshape(shape)
        return available, np.array([listed.get(pair, np.nan) for pair in pairs]).reshape(shape)

    def by_row(self, rows: Rows, columns: list[str]) -> Floats:
        coded = [rows.coded[column] for column in columns]
        shape = [len(column.names) for column in coded]
        keys, indices = group(np.ravel_multi_index([column.codes for column in coded], shape))
        parts = zip(coded, np.unravel_index(keys, shape), strict=True)
        names = zip(
            *(_texts(Categorical(c.names, codes.astype(np.int32))) for c, codes in parts),
            strict=True,
        )
        wanted = [self._key(name) for name in names]
        rewards: Floats = np.array([self.rewards.get(key, np.nan) for key in wanted])[indices]
        if np.isnan(rewards).any():
            row = int(np.isnan(rewards).argmax())
            raise rows.error(
                row, f"{self.name} has no reward for {_described(wanted[indices[row]])}"
            )
        return rewards

    def _key(self, names: Any) -> tuple[str, ...]:
        return tuple(
            str(name) if used else "" for name, used in zip(names, self.keyed, strict=True)
        )


def _as_logged(table: Table, column: Categorical, logged: list[Label]) -> Categorical:
    """With the log's spelling of each name that it has only in another case, or without a .0."""
    exact = set(map(str, logged))
    spellings = {plain_spelling(name): name for name in reversed(logged)}
    names = [
        name if str(name) in exact else spellings.get(plain_spelling(name), name)
        for name in column.names
    ]
    if unknown := [name for name in names if str(name) not in exact]:
        _log.info("%s: the log never has %.300s", table.name, ", ".join(map(repr, unknown)))
    return Categorical(names, column.codes)


def _texts(column: Categorical) -> list[str]:
    return [str(column.names[code]) for code in column.codes.tolist()]


def _described(key: tuple[str, ...]) -> str:
    parts = zip(("state", "action", "next state"), key, strict=True)
    return ", ".join(f"{role} {name!r}" for role, name in parts if name)

"""A contextual agent's compiled state, for one set of arms and columns, bound for quick calls."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from sortes.core import jit
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import tree
from sortes.interfaces.base import Agent
from sortes.interfaces.capabilities import offers
from sortes.interfaces.contextual import MAX_FEATURES, ContextualProblem
from sortes.numerics.random.rng import Rng
from sortes.online.contextual import kernels as calls
from sortes.online.contextual.features import Features
from sortes.online.contextual.layout import Layout, most_columns
from sortes.online.validation import parts

_TRAY = 64
_SCORES_A_CALL = 2**13


class Engine:
    """Each call is compiled when first needed. Arms are places, and rows are not checked."""

    def __init__(
        self,
        agent: Agent,
        features: Features,
        arm_features: Features,
        arm_rows: Floats,
        reward_range: tuple[float, float],
        rng: Rng,
    ) -> None:
        self.features, self.arm_features = features, arm_features
        arms, blocks = len(arm_rows), len(arm_features.columns) + 1
        used = len(features.columns)
        if used > most_columns(arm_features):
            raise InputError(
                f"{blocks - 1:,} columns for the arms and {used:,} for the context, with their "
                f"products, come to more than {MAX_FEATURES:,}"
            )
        # Spare columns let most new levels join without a new state.
        step = 8 * (1 + used // 64) if features.levels else 1
        self.room = min(-(-used // step) * step, most_columns(arm_features))
        width, shared = blocks * (self.room + 1) - 1, blocks > 1
        problem = ContextualProblem(
            arms=arms, features=width, shared=shared, reward_range=reward_range
        )
        state = agent.start(problem)
        if not offers(state, "stored"):
            raise InputError(f"{agent.name} cannot be saved, so a ContextualBandit cannot use it")
        origins = np.zeros(self.room)
        origins[:used] = [column.origin for column in features.columns]
        arm_origins = np.array([column.origin for column in arm_features.columns], np.float64)
        layout = Layout(arm_rows, arm_origins, origins, np.zeros((arms if shared else 1, width)))
        self.every_arm, self.shared = np.ones(arms, bool), shared
        rows, chosen = np.zeros((_TRAY, self.room)), np.zeros(_TRAY, np.int64)
        self._tray = calls.Tray(rows, chosen, np.zeros(_TRAY), np.ones(arms, bool))
        self._first_row, self._eligible = rows[0], self.every_arm
        self.desk = calls.Desk(state, layout, self._tray, rng)
        self._calls: dict[tuple[Any, int], Callable[..., None]] = {}

    @property
    def updates(self) -> int:
        return int(self.desk.agent.stored()["updates"][1][0])

    def stage_plain(self, x: Any) -> bool:
        """The quick way to `stage` a context. Does not apply unless it is a good array or list."""
        return self.features.copy_plain(x, self._first_row) and self._first_is_good()

    def stage(self, row: list[float]) -> None:
        self._first_row[: len(row)] = row

    def choose(self, eligible: Bools, count: int = 1) -> int:
        """An arm for each staged row; returns the last."""
        if eligible is not self._eligible:
            self._tray.eligible[:] = self._eligible = eligible
        return self._choose(count)

    def update(self, arm: int, reward: float) -> None:
        """For the one staged row."""
        self._tray.arms[0], self._tray.rewards[0] = arm, reward
        self._update(1)

    def choose_many(self, rows: Floats, eligible: Bools) -> Ints:
        chosen = self.desk.agent.choose_batch(rows, eligible, self.desk.rng)
        if chosen is not None:
            return chosen
        chosen = np.empty(len(rows), np.int64)
        for part, count in self._staged(rows):
            self.choose(eligible, count)
            chosen[part] = self._tray.arms[:count]
        return chosen

    def update_many(self, arms: Ints, rewards: Floats, rows: Floats) -> None:
        for part, count in self._staged(rows):
            self._tray.arms[:count], self._tray.rewards[:count] = arms[part], rewards[part]
            self._update(count)

    def predict(self, rows: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the score of each arm, in each row."""
        chooser = self.desk.agent
        means, sds = np.empty((2, len(rows), self.every_arm.size))
        self._call(calls.predict, (chooser, self.desk.layout), rows, means, sds)
        return means, sds

    def floors(self, rows: Floats, eligible: Bools) -> Floats:
        out = np.empty((len(rows), eligible.size))
        self._call(calls.floors, (self.desk.agent, self.desk.layout), rows, eligible, out)
        return out

    def context(self, row: Floats) -> Floats:
        self._call(calls.spread_out, (self.desk.layout,), row)
        return self.desk.layout.context

    def parts(self, rows: int) -> list[slice]:
        return parts(rows, _SCORES_A_CALL // self.every_arm.size)

    def recent(self) -> Floats:
        """The contexts of the last updates, as they were learned."""
        agent = self.desk.agent
        rows = agent.stored()["recent_contexts"][1][: self.updates, : len(self.features.columns)]
        rows = np.array(rows)
        if len(rows) and offers(agent, "as_learned"):
            rows = np.asarray(agent.as_learned(rows))
        return rows

    def learned(self) -> dict[str, Floats]:
        """Copies of all that has been learned, without the spare columns."""
        return {name: array[index] for name, array, index in self._stored(self, self.every_arm)}

    def take(self, learned: Mapping[str, Floats], source: "Engine", kept: Bools) -> None:
        """Adopt what `source` learned. Its `kept` arms, and its columns, come first in this one."""
        places = np.arange(self.every_arm.size) < kept.sum()
        axes = {name: letters for name, (letters, _) in self.desk.agent.stored().items()}
        for name, array, index in self._stored(source, places):
            per_arm = axes[name][0] == "a" or (axes[name][0] == "m" and not self.shared)
            given = learned[name][kept] if per_arm else learned[name]
            if given.shape != array[index].shape:
                raise InputError(f"{name} has the shape {given.shape}, not {array[index].shape}")
            array[index] = given
        self.rebuild()

    def rebuild(self) -> None:
        """Make the posteriors follow from exactly what `learned` gives."""
        if self.updates:
            self._call(calls.rebuild, (self.desk.agent,))

    def is_finite(self) -> bool:
        arrays = (leaf for _, leaf in tree.leaves(self.desk) if isinstance(leaf, np.ndarray))
        return all(np.isfinite(array).all() for array in arrays)

    @cached_property
    def _choose(self) -> Callable[[int], int]:
        return jit.bind(calls.choose, self.desk, 0)

    @cached_property
    def _update(self) -> Callable[[int], None]:
        return jit.bind(calls.update, self.desk, 0)

    @cached_property
    def _first_is_good(self) -> Callable[[], bool]:
        return jit.bind(calls.is_good, self._first_row)

    def _staged(self, rows: Floats) -> Iterator[tuple[slice, int]]:
        for part in parts(len(rows), _TRAY):
            count, columns = rows[part].shape
            self._tray.rows[:count, :columns] = rows[part]
            yield part, count

    def _call(self, function: Callable[..., None], state: tuple[Any, ...], *arrays: Any) -> None:
        key = function, id(state[0])
        if key not in self._calls:
            examples = (np.zeros((0,) * array.ndim, array.dtype) for array in arrays)
            self._calls[key] = jit.bind(function, state, *examples)
        self._calls[key](*arrays)

    def _stored(self, source: "Engine", arms: Bools) -> Iterator[tuple[str, Floats, Any]]:
        """Each learned array, and the index in it of these arms and the columns of `source`."""
        used, blocks = len(source.features.columns), len(source.arm_features.columns) + 1
        places = {
            "a": np.flatnonzero(arms),
            "m": np.zeros(1, np.int64) if self.shared else np.flatnonzero(arms),
            "x": np.arange(used),
            "c": np.add.outer(np.arange(blocks) * (self.room + 1), np.arange(used + 1)).ravel(),
        }
        for name, (axes, array) in self.desk.agent.stored().items():
            sizes = zip(axes, array.shape, strict=True)
            yield name, array, np.ix_(*(places.get(axis, np.arange(size)) for axis, size in sizes))

"""A contextual agent's state, for one set of arms and columns, bound for quick calls."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import tree
from sortes.interfaces.base import Agent
from sortes.interfaces.capabilities import Draws
from sortes.interfaces.contextual import MAX_FEATURES, RECENT, ContextualProblem
from sortes.numerics.random.rng import Rng
from sortes.online.base import Engine
from sortes.online.contextual import kernels
from sortes.online.contextual.effects.posterior import EffectPosterior
from sortes.online.contextual.features import Features
from sortes.online.contextual.layout import Layout, max_columns
from sortes.online.contextual.values import are_plain
from sortes.online.rewards import RANGES
from sortes.online.validation import parts

_BUFFERED_ROWS = 64
_SCORES_PER_CALL = 2**13


class Columns(NamedTuple):
    """What an agent's rows are made of."""

    of_context: Features
    capacity: int
    """The context's columns and some spare ones, which let new levels join without a new state."""
    of_arms: Features
    arm_rows: Floats


class ContextualEngine(Engine):
    """Choices and updates are for the rows that were staged."""

    def __init__(self, agent: Agent, columns: Columns, rewards: str, rng: Rng) -> None:
        self.features, self.capacity, self.arm_features, self.arm_rows = columns
        arms, blocks = len(self.arm_rows), len(self.arm_features.columns) + 1
        if self.capacity > max_columns(blocks - 1):
            raise InputError(
                f"{blocks - 1:,} columns for the arms and {self.capacity:,} for the context, with "
                f"their products, come to more than {MAX_FEATURES:,}"
            )
        width, self.shared = blocks * (self.capacity + 1) - 1, blocks > 1
        problem = ContextualProblem(
            arms=arms,
            features=width,
            shared=self.shared,
            binary=rewards == "binary",
            reward_range=RANGES[rewards],
        )
        super().__init__(agent, problem, rng)
        self.restarted = partial(ContextualEngine, agent, rewards=rewards, rng=rng)
        """A new engine of the same agent, for other `Columns`."""
        origins = np.pad(self.features.origins, (0, self.capacity - self.features.origins.size))
        context = np.zeros((arms if self.shared else 1, width))
        self._layout = Layout(self.arm_rows, self.arm_features.origins, origins, context)
        self.every_arm = self._eligible = np.ones(arms, bool)
        rows, chosen = np.zeros((_BUFFERED_ROWS, self.capacity)), np.zeros(_BUFFERED_ROWS, np.int64)
        self._buffer = kernels.BatchBuffer(rows, chosen, np.zeros(chosen.size), np.ones(arms, bool))
        self._first_row = rows[0]
        self._bound = kernels.BoundState(self.state, self._layout, self._buffer, self.rng)
        self._with_effects: kernels.WithEffects | None = None
        self.resizable = self.offers("stored") and self.offers("rebuild")
        self._stored = dict(self.state.stored()) if self.resizable else {}
        self._keeps_history = "updates" not in self._stored
        if self._keeps_history:
            self._stored["trials"] = "a", np.zeros(arms)
            self._stored["updates"] = "-", np.zeros(1)
            self._stored["recent_contexts"] = "-x", np.zeros((RECENT, self.capacity))
        self.trials, self._updates = self._stored["trials"][1], self._stored["updates"][1]

    @property
    def columns(self) -> Columns:
        return Columns(self.features, self.capacity, self.arm_features, self.arm_rows)

    @property
    def updates(self) -> int:
        return int(self._updates[0])

    def stage_usual(self, x: Any) -> bool:
        """The quick way to `stage` a context, if all that it holds has a column.

        An array's numbers are left for `choose` and `update` to check.
        """
        if type(x) is np.ndarray:
            is_plain = x.shape == self.features.array_shape and x.dtype.kind in "biuf"
        elif type(x) is dict:
            row, levels, novel = self.features.encode(x)
            self._first_row[: len(row)] = row
            return not (levels or novel)
        else:
            is_plain = type(x) is list and (len(x),) == self.features.array_shape and are_plain(x)
        if is_plain:
            self._first_row[...] = x
        return is_plain

    def stage(self, row: Any) -> None:
        self._first_row[: len(row)] = row

    def choose(self, eligible: Bools, count: int = 1) -> int:
        """An arm for each staged row; returns the last, or -1 if a number is out of range."""
        if eligible is not self._eligible:
            self._stage_eligible(eligible)
        return self._choose(count)

    def update(self, arm: int, reward: float) -> int:
        """Returns 0, and learns nothing, if a number is out of range."""
        self._buffer.arms[0], self._buffer.rewards[0] = arm, reward
        return self._update(1)

    def update_with_features(self, arm_row: Floats, reward: float) -> None:
        """Teach a shared model of an arm that is not among its own, in the seat of the first."""
        own = self.arm_rows[0].copy()
        self.arm_rows[0] = np.pad(arm_row, (0, own.size - arm_row.size))
        self.trials[0] -= 1
        try:
            self.update(0, reward)
        finally:
            self.arm_rows[0] = own

    def choose_many(self, rows: Floats, eligible: Bools) -> Ints:
        if self.offers("choose_batch") and len(rows) > _BUFFERED_ROWS:
            padded = rows if rows.shape[1] == self.capacity else self._padded(rows)
            batch: Ints | None = self.state.choose_batch(padded, eligible, self.rng)
            if batch is not None:
                return batch
        chosen = np.empty(len(rows), np.int64)
        for part, count in self._staged(rows):
            self.choose(eligible, count)
            chosen[part] = self._buffer.arms[:count]
        return chosen

    def update_many(self, arms: Ints, rewards: Floats, rows: Floats) -> None:
        for part, count in self._staged(rows):
            self._buffer.arms[:count], self._buffer.rewards[:count] = arms[part], rewards[part]
            self._update(count)

    def predict(self, rows: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of the score of each arm, in each row."""
        means, sds = np.empty((2, len(rows), self.every_arm.size))
        self._call(kernels.predict, self._bound, rows, means, sds)
        return means, sds

    def to_rewards(self, scores: Any) -> Floats:
        rewards = np.array(scores, order="C")
        self._call(kernels.to_rewards, self._bound, rewards.reshape(-1))
        return rewards

    def draws(self, rows: Floats, eligible: Bools) -> Draws:
        """The distribution of the choice, with a row for each of `rows` but in `contenders`."""
        if eligible is not self._eligible:
            self._stage_eligible(eligible)
        means, sds = self.predict(rows)
        draws = Draws(np.empty(means.shape), eligible.copy(), means, sds)
        self._call(kernels.draws, self._bound, rows, *draws)
        return draws

    def predict_with_effects(
        self, effects: EffectPosterior, count: int, eligible: Bools | None = None
    ) -> Draws:
        """The staged row's rewards, or its choice among `eligible`. The arrays are used again."""
        if eligible is not None and eligible is not self._eligible:
            self._stage_eligible(eligible)
        predict = self._bind_effects(kernels.predict_with_effects, effects, 0, 0, True)
        predict(count, self.updates, eligible is not None)
        return self._draws

    def choose_with_effects(self, effects: EffectPosterior, count: int, eligible: Bools) -> int:
        self.predict_with_effects(effects, count, eligible)
        if self.offers("note_choice"):
            self._call(kernels.note_choice, self._bound)
        return self._draw()

    def learn_effects(self, effects: EffectPosterior, count: int, arm: int, reward: float) -> float:
        """Returns the error of the staged row's prediction."""
        if self.offers("reward_as_learned"):
            reward = self.state.reward_as_learned(reward)
        learn = self._bind_effects(kernels.learn_effects, effects, 0, 0, 0, 0.0)
        error: float = learn(count, self.updates, arm, reward)
        return error

    def loadings(self, row: Floats) -> Floats | None:
        if not (self.shared and self.offers("loadings")):
            return None
        self._call(kernels.fill_context, self._layout, row)
        loadings: Floats | None = self.state.loadings(self._layout.context)
        return loadings

    def parts(self, rows: int) -> list[slice]:
        return parts(rows, _SCORES_PER_CALL // self.every_arm.size)

    def recent(self) -> Floats:
        """The contexts of the last updates, as they were learned. Update t is in row t % RECENT."""
        ring = self._stored["recent_contexts"][1]
        rows: Floats = ring[: self.updates, : len(self.features.columns)].copy()
        if len(rows) and self.offers("as_learned"):
            rows = self.state.as_learned(rows)
        return rows

    def learned(self) -> dict[str, Floats]:
        """Views of all that has been learned."""
        return {name: array[index] for name, array, index in self._arrays(self, self.trials.size)}

    def take(self, source: "ContextualEngine", kept: Bools) -> None:
        """Adopt what `source` learned. Its `kept` arms, and its columns, come first in this one."""
        learned = source.learned()
        for name, array, index in self._arrays(source, int(kept.sum())):
            first_axis = self._stored[name][0][0]
            per_arm = first_axis == "a" or (first_axis == "m" and not self.shared)
            array[index] = learned[name][kept] if per_arm and not kept.all() else learned[name]
        self.rebuild()

    def rebuild(self) -> None:
        """Go on from `learned`, which has been filled."""
        if self.updates and self.resizable:
            self._call(kernels.rebuild, self._bound)

    def is_finite(self) -> bool:
        arrays = (leaf for _, leaf in tree.leaves(self.state) if isinstance(leaf, np.ndarray))
        return all(np.isfinite(array).all() for array in arrays if array.dtype.kind == "f")

    @cached_property
    def _choose(self) -> Callable[[int], int]:
        return self.bind(kernels.choose if self.offers("choose") else kernels.act, self._bound, 0)

    @cached_property
    def _update(self) -> Callable[[int], int]:
        in_halves = self.offers("admit") and self.offers("learn")
        update = self.bind(kernels.admit_and_learn if in_halves else kernels.update, self._bound, 0)
        if not self._keeps_history:
            return update
        buffer, ring = self._buffer, self._stored["recent_contexts"][1]
        trials, updates = self.trials, self._updates

        def update_and_record(count: int) -> int:
            learned: int = update(count)
            for i in range(learned):
                ring[int(updates[0]) % RECENT] = buffer.rows[i]
                trials[buffer.arms[i]] += 1
                updates[0] += 1
            return learned

        return update_and_record

    @cached_property
    def _draws(self) -> Draws:
        floors, means, sds = np.zeros((3, self.every_arm.size))
        return Draws(floors, self.every_arm.copy(), means, sds)

    @cached_property
    def _draw(self) -> Callable[[], int]:
        return self.bind(kernels.draw, (self._draws, self._buffer.eligible, self.rng))

    def _stage_eligible(self, eligible: Bools) -> None:
        if not eligible.all():
            self.require("choose", to="choose among some arms")
        self._buffer.eligible[:] = self._eligible = eligible

    def _bind_effects(self, function: Any, effects: EffectPosterior, *examples: Any) -> Any:
        if self._with_effects is None or self._with_effects.effects is not effects:
            self._with_effects = kernels.WithEffects(self._bound, effects, self._draws)
            for stale in (kernels.predict_with_effects, kernels.learn_effects):
                self._calls.pop(stale, None)
        return self._calls.get(function) or self.bind(function, self._with_effects, *examples)

    def _padded(self, rows: Floats) -> Floats:
        padded = np.zeros((len(rows), self.capacity))
        padded[:, : rows.shape[1]] = rows
        return padded

    def _staged(self, rows: Floats) -> Iterator[tuple[slice, int]]:
        for part in parts(len(rows), _BUFFERED_ROWS):
            count, columns = rows[part].shape
            self._buffer.rows[:count, :columns] = rows[part]
            yield part, count

    def _call(self, function: Callable[..., Any], bound: Any, *arrays: Any) -> Any:
        call = self._calls.get(function) or self.bind(
            function, bound, *(np.zeros((0,) * array.ndim, array.dtype) for array in arrays)
        )
        return call(*arrays)

    def _arrays(self, source: "ContextualEngine", arms: int) -> Iterator[tuple[str, Floats, Any]]:
        """Each learned array, and the index in it of the first arms and the columns of `source`."""
        used, blocks = source.capacity, len(source.arm_features.columns) + 1
        slices = {"a": slice(arms), "m": slice(1 if self.shared else arms), "x": slice(used)}
        slices["c"] = slice(blocks * (used + 1))
        apart = np.add.outer(np.arange(blocks) * (self.capacity + 1), np.arange(used + 1)).ravel()
        for name, (axes, array) in self._stored.items():
            index: Any = tuple(slices.get(axis, slice(None)) for axis in axes)
            if blocks > 1 and used < self.capacity:
                # The new columns lie between the blocks.
                ranges = zip(axes, array.shape, index, strict=True)
                index = np.ix_(*(apart if a == "c" else np.arange(n)[i] for a, n, i in ranges))
            yield name, array, index

"""A labelled table as a contextual bandit: the arms are the labels, and the right one pays 1."""

import hashlib
import logging
import os
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints, frozen
from sortes.core.errors import InputError, short_repr
from sortes.core.jit import compiled
from sortes.core.labels import Label
from sortes.interfaces.base import Environment
from sortes.interfaces.contextual import (
    LARGEST_FEATURE,
    MAX_FEATURES,
    MAX_LEVELS,
    ContextualProblem,
)
from sortes.numerics.random.rng import Rng

if TYPE_CHECKING:
    from sortes.tables.rows import Categorical, Rows

_MAX_LABELS, _MAX_CELLS = 1000, 2**28
_log = logging.getLogger(__name__)
_NUMERAL = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


@compiled
class LabelledEnvState(NamedTuple):
    features: Floats
    answers: Ints
    order: Ints
    cursor: Ints
    context: Floats

    def reset(self, rng: Rng) -> None:
        self.cursor[0] = -1

    def next_context(self, rng: Rng) -> Floats:
        """One step of a shuffle, so that each pass shows every row once."""
        order, index = self.order, (self.cursor[0] + 1) % self.order.size
        other = index + rng.integer(order.size - index)
        order[index], order[other], self.cursor[0] = order[other], order[index], index
        for j in range(self.context.shape[1]):
            self.context[0, j] = self.features[order[index], j]
        return self.context

    def mean(self, arm: int) -> float:
        return 1.0 if arm == self.answers[self.order[self.cursor[0]]] else 0.0

    def best_mean(self) -> float:
        return 1.0

    def step(self, arm: int, rng: Rng) -> float:
        return self.mean(arm)


@dataclass(frozen=True, eq=False, repr=False)
class Labelled(Environment):
    """The rows of a table, in random order, as contexts; naming a row's label pays 1.

    `table` is a path or a data frame, with `label` the name of a column; or a matrix of numbers,
    with `label` an array. Regret counts the mistakes.
    """

    table: Any
    label: Any = None
    where: Any = None
    sheet: str | None = None
    decimal: str | None = None
    arms: tuple[Label, ...] = field(init=False)
    features: Floats = field(init=False)
    answers: Ints = field(init=False)

    def __post_init__(self) -> None:
        read = _from_arrays if checks.is_several(self.label) else _from_table
        arms, features, answers = read(self)
        if not 2 <= len(arms) <= _MAX_LABELS:
            raise InputError(
                f"the label must take from 2 to {_MAX_LABELS:,} values, not {len(arms):,}"
            )
        _check_size(*features.shape)
        self._set_validated(arms=tuple(arms), features=features, answers=answers.astype(np.int64))

    def problem(self, steps: int) -> ContextualProblem:
        width = self.features.shape[1]
        return ContextualProblem(arms=len(self.arms), features=width, binary=True, steps=steps)

    def start(self, steps: int) -> LabelledEnvState:
        rows, width = self.features.shape
        order, cursor, context = np.arange(rows), np.zeros(1, np.int64), np.zeros((1, width))
        return LabelledEnvState(frozen(self.features), frozen(self.answers), order, cursor, context)

    def spec(self, *, defaults: bool = False) -> str:
        """Data that is not simply a file goes by its size and a digest."""
        if isinstance(self.table, str | os.PathLike) and not self.where:
            given = {key: getattr(self, key) for key in ("table", "label", "sheet", "decimal")}
            return ":".join([self.name, *(f"{k}={v}" for k, v in given.items() if v is not None)])
        digest = hashlib.sha256(self.features.tobytes() + self.answers.tobytes()).hexdigest()
        return f"{self.name}:table={len(self.answers)}-rows-{digest[:8]}"

    def __repr__(self) -> str:
        return f"<{self.spec()}>"

    __eq__, __hash__ = object.__eq__, object.__hash__


def _from_arrays(env: Labelled) -> tuple[list[Label], Floats, Any]:
    features = checks.numbers("table", env.table, -LARGEST_FEATURE, LARGEST_FEATURE, ndim=2)
    labels = checks.listed("labels", env.label, max(len(features), checks.MAX_ARMS))
    if len(labels) != len(features) or any(map(checks.is_several, labels)):
        raise InputError(f"there must be one label for each of the {len(features):,} rows")
    for row, label in enumerate(labels):
        if label is None or label != label:
            raise InputError(f"row {row} has no label")
    typed = np.array(labels)
    comparable = typed.astype(str) if typed.dtype == object else typed
    arms, answers = np.unique(comparable, return_inverse=True)
    return arms.tolist(), features, answers


def _from_table(env: Labelled) -> tuple[list[Label], Floats, Any]:
    from sortes.tables import read_table

    table = read_table(env.table, where=env.where, sheet=env.sheet, decimal=env.decimal)
    label = table.column("label", env.label)
    names = [name for name in table.columns if name != label]
    if not names:
        raise InputError(f"{table.name} has no column besides the label")
    rows = table.read(labels=[label], features=names)
    blocks, width = [], 0
    for name in names:
        blocks.append(_columns(rows, name))
        width += blocks[-1].shape[1]
        _check_size(len(rows), width)
    arms, answers = rows.labels(label)
    return arms, np.ascontiguousarray(np.hstack(blocks), np.float64), answers


def _columns(rows: "Rows", name: str) -> Any:
    """A category's commonest levels; or a number, with a mark and the mean where it is missing."""
    values = rows.feature(name)
    if not isinstance(values, np.ndarray):
        _refuse_stray_text(rows, name, values)
        if np.count_nonzero(np.bincount(values.codes) > 1) > MAX_LEVELS:
            _log.warning("Only the %d commonest levels of %r are features.", MAX_LEVELS, name)
        return values.one_hot(MAX_LEVELS, min_count=2)
    missing = np.isnan(values)
    rows.require(
        missing | (np.abs(values) <= LARGEST_FEATURE), name, f"must be within ±{LARGEST_FEATURE:g}"
    )
    if missing.all():
        return np.zeros((len(rows), 0))
    if not missing.any():
        return values[:, None]
    return np.column_stack([np.where(missing, values[~missing].mean(), values), missing])


def _refuse_stray_text(rows: "Rows", name: str, cells: "Categorical") -> None:
    """One bad cell must not turn a column of measurements into a category."""
    numerals = np.array([bool(_NUMERAL.fullmatch(str(level))) for level in cells.names])
    stray = ~numerals[cells.codes] & ~cells.equal_to("")
    if numerals.sum() > 10 and 0 < stray.mean() < 0.1:
        row = int(stray.argmax())
        cell = cells.names[cells.codes[row]]
        raise rows.error(row, f"{name} must be a number or empty, not {short_repr(cell)}")


def _check_size(rows: int, columns: int) -> None:
    if columns > MAX_FEATURES or rows * columns > _MAX_CELLS:
        raise InputError(
            f"a table may have at most {MAX_FEATURES:,} features, counting each level of a "
            f"category as one, and {_MAX_CELLS:,} rows times features"
        )

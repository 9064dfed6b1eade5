"""Changing a contextual model's arms and columns, which carries what it learned to a new state."""

import logging
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from sortes.core.arrays import Bools
from sortes.core.errors import InputError
from sortes.interfaces.contextual import MAX_LEVELS
from sortes.online.contextual.contexts import as_batch
from sortes.online.contextual.engine import Columns
from sortes.online.contextual.features import ONE_HOT_LEVELS, Encoded, Features, Level
from sortes.online.contextual.layout import max_columns
from sortes.online.contextual.model import Model

_DECIMAL = re.compile(r"-?\d+[.,]\d+")
_log = logging.getLogger(__name__)


def first_columns(given: Sequence[Any], arms: int) -> tuple[Columns, list[Sequence[Level]]]:
    """The columns before any context, and each arm's levels that have no column."""
    batch = as_batch(given)
    features = Features.create(batch)
    # Where not all the levels can have columns, as with ids, columns for some would only cost time.
    ids = [name for name in features.levels if len(features.new_levels(name, batch)) >= MAX_LEVELS]
    features = features.including(batch, max_levels=MAX_LEVELS, closed=ids)
    rows, levels = features.encode_many(batch) if batch.size else (np.zeros((arms, 0)), {})
    # A user's agent need not be able to start with no features at all.
    columns = Columns(Features(), min(1, max_columns(len(features.columns))), features, rows)
    return columns, [levels.get(arm, ()) for arm in range(arms)]


def encode(model: Model, x: Any, *, learn: bool) -> tuple[Any, Sequence[Level]]:
    """One context's row, and its levels that have no column."""
    if model.has_context:
        row, levels, novel = model.engine.features.encode(x)
        if not (novel and learn):
            return row, levels
    encoded = encode_many(model, [x], learn=learn)
    return encoded.rows[0], encoded.levels.get(0, ())


def encode_many(
    model: Model, contexts: Any, *, learn: bool, expected: int | None = None
) -> Encoded:
    """Only if all the contexts are good, and to `learn`, are columns added for them."""
    batch, engine = as_batch(contexts), model.engine
    if expected not in (None, batch.size):
        raise InputError(f"there are {expected:,} rewards but {batch.size:,} contexts")
    if not batch.size:
        return Encoded(np.zeros((0, 0)), {})
    features, most = engine.features, max_columns(len(engine.arm_features.columns))
    if not model.has_context:
        features = Features.create(batch, takes_new=model.takes_new)
    if learn:
        fits = most if engine.resizable or not engine.updates else engine.capacity
        features = features.including(batch, fits, closed=model.effects.of_contexts.categories)
    encoded = features.encode_many(batch)
    if features is not engine.features:
        _warn_of_numbers_as_text(engine.features, features)
    if model.has_context and len(features.columns) <= engine.capacity:
        engine.features = features
        return encoded
    capacity = _capacity(features, most, engine.resizable)
    try:
        columns = engine.columns._replace(of_context=features, capacity=capacity)
        _resize(model, columns, engine.every_arm)
    except InputError:
        if not model.has_context:
            raise
        # The models have no memory to grow, so the new levels get no columns.
        return engine.features.encode_many(batch)
    model.has_context = True
    return encoded


def add_arm(model: Model, features: Any) -> None:
    (columns, levels), kept = _with_one_more_arm(model, features), model.engine.every_arm
    _resize(model, columns, kept)
    model.effects.set_arms([*model.effects.arm_levels, levels], kept)


def remove_arm(model: Model, arm: int) -> None:
    engine, levels = model.engine, model.effects.arm_levels
    kept = np.arange(len(levels)) != arm
    _resize(model, engine.columns._replace(arm_rows=engine.arm_rows[kept]), kept)
    model.effects.set_arms(levels[:arm] + levels[arm + 1 :], kept)


def set_features(model: Model, arm: int, features: Any) -> None:
    (columns, levels), effects = _with_one_more_arm(model, features), model.effects
    if columns.of_arms is not model.engine.arm_features:
        _resize(model, columns._replace(arm_rows=columns.arm_rows[:-1]), model.engine.every_arm)
    model.engine.arm_rows[arm] = columns.arm_rows[-1]
    if list(levels) != list(effects.arm_levels[arm]):
        effects.set_arms([*effects.arm_levels[:arm], levels, *effects.arm_levels[arm + 1 :]])


def _with_one_more_arm(model: Model, given: Any) -> tuple[Columns, Sequence[Level]]:
    """The columns with one more row of arm features, and that arm's levels that have no column."""
    batch, columns, old = as_batch([given]), model.engine.columns, model.engine.arm_features
    if bool(old.columns) != bool(batch.columns):
        raise InputError("either every arm has features or none has")
    closed = model.effects.of_arms.categories
    features = old.including(batch, max_columns(columns.capacity), MAX_LEVELS, closed)
    row, levels = features.encode_many(batch)
    rows = np.pad(columns.arm_rows, ((0, 0), (0, len(features.columns) - len(old.columns))))
    return columns._replace(of_arms=features, arm_rows=np.vstack([rows, row])), levels.get(0, ())


def _resize(model: Model, columns: Columns, kept: Bools) -> None:
    old = model.engine
    if old.updates:
        old.require("stored", "rebuild", to="change its arms once it has learned")
    engine = old.restarted(columns)
    if old.updates:
        engine.take(old, kept)
    model.engine = engine


def _warn_of_numbers_as_text(before: Features, after: Features) -> None:
    """They may be versions or codes, so they are not converted."""
    for name, levels in after.levels.items():
        filled = len(before.levels.get(name, ())) < ONE_HOT_LEVELS <= len(levels)
        if filled and 2 * sum(bool(_DECIMAL.fullmatch(level)) for level in levels) > len(levels):
            _log.warning(
                "The feature %r holds numbers as text, so each is learned as a category of its "
                "own. If they are amounts, convert them with float().",
                name,
            )


def _capacity(features: Features, most: int, resizable: bool) -> int:
    """The context's columns and the spare ones. A state that cannot grow gets all at the start."""
    used = len(features.columns)
    if used == len(features.numbers):
        return used
    if resizable:
        # With the intercept, they fill whole SIMD vectors.
        step = 8 * (1 + used // 64)
        return max(min((used // step + 1) * step - 1, most), used)
    spare = sum(max(ONE_HOT_LEVELS - len(known), 0) for known in features.levels.values())
    return max(min(used + spare, most), used)

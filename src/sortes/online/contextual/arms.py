"""The features of a contextual bandit's arms."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sortes.core.errors import InputError
from sortes.interfaces.contextual import MAX_FEATURES, MAX_LEVELS
from sortes.online.contextual.contexts import as_batch
from sortes.online.contextual.effects import LevelEffects
from sortes.online.contextual.engine import Columns
from sortes.online.contextual.features import Features, Level
from sortes.online.contextual.layout import max_columns


def describe_arms(given: Sequence[Any], arms: int) -> tuple[Columns, list[Sequence[Level]]]:
    """The columns before any context, and each arm's levels that have no column."""
    batch = as_batch(given)
    features = Features.create(batch)
    # Where not all the levels can have columns, as with ids, columns for some would only cost time.
    ids = [name for name in features.levels if len(features.new_levels(name, batch)) >= MAX_LEVELS]
    features = features.including(batch, max_levels=MAX_LEVELS, closed=ids)
    rows, levels = features.encode_many(batch) if batch.size else (np.zeros((arms, 0)), {})
    # A user's agent need not be able to start with no features at all.
    capacity = min(1, max_columns(features))
    return Columns(Features(), capacity, features, rows), [
        levels.get(arm, ()) for arm in range(arms)
    ]


def describe_one_more(
    given: Any, columns: Columns, effects: LevelEffects
) -> tuple[Columns, Sequence[Level]]:
    """The columns with one more row of arm features, and that arm's levels that have no column."""
    batch, old = as_batch([given]), columns.of_arms
    if bool(old.columns) != bool(batch.columns):
        raise InputError("either every arm has features or none has")
    most = (MAX_FEATURES + 1) // (columns.capacity + 1) - 1
    features = old.including(batch, most, MAX_LEVELS, closed=effects.of_arms.features)
    row, levels = features.encode_many(batch)
    rows = np.pad(columns.arm_rows, ((0, 0), (0, len(features.columns) - len(old.columns))))
    return columns._replace(of_arms=features, arm_rows=np.vstack([rows, row])), levels.get(0, ())

"""How a saved contextual bandit holds its model."""

from collections.abc import Mapping
from typing import Any

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.labels import Label, Labels, from_json, to_json
from sortes.interfaces.contextual import LARGEST_FEATURE
from sortes.online.contextual.engine import Columns
from sortes.online.contextual.features import Features
from sortes.online.contextual.layout import max_columns
from sortes.online.contextual.learned import read_learned, write_learned
from sortes.online.contextual.model import Model
from sortes.online.contextual.packing import unpack
from sortes.online.serialization import read_state

# Late rewards are taken for this many of the arms that were removed last.
MAX_REMOVED = 100_000
_FEATURE_RANGE = -LARGEST_FEATURE, LARGEST_FEATURE


def write_model(model: Model) -> dict[str, Any]:
    engine = model.engine
    return {
        "new_features": model.takes_new,
        "columns": engine.features.to_list() if model.has_context else None,
        "capacity": engine.capacity,
        "arm_columns": engine.arm_features.to_list(),
        "arm_features": engine.arm_rows.tolist(),
        "learned": write_learned(engine.learned()),
        "level_effects": model.effects.to_dict(),
        "state": None if engine.resizable else engine.write_state(b"", optional=False),
    }


def read_model(model: Model, contents: dict[str, Any]) -> None:
    """Fill a new model of the same agent and number of arms."""
    model.has_context = contents["columns"] is not None
    engine = model.engine = model.engine.restarted(_read_columns(model, contents))
    read_learned(contents["learned"], engine.learned(), contents["version"])
    engine.rebuild()
    if engine.resizable and not engine.is_finite():
        raise InputError("its learned arrays give no finite model")
    if not (engine.resizable or read_state(engine.state, contents["state"], b"")):
        raise InputError(f"its state does not fit that of {engine.name}")
    if contents.get("level_effects") is not None:
        model.effects.read(contents["level_effects"], engine.updates)


def write_removed(removed: Mapping[Label, Floats]) -> list[Any]:
    return [[to_json(arm), row.tolist()] for arm, row in removed.items()]


def read_removed(saved: Any, columns: int) -> dict[Label, Floats]:
    """A row lacks the columns that the arms have gained since."""
    removed = checks.listed("removed_arms", saved, MAX_REMOVED)
    names = Labels("arm", [from_json(arm) for arm, _ in removed]) if removed else ()
    return {
        name: unpack("removed_arms", row, (min(len(row), columns),), *_FEATURE_RANGE)
        for name, (_, row) in zip(names, removed, strict=True)
    }


def _read_columns(model: Model, contents: dict[str, Any]) -> Columns:
    features = Features.from_list(contents["columns"] or [], takes_new=model.takes_new)
    of_arms, used = Features.from_list(contents["arm_columns"]), len(features.columns)
    shape = model.engine.every_arm.size, len(of_arms.columns)
    rows = unpack("arm_features", contents["arm_features"], shape, *_FEATURE_RANGE)
    has_spare = used > len(features.numbers) or not model.has_context
    most = max_columns(shape[1]) if has_spare else used
    capacity = checks.integer("capacity", contents.get("capacity", used), used, most)
    return Columns(features, capacity, of_arms, rows)

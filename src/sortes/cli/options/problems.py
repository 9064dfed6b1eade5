"""What `sortes run` may be given as its problem: a spec, a model, or a table."""

import dataclasses
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sortes import envs
from sortes.core import files, text
from sortes.core.errors import InputError
from sortes.envs.registry import ENVIRONMENTS
from sortes.interfaces.base import Environment
from sortes.study.engine.gymnasium import as_problem
from sortes.study.simulation import LONGEST_TITLE

_TABLE = ("where", "sheet", "decimal")
_COUNTS = (*_TABLE, "arm", "trials", "successes", "reward", "count", "pool")
_PLAY = ("horizon", "noise")
_NOT_MODEL = ("arm", "trials", "successes", "count", "pool", "label")


def open_problem(source: Any, options: dict[str, Any]) -> tuple[Environment, str | None]:
    """The environment, and its title where the user's own words serve."""
    if not is_data_file(source):
        env = ENVIRONMENTS.resolve(source, allow_files=True)
        fields = {field.name for field in dataclasses.fields(env)}
        _allow(options, fields.intersection(_PLAY), env.name)
        if options:
            return dataclasses.replace(env, **options), None
        env = as_problem(env)
        return env, source if isinstance(source, str) and len(source) <= LONGEST_TITLE else None
    title = text.cell(", ".join([files.existing(source).name, *options.get("where", ())]))[:200]
    if "label" in options:
        _allow(options, (*_TABLE, "label"), "a labelled table")
        return envs.Labelled(source, **options), title
    return (_model if _is_model(source, options) else _counts)(source, options), title


def is_data_file(source: Any) -> bool:
    if not isinstance(source, str) or re.search(r"\.py(:|$)", source):
        return False
    is_spec = re.fullmatch(r"[\w-]+(:[^/\\].*)?", source) is not None
    return not is_spec or os.path.isfile(source)  # noqa: PTH113 (Path raises on a long spec)


def _is_model(path: str, options: dict[str, Any]) -> bool:
    if Path(path).suffix.lower() == ".npz" or "next_state" in options:
        return True
    from sortes.tables import read_table

    table = read_table(path, sheet=options.get("sheet"))
    if not (table.candidates("next_state") or table.candidates("arm") or "arm" in options):
        raise InputError(
            f"{path}: name its column of arms with --arm, of next states with --next-state, or of "
            f"labels with --label. Its columns are {', '.join(map(repr, table.columns)):.300}"
        )
    return bool(table.candidates("next_state"))


def _model(path: str, options: dict[str, Any]) -> Environment:
    from sortes.planning.model.mdp import MDP

    _allow(options, set(options).difference(_NOT_MODEL), "a model")
    play = {key: options.pop(key) for key in _PLAY if key in options}
    return envs.Tabular(MDP.read(path, **options), **play)


def _counts(path: str, options: dict[str, Any]) -> Environment:
    from sortes.logs.analyze.aggregate import read_counts

    _allow(options, _COUNTS, "a table of arms")
    arms, trials, successes = read_counts(path, **options)
    if not trials.all():
        raise InputError(f"{path}: the arm {arms[trials.argmin()]!r} has no trials, so no rate")
    return envs.Bernoulli((successes / trials).tolist())


def _allow(options: dict[str, Any], allowed: Collection[str], what: str) -> None:
    for key in options:
        if key not in allowed:
            raise InputError(f"--{key.replace('_', '-')} does not apply to {what}")

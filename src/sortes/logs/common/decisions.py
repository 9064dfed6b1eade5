"""A log with one row a decision, as `evaluate` and `replay` need it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, option, short_repr
from sortes.core.labels import Label
from sortes.logs.common import export_format
from sortes.logs.common.features import require_memory
from sortes.logs.common.grouping import are_binary
from sortes.logs.common.reading import read_log
from sortes.tables import Rows, Table
from sortes.tables.inference import column_names

UNIFORM = "uniform"


@dataclass(frozen=True)
class Decisions:
    rows: Rows
    names: list[str]
    """Every arm that was chosen, and then any that was only eligible."""
    arms: Ints
    rewards: Floats
    propensities: Floats
    eligible_sets: Bools
    """Each distinct set of eligible arms, as a row."""
    set_of_row: Ints
    context_free: bool
    """Whether it is the export of a live experiment that saw no contexts."""
    notes: list[str]


def read_decisions(
    table: Table,
    arm: str | None,
    reward: str | None,
    propensity: str | None,
    *,
    labels: Sequence[str] = (),
    numbers: Sequence[str] = (),
    features: Sequence[str] = (),
) -> Decisions:
    """A `propensity` of "uniform" says that the logger drew evenly from the eligible arms."""
    named = reward is not None
    arm, reward = table.column("arm", arm), table.column("reward", reward)
    if arm in features or reward in features:
        raise InputError("a feature must be known before the decision, unlike the arm or reward")
    even = isinstance(propensity, str) and propensity == UNIFORM and UNIFORM not in table.columns
    if not even and propensity is None and not table.candidates("propensity"):
        raise InputError(
            f"{table.name} has no propensities, the probability with which each row's arm was "
            f"chosen; name their column with {option('propensity')}, or say "
            f"{option('propensity', UNIFORM)} if every arm was equally likely"
        )
    given = [] if even else [table.column("propensity", propensity)]
    eligible = table.candidates("eligible")[:1]
    rows, _, notes = read_log(
        table,
        labels=[arm, *eligible, *labels],
        numbers=[reward, *given, *numbers],
        features=features,
    )
    chosen, rewards = rows.labels(arm).in_order(), rows.numbers(reward)
    if not named and table.candidates("trials") and column_names.is_usual("successes", reward):
        rows.require(
            rewards <= 1,
            reward,
            f"must be one decision's (if it is, say {option('reward', reward)})",
        )
    counts = [column for column in table.candidates("count") if column not in features]
    if counts and len(rows) <= 2 * len(chosen.names) and are_binary(rewards):
        raise InputError(
            f"{table.name} must have a row for each decision, not their totals in {counts[0]!r}"
        )
    names, arms = [str(name) for name in chosen.names], chosen.codes.astype(np.int64)

    lists, set_of_row = _eligible(rows, eligible)
    names = list(
        dict.fromkeys([*names, *(name for eligible_set in lists for name in eligible_set or ())])
    )
    require_memory(len(lists) * len(names), "the sets of eligible arms")
    eligible_sets = _as_matrix(lists, names)
    if not eligible_sets.all() and not (is_eligible := eligible_sets[set_of_row, arms]).all():
        row = int(is_eligible.argmin())
        raise rows.error(row, f"the arm {names[arms[row]]!r} is not among those eligible")
    if even:
        propensities = (1 / eligible_sets.sum(axis=1))[set_of_row]
    else:
        propensities = rows.numbers(given[0])
        valid = (propensities >= 1e-30) & (propensities <= 1)
        rows.require(valid, given[0], "must be above 0 and at most 1")
    context_free = tuple(table.columns) == export_format.COLUMNS
    return Decisions(
        rows, names, arms, rewards, propensities, eligible_sets, set_of_row, context_free, notes
    )


def _as_matrix(lists: Sequence[list[str] | None], names: Sequence[str]) -> Bools:
    indices = {name: index for index, name in enumerate(names)}
    eligible_sets = np.zeros((len(lists), len(names)), bool)
    for eligible_set, listed in zip(eligible_sets, lists, strict=True):
        eligible_set[slice(None) if listed is None else [indices[name] for name in listed]] = True
    return eligible_sets


def _eligible(rows: Rows, columns: list[str]) -> tuple[list[list[str] | None], Ints]:
    """The distinct JSON lists of arms, with None for all arms, and each row's index among them."""
    if not columns or not any(str(text).startswith("[") for text in rows.coded[columns[0]].names):
        return [None], np.zeros(len(rows), np.int64)
    coded, lists = rows.coded[columns[0]], []
    for text in map(str, coded.names):
        try:
            arms = json.loads(text or "[]")
        except (RecursionError, ValueError):
            arms = None
        if not (isinstance(arms, list) and all(isinstance(arm, Label) for arm in arms)):
            row = int(coded.equal_to(text).argmax())
            raise rows.error(
                row, f"{columns[0]} must be a JSON list of arms, not {short_repr(text)}"
            )
        lists.append(list(map(str, arms)) if text else None)
    return lists, coded.codes.astype(np.int64)

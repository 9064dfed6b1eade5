"""What every job on a bandit's log must see to: one experiment at a time, and rewards still due."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sortes.core.errors import InputError
from sortes.logs.common.export_format import WAITING
from sortes.logs.common.grouping import group
from sortes.tables import Categorical, Rows, Table


class Log(NamedTuple):
    rows: Rows
    experiments: Categorical
    notes: list[str]


def read_log(
    table: Table,
    *,
    by: Sequence[str] = (),
    pool: bool = False,
    labels: Sequence[str],
    **columns: Any,
) -> Log:
    """Read as `Table.read` does, but mix experiments only if told to `pool` them."""
    identifiers = [] if pool else table.candidates("experiment")
    status = table.candidates("status")[:1] if "reward" in table.taken else []
    rows = table.read(labels=[*labels, *by, *identifiers, *status], **columns)
    notes = []
    if status and WAITING in rows.coded[status[0]].names:
        due = rows.coded[status[0]].equal_to(WAITING)
        due &= np.isnan(rows.values[table.taken["reward"]])
        if due.all():
            raise InputError(f"{table.name}: every decision is still waiting for its reward")
        if due.any():
            count = due.sum() if rows.repeats is None else int(rows.repeats[due].sum())
            notes.append(f"Decisions left out as still waiting for a reward: {count:,}.")
            rows = rows.keep(~due)

    experiments = Categorical([""], np.zeros(len(rows), np.int32))
    for index, column in enumerate(by):
        experiments = _joined(experiments, rows.labels(column)) if index else rows.labels(column)
    for column in identifiers:
        found = rows.coded[column]
        if len(found.names) > 1 and len(_joined(experiments, found).names) > len(experiments.names):
            raise InputError(
                f"{table.name} holds {len(found.names):,} experiments, in the column {column!r}; "
                f"pick one with --where {column}={found.names[0]}, "
                f"or analyze each with --by {column}"
            )
    return Log(rows, experiments, notes)


def _joined(first: Categorical, second: Categorical) -> Categorical:
    keys, indices = group(first.codes.astype(np.int64) * len(second.names) + second.codes)
    pairs = zip(*np.divmod(keys, len(second.names)), strict=True)
    return Categorical(
        [f"{first.names[i]} / {second.names[j]}" for i, j in pairs], indices.astype(np.int32)
    )

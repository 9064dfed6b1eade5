"""The log as CSV, for `sortes analyze`, `sortes evaluate` and spreadsheets."""

import csv
import functools
import io
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import numpy as np

from sortes.core.errors import PARSE_ERRORS
from sortes.core.text import spreadsheet_safe
from sortes.live.config import Ending
from sortes.live.report import current_split
from sortes.live.state.aggregates import Evidence
from sortes.live.state.replica import Replica
from sortes.live.storage.rows import Head
from sortes.live.storage.store import Store
from sortes.logs.common.export_format import (
    AFTER_END,
    COLUMNS,
    CONTEXT_PREFIX,
    COST,
    PENDING,
    SETTINGS,
    STAND_IN,
    UNCOUNTED,
    WAITING,
)
from sortes.online.log_settings import LogSettings

BYTE_ORDER_MARK = "\ufeff"
"""Without it at the start of a file, Excel reads accents in a local encoding."""
MAX_CONTEXT_COLUMNS = 16_000
"""A spreadsheet holds no more."""
_ROWS_PER_CHUNK = 2000


def csv_chunks(replica: Replica) -> Iterator[str]:
    """The log as it stands at this call, however long the chunks take to read.

    The rewards of an experiment that has ended are those that its report counts. What came later
    is kept apart, since the arm that is served goes on collecting from the units that it had.
    """
    config, store, head, ending = replica.config, replica.store, replica.head, replica.config.ending
    now = replica.now()
    evidence, closing = replica.policy().refresh(config, now), now - config.window
    zeros_left = (evidence.expired + evidence.presumed).tolist()
    pending_of, settings = replica.aggregates.pending_of(evidence), _settings(replica, evidence)
    names = [spreadsheet_safe(str(arm.name)) for arm in config.arms]

    @functools.lru_cache(1024)
    def eligible(mask: str) -> str:
        indexes = config.indexes(int(mask, 16))
        if len(indexes) == len(config.arms):
            return ""
        return json.dumps(config.names(indexes), ensure_ascii=False)

    def rows() -> Iterator[list[Any]]:
        features, at_the_end = _feature_names(store, head), _totals_at_the_end(store, ending, head)
        columns = [COST if name == "reward" and config.minimize else name for name in COLUMNS]
        columns += [*PENDING, SETTINGS, *([AFTER_END] if ending else [])]
        yield [*columns, *(f"{CONTEXT_PREFIX}{name}" for name in features)]
        for record in store.decisions_as_of(head):
            reward, pending = at_the_end.get(record.number, record.reward), (0.0, 0.0)
            if ending and record.number > ending.decisions:
                reward, status = None, UNCOUNTED
            elif record.stands_in_for:
                status = STAND_IN
            elif reward is not None:
                status = "late" if record.is_late(config.window) else "rewarded"
            else:
                pending = pending_of(record)
                zeros_left[record.arm] -= 1
                counted = "presumed" if zeros_left[record.arm] >= 0 else WAITING
                status = "expired" if record.time <= closing else counted
                reward = None if status == WAITING else 0.0
            row = [
                record.id,
                _timestamp(record.time),
                names[record.arm],
                record.propensity,
                _number(reward),
                status,
                record.unit and spreadsheet_safe(record.unit),
                eligible(record.eligible),
                *_pending_cells(pending),
                settings if record.number == 1 else None,
            ]
            if ending:
                is_later = status == UNCOUNTED or record.number in at_the_end
                row.append(_number(record.reward) if is_later else None)
            if features:
                context = _features(record.context)
                row += [_cell(context.get(feature)) for feature in features]
            yield row

    return _chunks(rows(), store)


def _settings(replica: Replica, evidence: Evidence) -> str:
    config, later = replica.config, evidence.later
    return LogSettings(
        list(map(str, config.names(config.kept))),
        str(config.arms[config.kept_control].name),
        config.rewards,
        replica.aggregates.decisions - replica.aggregates.stand_ins,
        config.half_life,
        {str(arm.name): arm.past for arm in config.arms if arm.past[0]},
        current_split(replica, evidence)[config.kept].tolist(),
        later and later.mapped(np.eye(len(config.arms))[:, config.kept]),
    ).to_json()


def _totals_at_the_end(store: Store, ending: Ending | None, head: Head) -> dict[int, float | None]:
    """Of the counted decisions that have had a reward since."""
    totals: dict[int, float | None] = {}
    if ending is not None:
        for event in store.reward_events(ending.rewards, head.rewards):
            if event.decision <= ending.decisions:
                totals.setdefault(event.decision, event.previous)
    return totals


def _number(value: float | None) -> str | None:
    return None if value is None else repr(value).removesuffix(".0")


def _feature_names(store: Store, head: Head) -> list[str]:
    """Every feature that any context has, in the order in which they came."""
    names: dict[str, Any] = {}
    for context in store.contexts(head.decisions):
        if len(names) >= MAX_CONTEXT_COLUMNS:
            break
        names.update(_features(context))
    return list(names)[:MAX_CONTEXT_COLUMNS]


def _timestamp(time: float) -> str:
    minute, microseconds = divmod(1_000_000 * int(time) + round(time % 1 * 1e6), 60_000_000)
    return f"{_minute(minute)}:{microseconds / 1e6:09.6f}Z"


@functools.lru_cache(16)
def _minute(minute: int) -> str:
    return f"{datetime.fromtimestamp(60 * minute, UTC):%Y-%m-%dT%H:%M}"


@functools.lru_cache(1024)
def _pending_cells(pending: tuple[float, float]) -> list[str | None]:
    return [f"{probability:.6g}" if probability else None for probability in pending]


def _features(context: str | None) -> dict[str, Any]:
    values = {} if context is None else json.loads(context)
    if isinstance(values, dict):
        return values
    return {str(i): x for i, x in enumerate(values if isinstance(values, list) else [values])}


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return spreadsheet_safe(value) if isinstance(value, str) else value


def _chunks(rows: Iterator[Any], store: Store) -> Iterator[str]:
    try:
        while chunk := list(islice(rows, _ROWS_PER_CHUNK)):
            text = io.StringIO()
            csv.writer(text).writerows(chunk)
            yield text.getvalue()
    except (*PARSE_ERRORS, OSError) as error:
        raise store.damaged("log", error) from error

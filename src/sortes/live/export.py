"""The log as CSV, for `sortes analyze`, `sortes evaluate` and spreadsheets."""

import csv
import functools
import io
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from sortes.core.errors import PARSE_ERRORS
from sortes.core.text import spreadsheet_safe
from sortes.live.state.replica import Replica
from sortes.live.storage.rows import Head, Record
from sortes.live.storage.store import Store
from sortes.logs.common.export_format import COLUMNS, CONTEXT_PREFIX, COST, PENDING, WAITING

BYTE_ORDER_MARK = "\ufeff"
"""Without it at the start of a file, Excel reads accents in a local encoding."""
MAX_CONTEXT_COLUMNS = 16_000
"""A spreadsheet holds no more."""
_ROWS_PER_CHUNK = 2000


def csv_chunks(replica: Replica) -> Iterator[str]:
    """The log as it stands at this call, however long the chunks take to read."""
    config, store, head = replica.config, replica.store, replica.head
    evidence, closing = replica.aggregates.evidence(replica.now()), replica.clock() - config.window
    zeros_left = (evidence.expired + evidence.presumed).tolist()
    pending_of = replica.aggregates.pending_of(evidence)
    counted_until = head.decisions if config.ending is None else config.ending.decisions
    names = [spreadsheet_safe(str(arm.name)) for arm in config.arms]

    @functools.lru_cache(1024)
    def eligible(mask: str) -> str:
        indexes = config.indexes(int(mask, 16))
        if len(indexes) == len(config.arms):
            return ""
        return json.dumps(config.names(indexes), ensure_ascii=False)

    def rows() -> Iterator[list[Any]]:
        features = _feature_names(store, head)
        columns = [COST if name == "reward" and config.minimize else name for name in COLUMNS]
        yield [*columns, *PENDING, *(f"{CONTEXT_PREFIX}{name}" for name in features)]
        for record in _decisions_as_of(store, head):
            reward, pending = record.reward, (0.0, 0.0)
            if reward is not None:
                status = "late" if record.is_late(config.window) else "rewarded"
            elif config.ending and (record.number > counted_until or record.time <= closing):
                # The aggregates stopped at the end, and know nothing of what came after.
                zeros_left[record.arm] -= 1
                reward, status = 0.0, "expired" if record.time <= closing else "presumed"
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
                None if reward is None else repr(reward).removesuffix(".0"),
                status,
                record.unit and spreadsheet_safe(record.unit),
                eligible(record.eligible),
                *_pending_cells(pending),
            ]
            if features:
                context = _features(record.context)
                row += [_cell(context.get(feature)) for feature in features]
            yield row

    return _chunks(rows(), store)


def _decisions_as_of(store: Store, head: Head) -> Iterator[Record]:
    """The decisions, with the rewards that have come since `head` taken back."""
    records, seen = store.decisions(0, head.decisions), head.rewards
    earlier_totals: dict[int, float | None] = {}
    while page := list(islice(records, _ROWS_PER_CHUNK)):
        for event in store.rewards_after(seen):
            earlier_totals.setdefault(event.decision, event.previous)
            seen = event.number
        for record in page:
            if record.reward is None and record.reward_number is not None:
                raise ValueError(f"decision {record.number} lacks its reward")
            if record.number in earlier_totals:
                record = record._replace(reward=earlier_totals[record.number])
            yield record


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

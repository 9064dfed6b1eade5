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
from sortes.live.storage.store import Store
from sortes.logs.common.export_format import COLUMNS, CONTEXT_PREFIX, WAITING

_ROWS_PER_CHUNK = 2000


def csv_chunks(replica: Replica) -> Iterator[str]:
    """The log as it stands at this call, however long the chunks take to read."""
    config, aggregates = replica.config, replica.aggregates
    evidence, closing = aggregates.evidence(replica.now()), replica.now() - config.window
    zeros_left = (evidence.expired + evidence.presumed).tolist()
    records, rewarded = replica.store.decisions(0, aggregates.decisions), aggregates.rewarded
    first_context = replica.first_context()
    names = [spreadsheet_safe(str(arm.name)) for arm in config.arms]

    @functools.lru_cache(1024)
    def eligible(mask: str) -> str:
        indexes = config.indexes(int(mask, 16))
        if len(indexes) == len(config.arms):
            return ""
        return json.dumps([config.arms[index].name for index in indexes], ensure_ascii=False)

    def rows() -> Iterator[list[Any]]:
        features = list(_features(first_context))
        yield [*COLUMNS, *(f"{CONTEXT_PREFIX}{name}" for name in features)]
        for record in records:
            reward: float | None = record.reward
            if record.reward_number is not None and record.reward_number <= rewarded:
                status = "late" if record.is_late(config.window) else "rewarded"
            else:
                zeros_left[record.arm] -= 1
                counted = "presumed" if zeros_left[record.arm] >= 0 else WAITING
                status = "expired" if record.time <= closing else counted
                reward = None if status == WAITING else 0.0
            context = _features(record.context)
            yield [
                record.id,
                datetime.fromtimestamp(record.time, UTC).isoformat("T", "microseconds")[:-6] + "Z",
                names[record.arm],
                record.propensity,
                None if reward is None else repr(reward).removesuffix(".0"),
                status,
                record.unit and spreadsheet_safe(record.unit),
                eligible(record.eligible),
                *(_cell(context.get(feature)) for feature in features),
            ]

    return _chunks(rows(), replica.store)


def _features(context: str | None) -> dict[Any, Any]:
    values = {} if context is None else json.loads(context)
    if isinstance(values, dict):
        return values
    return dict(enumerate(values if isinstance(values, list) else [values]))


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

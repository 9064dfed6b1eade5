"""Making decisions: a retry or a returning unit gets its earlier one, and others are drawn."""

import json
import math
import random
import secrets
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sortes.core import checks
from sortes.core.errors import InputError, short_repr, unknown
from sortes.live.config import ExperimentConfig
from sortes.live.errors import ConflictError
from sortes.live.state.replica import Replica
from sortes.live.storage.rows import Record
from sortes.live.validation import MAX_BATCH, ArmName, identifier
from sortes.online.contextual.contexts import as_record

MAX_CONTEXT = 100_000
"""Characters of JSON."""


class Decision(NamedTuple):
    id: str
    arm: ArmName
    propensity: float
    """The probability with which this arm was chosen."""


class Request(NamedTuple):
    eligible: list[Any] | None = None
    unit: str | None = None
    context: str | None = None
    key: str | None = None


def request(
    eligible: Any = None, unit: Any = None, context: Any = None, key: Any = None
) -> Request:
    if isinstance(eligible, Mapping):
        raise InputError(f"give the eligible arms as a list, not {short_repr(eligible)}")
    return Request(
        None if eligible is None else checks.listed("eligible arms", eligible, MAX_BATCH),
        None if unit is None else identifier("unit", unit),
        None if context is None else _context_json(context),
        None if key is None else identifier("key", key),
    )


def requests(given: Any, key: Any) -> list[Request]:
    """From a count, or from mappings of the arguments of `request`. `key` is the batch's."""
    asked = _unkeyed(given)
    if key is None:
        return asked
    if any(one.key for one in asked):
        raise InputError("give a key to the batch or to its requests, not to both")
    # No key of a user's can hold the tab.
    key = identifier("key", key)
    return [one._replace(key=f"{key}\t{index}") for index, one in enumerate(asked)]


def _unkeyed(given: Any) -> list[Request]:
    if not checks.is_several(given):
        return [Request()] * checks.integer("the number of decisions", given, 0, MAX_BATCH)
    checked = []
    for arguments in checks.listed("requests in a batch", given, MAX_BATCH):
        if not isinstance(arguments, Mapping):
            raise InputError(
                f"a request is a mapping such as {{'unit': 7}}, not {short_repr(arguments)}"
            )
        for name in arguments.keys() - Request._fields:
            raise unknown("part of a request", name, Request._fields)
        checked.append(request(**arguments))
    return checked


def decide(
    replica: Replica, asked: list[Request], draws: random.Random, has_context: bool
) -> list[Decision]:
    """Nothing is written until every request has been answered."""
    config, store, now = replica.config, replica.store, replica.clock()
    draw = _drawer(replica, draws, has_context)
    by_key: dict[str, Record] = {}
    by_unit: dict[str, list[Record]] = {}
    new: list[Record] = []
    # One call to the operating system serves a whole batch.
    answers, tokens = [], iter(secrets.token_bytes(6 * len(asked)).hex(" ", 6).split())
    for request in asked:
        eligible, unit, context, key = request
        mask = config.available(eligible)
        record = None if key is None else by_key.get(key) or store.with_key(key)
        if record is not None:
            _check_retry(config, request, record)
        elif unit is not None:
            if unit not in by_unit:
                by_unit[unit] = store.of_unit(unit)
            record = next((held for held in by_unit[unit] if mask >> held.arm & 1), None)
        if record is None:
            if not mask:
                raise InputError("none of the eligible arms is active")
            arm, propensity = draw(mask, context)
            number, token = replica.head.decisions + len(new) + 1, next(tokens)
            trial = None if unit is None else _trial_among(by_unit[unit], config)
            record = Record(
                number, token, now, arm, propensity, f"{mask:x}", unit, key, context, trial
            )
            new.append(record)
            if key is not None:
                by_key[key] = record
            if unit is not None:
                by_unit[unit].append(record)
        answers.append(Decision(record.id, config.arms[record.arm].name, record.propensity))
    if new:
        replica.add_decisions(new)
    return answers


def _drawer(
    replica: Replica, draws: random.Random, has_context: bool
) -> Callable[[int, str | None], tuple[int, float]]:
    """What draws an arm and its propensity, given a mask of the available arms and a context."""
    if replica.config.ending is not None:
        return lambda mask, _: (mask.bit_length() - 1, 1.0)
    policy = replica.policy()
    model = replica.model() if has_context else None

    def draw(mask: int, context: str | None) -> tuple[int, float]:
        if model is None or context is None:
            return policy.split(mask).draw(draws)
        return policy.split_from(model.prob_best(context, mask), mask).draw(draws)

    return draw


def _trial_among(earlier: list[Record], config: ExperimentConfig) -> int | None:
    """The number of the decision by which a unit is counted, if it has one."""
    trials = (held for held in earlier if not held.stands_in_for and held.arm in config.kept)
    return None if config.ending else next((held.number for held in trials), None)


def _check_retry(config: ExperimentConfig, request: Request, record: Record) -> None:
    was_eligible = request.eligible is None or record.arm in map(config.index, request.eligible)
    if (record.unit, record.context) != (request.unit, request.context) or not was_eligible:
        raise ConflictError(f"the key {request.key!r} was already used for another request")


def _context_json(context: Any) -> str | None:
    """A context with no features is the same as none."""
    plain = as_record(context) if hasattr(context, "columns") else context
    try:
        text = json.dumps(plain, default=_plain, sort_keys=True, separators=(",", ":"))
        if "\\ud" in text:  # Half a surrogate pair could never be exported.
            json.dumps(plain, default=_plain, ensure_ascii=False).encode()
    except (TypeError, ValueError, RecursionError):
        text = ""
    if not 0 < len(text) <= MAX_CONTEXT:
        raise InputError(
            f"a context holds numbers and text, in at most {MAX_CONTEXT:,} characters as JSON, "
            f"not {short_repr(context)}"
        )
    return None if text in ("{}", "[]") else text


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, sparse rows, and mappings such as a data frame's row."""
    shape: Any = getattr(value, "shape", ())
    if math.prod(shape) > MAX_CONTEXT:
        raise ValueError("too many numbers to spell out")
    if hasattr(value, "toarray"):
        return value.toarray().reshape(shape[-1]).tolist()
    if hasattr(value, "keys"):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else float(value)

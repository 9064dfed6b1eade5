"""Recording rewards: a decision's own, and those that add to its total. Each counts once."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from sortes.core import checks
from sortes.core.errors import InputError, option, short_repr
from sortes.live.errors import ConflictError, NotFoundError
from sortes.live.state.replica import Replica
from sortes.live.storage.rows import Record, RewardEvent
from sortes.live.storage.store import Store
from sortes.live.validation import MAX_BATCH, identifier
from sortes.online.rewards import as_float, check_reward

_ID = re.compile(r"([0-9]{1,18})-[0-9a-f]+")


class Receipt(NamedTuple):
    id: str
    repeated: bool
    """This reward had been recorded before, and nothing changed."""
    late: bool
    """It came after the window, and took the place of the zero."""


class Addition(NamedTuple):
    id: str
    """The decision that it went to."""
    total: float
    """That decision's total now."""
    repeated: bool
    """Its key had been recorded before, and nothing changed."""


def ids_and_values(given: Any) -> tuple[list[Any], list[Any]]:
    """From a mapping of ids to rewards, or from (id, reward) pairs."""
    items = given.items() if isinstance(given, Mapping) else given
    listed = checks.listed("rewards in a batch", items, MAX_BATCH)
    for item in listed:
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise InputError(
                f"give rewards as (id, reward) pairs or a mapping, not {short_repr(item)}"
            )
    return [id_ for id_, _ in listed], [value for _, value in listed]


def record(replica: Replica, ids: Sequence[Any], values: Sequence[Any]) -> list[Receipt]:
    """Nothing is written until every reward has been accepted."""
    config, store, now = replica.config, replica.store, replica.clock()
    new: dict[int, tuple[RewardEvent, Record]] = {}
    receipts = []
    for index, named in enumerate(_with_ids(store, ids)):
        id_, reward = ids[index], check_reward(config.rewards, values[index])
        for stored in _with_its_trial(replica, named):
            found = new[stored.number][1] if stored.number in new else stored
            if found.reward is None or _is_retry(store, found, reward, config.rewards):
                break
        else:
            raise ConflictError(
                f"decision {id_} already has the reward {found.reward:.15g}; it cannot become "
                f"{reward:.15g}. For a second order or a refund, use add_reward"
            )
        repeated = found.reward is not None
        if not repeated:
            number = replica.head.rewards + len(new) + 1
            event = RewardEvent(number, found.number, now, reward, reward)
            found = event.applied_to(found)
            new[found.number] = event, found
        receipts.append(Receipt(id_, repeated, found.is_late(config.window)))
    if new:
        replica.add_rewards(list(new.values()))
    return receipts


def add(replica: Replica, unit: Any, id_: Any, given: Any, key: Any) -> Addition:
    """Add a value to the total of the decision with this id, or to that of a unit."""
    store, value = replica.store, check_reward("real", given, "the value")
    if (unit is None) == (id_ is None):
        raise InputError(f"give either {option('unit')} or {option('id')}, to say whose it is")
    if unit is None:
        candidates = _with_its_trial(replica, *_with_ids(store, [id_]))
    else:
        candidates = _by_claim(replica, _of_unit(store, unit))
    # A key may name the user, and has to outlast the user's erasure.
    digest = None if key is None else _digest(identifier("key", key))
    if digest is not None and (earlier := store.reward_with_key(digest)):
        for found in candidates:
            if (found.number, value) == (earlier.decision, earlier.value):
                return Addition(found.id, found.reward or 0.0, True)
        raise ConflictError(
            f"the key {short_repr(key)} was already used for another value or unit; "
            "a refund needs a key of its own"
        )
    # A refund goes where there is enough to refund, or else where there is anything.
    paid = [found for found in candidates if value < 0 < (found.reward or 0)]
    covering = [found for found in paid if (found.reward or 0) >= -value]
    found = (covering or paid or candidates)[0]
    total = _total(replica.config.rewards, found.reward or 0.0, value)
    number = replica.head.rewards + 1
    event = RewardEvent(number, found.number, replica.clock(), value, total, found.reward, digest)
    replica.add_rewards([(event, event.applied_to(found))])
    return Addition(found.id, total, False)


def _by_claim(replica: Replica, records: list[Record]) -> list[Record]:
    """A unit's decisions, in the order of their claims to its rewards.

    A unit is one trial, of the arm that it was first given (intention to treat). Were its rewards
    to go to a stand-in, an arm that was paused would lose its returning customers to the others.
    """
    arms = replica.config.arms
    return sorted(records, key=lambda r: (arms[r.arm].status == "removed", bool(r.stands_in_for)))


def _with_its_trial(replica: Replica, named: Record) -> list[Record]:
    if named.stands_in_for is None:
        return [named]
    return _by_claim(replica, [*replica.store.by_number([named.stands_in_for]).values(), named])


def _total(kind: str, before: float, value: float) -> float:
    # In decimal, so that refunds of 0.1 and 0.2 take an order of 0.3 back to exactly zero.
    total = as_float(Decimal(repr(before)) + Decimal(repr(value)))
    try:
        return check_reward(kind, total, "the total")
    except InputError:
        if kind == "real":
            raise
        raise InputError(
            f"adding {value:g} would make the total {total:g}, which {kind} rewards cannot be; "
            f"to add up orders, create the experiment with {option('rewards', 'real')}"
        ) from None


def _digest(key: str) -> str:
    return hashlib.blake2b(key.encode(), digest_size=16).hexdigest()


def _is_retry(store: Store, found: Record, reward: float, kind: str) -> bool:
    """A retry of the first reward may come after others have been added to it."""
    first = store.reward_numbered(found.reward_number)
    if first is None:
        return found.reward == reward
    # One that has a key came from add_reward, so an equal amount now is another order.
    return (first.key_digest is None or kind != "real") and reward in (first.value, found.reward)


def _of_unit(store: Store, unit: Any) -> list[Record]:
    found = store.of_unit(identifier("unit", unit))
    if not found:
        raise NotFoundError(f"this experiment has made no decision for the unit {short_repr(unit)}")
    return found


def _with_ids(store: Store, ids: Sequence[Any]) -> list[Record]:
    numbers = list(map(_number_in, ids))
    stored, records = store.by_number(numbers), []
    for index, id_ in enumerate(ids):
        found = stored.get(numbers[index])
        if found is None or found.id != id_:
            raise NotFoundError(f"this experiment has no decision with the id {short_repr(id_)}")
        records.append(found)
    return records


def _number_in(id_: Any) -> int:
    match = _ID.fullmatch(id_) if isinstance(id_, str) else None
    return int(match[1]) if match else 0

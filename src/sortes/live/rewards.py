"""Recording rewards: one for each decision, however often it is sent."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from sortes.core import checks
from sortes.core.errors import InputError, short_repr
from sortes.live.errors import ConflictError, NotFoundError
from sortes.live.state.replica import Replica
from sortes.live.storage.store import Record
from sortes.live.validation import MAX_BATCH
from sortes.online.rewards import check_reward

_ID = re.compile(r"([0-9]{1,18})-[0-9a-f]+")


class Receipt(NamedTuple):
    id: str
    repeated: bool
    """This reward had been recorded before, and nothing changed."""
    late: bool
    """It came after the window, and took the place of the zero."""


def pairs(given: Any) -> list[tuple[Any, Any]]:
    """From a mapping of ids to rewards, or from (id, reward) pairs."""
    items = given.items() if isinstance(given, Mapping) else given
    listed = checks.listed("rewards in a batch", items, MAX_BATCH)
    for item in listed:
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise InputError(
                f"give rewards as (id, reward) pairs or a mapping, not {short_repr(item)}"
            )
    return listed


def record(replica: Replica, sent: list[tuple[Any, Any]]) -> list[Receipt]:
    """Nothing is written until every reward has been accepted."""
    config, now = replica.config, replica.now()
    new: dict[int, Record] = {}
    receipts = []
    for id_, value in sent:
        reward = check_reward(config.rewards, value)
        found = _find(replica, id_)
        found = new.get(found.number, found)
        repeated = found.reward is not None
        if not repeated:
            index = replica.aggregates.rewarded + len(new) + 1
            found = found._replace(reward=reward, reward_time=now, reward_number=index)
            new[found.number] = found
        elif found.reward != reward:
            raise ConflictError(
                f"decision {id_} already has the reward {found.reward:.15g}; "
                f"it cannot become {reward:.15g}"
            )
        receipts.append(Receipt(id_, repeated, found.is_late(config.window)))
    replica.add_rewards(list(new.values()))
    return receipts


def _find(replica: Replica, id_: Any) -> Record:
    parts = _ID.fullmatch(id_) if isinstance(id_, str) else None
    found = replica.store.numbered(int(parts[1])) if parts else None
    if found is None or found.id != id_:
        raise NotFoundError(f"this experiment has no decision with the id {short_repr(id_)}")
    return found

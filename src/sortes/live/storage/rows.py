"""What is stored of an experiment, as Python values. `store` spells out their columns."""

import zlib
from typing import NamedTuple


class Record(NamedTuple):
    """A stored decision."""

    number: int
    token: str
    time: float
    arm: int
    """An index into the config's list of arms."""
    propensity: float
    eligible: str
    """Hexadecimal; bit i is set if arm i could have been chosen."""
    unit: str | None
    retry_key: str | None
    context: str | None
    """JSON."""
    stands_in_for: int | None = None
    """The number of the unit's trial, if this decision was made while that arm was unavailable."""
    reward: float | None = None
    """The total of its rewards."""
    reward_time: float | None = None
    reward_number: int | None = None
    """This and the time are those of its first reward."""

    @property
    def id(self) -> str:
        # The token keeps an id from being guessed, or mistaken for another experiment's.
        return f"{self.number}-{self.token}"

    def is_late(self, window: float) -> bool:
        return self.reward_time is not None and self.reward_time - self.time > window


class RewardEvent(NamedTuple):
    """A reward as it came: it added `value`, and took a decision from `previous` to `total`."""

    number: int
    decision: int
    time: float
    value: float
    total: float
    previous: float | None = None
    key_digest: str | None = None

    def applied_to(self, record: Record) -> Record:
        """The decision as this event left it."""
        first = (self.time, self.number) if self.previous is None else record[-2:]
        return Record._make((*record[:-3], self.total, *first))


class Head(NamedTuple):
    """How far an experiment has come.

    `revision` is drawn at random for each change of its settings, and `checksum` sums up its log.
    Counts alone would not show that a backup was restored and written to.
    """

    revision: int = 0
    decisions: int = 0
    rewards: int = 0
    checksum: int = 0


class Settings(NamedTuple):
    config: str
    """JSON."""
    first_context: int
    """The number of the first decision that had a context, or 0."""
    erasures: int
    """How often contexts have been erased."""


def checksum(record: Record, total: float | None = None) -> int:
    """What a decision adds to its log's checksum, or else a reward that gives it this total."""
    # Adding zero turns -0.0, which SQLite does not keep, into 0.0.
    text = record.token if total is None else f"{record.token} {total + 0.0!r}"
    return zlib.crc32(text.encode()) >> 4  # Tens of billions of these fit in a BIGINT.

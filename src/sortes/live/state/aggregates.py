"""An experiment's log, summed up in a size that does not grow with it.

The aggregates depend on the log alone, so every server that has read as far holds the same ones.
"""

import base64
import math
import zlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import kernel
from sortes.live.config import ExperimentConfig
from sortes.live.state.timeline import Timeline
from sortes.live.storage.rows import Record, RewardEvent
from sortes.verdicts.delays import longer_than
from sortes.verdicts.later_rewards import (
    LaterRewards,
    add_changes,
    allow_for,
    later_rewards,
    may_be_lost,
    with_lost,
)
from sortes.verdicts.log_sums import LogSums, pending
from sortes.verdicts.periods import MIXED, add_past, copied, plain_sums
from sortes.verdicts.strata import Strata, arrays_of, as_flags, grown
from sortes.verdicts.weighting import Reading, read

_EVENTS_PER_BATCH = 10_000
_DECISION, _STAND_IN, _FIRST_REWARD, _CHANGED_REWARD = range(4)


class Evidence(NamedTuple):
    """What is known at one moment."""

    reading: Reading
    likely: Floats
    most: Floats
    """By period and arm: the probability that a silent decision will pay, and a bound on it."""
    trials: Floats
    totals: Floats
    sum_sq_dev: Floats
    """Each arm's plain sums, after forgetting, without the decisions that are waiting."""
    matured: Floats
    """The trials, less the zeros that came ahead of the payments of their age."""
    expired: Floats
    """Decisions whose window closed with no reward."""
    presumed: Floats
    """Open decisions that count as zeros for now."""
    waiting: Floats
    """Open decisions that do not count yet."""
    later: LaterRewards | None
    may_be_lost: bool
    """Whether `later` allows for the missing rewards being lost, and not zeros."""


class Aggregates:
    def __init__(self, config: ExperimentConfig) -> None:
        self.decisions = self.rewarded = self.late = 0
        self._timeline = Timeline()
        self._config, self._strata, self._numbers = config, Strata(), dict[str, int]()
        self._sums = LogSums.create(1, 0, config.half_life)
        self._events: list[tuple[float, ...]] = []
        """They wait for compiled code to take them in, many at a time."""
        self._mixed_sets: list[Bools] = []
        """The eligible arms of those events that have no stratum of their own."""
        self._decided_at = self._rewarded_at = 0.0
        self.follow(config)
        add_past(self._sums.periods, *np.array([arm.past for arm in config.arms], np.float64).T)

    def follow(self, config: ExperimentConfig) -> None:
        """Take up the arms that have been added, and a new window."""
        self._take_events()
        if config.window != self._config.window:
            self.late = longer_than(self._sums.delays, config.window)
        self._config = config
        self._timeline.add_arms(len(config.arms) - self._sums.periods.paid.size)
        self._grow()

    def add_decision(self, record: Record) -> None:
        if record.number != self.decisions + 1:
            raise ValueError(f"it lacks decision {self.decisions + 1}")
        self.decisions, self._decided_at = record.number, record.time
        if record.stands_in_for is None:
            self._add_event(_DECISION, record, 0.0, 0.0, 0.0)
        else:
            self._events.append((_STAND_IN, record.number, -1, 0, 1, record.time, 0, 0, 0))

    def add_reward(self, event: RewardEvent, record: Record) -> None:
        """The event's total takes the place of the previous one, or else of a zero."""
        if record.number > self.decisions:
            raise ValueError(f"it lacks decision {record.number}")
        if record.stands_in_for is not None:
            return
        self._rewarded_at, delay = event.time, event.time - record.time
        if event.previous is not None:
            self._add_event(_CHANGED_REWARD, record, delay, event.total, event.previous)
            return
        self.rewarded += 1
        self.late += delay > self._config.window
        self._add_event(_FIRST_REWARD, record, delay, event.total, 0.0)

    @property
    def stand_ins(self) -> int:
        self._take_events()
        return self.decisions - int(self._sums.cohorts.trials.sum())

    def overflows(self, mask: int) -> bool:
        return not self._strata.has_room_for(mask, len(self._config.arms))

    def timeline(self) -> dict[str, Any]:
        self._take_events()
        return self._timeline.to_dict() | {
            "last_decision": self._decided_at if self.decisions else None,
            "last_reward": self._rewarded_at if self.rewarded else None,
        }

    def evidence(self, now: float) -> Evidence:
        self._take_events()
        # Idle time passes in whole seconds, so that reading twice gives one answer.
        last = max((t for t in (self._decided_at, self._rewarded_at) if t <= now), default=now)
        now = last + int(now - last)
        config, periods, cohorts = self._config, copied(self._sums.periods), self._sums.cohorts
        to_come = pending(self._sums, now, config.window)
        reading = read(periods, to_come.likely, to_come.most, config.rewards != "real")
        latest, waiting = periods.discount(self.decisions), to_come.waiting.round()
        trials, totals = plain_sums(periods, waiting)
        matured = np.minimum(plain_sums(periods, to_come.outstanding.round())[0], trials)
        sum_sq_dev = periods.sums_of_squares / latest - totals**2 / np.maximum(matured, 1e-300)
        presumed = cohorts.silent[: cohorts.rows[0]].sum(axis=0) - to_come.expired - waiting
        later = later_rewards(self._sums, reading, now, config.window)
        lost = config.rewards != "binary" and may_be_lost(self._sums, config.minimize)
        if lost:
            later = with_lost(later, self._sums, to_come.expired + presumed, reading.payments)
        if later:
            allow_for(later, reading)
        return Evidence(
            reading, to_come.likely, to_come.most, trials, totals, sum_sq_dev.clip(0), matured,
            to_come.expired, presumed, waiting, later, lost,
        )  # fmt: skip

    def pending_of(self, evidence: Evidence) -> Callable[[Record], tuple[float, float]]:
        """A function from a silent decision to its `likely` and `most` in `evidence`."""
        periods, numbers = evidence.reading.periods, dict(self._numbers)
        firsts: dict[int, list[int]] = defaultdict(list)
        figures: dict[int, list[Any]] = defaultdict(list)
        for row, both in enumerate(np.stack([evidence.likely, evidence.most], axis=-1).tolist()):
            firsts[periods.strata[row]].append(int(periods.firsts[row]))
            figures[periods.strata[row]].append(both)

        def find(record: Record) -> tuple[float, float]:
            stratum = numbers.get(record.eligible, MIXED)
            return tuple(figures[stratum][bisect(firsts[stratum], record.number) - 1][record.arm])

        return find

    def to_dict(self) -> dict[str, Any]:
        self._take_events()
        packed = zlib.compress(b"".join(table.tobytes() for table in arrays_of(self._sums)), 1)
        return {
            "rewarded": self.rewarded,
            "late": self.late,
            "times": [self._decided_at, self._rewarded_at],
            "masks": [f"{mask:x}" for mask in self._strata.masks],
            "shape": self._sums.periods.propensities.eligible.shape,
            "log_sums": base64.b64encode(packed).decode(),
            "timeline": self._timeline.to_dict(),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any], config: ExperimentConfig) -> Self:
        """Damage raises one of PARSE_ERRORS. The tables' own checksum is zlib's."""
        aggregates = cls(config)
        aggregates.rewarded, aggregates.late = (
            checks.integer(name, saved[name]) for name in ("rewarded", "late")
        )
        aggregates._decided_at, aggregates._rewarded_at = checks.numbers(
            "times", saved["times"]
        ).tolist()
        aggregates._strata = Strata([int(mask, 16) for mask in saved["masks"]])
        aggregates._numbers = {
            mask: number for number, mask in enumerate(saved["masks"], MIXED + 1)
        }
        aggregates._grow()
        if list(saved["shape"]) != list(aggregates._sums.periods.propensities.eligible.shape):
            raise ValueError("the snapshot has other arms")
        try:
            packed = memoryview(zlib.decompress(base64.b64decode(saved["log_sums"])))
        except zlib.error as error:
            raise ValueError(error) from error
        for table in arrays_of(aggregates._sums):
            table[...] = np.frombuffer(packed, table.dtype, table.size).reshape(table.shape)
            packed = packed[table.nbytes :]
        if len(packed):
            raise ValueError("the snapshot has other tables")
        aggregates.decisions = int(aggregates._sums.periods.decisions[0])
        aggregates._timeline.restore(saved["timeline"])
        return aggregates

    def _add_event(
        self, kind: int, record: Record, delay: float, reward: float, previous: float
    ) -> None:
        number, _, time, arm, propensity, eligible = record[:6]
        # Compiled code trusts what it is given.
        is_possible = 0 <= arm < len(self._config.arms) and 0 < propensity < 1.001
        if not (is_possible and math.isfinite(time + delay + reward + previous)):
            raise ValueError(f"decision {number} has impossible figures")
        stratum = self._numbers.get(eligible) or self._new_stratum(eligible)
        self._events.append((kind, number, stratum, arm, propensity, time, delay, reward, previous))
        if len(self._events) >= _EVENTS_PER_BATCH:
            self._take_events()

    def _new_stratum(self, eligible: str) -> int:
        arms = len(self._config.arms)
        mask = checks.integer("a mask", int(eligible, 16), 1, 2**arms - 1)
        if (stratum := self._strata.number(mask, arms)) != MIXED:
            self._numbers[eligible] = stratum
        else:
            self._mixed_sets.append(as_flags(mask, arms))
        return stratum

    def _take_events(self) -> None:
        if not self._events:
            return
        events, self._events = np.array(self._events, np.float64), []
        if len(self._strata) > len(self._sums.periods.propensities.eligible):
            self._grow()
        sets = np.array(self._mixed_sets, bool).reshape(-1, len(self._config.arms))
        self._mixed_sets = []
        _add_events(self._sums, events, sets, self._config.window)
        kinds, _, _, indexes, _, times, delays, totals, previous = events.T
        arms = indexes.astype(np.int64)
        self._timeline.add(times, arms, kinds == _DECISION, totals - previous)
        if (changed := kinds == _CHANGED_REWARD).any():
            add_changes(
                self._sums, arms[changed], delays[changed], totals[changed], previous[changed]
            )

    def _grow(self) -> None:
        shape = len(self._strata), len(self._config.arms)
        if shape != self._sums.periods.propensities.eligible.shape:
            self._sums = grown(self._sums, LogSums.create(*shape))
            self._strata.mark_eligible(self._sums.periods)


@kernel
def _add_events(log_sums: LogSums, events: Floats, mixed_sets: Bools, window: float) -> None:
    periods, mixed = log_sums.periods, 0
    for event in events:
        kind, number, stratum, arm = int(event[0]), int(event[1]), int(event[2]), int(event[3])
        propensity, time, delay, reward, previous = event[4], event[5], event[6], event[7], event[8]
        if kind == _DECISION:
            log_sums.add_decisions(periods.open_period(stratum), arm, propensity, time, window, 1)
        elif kind == _STAND_IN:
            periods.decisions[0] += 1  # It is no trial, but it takes a number.
        elif kind == _FIRST_REWARD:
            log_sums.add_rewards(number, stratum, arm, propensity, reward, delay, 1)
        else:
            row = periods.row_of(number, stratum)
            periods.add_rewards(row, arm, number, propensity, previous, -1)
            periods.add_rewards(row, arm, number, propensity, reward, 1)
        if stratum == MIXED:
            eligible, discount, mixed = mixed_sets[mixed], periods.discount(number), mixed + 1
            if kind == _DECISION:
                periods.overflow.add_decision(eligible, arm, discount, propensity)
            else:
                periods.overflow.add_reward(eligible, arm, discount / propensity, reward, 1)
            if kind == _CHANGED_REWARD:
                periods.overflow.add_reward(eligible, arm, discount / propensity, previous, -1)

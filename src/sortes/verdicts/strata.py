"""Numbering the sets of eligible arms, and growing the tables as sets and arms are added."""

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np

from sortes.verdicts.periods import MIXED, Periods, max_strata

T = TypeVar("T", bound=tuple[Any, ...])


class Strata:
    """A set of arms is a mask, in which bit i stands for arm i. Sets are numbered as they come."""

    def __init__(self, masks: list[int] | None = None) -> None:
        self._numbers = {mask: number for number, mask in enumerate(masks or [], MIXED + 1)}

    @property
    def masks(self) -> list[int]:
        return list(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers) + 1

    def has_room_for(self, mask: int, arms: int) -> bool:
        return mask in self._numbers or len(self) < max_strata(arms)

    def number(self, mask: int, arms: int) -> int:
        return self._numbers.setdefault(mask, len(self)) if self.has_room_for(mask, arms) else MIXED

    def mark_eligible(self, periods: Periods) -> None:
        eligible = periods.propensities.eligible
        eligible[MIXED] = True
        for mask, number in self._numbers.items():
            eligible[number] = as_flags(mask, eligible.shape[1])


def as_flags(mask: int, arms: int) -> np.ndarray[Any, np.dtype[np.bool_]]:
    packed = np.frombuffer(mask.to_bytes(arms // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=arms, bitorder="little").astype(bool)


def arrays_of(tables: tuple[Any, ...]) -> Iterator[np.ndarray[Any, Any]]:
    for part in tables:
        yield from arrays_of(part) if isinstance(part, tuple) else [part]


def grown(tables: T, empty: T) -> T:
    """`empty`, with the smaller `tables` copied into it."""
    for old, new in zip(arrays_of(tables), arrays_of(empty), strict=True):
        new[tuple(map(slice, old.shape))] = old
    return empty

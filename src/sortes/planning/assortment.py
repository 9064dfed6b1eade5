"""The set of at most K items that earns the most from a multinomial logit customer.

A set earns Σ rᵢvᵢ / (1 + Σ vᵢ), which exceeds λ exactly when Σ vᵢ(rᵢ − λ) does. So take the K
largest positive terms, raise λ to what they earn, and repeat until it stops rising (Dinkelbach,
1967). The result is exact, and takes two or three passes over the items from a warm start.
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.numerics.simd.vector import SIMD_WIDTH, bits, load, lowest_bit

# With heavier items, rᵢ − λ would be lost to rounding.
MAX_WEIGHT = 1e9


@compiled
class OfferSet(NamedTuple):
    """The best set found last. During a pass it is a heap, with the weakest item first."""

    items: Ints
    scores: Floats
    filled: Ints

    @classmethod
    def create(cls, capacity: int) -> Self:
        return cls(np.zeros(capacity, np.int64), np.zeros(capacity), np.zeros(1, np.int64))

    def offer(self) -> Ints:
        return self.items[: self.filled[0]]


@kernel
def optimize(offer_set: OfferSet, weights: Floats, revenues: Floats) -> float:
    """Put the best set in `offer_set`, and return its expected revenue."""
    threshold = expected_revenue(offer_set.offer(), weights, revenues)
    while True:
        _select(offer_set, weights, revenues, threshold)
        earned = expected_revenue(offer_set.offer(), weights, revenues)
        if not earned > threshold * (1 + 1e-15):
            return earned
        threshold = earned


@compiled
def expected_revenue(offer: Ints, weights: Floats, revenues: Floats) -> float:
    earnings, attraction = 0.0, 1.0
    for k in range(offer.size):
        # An unsigned index spares the test for a negative one.
        item = np.uint64(offer[k])
        earnings += weights[item] * revenues[item]
        attraction += weights[item]
    return earnings / attraction


@compiled
def _select(offer_set: OfferSet, weights: Floats, revenues: Floats, threshold: float) -> None:
    """Hold the items whose weight·(revenue − threshold) is largest and positive."""
    capacity = offer_set.items.size
    for k in range(capacity):
        offer_set.scores[k] = 0.0
    for start in range(0, weights.size, SIMD_WIDTH):
        scores = load(weights, start, 0.0) * (load(revenues, start, 0.0) - threshold)
        candidates = bits(scores > offer_set.scores[0])
        while candidates:
            lane = lowest_bit(candidates)
            candidates &= candidates - 1
            if scores[lane] > offer_set.scores[0]:
                _replace_weakest(offer_set, start + lane, scores[lane])
    filled = 0
    for k in range(capacity):
        if offer_set.scores[k] > 0:
            offer_set.items[filled] = offer_set.items[k]
            filled += 1
    offer_set.filled[0] = filled


@compiled
def _replace_weakest(offer_set: OfferSet, item: int, score: float) -> None:
    items, scores, index = offer_set.items, offer_set.scores, 0
    while 2 * index + 1 < items.size:
        child = 2 * index + 1
        if child + 1 < items.size and scores[child + 1] < scores[child]:
            child += 1
        if scores[child] >= score:
            break
        items[index], scores[index], index = items[child], scores[child], child
    items[index], scores[index] = item, score

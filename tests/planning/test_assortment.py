from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linprog

from sortes.planning.assortment import OfferSet, optimize


def revenue_of(offer, weights, revenues):
    offer = list(offer)
    return weights[offer] @ revenues[offer] / (1 + weights[offer].sum())


@pytest.mark.parametrize("capacity", [1, 2, 3, 5, 9])
def test_the_best_of_all_subsets_from_any_warm_start(capacity):
    rng, shelf = np.random.default_rng(capacity), OfferSet.create(capacity)
    subsets = [offer for size in range(capacity + 1) for offer in combinations(range(9), size)]
    for trial in range(60):
        weights = 10 ** rng.uniform(-3, 9 if trial % 3 else 0, 9) * (rng.random(9) < 0.8)
        revenues = rng.random(9) if trial % 2 else rng.integers(0, 3, 9).astype(float)
        earned = optimize(shelf, weights, revenues)
        best = max(revenue_of(offer, weights, revenues) for offer in subsets)
        assert earned == pytest.approx(best, rel=1e-12)
        assert revenue_of(set(shelf.offer()), weights, revenues) == pytest.approx(best, rel=1e-12)


def test_many_items_against_a_linear_program():
    weights, revenues = np.random.default_rng(0).random((2, 300))
    # The variables are the chance of no purchase, then each item's chance over its weight.
    limits = np.block([[-np.ones((300, 1)), np.eye(300)], [-10, np.ones(300)]])
    total = [np.append(1, weights)]
    program = linprog(-np.append(0, weights * revenues), limits, np.zeros(301), total, [1])
    assert optimize(OfferSet.create(10), weights, revenues) == pytest.approx(-program.fun, rel=1e-9)


def test_nothing_is_offered_when_nothing_earns():
    shelf = OfferSet.create(2)
    optimize(shelf, np.ones(3), np.ones(3))
    assert optimize(shelf, np.ones(3), np.zeros(3)) == 0
    assert shelf.offer().size == 0

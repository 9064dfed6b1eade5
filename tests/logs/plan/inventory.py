"""A shop with stock up to 20 and orders of 0, 5, 10 or 15, whose true values are known."""

import numpy as np
from scipy import stats

CAPACITY, ORDERS, MEAN_DEMAND = 20, np.array([0, 5, 10, 15]), 5.0
OLD_RULE = np.where(np.arange(CAPACITY + 1) < 1, 1, 0)
DEMANDS = np.arange(40)


def day(stock, order, demand):
    """The profit and the next stock."""
    shelf = np.minimum(stock + order, CAPACITY)
    sold = np.minimum(shelf, demand)
    return 5.0 * sold - 2.0 * order - 4.0 * (order > 0) - 0.2 * (shelf - sold), shelf - sold


def logged(days, rng):
    """The old rule is followed on 80% of the days, and on the others any order is placed."""
    rows, stock = [], 10
    for _ in range(days):
        order = ORDERS[OLD_RULE[stock] if rng.random() < 0.8 else rng.integers(ORDERS.size)]
        profit, after = day(stock, order, rng.poisson(MEAN_DEMAND))
        rows.append((stock, order, after, profit))
        stock = after
    columns = map(np.array, zip(*rows, strict=True))
    return dict(zip(("state", "action", "next_state", "reward"), columns, strict=True))


def chain(orders):
    """The transition matrix and the mean profits, given an order for each stock."""
    stocks, probs = np.arange(CAPACITY + 1), stats.poisson.pmf(DEMANDS, MEAN_DEMAND)
    profits, after = day(stocks[:, np.newaxis], np.asarray(orders)[:, np.newaxis], DEMANDS)
    return (after[..., np.newaxis] == stocks).transpose(0, 2, 1) @ probs, profits @ probs


def values(orders, discount):
    transitions, profits = chain(orders)
    return np.linalg.solve(np.eye(CAPACITY + 1) - discount * transitions, profits)

"""Choose the constants of `later_rewards`: `python -m benchmarks.tuning.verdicts_later [RUNS]`.

Each run is a real experiment on revenue, with its own rates and delays, read twice a day for ten
days. Each row changes one constant, and a caution of 0 is no rule. The traffic is an even split,
so one run serves every row. A cell has the share of runs that name a winner, and their mean day.
The defaults are the least caution, and the most damping, that keep false winners under 5%.
"""

import heapq
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import harness
from sortes import Experiment
from sortes.verdicts import later_rewards

DAY, DAYS, TICKS_PER_DAY, VISITORS_PER_TICK = 86_400.0, 10, 8, 200
CHOICES = {"_CAUTION": (0.0, 2.0, 8.0), "_DAMPING": (0.03, 0.3)}
CHANGES = [("_CAUTION", later_rewards._CAUTION)]
CHANGES += [(name, value) for name, values in CHOICES.items() for value in values]
# By arm, as functions of B's lift in orders: the share refunded, paid late, and ordered again.
SHOPS = {
    "false: B's extra orders are refunded": lambda lift: {"refunds": [0, lift / (1 + lift)]},
    "false: A makes up for it with late sales": lambda lift: {"late": [lift, 0]},
    "true: repeat orders and refunds": lambda _: {"refunds": [0.15, 0.15], "repeats": 0.4},
    "true: both have late sales": lambda lift: {"late": [0.4, 0.4 * (1 + lift)]},
    "true: A's sales take longer": lambda _: {"hours": [10, 1]},
}


def payments(rng, arm, rate, lift, wait, refunds=(0, 0), late=(0, 0), hours=(1, 1), repeats=0):
    """One visitor's orders and refunds, each with its delay."""
    draw, prompt = rng.random() / rate, 1 + lift * arm
    if draw > prompt + late[arm]:
        return
    delay = rng.exponential(3600 * hours[arm]) if draw < prompt else wait * rng.lognormal(0, 0.6)
    while True:
        yield delay, (value := round(rng.lognormal(3, 0.4), 2))
        if rng.random() < refunds[arm]:
            yield delay + rng.exponential(wait), -value
        if rng.random() >= repeats:
            return
        delay += rng.exponential(4 * DAY)


def days_to_a_winner(path, seed, shop):
    """For each of the changes."""
    rng, now, queue, days = np.random.default_rng(seed), [0.0], [], np.full(len(CHANGES), np.inf)
    rate, lift, wait = rng.uniform([0.08, 0.3, DAY / 2], [0.2, 0.6, 3 * DAY])
    options = {"rewards": "real", "goal": "decide", "seed": seed, "clock": lambda: now[0]}
    habits = shop(lift)
    with Experiment.create(path, str(seed), 2, **options) as e, e.transaction():
        for tick in range(1, DAYS * TICKS_PER_DAY + 1):
            for decision in e.decide_many(VISITORS_PER_TICK):
                for delay, value in payments(rng, decision.arm, rate, lift, wait, **habits):
                    heapq.heappush(queue, (now[0] + delay, decision.id, value))
            while queue and queue[0][0] <= tick * DAY / TICKS_PER_DAY:
                now[0], id_, value = heapq.heappop(queue)
                e.add_reward(id=id_, value=value)
            now[0] = tick * DAY / TICKS_PER_DAY
            for row in np.flatnonzero(np.isinf(days) * (tick % (TICKS_PER_DAY // 2) == 0)):
                with mock.patch.object(later_rewards, *CHANGES[row]):
                    days[row] = np.inf if e.report().winner is None else now[0] / DAY
            if np.isfinite(days).all():
                break
    return days


def column(shop, runs):
    with tempfile.TemporaryDirectory() as folder:
        days = [days_to_a_winner(Path(folder) / "shop.db", seed, shop) for seed in range(runs)]
    named = [row[np.isfinite(row)] for row in np.transpose(days)]
    return [f"{row.size / runs:.1%}, {row.sum() / max(row.size, 1):.1f}" for row in named]


if __name__ == "__main__":
    columns = [column(shop, int(sys.argv[1]) if sys.argv[1:] else 200) for shop in SHOPS.values()]
    names = ["the defaults", *(f"{name} = {value:g}" for name, value in CHANGES[1:])]
    harness.show(["constants", *SHOPS], zip(names, *columns, strict=True))

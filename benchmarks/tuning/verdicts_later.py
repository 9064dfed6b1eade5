"""Choose `later_rewards._CAUTION`: `python -m benchmarks.tuning.verdicts_later [RUNS]`.

Each run is a real experiment on revenue, with its own rate, refunds and delays, read twice a day
for ten days. In the first kind of shop, B's extra orders are all refunded, so any winner is false.
In the second, B is truly better, and both arms have repeat orders and refunds. A caution of 0 is
no rule. The default is the least that keeps the false winners under 5%.
"""

import heapq
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import harness
from sortes import Experiment
from sortes.verdicts import later_rewards

DAY, DAYS, TICKS_PER_DAY, VISITORS_PER_TICK = 86_400.0, 10, 8, 200


def days_to_a_winner(path, seed, is_better):
    rng, now, queue = np.random.default_rng(seed), [0.0], []
    rate, lift, wait = rng.uniform([0.08, 0.3, DAY / 2], [0.2, 0.6, 3 * DAY])
    refunds, repeats = ([0.15, 0.15], 0.4) if is_better else ([0, lift / (1 + lift)], 0)
    options = {"rewards": "real", "goal": "decide", "seed": seed, "clock": lambda: now[0]}
    with Experiment.create(path, str(seed), 2, **options) as e, e.transaction():
        for tick in range(1, DAYS * TICKS_PER_DAY + 1):
            for decision in e.decide_many(VISITORS_PER_TICK):
                buys, time = rng.random() < rate * (1 + lift * decision.arm), now[0]
                while buys:
                    value = round(rng.lognormal(3, 0.4), 2)
                    heapq.heappush(queue, (time, decision.id, value))
                    if rng.random() < refunds[decision.arm]:
                        heapq.heappush(queue, (time + rng.exponential(wait), decision.id, -value))
                    buys, time = rng.random() < repeats, time + rng.exponential(4 * DAY)
            while queue and queue[0][0] <= tick * DAY / TICKS_PER_DAY:
                now[0], id_, value = heapq.heappop(queue)
                e.add_reward(id=id_, value=value)
            now[0] = tick * DAY / TICKS_PER_DAY
            if tick % (TICKS_PER_DAY // 2) == 0 and e.report().winner is not None:
                return now[0] / DAY
    return np.inf


def rows(runs):
    for later_rewards._CAUTION in (0.0, 1.0, 2.0, 4.0):
        with tempfile.TemporaryDirectory() as folder:
            equal, better = (
                [days_to_a_winner(Path(folder) / f"{kind}.db", seed, kind) for seed in range(runs)]
                for kind in (False, True)
            )
        named = np.isfinite([equal, better]).mean(axis=1)
        yield [later_rewards._CAUTION, *named, np.median(better)]


if __name__ == "__main__":
    header = ["caution", "false winners", "true winners named", "their median day"]
    harness.show(header, rows(int(sys.argv[1]) if sys.argv[1:] else 200))

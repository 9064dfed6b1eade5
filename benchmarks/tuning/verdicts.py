"""Choose `traffic.EXPLORATION`: `python -m benchmarks.tuning.verdicts [RUNS]`.

More exploration names a winner sooner and loses more sales. The default is the most that keeps
the loss under half of an even split's. The shops' seeds are not those of the `shops` benchmark.
"""

import sys

import numpy as np

from benchmarks import harness, shops
from sortes.numerics.random.rng import Rng
from sortes.verdicts.shops import advance

SEED, SALES, LIFTS = 1, (1400, 2200), (0.2, 0.3, 0.4)


def rows(runs):
    for exploration in (0.1, 0.12, 0.14, 0.16, 0.2):
        row = [exploration]
        for lift in LIFTS:
            rng, draws, figures = np.random.default_rng(SEED), Rng.from_seed(SEED), []
            for _ in range(runs):
                rate, visitors = shops.size(rng, SALES)
                rates = rate * np.array([1, 1 + lift]) / (1 + lift / 2)
                shop = shops.shop(rates, visitors, exploration=exploration, coarseness=1 / 256)
                run = shops.until_the_verdict(shop, draws)
                named = run.winner[0] == 1
                advance(shop, run, visitors.size, False, draws)
                figures.append([run.served[0, 0], shops.peer(rng, rates, visitors)[1][0], named])
            ours, theirs, named = np.mean(figures, axis=0)
            row += [ours / theirs, named]
        yield row


if __name__ == "__main__":
    figures = [f"{what}, lift {lift:.0%}" for lift in LIFTS for what in ("loss ratio", "named")]
    harness.show(["exploration", *figures], rows(int(sys.argv[1]) if sys.argv[1:] else 1000))

"""Regret of the default opsrl against statisticalrl itself, whose IMED-RL takes some minutes."""

import numpy as np
from scipy.stats import gmean

from benchmarks.harness import show
from benchmarks.mdp_families import FAMILIES, instance, regrets, run_statisticalrl

STEPS, RUNS, PEER_RUNS = 10_000, 400, 2


def rows():
    table = []
    for number, family in enumerate(FAMILIES):
        env = instance(family, number)
        ours = regrets(env, "opsrl", STEPS, RUNS).mean()
        imed, psrl = (
            np.mean(run_statisticalrl(env, learner, STEPS, PEER_RUNS)["regrets"])
            for learner in ("imed-rl", "psrl")
        )
        table.append([ours, imed, psrl, ours / imed, ours / psrl])
        yield [family, *table[-1]]
    yield ["geometric mean", *gmean(table)]


def main(data):
    show(["family", "opsrl", "IMED-RL", "PSRL", "/ IMED-RL", "/ PSRL"], rows())

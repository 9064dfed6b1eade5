"""What each part of the contextual default is worth, on generated problems that were not tuned on.

The first table gives regret without a part, as a multiple of the default's: the geometric mean over
10 problems per family, of 1,000 to 8,000 rounds. The second follows runs of 100,000 rounds, in
batches, on problems with a steady arm and a better one that seldom pays. A run is stuck if its
second half loses over a third of what always playing the steady arm in the trap would.

The limit on clusters is there for speed. Wider draws for few trials matter most where there are
many arms and few clicks.
"""

from dataclasses import dataclass

import numpy as np

from benchmarks import harness
from benchmarks.tuning import contextual_families as families
from benchmarks.tuning.contextual import Tuned, bandit_for, play
from sortes.agents.contextual.default.model_selection import KERNEL, LOGISTIC

HELD_OUT, LONG, RUNS = range(10**6, 10**6 + 10), 100_000, 20
NO_QUOTA = {"agent.coverage": 1e-9}
WITHOUT = {
    "narrow, optimistic draws": {"agent.optimism": 0}
    | {f"agent.{n}": 1 for n in ("spread", "logistic_scale", "kernel_scale", "shared_spread")},
    "wider draws for few trials": {"agent.widening": 0},
    "the floors' quota": NO_QUOTA,
    "the trend": {"agent.trend_evidence": np.inf},
    "the test for overlooked features": {"process.overlooked_steepness": 0},
    "the limit on clusters": {"process.settling": np.inf},
}
# The rates and the amounts by segment and arm, and whether the segments are curved.
TRAPS = {
    "0.1 for sure, or 1 with probability 0.2": ([[1, 0.2]], [[0.1, 1]], False),
    "1 for sure, or 20 with probability 0.1": ([[1, 0.1]], [[1, 20]], False),
    "the same in one of two segments": ([[1, 0.1], [1, 1]], [[1, 20], [1, 2]], False),
    "the same in the middle of a range": ([[1, 0.1], [1, 1]], [[1, 20], [1, 2]], True),
}


def without_member(member):
    @dataclass(frozen=True)
    class Without(Tuned):
        def start(self, problem):
            state = super().start(problem)
            state.selector.errors[member] = np.nan  # It is then never the least.
            return state

    return Without


def typical(changes, agent=Tuned):
    logs = [[play(f, seed, changes, agent)[0] for seed in HELD_OUT] for f in families.FAMILIES]
    return np.exp(np.mean(logs, axis=1))


def parts():
    default = typical({})
    for part, member in (("the logistic model", LOGISTIC), ("the Gaussian process", KERNEL)):
        yield part, *(f"{ratio:.2f}" for ratio in typical({}, without_member(member)) / default)
    for part, changes in WITHOUT.items():
        yield part, *(f"{ratio:.2f}" for ratio in typical(changes) / default)


def in_trap(trap, changes, seed, rounds=LONG):
    """A run's regret, and whether it is stuck."""
    rates, amounts, curved = TRAPS[trap]
    problem = families.segments(np.random.default_rng(seed), rates, amounts, rounds, curved)
    regret = families.regret(bandit_for(problem, changes, seed), problem)
    # The first segment is the trap.
    gap = rates[0][1] * amounts[0][1] - amounts[0][0]
    return regret.sum(), regret[rounds // 2 :].mean() > gap / len(rates) / 3


def traps():
    for trap in TRAPS:
        for label, changes, runs in (("default", {}, RUNS), ("no quota", NO_QUOTA, RUNS // 4)):
            regrets, stuck = np.transpose([in_trap(trap, changes, seed) for seed in range(runs)])
            yield trap, label, regrets.mean(), regrets.max(), f"{stuck.sum():.0f} of {runs}"


def main(data):
    harness.show(["without", *(family.__name__ for family in families.FAMILIES)], parts())
    harness.show(["problem", "agent", "mean regret", "worst run", "stuck runs"], traps())

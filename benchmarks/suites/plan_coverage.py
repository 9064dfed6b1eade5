"""How often the intervals of `plan` hold the true value of the recommended policy.

A state is sure if its action has a P(best) of 95% or more.
"""

import numpy as np

import sortes
from benchmarks.harness import show
from sortes import envs

DISCOUNT, LOGS = 0.95, 30
MODELS = {"RiverSwim-6": envs.RiverSwim(states=6), "Garnet-20": envs.Garnet(states=20, actions=3)}


def logged(mdp, size, rng):
    """Pairs are picked at random, and rewards have normal noise."""
    states, actions = (rng.integers(count, size=size) for count in mdp.rewards.shape)
    after = (rng.random((size, 1)) > mdp.dense()[states, actions].cumsum(axis=1)).sum(axis=1)
    rewards = mdp.rewards[states, actions] + rng.normal(0, 0.1, size)
    return {"state": states, "action": actions, "next_state": after, "reward": rewards}


def rows():
    for name, env in MODELS.items():
        mdp, rng = env.mdp, np.random.default_rng(3)
        gaps = sortes.solve(mdp, discount=DISCOUNT).gaps
        for visits in (5, 20, 200):
            held, right = [], []
            for _ in range(LOGS):
                log = logged(mdp, visits * gaps.size, rng)
                advice = sortes.plan(log, discount=DISCOUNT, draws=200).states
                policy = [row.action for row in advice]
                truth = sortes.evaluate_policy(mdp, policy, discount=DISCOUNT).values
                held += [row.low <= truth[row.state] <= row.high for row in advice]
                right += [
                    gaps[row.state, row.action] < 1e-5 for row in advice if row.p_best >= 0.95
                ]
            yield [name, visits, np.mean(held), len(right) / len(held), np.mean(right)]


def main(data):
    show(["model", "visits per pair", "95% intervals that hold", "sure", "of which right"], rows())

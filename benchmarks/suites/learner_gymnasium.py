"""`Learner` on Gymnasium's toy-text tasks, with its defaults and no wrapper.

The reported policy is evaluated exactly on the task's own table: on FrozenLake, its probability of
winning within the time limit of 100 steps, and on CliffWalking its return, which is at best -13.
Blackjack has no table, so the policy plays 50,000 hands; the best play returns about -0.04.
"""

import gymnasium
import numpy as np

import sortes
from benchmarks import harness

STEPS, HANDS = 100_000, 50_000


def exactly(env, policy):
    mdp = sortes.MDP.from_gymnasium(env)
    actions = [policy.get(state) or 0 for state in range(mdp.states)]
    return sortes.evaluate_policy(mdp, actions, horizon=100).from_start


def by_playing(env, policy):
    total = 0.0
    env.reset(seed=0)
    for _ in range(HANDS):
        state, ended = env.reset()[0], False
        while not ended:
            state, reward, ended, *_ = env.step(policy[state] or 0)
            total += reward
    return total / HANDS


def row(task, judge, seeds):
    reported, played = [], []
    for seed in range(seeds):
        env = gymnasium.make(task)
        learner = sortes.Learner.for_gymnasium(env, seed=seed)
        returns = learner.train(env, STEPS).returns
        reported.append(judge(env, learner.report().policy))
        played.append(returns[-(returns.size // 5) :].mean())
    return task, seeds, np.mean(reported), min(reported), np.mean(played), min(played)


def main(data):
    header = ["task", "seeds", "reported policy", "worst seed", "last fifth of training", "worst"]
    tasks = (
        ("FrozenLake-v1", exactly, 20),
        ("CliffWalking-v1", exactly, 10),
        ("Blackjack-v1", by_playing, 2),
    )
    harness.show(header, (row(*task) for task in tasks))

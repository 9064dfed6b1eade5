"""The baseline MDP agents beside statisticalrl's and rlberry's: speed, and IMED-RL's regret."""

import numpy as np

import sortes
from benchmarks import harness
from sortes import envs

STATISTICALRL = [
    (envs.RiverSwim(6), "ucrl2", 100_000),
    (envs.RiverSwim(6), "ucrl3", 100_000),
    (envs.RiverSwim(6), "imed-rl", 5000),
    (envs.RiverSwim(6), "q-learning", 100_000),
    (envs.Garnet(20, 3, 4), "ucrl2", 50_000),
    (envs.Garnet(20, 3, 4), "ucrl3", 10_000),
    (envs.Garnet(20, 3, 4), "imed-rl", 3000),
    (envs.Garnet(20, 3, 4), "q-learning", 100_000),
]
RLBERRY_STEPS = 40_000
RUNS = 10


def main(data):
    harness.show(["problem", "agent", "peer", "peer, steps/s", "Sortes", "ratio"], speeds())
    harness.show(["IMED-RL on", "steps", "statisticalrl's regret", "Sortes"], regrets())


def speeds():
    for env, agent, steps in STATISTICALRL:
        theirs = statisticalrl(env, agent, steps, runs=1)["steps_per_second"]
        yield beside(env, agent, steps, "statisticalrl", theirs)
    for env in envs.RiverSwim(6, horizon=20), envs.Garnet(20, 3, 4, horizon=10):
        # rlberry's optimistic Q-learning is the episodic one; a step does the same work as ours.
        for agent in "ucbvi", "psrl", "q-learning", "optimistic-q":
            request = {"agent": agent, "horizon": env.horizon, "steps": RLBERRY_STEPS}
            theirs = harness.run_peer("rlberry", "rlberry_run", request | arrays(env))
            ours = envs.Tabular(env.mdp) if agent == "optimistic-q" else env
            yield env.spec(), *beside(ours, agent, RLBERRY_STEPS, "rlberry", theirs)[1:]


def beside(env, agent, steps, peer, theirs):
    seconds = harness.best_time(
        lambda: sortes.simulate(env, agent, steps=steps, runs=RUNS, workers=1)
    )
    ours = RUNS * steps / seconds
    return env.spec(), agent, peer, round(theirs), round(ours), ours / theirs


def regrets():
    for env, steps in (envs.RiverSwim(6), 2000), (envs.Grid(4, rooms=1), 2000):
        theirs = statisticalrl(env, "imed-rl", steps, runs=8)["regrets"]
        ours = sortes.simulate(
            env, "imed-rl:index=package", steps=steps, runs=100, workers=1
        ).regret[:, -1]
        yield env.spec(), steps, summary(theirs), summary(ours)


def statisticalrl(env, learner, steps, runs):
    gaps = sortes.solve(env.mdp).gaps.tolist()
    request = {"learner": learner, "steps": steps, "runs": runs, "gaps": gaps}
    return harness.run_peer("statisticalrl", "statisticalrl_run", request | arrays(env))


def arrays(env):
    return {"transitions": env.mdp.dense().tolist(), "rewards": env.mdp.rewards.tolist()}


def summary(regrets):
    return f"{np.mean(regrets):.1f} ± {np.std(regrets, ddof=1) / np.sqrt(len(regrets)):.1f}"

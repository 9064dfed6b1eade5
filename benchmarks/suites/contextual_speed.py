"""Contextual bandits: decisions beside Vowpal Wabbit, batches beside NumPy, and a long run."""

import time

import numpy as np

import sortes
from benchmarks import harness

SIZES = ((10, 20), (3, 5), (50, 60))
AGENTS = ("linear-thompson", "thompson")
ROUNDS = 10_000


def problem(arms, features, curved=False):
    random = np.random.default_rng(0)
    contexts = random.normal(size=(ROUNDS, features))
    means = contexts @ random.normal(size=(features, arms)) / np.sqrt(features)
    if curved:
        means = 2 * np.cos(2 * contexts[:, np.arange(arms) % 3] + np.arange(arms))
    return contexts, means + random.normal(size=means.shape)


def one_at_a_time(arms, features, curved=False):
    """Where rewards are curved, the default's kernel leads, which is its slowest case."""
    contexts, rewards = problem(arms, features, curved)
    rounds = list(zip(contexts, rewards.tolist(), strict=True))

    def play(agent):
        bandit = sortes.ContextualBandit(arms, agent=agent, seed=0)
        for x, paid in rounds:
            arm = bandit.choose(x)
            bandit.update(arm, paid[arm], x)

    request = {"arms": arms, "contexts": contexts.tolist(), "rewards": rewards.tolist()}
    peer = harness.run_peer("contextual", "contextual_vw", request)
    for agent in AGENTS[curved:]:
        ours = harness.best_time(lambda agent=agent: play(agent)) / ROUNDS
        yield (
            arms,
            features,
            "curved" if curved else "linear",
            agent,
            ours * 1e6,
            peer * 1e6,
            peer / ours,
        )


def in_a_batch(arms, features, seen):
    contexts, rewards = problem(arms, features)
    played, random = np.arange(seen) % arms, np.random.default_rng(1)
    slopes = random.normal(size=(features, arms))
    roots = random.normal(size=(features, arms * features))

    def with_numpy():
        """An independent draw for each row and arm, from one matrix product."""
        loadings = (contexts @ roots).reshape(ROUNDS, arms, features)
        sds = np.sqrt(np.einsum("rak,rak->ra", loadings, loadings))
        return (contexts @ slopes + sds * random.standard_normal(sds.shape)).argmax(axis=1)

    bandit = sortes.ContextualBandit(arms, agent="linear-thompson", seed=0)
    bandit.update_many(played, rewards[np.arange(seen), played], contexts[:seen])
    ours, peer = map(harness.best_time, (lambda: bandit.choose_many(contexts), with_numpy))
    return arms, features, seen, ROUNDS / ours, ROUNDS / peer, peer / ours


def long_run(block=100_000):
    """Features with an offset, far-apart units and an exact dependence, a block at a time."""
    random, bandit = np.random.default_rng(2), sortes.ContextualBandit(4, seed=0)
    slopes, start = random.normal(size=(5, 4)), time.perf_counter()
    for blocks in range(1, 101):
        plain = random.normal(size=(block, 5))
        contexts = np.column_stack([plain * [1e-6, 1, 1, 1e6, 60], plain[:, 1] + plain[:, 2]])
        contexts[:, 4] += 1.7e9
        arms, means = np.array(bandit.choose_many(contexts)), plain @ slopes
        earned = means[np.arange(block), arms]
        bandit.update_many(arms, earned + random.normal(size=block), contexts)
        if blocks in (2, 10, 100):
            regret = np.mean(means.max(axis=1) - earned)
            yield blocks * block, regret, time.perf_counter() - start


def main(data):
    header = ["arms", "features", "rewards", "agent", "a round, us", "Vowpal Wabbit, us", "ratio"]
    cases = (*SIZES, (*SIZES[0], True), (*SIZES[1], True))
    harness.show(header, (row for case in cases for row in one_at_a_time(*case)))
    header = ["arms", "features", "updates so far", "choices a second", "NumPy", "ratio"]
    harness.show(header, (in_a_batch(*size, seen) for size in SIZES for seen in (500, ROUNDS)))
    harness.show(["updates of the default", "regret a round, last block", "seconds"], long_run())

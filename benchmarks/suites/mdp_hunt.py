"""A hunt for small MDPs on which the default opsrl does worst against psrl, in 1e6 steps.

A random search is followed by a local one from the worst finds, which are then run again with new
seeds. In the ratio, psrl's regret counts as at least that of 30 steps at the full range of mean
rewards. No agent can do without that allowance: with no range given, a reward of 0 looks like a
rare large one until it has been tried some hundreds of times. A run is stuck if the second half of
it loses over 5% of the gap between the best and the worst mean reward, at each step. The last
row is not from this search, but is the worst problem that any search has found.

The second table has no range given. One path of unpaid steps ends in a sure reward, and another in
a gamble that is worth half as much again. A cell is the share of runs that are stuck at 1e6 steps.
"""

import itertools
from typing import NamedTuple

import numpy as np

import sortes
from benchmarks.harness import show
from benchmarks.tuning.mdp_problems import NOISES, UnknownRange
from sortes import envs

STEPS, ALLOWANCE, STUCK = 10**6, 30, 0.05
RANDOM_TRIES, LOCAL_TRIES, FINDS = 30, 15, 4
SEARCH_RUNS, FINAL_RUNS, FINAL_PSRL_RUNS = 4, 200, 20
CLIMBS, CLIMB_PROBS = [(1, 1), (2, 2), (4, 4), (4, 1), (8, 2)], (0.3, 0.1, 0.03)
CLIMB_LIFT, CLIMB_RUNS = 0.5, 100
KINDS = [(known, episodic) for known in (True, False) for episodic in (False, True)]


class Candidate(NamedTuple):
    logits: np.ndarray
    """(states, actions, states)"""
    log_means: np.ndarray
    noises: np.ndarray
    """The name of each pair's noise."""
    known_range: bool
    horizon: int | None

    @classmethod
    def draw(cls, rng, known_range, episodic):
        states, actions = rng.integers(1, 6), rng.integers(2, 4)
        logits = rng.normal(0, rng.uniform(1, 5), (states, actions, states))
        log_means = rng.normal(0, rng.uniform(0.2, 2), (states, actions))
        noises = rng.choice(["steady", rng.choice(list(NOISES))], (states, actions))
        return cls(logits, log_means, noises, known_range, 20 if episodic else None)

    def neighbour(self, rng):
        changes = rng.random(self.noises.shape) < 0.15
        return self._replace(
            logits=self.logits + rng.normal(0, 0.7, self.logits.shape),
            log_means=self.log_means + rng.normal(0, 0.25, self.log_means.shape),
            noises=np.where(changes, rng.choice(list(NOISES), changes.shape), self.noises),
        )

    def env(self):
        """Transitions rarer than 1 in 1,000 are left out, and the highest reward is 1."""
        probs = np.exp(self.logits - self.logits.max(axis=2, keepdims=True))
        probs[probs < 1e-3] = 0
        probs /= probs.sum(axis=2, keepdims=True)
        rows = [
            (s, a, to, probs[s, a, to] * prob, np.exp(self.log_means[s, a]) * multiple)
            for s, a, to in np.argwhere(probs)
            for multiple, prob in zip(*NOISES[self.noises[s, a]], strict=True)
        ]
        *columns, rewards = map(np.array, zip(*rows, strict=True))
        mdp = sortes.MDP.from_outcomes(*columns, rewards / rewards.max())
        return (envs.Tabular if self.known_range else UnknownRange)(mdp, horizon=self.horizon)


# A state that takes 6,000 steps to reach, and is no better than home.
REMOTE_STATE = Candidate(
    np.log(
        np.array(
            [[[29, 954, 17], [8, 982, 10]], [[0, 1, 0], [1, 99, 0]], [[2, 3, 995], [0, 35, 965]]]
        )
        + 1e-9
    ),
    np.log([[0.532, 0.218], [1.785, 0.004], [0.366, 1.412]]),
    np.array([["steady", "heavy"], ["steady", "steady"], ["steady", "rare"]]),
    known_range=True,
    horizon=None,
)


def regrets(env, agent, runs, seed):
    options = {"checkpoints": [STEPS // 2, STEPS], "workers": 1, "progress": False}
    return sortes.simulate(env, agent, STEPS, runs, seed, **options).regret


def ratio(env, ours, theirs):
    return ours[:, -1].mean() / max(theirs[:, -1].mean(), ALLOWANCE * np.ptp(env.mdp.rewards))


def score(candidate, seed):
    try:
        env = candidate.env()
        ours = regrets(env, "opsrl", SEARCH_RUNS, seed)
    except sortes.InputError:
        # The optimal gain depends on the state, so regret has no meaning.
        return 0.0
    # Episodic psrl plans for every episode, and is slow.
    return ratio(env, ours, regrets(env, "psrl", 1 if env.horizon else SEARCH_RUNS, seed))


def hunt(known_range, episodic, rng):
    """The worst candidate of one kind."""
    candidates = [Candidate.draw(rng, known_range, episodic) for _ in range(RANDOM_TRIES)]
    scores = [score(candidate, 0) for candidate in candidates]
    # A second look keeps the search from following mere bad luck.
    finds = [candidates[i] for i in np.argsort(scores)[-FINDS:]]
    worst, highest = max(((find, score(find, 1)) for find in finds), key=lambda pair: pair[1])
    for seed in range(2, 2 + LOCAL_TRIES):
        neighbour = worst.neighbour(rng)
        if (found := score(neighbour, seed)) > highest:
            found = min(found, score(neighbour, seed + LOCAL_TRIES))
        if found > highest:
            worst, highest = neighbour, found
    return worst


def rows():
    finds = (hunt(*kind, np.random.default_rng(number)) for number, kind in enumerate(KINDS))
    for worst in itertools.chain(finds, [REMOTE_STATE]):
        env = worst.env()
        ours = regrets(env, "opsrl", FINAL_RUNS, 1000)
        theirs = regrets(env, "psrl", FINAL_PSRL_RUNS, 1000)
        stuck = (np.diff(ours) > STUCK * np.ptp(env.mdp.rewards) * STEPS / 2).sum()
        yield [
            "known" if worst.known_range else "unknown",
            "episodic" if worst.horizon else "continuing",
            "{} x {}".format(*worst.noises.shape),
            ", ".join(sorted(set(worst.noises.ravel()))),
            *(figure(lost[:, -1]) for lost in (ours, theirs) for figure in (np.mean, np.max)),
            ratio(env, ours, theirs),
            int(stuck),
        ]


def climb(to_gamble, to_sure, prob, episodic):
    """Action 1 goes on along a path, and action 0 gives it up. In state 0 each takes its own."""
    end = to_gamble + to_sure - 1 if episodic else 0
    prize = (1 + CLIMB_LIFT) / prob * (1 if episodic else to_gamble / to_sure)
    gamble, sure = range(1, to_gamble), range(to_gamble, to_gamble + to_sure - 1)
    rows = [(end, action, end, 1.0, 0.0) for action in range(2 * episodic)]
    for first, path, payouts in (0, sure, {1.0: 1.0}), (1, gamble, {prize: prob, 0.0: 1 - prob}):
        pairs = [(0, first), *((state, 1) for state in path)]
        rows += [(*pair, state, 1.0, 0.0) for pair, state in zip(pairs, path, strict=False)]
        rows += [(*pairs[-1], end, p, reward) for reward, p in payouts.items()]
        rows += [(state, 0, end, 1.0, 0.0) for state in path]
    mdp = sortes.MDP.from_outcomes(*map(np.array, zip(*rows, strict=True)), 0)
    return UnknownRange(mdp, horizon=max(to_gamble, to_sure) if episodic else None)


def climb_rows():
    for episodic, (to_gamble, to_sure) in itertools.product((False, True), CLIMBS):
        gap = CLIMB_LIFT / (max(to_gamble, to_sure) if episodic else to_sure)
        row = ["episodic" if episodic else "continuing", to_gamble, to_sure]
        for prob in CLIMB_PROBS:
            lost = regrets(climb(to_gamble, to_sure, prob, episodic), "opsrl", CLIMB_RUNS, 1000)
            row.append(f"{(np.diff(lost) > 0.9 * gap * STEPS / 2).mean():.0%}")
        yield row


def main(data):
    header = ["range", "kind", "states x actions", "rewards", "mean regret", "worst run"]
    show([*header, "psrl's mean", "its worst run", "ratio", f"stuck of {FINAL_RUNS}"], rows())
    header = [f"{CLIMB_RUNS} runs", "steps to the gamble", "to the sure reward"]
    show([*header, *(f"it pays in {prob:.0%}" for prob in CLIMB_PROBS)], climb_rows())

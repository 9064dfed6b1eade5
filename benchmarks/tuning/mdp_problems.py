"""Random MDPs on which the default opsrl is tuned. None is a problem of `sortes.envs`.

A generator returns the columns of `MDP.from_outcomes`. `instance` then may shuffle the labels, add
noise to the rewards, hide their range, or cut the run into episodes.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import poisson

import sortes
from sortes import envs

# The multiples of its mean that a reward can be, and their probabilities.
NOISES = {
    "steady": ([1.0], [1.0]),
    "spread": ([0.0, 1.0, 2.0], [0.25, 0.5, 0.25]),
    "rare": ([0.0, 10.0], [0.9, 0.1]),
    "skewed": ([0.3, 1.0, 6.6], [0.8, 0.1, 0.1]),
    "heavy": ([0.4, 1.6, 6.4, 25.6], [0.84375, 0.125, 0.017578125, 0.013671875]),
}


@dataclass(frozen=True)
class UnknownRange(envs.Tabular):
    """An MDP whose agent is not told the range of its rewards."""

    def reward_range(self):
        return -math.inf, math.inf


def log_uniform(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def ladder(rng, size):
    """Climb with effort to a large reward, or slide down to a small one."""
    states = int(size * rng.uniform(0.25, 1)) + 3
    climb, lure = rng.uniform(0.25, 1), log_uniform(rng, 0.002, min(0.3, 2 / states))
    fall = min(climb * rng.uniform(0, 0.3), 1 - climb)
    drop = rng.choice([1, states])
    rows = []
    for s in range(states):
        top, below = float(s == states - 1), max(s - 1, 0)
        rows += [(s, 0, max(s - drop, 0), 1.0, lure * (s == 0))]
        moves = (min(s + 1, states - 1), climb), (below, fall), (s, 1 - climb - fall)
        rows += [(s, 1, to, max(p, 0.0), top) for to, p in moves]
    return rows


def maze(rng, size):
    """Walk round walls and pits to a goal. The walls are states that cannot be reached."""
    side = max(round(math.sqrt(size * rng.uniform(0.8, 2))), 3)
    slip, step_cost = rng.choice([0, rng.uniform(0, 0.4)]), rng.choice([0, 0.03])
    kind = rng.choice(3, (side, side), p=[0.8, 0.12, 0.08])
    kind[rng.integers(side)] = kind[:, 0] = kind[:, -1] = 0
    pit_cost, goal, rows = rng.choice([0, 1]), side * side - 1, []
    steps = (-1, 0), (0, 1), (1, 0), (0, -1)
    for y, x, action in np.ndindex(side, side, 4):
        for turn, p in (0, 1 - slip), (1, slip / 2), (-1, slip / 2):
            to = np.clip(np.add((y, x), steps[(action + turn) % 4]), 0, side - 1)
            to = (y, x) if kind[tuple(to)] == 1 else tuple(to)
            cell, pit = to[0] * side + to[1], kind[to] == 2
            reward = (cell == goal) - step_cost - pit * pit_cost
            rows.append((y * side + x, action, 0 if pit or cell == goal else cell, p, reward))
    return rows


def network(rng, size):
    """Random transitions, from certain to diffuse, and a ring that joins all the states."""
    states, actions = int(size * rng.uniform(0.1, 1)) + 2, rng.integers(2, 6)
    concentration, skew, rows = log_uniform(rng, 0.3, 30), log_uniform(rng, 1, 4), []
    for s, a in np.ndindex(states, actions):
        probs = rng.dirichlet(np.full(states, concentration / states))
        probs[(s + 1) % states] += 0.3 * (a == 0)
        probs, reward = probs * (probs > 0.005), rng.random() ** skew
        rows += [(s, a, to, probs[to] / probs.sum(), reward) for to in np.flatnonzero(probs)]
    return rows


def gamble(rng, size):
    """A small sure reward, against a better one that is paid seldom or lies behind a rare door."""
    states, odds = rng.integers(1, 4), log_uniform(rng, 0.02, 0.3)
    sure, door, rows = odds / rng.uniform(1.3, 3), rng.random() < 0.4, []
    for s in range(states):
        on = (s + 1) % states
        rows += [(s, 0, on, 1.0, sure), (s, 1, rng.choice([s, on]), 1 - odds, 0.0)]
        rows += [(s, 1, states, odds, 0.0) if door else (s, 1, on, odds, 1.0)]
    for a in range(2 * door):
        rows += [(states, a, 0, 0.5, 1.0 - a), (states, a, states, 0.5, 1.0 - a)]
    return rows


def courier(rng, size):
    """Fetch a parcel and deliver it. Loading or unloading in the wrong place is fined."""
    length, depots = max(size // 3, 4), 2
    slip, fine, rows = rng.choice([0, 0.2]), rng.uniform(2, 10), []
    sites = rng.choice(length, depots + 1, replace=False)
    # A state is where the parcel is (at a depot, aboard, or nowhere) and where the courier is.
    for parcel, x in np.ndindex(depots + 2, length):
        s, row = parcel * length + x, parcel * length
        for a, step in enumerate((-1, 1, -3, 3)):
            to = row + x + step if 0 <= x + step < length else s
            rows += [(s, a, to, 1 - slip, -1.0), (s, a, s, slip, -1.0)]
        loads = parcel < depots and x == sites[parcel]
        rows.append((s, 4, depots * length + x, 1.0, -1.0) if loads else (s, 4, s, 1.0, -fine))
        if parcel == depots and x == sites[-1]:
            rows += [(s, 5, to, 1 / (depots * length), 20.0) for to in range(depots * length)]
        else:
            rows.append((s, 5, s, 1.0, -fine))
    return rows


def reservoir(rng, size):
    """Release some of a level that random inflows raise, for a gain that flattens out."""
    states, actions = int(size * rng.uniform(0.4, 1.5)) + 4, rng.integers(3, 8)
    inflow, target = actions * rng.uniform(0.2, 0.6), states * rng.uniform(0, 0.7)
    probs, strain = poisson.pmf(np.arange(3 * actions), inflow), log_uniform(rng, 0.2, 3)
    probs, rows = probs * (probs > 1e-4), []
    for s, a in np.ndindex(states, actions):
        used = min(a, s)
        reward = math.sqrt(used / actions) - 0.3 * a / actions - strain * abs(s - target) / states
        for rain in np.flatnonzero(probs):
            rows.append((s, a, min(s - used + rain, states - 1), probs[rain] / probs.sum(), reward))
    return rows


def shop(rng, size):
    """Order in batches before a random demand, and pay for each order and for storage."""
    states, actions = int(size * rng.uniform(0.3, 1)) + 4, rng.integers(3, 10)
    batch, rows = max(states // (2 * actions), 1), []
    probs = rng.dirichlet(np.full(rng.integers(2, batch * actions + 1), 3.0))
    order_cost, holding = rng.uniform(0, 0.5) * probs.size, rng.uniform(0.02, 0.15)
    for s, a, demand in np.ndindex(states, actions, probs.size):
        shelf = min(s + a * batch, states - 1)
        sold = min(demand, shelf)
        reward = sold - 0.3 * a * batch - order_cost * (a > 0) - holding * shelf
        rows.append((s, a, shelf - sold, probs[demand], reward))
    return rows


def machine(rng, size):
    """Run a machine that wears, repair it a little, or renew it."""
    states, wear = int(size * rng.uniform(0.3, 1.5)) + 4, rng.uniform(0.1, 0.7)
    repair, renewal, power = rng.uniform(0.3, 1), rng.uniform(1, 5), rng.uniform(0.7, 2)
    rows = []
    for s in range(states):
        cost = (s / states) ** power
        rows += [(s, 0, min(s + 1, states - 1), wear, -cost), (s, 0, s, 1 - wear, -cost)]
        rows += [(s, 1, max(s - 2, 0), 0.7, -cost - repair), (s, 1, s, 0.3, -cost - repair)]
        rows += [(s, 2, 0, 1.0, -renewal)]
    return rows


def clinic(rng, size):
    """Many treatments, most of which differ little, until a patient recovers or does not."""
    states, actions, rows = size + 4, rng.integers(6, 14), []
    common, effect = rng.dirichlet(np.ones(states)), rng.normal(0, 0.4, actions)
    for s in range(states):
        usual, health = rng.dirichlet(3 * common + 1e-3), rng.uniform(0.4, 0.95)
        for a in range(actions):
            special = rng.random() < 0.25
            probs = rng.dirichlet(10 * usual + 1e-3) if special else usual
            leaves = min(0.1 * math.exp(effect[a] + special * rng.normal(0, 0.5)), 0.9)
            probs = (1 - leaves) * probs * (probs > 0.01) / probs[probs > 0.01].sum()
            rows += [(s, a, to, probs[to], 0.0) for to in np.flatnonzero(probs)]
            for to in range(4):
                rows += [(s, a, to, leaves * health / 4, 1.0)]
                rows += [(s, a, to, leaves * (1 - health) / 4, 0.0)]
    return rows


FAMILIES = {
    generator.__name__: generator
    for generator in (ladder, maze, network, gamble, courier, reservoir, shop, machine, clinic)
}


def with_noise(columns, noise):
    """Split each outcome into several, whose rewards have the same mean."""
    multiples, probs = map(np.array, NOISES[noise])
    state, action, next_state, prob, reward = (column[:, np.newaxis] for column in columns)
    split = state, action, next_state, prob * probs, reward * multiples
    return [column.ravel() for column in np.broadcast_arrays(*split)]


def shuffled(columns, rng):
    """Renumber the states, and the actions within each state. Also returns the first state."""
    state, action, next_state, prob, reward = columns
    states = rng.permutation(state.max() + 1)
    actions = rng.permuted(np.tile(np.arange(action.max() + 1), (states.size, 1)), axis=1)
    return [states[state], actions[state, action], states[next_state], prob, reward], states[0]


def instance(family, number, size=24):
    """A problem of roughly `size` states. In large ones the labels are natural."""
    rng = np.random.default_rng([number, size, *family.encode()])
    rows = FAMILIES[family](rng, size)
    columns, start = [np.array(column) for column in zip(*rows, strict=True)], 0
    small = size <= 50
    if small and rng.random() < 0.5:
        columns, start = shuffled(columns, rng)
    unit = columns[4].min() >= 0 and columns[4].max() <= 1
    noise = rng.choice(["steady", "bernoulli", "other"], p=[0.5, 0.35, 0.15])
    if noise == "bernoulli" and not unit:
        columns[4] = (columns[4] - columns[4].min()) / np.ptp(columns[4])
    if noise == "other" and small and family not in ("gamble", "clinic"):
        columns = with_noise(columns, rng.choice(list(NOISES)[1:]))
    mdp = sortes.MDP.from_outcomes(*columns, int(start))
    horizon = 2 * mdp.states + 5 if mdp.states <= 16 and rng.random() < 0.25 else None
    kind = UnknownRange if rng.random() < 0.25 else envs.Tabular
    return kind(mdp, noise="bernoulli" if noise == "bernoulli" else "none", horizon=horizon)

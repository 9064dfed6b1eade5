"""The lecture's optimistic posterior sampling in plain NumPy. It shares no code with Sortes."""

import numpy as np


def visits_of_a_run(transitions, rewards, steps, rng, rho=0.05):
    """Play from state 0 with known rewards. `transitions` is (S, A, S) and `rewards` is (S, A)."""
    S, A = rewards.shape  # noqa: N806
    psi, eta = int(np.ceil(S * np.log(S * A / rho))), np.sqrt(steps * S / A)
    counts, edges, state, t = np.zeros((S, A, S)), transitions.cumsum(axis=2), 0, 0
    while t < steps:
        policy = optimal_policy(extended_mdp(counts, psi, eta, rng), rewards, rng)
        left = np.maximum(counts.sum(axis=2), 1)
        while t < steps:
            pair = state, policy[state]
            state = min(edges[pair].searchsorted(rng.random()), S - 1)
            counts[pair][state] += 1
            left[pair] -= 1
            t += 1
            if left[pair] == 0:  # Its visits have doubled.
                break
    return counts.sum(axis=2)


def extended_mdp(counts, psi, eta, rng):
    """(S, A, ψ, S): ψ samples of each pair's next-state distribution."""
    S, A, _ = counts.shape  # noqa: N806
    gammas = rng.gamma(counts[:, :, None] + 1, size=(S, A, psi, S))
    dirichlet = gammas / gammas.sum(axis=3, keepdims=True)

    visits = counts.sum(axis=2)[:, :, None, None]
    n = np.maximum(visits, 1)
    p_hat = counts[:, :, None] / n
    delta = np.sqrt(3 * p_hat * np.log(4 * S) / n) + 3 * np.log(4 * S) / n
    lower = p_hat - np.minimum(p_hat, delta)
    z = np.eye(S)[rng.integers(S, size=(S, A, psi))]
    simple = lower + (1 - lower.sum(axis=3, keepdims=True)) * z
    return np.where(visits < eta, simple, dirichlet)


def optimal_policy(samples, rewards, rng):
    """Relative value iteration on the lazy chain, which has the same optimal policies."""
    bias = np.zeros(len(rewards))
    for _ in range(2000):
        q = rewards[:, :, None] + samples @ bias
        change = q.max(axis=(1, 2)) - bias
        if np.ptp(change) < 1e-9:
            break
        bias += (change - change[0]) / 2
    return (q.max(axis=2) + 1e-7 * rng.random(rewards.shape)).argmax(axis=1)

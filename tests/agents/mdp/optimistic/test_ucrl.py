import numpy as np
import pytest
from scipy import optimize, stats

import sortes
from sortes import agents, envs
from sortes.agents.mdp.optimistic.confidence_bounds import mean_bound, prob_bound
from sortes.numerics.random.rng import Rng
from tests.agents.mdp.histories import (
    ACTIONS,
    STATES,
    history,
    mean_and_error,
    problem,
    tallied,
    taught,
)


def planned(agent, walk):
    learner = taught(agent.start(problem()), walk)
    learner.start_epoch(Rng.from_seed(0))
    return learner


def best_in_ball(centre, radius, values):
    """By a linear program over the distribution and its distance from the centre."""
    eye, zeros, ones = np.eye(STATES), np.zeros(STATES), np.ones(STATES)
    below = np.block([[eye, -eye], [-eye, -eye], [zeros, ones]])
    limits = np.r_[centre, -centre, radius]
    return -optimize.linprog(np.r_[-values, zeros], below, limits, [np.r_[ones, zeros]], [1]).fun


def ucrl2_backup(walk, values, width):
    counts, totals = tallied(walk)
    time, scores = len(walk) + 1, np.zeros((STATES, ACTIONS))
    for pair in np.ndindex(STATES, ACTIONS):
        n = max(counts[pair].sum(), 1)
        on_reward = width * np.sqrt(7 * np.log(2 * STATES * ACTIONS * time / 0.05) / (2 * n))
        radius = width * np.sqrt(14 * STATES * np.log(2 * ACTIONS * time / 0.05) / n)
        next_value = best_in_ball(counts[pair] / n, radius, values)
        scores[pair] = min(totals[pair] / n + on_reward, 1) + next_value
    return scores


@pytest.mark.parametrize("seed", range(3))
def test_ucrl2_solves_the_optimistic_bellman_equation(seed):
    walk = history(3000, seed, concentration=1)
    learner = planned(agents.UCRL2(width=0.2), walk)
    scores = ucrl2_backup(walk, learner.policy.values, 0.2)
    assert np.ptp(scores.max(axis=1) - learner.policy.values) < 1 / np.sqrt(len(walk))
    learner.policy.order.sort(learner.counts, learner.policy.values)
    learner.policy.back_up(learner.counts, learner.plausible)
    assert learner.policy.q_values == pytest.approx(scores)


def test_ucrl2_has_the_reference_regret():
    result = sortes.simulate(envs.RiverSwim(), "ucrl2", steps=10**4, runs=40, workers=1)
    mean, error = mean_and_error(result.realized_regret[:, -1])
    assert abs(mean - 4257) < 3 * np.hypot(error, 4)


def test_scal_solves_the_cut_equation():
    walk = history(3000, concentration=1)
    assert np.ptp(planned(agents.UCRL2(width=0.2), walk).policy.values) > 0.1
    values = planned(agents.SCAL(width=0.2, span=0.05), walk).policy.values
    backup = ucrl2_backup(walk, values, 0.2).max(axis=1)
    assert np.ptp(np.minimum(backup, backup.min() + 0.05) - values) < 1 / np.sqrt(len(walk))
    assert np.ptp(values) <= 0.05 + 1e-12


def test_scal_stops_chasing_a_state_that_cannot_be_reached():
    transitions = np.zeros((2, 2, 2))
    transitions[:, :, 0] = 1
    env = envs.Tabular(sortes.MDP(transitions, [[0.5, 0.2], [0, 0]]))
    study = sortes.compare(env, ["ucrl2", "scal:span=1"], steps=10**6, runs=5, workers=1)
    assert study["scal:span=1"].regret[:, -1].max() < study["ucrl2"].regret[:, -1].min() / 5


def plain_prob_bound(share, side, n, delta):
    level = 1.12 * np.log(np.log(1.12 * n) * np.log(1.12**2 * n) / np.log(1.12) ** 2 / delta) / n
    beta = (1 + 1 / n) * np.log(2 * np.sqrt(n + 1) / delta) / n

    def slack(q):
        exact = q == 0.5 or (side > 0 and q > 0.5)
        proxy = q * (1 - q) if exact else (0.5 - q) / np.log(1 / q - 1)
        width = min(np.sqrt(2 * q * (1 - q) * level) + level / 3, np.sqrt(2 * proxy * beta))
        return width - abs(q - share)

    near, far = np.clip([share, side], 1e-15, 1 - 1e-15)
    return max(side, 0) if slack(far) >= 0 else optimize.brentq(slack, near, far, xtol=1e-18)


@pytest.mark.parametrize("n", [1, 30, 10**4, 10**10])
@pytest.mark.parametrize("share", [0, 0.01, 0.4, 0.9, 1])
@pytest.mark.parametrize("side", [-1, 1])
def test_ucrl3_bounds_match_a_root_finder(share, side, n):
    gap = plain_prob_bound(share, side, n, 1e-3) - share
    assert prob_bound(share, side, n, 1e-3) - share == pytest.approx(gap, rel=1e-3, abs=1e-14)


@pytest.mark.parametrize("prob", [0.02, 0.5, 0.95])
def test_ucrl3_bounds_cover(prob):
    n, delta = 200, 0.01
    shares, pmf = np.arange(n + 1) / n, stats.binom.pmf(np.arange(n + 1), n, prob)
    assert pmf @ [prob_bound(s, 1, n, delta) < prob for s in shares] < delta
    assert pmf @ [prob_bound(s, -1, n, delta) > prob for s in shares] < delta
    assert pmf @ [mean_bound(s, s * (1 - s), n, delta) < prob for s in shares] < delta


def best_in_box(lows, highs, values, chosen):
    bounds = np.column_stack([lows, highs]) * chosen[:, None]
    return -optimize.linprog(-values, [np.ones(STATES)], [1], bounds=bounds).fun


@pytest.mark.parametrize(("seed", "steps"), [(0, 60), (1, 400), (2, 3000), (3, 10_000)])
def test_ucrl3_selects_supports_as_the_paper_does(seed, steps):
    walk = history(steps, seed, concentration=0.15)
    learner = planned(agents.UCRL3(), walk)
    values = np.random.default_rng(seed).random(STATES)
    values -= values.min()
    learner.policy.order.sort(learner.counts, values)
    counts, delta = tallied(walk)[0].reshape(-1, STATES), 0.05 / (10 * (3 + 3 * STATES))
    for pair in np.flatnonzero(counts.sum(axis=1)):
        n, support = counts[pair].sum(), counts[pair] > 0
        box = [[plain_prob_bound(m / n, side, n, delta) for m in counts[pair]] for side in (-1, 1)]
        kappa = 10 * values.max() * support.sum() / counts.sum(axis=1).max() ** (2 / 3)
        for state in np.argsort(-values):
            support[state] = True
            inside = best_in_box(*box, values, support)
            if best_in_box(*box, values, ~support) <= min(kappa, inside):
                break
        found = learner.plausible.max_next_value(learner.counts, pair, learner.policy.order)
        assert found == pytest.approx(inside, abs=1e-4)


def test_osp_stitches_each_policys_longest_path():
    walk = history(300)
    learner, rng = agents.OSP(mixing_time=2).start(problem()), Rng.from_seed(0)
    for step in walk:
        learner.act(step[0], rng)
        learner.update(*step, rng)
    learner.choose_policy(0, rng)
    assert len({tuple(policy) for policy in learner.policies}) == ACTIONS**STATES
    for policy, score in zip(learner.policies, learner.upper_bounds, strict=True):
        unused, state, rewards = list(walk), 0, []
        while step := next((s for s in unused if s[:2] == (state, policy[state])), None):
            unused.remove(step)
            rewards.append(step[2])
            state = step[3]
        bonus = np.sqrt(8 * 2 * np.log(16 * 301 * 1000 / 0.05) / len(rewards))
        assert score == pytest.approx(np.mean(rewards) + bonus)


@pytest.mark.parametrize("bonus", ["hoeffding", "bernstein"])
def test_ucbvi_matches_plain_backward_induction(bonus):
    horizon, width, walk = 3, 0.004, history(240)
    learner = taught(agents.UCBVI(bonus, width=width).start(problem(horizon=horizon)), walk)
    level = np.log(5 * STATES * ACTIONS * 1000 / 0.05)
    scores = np.full((horizon, STATES, ACTIONS), float(horizon))
    for end in range(horizon, len(walk) + 1, horizon):
        counts, totals = tallied(walk[:end])
        n = np.maximum(counts.sum(axis=2), 1)
        p_hat, values = counts / n[..., None], np.zeros(STATES)
        for stage in reversed(range(horizon)):
            variance = np.maximum(p_hat @ values**2 - (p_hat @ values) ** 2, 0)
            bernstein = np.sqrt(8 * level * variance / n) + 14 * horizon * level / (3 * n)
            # So early, the term that counts arrivals is still at its cap.
            bernstein += np.sqrt(8 * horizon**2 / n)
            extra = bernstein if bonus == "bernstein" else 7 * horizon * level / np.sqrt(n)
            fresh = totals / n + p_hat @ values + width * (extra + np.sqrt(level / (2 * n)))
            scores[stage] = np.minimum(scores[stage], np.where(counts.any(axis=2), fresh, np.inf))
            values = scores[stage].max(axis=1)
    assert scores.min() < 1
    assert learner.q_values == pytest.approx(scores)

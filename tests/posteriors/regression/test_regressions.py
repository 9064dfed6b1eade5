"""The linear, logistic and kernel posteriors against their closed forms."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import sortes
from sortes.posteriors.regression import logistic


def trained(agent, contexts, rewards):
    """A one-armed bandit's engine, which runs the posterior compiled."""
    bandit = sortes.ContextualBandit(1, agent=agent)
    bandit.update_many(np.zeros(len(rewards), int), rewards, contexts)
    return bandit._model.engine


def test_the_textbook_posterior_is_ridge_regression():
    random = np.random.default_rng(0)
    contexts, rewards = random.normal(2, 3, (333, 11)), random.normal(size=333)
    queries = random.normal(size=(5, 11))
    means, sds = trained("linear-thompson:noise=1", contexts, rewards).predict(queries)
    covariance = np.linalg.inv(np.eye(11) + contexts.T @ contexts)
    assert np.allclose(means[:, 0], queries @ covariance @ contexts.T @ rewards)
    assert np.allclose(sds[:, 0] ** 2, np.sum(queries @ covariance * queries, axis=1))


def test_the_learned_posterior_nears_least_squares_in_any_units():
    random = np.random.default_rng(1)
    plain = random.normal(size=(3000, 4))
    rewards = 2000 + plain @ [30, -20, 10, 25] + 15 * random.normal(size=3000)
    contexts = plain * [1e-6, 1, 1e6, 60] + [0, 0, 0, 1.7e9]
    engine = trained("linear-thompson", contexts, rewards)
    means, sds = engine.predict(contexts[:20])
    to_reward = np.vectorize(engine.state.to_reward)
    design = np.column_stack([np.ones(3000), plain])
    slopes, (squares,), *_ = np.linalg.lstsq(design, rewards)
    leverage = np.sum(design[:20] @ np.linalg.inv(design.T @ design) * design[:20], axis=1)
    errors = np.sqrt(squares / 2995 * leverage)
    assert np.all(np.abs(to_reward(means[:, 0]) - design[:20] @ slopes) < 0.1 * errors)
    assert np.allclose(to_reward(means + sds) - to_reward(means), errors[:, None], rtol=0.03)


def test_rounding_does_not_build_up_with_collinear_features_and_no_noise():
    random = np.random.default_rng(2)
    plain = random.normal(size=(1_000_000, 2))
    contexts = np.column_stack([plain, plain.sum(axis=1), plain[:, 0] > 0, plain[:, 0] <= 0])
    engine = trained("linear-thompson", contexts, plain @ [1, 2])
    means, sds = engine.predict(contexts[:50])
    assert np.allclose(
        np.vectorize(engine.state.to_reward)(means[:, 0]), plain[:50] @ [1, 2], atol=1e-4
    )
    assert np.all((sds > 0) & (sds < 1e-4))


@pytest.mark.parametrize(("mean", "sd", "success"), [(0, 1, 1), (-2, 0.5, 1), (1, 2, 0)])
def test_a_click_moves_the_log_odds_as_bayes_rule_does(mean, sd, success):
    def moment(power):
        def density(x):
            return x**power * stats.norm.pdf(x, mean, sd) * special.expit(x if success else -x)

        return integrate.quad(density, mean - 10 * sd, mean + 10 * sd)[0]

    _, value, weight = logistic.as_observation(success, mean, sd)
    variance = 1 / (1 / sd**2 + weight)
    exact_mean = moment(1) / moment(0)
    assert variance * (mean / sd**2 + weight * value) == pytest.approx(exact_mean, abs=0.05 * sd)
    assert variance == pytest.approx(moment(2) / moment(0) - exact_mean**2, rel=0.1)


def test_the_logistic_posterior_nears_maximum_likelihood():
    random = np.random.default_rng(3)
    design = np.column_stack([np.ones(20_000), random.normal(size=(20_000, 3))])
    clicks = random.random(20_000) < special.expit(design @ [-2, 1, -0.5, 0])

    def loss(slopes):
        return np.mean(np.logaddexp(0, design @ slopes) - clicks * (design @ slopes))

    slopes = optimize.minimize(loss, np.zeros(4), tol=1e-9).x
    probs = special.expit(design @ slopes)
    covariance = np.linalg.inv(design.T * (probs * (1 - probs)) @ design)
    errors = np.sqrt(np.sum(design[:20] @ covariance * design[:20], axis=1))
    means, sds = trained("logistic-thompson", design[:, 1:], clicks).predict(design[:20, 1:].copy())
    assert np.all(np.abs(means[:, 0] - design[:20] @ slopes) < errors)
    assert np.allclose(sds[:, 0], errors, rtol=0.1)


def test_the_kernel_posterior_is_the_gaussian_process_of_its_learned_prior():
    random = np.random.default_rng(4)
    contexts, queries = random.normal(size=(150, 3)), random.normal(size=(6, 3))
    rewards = np.sin(2 * contexts[:, 0]) + 0.1 * random.normal(size=150)
    engine = trained("kernel-thompson", contexts, rewards)
    posterior = engine.state.model.posterior
    warping, (constant, *amplitudes, noise) = posterior.warping, posterior.kernel.amplitudes

    def covariance(*pair):
        a, b = (
            np.arcsinh((x - warping.centres[1:]) * warping.bends[1:])
            * (warping.factors * warping.relevance)[1:]
            for x in pair
        )
        distances = np.sum((a[:, None] - b) ** 2, axis=2)
        widest = (1 + distances * posterior.kernel.tuned.widest_rate / 16) ** -16
        return constant + sum(s * widest ** (4**i) for i, s in enumerate(amplitudes))

    level = posterior.kernel.level[0]
    scores = (rewards - posterior.standardizer.centres[0]) * posterior.standardizer.factors[
        0
    ] - level
    cross = covariance(queries, contexts)
    weights = cross @ np.linalg.inv(covariance(contexts, contexts) + noise * np.eye(150))
    means, sds = engine.predict(queries)
    assert np.allclose(means[:, 0], level + weights @ scores, atol=1e-4)
    variances = constant + sum(amplitudes) - np.sum(weights * cross, axis=1)
    assert np.allclose(sds[:, 0] ** 2, variances, rtol=1e-3)
    assert warping.relevance[1] > 1.5 * warping.relevance[2:].max()


def test_a_full_kernel_memory_loses_no_reward_and_keeps_learning():
    random = np.random.default_rng(5)
    contexts = random.uniform(-2, 2, (20_000, 1))
    rewards = np.sin(2 * contexts[:, 0]) + random.normal(size=20_000)
    engine = trained("kernel-thompson:memory=32", contexts, rewards)
    points = engine.state.model.posterior.points
    assert points.weights.shape == (1, 32)
    assert points.weights.sum() == 20_000
    assert points.weights[0] @ points.means[0, :, 0] == pytest.approx(rewards.sum())
    queries = np.linspace(-1.8, 1.8, 30)[:, None]
    fitted = np.vectorize(engine.state.to_reward)(engine.predict(queries)[0])
    # Any 32 rounds alone would leave an error of about 0.4.
    assert np.sqrt(np.mean((fitted - np.sin(2 * queries)) ** 2)) < 0.05


@pytest.mark.parametrize("agent", ["linear-thompson", "linucb", "kernel-thompson:half_life=20"])
@pytest.mark.parametrize("rounds", [3, 400])
def test_the_cheap_bound_on_the_sd_holds(agent, rounds):
    """A choice passes over arms on the strength of it."""
    random = np.random.default_rng(6)
    contexts = random.normal(size=(rounds, 3))
    posterior = trained(agent, contexts, np.sin(contexts[:, 0])).state.model.posterior
    for row in (*contexts[-3:], *random.normal(size=(10, 3)) * 2):
        posterior.set_input(row)
        posterior.mean(0)
        assert posterior.sd_bound(0) * (1 + 1e-9) >= posterior.sd(0)

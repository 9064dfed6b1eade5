import numpy as np
import pytest

import sortes
from sortes import InputError, envs
from sortes.interfaces.contextual import ContextualProblem


def regrets(env, agent, steps, runs):
    return sortes.simulate(env, agent, steps=steps, runs=runs, workers=1).regret[:, -1]


def plain_linear_thompson(shared, steps, runs, arms=3, features=4):
    """Agrawal and Goyal's algorithm on `envs.Linear`, all runs side by side."""
    random, run = np.random.default_rng(0), np.arange(runs)
    models, rows = (1, arms) if shared else (arms, 1)
    truth = random.normal(size=(runs, models, features)) / np.sqrt(features)
    grams, sums = np.tile(np.eye(features), (runs, models, 1, 1)), np.zeros_like(truth)
    regret = np.zeros(runs)
    for _ in range(steps):
        x, covariances = random.normal(size=(runs, rows, features)), np.linalg.inv(grams)
        noise = np.linalg.cholesky(covariances) @ random.normal(size=(*truth.shape, 1))
        drawn = (covariances @ sums[..., None] + noise)[..., 0]
        arm, means = np.sum(drawn * x, axis=2).argmax(axis=1), np.sum(truth * x, axis=2)
        regret += means.max(axis=1) - means[run, arm]
        seen = x[run, arm % rows]
        grams[run, arm % models] += seen[:, :, None] * seen[:, None]
        sums[run, arm % models] += (means[run, arm] + random.normal(size=runs))[:, None] * seen
    return regret


@pytest.mark.parametrize("shared", [False, True])
def test_textbook_linear_thompson_loses_what_a_plain_loop_does(shared):
    plain = plain_linear_thompson(shared, steps=100, runs=1500)
    ours = regrets(envs.Linear(3, 4, shared), "linear-thompson:noise=1", steps=100, runs=1500)
    assert abs(ours.mean() - plain.mean()) < 4 * np.sqrt((ours.var() + plain.var()) / 1500)


@pytest.mark.parametrize(
    ("env", "specialist"),
    [
        (envs.Linear(5, 8), "linear-thompson"),
        (envs.Linear(12, 8, shared=True), "linear-thompson"),
        (envs.Logistic(5, 8), "logistic-thompson"),
    ],
)
def test_the_default_keeps_up_with_the_agent_that_knows_the_model(env, specialist):
    default, special = (regrets(env, agent, 1500, 12).mean() for agent in ("thompson", specialist))
    assert default < 1.1 * special


def test_wild_values_in_a_table_cost_the_default_little():
    features = np.random.default_rng(0).random((1500, 2))
    labels = features[:, 0] > 0.5
    features[::150, 0] = 1e9
    assert regrets(envs.Labelled(features, labels), "thompson", 1500, 9).mean() < 300


def test_logistic_thompson_refuses_real_rewards():
    with pytest.raises(InputError, match=r"rewards in \[0, 1\]"):
        regrets(envs.Linear(), "logistic-thompson", 10, 1)


def test_the_prior_of_textbook_linear_thompson_can_be_scaled():
    random = np.random.default_rng(0)
    contexts, rewards = random.normal(size=(6, 3)), random.normal(size=6)
    problem = ContextualProblem(arms=1, features=3)
    state = sortes.agents.LinearThompson(noise=0.5, prior_sd=3).start(problem)
    for x, reward in zip(contexts, rewards, strict=True):
        state.update(0, reward, x[None], None)
    means, sds = np.zeros((2, 1))
    state.predict(contexts[:1], means, sds)
    covariance = np.linalg.inv(np.eye(3) / 3**2 + contexts.T @ contexts / 0.5**2)
    assert means[0] == pytest.approx(contexts[0] @ covariance @ contexts.T @ rewards / 0.5**2)
    assert state.v * sds[0] == pytest.approx(np.sqrt(contexts[0] @ covariance @ contexts[0]))
    with pytest.raises(InputError, match="prior_sd needs noise"):
        sortes.agents.LinearThompson(prior_sd=3)

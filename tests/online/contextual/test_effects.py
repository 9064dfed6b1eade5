"""Categories with more levels than get columns."""

import json
import logging

import numpy as np
import pytest
from scipy import stats

from sortes import ContextualBandit
from sortes.online.contextual.effects import table
from sortes.online.contextual.effects.levels import LevelEffects


def learn(model, arm, levels, residual, time):
    count = model.stage(levels, learn=True)
    model.record(levels, model.posterior.learn(count, time, arm, residual), time)


def test_an_effect_has_the_conjugate_posterior():
    model, level = LevelEffects([(), (), ()], None), ("user", "u", 2.0)
    arms, residuals = [1, 1, 0, 1], [0.0, 1.0, 3.0, 2.0]
    for time, (arm, residual) in enumerate(zip(arms, residuals, strict=True)):
        learn(model, arm, [level], residual, time)
    sums = model.of_contexts.sums
    sums.ratios[0] = 0.7, 0.2
    design = 2 * np.eye(3)[arms]
    covariance = np.linalg.inv(np.linalg.inv(0.7 + 0.2 * np.eye(3)) + design.T @ design)
    expected = np.transpose([covariance @ design.T @ residuals, covariance.diagonal()])
    found = [sums.effect(0, arm, 1.0, sums.main_effect(0, 1.0)) for arm in range(3)]
    assert np.allclose(found, expected)


def fitted_ratios(seed, users, rounds, main_sd, interaction_sd):
    model, random = LevelEffects([(), ()], None), np.random.default_rng(seed)
    truth = random.normal(0, main_sd, (users, 1)) + random.normal(0, interaction_sd, (users, 2))
    for time, (user, arm) in enumerate(random.integers([users, 2], size=(rounds, 2)).tolist()):
        learn(model, arm, [("user", str(user), 1.0)], truth[user, arm] + random.normal(), time)
    return model.to_dict()["of_contexts"]["ratios"][0]


@pytest.mark.parametrize("sds", [(0, 0), (0, 0.7), (1, 0)])
def test_the_sizes_of_the_effects_are_learned(sds):
    ratios = fitted_ratios(0, 600, 18_000, *sds)
    assert ratios == pytest.approx(np.square(sds), rel=0.25, abs=0.02)


def test_an_id_that_tells_nothing_gets_no_effects_from_the_start():
    assert np.median([fitted_ratios(seed, 1000, 1500, 0, 0) for seed in range(5)]) < 0.001


def test_users_who_like_every_arm_more_do_not_hide_the_best_one():
    bandit, random = ContextualBandit(3, seed=0), np.random.default_rng(0)
    spending, chosen = random.normal(0, 3, 300), []
    for users in random.integers(300, size=(80, 100)):
        contexts = {"user": users.astype(str), "hour": random.random(100)}
        chosen.append(arms := np.array(bandit.choose_many(contexts)))
        bandit.update_many(arms, spending[users] + random.normal(0.5 * (arms == 2)), contexts)
    assert np.mean(np.array(chosen[40:]) == 2) > 0.8


def test_an_absurd_reward_does_not_settle_a_level_for_good(shop):
    shop, x = ContextualBandit.from_dict(shop.to_dict(), seed=0), {"user": "599", "hour": 0.5}
    shop.update(0, 1e6, x)
    shop.update_many([0, 2] * 30, [0, 1] * 30, [x] * 60)
    assert shop.allocation(x)[0] < 0.05


@pytest.fixture(scope="module")
def shop():
    """Each of 600 users has a favourite of three arms."""
    bandit, random = ContextualBandit(3, seed=0), np.random.default_rng(0)
    for users in random.integers(600, size=(150, 100)):
        contexts = {"user": users.astype(str), "hour": random.random(100)}
        arms = np.array(bandit.choose_many(contexts))
        bandit.update_many(arms, (arms == users % 3) + random.normal(0, 0.3, 100), contexts)
    return bandit


def test_every_level_is_learned_and_the_saved_form_stays_small(shop):
    users = np.arange(600)
    allocation = shop.allocation_many({"user": users.astype(str), "hour": np.full(600, 0.5)})
    assert allocation[users, users % 3].mean() > 0.9
    assert len(json.dumps(shop.to_dict())) < 500_000
    assert sum(row.split for row in shop.report().arms) == pytest.approx(1)
    assert max(row.p_best for row in shop.report().arms) < 0.5


def test_choices_follow_the_allocation_where_effects_apply(shop):
    shop = ContextualBandit.from_dict(shop.to_dict(), seed=0)
    x = {"user": "new", "hour": 0.5}
    shop.update_many([0, 1], [0.8, 0.9], [x, x])
    allocation = shop.allocation(x)
    assert max(allocation.values()) < 0.95
    for chosen in (shop.choose_many([x] * 4000), [shop.choose(x) for _ in range(2000)]):
        for arm, share in allocation.items():
            assert stats.binomtest(chosen.count(arm), len(chosen), share).pvalue > 1e-4
    assert set(shop.choose_many([x] * 50, [2])) == {2}


def test_the_ids_of_many_arms_are_all_told_apart():
    arms = {i: {"id": f"item {i}", "price": i % 7} for i in range(300)}
    bandit, random = ContextualBandit(arms, seed=0), np.random.default_rng(0)
    bandit.add_arm(300, {"id": "item 300", "price": 3})
    bandit.remove_arm(5)
    played = random.choice(bandit.arms, 3000)
    bandit.update_many(played, 2 * (played == 290) + random.normal(0, 0.3, 3000), [None] * 3000)
    assert ContextualBandit.from_dict(bandit.to_dict()).allocation()[290] > 0.8


def test_effects_are_forgotten_with_the_rest():
    model, level = LevelEffects([()], 10), ("user", "u", 1.0)
    learn(model, 0, [level], 1.0, 5)
    learn(model, 0, [level], 1.0, 25)
    assert model.of_contexts.sums.weights[0, 0] == pytest.approx(1.25)


def test_a_full_table_says_so_once(monkeypatch, caplog):
    monkeypatch.setattr(table, "MAX_EFFECTS", 4)
    model = LevelEffects([(), ()], None)
    with caplog.at_level(logging.WARNING):
        for user in range(9):
            learn(model, 0, [("user", str(user), 1.0)], 1.0, user)
    assert len(caplog.records) == 1 and "'user'" in caplog.text

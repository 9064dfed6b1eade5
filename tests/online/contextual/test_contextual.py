import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sortes
from sortes import ContextualBandit, InputError
from sortes.interfaces import contextual

LINEAR = "linear-thompson"
EXTREMES = 1e-300, 1e29, 1e149, 1e299, -1e299
PRODUCTS = {"A": {"price": 5.0}, "B": {"price": 9.0}, "C": {"price": 20.0}}


def visitor(random):
    return {"age": random.normal(40, 12), "city": ["Lyon", "Oslo", "Lima"][random.integers(3)]}


def trained(agent=LINEAR, arms="ABC", rounds=60, **options):
    random = np.random.default_rng(0)
    bandit = ContextualBandit(
        arms if arms is PRODUCTS else list(arms), agent=agent, seed=0, **options
    )
    for _ in range(rounds):
        x, arm = visitor(random), "ABC"[random.integers(3)]
        bandit.update(arm, random.random() < (0.6 if (arm == "A") == (x["age"] > 40) else 0.4), x)
    return bandit


def play(bandit, contexts, means, noise=0.0, seed=0):
    """Each round's regret, for arms named 0, 1 and so on."""
    random, regrets = np.random.default_rng(seed), []
    for x, mean in zip(contexts, means, strict=True):
        arm = bandit.choose(x)
        bandit.update(arm, mean[arm] + noise * random.normal(), x)
        regrets.append(max(mean) - mean[arm])
    return np.array(regrets)


X = {"age": 41.0, "city": "Oslo"}


@pytest.mark.parametrize("arms", ["ABC", PRODUCTS], ids=["apart", "shared"])
@pytest.mark.parametrize("agent", ["thompson", LINEAR, "logistic-thompson", "kernel-thompson"])
def test_choices_follow_the_allocation(agent, arms):
    bandit, draws = trained(agent, arms), 20_000
    shares = bandit.allocation_many([{"age": age, "city": "Oslo"} for age in range(10, 70)])
    x = {"age": 10 + int(shares.max(axis=1).argmin()), "city": "Oslo"}
    expected = np.array(list(bandit.allocation(x).values()))
    assert np.allclose(expected, shares[x["age"] - 10]) and expected.max() < 0.9
    # Arms that share a model have their allocation from 2,048 fixed draws.
    variance = expected * (1 - expected) * (1 / draws + (arms is PRODUCTS) / 1024)
    for chosen in (bandit.choose_many([x] * draws), [bandit.choose(x) for _ in range(draws)]):
        found = np.array([chosen.count(arm) for arm in "ABC"]) / draws
        assert np.all(np.abs(found - expected) < 4 * np.sqrt(variance) + 3 / draws)


def test_the_textbook_allocation_has_its_closed_form():
    bandit = ContextualBandit(2, agent="linear-thompson:noise=0.5")
    bandit.update(0, 1, [2.0])
    # Slopes are N(2/5, 0.25/5) and N(0, 0.25).
    assert bandit.allocation([3.0])[0] == pytest.approx(stats.norm.cdf(0.4 / np.sqrt(0.3)))


def test_linucb_plays_as_a_plain_loop_does():
    random = np.random.default_rng(1)
    bandit = ContextualBandit(4, agent="linucb:alpha=0.7", seed=0)
    grams, sums = np.tile(np.eye(6), (4, 1, 1)), np.zeros((4, 6))
    for x in random.normal(size=(400, 6)):
        solved = np.linalg.solve(grams, x)
        bounds = np.sum(solved * sums, axis=1) + 0.7 * np.sqrt(solved @ x)
        arm, reward = bandit.choose(x), x[0] + random.normal()
        assert bounds[arm] == pytest.approx(bounds.max())
        assert bandit.allocation(x)[arm] > 0
        bandit.update(arm, reward, x)
        grams[arm] += np.outer(x, x)
        sums[arm] += reward * x


@pytest.mark.parametrize("agent", ["thompson", "linucb"])
@pytest.mark.parametrize("arms", [list("ABC"), dict.fromkeys("ABC", (1.0,))])
def test_fresh_arms_share_equally_among_the_eligible(agent, arms):
    bandit = ContextualBandit(arms, agent=agent, seed=0)
    assert bandit.allocation(X, ["A", "B"]) == pytest.approx({"A": 0.5, "B": 0.5, "C": 0})
    chosen = bandit.choose_many([X] * 1000, ["A", "B"])
    assert set(chosen) == {"A", "B"} and abs(chosen.count("A") - 500) < 64


def test_the_worst_arm_is_chosen_when_it_alone_is_eligible():
    bandit, x = trained(rounds=2000), {"age": 80, "city": "Oslo"}
    assert bandit.allocation(x)["B"] < 1e-3
    assert bandit.allocation(x, ["B"])["B"] == pytest.approx(1)
    assert {bandit.choose(x, ["B"]), *bandit.choose_many([x] * 20, ["B"])} == {"B"}


def test_every_shape_of_context_gives_the_same_law():
    bandit = trained()
    rows = {"city": ["Oslo", "Lima"], "age": [41, 23]}
    expected = bandit.allocation_many([X, {"age": 23, "city": "Lima"}])
    categorical = pd.DataFrame(rows).astype({"city": "category"})
    for batch in (rows, pd.DataFrame(rows), categorical, pl.DataFrame(rows)):
        assert np.allclose(bandit.allocation_many(batch), expected)
    for x in (pd.DataFrame(rows).iloc[0], pd.DataFrame(rows)[:1], pl.DataFrame(rows)[0]):
        assert np.allclose(list(bandit.allocation(x).values()), expected[0])


def test_arrays_of_any_layout_and_lists_agree():
    random = np.random.default_rng(2)
    bandit, contexts = ContextualBandit(3, agent=LINEAR), random.integers(9, size=(40, 4))
    bandit.update_many(random.integers(3, size=40), random.random(40), contexts)
    expected = bandit.allocation_many(contexts.tolist())
    columns = np.asfortranarray(contexts, np.float32)
    assert np.allclose(bandit.allocation_many(columns), expected)
    for x in (columns[0], tuple(contexts[0]), dict(enumerate(contexts[0]))):
        assert np.allclose(list(bandit.allocation(x).values()), expected[0])


def test_a_batch_of_updates_equals_the_updates_in_turn():
    random = np.random.default_rng(3)
    log = random.integers(3, size=300), random.random(300), [visitor(random) for _ in range(300)]
    one, many = ContextualBandit(3), ContextualBandit(3)
    for row in zip(*log, strict=True):
        one.update(*row)
    many.update_many(*log)
    assert np.allclose(one.allocation_many(log[2]), many.allocation_many(log[2]), atol=1e-6)


@pytest.mark.parametrize("kind", ["clicks", "revenue"])
def test_units_change_nothing(kind):
    random = np.random.default_rng(4)
    arms, contexts = random.integers(3, size=400), random.normal(size=(400, 3))
    rewards = contexts[np.arange(400), arms] + random.normal(size=400)
    rewards = rewards > 0 if kind == "clicks" else rewards + 5
    plain, odd = ContextualBandit(3), ContextualBandit(3)
    moved = contexts * [1e-9, -1e9, 3600] + [0, 0, 1.7e9]
    plain.update_many(arms, rewards, contexts)
    odd.update_many(arms, rewards * 1e-3, moved)
    assert np.allclose(plain.allocation_many(contexts), odd.allocation_many(moved), atol=1e-4)


def test_the_default_learns_what_no_line_can():
    contexts = np.random.default_rng(5).normal(size=(1200, 4))
    means = np.eye(2)[(contexts[:, 0] * contexts[:, 1] > 0).astype(int)]
    assert play(ContextualBandit(2, seed=0), contexts, means)[-400:].mean() < 0.1
    assert play(ContextualBandit(2, agent=LINEAR, seed=0), contexts, means)[-400:].mean() > 0.3


def test_a_level_first_seen_late_is_learned():
    bandit, random = ContextualBandit(2, seed=0), np.random.default_rng(6)
    early = [{"shop": f"old {i}"} for i in random.integers(8, size=3000)]
    play(bandit, early, [(1, 0)] * 3000, noise=0.3)
    late = [{"shop": "new"}, {"shop": "old 0"}] * 200
    assert play(bandit, late, [(0, 1), (1, 0)] * 200, noise=0.3)[200:].sum() <= 2


def test_the_top_arms_differ_and_come_best_first():
    bandit, arms = ContextualBandit(4, seed=0), np.arange(2000) % 4
    contexts = np.random.default_rng(0).normal(size=(2000, 1))
    bandit.update_many(arms, arms * contexts[:, 0], contexts)
    assert bandit.choose_top(4, [2.0]) == [3, 2, 1, 0]
    assert bandit.choose_top(2, [-2.0], eligible=[1, 2, 3]) == [1, 2]


def test_a_late_reward_for_a_removed_arm_is_taken_and_harms_no_other():
    bandit = trained()
    bandit.remove_arm("A")
    bandit, before = ContextualBandit.from_dict(bandit.to_dict()), bandit.allocation(X)
    bandit.update("A", 1, X)
    bandit.update_many(["A", "A"], [1, 0], [X, X])
    assert bandit.allocation(X) == pytest.approx(before)
    with pytest.raises(InputError, match="unknown arm 'A'"):
        bandit.choose(X, ["A"])


def test_a_shared_model_learns_from_an_arm_that_was_removed():
    kept, removed = trained(arms=PRODUCTS), trained(arms=PRODUCTS)
    removed.remove_arm("C")
    trials = [row.trials for row in removed.report().arms]
    for bandit in (kept, removed):
        bandit.update_many(["C"] * 20, [1] * 20, [X] * 20)
    assert removed.report()["B"].mean == pytest.approx(kept.report()["B"].mean)
    assert [row.trials for row in removed.report().arms] == trials


def test_the_default_gives_a_real_share_after_one_win_and_one_loss():
    bandit = ContextualBandit(["A", "B"])
    bandit.update_many(["A", "B"], [1, 0], [[0.3], [0.7]])
    assert bandit.allocation_many(np.linspace(-1, 2, 7)[:, None])[:, 1].min() > 0.005


@pytest.mark.parametrize("seed", range(8))
def test_the_default_finds_a_better_arm_that_seldom_pays(seed):
    bandit, random = ContextualBandit(2, seed=seed), np.random.default_rng(seed)
    # The better arm starts with the bad luck that one run in ten has.
    bandit.update_many([0, 1] * 10, [0.1, 0] * 10, random.normal(size=(20, 2)))
    for contexts in random.normal(size=(400, 50, 2)):
        arms = np.array(bandit.choose_many(contexts))
        bandit.update_many(arms, np.where(arms, random.random(50) < 0.2, 0.1), contexts)
    assert bandit.report()[1].split > 0.8


def test_arm_features_carry_over_to_a_new_arm_and_interact_with_the_context():
    random = np.random.default_rng(7)
    bandit = ContextualBandit({i: {"warmth": 100 + i} for i in range(6)}, seed=0)
    years = random.uniform(2000, 2020, 400)
    play(bandit, [{"year": y} for y in years], np.outer(years - 2010, np.arange(6) - 2.5), noise=1)
    bandit.add_arm("new", {"warmth": 110})
    assert (bandit.choose({"year": 2019}), bandit.choose({"year": 2001})) == ("new", 0)
    bandit.set_features("new", {"warmth": 90})
    assert (bandit.choose({"year": 2019}), bandit.choose({"year": 2001})) == (5, "new")


def test_arm_features_need_no_context_and_may_gain_levels():
    bandit = ContextualBandit(
        {i: {"colour": "rgb"[i % 3]} for i in range(30)}, agent=LINEAR, seed=0
    )
    assert play(bandit, [None] * 200, [np.arange(30) % 3] * 200, noise=0.5)[100:].sum() < 10
    before = bandit.report()[2].mean
    bandit.add_arm(30, {"colour": "black"})
    assert bandit.report()[2].mean == pytest.approx(before)


def test_adding_and_removing_arms_leaves_the_others_unchanged():
    bandit = trained("thompson", rounds=300)
    before = bandit.allocation(X, ["B", "C"]), bandit.report()["C"].mean
    bandit.add_arm("D")
    bandit.remove_arm("A")
    assert bandit.arms == ("B", "C", "D")
    assert bandit.allocation(X, ["B", "C"])["B"] == pytest.approx(before[0]["B"], abs=0.02)
    assert bandit.report()["C"].mean == pytest.approx(before[1])


def test_a_late_arm_gets_a_fair_trial_and_no_more():
    random, bandit = np.random.default_rng(8), ContextualBandit(2, seed=0)
    contexts = random.normal(size=(40_000, 2))
    bandit.update_many(np.arange(20_000) % 2, random.random(20_000) < 0.05, contexts[:20_000])
    bandit.add_arm(2)
    for x in contexts[20_000:]:
        arm = bandit.choose(x)
        bandit.update(arm, random.random() < (0.01 if arm == 2 else 0.05), x)
    assert 20 < bandit.report()[2].trials < 2000


@pytest.mark.parametrize("curved", [False, True])
def test_a_late_arm_gets_an_even_share_until_its_rewards_come(curved):
    random, bandit = np.random.default_rng(12), ContextualBandit(3, seed=0)
    contexts, arms = random.normal(size=(3000, 3)), np.arange(3000) % 3
    bandit.update_many(arms, contexts[np.arange(3000), arms] ** (1 + curved), contexts)
    bandit.add_arm("new")
    bandit.update("new", 0.0, contexts[0])
    assert np.allclose(bandit.allocation_many(contexts[:50])[:, 3], 1 / 4)
    assert bandit.allocation(contexts[0], [0, "new"]) == pytest.approx(
        {0: 0.5, 1: 0, 2: 0, "new": 0.5}
    )
    assert abs(bandit.choose_many(contexts).count("new") - 750) < 4 * np.sqrt(3000 * 3 / 16)
    chosen = [bandit.choose(x, [0, "new"]) for x in contexts]
    assert set(chosen) == {0, "new"} and abs(chosen.count(0) - 1500) < 4 * np.sqrt(750)
    bandit.update_many(["new"] * 30, 50 + random.normal(size=30), contexts[:30])
    assert bandit.allocation_many(contexts[:50])[:, 3].min() > 0.98


def test_the_kernel_rests_in_a_linear_world_and_wakes_when_it_bends():
    random, bandit = np.random.default_rng(13), ContextualBandit(2, seed=0)
    contexts = random.normal(size=(12_000, 4))
    play(bandit, contexts[:3000], contexts[:3000, :2], noise=0.1)
    assert bandit._model.engine.state.process.paused[0]
    bent = 3 * np.eye(2)[(contexts[:, 0] * contexts[:, 1] > 0).astype(int)]
    assert play(bandit, contexts[3000:], bent[3000:], noise=0.1)[-2000:].mean() < 0.3


def test_forgetting_follows_a_swap():
    contexts = np.random.default_rng(9).normal(size=(3000, 2))
    means = contexts * np.repeat([1, -1], [2000, 1000])[:, None]
    forgetful, steady = (
        play(ContextualBandit(2, half_life=half_life, seed=0), contexts, means, 0.3)[-400:].mean()
        for half_life in (100, None)
    )
    assert forgetful < 0.05 < steady


@pytest.mark.parametrize("arms", ["ABC", PRODUCTS], ids=["apart", "shared"])
@pytest.mark.parametrize("agent", ["thompson", "linucb", "kernel-thompson:memory=16:half_life=90"])
@pytest.mark.parametrize("rounds", [0, 200])
def test_a_loaded_bandit_goes_on_as_the_saved_one(agent, arms, rounds, tmp_path):
    bandit, random = trained(agent, arms, rounds), np.random.default_rng(10)
    bandit.save(tmp_path / "b.json")
    loaded, contexts = sortes.load(tmp_path / "b.json"), [visitor(random) for _ in range(90)]
    log = list("ABC") * 30, random.integers(2, size=90), contexts
    for _ in range(2):
        assert np.allclose(loaded.allocation_many(contexts), bandit.allocation_many(contexts))
        bandit.update_many(*log)
        loaded.update_many(*log)
    assert [row.trials for row in loaded.report().arms] == [r.trials for r in bandit.report().arms]


def test_only_a_seed_replays_draws():
    saved = ContextualBandit(2, agent=LINEAR).to_dict()
    assert 60 < sum(ContextualBandit.from_dict(saved).choose([1.0]) for _ in range(200)) < 140
    first, second = (ContextualBandit.from_dict(saved, seed=1) for _ in range(2))
    assert first.choose_many(np.ones((50, 1))) == second.choose_many(np.ones((50, 1)))


@given(st.data())
def test_damaged_data_is_refused_on_loading_or_harmless(data):
    bandit = trained("thompson", rounds=12)
    saved = bandit.to_dict()
    holder = saved["learned"] if data.draw(st.booleans()) else saved
    key = data.draw(st.sampled_from(sorted(holder)))
    holder[key] = data.draw(st.sampled_from([None, [], "x", [[1]], {}, -1.0, 0.0, *EXTREMES]))
    if holder is not saved and isinstance(holder[key], float):
        holder[key] = np.full_like(bandit._model.engine.learned()[key], holder[key]).tolist()
    try:
        bandit = ContextualBandit.from_dict(saved)
    except InputError:
        return
    bandit.update_many(["A", "C"] * 10, [1, 0] * 10, [X] * 20)
    assert bandit.choose(X, ["B"]) == "B"
    assert sum(row.split for row in bandit.report().arms) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("linear_products", 1e200),
        ("kernel_cluster_means", 1e200),
        ("trend_sums", 1e200),
        ("logistic_column_factors", 1e40),
    ],
)
def test_extreme_numbers_in_a_file_are_named(name, value):
    bandit = trained("thompson", rounds=12)
    saved = bandit.to_dict()
    saved["learned"][name] = np.full_like(bandit._model.engine.learned()[name], value).tolist()
    with pytest.raises(InputError, match=f"damaged: {name} does not agree"):
        ContextualBandit.from_dict(saved)


@given(st.integers(0, 10**6), st.sampled_from([None, 1, 50]))
def test_whatever_was_learned_can_be_loaded(seed, half_life):
    random, bandit = np.random.default_rng(seed), ContextualBandit(3, half_life=half_life)
    rounds = random.choice([1, 30, 1500])
    units = 10.0 ** random.uniform(-48, 48, (random.choice([1, rounds]), 4))
    columns = random.normal(size=(rounds, 4)) * units
    # Two arms are soon dropped, and then forgotten.
    arms = random.integers(3, size=rounds) * (np.arange(rounds) < 30)
    bandit.update_many(arms, columns[:, 0], columns[:, 1:])
    loaded = ContextualBandit.from_dict(json.loads(json.dumps(bandit.to_dict())))
    assert np.allclose(loaded.allocation_many(columns[:9, 1:]).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.update("A", 1, {"age": np.inf, "city": "new"}), "'age' must be .* not inf"),
        (lambda b: b.update("A", 1, {"age": "old", "city": "new"}), "not 'old'"),
        (lambda b: b.update("A", 1, {"age": 10**400, "city": "new"}), "finite number"),
        (lambda b: b.update("A", 1, {"age": 1, "city": 0.5}), "'city' is a category"),
        (lambda b: b.update("A", "yes", {"age": 1, "city": "new"}), "not 'yes'"),
        (lambda b: b.update("A", 2, X), "0 or 1, not 2"),
        (lambda b: b.update("Z", 1, X), "unknown arm 'Z'"),
        (lambda b: b.choose(), "the features have names"),
        (lambda b: b.choose_top(4, X), "count"),
        (lambda b: b.check({"agee": 1, "city": "x"}), "did you mean 'age'"),
        (lambda b: b.choose(np.ones(2)), "the features have names"),
        (lambda b: b.choose(np.ones((2, 2))), r"shape \(2, 2\)"),
        (lambda b: b.choose(pd.DataFrame([X, X])), "has 2"),
        (lambda b: b.choose(X, []), "at least one arm"),
        (lambda b: b.choose(X, "A"), "as a list"),
        (lambda b: b.update_many("AB", [1, 1], [X, X]), "as a list"),
        (lambda b: b.update_many(["A"], [1], [X, X]), "1 rewards but 2 contexts"),
        (lambda b: b.update_many(["A"] * 2, [1, 1], [X, {"town": 1}]), "unknown feature 'town'"),
        (
            lambda b: b.update_many(["A"] * 2, [1, 1], {"age": [1, "old"], "city": ["x", "y"]}),
            "row 1",
        ),
        (lambda b: b.add_arm("A"), "listed twice"),
        (lambda b: b.add_arm("D", [1.0]), "every arm has features or none"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    bandit = trained(rewards="binary")
    before = bandit.to_dict()
    with pytest.raises(InputError, match=message):
        call(bandit)
    assert bandit.to_dict() == before


def test_a_bad_array_is_refused_and_only_a_good_one_fixes_the_width():
    bandit = ContextualBandit(2, agent=LINEAR)
    bandit.check([1.0])
    for _ in range(2):
        with pytest.raises(InputError, match="feature 1 must be a finite number"):
            bandit.choose(np.array([0, np.inf]))
        with pytest.raises(InputError, match="row 1: the feature 0"):
            bandit.choose_many(np.array([[0, 1], [-np.inf, 1]]))
        bandit.choose(np.zeros(2))
    with pytest.raises(InputError, match="expected 2 features, not 3"):
        bandit.update(0, 1, np.zeros(3))


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda: ContextualBandit(2, agent="ucb1"), "not contextual bandit"),
        (lambda: ContextualBandit(2, agent="linucb", half_life=9), "cannot forget"),
        (lambda: ContextualBandit(2, half_life=0), "half_life"),
        (lambda: ContextualBandit(10**6), "GB"),
        (lambda: ContextualBandit(2).choose(np.zeros(5000)), "at most 2,048 features"),
        (lambda: ContextualBandit({0: np.zeros(50)}).choose(np.zeros(50)), "their products"),
    ],
)
def test_impossible_settings_are_refused(start, message):
    with pytest.raises(InputError, match=message):
        start()


def test_threads_lose_no_update():
    bandit = ContextualBandit(2, agent=LINEAR)

    def work(thread):
        for i in range(300):
            x = {"n": i, "thread": f"{thread} {i // 50}"}
            bandit.update(bandit.choose(x), i % 2, x)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert sum(row.trials for row in bandit.report().arms) == 1200


def test_the_report_averages_over_contexts():
    assert ContextualBandit(2).report().to_dict()["arms"][0]["mean"] is None
    random, bandit = np.random.default_rng(11), ContextualBandit(["A", "B"])
    sides, arms = np.tile([0.0, 0, 0, 1], 1000), random.integers(2, size=4000)
    rewards = 50 * (random.random(4000) < np.where(arms == sides, 0.8, 0.2))
    bandit.update_many(np.array(["A", "B"])[arms], rewards, sides[:, None])
    report = bandit.report()
    assert report["A"].low < 50 * 0.65 < report["A"].high < report["A"].low + 6
    assert (report["A"].p_best, report["A"].split) == pytest.approx((0.75, 0.75), abs=1e-4)
    assert report["A"].expected_loss == pytest.approx(50 * 0.6 / 4, rel=0.15)
    assert report.winner is None and "every context" in str(report)
    json.dumps(report.to_dict(), allow_nan=False)


def test_a_model_with_no_room_for_new_levels_goes_on_learning(monkeypatch):
    bandit = trained()
    monkeypatch.setattr(contextual, "_MAX_BYTES", 0)
    for city in range(30):
        bandit.update("A", 1, {"age": 40.0, "city": str(city)})
    assert sum(row.trials for row in bandit.report().arms) == 90


def test_the_default_goes_on_learning_from_a_feature_with_wild_values():
    bandit, contexts = ContextualBandit(2, seed=0), np.random.default_rng(0).random((900, 2))
    contexts[300::200, 0] = 1e9
    right = []
    for x in contexts:
        arm = bandit.choose(x)
        right.append(arm == (x[0] > 0.5))
        bandit.update(arm, right[-1], x)
    assert np.mean(right[-300:]) > 0.9
    bandit.update(0, 0, [1e9, 0.5])
    assert all(0 < row.low < row.high < 1 for row in bandit.report().arms)


@pytest.mark.parametrize(("code", "unknown"), [(999_999, slice(1)), (-999, slice(3, None, 4))])
def test_the_default_sees_past_a_code_for_unknown_that_comes_first_or_often(code, unknown):
    contexts = np.random.default_rng(0).normal(size=(1500, 2))
    contexts[unknown, 0] = 0
    means = np.outer(contexts[:, 0], [1, -1])
    contexts[unknown, 0] = code
    # To ignore the feature loses about 0.7 a round.
    assert play(ContextualBandit(2, seed=0), contexts, means, noise=0.5)[-500:].mean() < 0.05


def test_a_feature_that_only_a_seldom_chosen_arm_depends_on_is_found():
    for seed in range(3):
        contexts = np.random.default_rng(seed).normal(size=(4000, 5))
        means = 2 * np.cos(2 * contexts[:, :3] + np.arange(3))
        assert play(ContextualBandit(3, seed=seed), contexts, means, 1)[-1000:].mean() < 0.14


def test_numbers_that_come_as_text_are_pointed_out_once(caplog):
    bandit = ContextualBandit(2, agent=LINEAR)
    for i in range(50):
        bandit.update(0, 1, {"price": f"{i}.99", "store": str(i)})
    assert len(caplog.records) == 1 and "'price' holds numbers as text" in caplog.text

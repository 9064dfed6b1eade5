import json
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sortes
from benchmarks.suites.logs_coverage import live_log, logged
from sortes import InputError, envs

L = {"arm": list("AABB"), "reward": [1, 0, 0, 0], "propensity": [0.5] * 4}
MEANS = np.array([0.3, 0.4, 0.5])


def contextual_log(rows=4000):
    """Arm A pays x and arm B pays -x, on top of a level that depends on the device."""
    rng = np.random.default_rng(0)
    x, phone, is_a = rng.normal(size=rows), rng.random(rows) < 0.5, rng.random(rows) < 0.3
    return {
        "x": x,
        "device": np.where(phone, "phone", "laptop"),
        "arm": np.where(is_a, "A", "B"),
        "propensity": np.where(is_a, 0.3, 0.7),
        "reward": np.where(is_a, x, -x) + 4 * phone + rng.normal(0, 0.3, rows),
    }


@pytest.mark.parametrize(
    ("policy", "ips"),
    [
        ("always:A", 0.5),
        ("A", 0.5),
        ("uniform", 0.25),
        ({"A": 0.8, "B": 0.2}, 0.4),
        ("weights:A=80,B=20", 0.4),
        ("A=0.8:B=0.2", 0.4),
        ("column:new", 0.4),
        ("column:propensity", 0.25),
    ],
)
def test_reference_values(policy, ips):
    result = sortes.evaluate(L | {"new": [0.8, 0.8, 0.2, 0.2]}, policy=policy)
    assert result.estimates["ips"].value == pytest.approx(ips)
    assert not result.reliable


def test_estimates_follow_their_formulas():
    log = logged(MEANS, 2000, [0.1, 0.3, 0.6], np.random.default_rng(0))
    weights, result = 1 / 3 / log["propensity"], sortes.evaluate(log)
    assert result.estimates["snips"].value == pytest.approx(
        np.average(log["reward"], weights=weights)
    )
    assert result.effective_sample_size == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    by_arm = np.mean([log["reward"][log["arm"] == arm].mean() for arm in range(3)])
    assert result.estimates["dr"].value == pytest.approx(by_arm, abs=0.003)
    assert result.reliable


@pytest.mark.parametrize(
    ("table", "policy", "message"),
    [
        ({"arm": ["A"], "reward": [1]}, "uniform", "has no propensities"),
        (L | {"propensity": [0.5, 0, 0.5, 0.5]}, "uniform", "row 1: propensity must be above 0"),
        (L | {"propensity": [0.5, 0.5, 1.2, 0.5]}, "uniform", "row 2: .* at most 1, not 1.2"),
        (L, "always:C", "cannot answer for an unknown arm 'C'"),
        (L, {"A": -1}, "the weight of A"),
        (L, "A=x", "in the policy"),
        (L, "A=0,8,B=0,2", "decimal mark is the point"),
        (L, "A=1,B", "'B' has no weight"),
        (L, None, "a policy is"),
        (L | {"new": [0, 0, 0, 2]}, "new", "row 3: new must be at most 1"),
        (L | {"new": [0, 0, 0, 0]}, "new", "never makes a choice that was logged"),
        (L | {"A": [1, 1, 1, 1]}, "A", "a column and an arm"),
        (L | {"eligible": ['["A"]', '"A"', "", ""]}, "uniform", "row 1: eligible must be a JSON"),
        (L | {"eligible": ['["B"]'] * 4}, "uniform", "row 0: the arm 'A' is not among"),
    ],
)
def test_bad_input(table, policy, message):
    with pytest.raises(InputError, match=message):
        sortes.evaluate(table, policy)


@pytest.mark.parametrize(
    ("means", "logger", "revenue"),
    [(MEANS, 0.0001, False), (MEANS / 40, [0.05, 0.15, 0.8], False), (MEANS / 4, 0.05, True)],
    ids=["adaptive", "rare", "skewed"],
)
def test_intervals_hold_the_truth(means, logger, revenue):
    rng, repeats = np.random.default_rng(5), 150
    tables = (logged(means, 2000, logger, rng, revenue) for _ in range(repeats))
    results = [sortes.evaluate(table, "always:0").estimates.values() for table in tables]
    held = np.mean([[e.low <= means[0] <= e.high for e in result] for result in results], axis=0)
    assert held.min() > 0.95 - 3 * np.sqrt(0.05 * 0.95 / repeats)


def test_intervals_are_not_wide_where_the_normal_ones_are_right():
    log = logged(MEANS, 30_000, [1 / 3] * 3, np.random.default_rng(1))
    paid, dr = log["reward"][log["arm"] == 2], sortes.evaluate(log, "always:2").estimates["dr"]
    assert dr.high - dr.low == pytest.approx(2 * 1.96 * paid.std() / np.sqrt(paid.size), rel=0.05)


def test_it_says_when_the_log_cannot_answer():
    log = logged(MEANS, 10_000, [1 / 3] * 3, np.random.default_rng(2))
    one_huge_weight = log | {"propensity": np.append(1e-6, log["propensity"][1:])}
    assert "effective sample size is only 1." in sortes.evaluate(one_huge_weight).verdict
    deterministic = sortes.evaluate(log | {"propensity": np.ones(10_000)})
    assert not deterministic.reliable
    assert "the weights average 0.33" in deterministic.verdict
    assert "such as new" in sortes.evaluate(log, sortes.Bandit([0, 1, "new"])).verdict


def test_a_live_experiment_leaves_a_log_that_can_answer(tmp_path):
    result = sortes.evaluate(live_log([0.1, 0.5], 2000, 0, tmp_path))
    assert result.reliable
    assert result.estimates["dr"].low < 0.3 < result.estimates["dr"].high


def as_export(log):
    blank = pl.lit(None, pl.String)
    columns = dict.fromkeys(["id", "time", "unit", "eligible"], blank)
    return pl.DataFrame(log).with_columns(**columns, status=pl.lit("rewarded"))


def test_an_export_that_dropped_an_arm_is_answered_by_the_arms_own_means():
    log = as_export(logged(np.array([0.1, 0.5]), 2000, 0.0001, np.random.default_rng(0)))
    means = log.group_by("arm").agg(pl.mean("reward"))["reward"]
    result = sortes.evaluate(log)
    assert not result.reliable
    assert result.if_steady.value == pytest.approx(means.mean())
    assert result.if_steady.low < 0.3 < result.if_steady.high
    # Any other logger may have chosen by something that also moves the reward.
    assert sortes.evaluate(log.with_columns(context_age=30)).to_dict()["if_steady"] is None


@pytest.mark.parametrize(("recent", "reliable"), [(4000, True), (16_000, False)])
def test_rewards_on_their_way_count_as_expected(recent, reliable):
    # Only sales are sent, and a third of the recent ones have not come yet.
    rng, rows = np.random.default_rng(12), np.arange(20_000)
    log = logged(np.array([0.3, 0.3]), rows.size, [0.5, 0.5], rng)
    silent = (rows < recent) & ((log["reward"] == 0) | (rng.random(rows.size) < 1 / 3))
    log |= {"reward": np.where(silent, np.nan, log["reward"]), "pending": silent * 0.1 / 0.8}
    export = as_export(log | {"pending_high": silent * 1.0})
    result = sortes.evaluate(export.with_columns(status=np.where(silent, "waiting", "rewarded")))
    assert result.estimates["dr"].low < 0.3 < result.estimates["dr"].high
    assert result.reliable == reliable


def test_policies_keep_to_the_eligible_arms():
    log = {
        "arm": list("ABAC"),
        "reward": [1, 0, 1, 1],
        "eligible": ['["A", "B"]', '["A", "B"]', '["A"]', ""],
    }
    assert sortes.evaluate(log, propensity="uniform").estimates["ips"].value == pytest.approx(0.75)
    only_c = sortes.evaluate(log, "always:C", propensity="uniform")
    assert (only_c.rows, only_c.notes[0][-2:]) == (1, "3.")


def test_features_narrow_the_doubly_robust_interval_only():
    log = contextual_log()
    plain, helped = (sortes.evaluate(log, "always:A", features=f) for f in ([], ["x", "device"]))
    assert helped.estimates["ips"].value == plain.estimates["ips"].value
    widths = [
        result.estimates["dr"].high - result.estimates["dr"].low for result in (plain, helped)
    ]
    assert widths[1] < 0.65 * widths[0]
    assert helped.estimates["dr"].low < 2 < helped.estimates["dr"].high


def test_the_reward_model_is_not_fitted_on_the_row_that_it_predicts():
    # With an arm for each row, a model that saw the row would pass the noise off as signal.
    rng, rows = np.random.default_rng(3), 500
    log = {"arm": np.arange(rows), "reward": rng.normal(size=rows)}
    dr = sortes.evaluate(log, propensity="uniform").estimates["dr"]
    assert dr.high - dr.low > 0.95 * 2 * 1.96 * log["reward"].std() / np.sqrt(rows)


def test_a_saved_bandit_is_evaluated_by_its_allocation(cli, tmp_path):
    bandit = sortes.Bandit(["A", "B"], agent="beta-thompson")
    bandit.observe("A", trials=1, successes=1)
    bandit.observe("B", trials=1, successes=0)
    bandit.save(tmp_path / "bandit.json")
    pl.DataFrame(L).write_csv(tmp_path / "log.csv")
    done = cli("evaluate", tmp_path / "log.csv", "--policy", tmp_path / "bandit.json", "--json")
    result = json.loads(done.out)
    assert result["estimates"]["ips"]["value"] == pytest.approx(5 / 12)
    assert result["reliable"] is False


def test_a_contextual_bandit_is_given_each_rows_context():
    log = contextual_log()
    bandit = sortes.ContextualBandit(["B", "A"], agent="linear-thompson", seed=0)
    first = pl.DataFrame(log).head(500)
    bandit.update_many(first["arm"], first["reward"], first["x", "device"])
    dr = sortes.evaluate(pl.DataFrame(log).rename({"x": "context_x"}), bandit).estimates["dr"]
    assert dr.value == pytest.approx(2 + np.sqrt(2 / np.pi), abs=0.1)


def test_a_context_may_have_gaps_and_lists():
    contexts = [
        {"x": 1.0, "tags": ["a", "b"]},
        {"x": None, "tags": ["a"]},
        {"x": 0.0, "tags": None},
    ]
    bandit = sortes.ContextualBandit(["A", "B"], agent="linear-thompson")
    bandit.update_many(["A", "B", "B"], [1, 2, 0], contexts)
    log = {"x": [1.0, None, 0.0], "tags": ['["a", "b"]', '["a"]', ""], "arm": "A", "reward": 1}
    ips = sortes.evaluate(log | {"propensity": 1}, bandit).estimates["ips"].value
    assert ips == pytest.approx(np.mean([bandit.allocation(x)["A"] for x in contexts]))


def test_replay_earns_what_the_agent_earns_in_simulation():
    run = sortes.simulate(envs.Bernoulli(MEANS), "beta-thompson", steps=200, runs=4000, seed=0)
    rng = np.random.default_rng(4)
    logs = (logged(MEANS, 600, [1 / 3] * 3, rng) for _ in range(300))
    earned = [sortes.replay(log, "beta-thompson", runs=1).reward.value for log in logs]
    expected = MEANS.max() - run.regret[:, -1].mean() / 200
    assert np.mean(earned) == pytest.approx(expected, abs=3.5 * np.std(earned) / np.sqrt(300))


def test_replay_with_features_learns_from_them():
    log = pl.DataFrame(contextual_log()).drop("propensity")
    log = log.filter(pl.int_range(pl.len()).over("arm") < 1000).sample(
        fraction=1, shuffle=True, seed=0
    )
    result = sortes.replay(log, "linear-thompson", features=["x", "device"], runs=2)
    assert result.reward.low > result.logged.high


def test_replay_refuses_a_log_that_is_not_uniform(cli, tmp_path):
    log = pl.DataFrame(contextual_log())
    with pytest.raises(InputError, match="propensity must be the same in every row"):
        sortes.replay(log)
    log.drop("propensity").write_csv(tmp_path / "log.csv")
    done = cli("replay", tmp_path / "log.csv")
    assert done.code == 2
    assert "needs a uniformly random log" in done.err


@given(st.lists(st.sampled_from([*"AB=,:. %1", "weights:", "always:", "column:", "nan", "-"])))
def test_any_policy_is_evaluated_or_refused(pieces):
    with suppress(InputError):
        assert 0 <= sortes.evaluate(L, "".join(pieces)).estimates["snips"].value <= 1


def equal_arms(rng, arms=30, rows=6000):
    chosen, rewards = rng.integers(arms, size=rows), (rng.random(rows) < 0.05).astype(int)
    return pl.DataFrame({"arm": chosen, "reward": rewards, "propensity": 1 / arms})


def test_a_bandit_that_learned_from_the_log_is_not_called_reliable():
    rng = np.random.default_rng(6)
    log, other = equal_arms(rng), equal_arms(rng)
    seen = {"all": log, "most": log.head(4800), "more": pl.concat([log, other.head(1500)])}
    for name, rows in (seen | {"none": other}).items():
        bandit = sortes.Bandit(30, agent="beta-thompson")
        bandit.update_many(rows["arm"], rows["reward"])
        result = sortes.evaluate(log, bandit)
        assert result.reliable == (name == "none"), name
        assert "policy='train:thompson'" in str(result)


def test_a_contextual_bandit_that_learned_from_the_log_is_not_called_reliable():
    log, bandit = (
        pl.DataFrame(contextual_log()),
        sortes.ContextualBandit(["A", "B"], agent="linear-thompson"),
    )
    bandit.update_many(log["arm"], log["reward"], log["x", "device"])
    assert "has learned from its rows" in sortes.evaluate(log, bandit).verdict


def test_training_on_separate_folds_finds_no_gain_between_equal_arms():
    rng, repeats = np.random.default_rng(7), 40
    logs = (equal_arms(rng) for _ in range(repeats))
    found = [sortes.evaluate(log, "train:beta-thompson").estimates["dr"] for log in logs]
    values = [estimate.value for estimate in found]
    assert np.mean(values) == pytest.approx(0.05, abs=3 * np.std(values) / np.sqrt(repeats))
    assert np.mean([e.low < 0.05 < e.high for e in found]) > 0.95 - 3 * np.sqrt(0.0475 / repeats)


@pytest.mark.parametrize("sign", [1, -1])
def test_training_with_features_learns_rewards_or_costs(sign):
    options = {"features": ["x", "device"], "minimize": sign < 0}
    dr = sortes.evaluate(contextual_log(), "train:linear-thompson", **options).estimates["dr"]
    assert dr.low < 2 + sign * np.sqrt(2 / np.pi) < dr.high < dr.low + 0.4


def test_costs(sortes_json):
    result = sortes_json("evaluate costs.csv --cost cost --policy always:cheap")
    assert "would have cost" in result["verdict"]
    result = sortes_json("replay costs.csv --cost cost --agent greedy --runs 2")
    assert result["shares"]["cheap"] > 0.9


def test_an_ips_above_every_reward_is_explained(sortes_json):
    result = sortes_json("evaluate ips_above_one.csv --policy always:A")
    assert result["estimates"]["ips"]["value"] == pytest.approx(1.08)
    assert "IPS lies beyond every reward because the weights average" in result["notes"][-1]


@pytest.mark.parametrize("unit", ["user_id", "none"])
def test_intervals_allow_for_returning_users(unit):
    rng, repeats, held = np.random.default_rng(8), 100, 0
    for _ in range(repeats):
        user = np.arange(3000) // 10
        rewards = rng.random(3000) < rng.beta(0.5, 0.5, 300)[user]
        log = {"user_id": user, "arm": rng.integers(2, size=300)[user], "reward": rewards}
        dr = sortes.evaluate(log, "always:1", propensity="uniform", unit=unit).estimates["dr"]
        held += dr.low < 0.5 < dr.high
    # Counting rows as people is the planted bug.
    assert (held / repeats > 0.95 - 3 * np.sqrt(0.0475 / repeats)) == (unit != "none")


@pytest.mark.parametrize("column", ["arm", "reward"])
def test_replay_refuses_a_log_that_was_sorted(column):
    with pytest.raises(InputError, match=f"runs of one {column}"):
        sortes.replay(equal_arms(np.random.default_rng(9), 3).sort(column, maintain_order=True))


def test_results_as_frames():
    log = equal_arms(np.random.default_rng(10), 3, 600)
    result = sortes.evaluate(log)
    assert result.to_frame().row(2) == ("dr", *result.estimates["dr"])
    assert "Effective sample size" in result._repr_html_()
    replayed = sortes.replay(log, "beta-thompson", runs=2)
    assert replayed.to_frame().row(0) == ("beta-thompson", *replayed.reward)


def test_an_uneven_log_is_not_taken_for_a_uniform_one():
    log = logged(MEANS[:2], 5000, [0.6, 0.4], np.random.default_rng(11))
    assert "times as often" in sortes.evaluate(log, propensity="uniform").verdict


def test_short_bursts_of_one_arm_are_not_taken_for_sorting():
    log = equal_arms(np.random.default_rng(13), 10)
    bursts = log.with_columns(pl.col("arm").gather(pl.int_range(pl.len()) * 9 // 10))
    assert sortes.replay(bursts, "beta-thompson", runs=1).steps > 0


def test_a_column_of_the_policys_own_choices():
    rng = np.random.default_rng(5)
    arm, wanted = rng.integers(2, size=(2, 4000))
    reward = (rng.random(4000) < np.where(arm == wanted, 0.6, 0.2)).astype(int)
    log = {"arm": arm, "reward": reward, "propensity": 0.5, "wanted": wanted}
    found = sortes.evaluate(log, "choice:wanted")
    assert found.estimates["ips"].value == pytest.approx(2 * np.mean(reward * (arm == wanted)))
    assert found.reliable
    assert "choice:wanted" in sortes.evaluate(log, "column:wanted").notes[0]
    assert not sortes.evaluate(log | {"wanted": 2 * wanted}, "choice:wanted").reliable

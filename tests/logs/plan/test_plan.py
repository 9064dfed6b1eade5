import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

import sortes
from sortes import InputError, envs

EXAMPLES = Path(__file__).parents[3] / "examples"


def log_of(*rows):
    names = "state", "action", "next_state", "reward", "count"
    return [dict(zip(names, row, strict=True)) for row in rows]


def sampled(mdp, rows, rng):
    states, actions = (rng.integers(size, size=rows) for size in mdp.rewards.shape)
    after = (rng.random((rows, 1)) > mdp.dense()[states, actions].cumsum(axis=1)).sum(axis=1)
    paid = mdp.rewards[states, actions] + rng.normal(0, 0.1, rows)
    return {"state": states, "action": actions, "next_state": after, "reward": paid}


def test_a_long_log_gives_the_optimal_policy_and_its_values():
    mdp = envs.RiverSwim(states=6).mdp
    advice = sortes.plan(sampled(mdp, 60_000, np.random.default_rng(0)), discount=0.95, draws=200)
    assert advice.policy == dict.fromkeys(range(6), 1)
    values = np.linalg.solve(np.eye(6) - 0.95 * mdp.dense()[:, 1], mdp.rewards[:, 1])
    assert [row.value for row in advice.states] == pytest.approx(values, rel=0.05)
    assert all(row.p_best > 0.99 and row.high - row.low < 1 for row in advice.states)


def test_intervals_hold_the_value_of_the_recommended_policy():
    mdp, rng, held = (
        envs.Garnet(states=5, actions=2, successors=3).mdp,
        np.random.default_rng(1),
        [],
    )
    for _ in range(60):
        advice = sortes.plan(sampled(mdp, 500, rng), discount=0.9, draws=100)
        policy = np.arange(5), list(advice.policy.values())
        truth = np.linalg.solve(np.eye(5) - 0.9 * mdp.dense()[policy], mdp.rewards[policy])
        held.append(advice[0].low <= truth[0] <= advice[0].high)
    assert np.mean(held) > 0.95 - 3 * np.sqrt(0.05 * 0.95 / 60)


def test_p_best_is_that_of_two_betas_when_each_action_ends_at_once():
    log = log_of(
        ("s", "a", "won", 1, 60), ("s", "a", "lost", 0, 40),
        ("s", "b", "won", 1, 54), ("s", "b", "lost", 0, 46),
    )  # fmt: skip
    advice, a, b = (
        sortes.plan(log, discount=0.5, draws=2000),
        stats.beta(60, 40),
        stats.beta(54, 46),
    )
    assert advice.ends == ("won", "lost")
    assert advice["s"].value == pytest.approx(0.6)
    assert advice["s"].p_best == pytest.approx(a.expect(b.cdf), abs=3.5 * np.sqrt(0.16 / 2000))
    assert (advice["s"].low, advice["s"].high) == pytest.approx(a.interval(0.95), abs=0.015)


@pytest.mark.parametrize("gambles", [0, 1])
def test_the_prior_alone_never_carries_a_recommendation(gambles):
    log = log_of(
        ("poor", "wait", "poor", 0.1, 500),
        ("poor", "gamble", "poor", 0.0, gambles),
        ("rich", "wait", "rich", 1.0, 500),
        ("rich", "gamble", "rich", 0.9, 500),
    )
    advice = sortes.plan(log, draws=200)
    assert advice.policy == {"poor": "wait", "rich": "wait"}
    assert advice["poor"].value == pytest.approx(10)
    assert advice["poor"].p_best < 0.8
    assert advice.unseen == (() if gambles else (("poor", "gamble"),))


def test_a_state_where_the_log_was_cut_off_is_no_escape_from_costs():
    log = log_of(("a", "run", "a", -1, 100), ("a", "jump", "b", -2, 1))
    advice = sortes.plan(log, draws=100)
    assert (advice.policy, advice.ends, advice["b"].value) == ({"a": "run"}, (), None)
    assert sortes.plan(log, ends=["b"], draws=100)["a"].action == "jump"


def test_nothing_is_earned_after_done():
    log = {
        "state": [0, 1, 0, 1],
        "action": ["go"] * 4,
        "next_state": [1, 0, 1, 0],
        "reward": [0, 1, 0, 1],
        "done": [False, True, False, True],
    }
    assert [row.value for row in sortes.plan(log, discount=0.9, draws=40).states] == pytest.approx(
        [0.9, 1]
    )


def test_costs_in_a_second_table_give_what_rewards_in_the_log_give(cli):
    log, costs = EXAMPLES / "machine_log.csv", EXAMPLES / "machine_costs.csv"
    listed = {tuple(line.split(",")[:2]): line.split(",")[2] for line in costs.read_text().split()}
    moves = [line.split(",") for line in log.read_text().split()[1:]]
    joined = sortes.plan(
        log_of(*((*move, -float(listed[*move[:2]]), 1) for move in moves)), draws=40
    )
    result = json.loads(cli("plan", log, "--rewards", costs, "--draws", 40, "--json").out)
    assert {row["state"]: row["action"] for row in result["states"]} == joined.policy
    assert [-row["value"] for row in result["states"]] == pytest.approx(
        [r.value for r in joined.states]
    )
    assert result["unseen"] == [{"state": "new", "action": "repair"}]


@pytest.mark.parametrize(
    ("rewards", "options", "message"),
    [
        (None, {}, "has no rewards.*rewards="),
        ({"action": ["x"], "reward": [1]}, {}, "row 1: the table has no reward for action 'y'"),
        ({"action": list("xyx"), "reward": [1, 2, 3]}, {}, "row 2: action 'x' already has"),
        ({"state": ["a"], "reward": [1]}, {"discount": 0.999999}, "at most 0.99999"),
        ({"state": ["a"], "reward": [1]}, {"ends": ["z"]}, "unknown state 'z'"),
        ({"state": ["a"], "reward": [1]}, {"ends": ["a"]}, "named as an end"),
    ],
)
def test_bad_input(rewards, options, message):
    log = {"state": ["a", "a"], "action": ["x", "y"], "next_state": ["a", "a"]}
    with pytest.raises(InputError, match=message):
        sortes.plan(log, rewards, **options)


def test_a_seeded_learner_knows_the_log():
    log = log_of(
        ("start", "left", "start", 0, 500), ("start", "right", "door", 0, 500),
        ("door", "left", "start", 0, 200), ("door", "right", "out", 1, 300),
    )  # fmt: skip
    learner = sortes.plan(log, draws=40).learner(seed=0)
    assert learner.states == ("start", "door")
    assert [learner.act(state) for state in learner.states] == ["right", "right"]
    assert sum(count for pair in learner.to_dict()["pairs"] for _, count in pair["next"]) == 1800


def test_next_states_saved_as_floats_are_the_same_states(tmp_path):
    rows = "0,a,1.0,0,0\n1,a,0.0,1,0\n1,b,,0,1\n"
    (tmp_path / "log.csv").write_text("state,action,next_state,reward,done\n" + rows * 20)
    advice = sortes.plan(tmp_path / "log.csv", discount=0.5, draws=40)
    assert [row.value for row in advice.states] == pytest.approx([2 / 3, 4 / 3])


def test_a_next_state_in_another_case_is_not_an_end():
    with pytest.raises(InputError, match="row 1: the next state 'ok' is never left; is it 'OK'"):
        sortes.plan(log_of(("OK", "a", "OK", 1, 5), ("OK", "b", "ok", 2, 5)))


@pytest.mark.parametrize(("name", "advice"), [("n", "count='n'"), ("probability", "sortes solve")])
def test_a_summary_is_not_taken_for_single_transitions(name, advice):
    table = {"state": ["s"] * 2, "action": ["a"] * 2, "next_state": ["s", "t"], "reward": [0, 1]}
    with pytest.raises(InputError, match=advice):
        sortes.plan(table | {name: [0.9, 0.1]})


def test_the_average_and_the_plain_total():
    cycle = log_of(("s", "go", "t", 3, 900), ("t", "go", "s", 0, 900), ("s", "stay", "s", 1, 900))
    advice = sortes.plan(cycle, average=True, draws=40)
    assert advice.policy["s"] == "go"
    assert advice["s"].value == pytest.approx(1.5, abs=1e-4)
    with pytest.raises(InputError, match="unbounded"):
        sortes.plan(cycle, discount=1, draws=40)
    # Waiting wins for certain in the end, after 200 steps on average.
    wait = ("s", "wait", "s", 0, 9950), ("s", "wait", "won", 1, 50), ("s", "quit", "out", 0.9, 99)
    advice = sortes.plan(log_of(*wait), discount=1, draws=40)
    assert advice.policy == {"s": "wait"}
    assert advice["s"].value == pytest.approx(1, abs=1e-4)
    with pytest.raises(InputError, match="has ends"):
        sortes.plan(log_of(*wait), average=True)


def test_a_table_of_rewards_may_spell_names_in_another_case():
    log, costs = EXAMPLES / "machine_log.csv", pl.read_csv(EXAMPLES / "machine_costs.csv")
    shouted = costs.with_columns(
        pl.when(state="new").then(pl.col(key).str.to_uppercase()).otherwise(key)
        for key in ("state", "action")
    )
    assert sortes.plan(log, shouted, draws=40).states == sortes.plan(log, costs, draws=40).states


def test_one_action_in_two_spellings_raises_a_question():
    log = log_of(("s", "run", "s", 1, 5), ("s", "Run", "s", 0, 5), ("s", "run", "s", 0.7, 9))
    with pytest.raises(InputError, match=r"'Run' looks like 'run'.*action='action'"):
        sortes.plan(log)
    assert sortes.plan(log, action="action", draws=40).policy == {"s": "run"}


@pytest.mark.parametrize("blank", [None, "NULL"])
def test_a_blank_next_state_is_an_end_or_a_cut(blank):
    log = {"state": "s", "action": "a", "next_state": ["s", "s", "s", blank], "reward": 1}
    with pytest.raises(InputError, match=r"row 3: next_state is blank.*blank='skip'.*blank='end'"):
        sortes.plan(log)
    options = {"discount": 0.5, "draws": 40}
    assert sortes.plan(log, blank="skip", **options)["s"].value == pytest.approx(2)
    ended = {"ends": blank} if blank else {"blank": "end"}
    assert sortes.plan(log, **ended, **options)["s"].value == pytest.approx(1 / (1 - 0.5 * 0.75))

import copy
import json
import math
import threading
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sortes
from sortes import Bandit, InputError


def with_counts(counts, **options):
    bandit = Bandit(list(counts), seed=0, **options)
    for arm, (trials, successes) in counts.items():
        bandit.observe(arm, trials, successes)
    return bandit


def column(bandit, name):
    return [getattr(row, name) for row in bandit.report().arms]


def sums(bandit):
    return np.array([[a["trials"], a["total"], a["squares"]] for a in bandit.to_dict()["arms"]])


def assert_follows(choices, allocation):
    counts = Counter(choices)
    for arm, share in allocation.items():
        assert stats.binomtest(counts[arm], len(choices), min(share, 1)).pvalue > 1e-4


CLOSE_RACE = {"A": (400, 20), "B": (500, 29), "C": (60, 3), "D": (300, 12)}


def test_it_finds_the_best_arm():
    bandit, rng = Bandit(["A", "B", "C"], seed=0), np.random.default_rng(0)
    for _ in range(3000):
        arm = bandit.choose()
        bandit.update(arm, rng.random() < {"A": 0.3, "B": 0.5, "C": 0.2}[arm])
    assert bandit.report()["B"].trials > 2700
    assert_follows(bandit.choose_many(5000), bandit.allocation())


@pytest.mark.parametrize("agent", ["thompson", "beta-thompson"])
def test_choices_follow_the_allocation(agent):
    bandit = with_counts(CLOSE_RACE, agent=agent)
    assert_follows([bandit.choose() for _ in range(20_000)], bandit.allocation())
    assert_follows(bandit.choose_many(100_000), bandit.allocation())
    assert_follows([bandit.choose_top(2)[0] for _ in range(3000)], bandit.allocation())
    some = bandit.allocation(["D", "A", "D"])
    assert some["B"] == some["C"] == 0
    assert_follows([bandit.choose({"A", "D"}) for _ in range(5000)], some)
    assert_follows(bandit.choose_many(20_000, ("A", "D")), some)


@pytest.mark.parametrize("agent", ["ucb1", "epsilon-greedy", "gaussian-thompson"])
def test_the_allocation_is_exact_for_other_agents_too(agent):
    bandit = with_counts({"A": (60, 30), "B": (60, 30), "C": (90, 30)}, agent=agent)
    allocation = bandit.allocation()
    assert allocation["A"] == pytest.approx(allocation["B"], abs=1e-9)
    assert_follows(bandit.choose_many(50_000), allocation)


def test_only_eligible_arms_share_the_traffic():
    assert Bandit(3).allocation([0, 1]) == pytest.approx({0: 0.5, 1: 0.5, 2: 0})
    bandit = with_counts({"good": (1000, 900), "bad": (1000, 10)})
    assert bandit.allocation(["bad"]) == {"good": 0, "bad": pytest.approx(1)}
    assert bandit.choose(["bad"]) == "bad"


def test_the_top_arms_differ_and_come_best_first():
    bandit = with_counts({"A": (10**6, 1000), "B": (10**6, 90_000), "C": (10**6, 50_000)})
    assert bandit.choose_top(3) == ["B", "C", "A"]
    assert bandit.choose_top(1, eligible=["A", "C"]) == ["C"]


# The default draws from normal distributions that only resemble the posteriors.
@pytest.mark.parametrize(("agent", "error"), [("thompson", 0.01), ("beta-thompson", 1e-7)])
def test_one_win_against_one_loss_gets_five_sixths(agent, error):
    learned = with_counts({"A": (1, 1), "B": (1, 0)}, agent=agent, prior=(1, 1))
    believed = Bandit(["A", "B"], agent=agent, prior={"A": (2, 1), "B": (1, 2)})
    for bandit in (learned, believed):
        assert bandit.allocation() == pytest.approx({"A": 5 / 6, "B": 1 / 6}, abs=error)
        assert column(bandit, "p_best") == pytest.approx([5 / 6, 1 / 6])


def test_the_report_gives_the_plain_posterior_at_any_count():
    bandit = with_counts(
        {"A": (2539, 49), "B": (2629, 68), "C": (2661, 63), "D": (2551, 39)}, prior=(1, 1)
    )
    assert column(bandit, "p_best") == pytest.approx([0.0279, 0.6774, 0.2938, 0.0008], abs=1e-4)
    assert column(bandit, "split") == list(bandit.allocation().values())
    for trials in (50_000, 10**9):
        bandit = with_counts(
            {"A": (trials, trials // 1000), "B": (trials, trials // 500)}, prior=(1, 1)
        )
        assert column(bandit, "mean")[1] == pytest.approx((trials // 500 + 1) / (trials + 2))
        assert bandit.choose_many(100) == ["B"] * 100


def test_intervals_of_unit_rewards_stay_in_their_range():
    bandit = Bandit(2, "unit")
    bandit.observe(0, 10, 4.5)
    bandit.update(1, 0.3)
    assert bandit.report()[1][2:5] == (0.3, 0, 1)


def test_a_new_arm_gets_a_fair_trial():
    bandit = with_counts({"A": (50_000, 1000), "B": (50_000, 1020), "C": (50_000, 990)})
    before = column(bandit, "mean")
    bandit.add_arm("new")
    assert 0.1 < bandit.allocation()["new"] < 0.5
    assert column(bandit, "mean")[:3] == before


def test_a_removed_arm_is_gone_and_the_others_keep_their_counts():
    bandit = with_counts(CLOSE_RACE, agent="beta-thompson")
    bandit.remove_arm("B")
    rest = {arm: counts for arm, counts in CLOSE_RACE.items() if arm != "B"}
    assert bandit.allocation() == with_counts(rest, agent="beta-thompson").allocation()
    assert set(bandit.choose_many(1000)) == set(rest)


def test_a_removed_arm_takes_its_outlier_with_it():
    bandit = Bandit(["A", "B", "broken"], "real")
    bandit.update_many(["A", "B"] * 100 + ["broken"], [9, 4, 11, 6] * 50 + [1e12])
    bandit.remove_arm("broken")
    assert bandit.allocation()["A"] > 0.999


def test_a_change_of_units_changes_nothing():
    def play(unit, origin):
        bandit, rng, choices = Bandit(3, "real", seed=0), np.random.default_rng(0), []
        for _ in range(500):
            choices.append(bandit.choose())
            bandit.update(choices[-1], origin + unit * rng.normal(2000 + 500 * choices[-1], 900))
        return choices, column(bandit, "p_best")

    choices, p_best = play(1, 0)
    assert choices.count(2) > 350
    for unit in (1e-3, 1e40):
        assert play(unit, 0) == (choices, pytest.approx(p_best, abs=1e-6))
    # The report's allowance for rare rewards depends a little on where zero lies.
    assert play(1.8, -5000) == (choices, pytest.approx(p_best, abs=0.03))


@pytest.mark.parametrize(
    ("rewards", "top", "prior", "mirrored_prior"),
    [("unit", 1, (2, 5), (5, 2)), ("real", 0, (3, 2), (-3, 2))],
)
def test_minimising_is_maximising_the_mirrored_rewards(rewards, top, prior, mirrored_prior):
    low = Bandit(["A", "B"], rewards, seed=0, prior={"A": prior}, minimize=True)
    high = Bandit(["A", "B"], rewards, seed=0, prior={"A": mirrored_prior})
    for bandit, shown in ((low, lambda x: x), (high, lambda x: top - x)):
        bandit.update("A", shown(0.5))
        bandit.update_many(["A", "B"], [shown(0.75), shown(0.25)])
        bandit.observe("A", 3, mean=shown(0.25), sd=0.25)
    assert low.allocation() == pytest.approx(high.allocation())
    low.observe_all([1000, 1000], [700, 300], [10, 10])
    for bandit in (low, Bandit.from_dict(low.to_dict() | {"state": None})):
        assert (bandit.report().winner, bandit.choose_top(1)) == ("B", ["B"])
        assert bandit.report()["B"].mean == pytest.approx(0.3, abs=0.01)


def test_a_real_prior_counts_until_the_data_overrule_it():
    bandit = Bandit(["A", "B"], "real", seed=0, prior={"A": (100, 5), "B": (80, 5)})
    assert bandit.allocation()["A"] > 0.98
    bandit.observe("B", 1000, mean=130, sd=10)
    assert bandit.allocation()["B"] > 0.98
    assert column(bandit, "mean") == pytest.approx([100, 130], abs=0.5)


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(-1e3, 1e3)), min_size=1))
def test_every_way_of_giving_rewards_keeps_the_same_sums(events):
    singly, together, summed = (Bandit(3, "real") for _ in range(3))
    for arm, reward in events:
        singly.update(arm, reward)
    together.update_many(*zip(*events, strict=True))
    expected = np.zeros((3, 3))
    for arm in {arm for arm, _ in events}:
        own = np.array([reward for played, reward in events if played == arm])
        summed.observe(arm, own.size, mean=own.mean(), sd=own.std(ddof=int(own.size > 1)))
        expected[arm] = own.size, own.sum(), own.var() * own.size
    for bandit in (singly, together, summed):
        assert sums(bandit) == pytest.approx(expected, abs=1e-6)
        assert sum(bandit.allocation().values()) == pytest.approx(1)


@pytest.mark.parametrize("agent", ["thompson", "beta-thompson"])
def test_forgetting_halves_old_rewards_and_leaves_an_untried_arm_at_its_prior(agent):
    bandit = with_counts(
        {"A": (1, 1), "B": (0, 0), "C": (0, 0)}, agent=agent, half_life=200, prior=(1, 1)
    )
    bandit.update_many(["B"] * 200, [0] * 200)
    weight = sum(0.5 ** (age / 200) for age in range(200))
    assert column(bandit, "trials") == pytest.approx([0.5, weight, 0], rel=0.03)
    assert bandit.report()["C"].mean == 0.5
    bandit.observe("B", 200, 0)
    assert column(bandit, "trials") == pytest.approx([0.25, 1.5 * weight, 0], rel=0.03)
    bandit.update_many(["A"] * 2000, [1] * 2000)
    bandit.update_many(["A", "B"] * 500, [0, 1] * 500)
    assert bandit.allocation(["A", "B"])["B"] > 0.99


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.update("A", 2), "not 2"),
        (lambda b: b.update("A", 0.5), "not 0.5"),
        (lambda b: b.update("A", math.nan), "not nan"),
        (lambda b: b.update("A", "yes"), "not 'yes'"),
        (lambda b: b.update("A", None), "not None"),
        (lambda b: b.update("Z", 1), "unknown arm 'Z'"),
        (lambda b: b.update_many(["A", "B"], [1, 7]), "reward 1 must be 0 or 1, not 7"),
        (lambda b: b.update_many(["A", "Z"], [1, 1]), "unknown arm 'Z'"),
        (lambda b: b.update_many(["A"], [1, 1]), "1 arms but 2 rewards"),
        (lambda b: b.observe("A", 5, 6), "successes"),
        (lambda b: b.observe("A", -1, 0), "trials"),
        (lambda b: b.observe("A", 10**15, 0), "at most"),
        (lambda b: b.observe("A", 5), "either successes"),
        (lambda b: b.observe_all([1, 1, 1, 1], [0, 2, 0, 0]), "arm 1"),
        (lambda b: b.observe_all([1], [0]), "all 4 arms"),
        (lambda b: b.choose([]), "at least one arm"),
        (lambda b: b.choose("A"), "arms as a list"),
        (lambda b: b.choose_many(10**12), "count"),
        (lambda b: b.choose_top(5), "count"),
        (lambda b: b.add_arm("A"), "twice"),
        (lambda b: b.add_arm("E", prior=(0, 1)), "alpha"),
        (lambda b: b.remove_arm("Z"), "unknown arm"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, message):
    bandit = with_counts(CLOSE_RACE)
    before = bandit.to_dict()
    with pytest.raises(InputError, match=message):
        call(bandit)
    assert bandit.to_dict() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rewards": "binry"}, "did you mean 'binary'"),
        ({"rewards": "real", "agent": "beta-thompson"}, "needs rewards in"),
        ({"agent": "psrl"}, "not bandit"),
        ({"agent": "ucb1", "prior": (1, 2)}, "takes no prior"),
        ({"prior": {"Z": (1, 2)}}, "unknown arm"),
        ({"prior": 0.3}, "a pair"),
        ({"half_life": 0}, "half_life"),
        ({"half_life": 5, "agent": "thompson:half_life=6"}, "twice"),
    ],
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Bandit(["A", "B"], **options)


def test_rewards_may_be_any_kind_of_number():
    bandit = Bandit(1, "real")
    for reward in (True, np.True_, np.float32(0.5), np.int8(3), Decimal("19.5")):
        bandit.update(np.int64(0), reward)
    assert sums(bandit)[0, 1] == 25


def test_a_seed_fixes_the_choices_and_no_seed_does_not():
    assert Bandit(10, seed=1).choose_many(50) == Bandit(10, seed=1).choose_many(50)
    assert Bandit(10).choose_many(50) != Bandit(10).choose_many(50)


def test_loading_draws_anew_unless_it_is_seeded(tmp_path):
    path = tmp_path / "bandit.json"
    with_counts({"A": (100, 10), "B": (100, 10)}).save(path)
    assert 50 < [sortes.load(path).choose() for _ in range(200)].count("A") < 150
    assert sortes.load(path, seed=3).choose_many(50) == sortes.load(path, seed=3).choose_many(50)


def test_saving_keeps_all_that_was_learned(tmp_path):
    bandit = Bandit(["007", 7], "real", seed=0, prior=(3, 10), half_life=500)
    bandit.add_arm("own", prior=(5, 1))
    bandit.update_many(["007", 7] * 50, np.random.default_rng(0).lognormal(1, 1, 100))
    bandit.save(tmp_path / "bandit.json")
    for twin in (sortes.load(tmp_path / "bandit.json"), copy.deepcopy(bandit)):
        assert twin.to_dict() == bandit.to_dict()
        assert twin.report().to_dict() == bandit.report().to_dict()


FIRST_FORMAT = """{"format": "sortes.bandit", "version": 1, "rewards": "binary",
"agent": "beta-thompson:alpha=1:beta=1", "half_life": null, "prior": null, "extremes": [0, 1],
"arms": [{"arm": "A", "trials": 1, "total": 1, "squares": 0, "prior": null},
         {"arm": "B", "trials": 0, "total": 0, "squares": 0, "prior": [1, 2]}]}"""


def test_the_first_format_still_opens():
    assert Bandit.from_dict(json.loads(FIRST_FORMAT)).allocation()["A"] == pytest.approx(5 / 6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "upgrade"),
        ('"total": 1', '"total": 5', "damaged"),
        ('"trials": 1', '"trials": NaN', "damaged"),
        ('"B"', '"A"', "twice"),
        ("[0, 1]", "[0]", "damaged"),
        ("beta-thompson:alpha=1:beta=1", "mine.py:Agent", "unknown agent"),
        ('"half_life"', '"agent_class": "os:system", "half_life"', "import that first"),
    ],
)
def test_damaged_data_is_refused(old, new, message):
    with pytest.raises(InputError, match=message):
        Bandit.from_dict(json.loads(FIRST_FORMAT.replace(old, new)))


def test_threads_lose_no_reward_while_arms_come_and_go():
    bandit = Bandit(["A", "B"], seed=0)

    def work():
        for _ in range(20_000):
            bandit.update(bandit.choose(["A", "B"]), 1)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        bandit.add_arm("C")
        bandit.remove_arm("C")
    assert sums(bandit)[:, :2].sum(axis=0).tolist() == [80_000, 80_000]


@sortes.compiled
class Turns(NamedTuple):
    turn: np.ndarray
    arms: int

    def act(self, rng):
        self.turn[0] += 1
        return self.turn[0] % self.arms

    def update(self, arm, reward, rng):
        pass


@dataclass(frozen=True)
class RoundRobin(sortes.Agent):
    def start(self, problem):
        return Turns(np.zeros(1, np.int64), problem.arms)


@dataclass(frozen=True)
class Bold(sortes.Agent):
    scale: float = 1.0

    def start(self, problem):
        return sortes.agents.UCB1(self.scale).start(problem)


def test_a_users_agent_does_what_its_methods_allow():
    bandit = Bandit(["A", "B"], agent=RoundRobin())
    bandit.update(bandit.choose(), 1)
    assert bandit.allocation() == {"A": 0.5, "B": 0.5}
    assert bandit.choose_many(3) == ["A", "B", "A"]
    assert Bandit.from_dict(bandit.to_dict()).choose_many(3) == ["B", "A", "B"]
    with pytest.raises(InputError, match="method scores"):
        bandit.choose(["A"])
    for call in (lambda: bandit.add_arm("C"), lambda: bandit.observe("A", 1, 1)):
        with pytest.raises(InputError, match="method observe"):
            call()


def test_a_users_agent_is_loaded_from_its_imported_class():
    saved = with_counts(CLOSE_RACE, agent=Bold(3.0)).to_dict()
    loaded = Bandit.from_dict(saved)
    assert loaded.to_dict() == saved
    assert loaded.allocation()["C"] == 1


def test_a_spread_far_beyond_the_extremes_does_not_hang_a_choice():
    saved = sortes.Bandit(2, "unit").to_dict() | {"extremes": [1e-200, 1e-200]}
    saved["arms"][0] |= {"trials": 1, "total": 1e-200, "squares": 1}
    assert sortes.Bandit.from_dict(saved).choose() in (0, 1)

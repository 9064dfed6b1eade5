import json

import numpy as np
import pytest
from scipy import stats

import sortes


def test_deciding_takes_a_little_more_than_a_test_of_fixed_size():
    """Freedom to look at any time costs about twice the visitors of a test with 50% power."""
    fixed = 4 * 0.0275 * 0.9725 * (stats.norm.ppf(0.975) / 0.005) ** 2
    found = sortes.forecast([0.025, 0.03], goal="decide", runs=200)
    assert 1.5 * fixed < found.visitors < 2.6 * fixed
    assert found.visitors_low < found.visitors < found.visitors_high
    assert found.lost == pytest.approx(0.005 * found.visitors / 2, rel=0.4)
    assert found.right > 0.98


def test_it_predicts_real_experiments(create):
    rates, rng, lengths = {"A": 0.2, "B": 0.45}, np.random.default_rng(0), []
    for seed in range(20):
        e = create(name=str(seed), goal="decide", seed=seed)
        with e.transaction():
            while (report := e.report()).winner is None:
                e.reward_many({d.id: rng.random() < rates[d.arm] for d in e.decide_many(12)})
        lengths.append(report.extra["decisions"])
    found = sortes.forecast(list(rates.values()), goal="decide")
    assert stats.binomtest(int(np.less(lengths, found.visitors).sum()), 20).pvalue > 0.01


def test_earning_is_slower_and_cheaper_and_minimizing_mirrors_it():
    earn, decide = (
        sortes.forecast([0.1, 0.15], goal=goal, runs=200) for goal in ("earn", "decide")
    )
    assert (earn.visitors > 1.5 * decide.visitors, earn.lost < decide.lost) == (True, True)
    assert sortes.forecast([0.9, 0.85], minimize=True, runs=200).visitors == pytest.approx(
        earn.visitors, rel=0.3
    )
    assert sortes.forecast([0.1, 0.15], floor=0.5, runs=200).visitors == pytest.approx(
        decide.visitors, rel=0.3
    )


@pytest.mark.parametrize(("rates", "minimize"), [([0.99, 0.5], False), ([0.001, 0.2], True)])
def test_a_broken_arm_is_beaten_at_little_more_cost_than_in_an_even_split(rates, minimize):
    earn, decide = (
        sortes.forecast(rates, goal=goal, minimize=minimize, runs=100)
        for goal in ("earn", "decide")
    )
    assert earn.lost < 1.5 * decide.lost


def test_equal_arms_stop_with_no_winner_or_reach_the_limit():
    assert sortes.forecast([0.3, 0.3], goal="decide", runs=50).no_winner > 0.85
    short = sortes.forecast([0.3, 0.3], runs=20, max_visitors=100)
    assert (short.visitors, "more than 100 visitors" in str(short)) == (None, True)


def test_a_mapping_gives_its_values_as_the_rates():
    assert sortes.forecast({0: 0.2, 1: 0.4}, runs=1).rates == [0.2, 0.4]


def test_the_command(cli):
    done = cli(
        "forecast", "10%", "0.15", "--goal", "decide", "--runs", "50", "--per-day", "100", "--json"
    )
    assert (
        json.loads(done.out)
        == sortes.forecast([0.1, 0.15], goal="decide", runs=50, per_day=100).to_dict()
    )
    assert "days" in cli("forecast", "0.1,0.15", "--runs", "5", "--per-day", "100").out
    for rates, cause in (
        (["2.5", "3"], "write 3% as 0.03"),
        (["0.1"], "two arms"),
        (["x", "1"], "'x'"),
        (["0,5%", "0,7%"], "'0,5%'"),
        (["0.1", "0.2", "--per-day", "1e-320"], "--per-day"),
    ):
        done = cli("forecast", *rates)
        assert (done.code, cause in done.err) == (2, True)

"""Logs that invite a wrong plan: a failure with no sequel, few visits, and untried actions."""

import numpy as np
import pytest

import sortes
from sortes import InputError
from tests.logs.plan import inventory

FLEET = [
    dict(zip(("state", "action", "next_state", "cost", "count"), row, strict=True))
    for row in [
        ("new", "run", "new", 20, 800),
        ("new", "run", "worn", 20, 200),
        ("worn", "run", "worn", 30, 400),
        ("worn", "run", "failed", 1000, 100),
        ("worn", "service", "new", 70, 100),
    ]
]


def test_it_asks_whether_a_failure_is_an_end(cli, tmp_path):
    with pytest.raises(InputError, match=r"Is 'failed' an end.*ends='failed' or restarts='failed'"):
        sortes.plan(FLEET)
    lines = [",".join(FLEET[0])] + [",".join(map(str, row.values())) for row in FLEET]
    (tmp_path / "fleet.csv").write_text("\n".join(lines))
    assert "--end failed or --restart failed" in cli("plan", tmp_path / "fleet.csv").err
    assert "service" in cli("plan", tmp_path / "fleet.csv", "--restart", "failed").out


def test_each_answer_gives_its_own_plan():
    assert sortes.plan(FLEET, ends="failed", draws=40)["worn"].action == "run"
    advice = sortes.plan(FLEET, restarts="failed", average=True, draws=40)
    assert advice.policy == {"new": "run", "worn": "service", "failed": "restart"}
    # Five days of running, and then one of service.
    assert advice["new"].value == pytest.approx((5 * 20 + 70) / 6)
    assert advice.learner(seed=0).act("worn") == "service"
    with pytest.raises(InputError, match="shows what follows 'worn'"):
        sortes.plan(FLEET, restarts="worn")


def test_waiting_for_ever_is_not_taken_for_the_best_total():
    log = {
        "state": ["s", "s"],
        "action": ["wait", "go"],
        "next_state": ["s", "won"],
        "reward": [0, 1],
        "count": [500, 100],
    }
    advice = sortes.plan(log, discount=1, draws=40)["s"]
    assert (advice.action, advice.value) == ("go", pytest.approx(1))


def test_intervals_hold_on_one_year_of_an_inventory():
    rng, held, logs = np.random.default_rng(0), [], 40
    for _ in range(logs):
        advice = sortes.plan(inventory.logged(365, rng), draws=100)
        truth = inventory.values([advice.policy.get(s, 0) for s in range(21)], 0.99)
        held.append(advice[0].low <= truth[0] <= advice[0].high)
    assert np.mean(held) > 0.95 - 3 * np.sqrt(0.05 * 0.95 / logs)


@pytest.mark.parametrize("seed", range(5))
def test_a_learner_from_a_log_earns_no_less_than_the_old_rule(seed):
    rng = np.random.default_rng(seed)
    learner = sortes.plan(inventory.logged(1500, rng), draws=40).learner(seed, states=range(21))
    stock = old_stock = 10
    earned = old_earned = 0.0
    for demand in rng.poisson(inventory.MEAN_DEMAND, 365):
        order = learner.act(stock)
        profit, after = inventory.day(stock, order, demand)
        learner.update(stock, order, float(profit), int(after))
        old_order = inventory.ORDERS[inventory.OLD_RULE[old_stock]]
        old_profit, old_stock = inventory.day(old_stock, old_order, demand)
        stock, earned, old_earned = int(after), earned + profit, old_earned + old_profit
    assert earned >= old_earned

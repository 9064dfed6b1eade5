import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sortes

REVENUES = {"tea": 5.0, "cake": 10.0, "pie": 8.0, "gum": 3.0}
WEIGHTS = {"tea": 0.9, "cake": 0.2, "pie": 0.6, "gum": 1.5}


def customer(offer, rng):
    odds = np.array([*(WEIGHTS[item] for item in offer), 1])
    return [*offer, None][rng.choice(odds.size, p=odds / odds.sum())]


@pytest.fixture
def shop():
    return sortes.AssortmentBandit(REVENUES, capacity=2, seed=0)


def test_it_learns_from_late_and_shuffled_reports(shop):
    rng = np.random.default_rng(0)
    for _ in range(40):
        offers = [shop.choose() for _ in range(100)]
        for offer in reversed(offers):
            shop.update(offer, customer(offer, rng))
    report = shop.report()
    assert report.best == ("cake", "pie")
    assert report.expected_revenue == pytest.approx(6.8 / 1.8, rel=0.05)
    assert sum(offer == ["cake", "pie"] for offer in offers) > 75
    assert all(row.low < WEIGHTS[row.item] < row.high for row in report.items[1:3])
    assert "cake, pie" in str(report)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["best"] == ["cake", "pie"]


def test_only_eligible_items_are_offered(shop):
    for _ in range(50):
        shop.choose()
        assert shop.choose(eligible=["gum"]) == ["gum"]
    assert shop.choose(eligible=[]) == []


def test_seeds():
    def offers(seed):
        bandit = sortes.AssortmentBandit(list(REVENUES.values()), 2, seed=seed)
        return [bandit.choose() for _ in range(60)]

    assert offers(1) == offers(1)
    assert offers(None) != offers(None)


def test_threads_lose_no_report(shop):
    def serve(_):
        for _ in range(500):
            assert 1 <= len(set(shop.choose())) <= 2
            shop.update(["tea", "pie"], None)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(serve, range(4)))
    assert [row.walkouts for row in shop.report().items] == [2000, 0, 2000, 0]


def test_saving_keeps_what_was_learned(tmp_path):
    shop = sortes.AssortmentBandit(REVENUES, 2, agent="mnl-ucb:scale=0.1")
    shop.update(["tea", "pie"], "pie")
    shop.update(["tea"], None)
    shop.save(tmp_path / "shop.json")
    assert sortes.load(tmp_path / "shop.json").to_dict() == shop.to_dict()


VERSION_1 = {
    "format": "sortes.assortment-bandit",
    "version": 1,
    "agent": "mnl-thompson",
    "capacity": 1,
    "items": ["a", 7],
    "revenues": [1, 1],
    "purchases": [9, 499],
    "walkouts": [99, 999],
    "total_walkouts": 1098,
}


def test_version_1_opens():
    shop = sortes.AssortmentBandit.from_dict(VERSION_1)
    assert [row.weight for row in shop.report().items] == [0.1, 0.5]
    assert shop.choose() == [7]


@pytest.mark.parametrize(
    "damage",
    [{"walkouts": [1]}, {"purchases": [-1, 0]}, {"items": ["a", "a"]}, {"agent": "mine.py"}],
)
def test_damaged_files_are_refused(damage):
    with pytest.raises(sortes.InputError, match="damaged"):
        sortes.AssortmentBandit.from_dict(VERSION_1 | damage)


@pytest.mark.parametrize(
    ("offer", "purchase", "words"),
    [
        (["tea"], "pie", "not in the offer"),
        (["tea", "tee"], None, "did you mean 'tea'"),
        (["tea", "tea"], None, "twice"),
        ("tea", None, "offered items as a list"),
        (["tea"], False, "or None"),
    ],
)
def test_a_bad_report_changes_nothing(shop, offer, purchase, words):
    before = shop.to_dict()
    with pytest.raises(sortes.InputError, match=words):
        shop.update(offer, purchase)
    assert shop.to_dict() == before


def test_an_agent_for_another_problem_is_refused():
    with pytest.raises(sortes.InputError, match="not assortment"):
        sortes.AssortmentBandit(REVENUES, 2, agent="ucb1")


def test_the_best_offer_leaves_out_items_that_were_never_offered():
    shop = sortes.AssortmentBandit({"old": 10, "new": 10}, capacity=1)
    for customer in range(100):
        shop.update(["old"], None if customer % 20 else "old")
    assert shop.report().best == ("old",)

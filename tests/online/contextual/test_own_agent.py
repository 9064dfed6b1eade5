"""A user's contextual agent does what its methods allow."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import sortes
from sortes import ContextualBandit, InputError


@sortes.compiled
class Weights(NamedTuple):
    weights: np.ndarray
    scores: np.ndarray
    rounds: np.ndarray

    def act(self, context, rng):
        for arm in range(self.scores.size):
            self.scores[arm] = 0.1 * rng.normal()
            for j in range(context.shape[1]):
                self.scores[arm] += self.weights[arm, j] * context[0, j]
        return sortes.argmax(self.scores, rng)

    def update(self, arm, reward, context, rng):
        self.rounds[0] += 1
        for j in range(context.shape[1]):
            self.weights[arm, j] += 0.1 * reward * context[0, j]


@dataclass(frozen=True)
class Perceptron(sortes.Agent):
    kinds = ("contextual bandit",)

    def start(self, problem):
        weights = np.zeros((problem.arms, problem.features))
        return Weights(weights, np.zeros(problem.arms), np.zeros(1, np.int64))


@pytest.fixture
def bandit():
    bandit = ContextualBandit(["A", "B"], agent=Perceptron(), seed=0)
    for shop in ["north"] * 20 + ["south", "north"] * 20:
        arm = bandit.choose({"shop": shop})
        bandit.update(arm, 1 if (arm == "A") == (shop == "north") else -1, {"shop": shop})
    return bandit


def test_it_learns_levels_that_come_late_and_is_saved(bandit):
    loaded = ContextualBandit.from_dict(json.loads(json.dumps(bandit.to_dict())))
    assert loaded.to_dict() == bandit.to_dict()
    assert loaded.choose_many({"shop": ["north", "south"]}) == ["A", "B"]
    assert loaded.allocation({"shop": "west"})["A"] == pytest.approx(0.5, abs=0.02)
    rows = json.loads(json.dumps(loaded.report().to_dict(), allow_nan=False))["arms"]
    assert sum(row["trials"] for row in rows) == 60
    assert (rows[0]["mean"], rows[0]["split"]) == (None, pytest.approx(2 / 3, abs=0.01))
    assert "predict" in str(loaded.report())


def test_a_missing_method_is_named(bandit):
    with pytest.raises(InputError, match="method choose"):
        bandit.choose({"shop": "north"}, ["A"])
    with pytest.raises(InputError, match="method stored"):
        bandit.add_arm("C")


def test_levels_that_it_cannot_tell_apart_are_not_cut_silently(bandit, caplog):
    bandit.update_many(["A"] * 50, [1] * 50, {"shop": np.arange(50).astype(str)})
    assert len(caplog.records) == 1 and "count as one" in caplog.text

"""Users' agents: plain Python ones, and compiled ones with faults."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import sortes
from sortes import Bandit, ContextualBandit, InputError, Learner


class Leader:
    """It plays the action with the largest total, in any kind of problem."""

    def __init__(self, actions, position):
        self.totals, self.position = Counter(dict.fromkeys(range(actions), 0)), position

    def act(self, *context_and_rng):
        return self.totals.most_common(1)[0][0]

    def update(self, *step):
        self.totals[step[self.position]] += step[self.position + 1]

    def observe(self, arm, trials, total):
        self.totals[arm] += total


@dataclass(frozen=True)
class Plain(sortes.Agent):
    kinds = "bandit", "contextual bandit", "continuing MDP"

    def start(self, problem):
        return Leader(problem.actions, 1) if hasattr(problem, "states") else Leader(problem.arms, 0)


def test_a_plain_python_agent_plays_in_each_class():
    bandit, contextual = Bandit(2, agent=Plain()), ContextualBandit(2, agent=Plain())
    learner = Learner(1, 2, agent=Plain())
    bandit.update(1, 1)
    contextual.update(1, 1, [0.5])
    learner.update(0, 1, 1, 0)
    assert (bandit.choose(), contextual.choose([0.5]), learner.act(0)) == (1, 1, 1)
    assert bandit.allocation() == {0: 0, 1: 1}
    with pytest.raises(InputError, match="method state_dict"):
        contextual.to_dict()


def test_a_plain_python_agent_is_rebuilt_from_the_sums_alone():
    bandit = Bandit(2, agent=Plain())
    bandit.update_many([1, 1], [1, 1])
    bandit.observe(0, 10, 3)
    assert bandit.choose() == Bandit.from_dict(bandit.to_dict()).choose() == 0


@sortes.compiled
class Counting(NamedTuple):
    t: int

    def act(self, state, rng):
        self.t += 1  # Here.
        return 0

    def update(self, state, action, reward, next_state, rng):
        pass


@sortes.compiled
class Floating(NamedTuple):
    t: int

    def act(self, state, rng):
        return rng.uniform()  # Here.

    def update(self, state, action, reward, next_state, rng):
        pass


@sortes.compiled
class Straying(NamedTuple):
    t: np.ndarray

    def act(self, state, rng):
        return self.t[state + 5]  # Here.

    def update(self, state, action, reward, next_state, rng):
        pass


STATES = Counting(0), Floating(0), Straying(np.zeros(1, np.int64))


@dataclass(frozen=True)
class Faulty(sortes.Agent):
    kinds = ("continuing MDP",)
    fault: int = 0

    def start(self, problem):
        return STATES[self.fault]


@pytest.mark.parametrize("fault", range(len(STATES)))
def test_a_learner_blames_the_users_line(fault):
    line = STATES[fault].act.__code__.co_firstlineno + 1
    with pytest.raises(InputError, match=rf"test_base.py, line {line}\b"):
        Learner(2, 2, agent=Faulty(fault)).act(0)

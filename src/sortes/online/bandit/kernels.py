"""The compiled side of a bandit. Arms are places."""

import math
from typing import Any, NamedTuple

import numpy as np

from sortes.agents.bandit.common.forgetting import Forgetting, Refittable
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled, restore
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.posteriors.arm_stats import ArmStats


@compiled
class Recorded(NamedTuple):
    """Any agent's state, beside a ledger from which `observe` can rebuild it."""

    agent: Any
    fresh: Any
    ledger: ArmStats

    def arm_stats(self) -> ArmStats:
        return self.ledger

    def scores(self, rng: Rng) -> Any:
        return self.agent.scores(rng)

    def act(self, rng: Rng) -> Any:
        return self.agent.act(rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.agent.update(arm, reward, rng)
        self.ledger.record(arm, reward)

    @compiled(inline=False)
    def refit(self) -> None:
        restore(self.agent, self.fresh)
        for arm in range(self.ledger.trials.size):
            if self.ledger.trials[arm] > 0:
                self.agent.observe(arm, self.ledger.trials[arm], self.ledger.totals[arm])


class Desk(NamedTuple):
    agent: Refittable | Forgetting
    rng: Rng


def refit(bound: tuple[Refittable]) -> None:
    bound[0].refit()


@compiled
def choose(desk: Desk) -> int:
    arm = desk.agent.act(desk.rng)
    if not 0 <= arm < desk.agent.arm_stats().trials.size:
        raise InputError("the agent chose an arm that does not exist")
    return arm


def choose_many(desk: Desk, chosen: Ints) -> None:
    for i in range(chosen.size):
        chosen[i] = choose(desk)


@compiled
def _gather_scores(desk: Desk, places: Ints, out: Floats) -> None:
    scores = desk.agent.scores(desk.rng)
    if scores.size != desk.agent.arm_stats().trials.size:
        raise InputError("the agent's scores must have one entry for each arm")
    for i in range(places.size):
        out[i] = -math.inf if math.isnan(scores[places[i]]) else scores[places[i]]


@compiled
def choose_among(desk: Desk, places: Ints) -> int:
    scores = np.empty(places.size)
    _gather_scores(desk, places, scores)
    return int(places[argmax(scores, desk.rng)])


def choose_many_among(desk: Desk, places: Ints, chosen: Ints) -> None:
    for i in range(chosen.size):
        chosen[i] = choose_among(desk, places)


def score(desk: Desk, places: Ints, keys: Floats) -> None:
    """Fill `keys` with a row that breaks ties, and then a row of scores."""
    _gather_scores(desk, places, keys[1])
    for i in range(places.size):
        keys[0, i] = desk.rng.uniform()


def update(desk: Desk, arm: int, reward: float) -> None:
    desk.agent.update(arm, reward, desk.rng)


def update_many(desk: Desk, places: Ints, rewards: Floats) -> None:
    for i in range(places.size):
        desk.agent.update(places[i], rewards[i], desk.rng)

"""The compiled side of a bandit. Arms are indexes."""

import math
from typing import Any, NamedTuple

import numpy as np

from sortes.agents.bandit.common.forgetting import Forgetting, Refittable
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled, restore
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.online.base import restore_state
from sortes.posteriors.arm_stats import ArmStats


@compiled
class WithStats(NamedTuple):
    """Any agent's state, beside the statistics from which its `observe` can rebuild it."""

    agent: Any
    initial: Any
    stats: ArmStats

    def act(self, rng: Rng) -> Any:
        return self.agent.act(rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.agent.update(arm, reward, rng)
        self.stats.record(arm, reward)

    def scores(self, rng: Rng) -> Any:
        return self.agent.scores(rng)

    def arm_stats(self) -> ArmStats:
        return self.stats

    @compiled(inline=False)
    def refit(self) -> None:
        restore(self.agent, self.initial)
        for arm in range(self.stats.trials.size):
            if self.stats.trials[arm] > 0:
                self.agent.observe(arm, self.stats.trials[arm], self.stats.totals[arm])

    def state_dict(self) -> dict[str, Any]:
        return {"agent": self.agent, "stats": self.stats}


class PlainWithStats(WithStats):
    """For a state that is an ordinary Python object."""

    def refit(self) -> None:
        restore_state(self.agent, self.initial)
        super().refit()


class BoundState(NamedTuple):
    agent: Refittable | Forgetting
    rng: Rng


def refit(bound: tuple[Refittable]) -> None:
    bound[0].refit()


@compiled
def choose(bound: BoundState) -> int:
    arm = bound.agent.act(bound.rng)
    if not 0 <= arm < bound.agent.arm_stats().trials.size:
        raise InputError("the agent chose an arm that does not exist")
    return arm


def choose_many(bound: BoundState, chosen: Ints) -> None:
    for i in range(chosen.size):
        chosen[i] = choose(bound)


@compiled
def _gather_scores(bound: BoundState, eligible: Ints, out: Floats) -> None:
    scores = bound.agent.scores(bound.rng)
    if scores.size != bound.agent.arm_stats().trials.size:
        raise InputError("the agent's scores must have one entry for each arm")
    for i in range(eligible.size):
        if math.isnan(scores[eligible[i]]):
            raise InputError("the agent gave an arm a score of NaN")
        out[i] = scores[eligible[i]]


@compiled
def choose_among(bound: BoundState, eligible: Ints) -> int:
    scores = np.empty(eligible.size)
    _gather_scores(bound, eligible, scores)
    return int(eligible[argmax(scores, bound.rng)])


def choose_many_among(bound: BoundState, eligible: Ints, chosen: Ints) -> None:
    for i in range(chosen.size):
        chosen[i] = choose_among(bound, eligible)


def score(bound: BoundState, eligible: Ints, keys: Floats) -> None:
    """Fill `keys` with a row that breaks ties, and then a row of scores."""
    _gather_scores(bound, eligible, keys[1])
    for i in range(eligible.size):
        keys[0, i] = bound.rng.uniform()


def update(bound: BoundState, arm: int, reward: float) -> None:
    bound.agent.update(arm, reward, bound.rng)


def update_many(bound: BoundState, arms: Ints, rewards: Floats) -> None:
    for i in range(arms.size):
        bound.agent.update(arms[i], rewards[i], bound.rng)

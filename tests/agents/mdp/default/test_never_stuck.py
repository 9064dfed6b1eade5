"""A small sure reward against a larger one that is seldom seen."""

import math
from dataclasses import dataclass

import pytest

import sortes
from sortes import envs

STEPS = 10**6


@dataclass(frozen=True)
class UnknownRange(envs.Tabular):
    def reward_range(self):
        return -math.inf, math.inf


def model(*rows):
    return sortes.MDP.from_outcomes(*zip(*rows, strict=True))


SWAPS = model(
    *[(s, 0, 1 - s, 1.0, 0.1) for s in (0, 1)],
    *[(s, 1, 1 - s, 0.2, 1.0) for s in (0, 1)],
    *[(s, 1, s, 0.8, 0.0) for s in (0, 1)],
)
JACKPOT = model((0, 0, 0, 1.0, 1.0), (0, 1, 0, 0.1, 20.0), (0, 1, 0, 0.9, 0.0))
# The far state pays for staying, and one try in twenty gets there.
DOOR = model(
    (0, 0, 0, 1.0, 0.1), (0, 1, 1, 0.05, 0.0), (0, 1, 0, 0.95, 0.0),
    (1, 0, 1, 0.9, 1.0), (1, 0, 0, 0.1, 1.0), (1, 1, 0, 1.0, 0.0),
)  # fmt: skip
# Two paths of four steps, which action 0 gives up. One ends in a sure reward, and one in a gamble.
CLIMB = model(
    (0, 0, 4, 1.0, 0.0), *[(s, 0, 0, 1.0, 0.0) for s in range(1, 7)],
    *[(s, 1, s + 1, 1.0, 0.0) for s in (0, 1, 2, 4, 5)],
    (6, 1, 0, 1.0, 1.0), (3, 1, 0, 0.1, 15.0), (3, 1, 0, 0.9, 0.0),
)  # fmt: skip


def stuck_runs(env, agent="opsrl"):
    """A stuck run loses at least 0.05 per step in each of these problems."""
    result = sortes.simulate(env, agent, STEPS, runs=20, checkpoints=2, workers=1)
    return (result.regret[:, -1] - result.regret[:, -2] > 0.025 * STEPS / 2).sum()


@pytest.mark.parametrize("horizon", [None, 30])
@pytest.mark.parametrize("kind", [envs.Tabular, UnknownRange])
@pytest.mark.parametrize(
    "mdp", [SWAPS, JACKPOT, DOOR, CLIMB], ids=["swaps", "jackpot", "door", "climb"]
)
def test_no_run_is_stuck(mdp, kind, horizon):
    assert stuck_runs(kind(mdp, horizon=horizon)) == 0


@pytest.mark.parametrize("kind", [envs.Tabular, UnknownRange])
def test_it_finds_the_best_room_behind_a_door_that_opens_once_in_a_hundred(kind):
    assert stuck_runs(kind(envs.SixArms().mdp)) == 0


def test_large_penalties_do_not_make_it_explore_more_when_no_range_is_given():
    cliff = envs.Gym(id="CliffWalking-v1").mdp
    known, unknown = (
        sortes.simulate(kind(cliff), "opsrl", 10**5, runs=3, workers=1).regret[:, -1].mean()
        for kind in (envs.Tabular, UnknownRange)
    )
    assert unknown < 2 * known


def test_runs_do_stick_if_optimism_does_not_grow():
    agent = "opsrl:draws_per_visit=1e-6"
    assert stuck_runs(envs.Tabular(JACKPOT), agent) > 5

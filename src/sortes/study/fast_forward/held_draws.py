"""The default `thompson`, with the rounds skipped that its leading arm wins.

The agent holds each arm's normal distribution through an epoch. A challenger can win a round only
if it draws above the leader, which has a known probability. So propose each challenger at that
rate, draw the whole round on condition that it beats the leader, and accept it if it also beats
the rest (Karp and Luby, 1983). It is then accepted exactly as often as it wins. The leader gets
every other round, and their rewards are drawn together, as sums.
"""

import math
from typing import NamedTuple, Protocol, Self

import numpy as np

from sortes.agents.bandit.default.agent import ThompsonState
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditEnvState, BanditInteraction
from sortes.interfaces.base import RegretTracker
from sortes.numerics.random.rng import Rng

# Stepping is quicker when challengers are proposed more often than this.
_MAX_PROPOSAL_RATE = 0.1
_REST = 256
# Coming back this often lets the simulator look for Ctrl-C.
_MAX_PROPOSALS = 4096


class SummingEnvState(BanditEnvState, Protocol):
    def reward_sums(self, arm: int, trials: int, rng: Rng) -> tuple[float, float]:
        """The total of many rewards, and the sum of their squared deviations from its mean."""


@compiled
class HeldDrawsFastForward(NamedTuple):
    agent: ThompsonState
    env: SummingEnvState
    tracker: RegretTracker
    max_rounds: int
    """The most rewards that the environment can sum in a moment."""
    cumulative_rates: Floats
    rest: Ints
    """How many rounds to step plainly before trying to skip again."""

    @classmethod
    def create(cls, interaction: BanditInteraction, max_rounds: int) -> Self:
        rates = np.zeros(interaction.tracker.visits.size)
        return cls(*interaction, max_rounds, rates, np.full(1, _REST))  # type: ignore[arg-type]

    def run_steps(self, limit: int, rng: Rng) -> int:
        """Skip toward the next change of rule. During a rest the caller steps instead."""
        return _skip(self, limit, rng) if limit > 0 and self.rest[0] == 0 else 0

    def finish_step(self, arm: int, rng: Rng) -> None:
        """End a round of a rest, once the agent has chosen."""
        BanditInteraction(self.agent, self.env, self.tracker).finish_step(arm, rng)
        self.rest[0] -= 1

    def lead(self, leader: int, arm: int) -> tuple[float, float]:
        """The leader's draw less the arm's: its mean over its sd, and that sd."""
        means, sds = self.agent.sampler
        sd = math.sqrt(sds[leader] ** 2 + sds[arm] ** 2)
        return (means[leader] - means[arm]) / sd, sd

    def set_rates(self, leader: int) -> float:
        """Each challenger is proposed at the rate φ(z)/z, which covers the normal tail."""
        total = 0.0
        for arm in range(self.cumulative_rates.size):
            if arm != leader:
                z = max(self.lead(leader, arm)[0], 1e-9)
                total += math.exp(-z * z / 2) / (z * math.sqrt(2 * math.pi))
            self.cumulative_rates[arm] = total
        return total

    def proposed_round(self, leader: int, rng: Rng) -> int:
        """Who wins a round in which some challenger is proposed."""
        means, sds = self.agent.sampler
        arm, point = 0, rng.uniform() * self.cumulative_rates[-1]
        while self.cumulative_rates[arm] < point:
            arm += 1
        # Marsaglia's draw from the normal tail beyond z; a rejection undoes the excess rate.
        z, sd = self.lead(leader, arm)
        upset = math.sqrt(z * z + 2 * rng.exponential())
        if rng.uniform() * upset > z:
            return leader
        draw = means[arm] + sds[arm] * (sds[arm] * upset + sds[leader] * rng.normal()) / sd
        for other in range(means.size):
            if other != leader and other != arm and means[other] + sds[other] * rng.normal() > draw:
                return leader
        return arm

    @compiled(inline=False)
    def play(self, arm: int, trials: int, rng: Rng) -> None:
        if trials > 0:
            best = self.env.best_mean()
            total, sum_sq_dev = self.env.reward_sums(arm, trials, rng)
            self.tracker.record_many(arm, trials, best - self.env.mean(arm), best, total)
            if trials == 1:
                self.agent.update(arm, total, rng)
            else:
                self.agent.arm_stats().add(arm, float(trials), total, sum_sq_dev)
                self.agent.count_down(arm, float(trials))


@compiled(inline=False)
def _skip(interaction: HeldDrawsFastForward, limit: int, rng: Rng) -> int:
    """Play rounds under one rule and return how many, or ask for a rest and return 0."""
    agent, leader = interaction.agent, 0
    for arm in range(agent.theta.size):
        if agent.sampler.means[arm] > agent.sampler.means[leader]:
            leader = arm
    rate = interaction.set_rates(leader)
    if not rate <= _MAX_PROPOSAL_RATE:
        interaction.rest[0] = _REST
        return 0
    hazard, rounds = -math.log1p(-rate) + 1e-300, min(limit, int(agent.rounds_left[0]))
    leader_rounds = min(int(agent.trials_left[leader]), interaction.max_rounds)
    # The leader's rewards are owed until the rule is about to change.
    played = owed = 0
    for _ in range(_MAX_PROPOSALS):
        wait, room = rng.exponential() / hazard, min(rounds - played, leader_rounds - owed)
        if wait >= room:
            played, owed = played + room, owed + room
            break
        played, owed = played + int(wait) + 1, owed + int(wait)
        winner = interaction.proposed_round(leader, rng)
        if winner == leader:
            owed += 1
        elif played < rounds and agent.trials_left[winner] > 1:
            interaction.play(winner, 1, rng)
        else:
            interaction.play(leader, owed, rng)
            leader, owed = winner, 1
            break
    interaction.play(leader, owed, rng)
    return played

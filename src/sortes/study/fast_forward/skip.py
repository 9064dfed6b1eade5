"""`beta-thompson` and `gaussian-thompson`, with the rounds skipped in which nothing can happen.

Late in a run one arm leads, and the other posteriors stand still. For a window of rounds, fix a
threshold below the leader's mean. The leader wins every round in which it draws above the
threshold and the others below. Each arm is flagged, independently in each round, with a probability
that covers its draw falling on the wrong side, and only flagged rounds are played out. The rounds
between them are one geometric draw, and their rewards one binomial or normal draw.

Windows end at rounds fixed beforehand, or after a round is complete. Ending one because of a wait
that is already drawn would change the process.
"""

import math
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditEnvState, BanditInteraction
from sortes.interfaces.base import RegretTracker
from sortes.numerics.random.rng import Rng
from sortes.study.fast_forward.envelopes import (
    ABOVE,
    BELOW,
    ArmPosterior,
    Tails,
    draw_short_of,
    propose,
)
from sortes.study.fast_forward.summed import Summed

# The leader's rewards fall below their bound in a window with probability e^-46 = 1e-20, which is
# far less than the spacing of a float64 uniform.
_LOG_RISK = 46.0
# Covers the small terms of Stirling's formula, which do not fall as the counts grow.
_BOUND_MARGIN = 1.25
_MAX_FLAGGED_ROUNDS = 4096
_SHORTEST_REST = 512
# Rough costs in nanoseconds. They decide whether to skip, never the distribution of a run.
_FLAG_COST, _SCAN_COST, _ENVELOPE_COST, _STEP_COST = 150.0, 0.7, 50.0, 20.0


class SummableEnvState(BanditEnvState, Protocol):
    def reward_total(self, arm: int, trials: int, rng: Rng) -> float:
        """The sum of the rewards of many trials."""

    def reward_spread(self, arm: int) -> tuple[float, float]:
        """A reward's variance, and how far below its mean it can fall."""


class Window(NamedTuple):
    leader: int
    threshold: float
    rounds: int


@compiled
class FastForward(NamedTuple):
    agent: Summed
    env: SummableEnvState
    tracker: RegretTracker
    tails: Tails
    step_cost: float
    hazards: Floats
    """-ln(1 - the probability of a flag), by arm."""
    rates: Floats
    others_hazard: Floats
    rest: Ints
    """How many rounds to step plainly before trying another window."""

    @classmethod
    def create(
        cls, agent: Summed, env: Any, tracker: RegretTracker, tails: Tails, draw_cost: float
    ) -> Self:
        arms = tracker.visits.size
        scratch = np.zeros(arms), np.zeros(arms), np.full(1, 0.1), np.full(1, _SHORTEST_REST)
        return cls(agent, env, tracker, tails, _STEP_COST + draw_cost * arms, *scratch)

    def run_steps(self, limit: int, rng: Rng) -> int:
        """Skip through a window. During a rest it plays nothing, and the caller steps instead."""
        return _skip(self, limit, rng) if limit > 0 and self.rest[0] == 0 else 0

    def finish_step(self, arm: int, rng: Rng) -> None:
        """End a round of a rest, once the agent has chosen."""
        BanditInteraction(self.agent, self.env, self.tracker).finish_step(arm, rng)
        self.rest[0] -= 1

    def open_window(self, limit: int) -> Window:
        """Choose the leader and the threshold, and set every arm's hazard."""
        leader, top = 0, -math.inf
        for arm in range(self.hazards.size):
            posterior = self.tails.posterior_of(arm)
            safe_mean = posterior.total / posterior.weight - 2 * self.tails.deviation(posterior)
            if safe_mean > top:
                leader, top = arm, safe_mean
        # Long enough to repay the set-up; longer only lowers the threshold.
        worthwhile = (4 * self.hazards.size + 64) / self.others_hazard[0]
        weight = min(self.tails.posterior_of(leader).weight, 1e15)
        rounds = min(limit, int(max(min(weight / 32, worthwhile), 128.0)))
        worst = self.worst_posterior(leader, rounds)

        # Aim for a third as many flags on the leader as on its challengers, with one Newton step.
        aim = min(max(self.others_hazard[0] / 3, 1 / rounds), 0.05)
        mean, deviation = worst.total / worst.weight, self.tails.deviation(worst)
        margin = deviation * (math.sqrt(-2 * math.log(aim)) - 0.7)
        mass, rate = self.tails.envelope(worst, mean - margin, BELOW)
        threshold = mean - max(margin + math.log(max(mass, 1e-300) / aim) / rate, 1.5 * deviation)
        bound = _BOUND_MARGIN * self.tails.envelope(worst, threshold, BELOW)[0]

        window = Window(leader, threshold, rounds)
        self.hazards[:] = 0.0
        self.hazards[leader] = _hazard(bound)
        self.others_hazard[0] = 0.0
        for arm in range(self.hazards.size):
            self.watch(window, arm)
        return window

    def worst_posterior(self, leader: int, rounds: int) -> ArmPosterior:
        """A posterior whose lower tail covers that of any the leader can have in the window."""
        now = self.tails.posterior_of(leader)
        variance, depth = self.env.reward_spread(leader)
        # Bernstein's maximal inequality bounds how far a sum of rewards can ever lag.
        lag = math.sqrt(2 * variance * rounds * _LOG_RISK) + 2 / 3 * depth * _LOG_RISK
        total = now.total + self.agent.totals[leader] - lag
        weight = now.weight + self.agent.trials[leader]
        last = (total + rounds * self.env.mean(leader)) / (weight + rounds)
        return ArmPosterior(
            min(now.total / now.weight, total / weight, last) * now.weight, now.weight
        )

    def watch(self, window: Window, arm: int) -> None:
        """Bring a challenger's envelope up to date."""
        if arm != window.leader:
            posterior = self.tails.posterior_of(arm)
            mass, self.rates[arm] = self.tails.envelope(posterior, window.threshold, ABOVE)
            before, self.hazards[arm] = self.hazards[arm], _hazard(mass)
            self.others_hazard[0] = max(self.others_hazard[0] - before, 0.0) + self.hazards[arm]

    def hazard(self, window: Window) -> float:
        return float(self.others_hazard[0] + self.hazards[window.leader])

    def pays(self, window: Window) -> bool:
        """Whether skipping is clearly cheaper than stepping."""
        arms = self.hazards.size
        flags = self.hazard(window) * (_FLAG_COST + _SCAN_COST * arms)
        return flags + _ENVELOPE_COST * arms / max(window.rounds, 128) < 0.6 * self.step_cost

    def draw_flags(self, window: Window, rng: Rng) -> tuple[bool, int, float]:
        """In a flagged round: whether the leader is flagged, and the best challenger, or -1."""
        # Flags are the arms hit by a Poisson process that runs along their hazards.
        ahead = -math.log1p(rng.uniform() * math.expm1(-self.hazard(window)))
        leader_flagged, challenger, best = False, -1, window.threshold
        for arm in range(self.hazards.size):
            ahead -= self.hazards[arm]
            if ahead < 0:
                ahead = rng.exponential()
                if arm == window.leader:
                    leader_flagged = True
                    continue
                posterior = self.tails.posterior_of(arm)
                draw = propose(self.tails, posterior, window.threshold, ABOVE, self.rates[arm], rng)
                if draw > best:
                    challenger, best = arm, draw
        return leader_flagged, challenger, best

    def winner(
        self, window: Window, leader_flagged: bool, challenger: int, best: float, rng: Rng
    ) -> int:
        """Draw what else is needed to decide a flagged round."""
        leader, threshold, _ = window
        posterior, low = self.tails.posterior_of(leader), math.nan
        if leader_flagged:
            mass, rate = self.tails.envelope(posterior, threshold, BELOW)
            if rng.uniform() * -math.expm1(-self.hazards[leader]) < mass:
                low = propose(self.tails, posterior, threshold, BELOW, rate, rng)
        if math.isnan(low):
            if challenger < 0:
                return leader
            high = draw_short_of(self.tails, posterior, threshold, BELOW, rng)
            return challenger if high < best else leader
        if challenger >= 0:
            return challenger
        winner = leader
        for arm in range(self.hazards.size):
            if arm != leader:
                posterior = self.tails.posterior_of(arm)
                draw = draw_short_of(self.tails, posterior, threshold, ABOVE, rng)
                if draw > low:
                    winner, low = arm, draw
        return winner

    def pull(self, window: Window, arm: int, trials: int, rng: Rng) -> None:
        """Play `trials` rounds of one arm, split at the last batch end among them."""
        best, agent = self.env.best_mean(), self.agent
        while trials > 0:
            spill = 0 if agent.batch == 1 else (agent.filled[0] + trials) % agent.batch
            part = trials - spill if spill < trials else trials
            total = self.env.reward_total(arm, part, rng)
            self.tracker.record_many(arm, part, best - self.env.mean(arm), best, total)
            for i in range(agent.add(arm, part, total)):
                self.watch(window, agent.held_arms[i])
            trials -= part

    def quiet_rounds(self, window: Window) -> int:
        """How many more trials there can be before a challenger's posterior changes."""
        agent = self.agent
        challengers_held = agent.held_count[0] > (agent.trials[window.leader] > 0)
        return int(agent.batch - agent.filled[0]) if challengers_held else window.rounds


@compiled(inline=False)
def _skip(interaction: FastForward, limit: int, rng: Rng) -> int:
    """Play one window and return its length, or ask for a rest and return 0."""
    window = interaction.open_window(limit)
    # The leader is owed the rounds from `settled` to `played`; their rewards are drawn late.
    played = settled = flagged = 0
    while played < window.rounds and flagged < _MAX_FLAGGED_ROUNDS and interaction.pays(window):
        end = min(window.rounds, settled + interaction.quiet_rounds(window))
        wait = rng.exponential() / interaction.hazard(window)
        if wait >= end - played:
            interaction.pull(window, window.leader, end - settled, rng)
            played = settled = end
            continue
        played += int(wait)
        flagged += 1
        leader_flagged, challenger, best = interaction.draw_flags(window, rng)
        if leader_flagged or challenger >= 0:
            interaction.pull(window, window.leader, played - settled, rng)
            winner = interaction.winner(window, leader_flagged, challenger, best, rng)
            interaction.pull(window, winner, 1, rng)
            settled = played + 1
        played += 1
    interaction.pull(window, window.leader, played - settled, rng)
    if not interaction.pays(window):
        interaction.rest[0] = max(_SHORTEST_REST, interaction.tracker.visits[window.leader] // 64)
        interaction.others_hazard[0] = 0.1
    return played


@compiled
def _hazard(probability: float) -> float:
    """Infinite above a half, where drawing from the other side by rejection would be slow."""
    return -math.log1p(-probability) if probability <= 0.5 else math.inf

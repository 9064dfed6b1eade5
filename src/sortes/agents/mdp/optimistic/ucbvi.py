"""UCBVI (Azar, Osband and Munos, 2017), for episodic MDPs.

Before each episode it runs backward induction on the empirical model plus a bonus; no value may
pass H, or its own last value. With L = ln(5SAT/δ), Hoeffding's bonus is 7HL/√n, and regret is
Õ(H√(SAT)). Bernstein's follows the variance of the next value, and attains Õ(√(HSAT)).

The paper assumes known rewards; where they are learned, ours adds √(L/(2n)). Its constants keep
every value at H, and so play at random, for a very long time; `width` scales the bonus.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np

from sortes.agents.mdp.common.episode_step import EpisodeStep, stage_table
from sortes.agents.mdp.common.limits import bounded_scale
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Positive, Range
from sortes.interfaces.base import EPISODIC
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.reward_scale import RewardScale
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class UCBVIState(NamedTuple):
    counts: TransitionCounts
    step: EpisodeStep
    scale: RewardScale
    bernstein: bool
    width: float
    level: float
    """L."""
    q_values: Floats
    """By stage, state and action."""
    values: Floats
    """By stage and state, with zeros after the last stage; so too `arrivals`."""
    arrivals: Floats
    error_bounds: Floats
    """A bound on the squared error of each state's value at the next stage."""
    inverse_visits: Floats
    """By pair: 1/n."""
    optimistic_rewards: Floats
    """By pair: the reward, plus the part of the bonus that is the same at every stage."""

    def act(self, state: int, rng: Rng) -> int:
        return argmax(self.q_values[self.step.stage(), state], rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        pair = self.counts.pair(state, action)
        self.counts.update(pair, self.scale.to_learn(pair, reward), next_state)
        self.arrivals[self.step.stage() + 1, next_state] += 1
        if self.step.advance():
            self.add_bonuses()
            for stage in range(self.step.stages - 1, -1, -1):
                self.back_up(stage)

    @compiled(inline=False)
    def add_bonuses(self) -> None:
        hl = self.step.stages * self.level
        reward_bonus = 0.0 if self.scale.knows() else math.sqrt(self.level / 2)
        for pair in range(self.optimistic_rewards.size):
            if self.counts.visits[pair]:
                self.inverse_visits[pair] = 1 / self.counts.visits[pair]
                shrink = math.sqrt(self.inverse_visits[pair])
                transition_bonus = 14 * hl / 3 * shrink if self.bernstein else 7 * hl
                bonus = self.width * (transition_bonus + reward_bonus) * shrink
                self.optimistic_rewards[pair] = self.counts.reward_means[pair] + bonus

    @compiled(inline=False)
    def back_up(self, stage: int) -> None:
        counts, horizon = self.counts, float(self.step.stages)
        burn_in = 1e4 * horizon**3 * counts.states * self.optimistic_rewards.size * self.level**2
        for state in range(counts.states if self.bernstein else 0):
            arrivals = max(self.arrivals[stage + 1, state], 1.0)
            self.error_bounds[state] = min(burn_in / arrivals, horizon**2)
        for state in range(counts.states):
            best = -math.inf
            for action in range(counts.actions):
                pair, q = counts.pair(state, action), self.q_values[stage, state, action]
                if self.optimistic_rewards[pair] < q:
                    q = min(q, self.optimistic_rewards[pair] + self.next_value(stage, pair))
                    self.q_values[stage, state, action] = q
                best = max(best, q)
            self.values[stage, state] = best

    def next_value(self, stage: int, pair: int) -> float:
        """Its mean, plus the part of Bernstein's bonus that depends on the stage."""
        total = squares = error_bounds = 0.0
        for index in self.counts.row(pair):
            # Unsigned, which spares the test for a negative index.
            entry = np.uint64(index)
            state, count = np.uint64(self.counts.next_states[entry]), self.counts.counts[entry]
            value = self.values[stage + 1, state]
            total += count * value
            squares += count * value * value
            error_bounds += count * self.error_bounds[state]
        inverse_n = self.inverse_visits[pair]
        if not self.bernstein:
            return float(inverse_n * total)
        deviations = max(squares - inverse_n * total * total, 0.0)
        spread = math.sqrt(8 * self.level * deviations) + math.sqrt(8 * error_bounds)
        return float(inverse_n * (total + self.width * spread))


@dataclass(frozen=True)
class UCBVI(ModelBased):
    """Value iteration with a Hoeffding or Bernstein bonus, for episodic MDPs."""

    kinds: ClassVar[tuple[str, ...]] = (EPISODIC,)

    bonus: Literal["bernstein", "hoeffding"] = "bernstein"
    delta: Annotated[float, Range(1e-100, 1)] = 0.05
    width: Annotated[float, Positive(1e6)] = 1.0
    """A factor on the bonus. Below 1 there is no guarantee."""

    def start(self, problem: MDPProblem) -> UCBVIState:
        if problem.steps is None:
            raise InputError("ucbvi must know the length of the run, so it can only be simulated")
        step, pairs = EpisodeStep.create(problem), problem.states * problem.actions
        return UCBVIState(
            q_values=stage_table(problem, self.name, step.stages),
            counts=TransitionCounts.create(problem.states, problem.actions, problem.steps),
            step=step,
            scale=bounded_scale(problem, self.name),
            bernstein=self.bonus == "bernstein",
            width=self.width,
            level=math.log(5 * pairs * problem.steps / self.delta),
            values=np.zeros((step.stages + 1, problem.states)),
            arrivals=np.zeros((step.stages + 1, problem.states)),
            error_bounds=np.zeros(problem.states),
            inverse_visits=np.zeros(pairs),
            optimistic_rewards=np.full(pairs, np.inf),
        )

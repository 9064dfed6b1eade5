"""UCBVI (Azar, Osband and Munos, 2017), for episodic MDPs.

Before each episode it runs backward induction on the empirical model plus a bonus; no value may
pass H, or its own last value. With L = ln(5SAT/δ), Hoeffding's bonus is 7HL/√n, and regret is
Õ(H√(SAT)). Bernstein's follows the variance of the next value, and attains Õ(√(HSAT)).

The paper assumes known rewards; where they are learned, ours adds √(L/(2n)). Its constants keep
every value at H, and so play at random, for a very long time; `width` scales the bonus.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from sortes.agents.mdp.common.episode_step import Clock, stage_table
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.common.reward_scale import UnitScale
from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.base import EPISODIC
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.transition_counts import TransitionCounts


@compiled
class BonusInduction(NamedTuple):
    counts: TransitionCounts
    clock: Clock
    scale: UnitScale
    bernstein: bool
    width: float
    level: float
    """L."""
    scores: Floats
    """By stage, state and action."""
    values: Floats
    """By stage and state, with zeros after the last stage; so too `arrivals`."""
    arrivals: Floats
    doubts: Floats
    """A bound on the squared error of each state's value at the next stage."""
    shares: Floats
    """By pair: 1/n."""
    payoffs: Floats
    """By pair: the reward, plus the part of the bonus that is the same at every stage."""

    def act(self, state: int, rng: Rng) -> int:
        return argmax(self.scores[self.clock.stage(), state], rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        pair = state * self.counts.actions + action
        self.counts.update(pair, self.scale.to_learn(pair, reward), next_state)
        self.arrivals[self.clock.stage() + 1, next_state] += 1
        if self.clock.tick():
            self.price_pairs()
            for stage in range(self.clock.stages - 1, -1, -1):
                self.back_up(stage)

    @compiled(inline=False)
    def price_pairs(self) -> None:
        reach = self.clock.stages * self.level
        on_reward = 0.0 if self.scale.knows() else math.sqrt(self.level / 2)
        for pair in range(self.payoffs.size):
            if self.counts.visits[pair]:
                self.shares[pair] = 1 / self.counts.visits[pair]
                shrink = math.sqrt(self.shares[pair])
                on_law = 14 * reach / 3 * shrink if self.bernstein else 7 * reach
                bonus = self.width * (on_law + on_reward) * shrink
                self.payoffs[pair] = self.counts.reward_means[pair] + bonus

    @compiled(inline=False)
    def back_up(self, stage: int) -> None:
        counts, horizon = self.counts, float(self.clock.stages)
        burn_in = 1e4 * horizon**3 * counts.states * self.payoffs.size * self.level**2
        for state in range(counts.states if self.bernstein else 0):
            arrivals = max(self.arrivals[stage + 1, state], 1.0)
            self.doubts[state] = min(burn_in / arrivals, horizon**2)
        for state in range(counts.states):
            top = -math.inf
            for action in range(counts.actions):
                pair, score = state * counts.actions + action, self.scores[stage, state, action]
                if self.payoffs[pair] < score:
                    score = min(score, self.payoffs[pair] + self.next_value(stage, pair))
                    self.scores[stage, state, action] = score
                top = max(top, score)
            self.values[stage, state] = top

    def next_value(self, stage: int, pair: int) -> float:
        """Its mean, plus the part of Bernstein's bonus that depends on the stage."""
        total = squares = doubts = 0.0
        for place in self.counts.row(pair):
            # Unsigned, which spares the test for a negative index.
            entry = np.uint64(place)
            state, moves = np.uint64(self.counts.next_states[entry]), self.counts.counts[entry]
            value = self.values[stage + 1, state]
            total += moves * value
            squares += moves * value * value
            doubts += moves * self.doubts[state]
        share = self.shares[pair]
        if not self.bernstein:
            return float(share * total)
        deviations = max(squares - share * total * total, 0.0)
        spread = math.sqrt(8 * self.level * deviations) + math.sqrt(8 * doubts)
        return float(share * (total + self.width * spread))


@dataclass(frozen=True)
class UCBVI(ModelBased):
    """Value iteration with a Hoeffding or Bernstein bonus, for episodic MDPs."""

    kinds: ClassVar[tuple[str, ...]] = (EPISODIC,)

    bonus: Literal["bernstein", "hoeffding"] = "bernstein"
    delta: float = 0.05
    width: float = 1.0
    """A factor on the bonus. Below 1 there is no guarantee."""

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("bonus", self.bonus, ("bernstein", "hoeffding"))
        self._set_validated(
            delta=checks.number("delta", self.delta, 1e-100, 1),
            width=checks.positive("width", self.width, 1e6),
        )

    def start(self, problem: MDPProblem) -> BonusInduction:
        if problem.steps is None:
            raise InputError("ucbvi must know the length of the run, so it can only be simulated")
        clock, pairs = Clock.of(problem), problem.states * problem.actions
        return BonusInduction(
            scores=stage_table(problem, self.name, clock.stages),
            counts=TransitionCounts.empty(problem.states, problem.actions, problem.steps),
            clock=clock,
            scale=UnitScale.of(problem, self.name),
            bernstein=self.bonus == "bernstein",
            width=self.width,
            level=math.log(5 * pairs * problem.steps / self.delta),
            values=np.zeros((clock.stages + 1, problem.states)),
            arrivals=np.zeros((clock.stages + 1, problem.states)),
            doubts=np.zeros(problem.states),
            shares=np.zeros(pairs),
            payoffs=np.full(pairs, np.inf),
        )

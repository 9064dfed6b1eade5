"""IMED-RL (Pesquerel and Maillard, 2022).

At every step it solves the empirical MDP, on the actions tried at least ln²(n) times where the
state's favourite has n, for a bias h. It then plays the least N·K + ln N, where K is the smallest
divergence that would lift the law of r + h(s′) to the best empirical value. In an ergodic MDP
its regret meets the asymptotic lower bound.

As in the authors' package, statisticalrl, each pair starts with one made-up visit, which paid ½
and led everywhere. That package also adds ln(1 + span h) to K for every action but the best, so
it explores far less than the paper says. The default does the same, since its regret is the one
that people compare with; `index=paper` leaves the term out. Rewards are kept in a few bins, each
at its own mean.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from sortes.agents.mdp.common.limits import MAX_SWEEPS, bounded_scale, counts_to_sweep
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.interfaces.base import CONTINUING
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.numerics.special import k_inf
from sortes.posteriors.mdp.reward_scale import RewardScale
from sortes.posteriors.mdp.transition_counts import TransitionCounts

_BINS = 9
_TOLERANCE = 1e-3


@compiled
class MinimumDivergence(NamedTuple):
    counts: TransitionCounts
    scale: RewardScale
    padded: bool
    allowed: Bools
    trusted: Bools
    """The paper's skeleton."""
    means: Floats
    """By pair, with the made-up visit; so too the bins."""
    bin_sizes: Floats
    bin_totals: Floats
    bias: Floats
    improved: Floats
    scores: Floats
    tallies: Floats
    atoms: Floats
    weights: Floats

    def act(self, state: int, rng: Rng) -> int:
        untried = False
        for action in range(self.scores.size):
            visits = self.counts.visits[state * self.scores.size + action]
            self.scores[action] = -visits if self.allowed[state, action] else -math.inf
            untried |= self.scores[action] == 0
        if not untried:
            self.solve()
            self.score(state)
        return argmax(self.scores, rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        first, visits = state * self.scores.size, self.counts.visits
        pair = first + action
        reward = self.scale.to_learn(pair, reward)
        self.counts.update(pair, reward, next_state)
        self.means[pair] += (reward - self.means[pair]) / (visits[pair] + 1)
        place = pair, min(max(int(reward * _BINS), 0), _BINS - 1)
        self.bin_sizes[place] += 1
        self.bin_totals[place] += reward
        most = 1.0
        for other in range(self.scores.size):
            most = max(most, visits[first + other])
        enough = math.log(most) ** 2
        for other in range(self.scores.size):
            trusted = visits[first + other] >= enough
            self.trusted[state, other] = trusted and self.allowed[state, other]

    def mean_bias(self) -> float:
        total = 0.0
        for state in range(self.bias.size):
            total += self.bias[state]
        return total / self.bias.size

    def value(self, pair: int, mean_bias: float) -> float:
        ahead = mean_bias
        for entry in self.counts.row(pair):
            ahead += self.counts.counts[entry] * self.bias[self.counts.next_states[entry]]
        return float(self.means[pair] + ahead / (self.counts.visits[pair] + 1))

    @compiled(inline=False)
    def solve(self) -> None:
        """Relative value iteration from the last step's bias, whose lowest value is 0."""
        for _ in range(MAX_SWEEPS):
            mean_bias, lowest, change = self.mean_bias(), math.inf, 0.0
            for state in range(self.bias.size):
                top = -math.inf
                for action in range(self.scores.size):
                    if self.trusted[state, action]:
                        top = max(top, self.value(state * self.scores.size + action, mean_bias))
                self.improved[state] = top
                lowest = min(lowest, top)
            for state in range(self.bias.size):
                change = max(change, abs(self.improved[state] - lowest - self.bias[state]))
                self.bias[state] = self.improved[state] - lowest
            if change < _TOLERANCE:
                break

    @compiled(inline=False)
    def score(self, state: int) -> None:
        """Set `scores` to minus each index, or to -inf where it is sure not to be the least."""
        first, mean_bias = state * self.scores.size, self.mean_bias()
        best, least, ceiling = -math.inf, math.inf, 1.0
        for other in range(self.bias.size):
            ceiling = max(ceiling, 1 + self.bias[other])
        for action in range(self.scores.size):
            if self.allowed[state, action]:
                self.scores[action] = self.value(first + action, mean_bias)
                if self.scores[action] > best:
                    best, least = self.scores[action], math.log(self.counts.visits[first + action])
        padding = math.log(ceiling) if self.padded else 0.0
        for action in range(self.scores.size):
            if self.allowed[state, action]:
                visits = self.counts.visits[first + action]
                index, gap = math.log(visits), (best - self.scores[action]) / ceiling
                if gap > 0:
                    index += visits * padding
                    # By Pinsker's inequality K is at least 2 gap², which usually settles it.
                    if index + 2 * visits * gap**2 > least:
                        index = math.inf
                    else:
                        index += visits * self.divergence(first + action, best, ceiling)
                self.scores[action] = -index

    @compiled(inline=False)
    def divergence(self, pair: int, target: float, ceiling: float) -> float:
        self.counts.fill_counts(pair, 1 / self.bias.size, self.tallies)
        size = 0
        for place in range(_BINS):
            rewards = self.bin_sizes[pair, place]
            for state in range(self.bias.size if rewards else 0):
                self.atoms[size] = self.bin_totals[pair, place] / rewards + self.bias[state]
                self.weights[size] = rewards * self.tallies[state]
                size += 1
        return k_inf(self.atoms[:size], self.weights[:size], target, ceiling)


@dataclass(frozen=True)
class IMEDRL(ModelBased):
    """Plays the action that is least surely worse than the best, for continuing MDPs."""

    name: ClassVar[str] = "imed-rl"
    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    index: Literal["package", "paper"] = "package"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("index", self.index, ("package", "paper"))

    def start(self, problem: MDPProblem) -> MinimumDivergence:
        scale, counts = bounded_scale(problem, self.name), counts_to_sweep(problem, self.name)
        means = (
            np.clip(scale.to_unit(scale.known), 0, 1)
            if scale.knows()
            else np.full(counts.visits.size, 0.5)
        )
        bins = np.eye(_BINS)[np.minimum(means * _BINS, _BINS - 1).astype(int)]
        return MinimumDivergence(
            counts=counts,
            scale=scale,
            padded=self.index == "package",
            allowed=problem.allowed(),
            trusted=problem.allowed().copy(),
            means=means,
            bin_sizes=bins,
            bin_totals=bins * means[:, None],
            bias=np.zeros(problem.states),
            improved=np.zeros(problem.states),
            scores=np.zeros(problem.actions),
            tallies=np.zeros(problem.states),
            atoms=np.zeros(_BINS * problem.states),
            weights=np.zeros(_BINS * problem.states),
        )

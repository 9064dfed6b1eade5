"""IMED-RL (Pesquerel and Maillard, 2022).

At every step it solves the empirical MDP for a bias h, on the skeleton: the actions with at least
ln²(n) visits, where the state's most visited action has n. It then plays the action of least index
N·K + ln N. Here N is the pair's visits, and K the smallest divergence that would lift the
distribution of r + h(s′) to the best empirical Q-value. In an ergodic MDP its regret meets the
asymptotic lower bound.

As in the authors' package, statisticalrl, each pair starts with one pseudo-visit, which paid ½ and
led to every state. Rewards are kept in a few bins, each at its own mean. That package also adds
ln(1 + span h) to K for every action but the best, which `index=package` repeats. It then explores
far less than the paper says, and its regret can be linear.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from sortes.agents.mdp.common.limits import MAX_SWEEPS, bounded_scale, counts_to_sweep
from sortes.agents.mdp.common.model_based import ModelBased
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
class IMEDRLState(NamedTuple):
    counts: TransitionCounts
    scale: RewardScale
    package_index: bool
    available: Bools
    skeleton: Bools
    means: Floats
    """By pair, with the pseudo-visit; so too the bins."""
    bin_sizes: Floats
    bin_totals: Floats
    bias: Floats
    backed_up: Floats
    scores: Floats
    next_counts: Floats
    atoms: Floats
    weights: Floats

    def act(self, state: int, rng: Rng) -> int:
        untried = False
        for action in range(self.scores.size):
            visits = self.counts.visits[state * self.scores.size + action]
            self.scores[action] = -visits if self.available[state, action] else -math.inf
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
        reward_bin = pair, min(max(int(reward * _BINS), 0), _BINS - 1)
        self.bin_sizes[reward_bin] += 1
        self.bin_totals[reward_bin] += reward
        max_visits = 1.0
        for other in range(self.scores.size):
            max_visits = max(max_visits, visits[first + other])
        min_visits = math.log(max_visits) ** 2
        for other in range(self.scores.size):
            enough = visits[first + other] >= min_visits
            self.skeleton[state, other] = enough and self.available[state, other]

    def mean_bias(self) -> float:
        total = 0.0
        for state in range(self.bias.size):
            total += self.bias[state]
        return total / self.bias.size

    def q_value(self, pair: int, mean_bias: float) -> float:
        next_total = mean_bias
        for entry in self.counts.row(pair):
            next_total += self.counts.counts[entry] * self.bias[self.counts.next_states[entry]]
        return float(self.means[pair] + next_total / (self.counts.visits[pair] + 1))

    @compiled(inline=False)
    def solve(self) -> None:
        """Relative value iteration from the last step's bias, whose lowest value is 0."""
        for _ in range(MAX_SWEEPS):
            mean_bias, lowest, change = self.mean_bias(), math.inf, 0.0
            for state in range(self.bias.size):
                top = -math.inf
                for action in range(self.scores.size):
                    if self.skeleton[state, action]:
                        top = max(top, self.q_value(state * self.scores.size + action, mean_bias))
                self.backed_up[state] = top
                lowest = min(lowest, top)
            for state in range(self.bias.size):
                change = max(change, abs(self.backed_up[state] - lowest - self.bias[state]))
                self.bias[state] = self.backed_up[state] - lowest
            if change < _TOLERANCE:
                break

    @compiled(inline=False)
    def score(self, state: int) -> None:
        """Set `scores` to minus each index, or to -inf where it is sure not to be the least."""
        first, mean_bias = state * self.scores.size, self.mean_bias()
        best, least_index, upper_bound = -math.inf, math.inf, 1.0
        for other in range(self.bias.size):
            upper_bound = max(upper_bound, 1 + self.bias[other])
        for action in range(self.scores.size):
            if self.available[state, action]:
                self.scores[action] = self.q_value(first + action, mean_bias)
                if self.scores[action] > best:
                    best = self.scores[action]
                    least_index = math.log(self.counts.visits[first + action])
        package_term = math.log(upper_bound) if self.package_index else 0.0
        for action in range(self.scores.size):
            if self.available[state, action]:
                visits = self.counts.visits[first + action]
                index, gap = math.log(visits), (best - self.scores[action]) / upper_bound
                if gap > 0:
                    index += visits * package_term
                    # By Pinsker's inequality K is at least 2 gap², which usually settles it.
                    if index + 2 * visits * gap**2 > least_index:
                        index = math.inf
                    else:
                        index += visits * self.divergence(first + action, best, upper_bound)
                self.scores[action] = -index

    @compiled(inline=False)
    def divergence(self, pair: int, target: float, upper_bound: float) -> float:
        self.counts.fill_counts(pair, 1 / self.bias.size, self.next_counts)
        size = 0
        for reward_bin in range(_BINS):
            rewards = self.bin_sizes[pair, reward_bin]
            for state in range(self.bias.size if rewards else 0):
                self.atoms[size] = self.bin_totals[pair, reward_bin] / rewards + self.bias[state]
                self.weights[size] = rewards * self.next_counts[state]
                size += 1
        return k_inf(self.atoms[:size], self.weights[:size], target, upper_bound)


@dataclass(frozen=True)
class IMEDRL(ModelBased):
    """Plays the action that is least surely worse than the best, for continuing MDPs."""

    name: ClassVar[str] = "imed-rl"
    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    index: Literal["paper", "package"] = "paper"

    def start(self, problem: MDPProblem) -> IMEDRLState:
        scale, counts = bounded_scale(problem, self.name), counts_to_sweep(problem, self.name)
        means = np.full(counts.visits.size, 0.5)
        if scale.knows():
            means = np.clip((scale.known - scale.low) / scale.width, 0, 1)
        bins = np.eye(_BINS)[np.minimum(means * _BINS, _BINS - 1).astype(int)]
        return IMEDRLState(
            counts=counts,
            scale=scale,
            package_index=self.index == "package",
            available=problem.allowed(),
            skeleton=problem.allowed().copy(),
            means=means,
            bin_sizes=bins,
            bin_totals=bins * means[:, None],
            bias=np.zeros(problem.states),
            backed_up=np.zeros(problem.states),
            scores=np.zeros(problem.actions),
            next_counts=np.zeros(problem.states),
            atoms=np.zeros(_BINS * problem.states),
            weights=np.zeros(_BINS * problem.states),
        )

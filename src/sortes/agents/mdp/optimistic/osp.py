"""Optimistic sample paths (Ortner, 2020), for tiny MDPs in which every policy mixes.

For each deterministic policy, stored transitions are stitched, oldest first, into the longest
path that it could have taken from the first state. The policy with the highest mean reward plus
√(8 t_mix ln(16tT/δ)/n), on a path of n steps, is played for max(n, √(T/(SA))) steps. Regret is
Õ(√(t_mix SAT)) when every policy mixes within t_mix steps.

It stores every transition and walks every policy, so it is limited in both.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.limits import bounded_scale, check_size
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.core.arrays import Floats, Ints, frozen
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Positive, Range
from sortes.interfaces.base import CONTINUING
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.posteriors.mdp.reward_scale import RewardScale

MAX_POLICIES = 4096
MAX_STATES = 1000
MAX_STEPS = 10**7
MAX_WALKED = 10**9


@compiled
class History(NamedTuple):
    """Every transition, linked to the next from the same pair. Entry `pair` heads that list."""

    links: Ints
    """0 where there is no later transition yet."""
    rewards: Floats
    next_states: Ints
    latest: Ints

    def append(self, time: int, pair: int, reward: float, next_state: int) -> None:
        entry = self.latest.size + time
        self.links[self.latest[pair]] = self.latest[pair] = entry
        self.rewards[entry], self.next_states[entry] = reward, next_state


@compiled
class OSPState(NamedTuple):
    history: History
    scale: RewardScale
    actions: int
    policies: Ints
    used: Ints
    """By policy and state: the last entry of the history that the path has taken there."""
    ends: Ints
    lengths: Floats
    totals: Floats
    upper_bounds: Floats
    time: Ints
    phase_end: Ints
    chosen: Ints
    """The policy of this phase."""
    mixing_time: float
    steps: int
    delta: float
    shortest_phase: float

    def act(self, state: int, rng: Rng) -> int:
        if self.time[0] >= self.phase_end[0]:
            self.choose_policy(state, rng)
        return int(self.policies[self.chosen[0], state])

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        pair, time = state * self.actions + action, self.time[0]
        if self.history.latest.size + time >= self.history.links.size:
            raise InputError("osp has played all the steps that it was started for")
        self.history.append(time, pair, self.scale.to_learn(pair, reward), next_state)
        self.time[0] += 1

    @compiled(inline=False)
    def choose_policy(self, state: int, rng: Rng) -> None:
        time = self.time[0]
        level = 8 * self.mixing_time * math.log(16 * (time + 1) * self.steps / self.delta)
        for policy in range(self.upper_bounds.size):
            if time == 0:
                self.ends[policy] = state
            self.extend(policy)
            length = self.lengths[policy]
            bound = (self.totals[policy] + math.sqrt(level * length)) / max(length, 1.0)
            self.upper_bounds[policy] = bound if length else math.inf
        chosen = self.chosen[0] = argmax(self.upper_bounds, rng)
        self.phase_end[0] = time + math.ceil(max(self.lengths[chosen], self.shortest_phase))

    def extend(self, policy: int) -> None:
        state, used = self.ends[policy], self.used[policy]
        while self.history.links[used[state]]:
            entry = used[state] = self.history.links[used[state]]
            self.lengths[policy] += 1
            self.totals[policy] += self.history.rewards[entry]
            state = self.history.next_states[entry]
        self.ends[policy] = state


@dataclass(frozen=True)
class OSP(ModelBased):
    """Optimism over whole policies, for tiny MDPs with a known mixing time."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING,)

    mixing_time: Annotated[float | None, Positive(1e12)] = None
    """None guesses the number of states."""
    delta: Annotated[float, Range(1e-100, 1)] = 0.05

    def start(self, problem: MDPProblem) -> OSPState:
        if problem.steps is None:
            raise InputError("osp must know the length of the run, so it can only be simulated")
        check_size(self.name, problem.states, MAX_STATES, "the number of states")
        choices = [np.flatnonzero(row) for row in problem.allowed()]
        count, pairs = math.prod(map(len, choices)), problem.states * problem.actions
        check_size(self.name, count, MAX_POLICIES, "the number of policies")
        check_size(self.name, problem.steps, MAX_STEPS, "the number of steps")
        check_size(self.name, count * problem.steps, MAX_WALKED, "policies × steps")
        policies = np.array(list(itertools.product(*choices)), np.int64)
        size = pairs + problem.steps
        links, next_states = np.zeros(size, np.int64), np.zeros(size, np.int64)
        return OSPState(
            history=History(links, np.zeros(size), next_states, np.arange(pairs)),
            scale=bounded_scale(problem, self.name),
            actions=problem.actions,
            policies=frozen(policies),
            used=policies + problem.actions * np.arange(problem.states),
            ends=np.zeros(count, np.int64),
            lengths=np.zeros(count),
            totals=np.zeros(count),
            upper_bounds=np.zeros(count),
            time=np.zeros(1, np.int64),
            phase_end=np.zeros(1, np.int64),
            chosen=np.zeros(1, np.int64),
            mixing_time=float(self.mixing_time or problem.states),
            steps=problem.steps,
            delta=self.delta,
            shortest_phase=math.sqrt(problem.steps / pairs),
        )

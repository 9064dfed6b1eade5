"""Posterior sampling as published: draw an MDP, solve it, and follow it for an epoch.

With several draws a pair, each is an action of the extended MDP (Agrawal and Jia, 2017).
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sortes.agents.mdp.common.epochs import Doubling, Episodes, Epochs
from sortes.agents.mdp.common.limits import check_size
from sortes.agents.mdp.common.model_based import ModelBased
from sortes.agents.mdp.common.policies import Plan, start_plan
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.base import CONTINUING, EPISODIC
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.dirichlet import MOST_STICKS, Dirichlet
from sortes.posteriors.mdp.rewards import Rewards
from sortes.posteriors.mdp.transition_counts import TransitionCounts

MAX_CHANCES = 5 * 10**7
_TOLERANCE = 1e-6


@compiled
class Sampler(NamedTuple):
    counts: TransitionCounts
    laws: Dirichlet
    rewards: Rewards
    draws: int
    threshold: float
    """A pair with fewer visits gets the simple optimistic rule in place of the Dirichlet."""
    allowed: Bools
    epochs: Epochs
    model: SparseMDP
    plan: Plan
    plans_made: Ints
    best_rewards: Floats
    """Room for the simple rule."""

    def act(self, state: int, rng: Rng) -> int:
        if self.epochs.over():
            self.replan(rng)
        return int(self.plan.actions[self.plan.stage(), state])

    def update(
        self, state: int, action: int, reward: float, next_state: int, rng: Rng, times: float = 1.0
    ) -> None:
        pair = state * self.counts.actions + action
        self.counts.update(pair, reward, next_state, times)
        self.epochs.update(pair, self.counts.visits)
        self.plan.advance()

    def gain(self) -> float:
        """Of the latest sampled MDP, in a continuing problem."""
        return float(self.plan.gain[0])  # type: ignore[attr-defined]

    @compiled(inline=False)
    def replan(self, rng: Rng) -> None:
        self.epochs.begin(self.counts.visits)
        self.model.clear()
        for state in range(self.counts.states):
            for action in range(self.counts.actions):
                if not self.allowed[state, action]:
                    continue
                if self.counts.visits[state * self.counts.actions + action] < self.threshold:
                    self.add_simple_draws(state, action, rng)
                else:
                    self.add_posterior_draws(state, action, rng)
        self.plan.solve(self.model, _TOLERANCE * self.rewards.width, rng)
        self.plans_made[0] += 1

    def add_posterior_draws(self, state: int, action: int, rng: Rng) -> None:
        counts, model, pair = self.counts, self.model, state * self.counts.actions + action
        for _ in range(self.draws):
            model.add_choice(state, action, self.rewards.sample(counts, pair, rng), 0.0)
            free = model.offsets[model.count[0]]
            size = self.laws.sample(counts, pair, model.next_states[free:], model.probs[free:], rng)
            model.offsets[model.count[0]] = free + size

    @compiled(inline=False)
    def add_simple_draws(self, state: int, action: int, rng: Rng) -> None:
        """Lower each observed chance by its width, and give what is left to one random state.

        Draws that pick the same state differ only in reward, so the best stands for them all.
        """
        counts, best_rewards = self.counts, self.best_rewards
        pair, log_term = state * counts.actions + action, 3 * math.log(4 * counts.states)
        for target in range(counts.states):
            best_rewards[target] = -math.inf
        for _ in range(self.draws):
            target = rng.integer(counts.states)
            best_rewards[target] = max(best_rewards[target], self.rewards.sample(counts, pair, rng))
        for target in range(counts.states):
            if best_rewards[target] == -math.inf:
                continue
            self.model.add_choice(state, action, best_rewards[target], 0.0)
            missing = 1.0
            for entry in counts.row(pair):
                tally = counts.counts[entry]
                chance = (tally - math.sqrt(tally * log_term) - log_term) / counts.visits[pair]
                if chance > 0 and counts.next_states[entry] != target:
                    self.model.add_outcome(counts.next_states[entry], chance)
                    missing -= chance
            self.model.add_outcome(target, missing)


@dataclass(frozen=True)
class SamplingAgent(ModelBased):
    """What `psrl`, `tsde` and `opsrl` have in common."""

    kinds: ClassVar[tuple[str, ...]] = (CONTINUING, EPISODIC)

    def _sampler(
        self,
        problem: MDPProblem,
        laws: Dirichlet,
        *,
        normal_rewards: bool = False,
        draws: int = 1,
        threshold: float = 0.0,
    ) -> Sampler:
        states, pairs = problem.states, problem.states * problem.actions
        counts = TransitionCounts.empty(states, problem.actions, problem.steps)
        if laws.by_sticks and not threshold:
            outcomes = draws * (counts.most_moves(problem.steps) + MOST_STICKS * pairs)
            size = "the count of chances in its drawn model"
        else:
            outcomes = draws * pairs * (states + MOST_STICKS * laws.by_sticks)
            size = "states² × actions × draws"
        check_size(self.spec(), outcomes, MAX_CHANCES, size)
        return Sampler(
            counts=counts,
            laws=laws,
            rewards=Rewards.within(problem.reward_range, problem.rewards, normal_rewards),
            draws=draws,
            threshold=threshold,
            allowed=problem.allowed(),
            epochs=Episodes.of(problem.horizon) if problem.horizon else Doubling.of(pairs),
            model=SparseMDP.create(states, pairs * draws, outcomes),
            plan=start_plan(problem),
            plans_made=np.zeros(1, np.int64),
            best_rewards=np.zeros(states),
        )

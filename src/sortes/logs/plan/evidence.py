"""A log together with its ends, and the best plan at the log's own frequencies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, option
from sortes.logs.common.grouping import group, sums, take
from sortes.logs.plan.criteria import Criterion, Optimum
from sortes.logs.plan.transitions import Transitions
from sortes.planning.model import graph, transforms
from sortes.planning.model.empirical import empirical_mdp
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.arm_stats import ArmStats, pool


@dataclass(frozen=True)
class Evidence:
    """The transitions that a plan rests on, sorted. Every end is the one state past the log's."""

    pairs: Ints
    next_states: Ints
    rewards: ArmStats
    available: Bools
    """(states, actions). An end has no action, and any other state at least one."""
    criterion: Criterion

    @classmethod
    def create(cls, log: Transitions, ends: Bools, discount: float | None) -> Self:
        terminal, kept = len(log.states), ~ends[log.origins]
        next_states = np.where(np.append(ends, True)[log.next_states], terminal, log.next_states)
        keys, indices = group((log.pairs * (terminal + 1) + next_states)[kept])
        available = log.available.copy()
        available[:, 0] |= ~available.any(axis=1)
        available[ends] = False
        criterion = Criterion(discount, float(np.abs(log.rewards.means).max()) or 1.0)
        rewards = pool(take(log.rewards, kept), indices)
        return cls(*np.divmod(keys, terminal + 1), rewards, available, criterion)

    @cached_property
    def visits(self) -> Floats:
        """(states, actions)"""
        visits = sums(self.pairs, self.rewards.trials, self.available.size)
        return visits.reshape(self.available.shape)

    @cached_property
    def model(self) -> SparseMDP:
        """The empirical MDP."""
        states, actions = self.available.shape
        pairs, rewards = np.divmod(self.pairs, actions), self.rewards
        return empirical_mdp(
            states, *pairs, self.next_states, rewards.trials, rewards.means
        ).choices

    @cached_property
    def best(self) -> Bools:
        """(states, actions): the pairs that were tried and are optimal in the empirical MDP."""
        optimum = self._solved(self.model)
        best = self.criterion.are_best(self.model, optimum) & ~self._idle_choices
        best[optimum.policy] = True
        return self._table(best)

    @cached_property
    def idle(self) -> Bools:
        """For the plain total: pairs that tie with the best only because they put off the end."""
        return self._table(self._idle_choices) & ~self.best

    def objective(self, actions: Ints) -> Floats:
        """Each state's value or gain in the empirical MDP, when these actions are taken."""
        model = self.model
        wanted = np.pad(actions, (0, transforms.state_count(model) - actions.size))
        chosen = model.actions == wanted[transforms.choice_states(model)]
        # A state in which nothing was tried has a single choice, whatever is wanted there.
        policy = model.first[:-1].astype(np.int64)
        policy[transforms.choice_states(model)[chosen]] = np.flatnonzero(chosen)
        return self._solved(transforms.markov_chain(model, policy)).objective[: actions.size]

    @cached_property
    def _idle_choices(self) -> Bools:
        if self.criterion.discount != 1:
            return np.zeros(self.model.rewards.size, bool)
        return graph.end_components(self.model, self.model.rewards == 0)[1]

    def _table(self, by_choice: Bools) -> Bools:
        table = np.zeros((transforms.state_count(self.model), self.available.shape[1]), bool)
        table[transforms.choice_states(self.model), self.model.actions] = by_choice
        return table[: len(self.available)] & (self.visits > 0)

    def _solved(self, model: SparseMDP) -> Optimum:
        optimum = self.criterion.solve(model)
        if optimum is not None:
            return optimum
        if self.criterion.discount != 1:
            raise InputError(f"the plan does not converge; try a lower {option('discount')}")
        raise InputError(
            f"the total is unbounded; use a discount below 1 or {option('average', True)}, or name "
            f"the ends with {option('ends', flag='--end')}"
        )

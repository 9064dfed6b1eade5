"""The MDP of a log's own frequencies, and planning in it or in a draw of the same layout."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.logs.common.grouping import take
from sortes.logs.plan.transitions import Transitions
from sortes.planning.model import transforms
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers import driver
from sortes.posteriors.arm_stats import ArmStats, pool

PRIOR_STATES = 3
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Models:
    """There is a choice for each pair that exists, and one for each end, which stays put."""

    frequencies: SparseMDP
    """Each choice's outcomes are those seen, and then places for the prior's."""
    owners: Ints
    """The choice of each outcome."""
    outcomes: ArmStats
    tries: Floats
    is_end: Bools
    listed_rewards: Floats
    discount: float
    scale: float

    @classmethod
    def of(cls, log: Transitions, ends: Bools, discount: float) -> Self:
        """The last state, one past the log's, is where episodes go that are marked as done."""
        actions = len(log.actions)
        ends = np.append(ends, True)
        exists = np.vstack([log.exists, np.zeros(actions, bool)]) & ~ends[:, None]
        exists[:, 0] |= ~exists.any(axis=1)
        pairs = np.flatnonzero(exists)
        live = ~ends[log.pairs // actions]
        choices = np.searchsorted(pairs, log.pairs[live])
        lengths = np.bincount(choices, minlength=pairs.size) + PRIOR_STATES
        seen = np.arange(choices.size) + PRIOR_STATES * choices

        outcomes = ArmStats.create(lengths.sum())
        for whole, part in zip(outcomes[:3], take(log.paid, live)[:3], strict=True):
            whole[seen] = part
        owners = np.repeat(np.arange(pairs.size), lengths)
        next_states = pairs[owners] // actions
        next_states[seen] = log.next_states[live]
        by_choice = pool(outcomes, owners)
        # A choice that was never tried stays put.
        weights = outcomes.trials + (by_choice.trials == 0)[owners]
        probs = weights / np.bincount(owners, weights)[owners]
        model = transforms.assemble(
            exists.sum(axis=1), pairs % actions, by_choice.means, lengths, next_states, probs
        )
        listed = np.append(log.listed_rewards, np.zeros(actions))[pairs]
        scale = float(np.abs(log.paid.means).max()) or 1.0
        is_end = ends[pairs // actions]
        return cls(model, owners, outcomes, by_choice.trials, is_end, listed, discount, scale)

    @cached_property
    def is_prior(self) -> Bools:
        return np.equal(self.outcomes.trials, 0)

    @cached_property
    def usable(self) -> Bools:
        """The choices that were tried; in a state where none was, all."""
        return (self.tries > 0) | (transforms.gaps(self.frequencies, self.tries) <= 0)

    def observed(self) -> SparseMDP:
        """The frequencies, with a state of which nothing is known worth as little as any other."""
        model, tried = self.frequencies, self.tries > 0
        unknown = ~tried & ~self.is_end
        model = model._replace(
            rewards=np.where(unknown, model.rewards[tried].mean(), model.rewards)
        )
        if (unknown & self.usable).any():
            worst = self.optimal_values(model)[transforms.choice_states(model)[tried]].min()
            model.rewards[unknown] = worst * (1 - self.discount)
        return model

    def following(self, policy: Ints, model: SparseMDP | None = None) -> SparseMDP:
        """`model`, or else the frequencies, with only the policy's choice in each state."""
        return transforms.select(model or self.frequencies, policy, np.ones_like(policy))

    def optimal_values(self, model: SparseMDP) -> Floats:
        """The best that can be done with `usable` choices."""
        layout, places = self._usable_part
        rewards, next_states = model.rewards[self.usable], model.next_states[places]
        part = layout._replace(rewards=rewards, next_states=next_states, probs=model.probs[places])
        return self.values(part)

    def values(self, model: SparseMDP) -> Floats:
        aim = _TOLERANCE * self.scale
        plan = driver.Solver(model).converge(self.discount, aim)
        if not plan.span <= 1e4 * aim:
            raise driver.PlanningError("the plan does not converge; try a lower discount")
        return plan.values + plan.middle / (1 - self.discount)

    def are_best(self, model: SparseMDP, values: Floats, among: Bools | bool = True) -> Bools:
        """The choices that are best, or tie for best, if `values` follow."""
        worth = np.where(
            among, model.rewards + self.discount * transforms.expected_next(model, values), -np.inf
        )
        return transforms.gaps(model, worth) <= 10 * _TOLERANCE * self.scale

    def highest(self, merit: Floats) -> Ints:
        """Each state's first choice of the highest merit."""
        best = np.flatnonzero(transforms.gaps(self.frequencies, merit) == 0)
        return best[np.searchsorted(best, self.frequencies.first[:-1])]

    @cached_property
    def _usable_part(self) -> tuple[SparseMDP, Ints]:
        """The layout of the usable choices, and the places of their outcomes."""
        places = np.flatnonzero(self.usable[self.owners])
        return transforms.restrict(self.frequencies, self.usable), places

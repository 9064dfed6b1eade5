"""Where runs take place: one at a time, or two of a bandit in turn."""

from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Ints
from sortes.core.jit import compiled, restore, tree
from sortes.interfaces.bandit import BanditInteraction
from sortes.interfaces.base import REALIZED_REGRET, REGRET, STRIDE, Interaction
from sortes.numerics.random.rng import Rng
from sortes.study.engine.job import Runs

# With more arms, one run keeps the CPU busy.
_MAX_INTERLEAVED_ARMS = 64


@compiled
class RunSlot(NamedTuple):
    """The memory for one run at a time."""

    interaction: Any
    rng: Rng

    @classmethod
    def create(cls, seed: int, fresh: Interaction) -> Self:
        rng = Rng.from_seed(seed)
        slot = tree.blank_like(cls(fresh, rng))
        restore(slot.rng, rng)
        return slot

    @compiled(inline=False)
    def begin(self, fresh: Interaction, run: int, runs_left: int) -> int:
        """Returns how many runs it has begun."""
        restore(self.interaction, fresh)
        self.rng.start_stream(run)
        self.interaction.env.reset(self.rng)
        return 1

    def run_steps(self, limit: int) -> int:
        return int(self.interaction.run_steps(limit, self.rng))

    def record(self, out: Runs, row: int, column: int) -> None:
        tracker = self.interaction.tracker
        out.regret[row, column] = tracker.regrets[REGRET]
        out.realized_regret[row, column] = tracker.regrets[REALIZED_REGRET]

    def finish(self, out: Runs, row: int) -> None:
        visits = self.interaction.tracker.visits
        for cell in range(visits.size):
            out.visits[row, cell] = visits[cell]

    @compiled(inline=False)
    def finish_bandit(self, out: Runs, row: int) -> None:
        self.finish(out, row)
        for arm in range(out.means.shape[1]):
            out.totals[row, arm] = self.interaction.tracker.totals[arm]
            out.means[row, arm] = self.interaction.env.mean(arm)


@compiled
class InterleavedRuns(NamedTuple):
    """Two runs of a bandit in step. A round mostly waits on the last, so the CPU overlaps them."""

    first: RunSlot
    second: RunSlot
    both: Bools

    @classmethod
    def create(cls, seed: int, fresh: Interaction) -> Self:
        both = tree.blank_like(np.zeros(1, bool))
        return cls(RunSlot.create(seed, fresh), RunSlot.create(seed, fresh), both)

    def begin(self, fresh: Interaction, run: int, runs_left: int) -> int:
        self.both[0] = runs_left > 1 and fresh.tracker.visits.size <= _MAX_INTERLEAVED_ARMS
        begun = self.first.begin(fresh, run, runs_left)
        return begun + self.second.begin(fresh, run + 1, runs_left) if self.both[0] else begun

    def run_steps(self, limit: int) -> int:
        rounds = min(limit, STRIDE)
        self.step(rounds, True, self.both[0])
        return rounds

    def step(self, rounds: int, first_steps: bool, second_steps: bool) -> None:
        first = self.first
        second = self.second
        for _ in range(rounds):
            # Both choose before either learns, or one's reads would wait on the other's writes.
            arm = first.interaction.agent.act(first.rng) if first_steps else 0
            other = second.interaction.agent.act(second.rng) if second_steps else 0
            if first_steps:
                first.interaction.finish_step(arm, first.rng)
            if second_steps:
                second.interaction.finish_step(other, second.rng)

    def record(self, out: Runs, row: int, column: int) -> None:
        self.first.record(out, row, column)
        if self.both[0]:
            self.second.record(out, row + 1, column)

    def finish(self, out: Runs, row: int) -> None:
        self.first.finish_bandit(out, row)
        if self.both[0]:
            self.second.finish_bandit(out, row + 1)


@compiled
class InterleavedFastForward(NamedTuple):
    """Two runs that fast-forward each by itself, and go in step where neither can.

    Their interactions skip in `run_steps`, and say in `rest` how many rounds to step before that.
    """

    runs: InterleavedRuns
    lead: Ints
    """How many rounds each has come beyond the slower."""

    @classmethod
    def create(cls, seed: int, fresh: Interaction) -> Self:
        return cls(InterleavedRuns.create(seed, fresh), tree.blank_like(np.zeros(2, np.int64)))

    def begin(self, fresh: Interaction, run: int, runs_left: int) -> int:
        self.lead[0] = self.lead[1] = 0
        return self.runs.begin(fresh, run, runs_left)

    def run_steps(self, limit: int) -> int:
        """Returns how far the slower run has come."""
        first = self.runs.first
        second = self.runs.second
        lead = self.lead
        if not self.runs.both[0]:
            lead[1] = limit
        left, other_left = limit - lead[0], limit - lead[1]
        done = first.interaction.run_steps(left, first.rng)
        other = second.interaction.run_steps(other_left, second.rng)
        if done + other == 0:
            done = min(left, first.interaction.rest[0])
            other = min(other_left, second.interaction.rest[0])
            rounds = min(done if done else STRIDE, other if other else STRIDE, STRIDE)
            self.runs.step(rounds, done > 0, other > 0)
            done, other = min(done, rounds), min(other, rounds)
        slower = min(lead[0] + done, lead[1] + other)
        lead[0] += done - slower
        lead[1] += other - slower
        return int(slower)

    def record(self, out: Runs, row: int, column: int) -> None:
        self.runs.record(out, row, column)

    def finish(self, out: Runs, row: int) -> None:
        self.runs.finish(out, row)


def slots_for(seed: int, fresh: Interaction) -> RunSlot | InterleavedRuns | InterleavedFastForward:
    if isinstance(fresh, BanditInteraction):
        return InterleavedRuns.create(seed, fresh)
    skips_rounds = hasattr(fresh, "rest") and hasattr(fresh, "finish_step")
    return (InterleavedFastForward if skips_rounds else RunSlot).create(seed, fresh)

"""Where runs are played: one at a time, or two of a bandit in turn."""

from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Bools, Ints
from sortes.core.jit import compiled, restore, tree
from sortes.interfaces.bandit import BanditInteraction
from sortes.interfaces.base import REALIZED_REGRET, REGRET, STRIDE, Interaction
from sortes.numerics.random.rng import Rng
from sortes.study.engine.job import Runs
from sortes.study.fast_forward.skip import FastForward

# With more arms, one run keeps the CPU busy.
_MOST_PAIRED_ARMS = 64


@compiled
class Seat(NamedTuple):
    """Room for one run at a time."""

    interaction: Any
    rng: Rng

    @classmethod
    def of(cls, seed: int, fresh: Interaction) -> Self:
        return cls(tree.blank_like(fresh), tree.copy_of(Rng.from_seed(seed)))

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
        if column == out.regret.shape[1] - 1:
            for cell in range(tracker.visits.size):
                out.visits[row, cell] = tracker.visits[cell]


@compiled
class Pair(NamedTuple):
    """Two runs of a bandit in step. A round mostly waits on the last, so the CPU overlaps them."""

    first: Seat
    second: Seat
    both: Bools

    @classmethod
    def of(cls, seed: int, fresh: Interaction) -> Self:
        both = tree.blank_like(np.zeros(1, bool))
        return cls(Seat.of(seed, fresh), Seat.of(seed, fresh), both)

    def begin(self, fresh: Interaction, run: int, runs_left: int) -> int:
        self.both[0] = runs_left > 1 and fresh.tracker.visits.size <= _MOST_PAIRED_ARMS
        begun = self.first.begin(fresh, run, runs_left)
        return begun + self.second.begin(fresh, run + 1, runs_left) if self.both[0] else begun

    def run_steps(self, limit: int) -> int:
        rounds = min(limit, STRIDE)
        self.step(rounds, True, self.both[0])
        return rounds

    def step(self, rounds: int, first_plays: bool, second_plays: bool) -> None:
        first, second = self.first, self.second
        for _ in range(rounds):
            # Both choose before either learns, or one's reads would wait on the other's writes.
            arm = first.interaction.agent.act(first.rng) if first_plays else 0
            other = second.interaction.agent.act(second.rng) if second_plays else 0
            if first_plays:
                first.interaction.finish_step(arm, first.rng)
            if second_plays:
                second.interaction.finish_step(other, second.rng)

    def record(self, out: Runs, row: int, column: int) -> None:
        self.first.record(out, row, column)
        if self.both[0]:
            self.second.record(out, row + 1, column)


@compiled
class SkippingPair(NamedTuple):
    """Two runs that fast-forward each by itself, and go in step where neither can."""

    pair: Pair
    ahead: Ints
    """How many rounds each has played beyond the slower."""

    @classmethod
    def of(cls, seed: int, fresh: Interaction) -> Self:
        return cls(Pair.of(seed, fresh), tree.blank_like(np.zeros(2, np.int64)))

    def begin(self, fresh: Interaction, run: int, runs_left: int) -> int:
        self.ahead[0] = self.ahead[1] = 0
        return self.pair.begin(fresh, run, runs_left)

    def run_steps(self, limit: int) -> int:
        """Returns how far the slower run has come."""
        first, second, ahead = self.pair.first, self.pair.second, self.ahead
        if not self.pair.both[0]:
            ahead[1] = limit
        left, other_left = limit - ahead[0], limit - ahead[1]
        played, other = (
            first.interaction.run_steps(left, first.rng),
            second.interaction.run_steps(other_left, second.rng),
        )
        if played + other == 0:
            played, other = (
                min(left, first.interaction.rest[0]),
                min(other_left, second.interaction.rest[0]),
            )
            rounds = min(played if played else STRIDE, other if other else STRIDE, STRIDE)
            self.pair.step(rounds, played > 0, other > 0)
            played, other = min(played, rounds), min(other, rounds)
        slower = min(ahead[0] + played, ahead[1] + other)
        ahead[0] += played - slower
        ahead[1] += other - slower
        return int(slower)

    def record(self, out: Runs, row: int, column: int) -> None:
        self.pair.record(out, row, column)


Seats = Seat | Pair | SkippingPair


def seats_for(seed: int, fresh: Interaction) -> Seats:
    if isinstance(fresh, FastForward):
        return SkippingPair.of(seed, fresh)
    return (Pair if isinstance(fresh, BanditInteraction) else Seat).of(seed, fresh)

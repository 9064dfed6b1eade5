"""The compiled loop that plays a job's runs."""

from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core import jit, states
from sortes.core.arrays import Bools, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled, peek, restore, routine
from sortes.core.rng import Rng
from sortes.kinds.bandit import BanditMatch
from sortes.kinds.base import REALIZED_REGRET, REGRET, STRIDE, Match
from sortes.study.job import Job, Runs

STOP, STEPS_DONE = 0, 1
# With more arms, one run keeps the CPU busy.
_MOST_PAIRED_ARMS = 64


class Player:
    """Plays runs of one job on one thread. Another thread may watch or stop it."""

    def __init__(self, job: Job, fresh: Match) -> None:
        self.signals = states.blank_like(np.zeros(2, np.int64))
        self._name = f"{job.agent.name} on {job.env.name}"
        seats = (Pair if isinstance(fresh, BanditMatch) else Seat).of(job.seed, fresh)
        self._args = seats, fresh, job.times, self.signals
        try:
            self._play = jit.specialize(_play_runs, *self._args, 0, Runs.zeros(1, 1, 1))
        except jit.CompileError as error:
            raise InputError(f"{self._name} does not compile: {error}") from error

    def play(self, first_run: int, out: Runs) -> None:
        try:
            self._play(*self._args, first_run, out)
        except (InputError, IndexError) as error:
            raise InputError(f"{self._name}: {error}") from error


@compiled
class Seat(NamedTuple):
    """Room for one run at a time."""

    match: Any
    rng: Rng

    @classmethod
    def of(cls, seed: int, fresh: Match) -> Self:
        return cls(states.blank_like(fresh), states.copy_of(Rng.from_seed(seed)))

    @routine
    def begin(self, fresh: Match, run: int, runs_left: int) -> int:
        """Returns how many runs it has begun."""
        restore(self.match, fresh)
        self.rng.start_stream(run)
        self.match.world.reset(self.rng)
        return 1

    def play(self, limit: int) -> int:
        return int(self.match.play(limit, self.rng))

    def record(self, out: Runs, row: int, column: int) -> None:
        tally = self.match.tally
        out.regret[row, column] = tally.regrets[REGRET]
        out.realized_regret[row, column] = tally.regrets[REALIZED_REGRET]
        if column == out.regret.shape[1] - 1:
            for cell in range(tally.visits.size):
                out.visits[row, cell] = tally.visits[cell]


@compiled
class Pair(NamedTuple):
    """Two runs of a bandit in step. A round mostly waits on the last, so the CPU overlaps them."""

    first: Seat
    second: Seat
    both: Bools

    @classmethod
    def of(cls, seed: int, fresh: Match) -> Self:
        both = states.blank_like(np.zeros(1, bool))
        return cls(Seat.of(seed, fresh), Seat.of(seed, fresh), both)

    def begin(self, fresh: Match, run: int, runs_left: int) -> int:
        self.both[0] = runs_left > 1 and fresh.tally.visits.size <= _MOST_PAIRED_ARMS
        begun = self.first.begin(fresh, run, runs_left)
        return begun + self.second.begin(fresh, run + 1, runs_left) if self.both[0] else begun

    def play(self, limit: int) -> int:
        first, second = self.first, self.second
        both, rounds = self.both[0], min(limit, STRIDE)
        for _ in range(rounds):
            # Both choose before either learns, or one's reads would wait on the other's writes.
            arm = first.match.agent.act(first.rng)
            other = second.match.agent.act(second.rng) if both else arm
            first.match.settle(arm, first.rng)
            if both:
                second.match.settle(other, second.rng)
        return rounds

    def record(self, out: Runs, row: int, column: int) -> None:
        self.first.record(out, row, column)
        if self.both[0]:
            self.second.record(out, row + 1, column)


def _play_runs(
    seats: Seat | Pair, fresh: Match, times: Ints, signals: Ints, first_run: int, out: Runs
) -> None:
    row, rows = 0, out.regret.shape[0]
    while row < rows:
        begun, now = seats.begin(fresh, first_run + row, rows - row), 0
        for column in range(times.size):
            while now < times[column]:
                if peek(signals):
                    return
                played = seats.play(times[column] - now)
                now += played
                signals[STEPS_DONE] += begun * played
            seats.record(out, row, column)
        row += begun

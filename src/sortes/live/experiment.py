"""A bandit whose decisions and rewards are kept in a database."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import Any, Self
from uuid import UUID

from sortes.core import checks, files
from sortes.core.errors import InputError
from sortes.interfaces.base import Agent
from sortes.live import decisions, rewards
from sortes.live.config import Goal, Rewards
from sortes.live.creation import new_config
from sortes.live.decisions import Decision
from sortes.live.export import csv_chunks
from sortes.live.report import experiment_report
from sortes.live.rewards import Receipt
from sortes.live.state.session import Session
from sortes.live.storage.database import Database
from sortes.live.storage.schema import open_database
from sortes.live.storage.store import Store, add_experiment, experiment_names
from sortes.live.validation import ArmName, experiment_name
from sortes.online.arms_report import ArmsReport


class Experiment:
    """A live experiment, in a SQLite file or on a PostgreSQL server. Use `create` or `open`.

    Each call is on disk before it returns. Threads may share one object, and any number of
    processes may open the same experiment.
    """

    def __init__(
        self,
        database: Database,
        name: str,
        seed: int | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.name = name
        self._database = database
        self._session = Session(Store(database, experiment_name(name)), clock)
        self._draws: random.Random = random.SystemRandom()
        if seed is not None:
            # Salted, or a simulation that uses the same seed would share our random numbers.
            self._draws = random.Random(f"sortes {checks.seed(seed)}")

    @classmethod
    def create(
        cls,
        database: files.PathLike,
        name: str,
        arms: Iterable[ArmName] | int,
        *,
        rewards: Rewards = "binary",
        window: float | str | timedelta = "1d",
        floor: float = 0.0,
        half_life: float | None = None,
        counts: Mapping[Any, Any] | None = None,
        agent: Agent | str = "thompson",
        control: ArmName | None = None,
        goal: Goal = "earn",
        minimize: bool = False,
        shares: Mapping[Any, float] | None = None,
        seed: int | None = None,
        clock: Callable[[], float] = time.time,
    ) -> Self:
        """Add an experiment to `database`, a path or a postgresql:// URL, making it if need be.

        A decision with no reward counts as zero once `window` (seconds, or "30m") has passed.
        Each eligible arm gets at least the share `floor`. An outcome loses half its weight in
        `half_life` decisions. `counts` gives arms a past: (trials, successes), or for other than
        binary rewards (trials, mean, sd). `seed` fixes this object's draws, and is not stored.
        """
        config = new_config(
            arms,
            rewards=rewards,
            window=window,
            floor=floor,
            half_life=half_life,
            counts=counts,
            agent=agent,
            control=control,
            goal=goal,
            minimize=minimize,
            shares=shares,
        )
        experiment_name(name)
        checks.seed(seed)
        with open_database(database, create=True).closing_on_failure() as opened:
            add_experiment(opened, name, config.to_json())
            return cls(opened, name, seed, clock)

    @classmethod
    def open(
        cls,
        database: files.PathLike,
        name: str,
        *,
        seed: int | None = None,
        clock: Callable[[], float] = time.time,
    ) -> Self:
        with open_database(database).closing_on_failure() as opened:
            return cls(opened, name, seed, clock)

    @staticmethod
    def names(database: files.PathLike) -> list[str]:
        """The experiments in `database`."""
        with closing(open_database(database)) as opened:
            return experiment_names(opened)

    def decide(
        self,
        eligible: Iterable[ArmName] | None = None,
        *,
        unit: str | int | UUID | None = None,
        context: Any = None,
        key: str | int | UUID | None = None,
    ) -> Decision:
        """Choose an arm.

        A `unit`, such as a user, gets its earlier decision again while that arm is available.
        So does a retry with the same `key`. Give a `context` in every decision or in none.
        """
        asked = [decisions.request(eligible, unit, context, key)]
        with self._session.writing() as replica:
            return decisions.decide(replica, asked, self._draws)[0]

    def decide_many(
        self, requests: int | Iterable[Mapping[str, Any]], *, key: str | int | UUID | None = None
    ) -> list[Decision]:
        """That many decisions, or one for each mapping of `decide`'s arguments: all or none."""
        asked = decisions.requests(requests, key)
        with self._session.writing() as replica:
            return decisions.decide(replica, asked, self._draws)

    def reward(self, id: str, value: float) -> Receipt:
        """Record a decision's reward. A repeat changes nothing, and another value is refused."""
        with self._session.writing() as replica:
            return rewards.record(replica, [(id, value)])[0]

    def reward_many(self, values: Mapping[str, float] | Iterable[Any]) -> list[Receipt]:
        """Record a mapping of ids to rewards, or (id, reward) pairs: all or none."""
        sent = rewards.pairs(values)
        with self._session.writing() as replica:
            return rewards.record(replica, sent)

    def add_arm(self, arm: ArmName) -> None:
        """Add a new arm, or bring back a removed one with its history."""
        with self._session.writing() as replica:
            replica.reconfigure(replica.config.with_arm(arm))

    def pause_arm(self, arm: ArmName) -> None:
        """Stop serving an arm. It stays in the report."""
        with self._session.writing() as replica:
            replica.reconfigure(replica.config.with_status(arm, "paused"))

    def resume_arm(self, arm: ArmName) -> None:
        with self._session.writing() as replica:
            replica.reconfigure(replica.config.with_status(arm, "active"))

    def remove_arm(self, arm: ArmName) -> None:
        """Take an arm out of the running. Its decisions stay in the log, and still take rewards."""
        with self._session.writing() as replica:
            replica.reconfigure(replica.config.with_status(arm, "removed"))

    def report(self) -> ArmsReport:
        with self._session.reading() as replica:
            return experiment_report(self.name, replica)

    def timeline(self) -> dict[str, Any]:
        """Each arm's `decisions` and total `reward` in periods of `seconds`, from `start` on."""
        with self._session.reading() as replica:
            arms = [arm.name for arm in replica.config.arms]
            return {"arms": arms, **replica.aggregates.timeline.to_dict()}

    def export(self, path: files.PathLike) -> None:
        """Write the log as CSV, one row a decision."""
        target = files.writable(path)
        if self._database.is_kept_in(target):
            raise InputError(f"cannot export to {path}: it is the database itself")
        if target.suffix.lower() not in ("", ".csv", ".txt"):
            raise InputError(f"the log is written as CSV, so name the file {target.stem}.csv")
        with files.replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(self.csv())

    def csv(self) -> Iterator[str]:
        """The text of `export`, in pieces."""
        with self._session.reading() as replica:
            return csv_chunks(replica)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Store the calls inside together when the block ends, or none of them if it raises."""
        with self._session.writing():
            yield

    def close(self) -> None:
        with self._database.lock:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Experiment {self.name!r} in {self._database.name}>"

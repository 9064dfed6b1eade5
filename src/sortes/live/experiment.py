"""A bandit whose decisions and rewards are kept in a database."""

import random
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, Self

from sortes.core import checks, files
from sortes.core.errors import InputError, option, short_repr
from sortes.interfaces.base import Agent
from sortes.live import decisions, rewards, validation
from sortes.live.config import Goal, Rewards
from sortes.live.creation import check_same_experiment, new_config
from sortes.live.decisions import Decision
from sortes.live.errors import ConflictError
from sortes.live.export import BYTE_ORDER_MARK, csv_chunks
from sortes.live.report import experiment_report
from sortes.live.rewards import Addition, Receipt
from sortes.live.state.replica import Clock
from sortes.live.state.session import Session
from sortes.live.storage.schema import open_database
from sortes.live.storage.store import Store, experiment_names
from sortes.live.validation import MAX_BATCH, ArmName, Identifier, Window
from sortes.online.arms_report import ArmsReport

_SYSTEM_RANDOM = random.SystemRandom()


class Experiment:
    """A live experiment, in a SQLite file or on a PostgreSQL server. Use `create` or `open`.

    Each call is on disk before it returns. Threads may share one object, and any number of
    processes may open the same experiment.
    """

    def __init__(self, session: Session, seed: int | None = None) -> None:
        self.name, self._database = session.store.name, session.store.database
        self._session = session
        self._draws: random.Random = _SYSTEM_RANDOM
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
        control: ArmName | None = None,
        goal: Goal = "earn",
        minimize: bool = False,
        window: Window = "1d",
        floor: float = 0.0,
        shares: Mapping[Any, float] | None = None,
        half_life: float | None = None,
        counts: Mapping[Any, Any] | None = None,
        agent: Agent | str = "thompson",
        exist_ok: bool = False,
        seed: int | None = None,
        clock: Clock = time.time,
    ) -> Self:
        """Add an experiment to `database`, a path or a postgresql:// URL, making it if need be.

        Lifts are measured from `control`, by default the first arm. The `goal` "earn" loses the
        least reward on the way, and "decide" seeks the quickest verdict. With `minimize`, lower
        rewards are better. A decision with no reward counts as zero once `window` (seconds, or
        "30m") has passed. Each eligible arm gets at least the share `floor`, and those in `shares`
        get exactly theirs. An outcome loses half its weight in `half_life` decisions. `counts`
        gives arms a past: (trials, successes), or for other than binary rewards (trials, mean, sd).
        With `exist_ok`, an experiment of this name and these settings is opened as it is.

        `seed` fixes this object's draws, and `clock` gives it the time in Unix seconds. Neither is
        stored.
        """
        config = new_config(
            arms,
            rewards=rewards,
            control=control,
            goal=goal,
            minimize=minimize,
            window=window,
            floor=floor,
            shares=shares,
            half_life=half_life,
            counts=counts,
            agent=agent,
        )
        # Whatever is refused must be refused before a file is made.
        validation.experiment_name(name), validation.clock(clock), checks.seed(seed)
        exist_ok = checks.flag("exist_ok", exist_ok)
        with open_database(database, create=True).closing_on_failure() as opened:
            is_new = Store(opened, name).create(config.to_json())
            if not (is_new or exist_ok):
                raise ConflictError(f"{opened.name} already has an experiment named {name!r}")
            session = Session(opened, name, clock)
            if not is_new:
                with session.reading() as replica:
                    check_same_experiment(name, replica.config, config)
            return cls(session, seed)

    @classmethod
    def open(
        cls,
        database: files.PathLike,
        name: str,
        *,
        seed: int | None = None,
        clock: Clock = time.time,
    ) -> Self:
        with open_database(database).closing_on_failure() as opened:
            return cls(Session(opened, name, clock), seed)

    @staticmethod
    def names(database: files.PathLike) -> list[str]:
        """The experiments in `database`."""
        with closing(open_database(database)) as opened:
            return experiment_names(opened)

    @staticmethod
    def delete(database: files.PathLike, name: str) -> None:
        """Delete an experiment with its whole log, for good."""
        with closing(open_database(database)) as opened:
            Store(opened, validation.experiment_name(name)).delete()

    def decide(
        self,
        eligible: Iterable[ArmName] | None = None,
        *,
        unit: Identifier | None = None,
        context: Any = None,
        key: Identifier | None = None,
    ) -> Decision:
        """Choose an arm.

        A `unit`, such as a user, gets its earlier decision again while that arm is available, and
        otherwise a stand-in, whose rewards count for the first. A retry with the same `key` gets
        the same decision. A `context` lets the best arm depend on its features.
        """
        return self._decide([decisions.request(eligible, unit, context, key)])[0]

    def decide_many(
        self, requests: int | Iterable[Mapping[str, Any]], *, key: Identifier | None = None
    ) -> list[Decision]:
        """That many decisions, or one for each mapping of `decide`'s arguments: all or none."""
        return self._decide(decisions.requests(requests, key))

    def reward(self, id: str, value: float) -> Receipt:
        """Record a decision's reward. A repeat changes nothing, and another value is refused."""
        with self._session.writing() as replica:
            return rewards.record(replica, [id], [value])[0]

    def reward_many(self, values: Mapping[str, float] | Iterable[Any]) -> list[Receipt]:
        """Record a mapping of ids to rewards, or (id, reward) pairs: all or none."""
        ids, sent = rewards.ids_and_values(values)
        with self._session.writing() as replica:
            return rewards.record(replica, ids, sent)

    def add_reward(
        self,
        *,
        value: float,
        unit: Identifier | None = None,
        id: str | None = None,
        key: Identifier | None = None,
    ) -> Addition:
        """Add `value` to the total of a unit, or of the decision with this `id`.

        A unit's total is that of its first decision, unless that arm has been removed.
        Orders add up, and a refund is negative. Each `key` counts once, however often it is sent.
        """
        with self._session.writing() as replica:
            return rewards.add(replica, unit, id, value, key)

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

    def set_share(self, arm: ArmName, share: float | None) -> None:
        """Give an arm this share of the traffic, however it does. None hands it back."""
        with self._session.writing() as replica:
            replica.reconfigure(replica.config.with_share(arm, share))

    def configure(self, *, floor: float | None = None, window: Window | None = None) -> None:
        """Change the floor, the window or both. A new window holds for earlier decisions too."""
        changes = {}
        if floor is not None:
            changes["floor"] = validation.floor(floor)
        if window is not None:
            changes["window"] = validation.window(window)
        if not changes:
            raise InputError(f"say what to change, with {option('floor')} or {option('window')}")
        with self._session.writing() as replica:
            replica.reconfigure(replica.config.changed(**changes))

    def end(self, winner: ArmName | None = None) -> None:
        """Serve only `winner` from now on, by default the report's, and freeze the report."""
        with self._session.writing() as replica:
            config, ending = replica.config, replica.config.ending
            if ending and (winner is None or config.index(winner) == ending.winner):
                return  # A retry changes nothing.
            served = experiment_report(replica).winner if winner is None else winner
            if served is None:
                raise InputError(
                    f"there is no winner yet; name the arm to serve, with {option('winner')}"
                )
            replica.end(config.kept_index(served))

    def erase(self, unit: Identifier | Iterable[Identifier]) -> int:
        """Forget the id, contexts and keys of a unit, or of several, and keep their counts.

        Gives the number of decisions that were theirs. A SQLite file is rewritten, so that nothing
        of them is left in it.
        """
        if isinstance(unit, Mapping):
            raise InputError(f"give a unit or a list of units, not {short_repr(unit)}")
        listed = checks.one_or_several("units", unit, MAX_BATCH)
        units = {validation.identifier("unit", given) for given in listed}
        with self._session.writing() as replica:
            records = [record for unit in units for record in replica.store.of_unit(unit)]
            replica.erase(records)
            # Even if there are none, since an earlier call may have been cut off before this step.
            self._session.scrub_after_commit()
        return len(records)

    def report(self) -> ArmsReport:
        with self._session.reading() as replica:
            return experiment_report(replica)

    def timeline(self) -> dict[str, Any]:
        """Each arm's `decisions` and total `reward` in periods of `seconds`, from `start` on.

        `last_decision` and `last_reward` are the times of the latest that count, or None.
        """
        with self._session.reading() as replica:
            arms = [arm.name for arm in replica.config.arms]
            return {"arms": arms, **replica.aggregates.timeline()}

    def export(self, path: files.PathLike) -> None:
        """Write the log as CSV, one row a decision."""
        target = files.writable(path)
        if self._database.is_kept_in(target):
            raise InputError(f"cannot export to {path}: it is the database itself")
        if target.suffix.lower() not in ("", ".csv", ".txt"):
            raise InputError(f"the log is written as CSV, so name the file {target.stem}.csv")
        with files.replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            file.write(BYTE_ORDER_MARK)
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
        self._database.close()

    def _decide(self, asked: list[decisions.Request]) -> list[Decision]:
        has_context = any(request.context for request in asked)
        if has_context:
            with self._database.lock:  # Or each thread would learn a model of its own.
                self._session.prepare_model()
        with self._session.writing() as replica:
            return decisions.decide(replica, asked, self._draws, has_context)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Experiment {self.name!r} in {self._database.name}>"

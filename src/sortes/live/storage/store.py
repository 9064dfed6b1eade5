"""Every statement on an experiment's rows. The same SQL runs on both databases.

Decisions are numbered 1, 2, ... and so are rewards. Writers take turns by locking the experiment's
row, which holds both counts, so whoever has read up to a count can ask for exactly what is new.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from sortes.core.errors import unknown
from sortes.live.errors import NoExperimentError, StoreError
from sortes.live.storage.database import Database, LockedRow
from sortes.live.storage.rows import Head, Record, RewardEvent, Settings

T = TypeVar("T")

_PAGE = 10_000
# These are in the order of the fields of `Record` and of `RewardEvent`.
_DECISION_COLUMNS = (
    "number, token, time, arm, propensity, eligible, unit, retry_key, context, stands_in_for, "
    "reward, reward_time, reward_number"
)
_REWARD_COLUMNS = "number, decision, time, value, total, previous, key_digest"
_DECISIONS = f"sortes_decisions (experiment, {_DECISION_COLUMNS})"
_REWARDS = f"sortes_rewards (experiment, {_REWARD_COLUMNS})"
_SELECT_DECISIONS = f"SELECT {_DECISION_COLUMNS} FROM sortes_decisions WHERE experiment = :id AND "
_SELECT_REWARDS = f"SELECT {_REWARD_COLUMNS} FROM sortes_rewards WHERE experiment = :id AND "
_SELECT_NUMBERED = _SELECT_DECISIONS + "number = :number"
# By name, since a deleted experiment's id may be given to another.
_HEAD = (
    "SELECT id, revision, decisions, rewards, checksum FROM sortes_experiments WHERE name = :name"
)
_UNREWARDED = "reward IS NULL AND stands_in_for IS NULL"
_RANGE = "number > :after AND number <= :until ORDER BY number"


def experiment_names(database: Database) -> list[str]:
    return sorted(name for (name,) in database.run("SELECT name FROM sortes_experiments"))


class Store:
    """The rows of the experiment with this name. Call `head` first, and write in a transaction."""

    def __init__(self, database: Database, name: str) -> None:
        self.database, self.name = database, name
        self._run = database.run
        self.row = LockedRow(_HEAD, name)
        self._id = 0

    def damaged(self, part: str, cause: object) -> StoreError:
        return StoreError(f"{self.database.name}: {self.name}'s {part} is damaged: {cause!s:.200}")

    def create(self, config: str) -> bool:
        """False if the name is taken."""
        revision = _new_revision()
        with self.database.transaction(self.row):
            self._run(
                "INSERT INTO sortes_experiments (name, revision, decisions, rewards, design) "
                "VALUES (:name, :revision, 0, 0, :config) ON CONFLICT (name) DO NOTHING",
                name=self.name,
                revision=revision,
                config=config,
            )
            return self.head().revision == revision

    def delete(self) -> None:
        with self.database.transaction(self.row):
            self.head()
            for table in ("sortes_decisions", "sortes_rewards", "sortes_snapshots"):
                self._run(f"DELETE FROM {table} WHERE experiment = :id", id=self._id)
            self._run("DELETE FROM sortes_experiments WHERE id = :id", id=self._id)
        self.database.scrub()

    def head(self) -> Head:
        return self.head_from(self._run(_HEAD, name=self.name))

    def head_from(self, found: list[Any]) -> Head:
        """From what the query of `row` has found."""
        if not found:
            raise self._not_found()
        self._id = found[0][0]
        return Head._make(found[0][1:])

    def advance(self, head: Head) -> None:
        self.database.run_many(
            "UPDATE sortes_experiments SET decisions = ?, rewards = ?, checksum = ? WHERE id = ?",
            [(head.decisions, head.rewards, head.checksum, self._id)],
        )

    def settings(self) -> Settings:
        sql = "SELECT design, first_context, erasures FROM sortes_experiments WHERE id = :id"
        for row in self._run(sql, id=self._id):
            return Settings(*row)
        raise self._not_found()

    def put_settings(self, settings: Settings) -> int:
        """Gives the new revision."""
        revision = _new_revision()
        self._run(
            "UPDATE sortes_experiments SET revision = :revision, design = :config, "
            "first_context = :first_context, erasures = :erasures WHERE id = :id",
            id=self._id,
            revision=revision,
            config=settings.config,
            first_context=settings.first_context,
            erasures=settings.erasures,
        )
        return revision

    def snapshot(self) -> str | None:
        return self._of_snapshot("state")

    def saved_model(self) -> str | None:
        return self._of_snapshot("model")

    def put_snapshot(self, state: str) -> None:
        self._run(
            "INSERT INTO sortes_snapshots (experiment, state) VALUES (:id, :state) "
            "ON CONFLICT (experiment) DO UPDATE SET state = excluded.state",
            id=self._id,
            state=state,
        )

    def put_saved_model(self, model: str | None) -> None:
        sql = "UPDATE sortes_snapshots SET model = :model WHERE experiment = :id"
        self._run(sql, id=self._id, model=model)

    def add_decisions(self, records: Sequence[Record]) -> None:
        self.database.insert(_DECISIONS, [(self._id, *record) for record in records])

    def add_rewards(self, rewards: Sequence[tuple[RewardEvent, Record]]) -> None:
        """Each comes with its decision as it leaves it."""
        events, totals = [], []
        for event, record in rewards:
            events.append((self._id, *event))
            totals.append((*record[-3:], self._id, record.number))
        self.database.insert(_REWARDS, events)
        self.database.run_many(
            "UPDATE sortes_decisions SET reward = ?, reward_time = ?, reward_number = ? "
            "WHERE experiment = ? AND number = ?",
            totals,
        )

    def erase(self, records: Sequence[Record]) -> None:
        self.database.run_many(
            "UPDATE sortes_decisions SET unit = NULL, retry_key = NULL, context = NULL "
            "WHERE experiment = ? AND number = ?",
            [(self._id, record.number) for record in records],
        )

    def by_number(self, numbers: Sequence[int]) -> dict[int, Record]:
        """Those of these decisions that exist."""
        if len(numbers) == 1:
            rows = self._run(_SELECT_NUMBERED, id=self._id, number=numbers[0])
            return {numbers[0]: Record._make(rows[0])} if rows else {}
        found = {}
        for start in range(0, len(numbers), _PAGE):
            listed = ", ".join(f"{number:d}" for number in numbers[start : start + _PAGE])
            found.update({row.number: row for row in self._decisions(f"number IN ({listed})")})
        return found

    def with_key(self, key: str) -> Record | None:
        return _first(self._decisions("retry_key = :key", key=key))

    def of_unit(self, unit: str) -> list[Record]:
        """The unit's decisions, oldest first."""
        # Without an order that only the index has, SQLite would read the whole log.
        return sorted(self._decisions("unit = :unit ORDER BY arm", unit=unit))

    def reward_numbered(self, number: int | None) -> RewardEvent | None:
        return _first(self._events("number = :number", number=number))

    def reward_with_key(self, key_digest: str) -> RewardEvent | None:
        return _first(self._events("key_digest = :key", key=key_digest))

    def decisions(self, after: int, until: int) -> Iterator[Record]:
        for page in self._pages(self._decisions, after, until):
            yield from page

    def decisions_as_of(self, head: Head, after: int = 0) -> Iterator[Record]:
        """The decisions, with the rewards that have come since `head` taken back."""
        seen, earlier_totals = head.rewards, dict[int, float | None]()
        for page in self._pages(self._decisions, after, head.decisions):
            for event in self._events("number > :after ORDER BY number", after=seen):
                earlier_totals.setdefault(event.decision, event.previous)
                seen = event.number
            for record in page:
                if record.reward is None and record.reward_number is not None:
                    raise self.damaged("log", f"decision {record.number} lacks its reward")
                if record.number in earlier_totals:
                    record = record._replace(reward=earlier_totals[record.number])
                yield record

    def rewards(self, after: int, until: int) -> Iterator[tuple[RewardEvent, Record]]:
        """Each reward, with its decision as that reward left it."""
        for page in self._pages(self._events, after, until):
            # No join, which PostgreSQL could plan badly before it has statistics.
            records = self.by_number([event.decision for event in page])
            for event in page:
                yield event, event.applied_to(records[event.decision])

    def reward_events(self, after: int, until: int) -> Iterator[RewardEvent]:
        for page in self._pages(self._events, after, until):
            yield from page

    def contexts(self, until: int) -> Iterator[str]:
        for start in range(0, until, _PAGE):
            for (context,) in self._run(
                "SELECT context FROM sortes_decisions WHERE experiment = :id "
                f"AND context IS NOT NULL AND {_RANGE}",
                id=self._id,
                after=start,
                until=min(start + _PAGE, until),
            ):
                yield context

    def unrewarded(self, arm: int, after: int, most: int) -> Iterator[Record]:
        """An arm's next trials that have no reward."""
        while most > 0 and (
            page := self._decisions(
                f"arm = :arm AND number > :after AND {_UNREWARDED} ORDER BY number LIMIT :most",
                arm=arm,
                after=after,
                most=min(most, _PAGE),
            )
        ):
            yield from page
            after, most = page[-1].number, most - len(page)

    def unrewarded_counts(self, until: int) -> dict[int, int]:
        """By arm, how many of the trials up to this decision have no reward."""
        sql = (
            "SELECT arm, count(*) FROM sortes_decisions "
            f"WHERE experiment = :id AND number <= :until AND {_UNREWARDED} GROUP BY arm"
        )
        return dict(self._run(sql, id=self._id, until=until))

    def _pages(self, select: Callable[..., list[T]], after: int, until: int) -> Iterator[list[T]]:
        """A page at a time, so that a long export lets decisions through between."""
        for start in range(after, until, _PAGE):
            page = select(_RANGE, after=start, until=min(start + _PAGE, until))
            if not page and not select("number = :until", until=until):
                self.head()  # Raises if the experiment has been deleted meanwhile.
                raise self.damaged("log", f"it does not reach the number {until}")
            yield page

    def _decisions(self, condition: str, **values: object) -> list[Record]:
        rows = self._run(_SELECT_DECISIONS + condition, id=self._id, **values)
        return list(map(Record._make, rows))

    def _events(self, condition: str, **values: object) -> list[RewardEvent]:
        rows = self._run(_SELECT_REWARDS + condition, id=self._id, **values)
        return list(map(RewardEvent._make, rows))

    def _of_snapshot(self, column: str) -> str | None:
        sql = f"SELECT {column} FROM sortes_snapshots WHERE experiment = :id"
        return _first([text for (text,) in self._run(sql, id=self._id)])

    def _not_found(self) -> NoExperimentError:
        names = experiment_names(self.database)
        return NoExperimentError(*unknown("experiment", self.name, names).args)


def _first(rows: list[T]) -> T | None:
    return rows[0] if rows else None


def _new_revision() -> int:
    return 1 + secrets.randbits(62)

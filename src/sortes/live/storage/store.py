"""Every statement on an experiment's rows. The same SQL runs on both databases.

Decisions are numbered 1, 2, ... and so are rewards. Writers take turns by locking the experiment's
row, which holds both counts, so whoever has read up to a count can ask for exactly what is new.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sortes.core.errors import unknown
from sortes.live.errors import ConflictError, NotFoundError, StoreError
from sortes.live.storage.database import Database

_PAGE = 10_000


class Head(NamedTuple):
    """How far an experiment has come. `revision` counts the changes to its design."""

    revision: int
    decisions: int
    rewarded: int


class Record(NamedTuple):
    """A stored decision."""

    number: int
    token: str
    time: float
    arm: int
    """A place in the design's list of arms."""
    propensity: float
    eligible: str
    """Hexadecimal; bit i is set if arm i could have been chosen."""
    unit: str | None
    retry_key: str | None
    context: str | None
    """JSON."""
    reward: float | None = None
    reward_time: float | None = None
    reward_number: int | None = None

    @property
    def id(self) -> str:
        # The token keeps an id from being guessed, or mistaken for another experiment's.
        return f"{self.number}-{self.token}"

    def is_late(self, window: float) -> bool:
        return self.reward_time is not None and self.reward_time - self.time > window


_COLUMNS = ", ".join(Record._fields)
_SELECT = f"SELECT {_COLUMNS} FROM sortes_decisions WHERE experiment = :id AND "
_INSERT = (
    f"INSERT INTO sortes_decisions (experiment, {_COLUMNS}) "
    f"VALUES (:id, :{', :'.join(Record._fields)})"
)
_HEAD = "SELECT revision, decisions, rewarded FROM sortes_experiments WHERE id = :id"


def experiment_names(database: Database) -> list[str]:
    return sorted(name for (name,) in database.run("SELECT name FROM sortes_experiments"))


def add_experiment(database: Database, name: str, config: str) -> None:
    with database.transaction():
        if not database.run(
            "INSERT INTO sortes_experiments (name, revision, decisions, rewarded, design) "
            "VALUES (:name, 1, 0, 0, :config) ON CONFLICT (name) DO NOTHING RETURNING id",
            name=name,
            config=config,
        ):
            raise ConflictError(f"{database.name} already has an experiment named {name!r}")


class Store:
    """The rows of one experiment. Write only in a transaction that began with `lock`."""

    def __init__(self, database: Database, name: str) -> None:
        self.database, self._name = database, name
        self._run = database.run
        found = self._run("SELECT id FROM sortes_experiments WHERE name = :name", name=name)
        if not found:
            raise NotFoundError(*unknown("experiment", name, experiment_names(database)).args)
        self._id: int = found[0][0]

    def damaged(self, part: str, cause: object) -> StoreError:
        return StoreError(f"{self.database.name}: {self._name}'s {part} is damaged: {cause!s:.200}")

    def head(self) -> Head:
        return Head(*self._run(_HEAD, id=self._id)[0])

    def lock(self) -> Head:
        # SQLite's transaction has locked the whole file already.
        sql = f"{_HEAD} FOR UPDATE" if self.database.postgres else _HEAD
        return Head(*self._run(sql, id=self._id)[0])

    def advance(self, head: Head) -> None:
        self._run(
            "UPDATE sortes_experiments SET revision = :revision, decisions = :decisions, "
            "rewarded = :rewarded WHERE id = :id",
            id=self._id,
            **head._asdict(),
        )

    def config(self) -> tuple[int, str]:
        """The revision, and the design as JSON."""
        sql = "SELECT revision, design FROM sortes_experiments WHERE id = :id"
        revision, config = self._run(sql, id=self._id)[0]
        return revision, config

    def put_config(self, config: str) -> None:
        sql = "UPDATE sortes_experiments SET design = :config WHERE id = :id"
        self._run(sql, id=self._id, config=config)

    def snapshot(self) -> str | None:
        rows = self._run("SELECT state FROM sortes_snapshots WHERE experiment = :id", id=self._id)
        return rows[0][0] if rows else None

    def put_snapshot(self, state: str) -> None:
        self._run(
            "INSERT INTO sortes_snapshots (experiment, state) VALUES (:id, :state) "
            "ON CONFLICT (experiment) DO UPDATE SET state = excluded.state",
            id=self._id,
            state=state,
        )

    def add_decisions(self, records: Sequence[Record]) -> None:
        self.database.run_many(_INSERT, [dict(r._asdict(), id=self._id) for r in records])

    def add_rewards(self, records: Sequence[Record]) -> None:
        self.database.run_many(
            "UPDATE sortes_decisions SET reward = :reward, reward_time = :reward_time, "
            "reward_number = :reward_number WHERE experiment = :id AND number = :number",
            [dict(r._asdict(), id=self._id) for r in records],
        )

    def numbered(self, number: int) -> Record | None:
        return next(iter(self._select("number = :number", number=number)), None)

    def with_key(self, key: str) -> Record | None:
        return next(iter(self._select("retry_key = :key", key=key)), None)

    def of_unit(self, unit: str) -> list[Record]:
        """The unit's decisions, oldest first."""
        # Without an order that only the index has, SQLite would read the whole log.
        return sorted(self._select("unit = :unit ORDER BY arm", unit=unit))

    def decisions(self, after: int, until: int) -> Iterator[Record]:
        return self._range("number", after, until)

    def rewards(self, after: int, until: int) -> Iterator[Record]:
        """Rewarded decisions, in the order in which their rewards came."""
        return self._range("reward_number", after, until)

    def unanswered(self, arm: int, after: int, most: int) -> Iterator[Record]:
        """An arm's next decisions that have a context and no reward."""
        while most > 0 and (
            page := self._select(
                "arm = :arm AND number > :after AND context IS NOT NULL AND reward IS NULL "
                "ORDER BY number LIMIT :most",
                arm=arm,
                after=after,
                most=min(most, _PAGE),
            )
        ):
            yield from page
            after, most = page[-1].number, most - len(page)

    def _range(self, column: str, after: int, until: int) -> Iterator[Record]:
        if until - after > _PAGE and not self._page(column, until - 1, until):
            raise self.damaged("log", f"it does not reach the {column} {until}")
        for start in range(after, until, _PAGE):
            yield from self._page(column, start, min(start + _PAGE, until))

    def _page(self, column: str, after: int, until: int) -> list[Record]:
        # A long export takes the lock a page at a time, and lets decisions through between.
        with self.database.lock:
            condition = f"{column} > :after AND {column} <= :until ORDER BY {column}"
            return self._select(condition, after=after, until=until)

    def _select(self, condition: str, **values: object) -> list[Record]:
        return list(map(Record._make, self._run(_SELECT + condition, id=self._id, **values)))

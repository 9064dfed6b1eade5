"""One process's copy of an experiment: its config, and what it has summed up of the log."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Self

from sortes.core import checks
from sortes.core.errors import PARSE_ERRORS
from sortes.live.config import Ending, ExperimentConfig
from sortes.live.policy import Policy
from sortes.live.state.aggregates import Aggregates
from sortes.live.storage.rows import Head, Record, RewardEvent, Settings, checksum
from sortes.live.storage.store import Store

if TYPE_CHECKING:
    from sortes.live.state.contextual_model import ContextualModel

Clock = Callable[[], float]

# A snapshot only saves time: if it is damaged or of another version, the log is read instead.
_SNAPSHOT_VERSION = 3
_MIN_EVENTS_PER_SNAPSHOT = 500
_SNAPSHOT_BYTES_PER_EVENT = 100
_YEAR_9000 = 2.2e11


class Replica:
    """It writes through to the store. Discard it if one of its methods fails part-way.

    From the experiment's end on, the aggregates take in nothing more and their time stands still.
    """

    def __init__(
        self, store: Store, clock: Clock, config: ExperimentConfig, aggregates: Aggregates
    ) -> None:
        self.store, self._clock, self.config, self.aggregates = store, clock, config, aggregates
        self.head = Head()
        self._settings = Settings("", 0, 0)
        self._policy: Policy | None = None
        self._model: ContextualModel | None = None
        self._next_snapshot = _MIN_EVENTS_PER_SNAPSHOT

    @classmethod
    def from_log(cls, store: Store, clock: Clock, head: Head) -> Self:
        config = _parsed_config(store, store.settings())
        replica = cls(store, clock, config, Aggregates(config))
        replica.catch_up(head)
        # Having read every row, it needs no check; and a migrated store's sum starts from zero.
        replica.head = replica.head._replace(checksum=head.checksum)
        if replica.head != head:
            raise store.damaged("log", "it lacks its latest rows")
        return replica

    @classmethod
    def from_snapshot(cls, store: Store, clock: Clock, text: str) -> Self:
        saved = json.loads(text)
        checks.one_of("version", saved["version"], [_SNAPSHOT_VERSION])
        config = ExperimentConfig.from_json(saved["config"])
        replica = cls(store, clock, config, Aggregates.from_dict(saved["aggregates"], config))
        decisions, rewards, total = (checks.integer("a count", n, 0, 2**63) for n in saved["head"])
        replica.head = Head(0, decisions, rewards, total)
        replica.plan_snapshot(len(text))
        return replica

    @property
    def contextual(self) -> bool:
        """Whether any decision before the end has had a context."""
        return self._settings.first_context > 0

    def clock(self) -> float:
        now = self._clock()
        if type(now) is float and 0 <= now <= _YEAR_9000:
            return now
        return checks.number("the clock's time in Unix seconds", now, 0, _YEAR_9000)

    def now(self) -> float:
        """The time at which the aggregates are read."""
        return self.clock() if self.config.ending is None else self.config.ending.time

    def policy(self) -> Policy:
        """The policy, up to date."""
        if self._policy is None:
            self._policy = Policy(self.aggregates, self.config)
        self._policy.keep_fresh(self.config, self.now())
        return self._policy

    def model(self) -> "ContextualModel":
        """The model for decisions with a context, up to date."""
        first = self._settings.first_context
        model = self._model or self._new_model()
        if first:
            # Until then, a context that is refused must not fix the shape of the later ones.
            self._model = None
            model.learn(self.config, self.policy().evidence, self.head)
            self._model = model
        return model

    def relearning(self) -> Callable[[], None] | None:
        """If the model must be loaded or learned anew, a job that does so and needs no lock."""
        if not self.contextual or self.config.ending or (self._model and not self._model.is_spent):
            return None
        model, erasures = self._model or self._new_model(), self._settings.erasures
        self._model, moment = None, (self.config, self.policy().evidence, self.head)

        def learn() -> None:
            model.learn(*moment)
            with self.store.database.lock:
                if self._settings.erasures == erasures:
                    self._model = model

        return learn

    def catch_up(self, head: Head) -> bool:
        """Take in what others have written. False if the store's past is not this copy's past.

        That happens when a backup is restored, or a transaction is rolled back.
        """
        if head.revision != self.head.revision:
            settings = self.store.settings()
            config = _parsed_config(self.store, settings)
            if not config.continues(self.config, self.head.decisions, self.head.rewards):
                return False
            self._follow(config, settings, head.revision)
        self._take_decisions(self.store.decisions(self.head.decisions, head.decisions))
        self._take_rewards(self.store.rewards(self.head.rewards, head.rewards))
        return self.head == head

    def add_decisions(self, records: Sequence[Record]) -> None:
        self.store.add_decisions(records)
        self._take_decisions(records)
        if not self.contextual and self.config.ending is None:
            for record in records:
                if record.context is not None:
                    return self._change(self.config, first_context=record.number)
        return None

    def add_rewards(self, rewards: Sequence[tuple[RewardEvent, Record]]) -> None:
        self.store.add_rewards(rewards)
        self._take_rewards(rewards)

    def reconfigure(self, config: ExperimentConfig) -> None:
        if self.contextual and len(config.arms) > len(self.config.arms):
            # A model with no capacity for the arm must refuse it now, not every call afterwards.
            self.model().add_arms(config)
        self._change(config)

    def end(self, winner: int) -> None:
        ending = Ending(winner, self.clock(), self.head.decisions, self.head.rewards)
        self._change(self.config.changed(ending=ending))

    def erase(self, records: Sequence[Record]) -> None:
        self.store.erase(records)
        if any(record.context is not None for record in records):
            # A model holds contexts, so every process must learn its own anew.
            self.store.put_saved_model(None)
            self._change(self.config, erasures=self._settings.erasures + 1)

    @property
    def snapshot_is_due(self) -> bool:
        return self.head.decisions + self.head.rewards >= self._next_snapshot

    def plan_snapshot(self, size: int = 0) -> None:
        """The larger a snapshot is, the longer until the next."""
        gap = max(_MIN_EVENTS_PER_SNAPSHOT, size // _SNAPSHOT_BYTES_PER_EVENT)
        self._next_snapshot = self.head.decisions + self.head.rewards + gap

    def save_snapshot(self) -> None:
        state = {
            "version": _SNAPSHOT_VERSION,
            "head": [self.head.decisions, self.head.rewards, self.head.checksum],
            "config": self.config.to_json(),
            "aggregates": self.aggregates.to_dict(),
        }
        text = json.dumps(state, separators=(",", ":"))
        model = self._model.to_json() if self._model else None
        self.plan_snapshot(len(text) + len(model or ""))
        self.store.put_snapshot(text)
        if model is not None:
            self.store.put_saved_model(model)

    def _new_model(self) -> "ContextualModel":
        from sortes.live.state.contextual_model import ContextualModel

        return ContextualModel(self.store, self.config, self._settings.first_context)

    def _take_decisions(self, records: Iterable[Record]) -> None:
        ending, (revision, count, rewards, total) = self.config.ending, self.head
        for record in records:
            if ending is None or record.number <= ending.decisions:
                self.aggregates.add_decision(record)
            count, total = record.number, total + checksum(record)
        self.head = Head(revision, count, rewards, total)

    def _take_rewards(self, rewards: Iterable[tuple[RewardEvent, Record]]) -> None:
        ending, (revision, decisions, count, total) = self.config.ending, self.head
        for event, record in rewards:
            if ending is None or event.number <= ending.rewards:
                self.aggregates.add_reward(event, record)
            count, total = event.number, total + checksum(record, event.total)
        self.head = Head(revision, decisions, count, total)

    def _change(self, config: ExperimentConfig, **changes: int) -> None:
        settings = self._settings._replace(config=config.to_json(), **changes)
        self._follow(config, settings, self.store.put_settings(settings))

    def _follow(self, config: ExperimentConfig, settings: Settings, revision: int) -> None:
        if settings.erasures != self._settings.erasures:
            self._model = None
        self.config, self._settings = config, settings
        self.head = self.head._replace(revision=revision)
        self.aggregates.follow(config)


def _parsed_config(store: Store, settings: Settings) -> ExperimentConfig:
    try:
        return ExperimentConfig.from_json(settings.config)
    except PARSE_ERRORS as error:
        raise store.damaged("design", error) from error

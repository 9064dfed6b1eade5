"""One process's copy of an experiment: the last snapshot, plus the log since."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from sortes.core.errors import PARSE_ERRORS
from sortes.live.config import ExperimentConfig
from sortes.live.policies.plain import PlainPolicy, Policy
from sortes.live.state.aggregates import Aggregates
from sortes.live.storage.store import Head, Record, Store

# A snapshot only saves time: if it is damaged or of another version, the log is read instead.
_SNAPSHOT_VERSION = 1
_EVENTS_BETWEEN_SNAPSHOTS = 500
_BYTES_OF_SNAPSHOT_AN_EVENT = 100


class Replica:
    """Discard it if a transaction that wrote through it fails."""

    config: ExperimentConfig
    _revision: int

    def __init__(self, store: Store, clock: Callable[[], float]) -> None:
        self.store, self._clock = store, clock
        # The snapshot is read first, so it can know of no arm that the design lacks.
        text = store.snapshot() or "{}"
        self._read_config()
        self._policy: Policy | None = None
        self.aggregates, self._saved_policy = _from_snapshot(text, self.config)
        self._plan_snapshot(text)

    @property
    def head(self) -> Head:
        return Head(self._revision, self.aggregates.decisions, self.aggregates.rewarded)

    def now(self) -> float:
        return max(self._clock(), self.aggregates.latest)

    def catch_up(self, head: Head) -> None:
        """Take in what other processes have written."""
        if head.revision > self._revision:
            self._read_config()
            self.aggregates.follow(self.config)
        for record in self.store.decisions(self.aggregates.decisions, head.decisions):
            self.aggregates.add_decision(record)
        for record in self.store.rewards(self.aggregates.rewarded, head.rewarded):
            self.aggregates.add_reward(record)

    def first_context(self) -> str | None:
        """The first decision settles whether the experiment has contexts, and of what shape."""
        first = self.store.numbered(1)
        return None if first is None else first.context

    def policy(self, context: str | None = None) -> Policy:
        """The policy, up to date. Before any decision, it is the one that suits `context`."""
        if self._policy is None and self.aggregates.decisions:
            self._policy, self._saved_policy = self._new_policy(self.first_context()), None
        policy = self._policy or self._new_policy(context)
        policy.keep_fresh(self.config, self.now())
        return policy

    def add_decisions(self, records: Sequence[Record]) -> None:
        self.store.add_decisions(records)
        for record in records:
            self.aggregates.add_decision(record)

    def add_rewards(self, records: Sequence[Record]) -> None:
        self.store.add_rewards(records)
        for record in records:
            self.aggregates.add_reward(record)

    def reconfigure(self, config: ExperimentConfig) -> None:
        if len(config.arms) > len(self.config.arms) and self.first_context() is not None:
            # A model with no room for the arm must refuse it now, and not every call afterwards.
            self.policy().make_room(config)
        self.store.put_config(config.to_json())
        self._revision, self.config = self._revision + 1, config
        self.aggregates.follow(config)

    def finish_writing(self) -> None:
        self.store.advance(self.head)
        if self.aggregates.decisions + self.aggregates.rewarded >= self._next_snapshot:
            state = {"version": _SNAPSHOT_VERSION, "ledger": self.aggregates.to_dict()}
            text = json.dumps(state | {"policy": self.policy().to_dict()}, separators=(",", ":"))
            self.store.put_snapshot(text)
            self._plan_snapshot(text)

    def _new_policy(self, context: str | None) -> Policy:
        if context is None:
            return PlainPolicy(self.aggregates, self.config)
        from sortes.live.policies.contextual import ContextualPolicy

        return ContextualPolicy(
            self.aggregates, self.config, self.store, context, self._saved_policy
        )

    def _plan_snapshot(self, last: str) -> None:
        gap = max(_EVENTS_BETWEEN_SNAPSHOTS, len(last) // _BYTES_OF_SNAPSHOT_AN_EVENT)
        self._next_snapshot = self.aggregates.decisions + self.aggregates.rewarded + gap

    def _read_config(self) -> None:
        self._revision, text = self.store.config()
        try:
            self.config = ExperimentConfig.from_json(text)
        except PARSE_ERRORS as error:
            raise self.store.damaged("design", error) from error


def _from_snapshot(text: str, config: ExperimentConfig) -> tuple[Aggregates, dict[str, Any] | None]:
    """The ledger, and the saved policy."""
    with suppress(*PARSE_ERRORS):
        saved = json.loads(text)
        if saved["version"] == _SNAPSHOT_VERSION:
            return Aggregates.from_dict(saved["ledger"], config), saved["policy"]
    return Aggregates(config), None

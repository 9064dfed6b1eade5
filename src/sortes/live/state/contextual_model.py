"""A contextual bandit, taught from the log.

Such a model cannot unlearn, so it makes up for what changes afterwards. It learns every reward
that is sent, and as many zeros for each arm as the aggregates count, oldest first. If a reward then
comes for one of those, the aggregates count one zero fewer, and the next is held back. A value that
is added to a total is learned in the place of the arm's next zero too. Where rewards cannot be
negative, a refund is taken off the arm's next rewards instead. If zeros are too rare for that, the
model is learned anew from the totals.
"""

import heapq
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from sortes.core import checks
from sortes.core.errors import PARSE_ERRORS, InputError
from sortes.live.config import ExperimentConfig
from sortes.live.state.aggregates import Evidence
from sortes.live.storage.rows import Head
from sortes.live.storage.store import Store
from sortes.online.contextual.api import ContextualBandit

MAX_SAVED_NUMBERS = 250_000
"""A larger model is left out of snapshots, since writing it would stall a decision."""
MAX_RELEARNED_DECISIONS = 200_000
"""A model with no snapshot learns from this many of the latest decisions."""
# The share of its lessons that may still wait for a zero to take the place of.
_MAX_UNSETTLED = 0.1
_LESSONS_PER_BATCH = 10_000


class Lesson(NamedTuple):
    decision: int
    arm: int
    reward: float
    context: str | None


@dataclass
class ArmProgress:
    zeros: int = 0
    """How many unrewarded decisions have been passed."""
    last_zero: int = 0
    """The number of the last of them."""
    zeros_to_skip: int = 0
    refunds: float = 0.0
    """What is still to be taken off its rewards."""


class ContextualModel:
    def __init__(self, store: Store, config: ExperimentConfig, first: int) -> None:
        """`first` is the number of the first decision with a context, or 0 if there is none."""
        self._store, self._config, self._first = store, config, first
        self._evidence: Evidence | None = None
        self._start = 0
        """It learns from the decisions after this one."""
        self._rewards: int | None = None
        """How far it has read the log of rewards, once it has learned anything."""
        self._lessons = 0
        self._arms: list[ArmProgress] = []
        try:
            self._restore(json.loads(store.saved_model() or ""))
        except PARSE_ERRORS:
            self._bandit = self._new_bandit()

    @property
    def is_spent(self) -> bool:
        """Whether it has more to make up for than it can, so that `learn` will start again."""
        return sum(arm.zeros_to_skip for arm in self._arms) > _MAX_UNSETTLED * self._lessons

    def prob_best(self, context: str, mask: int) -> list[float]:
        """For each arm of `mask`, how often the agent would choose it in this context."""
        indexes = self._config.indexes(mask)
        allocation = self._bandit.allocation(json.loads(context), indexes)
        return [allocation[index] for index in indexes]

    def add_arms(self, config: ExperimentConfig) -> None:
        for index in range(len(self._bandit.arms), len(config.arms)):
            self._bandit.add_arm(index)
        self._arms += [ArmProgress(last_zero=self._start) for _ in config.arms[len(self._arms) :]]

    def learn(self, config: ExperimentConfig, evidence: Evidence, head: Head) -> None:
        """Learn what is new, once for each time that the policy has worked out its evidence."""
        if evidence is self._evidence:
            return
        self._config, self._evidence = config, evidence
        self.add_arms(config)
        if self._rewards is None or self.is_spent:
            rewards = self._start_again(head)
        else:
            rewards = self._new_rewards(self._rewards, head.rewards)
        self._rewards = max(self._rewards or 0, head.rewards)
        zeros = (evidence.expired + evidence.presumed).round().astype(int).tolist()
        lessons = heapq.merge(
            rewards,
            *(self._new_zeros(arm, count) for arm, count in enumerate(zeros)),
            key=lambda lesson: lesson.decision,
        )
        usable = (lesson for lesson in map(self._settled, lessons) if lesson is not None)
        while batch := list(islice(usable, _LESSONS_PER_BATCH)):
            self._teach(batch)

    def to_json(self) -> str | None:
        if self._bandit._saved_numbers > MAX_SAVED_NUMBERS:
            return None
        saved = {
            "bandit": self._bandit.to_dict(),
            "start": self._start,
            "rewards": self._rewards,
            "lessons": self._lessons,
            "arms": [[a.zeros, a.last_zero, a.zeros_to_skip, a.refunds] for a in self._arms],
        }
        return json.dumps(saved, separators=(",", ":"))

    def _restore(self, saved: dict[str, Any]) -> None:
        counts = [checks.integer(key, saved[key]) for key in ("start", "rewards", "lessons")]
        arms = [
            ArmProgress(
                checks.integer("zeros", zeros),
                checks.integer("last_zero", last_zero),
                checks.integer("zeros_to_skip", zeros_to_skip),
                checks.number("refunds", refunds, 0),
            )
            for zeros, last_zero, zeros_to_skip, refunds in saved["arms"]
        ]
        self._bandit = ContextualBandit.from_dict(saved["bandit"], seed=0)
        (self._start, self._rewards, self._lessons), self._arms = counts, arms

    def _new_bandit(self) -> ContextualBandit:
        config = self._config
        if any(arm.past[0] for arm in config.arms):
            raise InputError("an experiment that starts from past counts cannot take a context")
        bandit = ContextualBandit(
            len(config.arms),
            config.rewards,
            agent=config.agent,
            half_life=config.half_life,
            new_features=True,
            seed=0,
        )
        first = self._store.by_number([self._first]).get(self._first)
        if first is not None and first.context is not None:
            # Every process then holds lists of numbers to the same length.
            bandit.allocation(self._parsed(first.context))
        return bandit

    def _start_again(self, head: Head) -> Iterator[Lesson]:
        """Forget all, and give each recent decision's total as one lesson."""
        if self._lessons:
            self._bandit, self._lessons = self._new_bandit(), 0
        self._start = max(self._first - 1, head.decisions - MAX_RELEARNED_DECISIONS)
        passed = self._store.unrewarded_counts(self._start)
        arms = range(len(self._config.arms))
        self._arms = [ArmProgress(passed.get(arm, 0), self._start) for arm in arms]
        return (
            Lesson(record.number, record.arm, record.reward, record.context)
            for record in self._store.decisions_as_of(head, self._start)
            if record.reward is not None and record.context is not None and not record.stands_in_for
        )

    def _new_rewards(self, after: int, until: int) -> Iterator[Lesson]:
        for event, record in self._store.rewards(after, until):
            progress = self._arms[record.arm]
            if record.number <= self._start or record.context is None or record.stands_in_for:
                continue
            if event.previous is not None:
                if event.value <= 0 and self._config.rewards != "real":
                    progress.refunds -= event.value
                    continue
                progress.zeros_to_skip += 1
            yield Lesson(record.number, record.arm, event.value, record.context)

    def _new_zeros(self, arm: int, count: int) -> Iterator[Lesson]:
        progress = self._arms[arm]
        for record in self._store.unrewarded(arm, progress.last_zero, count - progress.zeros):
            progress.zeros, progress.last_zero = progress.zeros + 1, record.number
            if record.context is not None:
                yield Lesson(record.number, arm, 0.0, record.context)

    def _settled(self, lesson: Lesson) -> Lesson | None:
        """The lesson once it has made up for earlier ones, or None if that uses it up."""
        progress, reward = self._arms[lesson.arm], lesson.reward
        if reward == 0 and progress.zeros_to_skip:
            progress.zeros_to_skip -= 1
            return None
        if progress.refunds:
            repaid = min(reward, progress.refunds)
            reward, progress.refunds = reward - repaid, progress.refunds - repaid
        if self._config.minimize:
            reward = -reward if self._config.rewards == "real" else 1 - reward
        return lesson._replace(reward=reward)

    def _teach(self, batch: list[Lesson]) -> None:
        self._lessons += len(batch)
        contexts = [self._parsed(lesson.context) for lesson in batch]
        try:
            self._bandit.update_many(
                [lesson.arm for lesson in batch], [lesson.reward for lesson in batch], contexts
            )
        except InputError:
            # A feature that was new to two processes may be text in one row and a number in the
            # next. Such a row is passed over, or it would fail every decision from now on.
            for lesson, context in zip(batch, contexts, strict=True):
                with suppress(InputError):
                    self._bandit.update(lesson.arm, lesson.reward, context)

    def _parsed(self, context: str | None) -> Any:
        try:
            return json.loads(context or "")
        except PARSE_ERRORS as error:
            raise self._store.damaged("log", error) from error

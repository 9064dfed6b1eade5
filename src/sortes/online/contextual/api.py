"""A bandit whose best arm depends on features of the moment, of the arms, or of both."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from sortes.agents.contextual.logistic_thompson import LogisticThompson
from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.core.labels import Label, Labels
from sortes.interfaces.base import Agent
from sortes.interfaces.contextual import LARGEST_FEATURE, ContextualProblem
from sortes.online.base import OnlineAgent
from sortes.online.contextual.contexts import as_batch, as_record
from sortes.online.contextual.engine import Engine
from sortes.online.contextual.features import MAX_CELLS, Features
from sortes.online.contextual.format import read_learned, write_learned
from sortes.online.contextual.layout import most_columns
from sortes.online.contextual.report import ContextualReport, allocations, contextual_report
from sortes.online.rewards import RANGES, check_reward, check_rewards
from sortes.online.validation import eligible_indexes, in_order, played

Eligible = Iterable[Label] | None


class ContextualBandit(OnlineAgent):
    """Chooses an arm for a context, and learns from rewards. Safe to call from several threads.

    `arms` is a list of names, a count, or a mapping from each name to that arm's features. A
    context is an array, a list, a mapping or a row of a data frame; the first one fixes which
    features there are. Numbers may be in any units, and text is a category.
    """

    FORMAT: ClassVar[str] = "sortes.contextual-bandit"
    VERSION: ClassVar[int] = 2

    def __init__(
        self,
        arms: int | Iterable[Label] | Mapping[Label, Any],
        rewards: str = "real",
        seed: int | None = None,
        *,
        agent: Agent | str = "thompson",
        half_life: float | None = None,
    ) -> None:
        super().__init__(agent, seed)
        self._arms = Labels("arm", arms)
        self.agent = _contextual_agent(agent, half_life)
        self.rewards = checks.one_of("kind of rewards", rewards, RANGES)
        if rewards == "real" and isinstance(self.agent, LogisticThompson):
            self.rewards = "unit"
        batch = as_batch(list(arms.values()) if isinstance(arms, Mapping) else [])
        described = Features.of(batch).including(batch)
        rows = described.encode_many(batch) if batch.size else np.zeros((len(self._arms), 0))
        self._engine, self._has_features = self._start(Features(), described, rows), False

    @property
    def arms(self) -> tuple[Label, ...]:
        return self._arms.names

    def choose(self, x: Any = None, eligible: Eligible = None) -> Label:
        """An arm for the context `x`, from those that are `eligible`."""
        with self._lock:
            mask = self._engine.every_arm if eligible is None else self._mask(eligible)
            if not (self._has_features and self._engine.stage_plain(x)):
                self._stage(x, learn=False)
            return self._arms.names[self._engine.choose(mask)]

    def update(self, arm: Label, reward: float, x: Any = None) -> None:
        """Learn that `arm` earned `reward` in the context `x`."""
        with self._lock:
            place, reward = self._arms.index(arm), check_reward(self.rewards, reward)
            if not (self._has_features and self._engine.stage_plain(x)):
                self._stage(x, learn=True)
            self._engine.update(place, reward)

    def choose_many(self, contexts: Any, eligible: Eligible = None) -> list[Label]:
        """An independent choice for each row of a matrix, a data frame or a list of contexts."""
        with self._lock:
            mask, rows = self._mask(eligible), self._rows(contexts, learn=False)
            chosen = self._engine.choose_many(rows, mask)
            names: list[Label] = np.array(self.arms, object)[chosen].tolist()
            return names

    def update_many(self, arms: Iterable[Label], rewards: Iterable[float], contexts: Any) -> None:
        """`update` for each row in turn; or for none, if any is bad."""
        names, values = in_order("arms", arms), check_rewards(self.rewards, rewards)
        with self._lock:
            places = played(self._arms, names, values.size)
            rows = self._rows(contexts, learn=True, expected=places.size)
            self._engine.update_many(places, values, rows)

    def allocation(self, x: Any = None, eligible: Eligible = None) -> dict[Label, float]:
        """The probability that `choose` gives each arm. It draws no random numbers."""
        with self._lock:
            mask, row = self._mask(eligible), self._row(x, learn=False)
            shares = allocations(self._engine, np.array([row], np.float64), mask)[0]
            return dict(zip(self.arms, shares.tolist(), strict=True))

    def allocation_many(self, contexts: Any, eligible: Eligible = None) -> Floats:
        """`allocation` with a row for each context and a column for each of `arms`."""
        with self._lock:
            mask, rows = self._mask(eligible), self._rows(contexts, learn=False)
            if len(rows) * mask.size > MAX_CELLS:
                raise InputError(f"contexts times arms may be at most {MAX_CELLS:,}; split them")
            return allocations(self._engine, rows, mask)

    def check(self, x: Any) -> None:
        """Raise InputError if `x` would be refused. Nothing changes."""
        with self._lock:
            features = self._engine.features if self._has_features else Features.of(as_batch([x]))
            features.encode(x)

    def add_arm(self, arm: Label, features: Any = None) -> None:
        """A new arm starts from what the others have in common."""
        with self._lock:
            arms = Labels("arm", [*self.arms, arm])
            described, rows = self._described(features)
            self._replace(self._engine.features, described, rows, self._engine.every_arm)
            self._arms = arms

    def remove_arm(self, arm: Label) -> None:
        with self._lock:
            old, kept = self._engine, np.arange(len(self._arms)) != self._arms.index(arm)
            arms = Labels("arm", [name for name in self.arms if name != arm])
            self._replace(old.features, old.arm_features, old.desk.layout.arm_rows[kept], kept)
            self._arms = arms

    def set_features(self, arm: Label, features: Any) -> None:
        """Change an arm's features, for choices and updates from now on."""
        with self._lock:
            place, (described, rows) = self._arms.index(arm), self._described(features)
            if described is not self._engine.arm_features:
                self._replace(self._engine.features, described, rows[:-1], self._engine.every_arm)
            self._engine.desk.layout.arm_rows[place] = rows[-1]

    def report(self) -> ContextualReport:
        """Each arm's mean reward, P(best) and share of traffic, over the recent contexts."""
        with self._lock:
            return contextual_report(self._engine, self.arms)

    def __repr__(self) -> str:
        return f"<ContextualBandit of {len(self._arms):,} arms, {self.agent.spec()}>"

    def _mask(self, eligible: Eligible) -> Bools:
        if eligible is None:
            return self._engine.every_arm
        mask = np.zeros(len(self._arms), bool)
        mask[eligible_indexes(self._arms, eligible)] = True
        return mask

    def _stage(self, x: Any, *, learn: bool) -> None:
        row = self._row(x, learn=learn)  # This may replace the engine.
        self._engine.stage(row)

    def _row(self, x: Any, *, learn: bool) -> list[float]:
        if self._has_features:
            row, novel = self._engine.features.encode(x)
            if not (novel and learn):
                return row
        return list(self._rows([x], learn=learn)[0])

    def _rows(self, contexts: Any, *, learn: bool, expected: int | None = None) -> Floats:
        """Encode the contexts. Only if all are good, and to `learn`, do new levels get columns."""
        batch, old = as_batch(contexts), self._engine
        if expected not in (None, batch.size):
            raise InputError(f"there are {expected:,} rewards but {batch.size:,} contexts")
        if not batch.size:
            return np.zeros((0, 0))
        features = old.features if self._has_features else Features.of(batch)
        if learn:
            features = features.including(batch, most_columns(old.arm_features))
        rows = features.encode_many(batch)
        if self._has_features and len(features.columns) <= old.room:
            old.features = features
            return rows
        try:
            self._replace(features, old.arm_features, old.desk.layout.arm_rows, old.every_arm)
        except InputError:
            if not self._has_features:
                raise
            # The models have no room to grow, so the new levels get no columns of their own.
            return old.features.encode_many(batch)
        self._has_features = True
        return rows

    def _described(self, features: Any) -> tuple[Features, Floats]:
        """The arms' columns and rows, with `features` as one more row."""
        old, batch = self._engine, as_batch([as_record(features)])
        if old.shared != bool(batch.columns):
            raise InputError("either every arm has features or none has")
        described = old.arm_features.including(batch, most_columns(old.features))
        growth = len(described.columns) - len(old.arm_features.columns)
        rows = np.pad(old.desk.layout.arm_rows, ((0, 0), (0, growth)))
        return described, np.vstack([rows, described.encode_many(batch)])

    def _start(self, features: Features, described: Features, rows: Floats) -> Engine:
        return Engine(self.agent, features, described, rows, RANGES[self.rewards], self._rng)

    def _replace(self, features: Features, described: Features, rows: Floats, kept: Bools) -> None:
        engine = self._start(features, described, rows)
        engine.take(self._engine.learned(), self._engine, kept)
        self._engine = engine

    def _contents(self) -> dict[str, Any]:
        with self._lock:
            engine = self._engine
            engine.rebuild()  # So that this bandit and one loaded from it agree.
            return {
                "arms": list(self.arms),
                "rewards": self.rewards,
                "agent": self.agent.spec(defaults=True),
                "columns": engine.features.to_list() if self._has_features else None,
                "arm_columns": engine.arm_features.to_list(),
                "arm_features": engine.desk.layout.arm_rows.tolist(),
                "learned": write_learned(engine.learned()),
            }

    @classmethod
    def _from_contents(cls, contents: dict[str, Any], seed: int | None) -> Self:
        bandit = cls(
            list(contents["arms"]), contents["rewards"], agent=contents["agent"], seed=seed
        )
        described = Features.from_list(contents["arm_columns"])
        rows = np.array(checks.floats("arm_features", contents["arm_features"]), order="C")
        if rows.shape != (len(bandit.arms), len(described.columns)):
            raise InputError("arm_features must have a row for each arm")
        if not (np.abs(rows) <= LARGEST_FEATURE).all():
            raise InputError(f"arm_features must be within ±{LARGEST_FEATURE:g}")
        engine = bandit._start(Features.from_list(contents["columns"] or []), described, rows)
        engine.take(read_learned(contents["learned"]), engine, engine.every_arm)
        if not engine.is_finite():
            raise InputError("its learned arrays give no finite model")
        bandit._engine, bandit._has_features = engine, contents["columns"] is not None
        return bandit


def _contextual_agent(given: Agent | str, half_life: float | None) -> Agent:
    agent: Any = AGENTS.resolve(given)
    agent.check_kind(ContextualProblem(arms=1, features=0))
    if half_life is not None and not hasattr(agent, "half_life"):
        raise InputError(f"{agent.name} cannot forget; thompson can")
    resolved: Agent = (
        agent if half_life is None else dataclasses.replace(agent, half_life=half_life)
    )
    return resolved

"""A bandit whose best arm depends on features of the moment, of the arms, or of both."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np

from sortes.agents.contextual.logistic_thompson import LogisticThompson
from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.core.labels import Label, Labels, from_json, to_json
from sortes.interfaces.base import Agent
from sortes.interfaces.contextual import LARGEST_FEATURE, ContextualProblem
from sortes.online.base import OnlineAgent
from sortes.online.contextual import format
from sortes.online.contextual.arms import describe_arms, describe_one_more
from sortes.online.contextual.contexts import MAX_CELLS, as_batch
from sortes.online.contextual.effects import LevelEffects
from sortes.online.contextual.engine import Columns, ContextualEngine
from sortes.online.contextual.features import ONE_HOT_LEVELS, Encoded, Features, Level
from sortes.online.contextual.layout import max_columns
from sortes.online.contextual.model import Model
from sortes.online.contextual.packing import unpack
from sortes.online.contextual.report import ContextualReport, contextual_report
from sortes.online.rewards import RANGES, check_reward, check_rewards
from sortes.online.serialization import read_agent, read_state, write_agent, write_state
from sortes.online.validation import eligible_indexes, in_order

Eligible = Iterable[Label] | None

# Late rewards are taken for this many of the arms that were removed last.
_MAX_REMOVED = 100_000


class ContextualBandit(OnlineAgent):
    """Chooses an arm for a context, and learns from rewards. Safe to call from several threads.

    `arms` is a list of names, a count, or a mapping from each name to that arm's features. A
    context is an array, a sparse row, a list, a mapping or a row of a data frame. The first one
    fixes which features there are, unless `new_features` lets others join. Numbers may be in any
    units, text is a category, and any feature may be missing.
    """

    FORMAT: ClassVar[str] = "sortes.contextual-bandit"
    VERSION: ClassVar[int] = 3

    def __init__(
        self,
        arms: int | Iterable[Label] | Mapping[Label, Any],
        rewards: str = "real",
        seed: int | None = None,
        *,
        agent: Agent | str = "thompson",
        half_life: float | None = None,
        new_features: bool = False,
    ) -> None:
        super().__init__(agent, seed)
        self._arms = Labels("arm", arms)
        self.agent = self._agent = _with_half_life(self._agent, half_life)
        self.rewards = checks.one_of("kind of rewards", rewards, RANGES)
        if rewards == "real" and isinstance(self.agent, LogisticThompson):
            self.rewards = "unit"
        self._takes_new, self._has_context = checks.flag("new_features", new_features), False
        self._removed: dict[Label, Floats] = {}
        given = list(arms.values()) if isinstance(arms, Mapping) else []
        columns, levels = describe_arms(given, len(self._arms))
        effects = LevelEffects(levels, getattr(self.agent, "half_life", None))
        self._model = Model(self._start(columns), effects)

    @property
    def arms(self) -> tuple[Label, ...]:
        return self._arms.names

    def choose(self, x: Any = None, eligible: Eligible = None) -> Label:
        """An arm for the context `x`, from those that are `eligible`."""
        with self._lock:
            model = self._model
            engine = model.engine
            mask = engine.every_arm if eligible is None else self._mask(eligible)
            if self._has_context and not model.effects.on_arms and engine.stage_usual(x):
                return self._arms.names[engine.choose(mask)]
            row, levels = self._encode(x, learn=False)
            return self._arms.names[model.choose(row, levels, mask)]

    def update(self, arm: Label, reward: float, x: Any = None) -> None:
        """Learn that `arm` earned `reward` in the context `x`. The arm may have been removed."""
        with self._lock:
            index, reward, model = self._index(arm), check_reward(self.rewards, reward), self._model
            if index < 0:
                self._update_removed(arm, reward, self._encode(x, learn=True)[0])
            elif self._has_context and not model.effects.on_arms and model.engine.stage_usual(x):
                model.engine.update(index, reward)
            else:
                model.update(index, reward, *self._encode(x, learn=True))

    def choose_top(self, count: int, x: Any = None, eligible: Eligible = None) -> list[Label]:
        """Different arms, the best first. Each is chosen from those that are left."""
        with self._lock:
            left, chosen = self._mask(eligible), []
            count = checks.integer("count", count, 1, int(left.sum()))
            row, levels = self._encode(x, learn=False)
            for _ in range(count):
                chosen.append(self._model.choose(row, levels, left))
                left = left.copy()
                left[chosen[-1]] = False
            return self._arms.take(np.array(chosen))

    def choose_many(self, contexts: Any, eligible: Eligible = None) -> list[Label]:
        """An independent choice for each row of a matrix, a data frame or a list of contexts."""
        with self._lock:
            mask, encoded = self._mask(eligible), self._encode_many(contexts, learn=False)
            return self._arms.take(self._model.choose_many(encoded, mask))

    def update_many(self, arms: Iterable[Label], rewards: Iterable[float], contexts: Any) -> None:
        """`update` for each row in turn; or for none, if any is bad."""
        names, values = in_order("arms", arms), check_rewards(self.rewards, rewards)
        if len(names) != values.size:
            raise InputError(f"there are {len(names):,} arms but {values.size:,} rewards")
        with self._lock:
            indexes = np.fromiter(map(self._index, names), np.int64, values.size)
            rows, levels = self._encode_many(contexts, learn=True, expected=indexes.size)
            if (indexes >= 0).all():
                self._model.update_many(indexes, values, Encoded(rows, levels))
                return
            for i, (index, reward) in enumerate(
                zip(indexes.tolist(), values.tolist(), strict=True)
            ):
                if index < 0:
                    self._update_removed(names[i], reward, rows[i])
                else:
                    self._model.update(index, reward, rows[i], levels.get(i, ()))

    def allocation(self, x: Any = None, eligible: Eligible = None) -> dict[Label, float]:
        """The probability that `choose` gives each arm. It draws no random numbers."""
        with self._lock:
            mask, (row, levels) = self._mask(eligible), self._encode(x, learn=False)
            encoded = Encoded(np.array([row], np.float64), {0: list(levels)} if levels else {})
            allocation = self._model.allocation(encoded, mask)[0]
            return dict(zip(self.arms, allocation.tolist(), strict=True))

    def allocation_many(self, contexts: Any, eligible: Eligible = None) -> Floats:
        """`allocation` with a row for each context and a column for each of `arms`."""
        with self._lock:
            mask, encoded = self._mask(eligible), self._encode_many(contexts, learn=False)
            if len(encoded.rows) * mask.size > MAX_CELLS:
                raise InputError(f"contexts times arms may be at most {MAX_CELLS:,}; split them")
            return self._model.allocation(encoded, mask)

    def check(self, x: Any) -> None:
        """Raise InputError if `x` would be refused. Nothing changes."""
        with self._lock:
            known = self._model.engine.features
            (known if self._has_context else Features.create(as_batch([x]))).encode(x)

    def add_arm(self, arm: Label, features: Any = None) -> None:
        """A new arm starts from what the others have in common."""
        with self._lock:
            arms, (engine, effects) = Labels("arm", [*self.arms, arm]), self._parts()
            columns, levels = describe_one_more(features, engine.columns, effects)
            self._resize(columns, engine.every_arm)
            effects.set_arms([*effects.arm_levels, levels], engine.every_arm)
            self._arms = arms
            self._removed.pop(arms.names[-1], None)

    def remove_arm(self, arm: Label) -> None:
        """Stop choosing an arm. Its late rewards are still taken."""
        with self._lock:
            index, (engine, effects) = self._arms.index(arm), self._parts()
            kept = np.arange(len(self._arms)) != index
            arms = Labels("arm", self._arms.take(kept.nonzero()[0]))
            self._resize(engine.columns._replace(arm_rows=engine.arm_rows[kept]), kept)
            effects.set_arms(effects.arm_levels[:index] + effects.arm_levels[index + 1 :], kept)
            self._removed[self.arms[index]], self._arms = engine.arm_rows[index].copy(), arms
            if len(self._removed) > _MAX_REMOVED:
                del self._removed[next(iter(self._removed))]

    def set_features(self, arm: Label, features: Any) -> None:
        """Change an arm's features, for choices and updates from now on."""
        with self._lock:
            index, (engine, effects) = self._arms.index(arm), self._parts()
            columns, levels = describe_one_more(features, engine.columns, effects)
            if columns.of_arms is not engine.arm_features:
                self._resize(columns._replace(arm_rows=columns.arm_rows[:-1]), engine.every_arm)
            self._model.engine.arm_rows[index] = columns.arm_rows[-1]
            if list(levels) != list(effects.arm_levels[index]):
                effects.arm_levels[index] = levels
                effects.set_arms(effects.arm_levels)

    def report(self) -> ContextualReport:
        """Each arm's mean reward, P(best) and share of traffic, over the recent contexts."""
        with self._lock:
            return contextual_report(self._model, self.arms)

    def __repr__(self) -> str:
        return f"<ContextualBandit of {len(self._arms):,} arms, {self.agent.spec()}>"

    @property
    def _saved_numbers(self) -> int:
        """About the most numbers that `to_dict` would hold. It is quick to find."""
        with self._lock:
            engine, effects = self._parts()
            return format.count_saved(engine.learned(), engine.updates) + effects.saved_numbers()

    def _parts(self) -> tuple[ContextualEngine, LevelEffects]:
        return self._model.engine, self._model.effects

    def _index(self, arm: Any) -> int:
        """-1 for an arm that was removed."""
        try:
            return self._arms.index(arm)
        except InputError:
            with suppress(TypeError):
                if arm in self._removed:
                    return -1
            raise

    def _mask(self, eligible: Eligible) -> Bools:
        if eligible is None:
            return self._model.engine.every_arm
        mask = np.zeros(len(self._arms), bool)
        mask[eligible_indexes(self._arms, eligible)] = True
        return mask

    def _update_removed(self, arm: Label, reward: float, row: Any) -> None:
        """Only a model that the arms share has a use for it."""
        engine = self._model.engine
        if engine.shared:
            engine.stage(row)
            engine.update_with_features(self._removed[arm], reward)

    def _encode(self, x: Any, *, learn: bool) -> tuple[Any, Sequence[Level]]:
        if self._has_context:
            row, levels, novel = self._model.engine.features.encode(x)
            if not (novel and learn):
                return row, levels
        encoded = self._encode_many([x], learn=learn)
        return encoded.rows[0], encoded.levels.get(0, ())

    def _encode_many(self, contexts: Any, *, learn: bool, expected: int | None = None) -> Encoded:
        """Only if all the contexts are good, and to `learn`, are columns added for them."""
        batch, (engine, effects) = as_batch(contexts), self._parts()
        if expected not in (None, batch.size):
            raise InputError(f"there are {expected:,} rewards but {batch.size:,} contexts")
        if not batch.size:
            return Encoded(np.zeros((0, 0)), {})
        features, most = engine.features, max_columns(engine.arm_features)
        if not self._has_context:
            features = Features.create(batch, takes_new=self._takes_new)
        if learn:
            fits = most if engine.resizable or not engine.updates else engine.capacity
            features = features.including(batch, fits, closed=effects.of_contexts.features)
        encoded = features.encode_many(batch)
        if self._has_context and len(features.columns) <= engine.capacity:
            engine.features = features
            return encoded
        capacity = _capacity(features, most, engine.resizable)
        try:
            columns = engine.columns._replace(of_context=features, capacity=capacity)
            self._resize(columns, engine.every_arm)
        except InputError:
            if not self._has_context:
                raise
            # The models have no memory to grow, so the new levels get no columns.
            return engine.features.encode_many(batch)
        self._has_context = True
        return encoded

    def _start(self, columns: Columns) -> ContextualEngine:
        return ContextualEngine(self.agent, columns, self.rewards, self._rng)

    def _resize(self, columns: Columns, kept: Bools) -> None:
        old = self._model.engine
        if old.updates:
            old.require("stored", "rebuild", to="change its arms once it has learned")
        engine = self._start(columns)
        if old.updates:
            engine.take(old.learned(), old, kept)
        self._model.engine = engine

    def _contents(self) -> dict[str, Any]:
        engine, effects = self._parts()
        return {
            "arms": to_json(self.arms),
            "rewards": self.rewards,
            **write_agent(self.agent),
            "new_features": self._takes_new,
            "columns": engine.features.to_list() if self._has_context else None,
            "capacity": engine.capacity,
            "arm_columns": engine.arm_features.to_list(),
            "arm_features": engine.arm_rows.tolist(),
            "removed_arms": [[to_json(arm), row.tolist()] for arm, row in self._removed.items()],
            "learned": format.write_learned(engine.learned()),
            "level_effects": effects.to_dict(),
            "state": None if engine.resizable else write_state(engine.state, b"", optional=False),
        }

    @classmethod
    def _from_contents(cls, contents: dict[str, Any], seed: int | None) -> Self:
        bandit = cls(
            list(from_json(contents["arms"])),
            contents["rewards"],
            seed,
            agent=read_agent(contents),
            new_features=contents.get("new_features", False),
        )
        bandit._has_context = contents["columns"] is not None
        features = Features.from_list(contents["columns"] or [], takes_new=bandit._takes_new)
        of_arms, limits = (
            Features.from_list(contents["arm_columns"]),
            (-LARGEST_FEATURE, LARGEST_FEATURE),
        )
        shape = len(bandit.arms), len(of_arms.columns)
        rows = unpack("arm_features", contents["arm_features"], shape, *limits)
        has_spare = features.levels or features.marks or not bandit._has_context
        most = max_columns(of_arms) if has_spare else len(features.columns)
        capacity = contents.get("capacity", len(features.columns))
        capacity = checks.integer("capacity", capacity, len(features.columns), most)
        engine = bandit._model.engine = bandit._start(Columns(features, capacity, of_arms, rows))
        learned = format.read_learned(contents["learned"], engine.learned(), contents["version"])
        engine.take(learned, engine, engine.every_arm)
        if engine.resizable and not engine.is_finite():
            raise InputError("its learned arrays give no finite model")
        if not (engine.resizable or read_state(engine.state, contents["state"], b"")):
            raise InputError(f"its state does not fit that of {engine.name}")
        if contents.get("level_effects") is not None:
            bandit._model.effects.read(contents["level_effects"], engine.updates)
        for arm, row in checks.listed(
            "removed_arms", contents.get("removed_arms", []), _MAX_REMOVED
        ):
            name, width = Labels("arm", [from_json(arm)]).names[0], min(len(row), shape[1])
            bandit._removed[name] = unpack("removed_arms", row, (width,), *limits)
        return bandit


def _capacity(features: Features, most: int, resizable: bool) -> int:
    """The context's columns and the spare ones. A state that cannot grow gets all at the start."""
    used = len(features.columns)
    if used == len(features.numbers) and not features.marks:
        return used
    if resizable:
        step = 8 * (1 + used // 64)
        return max(min(-(-used // step) * step, most), used)
    spare = sum(max(ONE_HOT_LEVELS - len(known), 0) for known in features.levels.values())
    return max(min(used + spare, most), used)


def _with_half_life(agent: Agent, half_life: float | None) -> Agent:
    agent.check_kind(ContextualProblem(arms=1, features=0))
    if half_life is None:
        return agent
    if not hasattr(agent, "half_life"):
        raise InputError(f"{agent.name} cannot forget; thompson can")
    forgetful: Any = agent
    replaced: Agent = dataclasses.replace(forgetful, half_life=half_life)
    return replaced

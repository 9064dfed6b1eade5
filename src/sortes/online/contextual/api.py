"""A bandit whose best arm depends on features of the moment, of the arms, or of both."""

import dataclasses
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np

from sortes.agents.contextual.logistic_thompson import LogisticThompson
from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.core.labels import Label, Labels, from_json, to_json
from sortes.interfaces.base import Agent
from sortes.interfaces.contextual import ContextualProblem
from sortes.online.base import OnlineAgent
from sortes.online.contextual import format, growth
from sortes.online.contextual.contexts import MAX_CELLS, as_batch
from sortes.online.contextual.effects.levels import LevelEffects
from sortes.online.contextual.engine import ContextualEngine
from sortes.online.contextual.features import Encoded, Features
from sortes.online.contextual.learned import count_saved
from sortes.online.contextual.model import Model
from sortes.online.contextual.report import ContextualReport, contextual_report
from sortes.online.rewards import RANGES, check_reward, check_rewards
from sortes.online.serialization import read_agent
from sortes.online.validation import eligible_indexes, in_order, played

Eligible = Iterable[Label] | None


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
        self._removed: dict[Label, Floats] = {}
        given = list(arms.values()) if isinstance(arms, Mapping) else []
        columns, levels = growth.first_columns(given, len(self._arms))
        self._model = Model(
            ContextualEngine(self.agent, columns, self.rewards, self._rng),
            LevelEffects(levels, getattr(self.agent, "half_life", None)),
            checks.flag("new_features", new_features),
        )

    @property
    def arms(self) -> tuple[Label, ...]:
        return self._arms.names

    def choose(self, x: Any = None, eligible: Eligible = None) -> Label:
        """An arm for the context `x`, from those that are `eligible`."""
        with self._lock:
            model = self._model
            engine = model.engine
            mask = engine.every_arm if eligible is None else self._mask(eligible)
            if model.has_context and not model.effects.on_arms and engine.stage_usual(x):
                arm = engine.choose(mask)
                if arm >= 0:
                    return self._arms.names[arm]
            row, levels = growth.encode(model, x, learn=False)
            return self._arms.names[model.choose(row, levels, mask)]

    def update(self, arm: Label, reward: float, x: Any = None) -> None:
        """Learn that `arm` earned `reward` in the context `x`. The arm may have been removed."""
        with self._lock:
            index, reward, model = self._index(arm), check_reward(self.rewards, reward), self._model
            engine = model.engine
            if index < 0:
                self._update_removed(arm, reward, growth.encode(model, x, learn=True)[0])
                return
            is_usual = model.has_context and not model.effects.on_arms and engine.stage_usual(x)
            if not (is_usual and engine.update(index, reward)):
                model.update(index, reward, *growth.encode(model, x, learn=True))

    def choose_top(self, count: int, x: Any = None, eligible: Eligible = None) -> list[Label]:
        """Different arms, the best first. Each is chosen from those that are left."""
        with self._lock:
            left, chosen = self._mask(eligible), []
            count = checks.integer("count", count, 1, int(left.sum()))
            row, levels = growth.encode(self._model, x, learn=False)
            for _ in range(count):
                chosen.append(self._model.choose(row, levels, left))
                left = left.copy()
                left[chosen[-1]] = False
            return self._arms.take(np.array(chosen))

    def choose_many(self, contexts: Any, eligible: Eligible = None) -> list[Label]:
        """An independent choice for each row of a matrix, a data frame or a list of contexts."""
        with self._lock:
            mask = self._mask(eligible)
            encoded = growth.encode_many(self._model, contexts, learn=False)
            return self._arms.take(self._model.choose_many(encoded, mask))

    def update_many(self, arms: Iterable[Label], rewards: Iterable[float], contexts: Any) -> None:
        """`update` for each row in turn; or for none, if any is bad."""
        names, values = in_order("arms", arms), check_rewards(self.rewards, rewards)
        with self._lock:
            model, indexes = self._model, played(self._index, names, values.size)
            rows, levels = growth.encode_many(model, contexts, learn=True, expected=indexes.size)
            if (indexes >= 0).all():
                model.update_many(indexes, values, Encoded(rows, levels))
                return
            for i, (index, reward) in enumerate(zip(indexes, values, strict=True)):
                if index < 0:
                    self._update_removed(names[i], reward, rows[i])
                else:
                    model.update(int(index), float(reward), rows[i], levels.get(i, ()))

    def allocation(self, x: Any = None, eligible: Eligible = None) -> dict[Label, float]:
        """The probability that `choose` gives each arm. It draws no random numbers."""
        with self._lock:
            mask, (row, levels) = self._mask(eligible), growth.encode(self._model, x, learn=False)
            encoded = Encoded(np.array([row], np.float64), {0: list(levels)} if levels else {})
            allocation = self._model.allocation(encoded, mask)[0]
            return dict(zip(self.arms, allocation.tolist(), strict=True))

    def allocation_many(self, contexts: Any, eligible: Eligible = None) -> Floats:
        """`allocation` with a row for each context and a column for each of `arms`."""
        with self._lock:
            mask = self._mask(eligible)
            encoded = growth.encode_many(self._model, contexts, learn=False)
            if len(encoded.rows) * mask.size > MAX_CELLS:
                raise InputError(f"contexts times arms may be at most {MAX_CELLS:,}; split them")
            return self._model.allocation(encoded, mask)

    def check(self, x: Any) -> None:
        """Raise InputError if `x` would be refused. Nothing changes."""
        with self._lock:
            model = self._model
            known = model.engine.features if model.has_context else Features.create(as_batch([x]))
            known.encode(x)

    def add_arm(self, arm: Label, features: Any = None) -> None:
        """A new arm starts from what the others have in common."""
        with self._lock:
            arms = Labels("arm", [*self.arms, arm])
            growth.add_arm(self._model, features)
            self._arms = arms
            self._removed.pop(arms.names[-1], None)

    def remove_arm(self, arm: Label) -> None:
        """Stop choosing an arm. Its late rewards are still taken."""
        with self._lock:
            index, names = self._arms.index(arm), self.arms
            arms = Labels("arm", names[:index] + names[index + 1 :])
            row = self._model.engine.arm_rows[index].copy()
            growth.remove_arm(self._model, index)
            self._arms, self._removed[names[index]] = arms, row
            if len(self._removed) > format.MAX_REMOVED:
                del self._removed[next(iter(self._removed))]

    def set_features(self, arm: Label, features: Any) -> None:
        """Change an arm's features, for choices and updates from now on."""
        with self._lock:
            growth.set_features(self._model, self._arms.index(arm), features)

    def report(self) -> ContextualReport:
        """Each arm's mean reward, P(best) and share of traffic, over the recent contexts."""
        with self._lock:
            return contextual_report(self._model, self.arms, self.rewards)

    def __repr__(self) -> str:
        return f"<ContextualBandit of {len(self._arms):,} arms, {self.agent.spec()}>"

    @property
    def _saved_numbers(self) -> int:
        """About the most numbers that `to_dict` would hold. It is quick to find."""
        with self._lock:
            engine, effects = self._model.engine, self._model.effects
            return count_saved(engine.learned(), engine.updates) + effects.saved_numbers()

    def _index(self, arm: Any) -> int:
        """-1 for an arm that was removed."""
        if self._removed:
            with suppress(TypeError):
                if arm in self._removed:
                    return -1
        return self._arms.index(arm)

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

    def _contents(self) -> dict[str, Any]:
        return {
            "arms": to_json(self.arms),
            "rewards": self.rewards,
            **self._written_agent,
            "removed_arms": format.write_removed(self._removed),
            **format.write_model(self._model),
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
        format.read_model(bandit._model, contents)
        columns = len(bandit._model.engine.arm_features.columns)
        bandit._removed = format.read_removed(contents.get("removed_arms", []), columns)
        return bandit


def _with_half_life(agent: Agent, half_life: float | None) -> Agent:
    agent.check_kind(ContextualProblem(arms=1, features=0))
    if half_life is None:
        return agent
    if not hasattr(agent, "half_life"):
        raise InputError(f"{agent.name} cannot forget; thompson can")
    forgetful: Any = agent
    replaced: Agent = dataclasses.replace(forgetful, half_life=half_life)
    return replaced

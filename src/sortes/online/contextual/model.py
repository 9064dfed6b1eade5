"""A contextual bandit's whole model: its agent, and the effects of levels that have no column."""

import logging
from collections.abc import Sequence

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.interfaces.capabilities import Draws
from sortes.online.contextual.effects.levels import LevelEffects
from sortes.online.contextual.engine import ContextualEngine
from sortes.online.contextual.features import Encoded, Level
from sortes.online.contextual.probabilities import prob_largest_apart, prob_largest_together

_log = logging.getLogger(__name__)


class Model:
    """Rounds with no such levels go straight to the engine."""

    def __init__(self, engine: ContextualEngine, effects: LevelEffects, takes_new: bool) -> None:
        self.engine, self.effects, self.takes_new = engine, effects, takes_new
        self.has_context = False
        """Whether a first context has fixed the features."""
        self.predicts = all(map(engine.offers, ("predict", "to_reward", "draws")))
        self._has_warned = False

    def choose(self, row: Sequence[float], levels: Sequence[Level], eligible: Bools) -> int:
        engine, effects = self.engine, self.effects
        engine.stage(row)
        count = effects.stage(levels, learn=False) if levels else 0
        if self.predicts and (count or effects.on_arms):
            return engine.choose_with_effects(effects.posterior, count, eligible)
        return engine.choose(eligible)

    def choose_many(self, contexts: Encoded, eligible: Bools) -> Ints:
        if not (contexts.levels or self.effects.on_arms):
            return self.engine.choose_many(contexts.rows, eligible)
        rows, (affected, levels) = contexts.rows, self._affected(contexts)
        chosen = np.empty(len(rows), np.int64)
        chosen[~affected] = self.engine.choose_many(rows[~affected], eligible)
        pairs = zip(rows[affected], levels, strict=True)
        chosen[affected] = [self.choose(row, own, eligible) for row, own in pairs]
        return chosen

    def update(
        self, arm: int, reward: float, row: Sequence[float], levels: Sequence[Level]
    ) -> None:
        engine, effects = self.engine, self.effects
        engine.stage(row)
        if levels or effects.arm_levels[arm]:
            if self.predicts:
                count = effects.stage(levels, learn=True)
                error = engine.learn_effects(effects.posterior, count, arm, reward)
                effects.record(levels, error, engine.updates)
            else:
                self._warn_of((*levels, *effects.arm_levels[arm])[0])
        engine.update(arm, reward)

    def update_many(self, arms: Ints, rewards: Floats, contexts: Encoded) -> None:
        if not (contexts.levels or self.effects.on_arms):
            self.engine.update_many(arms, rewards, contexts.rows)
            return
        for i, (arm, reward) in enumerate(zip(arms.tolist(), rewards.tolist(), strict=True)):
            self.update(arm, reward, contexts.rows[i], contexts.levels.get(i, ()))

    def allocation(self, contexts: Encoded, eligible: Bools) -> Floats:
        """For each row, the probability that each arm is chosen."""
        engine, rows = self.engine, contexts.rows
        allocation = np.zeros((len(rows), eligible.size))
        if not self.predicts:
            for i, row in enumerate(rows):
                allocation[i] = self.count_choices(row[None], eligible)
            return allocation
        affected, levels = self._affected(contexts)
        others = np.flatnonzero(~affected)
        for part in engine.parts(others.size):
            some = rows[others[part]]
            draws = engine.draws(some, eligible)
            allocation[others[part]] = _with_floors(self.prob_largest(draws, some), draws, eligible)
        for part in engine.parts(len(levels)):
            indexes = np.flatnonzero(affected)[part]
            draws = self.predict_with_effects(rows[indexes], levels[part], eligible)
            allocation[indexes] = _with_floors(prob_largest_apart(draws), draws, eligible)
        return allocation

    def count_choices(self, rows: Floats, eligible: Bools) -> Floats:
        """The share of each arm in trial choices, spread over these rows."""

        def choose(count: int) -> Ints:
            return self.engine.choose_many(rows[np.arange(count) % len(rows)], eligible)

        return self.engine.count_choices(choose, eligible.size)

    def prob_largest(self, draws: Draws, rows: Floats) -> Floats:
        """For the agent's own scores, which may be correlated."""
        if self.engine.loadings(rows[0]) is None or not draws.sds.any():
            return prob_largest_apart(draws)
        return prob_largest_together(draws, map(self.engine.loadings, rows))

    def predict_with_effects(
        self, rows: Floats, levels: Sequence[Sequence[Level]], eligible: Bools | None = None
    ) -> Draws:
        """Each row's rewards, or the distribution of its choice among `eligible`."""
        engine, effects = self.engine, self.effects
        floors, means, sds = np.empty((3, len(rows), engine.every_arm.size))
        for i, own in enumerate(levels):
            engine.stage(rows[i])
            count = effects.stage(own, learn=False)
            floors[i], contenders, means[i], sds[i] = engine.predict_with_effects(
                effects.posterior, count, eligible
            )
        return Draws(floors, contenders, means, sds)

    def _affected(self, contexts: Encoded) -> tuple[Bools, list[Sequence[Level]]]:
        """The rows to which effects are added, and the levels of those rows."""
        levels = contexts.levels if self.predicts else {}
        affected = np.full(len(contexts.rows), self.predicts and self.effects.on_arms)
        for row, own in levels.items():
            affected[row] = self.effects.apply(own)
        return affected, [levels.get(row, ()) for row in np.flatnonzero(affected).tolist()]

    def _warn_of(self, level: Level) -> None:
        if not self._has_warned:
            _log.warning(
                "%r has more levels than there are columns for, and %s has no method predict, "
                "so the further levels count as one.",
                level[0],
                self.engine.name,
            )
        self._has_warned = True


def _with_floors(largest: Floats, draws: Draws, eligible: Bools) -> Floats:
    floors = draws.floors / np.count_nonzero(eligible)
    allocation: Floats = floors + (1 - floors.sum(axis=1, keepdims=True)) * largest
    return allocation

"""A contextual bandit's whole model: its agent, and the effects of levels that have no column."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np

from sortes.core.arrays import Bools, Floats, Ints
from sortes.interfaces.capabilities import Draws
from sortes.online.contextual.effects import LevelEffects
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
        if not (self.predicts and self.effects.apply(levels)):
            self.engine.stage(row)
            return self.engine.choose(eligible)
        return int(self._draw(np.array([row], np.float64), [levels], eligible)[0])

    def choose_many(self, contexts: Encoded, eligible: Bools) -> Ints:
        if not (contexts.levels or self.effects.on_arms):
            return self.engine.choose_many(contexts.rows, eligible)
        rows, (affected, levels) = contexts.rows, self._affected(contexts)
        chosen = np.empty(len(rows), np.int64)
        chosen[~affected] = self.engine.choose_many(rows[~affected], eligible)
        chosen[affected] = self._draw(rows[affected], levels, eligible)
        return chosen

    def update(
        self, arm: int, reward: float, row: Sequence[float], levels: Sequence[Level]
    ) -> None:
        engine, effects = self.engine, self.effects
        engine.stage(row)
        if levels or effects.arm_levels[arm]:
            if self.predicts:
                effects.learn(arm, levels, reward - engine.predict_reward(arm), engine.updates)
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
        for among, own_levels in ((~affected, None), (affected, levels)):
            indexes = np.flatnonzero(among)
            for part in engine.parts(indexes.size):
                some = rows[indexes[part]]
                if own_levels is None:
                    draws = engine.state.draws(*engine.predict(some), eligible)
                    largest = self.prob_largest(draws, some)
                else:
                    predicted = self.predict_rewards(some, own_levels[part], widen=True)
                    largest = prob_largest_apart(engine.state.draws(*predicted, eligible))
                floors = engine.floors(some, eligible)
                left = 1 - floors.sum(axis=1, keepdims=True)
                allocation[indexes[part]] = floors + left * largest
        return allocation

    def count_choices(self, rows: Floats, eligible: Bools) -> Floats:
        """The share of each arm in trial choices, spread over these rows."""

        def choose(count: int) -> Ints:
            return self.engine.choose_many(rows[np.arange(count) % len(rows)], eligible)

        return self.engine.count_choices(choose, eligible.size)

    def prob_largest(self, draws: Draws, rows: Floats) -> Floats:
        """For the agent's own scores, which may be correlated."""
        if not draws.sds.any() or self.engine.loadings(rows[0]) is None:
            return prob_largest_apart(draws)
        return prob_largest_together(draws, map(self.engine.loadings, rows))

    def predict_rewards(
        self, rows: Floats, levels: Sequence[Sequence[Level]], widen: bool
    ) -> tuple[Floats, Floats]:
        """Each arm's mean reward in each row, with the effects, and its standard deviation."""
        scores, spreads = self.engine.predict(rows)
        means, lows, highs = self.engine.to_rewards([scores, scores - spreads, scores + spreads])
        sds = (highs - lows) / 2
        for i, own in enumerate(levels):
            self.effects.add_to(means[i], sds[i], own, self.engine.updates, widen)
        return means, sds

    def _draw(self, rows: Floats, levels: Sequence[Sequence[Level]], eligible: Bools) -> Ints:
        engine, chosen = self.engine, list[int]()
        for part in engine.parts(len(rows)):
            predicted = self.predict_rewards(rows[part], levels[part], widen=True)
            contenders, means, sds = engine.state.draws(*predicted, eligible)
            for i, floors in enumerate(engine.floors(rows[part], eligible)):
                chosen.append(engine.draw(floors, contenders, means[i], sds[i]))
        return np.array(chosen, np.int64)

    def _affected(self, contexts: Encoded) -> tuple[Bools, list[Sequence[Level]]]:
        """The rows to which effects are added, and the levels of those rows."""
        levels: Mapping[int, Sequence[Level]] = contexts.levels if self.predicts else {}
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

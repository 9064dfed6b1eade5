"""What the levels that have no column add to the rewards: random effects on top of the agent.

A category such as a user's or an item's id has too many levels to encode one-hot. Each further
level of the context has an effect on each arm, and each further level of the arms has one effect.
Effects are learned from the residuals of the agent's predictions, each as if the others were noise.
A round takes the same time however many levels there are.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats
from sortes.core.errors import InputError
from sortes.core.labels import to_json
from sortes.interfaces.contextual import LARGEST_FEATURE
from sortes.online.contextual.effect_table import EffectTable, read_level
from sortes.online.contextual.engine import RECENT
from sortes.online.contextual.features import Level

# An effect's variance is widened by this times the log of how far its trials are below an even
# share. For an agent that leans up by 0.7 sd, that gives the bonus √(2 ln t / n) of UCB1.
_WIDENING = 4.0
# The priors are fitted again when the updates have grown by this factor.
_FIT_GROWTH = 1.2
# The noise variance σ² averages only about this many errors, since they shrink with learning.
_NOISE_MEMORY = 2000


class LevelEffects:
    def __init__(self, arm_levels: Sequence[Sequence[Level]], half_life: float | None) -> None:
        self.of_contexts = EffectTable(len(arm_levels), half_life or math.inf)
        self.of_arms = EffectTable(1, half_life or math.inf)
        self.recent: dict[int, Sequence[Level]] = {}
        """The levels of the last updates, by their number."""
        self._noise, self._updates, self._next_fit = 0.0, 0, 1
        self.set_arms(arm_levels)

    def set_arms(self, arm_levels: Sequence[Sequence[Level]], kept: Bools | None = None) -> None:
        """The arms that were `kept` come first."""
        if kept is not None:
            self.of_contexts.change_arms(kept, len(arm_levels))
        self.arm_levels = list(arm_levels)
        entries = [
            (arm, row, weight)
            for arm, levels in enumerate(arm_levels)
            for row, weight in _rows(self.of_arms, levels)
        ]
        self.on_arms = bool(entries)
        """Whether every choice has effects."""
        self._arm_entries = [np.array(column) for column in zip(*entries, strict=True)]

    def apply(self, levels: Iterable[Level]) -> bool:
        """Whether anything is added in a context with these levels."""
        return self.on_arms or any(level[:2] in self.of_contexts.rows for level in levels)

    def add_to(
        self, means: Floats, sds: Floats, levels: Iterable[Level], now: int, widen: bool
    ) -> None:
        """Add the effects to one context's predictions of the rewards; `widen` them to explore."""
        table, variances = self.of_contexts, np.zeros(means.size)
        known = [(table.rows[level[:2]], level[2]) for level in levels if level[:2] in table.rows]
        if known:
            rows, weights = map(np.array, zip(*known, strict=True))
            effects, spreads, trials = table.posterior(rows, now)
            if widen:
                # Exploring pays only if the level comes again, as one that has come often will.
                seen = trials.sum(axis=1, keepdims=True)
                spreads *= _widening(trials, seen / means.size) * seen / (seen + 1)
            means += weights @ effects
            variances += weights**2 @ spreads
        if self.on_arms:
            arms, rows, weights = self._arm_entries
            effects, spreads, trials = (x[:, 0] for x in self.of_arms.posterior(rows, now))
            if widen:
                spreads *= _widening(trials, trials.mean())
            means += np.bincount(arms, weights * effects, means.size)
            variances += np.bincount(arms, weights**2 * spreads, means.size)
        np.hypot(sds, math.sqrt(self._noise) * np.sqrt(variances), out=sds)

    def learn(self, arm: int, levels: Sequence[Level], residual: float, now: int) -> None:
        """`residual` is the reward less the agent's prediction, before it learned that reward."""
        cells = [(self.of_contexts, row, arm, x) for row, x in _rows(self.of_contexts, levels)]
        cells += [(self.of_arms, row, 0, x) for row, x in _rows(self.of_arms, self.arm_levels[arm])]
        effects = [table.effect(row, column, now) for table, row, column, _ in cells]
        error, variance = residual, 0.0
        for (*_, x), (mean, spread) in zip(cells, effects, strict=True):
            error, variance = error - x * mean, variance + x * x * spread
        for (table, row, column, x), (mean, spread) in zip(cells, effects, strict=True):
            # The other effects are uncertain, and so count as noise for this one.
            weight = x / (1 + max(variance - x * x * spread, 0.0))
            table.record(row, column, weight * x, weight * (error + x * mean))
        self._updates += 1
        self._noise += (min(error * error, 1e250) - self._noise) / min(self._updates, _NOISE_MEMORY)
        if self._updates >= self._next_fit:
            self._next_fit = math.ceil(_FIT_GROWTH * self._updates) + 10
            self.of_contexts.fit_ratios(self._noise, now)
            self.of_arms.fit_ratios(self._noise, now)
        self.recent[now] = levels
        if len(self.recent) > RECENT:
            del self.recent[next(iter(self.recent))]

    def saved_numbers(self) -> int:
        return self.of_contexts.saved_numbers() + self.of_arms.saved_numbers()

    def to_dict(self) -> dict[str, Any] | None:
        if not (self._updates or self.of_arms.rows):
            return None
        return {
            "noise_variance": self._noise,
            "updates": self._updates,
            "next_fit": self._next_fit,
            "of_contexts": self.of_contexts.to_dict(),
            "of_arms": self.of_arms.to_dict(),
            "arm_levels": [to_json(tuple(levels)) for levels in self.arm_levels],
            "recent": [[now, to_json(tuple(levels))] for now, levels in self.recent.items()],
        }

    def read(self, saved: dict[str, Any], now: int) -> None:
        """Fill new effects, of arms that have no levels yet."""
        self._noise = checks.number("noise_variance", saved["noise_variance"], 0, 1e250)
        self._updates = checks.integer("updates", saved["updates"])
        self._next_fit = checks.integer("next_fit", saved["next_fit"])
        self.of_contexts.read(saved["of_contexts"], now)
        self.of_arms.read(saved["of_arms"], now)
        if len(saved["arm_levels"]) != len(self.arm_levels):
            raise InputError("arm_levels must have a list for each arm")
        self.set_arms([_read_levels(levels) for levels in saved["arm_levels"]])
        for time, levels in checks.listed("recent contexts", saved["recent"], RECENT):
            self.recent[checks.integer("an update's number", time)] = _read_levels(levels)


def _rows(table: EffectTable, levels: Iterable[Level]) -> list[tuple[int, float]]:
    rows = ((table.add(name, level), weight) for name, level, weight in levels)
    return [(row, weight) for row, weight in rows if row is not None]


def _widening(trials: Floats, even_share: Any) -> Any:
    return 1 + _WIDENING * np.log(np.maximum((even_share + 1) / (trials + 1), 1))


def _read_levels(saved: Any) -> list[Level]:
    limits = -LARGEST_FEATURE, LARGEST_FEATURE
    return [
        (*read_level(name, level), checks.number("a weight", x, *limits))
        for name, level, x in saved
    ]

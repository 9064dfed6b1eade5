"""The effects of a bandit's levels, by name."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools
from sortes.core.errors import InputError
from sortes.core.labels import to_json
from sortes.interfaces.contextual import LARGEST_FEATURE, RECENT
from sortes.online.contextual.effects.hyperparameters import EffectHyperparameters
from sortes.online.contextual.effects.posterior import EffectPosterior, Entries
from sortes.online.contextual.effects.ratios import fit_ratios
from sortes.online.contextual.effects.table import EffectTable, read_level
from sortes.online.contextual.features import Level

_TUNED = EffectHyperparameters()


class LevelEffects:
    """`posterior` is replaced whenever one of its arrays is."""

    def __init__(
        self,
        arm_levels: Sequence[Sequence[Level]],
        half_life: float | None,
        tuned: EffectHyperparameters = _TUNED,
    ) -> None:
        self.of_contexts = EffectTable(len(arm_levels), half_life or math.inf, tuned)
        self.of_arms = EffectTable(1, half_life or math.inf, tuned)
        self.recent: dict[int, Sequence[Level]] = {}
        """The levels of the last updates, by their number."""
        self._tuned, self._noise, self._updates, self._next_fit = tuned, np.zeros(1), 0, 1
        self.set_arms(arm_levels)

    def set_arms(self, arm_levels: Sequence[Sequence[Level]], kept: Bools | None = None) -> None:
        """The arms that were `kept` come first."""
        if kept is not None:
            self.of_contexts.change_arms(kept, len(arm_levels))
        self.arm_levels, rows, xs, starts = list(arm_levels), [], [], [0]
        for levels in arm_levels:
            for name, level, x in levels:
                if (row := self.of_arms.add(name, level)) is not None:
                    rows.append(row)
                    xs.append(x)
            starts.append(len(rows))
        self.on_arms = bool(rows)
        """Whether every choice has effects."""
        self.posterior = EffectPosterior(
            self.of_contexts.sums,
            self.of_arms.sums,
            _spare_entries(0),
            Entries(np.array(rows, np.int64), np.array(xs, float)),
            np.array(starts, np.int64),
            self._noise,
            self._tuned.widening,
        )

    def apply(self, levels: Iterable[Level]) -> bool:
        """Whether anything is added in a context with these levels."""
        return self.on_arms or any(level[:2] in self.of_contexts.rows for level in levels)

    def stage(self, levels: Sequence[Level], *, learn: bool) -> int:
        """Give a context's levels to `posterior`, and count them. To `learn`, new ones get rows."""
        table, staged, count = self.of_contexts, self.posterior.staged, 0
        if len(levels) > staged.rows.size:
            staged = _spare_entries(len(levels))
        for name, level, x in levels:
            row = table.add(name, level) if learn else table.rows.get((name, level))
            if row is not None:
                staged.rows[count], staged.xs[count] = row, x
                count += 1
        if staged is not self.posterior.staged or table.sums is not self.posterior.of_contexts:
            self.posterior = self.posterior._replace(of_contexts=table.sums, staged=staged)
        return count

    def record(self, levels: Sequence[Level], error: float, now: int) -> None:
        """Follow up `posterior.learn`, which gave this error."""
        self._updates += 1
        noise, memory = self._noise.item(), min(self._updates, self._tuned.noise_memory)
        self._noise[0] = noise = noise + (min(error * error, 1e250) - noise) / memory
        if self._updates >= self._next_fit and noise > 0:
            self._next_fit = math.ceil((1 + self._tuned.refit_growth) * self._updates) + 10
            # Contexts show their effects unasked, while those of arms show only if they are tried.
            fit_ratios(self.of_contexts.sums, noise, now, -self._tuned.caution, self._tuned)
            fit_ratios(self.of_arms.sums, noise, now, self._tuned.arm_optimism, self._tuned)
        self.recent[now] = levels
        if len(self.recent) > RECENT:
            del self.recent[next(iter(self.recent))]

    def saved_numbers(self) -> int:
        return self.of_contexts.saved_numbers() + self.of_arms.saved_numbers()

    def to_dict(self) -> dict[str, Any] | None:
        if not (self._updates or self.of_arms.rows):
            return None
        return {
            "noise_variance": self._noise.item(),
            "updates": self._updates,
            "next_fit": self._next_fit,
            "of_contexts": self.of_contexts.to_dict(),
            "of_arms": self.of_arms.to_dict(),
            "arm_levels": [to_json(tuple(levels)) for levels in self.arm_levels],
            "recent": [[now, to_json(tuple(levels))] for now, levels in self.recent.items()],
        }

    def read(self, saved: dict[str, Any], now: int) -> None:
        """Fill new effects, of arms that have no levels yet."""
        self._noise[0] = checks.number("noise_variance", saved["noise_variance"], 0, 1e250)
        self._updates = checks.integer("updates", saved["updates"])
        self._next_fit = checks.integer("next_fit", saved["next_fit"])
        self.of_contexts.read(saved["of_contexts"], now)
        self.of_arms.read(saved["of_arms"], now)
        if len(saved["arm_levels"]) != len(self.arm_levels):
            raise InputError("arm_levels must have a list for each arm")
        self.set_arms([_read_levels(levels) for levels in saved["arm_levels"]])
        for time, levels in checks.listed("recent contexts", saved["recent"], RECENT):
            self.recent[checks.integer("an update's number", time)] = _read_levels(levels)


def _spare_entries(needed: int) -> Entries:
    return Entries(np.zeros(2 * needed, np.int64), np.zeros(2 * needed))


def _read_levels(saved: Any) -> list[Level]:
    limits = -LARGEST_FEATURE, LARGEST_FEATURE
    return [
        (*read_level(name, level), checks.number("a weight", x, *limits))
        for name, level, x in saved
    ]

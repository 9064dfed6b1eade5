"""What an experiment's verdict needs beside its log. An export carries it, for `analyze`."""

import json
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from sortes.core import checks, files
from sortes.core.arrays import Floats
from sortes.online.rewards import RANGES, check_sums
from sortes.verdicts.later_rewards import SLICES, LaterRewards

_VERSION = 1


class LogSettings(NamedTuple):
    arms: list[str]
    """Those that have not been removed."""
    control: str
    rewards: str
    decisions: int
    """How many the report counted. The fields below hold only for a log that has them all."""
    half_life: float | None
    past: dict[str, tuple[float, float, float]]
    """An arm's trials, total and sum of squared deviations from before the first decision."""
    split: list[float]
    """For each of the `arms`. It is 0 for one that is paused."""
    later: LaterRewards | None
    """With a column for each of the `arms`."""

    def kind_of(self, values: Floats, guess: str) -> str:
        """The experiment's kind of rewards, unless `values` have been edited out of its range."""
        fits = self.rewards == "unit" and not ((values < 0) | (values > 1)).any()
        return self.rewards if fits or self.rewards == "real" else guess

    def past_of(self, arms: Iterable[str]) -> Floats:
        """With a column for each of these arms."""
        return np.array([self.past.get(arm, (0, 0, 0)) for arm in arms], float).T

    def to_json(self) -> str:
        return json.dumps(
            {
                "version": _VERSION,
                "arms": self.arms,
                "control": self.control,
                "rewards": self.rewards,
                "decisions": self.decisions,
                "half_life": self.half_life,
                "past": self.past,
                "split": _rounded(self.split),
                "later": self.later
                and {
                    "expected": list(map(_rounded, self.later.expected)),
                    "zeros_may_pay": self.later.zeros_may_pay,
                },
            },
            ensure_ascii=False,
            separators=(",", ":"),
        )

    @classmethod
    def from_json(cls, text: str, source: str) -> Self:
        with files.as_corrupt_file(source):
            saved = json.loads(text)
            files.check_version(source, saved["version"], _VERSION)
            arms = [checks.text("an arm", arm) for arm in saved["arms"]]
            rewards = checks.one_of("kind of rewards", saved["rewards"], RANGES)
            past = {arm: (a, b, c) for arm, (a, b, c) in dict(saved["past"]).items()}
            if past:
                check_sums(rewards, len(past), *zip(*past.values(), strict=True))
            half_life, later = saved["half_life"], saved["later"]
            if later is not None:
                later = LaterRewards(
                    checks.numbers("expected", later["expected"], ndim=2).reshape(
                        SLICES, len(arms)
                    ),
                    checks.flag("zeros_may_pay", later["zeros_may_pay"]),
                )
            return cls(
                arms,
                checks.one_of("control", saved["control"], arms),
                rewards,
                checks.integer("decisions", saved["decisions"]),
                None if half_life is None else checks.number("half_life", half_life, 1),
                past,
                checks.numbers("split", saved["split"], 0, 1).reshape(len(arms)).tolist(),
                later,
            )


def _rounded(numbers: Iterable[float]) -> list[float]:
    return [float(f"{number:.6g}") for number in numbers]

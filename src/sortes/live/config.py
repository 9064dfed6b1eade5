"""An experiment's settings and arms: how they may change, and their stored form."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError, unknown
from sortes.interfaces.base import BANDIT
from sortes.live import validation
from sortes.live.errors import ConflictError
from sortes.live.validation import MAX_ARMS, ArmName
from sortes.online.arms_report import with_floor

Rewards = Literal["binary", "unit", "real"]
Goal = Literal["earn", "decide"]
Status = Literal["active", "paused", "removed"]

_ROUNDING = 1e-9


class Arm(NamedTuple):
    name: ArmName
    status: Status = "active"
    past: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Trials from before the experiment, their total reward, and their squared deviations."""
    share: float | None = None
    """A fixed share of the traffic, in place of what the policy would give it."""


class Ending(NamedTuple):
    """The index of the arm that is served from the end on, and how far the log had come."""

    winner: int
    time: float
    decisions: int
    rewards: int


@dataclass(frozen=True)
class ExperimentConfig:
    """An arm keeps its index for good, even when removed: the log refers to arms by index."""

    arms: tuple[Arm, ...]
    rewards: Rewards
    agent: str
    window: float
    floor: float
    half_life: float | None
    control: int = 0
    """The index of the arm that lifts are measured from."""
    goal: Goal = "earn"
    minimize: bool = False
    ending: Ending | None = None

    @cached_property
    def active(self) -> int:
        """Bit i is set if arm i is neither paused nor removed."""
        return sum(1 << index for index, arm in enumerate(self.arms) if arm.status == "active")

    @cached_property
    def kept(self) -> list[int]:
        """The indexes of the arms that have not been removed."""
        return [index for index, arm in enumerate(self.arms) if arm.status != "removed"]

    @property
    def kept_control(self) -> int:
        """The control, or the first arm if that has been removed."""
        return self.control if self.control in self.kept else self.kept[0]

    @cached_property
    def plays_plain(self) -> bool:
        """Whether the agent can do without a context."""
        return BANDIT in AGENTS.resolve(self.agent).kinds

    @property
    def lasting_settings(self) -> dict[str, Any]:
        """Those that can never be changed, under the names that messages give them."""
        return {
            "kind of rewards": self.rewards,
            "agent": self.agent,
            "half-life": self.half_life,
            "control": str(self.arms[self.control].name),
            "goal": self.goal,
            "direction": "minimize" if self.minimize else "maximize",
        }

    @cached_property
    def _indexes(self) -> dict[str, int]:
        named = {str(arm.name): index for index, arm in enumerate(self.arms)}
        # JavaScript sends the price 10.0 as 10.
        floats = {arm.name: i for i, arm in enumerate(self.arms) if isinstance(arm.name, float)}
        return {f"{name:.0f}": i for name, i in floats.items() if name.is_integer()} | named

    @cached_property
    def _fixed_shares(self) -> Floats:
        return np.array([arm.share or 0.0 for arm in self.arms])

    def index(self, name: Any) -> int:
        """7 and "7" are one arm, since a URL or a file cannot tell them apart."""
        try:
            return self._indexes[str(name)]
        except (KeyError, ValueError):  # Python does not spell out an integer of any length.
            raise unknown("arm", name, (arm.name for arm in self.arms)) from None

    def indexes(self, mask: int) -> list[int]:
        return [index for index in range(mask.bit_length()) if mask >> index & 1]

    def names(self, indexes: Iterable[int]) -> list[ArmName]:
        return [self.arms[index].name for index in indexes]

    def available(self, eligible: Iterable[Any] | None) -> int:
        """The mask of the arms that a decision among `eligible` may choose."""
        asked = -1 if eligible is None else sum({1 << self.index(name) for name in eligible})
        mask = self.active & asked
        if self.ending is None:
            return mask
        # Where the winner is not eligible, the control stands in, or else the first active arm.
        return asked & 1 << self.ending.winner or mask & 1 << self.control or mask & -mask

    def constrain(self, indexes: Sequence[int], weights: ArrayLike) -> Floats:
        """The allocation among these arms: their fixed shares, and the rest by `weights`.

        No arm without a fixed share gets less than the floor.
        """
        allocation, weights = self._fixed_shares[list(indexes)], np.asarray(weights, float)
        if not (self.floor or allocation.any()) and (total := weights.sum()):
            return np.asarray(weights / total)
        free, left = allocation == 0, 1 - float(allocation.sum())
        if not free.any():
            return np.asarray(allocation / allocation.sum())
        weights = weights[free]
        floor = min(self.floor / left, 1 / weights.size)
        allocation[free] = left * with_floor(weights if weights.any() else weights + 1, floor)
        return allocation

    def continues(self, earlier: "ExperimentConfig", decisions: int, rewards: int) -> bool:
        """Whether this can have grown out of `earlier`, under which the log had come so far."""
        if earlier.ending is not None:
            return self == earlier
        if self.ending and (decisions > self.ending.decisions or rewards > self.ending.rewards):
            return False
        ours, theirs = ([(arm.name, arm.past) for arm in c.arms] for c in (self, earlier))
        return ours[: len(theirs)] == theirs and self.lasting_settings == earlier.lasting_settings

    def with_arm(self, name: Any) -> "ExperimentConfig":
        """With a new arm, or with a removed one back again."""
        (name,) = validation.arm_names([name])
        if str(name) not in self._indexes:
            validation.arm_names([*(arm.name for arm in self.arms), name])
            return self.changed(arms=(*self.arms, Arm(name)))
        if self.index(name) in self.kept:
            raise InputError(f"there is already an arm {name!r}")
        return self._with_arm_changed(self.index(name), status="active")

    def with_status(self, name: Any, status: Status) -> "ExperimentConfig":
        return self._with_arm_changed(self.kept_index(name), status=status)

    def with_share(self, name: Any, share: Any) -> "ExperimentConfig":
        return self._with_arm_changed(self.kept_index(name), share=validation.share(share))

    def kept_index(self, name: Any) -> int:
        if self.index(name) not in self.kept:
            raise InputError(f"the arm {name!r} has been removed; add it to bring it back")
        return self.index(name)

    def _with_arm_changed(self, index: int, **changes: Any) -> "ExperimentConfig":
        arms = list(self.arms)
        arms[index] = arms[index]._replace(**changes)
        return self.changed(arms=tuple(arms))

    def changed(self, **changes: Any) -> "ExperimentConfig":
        if self.ending is not None:
            winner = self.arms[self.ending.winner].name
            raise ConflictError(f"the experiment has ended with {winner!r}, and cannot be changed")
        return replace(self, **changes).checked()

    def checked(self) -> "ExperimentConfig":
        if len(self.arms) > MAX_ARMS:
            raise InputError(f"there may be at most {MAX_ARMS:,} arms, removed ones included")
        if not self.active:
            raise InputError("at least one arm must stay active")
        shares = self._fixed_shares[self.indexes(self.active)]
        fixed, free = float(shares.sum()), int((shares == 0).sum())
        if fixed > 1 + (-_ROUNDING if free else _ROUNDING):
            raise InputError(
                f"the fixed shares add up to {fixed:g}, and must leave traffic for every active arm"
            )
        if fixed + self.floor * free > 1 + _ROUNDING:
            raise InputError(
                f"a floor of {self.floor:g} for each of {free:,} arms is more than all the traffic"
                f"{' that the fixed shares leave' if fixed else ''}; "
                f"it can be at most {(1 - fixed) / free:.4g}"
            )
        return self

    def to_json(self) -> str:
        arms = [
            {"name": arm.name, "status": arm.status, "past": arm.past, "share": arm.share}
            for arm in self.arms
        ]
        end = self.ending and {
            "winner": self.ending.winner,
            "time": self.ending.time,
            "decisions": self.ending.decisions,
            "rewards": self.ending.rewards,
        }
        return json.dumps(
            {
                "arms": arms,
                "rewards": self.rewards,
                "agent": self.agent,
                "window": self.window,
                "floor": self.floor,
                "half_life": self.half_life,
                "control": self.control,
                "goal": self.goal,
                "minimize": self.minimize,
                "ending": end,
            }
        )

    @classmethod
    def from_json(cls, text: str) -> "ExperimentConfig":
        """The keys with defaults here are those that version 1 of the schema lacked."""
        saved = json.loads(text)
        arms = tuple(map(_saved_arm, saved["arms"]))
        validation.arm_names([arm.name for arm in arms])
        checks.numbers("the past", [arm.past for arm in arms], ndim=2).reshape(len(arms), 3)
        end, last = saved.get("ending"), len(arms) - 1
        return cls(
            arms,
            checks.one_of("kind of rewards", saved["rewards"], get_args(Rewards)),
            checks.text("the agent", saved["agent"]),
            validation.window(saved["window"]),
            validation.floor(saved["floor"]),
            validation.half_life(saved["half_life"]),
            checks.integer("the control", saved.get("control", 0), 0, last),
            checks.one_of("goal", saved.get("goal", "earn"), get_args(Goal)),
            checks.flag("minimize", saved.get("minimize", False)),
            None
            if end is None
            else Ending(
                checks.integer("the winner", end["winner"], 0, last),
                checks.number("the time of the end", end["time"]),
                checks.integer("the decisions at the end", end["decisions"]),
                checks.integer("the rewards at the end", end["rewards"]),
            ),
        ).checked()


def _saved_arm(saved: dict[str, Any]) -> Arm:
    status = checks.one_of("status", saved["status"], get_args(Status))
    return Arm(saved["name"], status, tuple(saved["past"]), validation.share(saved.get("share")))

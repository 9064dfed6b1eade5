"""An experiment's settings and arms, checked, and their stored form."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.errors import InputError, short_repr, unknown
from sortes.core.labels import Label, Labels
from sortes.interfaces.base import BANDIT, CONTEXTUAL_BANDIT, Agent
from sortes.online.arms_report import with_floor
from sortes.online.bandit.api import Bandit
from sortes.online.rewards import summarize

MAX_ARMS = 1000
MAX_TEXT = 256
_STORABLE = re.compile(r"[^\x00-\x1f\ud800-\udfff]*")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}

Rewards = Literal["binary", "unit", "real"]
Status = Literal["active", "paused", "removed"]


class Arm(NamedTuple):
    name: Label
    status: Status = "active"
    past: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Trials from before the experiment, their total reward, and their squared deviations."""


@dataclass(frozen=True)
class ExperimentConfig:
    """An arm keeps its place for good, even when removed: the log refers to arms by place."""

    arms: tuple[Arm, ...]
    rewards: Rewards
    agent: str
    window: float
    floor: float
    half_life: float | None

    @cached_property
    def active(self) -> int:
        """Bit i is set if arm i may be chosen."""
        return sum(1 << place for place, arm in enumerate(self.arms) if arm.status == "active")

    @cached_property
    def kept(self) -> list[int]:
        """The places of the arms that have not been removed."""
        return [place for place, arm in enumerate(self.arms) if arm.status != "removed"]

    @cached_property
    def plays_plain(self) -> bool:
        """Whether the agent can do without a context."""
        return BANDIT in AGENTS.resolve(self.agent).kinds

    @cached_property
    def _places(self) -> dict[str, int]:
        return {str(arm.name): place for place, arm in enumerate(self.arms)}

    def place(self, name: Any) -> int:
        """7 and "7" are one arm, since a URL or a file cannot tell them apart."""
        try:
            return self._places[str(name)]
        except (KeyError, ValueError):  # Python does not spell out an integer of any length.
            raise unknown("arm", name, self._places) from None

    def places(self, mask: int) -> list[int]:
        return [place for place in range(mask.bit_length()) if mask >> place & 1]

    def names(self, places: Iterable[int]) -> list[Label]:
        return [self.arms[place].name for place in places]

    def available(self, eligible: Iterable[Any] | None) -> int:
        """The mask of the active arms among `eligible`."""
        if eligible is None:
            return self.active
        return self.active & sum({1 << self.place(name) for name in eligible})

    def with_arm(self, name: Any) -> "ExperimentConfig":
        """With a new arm, or with a removed one back again."""
        (name,) = _arm_names([name])
        if str(name) not in self._places:
            return self.with_arms([*self.arms, Arm(name)]).checked()
        if self.place(name) in self.kept:
            raise InputError(f"there is already an arm {name!r}")
        return self._changed(self.place(name), "active")

    def with_status(self, name: Any, status: Status) -> "ExperimentConfig":
        if self.place(name) not in self.kept:
            raise InputError(f"the arm {name!r} has been removed; add it to bring it back")
        return self._changed(self.place(name), status)

    def with_arms(self, arms: Iterable[Arm]) -> "ExperimentConfig":
        return replace(self, arms=tuple(arms))

    def _changed(self, place: int, status: Status) -> "ExperimentConfig":
        arms = list(self.arms)
        arms[place] = arms[place]._replace(status=status)
        return self.with_arms(arms).checked()

    def checked(self) -> "ExperimentConfig":
        if len(self.arms) > MAX_ARMS:
            raise InputError(f"there may be at most {MAX_ARMS:,} arms, removed ones included")
        if not self.active:
            raise InputError("at least one arm must stay active")
        with_floor([1.0] * self.active.bit_count(), self.floor)
        return self

    def to_json(self) -> str:
        return json.dumps(asdict(self) | {"arms": [arm._asdict() for arm in self.arms]})

    @classmethod
    def from_json(cls, text: str) -> "ExperimentConfig":
        saved = json.loads(text)
        arms = tuple(Arm(**arm) for arm in saved["arms"])
        checks.numbers("the past", [arm.past for arm in arms], ndim=2).reshape(len(arms), 3)
        numbers = _numbers(saved["window"], saved["floor"], saved["half_life"])
        return cls(arms, saved["rewards"], saved["agent"], *numbers)


def new_design(
    arms: Any,
    rewards: Rewards,
    agent: Agent | str,
    window: Any,
    floor: float,
    half_life: float | None,
    counts: Any,
) -> ExperimentConfig:
    """Check the arguments of `Experiment.create`."""
    names = _arm_names(arms)
    # Through its spec, which refuses any agent that another process could not find by name.
    algorithm = AGENTS.resolve(AGENTS.resolve(agent).spec())
    plain = BANDIT in algorithm.kinds
    if not plain and CONTEXTUAL_BANDIT not in algorithm.kinds:
        raise InputError(f"{algorithm.name} is not a bandit agent")
    if getattr(algorithm, "half_life", None) is not None:
        raise InputError("give half_life to the experiment, not to its agent")
    nothing = [0.0] * len(names)
    trial = Bandit(names, rewards, agent=algorithm if plain else "thompson")
    trial.observe_all(nothing, nothing, nothing)
    design = ExperimentConfig(
        tuple(map(Arm, names)),
        rewards,
        algorithm.spec(),
        *_numbers(_seconds(window), floor, half_life),
    ).checked()
    if not plain:
        _check_contextual(design, counts)
    if counts is None:
        return design
    if not isinstance(counts, Mapping):
        raise InputError(f"counts must map each arm to its figures, not {short_repr(counts)}")
    past = {design.place(name): _past(name, given, rewards) for name, given in counts.items()}
    return design.with_arms(
        arm._replace(past=past.get(place, arm.past)) for place, arm in enumerate(design.arms)
    )


def check_name(name: Any) -> str:
    if "/" in check_text("an experiment's name", name) or not name.strip("."):
        raise InputError(f"{name!r} cannot name an experiment, since it must fit in a URL's path")
    return str(name)


def check_text(what: str, text: Any) -> str:
    if not (isinstance(text, str) and 0 < len(text) <= MAX_TEXT and _STORABLE.fullmatch(text)):
        raise InputError(
            f"{what} must be text of 1 to {MAX_TEXT} characters, with no control characters, "
            f"not {short_repr(text)}"
        )
    return text


def _arm_names(arms: Any) -> tuple[Label, ...]:
    if isinstance(arms, Mapping):
        raise InputError("give the arms as a list: in an experiment they have no features")
    names = Labels("arm", arms, MAX_ARMS).names
    for text in Labels("arm", [check_text("an arm's name", str(name)) for name in names]).places:
        # Whatever reads the exported log would trim it, and could merge two arms.
        if text != str(text).strip():
            raise InputError(f"an arm's name cannot begin or end with a space, as {text!r} does")
    return names


def _check_contextual(design: ExperimentConfig, counts: Any) -> None:
    """What the agent would refuse later, with decisions and rewards already stored."""
    from sortes.online.contextual.api import ContextualBandit

    if counts is not None:
        raise InputError(f"{design.agent} needs contexts, and past counts have none")
    trial = ContextualBandit(1, design.rewards, agent=design.agent, half_life=design.half_life)
    if trial.rewards != design.rewards:
        raise InputError(f"{design.agent} needs rewards from 0 to 1, not {design.rewards} ones")


def _numbers(window: Any, floor: Any, half_life: Any) -> tuple[float, float, float | None]:
    return (
        checks.number("window, in seconds,", window, 1e-3, 366 * _SECONDS["d"]),
        checks.number("floor", floor, 0, 1),
        None if half_life is None else checks.number("half_life", half_life, 1),
    )


def _seconds(window: Any) -> Any:
    if isinstance(window, timedelta):
        return window.total_seconds()
    if not isinstance(window, str):
        return window
    written = re.fullmatch(r"(\d+\.?\d*) ?([smhd]?)", window.strip().lower())
    if written is None:
        raise InputError(f"write the window as 90s, 30m, 12h or 7d, not {short_repr(window)}")
    return float(written[1]) * _SECONDS[written[2] or "s"]


def _past(name: Label, given: Any, rewards: str) -> tuple[float, float, float]:
    fields = ("trials", "successes") if rewards == "binary" else ("trials", "mean", "sd")
    if isinstance(given, tuple | list) and len(given) == len(fields):
        given = dict(zip(fields, given, strict=True))
    if not isinstance(given, Mapping) or set(given) != set(fields):
        raise InputError(
            f"the counts of {name!r} must be ({', '.join(fields)}), not {short_repr(given)}"
        )
    trials, total, squares = summarize(
        rewards, *map(given.get, ("trials", "successes", "mean", "sd"))
    )
    # The experiment's own trials must still fit.
    checks.integer("trials", trials, 0, checks.MAX_COUNT // 10)
    return trials, total, squares

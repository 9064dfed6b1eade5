"""From the arguments of `Experiment.create` to a config, refusing now what would fail later."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.errors import InputError, option, short_repr
from sortes.interfaces.base import BANDIT, CONTEXTUAL_BANDIT, Agent
from sortes.live import validation
from sortes.live.config import Arm, ExperimentConfig, Goal, Rewards
from sortes.live.errors import ConflictError
from sortes.live.validation import ArmName
from sortes.online.bandit.api import Bandit
from sortes.online.rewards import summarize


def new_config(
    arms: Any,
    *,
    rewards: Rewards = "binary",
    window: Any = "1d",
    floor: Any = 0.0,
    half_life: Any = None,
    counts: Any = None,
    agent: Agent | str = "thompson",
    control: Any = None,
    goal: Goal = "earn",
    minimize: Any = False,
    shares: Any = None,
) -> ExperimentConfig:
    names = validation.arm_names(arms)
    config = ExperimentConfig(
        tuple(map(Arm, names)),
        rewards,
        _agent_spec(agent, names, rewards),
        validation.window(window),
        validation.floor(floor),
        validation.half_life(half_life),
        goal=checks.one_of("goal", goal, get_args(Goal)),
        minimize=checks.flag("minimize", minimize),
    )
    if not config.plays_plain:
        _check_contextual(config, counts)
    listed = list(config.arms)
    for name, given in _by_arm("counts", counts).items():
        index = config.index(name)
        listed[index] = listed[index]._replace(past=_past(name, given, rewards))
    for name, share in _by_arm("shares", shares).items():
        index = config.index(name)
        listed[index] = listed[index]._replace(share=validation.share(share))
    control = 0 if control is None else config.index(control)
    return replace(config, arms=tuple(listed), control=control).checked()


def check_same_experiment(name: str, stored: ExperimentConfig, asked: ExperimentConfig) -> None:
    """Refuse to take `stored` for `asked`, unless later changes can explain how they differ."""
    known = {str(arm.name) for arm in stored.arms}
    for arm in asked.arms:
        if str(arm.name) not in known:
            raise ConflictError(f"the experiment {name!r} exists, but has no arm {arm.name!r}")
    found, wanted = stored.lasting_settings, asked.lasting_settings
    for setting, value in found.items():
        if value != wanted[setting]:
            raise ConflictError(
                f"the experiment {name!r} exists, but its {setting} is {value!r}, "
                f"not {wanted[setting]!r}"
            )
    if (stored.floor, stored.window) != (asked.floor, asked.window):
        logging.getLogger("sortes").warning(
            "The experiment %r exists, and keeps its floor of %g and its window of %g seconds.",
            name,
            stored.floor,
            stored.window,
        )


def _agent_spec(agent: Agent | str, names: tuple[ArmName, ...], rewards: Rewards) -> str:
    # Going through the spec refuses any agent that another process could not find by name.
    algorithm = AGENTS.resolve(AGENTS.resolve(agent).spec())
    plain = BANDIT in algorithm.kinds
    if not plain and CONTEXTUAL_BANDIT not in algorithm.kinds:
        raise InputError(f"{algorithm.name} is not a bandit agent")
    if getattr(algorithm, "half_life", None) is not None:
        raise InputError(f"give {option('half_life')} to the experiment, not to its agent")
    nothing = [0.0] * len(names)
    trial = Bandit(len(names), rewards, agent=algorithm if plain else "thompson")
    trial.observe_all(nothing, nothing, nothing)
    return algorithm.spec()


def _check_contextual(config: ExperimentConfig, counts: Any) -> None:
    from sortes.online.contextual.api import ContextualBandit

    if counts is not None:
        raise InputError(f"{config.agent} learns from contexts, and past counts have none")
    trial = ContextualBandit(1, config.rewards, agent=config.agent, half_life=config.half_life)
    if trial.rewards != config.rewards:
        raise InputError(f"{config.agent} needs rewards from 0 to 1, not {config.rewards} ones")


def _by_arm(keyword: str, given: Any) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{keyword} must map arms to their figures, not {short_repr(given)}")
    return given or {}


def _past(name: ArmName, given: Any, rewards: str) -> tuple[float, float, float]:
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

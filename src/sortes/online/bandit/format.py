"""How a saved bandit names its agent and lists its arms."""

import sys
from collections.abc import Sequence
from typing import Any

from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError, short_repr
from sortes.core.labels import Label
from sortes.core.settings import split_spec
from sortes.interfaces.base import Agent
from sortes.online.rewards import RANGES, Prior, check_sums
from sortes.posteriors.arm_stats import ArmStats

_SUMS = "trials", "total", "squares"


def write_agent(agent: Agent) -> dict[str, str]:
    owner = type(agent)
    written = {"agent": agent.spec(defaults=True)}
    if not owner.__module__.startswith("sortes."):
        written["agent_class"] = f"{owner.__module__}:{owner.__name__}"
    return written


def read_agent(contents: dict[str, Any]) -> Agent:
    """A user's own class must be imported already: a saved file never decides what code runs."""
    if "agent_class" not in contents:
        return AGENTS.resolve(contents["agent"])
    module, _, name = contents["agent_class"].partition(":")
    owner = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    if not (isinstance(owner, type) and issubclass(owner, Agent)):
        raise InputError(
            f"its agent is the class {short_repr(name)} of {short_repr(module)}; import that first"
        )
    return owner.from_options(split_spec(contents["agent"])[1])


def write_arms(
    names: Sequence[Label], priors: Sequence[Prior | None], ledger: ArmStats
) -> dict[str, Any]:
    sums = zip(*(column.tolist() for column in ledger[:3]), strict=True)
    arms = [
        {"arm": name, **dict(zip(_SUMS, row, strict=True)), "prior": prior and list(prior)}
        for name, prior, row in zip(names, priors, sums, strict=True)
    ]
    return {"arms": arms, "extremes": ledger.extremes.tolist() if ledger.trials.any() else None}


def read_ledger(contents: dict[str, Any]) -> ArmStats:
    kind, arms = contents["rewards"], contents["arms"]
    ledger = check_sums(kind, len(arms), *([arm[key] for arm in arms] for key in _SUMS))
    if ledger.trials.any():
        low, high = max(RANGES[kind][0], -4 * MAX_REWARD), min(RANGES[kind][1], 4 * MAX_REWARD)
        lowest, highest = checks.numbers("extremes", contents["extremes"], low, high)
        tried = ledger.trials > 0
        means = ledger.totals[tried] / ledger.trials[tried]
        ledger.extremes[:] = min(lowest, means.min()), max(highest, means.max())
    return ledger

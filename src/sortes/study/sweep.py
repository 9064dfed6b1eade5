"""Several agents on several problems, with a short way to list the values of a setting."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, Unpack

import numpy as np

import sortes
from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.errors import InputError, short_repr
from sortes.core.registry import Registry
from sortes.core.settings import Settings, write_value
from sortes.envs.registry import ENVIRONMENTS
from sortes.interfaces.base import Agent, Environment
from sortes.study.engine.gymnasium import as_problem
from sortes.study.results.measurements import Setting
from sortes.study.results.result import Sweep
from sortes.study.results.scaling import check_setting
from sortes.study.simulation import MAX_JOBS, Options, labelled, labelled_agents, run_study

_BRACES = re.compile(r"\{([^{}]*)\}")
_RANGE = re.compile(r"\s*(-?\d{1,15})\.\.(-?\d{1,15})\s*")
# The columns of a sweep's frames, which a setting's name must not take.
_COLUMNS = {
    *("problem", "agent", "run", "step", "regret", "realized_regret", "reward", "episodes"),
    *("mean", "low", "high", "median", "worst", "verdict"),
}

_ByLabel = dict[str, dict[str, Setting]]


def sweep(
    problems: "Iterable[Environment | sortes.MDP | str] | Mapping[str, Any] | str",
    agents: Iterable[Agent | str] | Mapping[str, Agent | str] | str,
    steps: int = 10_000,
    runs: int = 100,
    seed: int | None = 0,
    **options: Unpack[Options],
) -> Sweep:
    """Run every agent on every problem. The options are those of `compare`.

    Braces in a spec stand for each of their values, as in a shell: `riverswim:states={6,12,24}`
    is three problems, and `garnet:seed={0..9}` is ten.
    """
    envs = labelled("problem", expanded(problems, ENVIRONMENTS), as_problem)
    resolved = labelled_agents(expanded(agents, AGENTS))
    of_problems, of_agents = _varied_settings(envs, resolved)
    results = run_study(envs, resolved, steps, runs, seed, **options)
    return Sweep(
        [
            dataclasses.replace(
                result,
                problem_settings=of_problems[result.setup.title],
                agent_settings=of_agents[result.label],
            )
            for result in results
        ]
    )


def expanded(given: Any, registry: Registry[Any]) -> Any:
    """The specs of `given`, with each listed value written out. Labelled ones stay as they are."""
    if isinstance(given, Mapping):
        return given
    listed = checks.one_or_several(f"{registry.what}s", given, MAX_JOBS)
    specs = (spec for item in listed for spec in _expand(item, registry))
    return checks.listed(f"{registry.what}s", specs, MAX_JOBS)


def check_varies(setting: str, problems: Mapping[str, Settings], agents: Any) -> None:
    """Refuse, before a long sweep, a setting that it could not be plotted against."""
    sides = _varied_settings(problems, labelled_agents(expanded(agents, AGENTS)) if agents else {})
    check_setting(setting, (name for side in sides for values in side.values() for name in values))


def _varied_settings(
    problems: Mapping[str, Settings], agents: Mapping[str, Settings]
) -> tuple[_ByLabel, _ByLabel]:
    """For each problem and each agent, by label: its values of the settings that vary."""
    of_problems, of_agents = _varied(problems), _varied(agents)
    names = [
        {name for values in side.values() for name in values} for side in (of_problems, of_agents)
    ]
    ambiguous = _COLUMNS | (names[0] & names[1])

    def qualified(side: _ByLabel, prefix: str) -> _ByLabel:
        return {
            label: {f"{prefix}_{k}" if k in ambiguous else k: v for k, v in values.items()}
            for label, values in side.items()
        }

    return qualified(of_problems, "problem"), qualified(of_agents, "agent")


def _expand(item: Any, registry: Registry[Any]) -> Iterable[Any]:
    if isinstance(item, str):
        parts = _BRACES.split(item)
        choices = [_values(part, item) if i % 2 else [part] for i, part in enumerate(parts)]
        return map("".join, product(*choices))
    if not (isinstance(item, Mapping) and isinstance(item.get("name"), str)):
        return [item]
    settings = registry.find(item["name"], allow_files=True)

    def is_listed(key: str, value: Any) -> bool:
        is_list = isinstance(value, list | tuple) and len(value) > 0
        return is_list and (checks.is_several(value[0]) or not settings.takes_list(str(key)))

    choices = [value if is_listed(key, value) else [value] for key, value in item.items()]
    return (dict(zip(item, values, strict=True)) for values in product(*choices))


def _values(listed: str, spec: str) -> list[str]:
    if (ends := _RANGE.fullmatch(listed)) is None:
        return [value.strip() for value in listed.split(",")]
    values = range(int(ends[1]), int(ends[2]) + 1)
    if not 0 < len(values) <= MAX_JOBS:
        raise InputError(f"the range in {short_repr(spec)} must rise, by less than {MAX_JOBS:,}")
    return list(map(str, values))


def _varied(members: Mapping[str, Settings]) -> _ByLabel:
    """A setting varies if two members of one class differ in it."""
    values = {label: _values_of(member) for label, member in members.items()}
    seen: dict[tuple[str, str], set[Setting]] = {}
    for label, member in members.items():
        for name, value in values[label].items():
            seen.setdefault((member.name, name), set()).add(value)
    return {
        label: {k: v for k, v in values[label].items() if len(seen[member.name, k]) > 1}
        for label, member in members.items()
    }


def _values_of(member: Settings) -> dict[str, Setting]:
    fields = (field.name for field in dataclasses.fields(member) if field.init)
    return {name: _plain(getattr(member, name)) for name in fields}


def _plain(value: Any) -> Setting:
    """A value that JSON can hold."""
    value = value.item() if isinstance(value, np.generic) else value
    is_finite = not isinstance(value, float) or np.isfinite(value)
    return value if isinstance(value, Setting) and is_finite else write_value(value)

"""Every built-in environment, by name."""

from typing import Any

import sortes
from sortes.core.registry import Registry
from sortes.interfaces.base import Environment

ENVIRONMENTS = Registry("environment", "sortes.envs", Environment)  # type: ignore[type-abstract]


def as_environment(given: Any) -> Environment:
    """What a caller names as a problem: an environment, a spec, a file of code, or a model."""
    if not isinstance(given, Environment | str) and isinstance(given, sortes.MDP):
        return sortes.envs.Tabular(given)
    return ENVIRONMENTS.resolve(given, allow_files=True)

"""Every built-in agent, by name."""

from sortes.core.registry import Registry
from sortes.interfaces.base import Agent

AGENTS = Registry("agent", "sortes.agents", Agent)  # type: ignore[type-abstract]

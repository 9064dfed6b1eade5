"""Every built-in agent, by name."""

from sortes.core.registry import Catalogue
from sortes.interfaces.base import Agent

AGENTS = Catalogue("agent", "sortes.agents", Agent)  # type: ignore[type-abstract]

"""The setting that all model-based agents share."""

from dataclasses import dataclass, field

from sortes.interfaces.base import Agent


@dataclass(frozen=True)
class ModelBased(Agent):
    known_rewards: bool = field(default=False, kw_only=True)
    """Whether it is told the mean rewards, and so learns only the transitions."""

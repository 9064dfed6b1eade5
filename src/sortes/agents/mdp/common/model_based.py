"""The setting that all learners of a model share."""

from dataclasses import dataclass, field

from sortes.core import checks
from sortes.interfaces.base import Agent


@dataclass(frozen=True)
class ModelBased(Agent):
    known_rewards: bool = field(default=False, kw_only=True)
    """Whether it is told the mean rewards, and so learns only the transitions."""

    def __post_init__(self) -> None:
        self._set_validated(known_rewards=checks.flag("known_rewards", self.known_rewards))

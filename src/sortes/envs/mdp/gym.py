"""Gymnasium's toy-text environments as problems. `sortes.gym` goes the other way."""

from dataclasses import dataclass

from sortes.core import checks
from sortes.envs.mdp.tabular import TabularEnvironment
from sortes.planning.model.mdp import MDP


@dataclass(frozen=True)
class Gym(TabularEnvironment):
    """A Gymnasium environment that publishes its table, such as gym:id=FrozenLake-v1."""

    id: str
    map_name: str | None = None
    is_slippery: bool | None = None
    is_rainy: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.text("id", self.id)
        if self.map_name is not None:
            checks.text("map_name", self.map_name)

    def build(self) -> MDP:
        given = {name: getattr(self, name) for name in ("map_name", "is_slippery", "is_rainy")}
        return MDP.from_gymnasium(self.id, **{k: v for k, v in given.items() if v is not None})

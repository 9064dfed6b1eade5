"""Slippery grid worlds of rooms, after the four rooms of Sutton, Precup and Singh (1999)."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sortes.core.arrays import Bools
from sortes.core.errors import InputError
from sortes.core.settings import Range
from sortes.envs.mdp.tabular import MAX_STATES, TabularEnvironment
from sortes.planning.model.mdp import MDP

_MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}


@dataclass(frozen=True)
class Grid(TabularEnvironment):
    """Rooms joined by doors: the far corner pays 1 and leads back to the start.

    A move goes sideways with probability `slip`. States are the floor cells, row by row.
    """

    size: Annotated[int, Range(2, math.isqrt(MAX_STATES))] = 7
    rooms: Annotated[int, Range(1)] = 4
    slip: Annotated[float, Range(0, 1)] = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        across = math.isqrt(self.rooms)
        if across**2 != self.rooms:
            raise InputError(f"rooms must be a square, such as 1, 4 or 9, not {self.rooms}")
        if self.size < 2 * across - 1:
            raise InputError(f"{self.rooms} rooms need a size of at least {2 * across - 1}")

    def floor(self) -> Bools:
        """(size, size): false at the walls."""
        across = math.isqrt(self.rooms)
        edges = np.arange(across + 1) * (self.size + 1) // across - 1
        walls, doors = edges[1:-1], (edges[:-1] + edges[1:]) // 2
        floor = np.ones((self.size, self.size), bool)
        floor[walls], floor[:, walls] = False, False
        floor[np.ix_(walls, doors)] = floor[np.ix_(doors, walls)] = True
        return floor

    def build(self) -> MDP:
        floor = np.pad(self.floor(), 1)
        number = np.cumsum(floor).reshape(floor.shape) - 1
        row, column = np.nonzero(floor)
        state = number[row, column]
        steps = [(row + down, column + right) for down, right in _MOVES.values()]
        beside = np.stack([np.where(floor[step], number[step], state) for step in steps], axis=1)
        beside[-1] = 0
        action = np.arange(4)[:, np.newaxis]
        return MDP.from_outcomes(
            state.reshape(-1, 1, 1),
            action,
            beside[:, (action + np.array([0, 1, -1])) % 4],
            [1 - self.slip, self.slip / 2, self.slip / 2],
            (state == state[-1]).reshape(-1, 1, 1),
            action_names=tuple(_MOVES),
        )

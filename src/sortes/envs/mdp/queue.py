"""Control of a queue's service rate (de Farias and Van Roy, 2003)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from sortes.core.settings import Range
from sortes.envs.mdp.tabular import TabularEnvironment, unit_range
from sortes.planning.model.mdp import MDP


@dataclass(frozen=True)
class Queue(TabularEnvironment):
    """Choose how fast to serve a queue: speed costs, and so does waiting. Scaled to [0, 1].

    In a step a job comes with probability `arrival`, and speed k of n ends one with probability
    q = k/(n + 1). The step costs the share of `capacity` in use, plus `effort`·q³.
    """

    capacity: Annotated[int, Range(1, 10**6)] = 10
    speeds: Annotated[int, Range(1, 10)] = 4
    arrival: Annotated[float, Range(0, 1)] = 0.4
    effort: Annotated[float, Range(0, 1e12)] = 1.0

    def build(self) -> MDP:
        length, speed, came, went = np.ix_(
            range(self.capacity + 1), range(self.speeds), *[(0, 1)] * 2
        )
        service = (speed + 1) / (self.speeds + 1)
        return MDP.from_outcomes(
            length,
            speed,
            np.clip(length + came - went, 0, self.capacity),
            np.where(came, self.arrival, 1 - self.arrival) * np.where(went, service, 1 - service),
            unit_range(-length / self.capacity - self.effort * service**3),
        )

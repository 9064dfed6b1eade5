"""The finite MDP, continuing or episodic: see a state, act, see a reward and the next state."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from sortes.core.arrays import Bools, Floats, frozen
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.base import (
    CONTINUING,
    EPISODIC,
    STRIDE,
    EnvState,
    Interaction,
    Problem,
    RegretTracker,
)
from sortes.numerics.random.rng import Rng

# Any step may plan, so in a model of more pairs Ctrl-C is looked for after fewer steps.
_SMALL_MODEL = 256

Commitment = tuple[int, float, float]
"""An action, and for how many visits to its state and how many steps in all it will be played."""


class MDPAgent(Protocol):
    """In an episodic problem, the agent counts steps itself: every episode has `horizon` steps."""

    def act(self, state: int, rng: Rng) -> int: ...
    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None: ...


class Commits(Protocol):
    """With this method and `observe`, an agent is fast-forwarded in a continuing problem."""

    def commitment(self, state: int) -> Commitment:
        """Promise to play an action in `state`, whatever the rewards and with no use of `rng`.

        The promises of all states hold until the run comes to a state whose visits are used up, or
        the fewest steps have passed. Up to then, `observe` must teach all that `update` would.
        """


class MDPEnvState(EnvState, Protocol):
    def state(self) -> int: ...

    def gap(self, action: int) -> float:
        """How far `action` falls short of the optimal one here and now."""

    def optimal_reward(self) -> float:
        """What this step adds to the optimal expected total: in a continuing MDP, the gain."""

    def step(self, action: int, rng: Rng) -> tuple[float, int]:
        """The reward and the next state. After an episode's last step, `state` starts anew."""


@dataclass(frozen=True, kw_only=True, eq=False)
class MDPProblem(Problem):
    """What an MDP agent is told."""

    states: int
    actions: int
    horizon: int | None = None
    """The length of every episode; None in a continuing problem."""
    available: Bools | None = None
    """(states, actions): which actions are available in which state; None if all are."""
    rewards: Floats | None = None
    """(states, actions) mean rewards, only for an agent that `knows_rewards`."""
    coordinates: Floats | None = None
    """(states, dimensions) whole numbers that locate the states, or NaN; None for their indexes."""

    @property
    def kind(self) -> str:
        return CONTINUING if self.horizon is None else EPISODIC

    @property
    def visits_shape(self) -> tuple[int, ...]:
        return self.states, self.actions

    def allowed(self) -> Bools:
        """`available`, always as a read-only array."""
        given = True if self.available is None else self.available
        return frozen(np.broadcast_to(given, self.visits_shape).astype(bool, order="C"))

    def interaction(self, agent: MDPAgent, env: MDPEnvState, tracker: RegretTracker) -> Interaction:
        size = max(self.states * self.actions / _SMALL_MODEL, 1)
        return MDPInteraction(agent, env, tracker, self.allowed(), max(int(STRIDE / size**2), 1))


@compiled
class MDPInteraction(NamedTuple):
    agent: MDPAgent
    env: MDPEnvState
    tracker: RegretTracker
    available: Bools
    stride: int

    @compiled(inline=False)
    def run_steps(self, limit: int, rng: Rng) -> int:
        states, actions = self.available.shape
        steps = min(limit, self.stride)
        for _ in range(steps):
            state = self.env.state()
            if not 0 <= state < states:
                raise InputError("the environment is in a state that does not exist")
            action = self.agent.act(state, rng)
            if not (0 <= action < actions and self.available[state, action]):
                raise InputError("the agent chose an action that is not available in its state")
            gap, optimal_reward = self.env.gap(action), self.env.optimal_reward()
            reward, next_state = self.env.step(action, rng)
            if not 0 <= next_state < states:
                raise InputError("the environment moved to a state that does not exist")
            self.tracker.record(state * actions + action, gap, optimal_reward, reward)
            self.agent.update(state, action, reward, next_state, rng)
        return steps

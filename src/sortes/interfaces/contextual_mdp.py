"""The contextual MDP: an episodic one whose transitions depend on each episode's context."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.interfaces.base import CONTEXTUAL_MDP, EPISODIC, Interaction, RegretTracker
from sortes.interfaces.mdp import MDPAgent, MDPEnvState, MDPProblem
from sortes.numerics.random.rng import Rng


class ContextualMDPAgent(MDPAgent, Protocol):
    def begin(self, context: Floats, rng: Rng) -> None:
        """Called before each episode. Copy `context` to keep it."""


class ContextualMDPEnvState(MDPEnvState, Protocol):
    def stage(self) -> int: ...

    def context(self) -> Floats:
        """This episode's: a 1, and then the features, each in [-1, 1]."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ContextualMDPProblem(MDPProblem):
    """An agent for episodic MDPs can play it too, blind to the context."""

    features: int
    """The length of a context, with its leading 1."""

    @property
    def kind(self) -> str:
        return CONTEXTUAL_MDP

    @property
    def kinds(self) -> tuple[str, ...]:
        return CONTEXTUAL_MDP, EPISODIC

    def interaction(self, agent: Any, env: Any, tracker: RegretTracker) -> Interaction:
        sees_context = hasattr(agent, "begin")
        return super().interaction(
            ContextAware(agent, env) if sees_context else agent, env, tracker
        )


@compiled
class ContextAware(NamedTuple):
    """An agent that is shown the context at the start of each episode."""

    agent: ContextualMDPAgent
    env: ContextualMDPEnvState

    def act(self, state: int, rng: Rng) -> int:
        if self.env.stage() == 0:
            self.agent.begin(self.env.context(), rng)
        return self.agent.act(state, rng)

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        self.agent.update(state, action, reward, next_state, rng)

"""The multi-armed bandit: pull an arm, see a reward."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.base import BANDIT, STRIDE, EnvState, Interaction, Problem, RegretTracker
from sortes.numerics.random.rng import Rng


class BanditAgent(Protocol):
    def act(self, rng: Rng) -> int: ...
    def update(self, arm: int, reward: float, rng: Rng) -> None: ...


class BanditEnvState(EnvState, Protocol):
    def mean(self, arm: int) -> float: ...
    def best_mean(self) -> float: ...
    def step(self, arm: int, rng: Rng) -> float: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class BanditProblem(Problem):
    """What a bandit agent is told."""

    arms: int
    binary: bool = False
    """Whether every reward is 0 or 1."""

    @property
    def kind(self) -> str:
        return BANDIT

    @property
    def visits_shape(self) -> tuple[int, ...]:
        return (self.arms,)

    def interaction(
        self, agent: BanditAgent, env: BanditEnvState, tracker: RegretTracker
    ) -> Interaction:
        return BanditInteraction(agent, env, tracker)


@compiled
class BanditInteraction(NamedTuple):
    agent: BanditAgent
    env: BanditEnvState
    tracker: RegretTracker

    def run_steps(self, limit: int, rng: Rng) -> int:
        rounds = min(limit, STRIDE)
        for _ in range(rounds):
            self.finish_step(self.agent.act(rng), rng)
        return rounds

    def finish_step(self, arm: int, rng: Rng) -> None:
        """The rest of a round, once the agent has chosen."""
        self.agent.update(arm, pull(self.env, self.tracker, arm, rng), rng)


@compiled
def pull(env: BanditEnvState, tracker: RegretTracker, arm: int, rng: Rng) -> float:
    """Play one round of `arm`, score it, and return its reward."""
    if not 0 <= arm < tracker.visits.size:
        raise InputError("the agent chose an arm that does not exist")
    best = env.best_mean()
    gap = best - env.mean(arm)
    reward = env.step(arm, rng)
    tracker.record(arm, gap, best, reward)
    return reward

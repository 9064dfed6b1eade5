"""Any finite MDP as a problem, continuing or episodic. All of them share one compiled state."""

from abc import abstractmethod
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints, frozen
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.labels import coordinates_of
from sortes.core.settings import Range
from sortes.envs.mdp.alias import AliasTables
from sortes.envs.mdp.ends import continuing_model
from sortes.envs.mdp.optimal_gaps import continuing_gaps, episodic_gaps
from sortes.interfaces.base import Environment
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.criteria.finite_horizon import check_horizon
from sortes.planning.model.mdp import MDP
from sortes.planning.solve import model_of

MAX_STATES, MAX_HORIZON = 4 * 10**6, 10**6


@compiled
class TabularEnvState(NamedTuple):
    """Row s·A + a of `outcomes` is that pair's, and the last row is the start distribution."""

    outcomes: AliasTables
    gaps: Floats
    optimal_rewards: Floats
    current: Ints
    stage: Ints
    first_state: Ints
    """Where this episode began."""
    horizon: int
    noisy: bool

    @classmethod
    def create(
        cls,
        outcomes: AliasTables,
        gaps: Floats,
        optimal_rewards: Floats,
        horizon: int | None,
        noisy: bool,
    ) -> Self:
        """`gaps` is by stage, state and action, and `optimal_rewards` by first state."""
        current, stage, first_state = (np.zeros(1, np.int64) for _ in range(3))
        return cls(
            outcomes, gaps, optimal_rewards, current, stage, first_state, horizon or 0, noisy
        )

    def reset(self, rng: Rng) -> None:
        self.stage[0] = 0
        side = self.outcomes.draw(self.outcomes.offsets.size - 2, rng)
        self.current[0] = self.first_state[0] = self.outcomes.next_states[side]

    def state(self) -> int:
        return int(self.current[0])

    def gap(self, action: int) -> float:
        # Unsigned indexes spare the test for a negative one, which every step would pay for.
        stage, state = np.uint64(self.stage[0]), np.uint64(self.current[0])
        return float(self.gaps[stage, state, np.uint64(action)])

    def optimal_reward(self) -> float:
        return float(self.optimal_rewards[np.uint64(self.first_state[0])])

    def step(self, action: int, rng: Rng) -> tuple[float, int]:
        side = self.outcomes.draw(self.current[0] * self.gaps.shape[2] + action, rng)
        reward, next_state = self.outcomes.rewards[side], np.int64(self.outcomes.next_states[side])
        self.current[0] = next_state
        if self.horizon:
            self.stage[0] += 1
            if self.stage[0] == self.horizon:
                self.reset(rng)
        return rng.bernoulli(reward) if self.noisy else reward, next_state  # type: ignore[return-value]


@dataclass(frozen=True)
class TabularEnvironment(Environment):
    """A problem made from a model. With a `horizon` it is episodic; without, ends restart it."""

    noise: Literal["none", "bernoulli"] = field(default="none", kw_only=True)
    horizon: Annotated[int | None, Range(1, MAX_HORIZON)] = field(default=None, kw_only=True)

    def __getstate__(self) -> dict[str, Any]:
        """A worker gets the settings, and builds the rest itself."""
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    @abstractmethod
    def build(self) -> MDP: ...

    @cached_property
    def mdp(self) -> MDP:
        return self.build()

    @cached_property
    def played(self) -> MDP:
        """The model that a run follows."""
        return continuing_model(self.mdp) if self.horizon is None else self.mdp

    def problem(self, steps: int) -> MDPProblem:
        mdp, names = self.played, self.played.state_names
        if self.horizon is not None:
            check_horizon(self.horizon, mdp.states * mdp.actions, mdp.choices.next_states.size)
        return MDPProblem(
            states=mdp.states,
            actions=mdp.actions,
            horizon=self.horizon,
            available=None if mdp.available.all() else mdp.available,
            coordinates=None if isinstance(names, range) else coordinates_of(names),
            reward_range=self.reward_range(),
            steps=steps,
        )

    def start(self, steps: int) -> TabularEnvState:
        return TabularEnvState.create(*self._tables, self.horizon, self.noise == "bernoulli")

    def mean_rewards(self) -> Floats:
        return self.played.sign * self.played.rewards + 0.0

    @cached_property
    def _tables(self) -> tuple[AliasTables, Floats, Floats]:
        mdp, horizon = self.played, self.problem(1).horizon
        gaps, optimal_rewards = episodic_gaps(mdp, horizon) if horizon else continuing_gaps(mdp)
        return AliasTables.create(mdp), frozen(gaps), frozen(optimal_rewards)

    def reward_range(self) -> tuple[float, float]:
        """[0, 1] if that holds every reward that a step can pay, and else their own range."""
        mdp = self.played
        paid = mdp.choices.rewards if mdp.payoffs is None else mdp.payoffs
        low, high = float(paid.min()), float(paid.max())
        if low >= 0 and high <= 1:
            return 0.0, 1.0
        if self.noise == "bernoulli":
            raise InputError(f"Bernoulli noise needs rewards from 0 to 1, not {low:g} to {high:g}")
        return (low, high) if low < high else (min(low, 0.0), max(high, 0.0))


@dataclass(frozen=True)
class Tabular(TabularEnvironment):
    """Any `sortes.MDP`; on the command line, give the path of a model instead."""

    mdp: MDP = field()  # With no default, although the base class has this attribute.

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_validated(mdp=model_of(self.mdp))

    def build(self) -> MDP:
        return self.mdp


def unit_range(rewards: Floats) -> Floats:
    """Shift and scale to [0, 1], which changes no optimal policy."""
    return (rewards - rewards.min()) / (np.ptp(rewards) or 1.0)  # type: ignore[no-any-return]

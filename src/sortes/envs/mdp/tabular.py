"""Any finite MDP as a problem, continuing or episodic. All of them share one compiled world."""

from abc import abstractmethod
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints, frozen
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.envs.mdp.alias import AliasTables
from sortes.envs.mdp.optimal_gaps import continuing_yardstick, episodic_yardstick
from sortes.interfaces.base import Environment
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.criteria.finite_horizon import check_horizon
from sortes.planning.model.mdp import MDP
from sortes.planning.solve import model_of

MAX_STATES, MAX_HORIZON = 4 * 10**6, 10**6
STATE, STAGE, ORIGIN = range(3)


@compiled
class TabularEnvState(NamedTuple):
    """Row s·A + a of `laws` is that pair's, and the last row is the start law."""

    laws: AliasTables
    gaps: Floats
    pars: Floats
    now: Ints
    horizon: int
    noisy: bool

    def reset(self, rng: Rng) -> None:
        self.now[STAGE] = 0
        side = self.laws.draw(self.laws.offsets.size - 2, rng)
        self.now[STATE] = self.now[ORIGIN] = self.laws.next_states[side]

    def state(self) -> int:
        return int(self.now[STATE])

    def gap(self, action: int) -> float:
        return float(self.gaps[self.now[STAGE], self.now[STATE], action])

    def optimal_reward(self) -> float:
        return float(self.pars[self.now[ORIGIN]])

    def step(self, action: int, rng: Rng) -> tuple[float, int]:
        side = self.laws.draw(self.now[STATE] * self.gaps.shape[2] + action, rng)
        reward, target = self.laws.payoffs[side], np.int64(self.laws.next_states[side])
        self.now[STATE] = target
        if self.horizon:
            self.now[STAGE] += 1
            if self.now[STAGE] == self.horizon:
                self.reset(rng)
        return rng.bernoulli(reward) if self.noisy else reward, target  # type: ignore[return-value]


@dataclass(frozen=True)
class TabularEnvironment(Environment):
    """A problem made from a model. With a `horizon` it is episodic; without, ends restart it."""

    noise: Literal["none", "bernoulli"] = field(default="none", kw_only=True)
    horizon: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        checks.one_of("noise", self.noise, ("none", "bernoulli"))
        if self.horizon is not None:
            self._set_validated(horizon=checks.integer("horizon", self.horizon, 1, MAX_HORIZON))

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
        return self.mdp.restarted() if self.horizon is None else self.mdp

    def problem(self, steps: int) -> MDPProblem:
        mdp = self.played
        if self.horizon is not None:
            check_horizon(self.horizon, mdp.states * mdp.actions, mdp.choices.next_states.size)
        return MDPProblem(
            states=mdp.states,
            actions=mdp.actions,
            horizon=self.horizon,
            available=None if mdp.available.all() else mdp.available,
            reward_range=self.reward_range(),
            steps=steps,
        )

    def start(self, steps: int) -> TabularEnvState:
        return self._world._replace(now=np.zeros(3, np.int64))

    def mean_rewards(self) -> Floats:
        return self.played.sign * self.played.rewards + 0.0

    @cached_property
    def _world(self) -> TabularEnvState:
        mdp, horizon = self.played, self.problem(1).horizon
        gaps, pars = episodic_yardstick(mdp, horizon) if horizon else continuing_yardstick(mdp)
        laws, noisy = AliasTables.of(mdp), self.noise == "bernoulli"
        return TabularEnvState(
            laws, frozen(gaps), frozen(pars), np.zeros(0, int), horizon or 0, noisy
        )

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

"""The policy that a learner is following, in a continuing problem or in episodes."""

from typing import NamedTuple, Protocol

import numpy as np

from sortes.agents.mdp.common.dense import DenseMDP
from sortes.agents.mdp.common.episode_step import MAX_CELLS, Clock
from sortes.agents.mdp.common.limits import check_size
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.incremental import Planner, backward_induction

_ROUNDS = 30
_TIE = 1e-12


class Plan(Protocol):
    """An action for each stage and state, which `solve` sets from a model."""

    @property
    def actions(self) -> Ints: ...

    def solve(self, model: SparseMDP, tolerance: float, rng: Rng) -> None: ...
    def stage(self) -> int: ...
    def advance(self) -> None: ...


@compiled
class AverageRewardPolicy(NamedTuple):
    """The policy of highest gain: a plan of one stage, which repeats."""

    planner: Planner
    actions: Ints
    """(stages, states)"""
    gain: Floats

    @compiled(inline=False)
    def solve(self, model: SparseMDP, tolerance: float, rng: Rng) -> None:
        self.gain[0] = self.planner.maximize_gain(model, tolerance, _ROUNDS)
        self.planner.break_ties(model, _TIE, rng)
        for state in range(self.actions.size):
            self.actions[0, state] = model.actions[self.planner.policy[state]]

    def stage(self) -> int:
        return 0

    def advance(self) -> None:
        pass

    def values_ahead(self) -> Floats:
        """What each state is worth as the next one, up to a constant."""
        return self.planner.values

    def outlook(self) -> Floats:
        return self.planner.values


@compiled
class FiniteHorizonPolicy(NamedTuple):
    """The best policy for each stage of an episode."""

    values: Floats
    actions: Ints
    clock: Clock
    dense: DenseMDP

    @compiled(inline=False)
    def solve(self, model: SparseMDP, tolerance: float, rng: Rng) -> None:
        if self.dense.fits(model):
            self.dense.fill(model)
            backward_induction(self.dense, self.values, self.actions, _TIE, rng)  # type: ignore[arg-type]
        else:
            backward_induction(model, self.values, self.actions, _TIE, rng)
        for stage in range(self.actions.shape[0]):
            for state in range(self.actions.shape[1]):
                self.actions[stage, state] = model.actions[self.actions[stage, state]]

    def stage(self) -> int:
        return self.clock.stage()

    def advance(self) -> None:
        self.clock.tick()

    def values_ahead(self) -> Floats:
        ahead: Floats = self.values[self.stage() + 1]
        return ahead

    def outlook(self) -> Floats:
        """`values_ahead` as seen from the first stage."""
        ahead: Floats = self.values[1]
        return ahead


BestPlan = AverageRewardPolicy | FiniteHorizonPolicy


def start_plan(problem: MDPProblem) -> BestPlan:
    states, horizon = problem.states, problem.horizon
    if horizon is None:
        return AverageRewardPolicy(
            Planner.create(states), np.zeros((1, states), np.int64), np.zeros(1)
        )
    check_size("planning", horizon * states, MAX_CELLS, "horizon × states")
    actions = np.zeros((horizon, states), np.int64)
    dense = DenseMDP.empty(states, problem.actions)
    return FiniteHorizonPolicy(np.zeros((horizon + 1, states)), actions, Clock.of(problem), dense)

"""The policy that an agent follows: the best one of a model, in a continuing run or in episodes."""

from typing import Any, NamedTuple, Self

import numpy as np

from sortes.agents.mdp.common.episode_step import MAX_CELLS, EpisodeStep
from sortes.agents.mdp.common.limits import check_size
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.capabilities import Indexes
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import bounds
from sortes.numerics.random.rng import Rng
from sortes.planning.model.dense import DenseMDP
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.incremental import Planner, backward_induction
from sortes.posteriors.mdp.reward_scale import RewardScale

_MAX_ROUNDS = 30
# The gain is found to within this share of the range of rewards.
_TOLERANCE = 1e-6
# Actions whose Q-values are this close are tied.
_TIE = 1e-12
# The action of a state from `forget` until `revise` or `solve`.
UNDECIDED = -1


@compiled
class AverageRewardPolicy(NamedTuple):
    """The policy of highest gain. It has one stage, which repeats."""

    planner: Planner
    actions: Ints
    """(stages, states)"""
    gain: Floats
    """Of the latest model."""
    solved: Floats
    """How many models it has solved."""
    tolerance: float
    max_action: int

    @classmethod
    def create(cls, problem: MDPProblem) -> Self:
        return cls(
            planner=Planner.create(problem.states),
            actions=np.zeros((1, problem.states), np.int64),
            gain=np.zeros(1),
            solved=np.zeros(1),
            tolerance=_TOLERANCE * RewardScale.create(problem.reward_range).width,
            max_action=problem.actions - 1,
        )

    @compiled(inline=False)
    def solve(self, model: SparseMDP, rng: Rng, tolerance: float | None = None) -> None:
        model.check_filled()
        within = self.tolerance if tolerance is None else tolerance
        self.gain[0] = self.planner.maximize_gain(model, within, _MAX_ROUNDS)
        self.planner.break_ties(model, _TIE, rng)
        for state in range(self.actions.size):
            self.actions[0, state] = model.actions[self.planner.policy[state]]
        self.solved[0] += 1

    def action(self, state: int) -> int:
        return int(self.actions[0, np.uint64(state)])

    def forget(self, state: int) -> None:
        self.actions[0, state] = UNDECIDED

    def revise(self, state: int, action: int, q_value: float) -> None:
        """Take the result of a backup of one state."""
        self.actions[0, state], self.planner.values[state] = action, q_value - self.gain[0]

    def max_shortfall(self, state: int) -> float:
        """The most by which a state's value trails the highest, at any stage."""
        return float(bounds(self.planner.values)[1] - self.planner.values[state])

    def stage(self) -> int:
        return 0

    def advance(self) -> None:
        pass

    def next_values(self) -> Floats:
        """The value of each state as the next one, up to a constant."""
        return self.planner.values

    def initial_values(self) -> Floats:
        return self.planner.values

    def state_dict(self) -> dict[str, Any]:
        return {
            "actions": Indexes(self.actions, UNDECIDED, self.max_action),
            "values": self.planner.values,
            "gain": self.gain,
        }


@compiled
class FiniteHorizonPolicy(NamedTuple):
    """The best policy for each stage of an episode."""

    values: Floats
    actions: Ints
    """(stages, states)"""
    step: EpisodeStep
    dense: DenseMDP

    @classmethod
    def create(cls, problem: MDPProblem) -> Self:
        states, step = problem.states, EpisodeStep.create(problem)
        check_size("planning", step.stages * states, MAX_CELLS, "horizon × states")
        return cls(
            values=np.zeros((step.stages + 1, states)),
            actions=np.zeros((step.stages, states), np.int64),
            step=step,
            dense=DenseMDP.create(states, problem.actions),
        )

    @compiled(inline=False)
    def solve(self, model: SparseMDP, rng: Rng, tolerance: float | None = None) -> None:
        """Backward induction is exact, and needs no tolerance."""
        model.check_filled()
        if self.dense.fits(model):
            self.dense.fill(model)
            backward_induction(self.dense, self.values, self.actions, _TIE, rng)  # type: ignore[arg-type]
        else:
            backward_induction(model, self.values, self.actions, _TIE, rng)
        for stage in range(self.actions.shape[0]):
            for state in range(self.actions.shape[1]):
                self.actions[stage, state] = model.actions[self.actions[stage, state]]

    def action(self, state: int) -> int:
        return int(self.actions[self.stage(), state])

    def forget(self, state: int) -> None:
        for stage in range(self.actions.shape[0]):
            self.actions[stage, state] = UNDECIDED

    def revise(self, state: int, action: int, q_value: float) -> None:
        self.actions[self.stage(), state], self.values[self.stage(), state] = action, q_value

    def max_shortfall(self, state: int) -> float:
        shortfall = 0.0
        for stage in range(self.actions.shape[0]):
            shortfall = max(shortfall, bounds(self.values[stage])[1] - self.values[stage, state])
        return shortfall

    def stage(self) -> int:
        return self.step.stage()

    def advance(self) -> None:
        """Call it after each step."""
        self.step.advance()

    def next_values(self) -> Floats:
        values: Floats = self.values[self.stage() + 1]
        return values

    def initial_values(self) -> Floats:
        """`next_values` as seen from the first stage."""
        values: Floats = self.values[1]
        return values


Policy = AverageRewardPolicy | FiniteHorizonPolicy


def create_policy(problem: MDPProblem) -> Policy:
    """The kind of policy that is optimal in this kind of problem."""
    return (AverageRewardPolicy if problem.horizon is None else FiniteHorizonPolicy).create(problem)

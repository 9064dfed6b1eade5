"""A new MDP from the prior in each run, so that mean regret is Bayesian regret."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.envs.mdp.alias import AliasTables
from sortes.envs.mdp.tabular import MAX_HORIZON, TabularEnvState
from sortes.interfaces.base import Environment
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import wide
from sortes.numerics.random.distributions import fill_dirichlet
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.incremental import Planner, backward_induction

MAX_PROBS, MAX_WORK = 10**7, 10**9
_TOLERANCE, _MAX_ROUNDS = 1e-12, 200


@compiled
class RandomMDPState(NamedTuple):
    """Each `reset` samples a model, solves it, and writes it into `tabular`, which plays it."""

    tabular: TabularEnvState
    model: SparseMDP
    weights: Floats
    planner: Planner
    values: Floats
    """By stage and state; so too `policy`. They are for an episodic problem."""
    policy: Ints

    @compiled(inline=False)
    def reset(self, rng: Rng) -> None:
        model, tabular = self.model, self.tabular
        for pair in range(model.rewards.size):
            model.rewards[pair] = rng.uniform()
            fill_dirichlet(self.weights, model.distribution(pair), rng)
        tabular.outcomes.refill(model)
        if tabular.horizon:
            backward_induction(model, self.values, self.policy, 0.0, rng)
            for stage in range(tabular.horizon):
                self.fill_gaps(stage, self.values[stage + 1])
            tabular.optimal_rewards[0] = self.values[0, 0] / tabular.horizon
        else:
            tabular.optimal_rewards[0] = self.planner.maximize_gain(model, _TOLERANCE, _MAX_ROUNDS)
            self.fill_gaps(wide(0), self.planner.values)
        tabular.reset(rng)

    @compiled(inline=False)
    def fill_gaps(self, stage: int, next_values: Floats) -> None:
        model, gaps = self.model, self.tabular.gaps[stage]
        states, actions = gaps.shape
        for state in range(states):
            best, _, _ = model.best(state, next_values, 0.0, 1.0)
            for action in range(actions):
                pair = state * actions + action
                q_value = model.rewards[pair] + model.expected(pair, next_values, 0.0)
                gaps[state, action] = best - q_value

    def state(self) -> int:
        return self.tabular.state()

    def gap(self, action: int) -> float:
        return self.tabular.gap(action)

    def optimal_reward(self) -> float:
        return self.tabular.optimal_reward()

    def step(self, action: int, rng: Rng) -> tuple[float, int]:
        return self.tabular.step(action, rng)


@dataclass(frozen=True)
class RandomMDP(Environment):
    """A new MDP in each run: Dirichlet transitions, and mean rewards from U[0, 1].

    The defaults are the prior of `psrl:prior=1:rewards=beta`. Runs and episodes start in state 0.
    """

    name = "random-mdp"

    states: Annotated[int, Range(1)] = 10
    actions: Annotated[int, Range(1)] = 3
    prior: Annotated[float | Literal["sparse"], Range(1e-100, 1e9)] = 1.0
    """The Dirichlet weight of each next state; "sparse" is 1 / states."""
    noise: Literal["none", "bernoulli"] = "bernoulli"
    horizon: Annotated[int | None, Range(1, MAX_HORIZON)] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        probs = self.states**2 * self.actions
        if probs > MAX_PROBS or probs * (self.horizon or 1) > MAX_WORK:
            raise InputError(
                f"states² × actions may be at most {MAX_PROBS:,}, "
                f"and {MAX_WORK:,} when multiplied by the horizon"
            )
        if self.horizon is None and self.weight < 1 / self.states:
            raise InputError(
                "with a prior below 1 / states, a sampled MDP can have states that are all but "
                "cut off, so regret in a continuing run has no meaning; give a horizon"
            )

    @property
    def weight(self) -> float:
        return 1 / self.states if self.prior == "sparse" else self.prior

    def problem(self, steps: int) -> MDPProblem:
        return MDPProblem(
            states=self.states, actions=self.actions, horizon=self.horizon, steps=steps
        )

    def start(self, steps: int) -> RandomMDPState:
        states, stages = self.states, self.horizon or 1
        model = SparseMDP.dense(np.ones((states, self.actions), bool))
        return RandomMDPState(
            tabular=TabularEnvState.create(
                AliasTables.to_refill(model),
                gaps=np.zeros((stages, states, self.actions)),
                optimal_rewards=np.zeros(1),
                horizon=self.horizon,
                noisy=self.noise == "bernoulli",
            ),
            model=model,
            weights=np.full(states, self.weight),
            planner=Planner.create(states),
            values=np.zeros((stages + 1, states)),
            policy=np.zeros((stages, states), np.int64),
        )

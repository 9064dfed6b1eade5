"""Episodic MDPs with P(s′ | s, a, x) = softmax(W_sa x) in context x (Modi and Tewari, 2020)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints, frozen
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.interfaces.base import Environment
from sortes.interfaces.contextual_mdp import ContextualMDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.incremental import backward_induction
from sortes.posteriors.regression.softmax import fill_probs, sample_outcome

MAX_WEIGHTS = 10**6
MAX_WORK = 10**8


@compiled
class SoftmaxEnvState(NamedTuple):
    """Each episode is solved afresh, so regret is against the best policy for its context."""

    weights: Floats
    contexts: Floats
    model: SparseMDP
    values: Floats
    policy: Ints
    current: Ints
    current_stage: Ints
    episode: Ints
    actions: int

    def reset(self, rng: Rng) -> None:
        self.episode[0] = 0
        self.begin_episode(rng)

    @compiled(inline=False)
    def begin_episode(self, rng: Rng) -> None:
        self.current[0] = self.current_stage[0] = 0
        for pair in range(self.weights.shape[0]):
            fill_probs(self.weights[pair], self.context(), self.model.distribution(pair))
        backward_induction(self.model, self.values, self.policy, 0.0, rng)

    def state(self) -> int:
        return int(self.current[0])

    def stage(self) -> int:
        return int(self.current_stage[0])

    def context(self) -> Floats:
        context: Floats = self.contexts[self.episode[0] % self.contexts.shape[0]]
        return context

    def gap(self, action: int) -> float:
        pair = self.state() * self.actions + action
        next_value = self.model.expected(pair, self.values[self.stage() + 1], 0.0)
        best = self.values[self.stage(), self.state()]
        return max(float(best - (self.model.rewards[pair] + next_value)), 0.0)

    def optimal_reward(self) -> float:
        return float(self.values[0, 0] / self.policy.shape[0])

    def step(self, action: int, rng: Rng) -> tuple[float, int]:
        pair = self.state() * self.actions + action
        next_state = self.current[0] = sample_outcome(self.model.distribution(pair), rng)
        self.current_stage[0] += 1
        if self.stage() == self.policy.shape[0]:
            self.episode[0] += 1
            self.begin_episode(rng)
        return float(self.model.rewards[pair]), next_state


@dataclass(frozen=True)
class SoftmaxMDP(Environment):
    """A contextual MDP from your own weights, which starts in state 0; for Python only."""

    name = "softmax-mdp"

    weights: Floats
    """(states, actions, states, 1 + features): for each next state, an intercept and slopes."""
    rewards: Floats
    """(states, actions)"""
    contexts: Floats
    """(episodes, features), in [-1, 1]. Episodes take them in order, and then begin again."""
    horizon: int

    def __post_init__(self) -> None:
        weights = checks.numbers("weights", self.weights, -1e6, 1e6, ndim=4)
        rewards = checks.numbers("rewards", self.rewards, -MAX_REWARD, MAX_REWARD, ndim=2)
        contexts = checks.numbers("contexts", self.contexts, -1, 1, ndim=2)
        horizon = checks.integer("horizon", self.horizon, 1)
        shape = *rewards.shape, len(rewards), 1 + contexts.shape[1]
        if weights.shape != shape:
            raise InputError(
                f"with these rewards and contexts, weights must have the shape {shape}, "
                f"not {weights.shape}"
            )
        if weights.size > MAX_WEIGHTS:
            raise InputError(f"there may be at most {MAX_WEIGHTS:,} weights, not {weights.size:,}")
        if horizon * rewards.size * len(rewards) > MAX_WORK:
            raise InputError(f"horizon × states² × actions may be at most {MAX_WORK:,}")
        self._set_validated(weights=weights, rewards=rewards, contexts=contexts, horizon=horizon)

    def problem(self, steps: int) -> ContextualMDPProblem:
        states, actions, _, features = self.weights.shape
        low, high = float(self.rewards.min()), float(self.rewards.max())
        return ContextualMDPProblem(
            states=states,
            actions=actions,
            horizon=self.horizon,
            features=features,
            reward_range=(0.0, 1.0) if low >= 0 and high <= 1 else (low, high),
            steps=steps,
        )

    def start(self, steps: int) -> SoftmaxEnvState:
        states, actions = self.rewards.shape
        model = SparseMDP.dense(np.ones((states, actions), bool))
        model.rewards[:] = self.rewards.ravel()
        return SoftmaxEnvState(
            weights=frozen(self.weights.reshape(states * actions, -1)),
            contexts=frozen(np.insert(self.contexts, 0, 1.0, axis=1)),
            model=model,
            values=np.zeros((self.horizon + 1, states)),
            policy=np.zeros((self.horizon, states), np.int64),
            current=np.zeros(1, np.int64),
            current_stage=np.zeros(1, np.int64),
            episode=np.zeros(1, np.int64),
            actions=actions,
        )

    def mean_rewards(self) -> Floats:
        return self.rewards

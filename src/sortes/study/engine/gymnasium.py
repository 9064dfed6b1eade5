"""Runs on a Gymnasium environment that follows no published table: only its rewards are known.

A `Learner` plays it, and so every agent sees where episodes end and aims at their return.
"""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

import sortes
from sortes.core.errors import InputError
from sortes.envs.registry import as_environment
from sortes.interfaces.base import Environment
from sortes.interfaces.mdp import MDPProblem
from sortes.planning.model.io.gymnasium import altering_layer, make_env
from sortes.study.engine.job import Job, Runs
from sortes.study.engine.loop import Signals

_PROBING_STEPS, _STEPS_PER_SIGNAL = 10_000, 128


@dataclass(frozen=True, eq=False)
class GymnasiumEnvironment(Environment):
    env: Any

    def spec(self, *, defaults: bool = False) -> str:
        inner, layer = self.env.unwrapped, altering_layer(self.env)
        name = f"gym:id={inner.spec.id}" if inner.spec else type(inner).__name__
        return name if layer in (None, name) else f"{name} with {layer}"

    def problem(self, steps: int) -> MDPProblem:
        states, actions = self._sizes
        return MDPProblem(states=states, actions=actions, steps=steps)

    def start(self, steps: int) -> Any:
        return copy.deepcopy(self.env)

    @cached_property
    def _sizes(self) -> tuple[int, int]:
        learner = sortes.Learner.for_gymnasium(self.env, seed=0)
        return len(learner.states), len(learner.actions)

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        """The environment's attribute of that name, or else the range that random actions meet."""
        outer, inner = (getattr(e, "reward_range", None) for e in (self.env, self.env.unwrapped))
        declared = outer or inner or (-math.inf, math.inf)
        rewards = list(map(float, declared)) if math.isfinite(declared[1] - declared[0]) else []
        # A layer that alters the steps may pay more or less than what the layer below declares.
        if rewards and altering_layer(self.env) is None:
            return rewards[0], rewards[1]
        env, rewards = self.start(_PROBING_STEPS), rewards or [0.0]
        env.reset(seed=0)
        env.action_space.seed(0)
        for _ in range(_PROBING_STEPS):
            _, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            rewards.append(float(reward))
            if terminated or truncated:
                env.reset()
        low, high = min(rewards), max(rewards)
        return (0.0, 1.0) if low >= 0 and high <= 1 else (low, high)


def as_problem(given: Any) -> Environment:
    """As `as_environment`, where a Gymnasium environment, or its spec, need not have a table."""
    if hasattr(given, "observation_space") and hasattr(given, "unwrapped"):
        own = getattr(given.unwrapped, "problem", None)
        if isinstance(own, Environment) and altering_layer(given) is None:
            return own
        return sortes.envs.Tabular(given) if _follows_table(given) else GymnasiumEnvironment(given)
    env = as_environment(given)
    if env.name == "gym" and isinstance(env, sortes.envs.Gym) and env == type(env)(env.id):
        made = make_env(env.id)
        return env if _follows_table(made) else as_problem(made)
    return env


def _follows_table(env: Any) -> bool:
    has_table = isinstance(getattr(env.unwrapped, "P", None), Mapping | list)
    return has_table and altering_layer(env) is None


class GymnasiumWorker:
    def __init__(self, job: Job, env: GymnasiumEnvironment) -> None:
        self.signals, self._job, self._env = Signals.create(), job, env
        learns_scale = getattr(job.agent, "learns_reward_scale", False)
        self._range = None if learns_scale else env.reward_range

    def learner(self, run: int) -> "sortes.Learner":
        job = self._job
        seed = int(np.random.default_rng([job.seed, run]).integers(2**53))
        return sortes.Learner.for_gymnasium(
            self._env.env, seed, agent=job.agent, reward_range=self._range
        )

    def run(self, first_run: int, out: Runs, on_progress: Callable[[], None]) -> None:
        def count(steps: int) -> None:
            self.signals.steps_done[0] += steps
            on_progress()

        for row in range(len(out.regret)):
            env, times = self._env.start(self._job.steps), self._job.times.tolist()
            recorded = _Recorded(env, times, self._range, count)
            self.learner(first_run + row).train(recorded, self._job.steps)
            rewards, out.episodes[row] = np.transpose(recorded.checkpoints)
            out.realized_regret[row] = -rewards


@dataclass
class _Recorded:
    """An environment that notes, at each of `times`, its total reward and the episodes begun."""

    env: Any
    times: list[int]
    limits: tuple[float, float] | None
    count: Callable[[int], None]
    checkpoints: list[tuple[float, int]] = field(default_factory=list)
    steps: int = 0
    episodes: int = 0
    total: float = 0.0

    def __getattr__(self, name: str) -> Any:
        return getattr(self.env, name)

    def reset(self, **options: Any) -> Any:
        self.episodes += 1
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        reward = float(outcome[1])
        if self.limits and not self.limits[0] <= reward <= self.limits[1]:
            raise InputError(
                f"the environment paid {reward:g}, outside {self.limits[0]:g} to "
                f"{self.limits[1]:g}; give it an attribute reward_range = (lowest, highest)"
            )
        self.steps, self.total = self.steps + 1, self.total + reward
        if self.steps == self.times[len(self.checkpoints)]:
            self.checkpoints.append((self.total, self.episodes))
        if self.steps % _STEPS_PER_SIGNAL == 0:
            self.count(_STEPS_PER_SIGNAL)
        return outcome

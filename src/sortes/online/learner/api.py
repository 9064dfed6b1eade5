"""A learner of an MDP inside a program: ask for an action, report what followed."""

import dataclasses
import math
import threading
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from sortes.agents.mdp.posterior_sampling.opsrl import OPSRL
from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.arrays import Bools
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError, short_repr
from sortes.core.labels import Label, Labels
from sortes.interfaces.base import Agent
from sortes.interfaces.mdp import MDPProblem
from sortes.online.fork_safe_rng import stream_for
from sortes.online.learner.engine import Engine, Record
from sortes.online.learner.report import LearnerReport, learner_report
from sortes.online.learner.training import Training, train
from sortes.online.serialization import Savable
from sortes.online.validation import places_of
from sortes.posteriors.mdp.transition_counts import MAX_PAIRS

# Above any count that calls of `observe` could add up to.
_MAX_SAVED = 2**80


class Learner(Savable):
    """Learns to earn the most reward a step in a finite MDP. Threads may share one.

    `available` maps a state to the actions that exist there; a state left out has them all.
    The default agent takes rewards on any scale. For others, `reward_range` defaults to (0, 1).
    """

    FORMAT: ClassVar[str] = "sortes.learner"
    VERSION: ClassVar[int] = 1

    def __init__(
        self,
        states: int | Iterable[Label],
        actions: int | Iterable[Label],
        seed: int | None = None,
        *,
        available: Mapping[Any, Iterable[Label]] | None = None,
        reward_range: tuple[float, float] | None = None,
        agent: Agent | str = "opsrl",
    ) -> None:
        self._states, self._actions = Labels("state", states), Labels("action", actions)
        if len(self._states) * len(self._actions) > MAX_PAIRS:
            raise InputError(f"states times actions may be at most {MAX_PAIRS:,}")
        self._agent = AGENTS.resolve(agent)
        if self._agent.knows_rewards:
            raise InputError("a Learner learns the rewards; leave out known_rewards")
        if reward_range is None and self._agent != OPSRL():
            reward_range = 0.0, 1.0
        self._range = None if reward_range is None else _checked_range(reward_range)
        self._low, self._high = self._range or (-MAX_REWARD, MAX_REWARD)
        self._allowed = self._checked_available(available)
        problem = MDPProblem(
            states=len(self._states),
            actions=len(self._actions),
            available=self._allowed,
            reward_range=self._range or (-math.inf, math.inf),
        )
        self._rng = stream_for(self, seed)
        self._engine = Engine(self._agent, problem, self._rng)
        self._lock = threading.Lock()

    @property
    def states(self) -> tuple[Label, ...]:
        return self._states.names

    @property
    def actions(self) -> tuple[Label, ...]:
        return self._actions.names

    def act(self, state: Label) -> Label:
        place = self._states.index(state)
        with self._lock:
            action: int = self._engine.act(place)
        return self._actions.names[action]

    def update(
        self, state: Label, action: Label, reward: float, next_state: Label, *, ended: bool = False
    ) -> None:
        """Learn one step. If it `ended` an episode, `next_state` is the first of the next one."""
        here, taken = self._pair(state, action)
        there = self._states.index(next_state)
        if not (type(reward) is float and self._low <= reward <= self._high):
            reward = self._checked_reward(reward)
        if not isinstance(ended, int):
            ended = checks.flag("ended", ended)
        with self._lock:
            if ended and self._engine.takes_counts:
                end = self._end()
                self._engine.update(here, taken, reward, end)
                self._engine.update(end, 0, min(max(0.0, self._low), self._high), there)
            else:
                self._engine.update(here, taken, reward, there)

    def observe(
        self,
        state: Label,
        action: Label,
        reward: float,
        next_state: Label,
        count: int = 1,
        *,
        reward_sd: float = 0.0,
    ) -> None:
        """Learn that one transition came `count` times, with this mean and sample sd of reward."""
        pair, there = self._pair(state, action), self._states.index(next_state)
        reward, count = self._checked_reward(reward), checks.integer("count", count)
        spread = checks.number("reward_sd", reward_sd, 0, self._high - self._low)
        with self._lock:
            self._engine.require_counts(to="observe counts")
            if count:
                self._engine.recall(
                    Record(*pair, reward, (count - 1) * spread**2, {there: float(count)})
                )

    def train(self, env: Any, steps: int) -> Training:
        """Play a Gymnasium environment with discrete spaces, resetting it as each episode ends."""
        steps = checks.integer("steps", steps, 1)
        with self._lock:
            seed = self._rng.integer(2**31)
        return train(self, env, steps, seed)

    def report(self) -> LearnerReport:
        """The best policy for the transitions and rewards seen so far, with no exploration."""
        with self._lock:
            records = list(self._engine.records())
        return learner_report(self.states, self.actions, self._allowed, records)

    def __repr__(self) -> str:
        sizes = f"{len(self._states):,} states and {len(self._actions):,} actions"
        return f"<Learner of {sizes}, playing {self._agent.spec()}>"

    def _pair(self, state: Label, action: Label) -> tuple[int, int]:
        pair = self._states.index(state), self._actions.index(action)
        if not self._allowed[pair]:
            raise InputError(
                f"the action {short_repr(action)} is not available in state {short_repr(state)}"
            )
        return pair

    def _checked_reward(self, reward: Any) -> float:
        reward = checks.number(
            "reward", int(reward) if isinstance(reward, bool | np.bool_) else reward
        )
        if not self._low <= reward <= self._high:
            raise InputError(
                f"the reward {reward:g} is outside the learner's reward_range, "
                f"{self._low:g} to {self._high:g}"
            )
        return float(reward)

    def _checked_available(self, available: Any) -> Bools:
        if not isinstance(available, Mapping | None):
            raise InputError("available must map states to lists of their actions")
        allowed = np.ones((len(self._states), len(self._actions)), bool)
        for state, actions in (available or {}).items():
            row = allowed[self._states.index(state)]
            row[:] = False
            row[places_of(self._actions, f"actions of state {short_repr(state)}", actions)] = True
            if not row.any():
                raise InputError(f"no action is available in state {short_repr(state)}")
        return allowed

    def _end(self) -> int:
        """The extra state between episodes, which is added when the first one ends.

        It takes a step and pays nothing, so that ending is worth something where all steps cost.
        """
        end, problem = len(self._states), self._engine.problem
        if problem.states == end:
            available = np.vstack([self._allowed, np.arange(problem.actions) == 0])
            problem = dataclasses.replace(problem, states=end + 1, available=available)
            engine = Engine(self._agent, problem, self._rng)
            for record in self._engine.records():
                engine.recall(record)
            self._engine = engine
        return end

    def _contents(self) -> dict[str, Any]:
        with self._lock:
            self._engine.require_counts(to="be saved")
            records = list(self._engine.records())
        states, actions = (*self.states, None), self.actions
        return {
            "agent": self._agent.spec(defaults=True),
            "states": list(self.states),
            "actions": list(actions),
            "available": [
                [state, [actions[place] for place in np.flatnonzero(row)]]
                for state, row in zip(self.states, self._allowed, strict=True)
                if not row.all()
            ],
            "reward_range": self._range and list(self._range),
            "pairs": [
                {
                    "state": states[record.state],
                    "action": None if states[record.state] is None else actions[record.action],
                    "mean_reward": min(max(record.mean_reward, self._low), self._high),
                    "reward_squares": record.reward_squares,
                    "next": [[states[place], times] for place, times in record.moves.items()],
                }
                for record in records
            ],
        }

    @classmethod
    def _from_contents(cls, contents: dict[str, Any], seed: int | None) -> Self:
        learner = cls(
            contents["states"],
            contents["actions"],
            seed,
            available=dict(contents["available"]),
            reward_range=contents["reward_range"],
            agent=contents["agent"],
        )
        learner._engine.require_counts(to="be loaded")
        for pair in checks.listed("pairs", contents["pairs"], MAX_PAIRS):
            # Reading may replace the engine, so it comes first.
            record = learner._read_record(pair)
            learner._engine.recall(record)
        return learner

    def _read_record(self, pair: dict[str, Any]) -> Record:
        state = pair["state"]
        place = (self._end(), 0) if state is None else self._pair(state, pair["action"])
        moves: dict[int, float] = {}
        for name, times in pair["next"]:
            there = self._end() if name is None else self._states.index(name)
            moves[there] = moves.get(there, 0.0) + checks.integer("a count", times, 1, _MAX_SAVED)
        squares = checks.number("reward_squares", pair["reward_squares"], 0, 1e250 if moves else 0)
        return Record(*place, self._checked_reward(pair["mean_reward"]), squares, moves)


def _checked_range(reward_range: Any) -> tuple[float, float]:
    ends = checks.numbers("reward_range", reward_range, -MAX_REWARD, MAX_REWARD).tolist()
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError(f"reward_range must be (lowest, highest), not {short_repr(reward_range)}")
    return ends[0], ends[1]

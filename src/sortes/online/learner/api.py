"""A learner of an MDP inside a program: ask for an action, report what followed."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools
from sortes.core.checks import MAX_REWARD
from sortes.core.errors import InputError, short_repr
from sortes.core.labels import Label, Labels, coordinates_of, from_json, to_json
from sortes.interfaces.base import Agent
from sortes.interfaces.mdp import MDPProblem
from sortes.online.base import OnlineAgent
from sortes.online.learner import format
from sortes.online.learner.engine import END, LearnerEngine
from sortes.online.learner.reduction import MAX_DISCOUNT
from sortes.online.learner.report import LearnerReport, learner_report
from sortes.online.learner.training import Training, members, train
from sortes.online.serialization import read_agent, read_state
from sortes.online.validation import indexes_of
from sortes.posteriors.mdp.transition_counts import MAX_PAIRS


class Learner(OnlineAgent):
    """Learns to act in a finite MDP. Threads may share one.

    It maximises the return of an episode where episodes end, and otherwise the average reward per
    step. With a `discount`, it maximises the discounted return.

    `available` maps a state to the actions that exist there; a state left out has them all.
    The default agent takes rewards on any scale. For others, `reward_range` defaults to (0, 1).
    """

    FORMAT: ClassVar[str] = "sortes.learner"
    VERSION: ClassVar[int] = 2

    def __init__(
        self,
        states: int | Iterable[Label],
        actions: int | Iterable[Label],
        seed: int | None = None,
        *,
        available: Mapping[Any, Iterable[Label]] | None = None,
        reward_range: tuple[float, float] | None = None,
        discount: float | None = None,
        agent: Agent | str = "opsrl",
    ) -> None:
        super().__init__(agent, seed)
        self._states, self._actions = Labels("state", states), Labels("action", actions)
        if len(self._states) * len(self._actions) > MAX_PAIRS:
            raise InputError(f"states times actions may be at most {MAX_PAIRS:,}")
        if self._agent.knows_rewards:
            raise InputError("a Learner learns the rewards; leave out known_rewards")
        if reward_range is None and not getattr(self._agent, "learns_reward_scale", False):
            reward_range = 0.0, 1.0
        self._range = None if reward_range is None else _checked_range(reward_range)
        self._low, self._high = self._range or (-MAX_REWARD, MAX_REWARD)
        self._available = self._checked_available(available)
        self._discount = _checked_discount(discount)
        self._problem = MDPProblem(
            states=len(self._states),
            actions=len(self._actions),
            available=self._available,
            reward_range=self._range or (-math.inf, math.inf),
            coordinates=coordinates_of(self._states.names),
        )
        self._engine = self._start(episodic=False)

    @classmethod
    def for_gymnasium(cls, env: Any, seed: int | None = None, **options: Any) -> Self:
        """A learner of an environment's observations and actions. `options` are those of `Learner`.

        The members of a Discrete space are named by integers, and those of the others by tuples.
        """
        return cls(members(env, "observation_space"), members(env, "action_space"), seed, **options)

    @property
    def states(self) -> tuple[Label, ...]:
        return self._states.names

    @property
    def actions(self) -> tuple[Label, ...]:
        return self._actions.names

    def act(self, state: Label) -> Label:
        index = self._states.index(state)
        with self._lock:
            action = self._engine.act(index)
        return self._actions.names[action]

    def update(
        self,
        state: Label,
        action: Label,
        reward: float,
        next_state: Label | None,
        *,
        ended: bool = False,
    ) -> None:
        """Learn one step. If it `ended` an episode, `next_state` is not used and may be None."""
        here, taken = self._pair(state, action)
        if not (type(reward) is float and self._low <= reward <= self._high):
            reward = self._checked_reward(reward)
        if ended is False or not checks.flag("ended", ended):
            there = self._states.index(next_state)
            with self._lock:
                self._engine.update(here, taken, reward, there)
        else:
            with self._lock:
                self._episodic_engine().update_reduced(here, taken, reward, END)

    def observe(
        self,
        state: Label,
        action: Label,
        reward: float,
        next_state: Label | None,
        count: int = 1,
        *,
        reward_sd: float = 0.0,
        ended: bool = False,
    ) -> None:
        """Learn that one transition came `count` times, with this mean and sample sd of reward."""
        pair = self._pair(state, action)
        there = END if checks.flag("ended", ended) else self._states.index(next_state)
        reward, count = self._checked_reward(reward), checks.integer("count", count)
        sd = checks.number("reward_sd", reward_sd, 0, self._high - self._low)
        with self._lock:
            self._engine.require("observe", to="learn from counts")
            if count:
                engine = self._episodic_engine() if ended else self._engine
                engine.learn(*pair, reward, there, float(count), (count - 1) * sd**2)
                engine.idle()

    def train(self, env: Any, steps: int) -> Training:
        """Play a Gymnasium environment with finite spaces, resetting it as each episode ends."""
        steps = checks.integer("steps", steps, 1)
        with self._lock:
            seed = self._rng.integer(2**31)
        return train(self, env, steps, seed)

    def report(self) -> LearnerReport:
        """The best policy for the transitions and rewards seen so far, with no exploration."""
        with self._lock:
            pairs = self._engine.pairs()
        return learner_report(self.states, self.actions, self._available, pairs, self._discount)

    def __repr__(self) -> str:
        sizes = f"{len(self._states):,} states and {len(self._actions):,} actions"
        return f"<Learner of {sizes}, playing {self._agent.spec()}>"

    def _pair(self, state: Label, action: Label) -> tuple[int, int]:
        pair = self._states.index(state), self._actions.index(action)
        if not self._available[pair]:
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
        mask = np.ones((len(self._states), len(self._actions)), bool)
        for state, actions in (available or {}).items():
            row = mask[self._states.index(state)]
            row[:] = False
            row[indexes_of(self._actions, f"actions of state {short_repr(state)}", actions)] = True
            if not row.any():
                raise InputError(f"no action is available in state {short_repr(state)}")
        return mask

    def _start(self, episodic: bool) -> LearnerEngine:
        return LearnerEngine(self._agent, self._problem, self._discount, episodic, self._rng)

    def _episodic_engine(self) -> LearnerEngine:
        """The state that ends episodes is added only once one ends, or agents would look for it."""
        if not self._engine.episodic:
            engine = self._start(episodic=True)
            engine.observe(self._engine.pairs())
            self._engine = engine
        return self._engine

    def _contents(self) -> dict[str, Any]:
        engine, states, actions = self._engine, self._states, self._actions
        available = (
            (states.names[state], tuple(actions.take(self._available[state].nonzero()[0])))
            for state in np.flatnonzero(~self._available.all(axis=1))
        )
        contents = {
            **self._written_agent,
            "states": to_json(states.names),
            "actions": to_json(actions.names),
            "available": to_json(tuple(available)),
            "reward_range": self._range and list(self._range),
            "discount": self._discount,
            "pairs": format.write_pairs(engine.pairs(), states, actions, self._low, self._high),
            "between_episodes": engine.between_episodes,
        }
        can_observe = engine.offers("observe")
        state = engine.write_state(format.basis(contents, can_observe), optional=can_observe)
        return contents | {"state": state}

    @classmethod
    def _from_contents(cls, contents: dict[str, Any], seed: int | None) -> Self:
        learner = cls(
            from_json(contents["states"]),
            from_json(contents["actions"]),
            seed,
            available=dict(from_json(contents["available"])),
            reward_range=contents["reward_range"],
            discount=contents.get("discount"),
            agent=read_agent(contents),
        )
        pairs = list(
            format.read_pairs(
                contents["pairs"], learner._states, learner._pair, learner._checked_reward
            )
        )
        episodic = any(END in (pair.state, *pair.next_states) for pair in pairs)
        engine = learner._start(episodic) if episodic else learner._engine
        basis = format.basis(contents, engine.offers("observe"))
        restored = read_state(engine.whole_state, contents.get("state"), basis)
        untouched = contents.get("state") is None
        learner._engine = engine if restored or untouched else learner._start(episodic)
        learner._engine.observe(pairs, tell=not restored)
        between = checks.flag("between_episodes", contents.get("between_episodes", False))
        learner._engine.between_episodes = between and episodic
        return learner


def _checked_discount(discount: Any) -> float | None:
    """A discount of 1 is none."""
    if discount is None or checks.number("discount", discount, 0, 1) == 1:
        return None
    return checks.number("discount", discount, 0, MAX_DISCOUNT)


def _checked_range(reward_range: Any) -> tuple[float, float]:
    ends = checks.numbers("reward_range", reward_range, -MAX_REWARD, MAX_REWARD).tolist()
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError(f"reward_range must be (lowest, highest), not {short_repr(reward_range)}")
    return ends[0], ends[1]

"""A finite Markov decision process."""

import logging
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sortes.core import files
from sortes.core.arrays import Bools, Floats, Ints, frozen
from sortes.core.errors import InputError
from sortes.core.labels import Label
from sortes.planning.model import transforms
from sortes.planning.model.io.gymnasium import altering_layer, make_env, read_gymnasium
from sortes.planning.model.io.table import read_model
from sortes.planning.model.spaces import MAX_OUTCOMES, Spaces
from sortes.planning.model.validation import CheckedModel, Outcomes, from_arrays, from_columns

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class MDP:
    """States, actions, transition probabilities and rewards. It is stored sparse, and is fixed.

    `transitions` is (S, A, S); or (A, S, S), with `actions_first`; or a sparse (S*A, S) matrix
    whose row s*A + a is for action a in state s; or a list of a sparse matrix for each action.
    `rewards` is (S, A), (S,), or shaped like `transitions`. `start` is a state or a distribution.
    An action does not exist where `available`, (S, A), is false, or where its reward is -inf.
    With `minimize`, rewards are costs.
    """

    def __init__(
        self,
        transitions: Any,
        rewards: Any,
        start: Any = 0,
        *,
        available: Any = None,
        state_names: Sequence[Label] | None = None,
        action_names: Sequence[Label] | None = None,
        minimize: bool = False,
        actions_first: bool = False,
    ) -> None:
        names = state_names, action_names
        outcomes = from_arrays(transitions, rewards, available, *names, actions_first)
        self._hold(outcomes.checked(start, minimize))

    @classmethod
    def from_outcomes(
        cls,
        state: Any,
        action: Any,
        next_state: Any,
        probability: Any,
        reward: Any,
        start: Any = 0,
        *,
        state_names: Sequence[Label] | None = None,
        action_names: Sequence[Label] | None = None,
        minimize: bool = False,
    ) -> "MDP":
        """From arrays that broadcast together, with states and actions numbered from 0.

        An action exists in the states where it is listed. A next state may be listed twice.
        """
        columns = state, action, next_state, probability, reward
        return cls.adopting(from_columns(*columns, state_names, action_names), start, minimize)

    @classmethod
    def from_gymnasium(cls, env: Any, **settings: Any) -> "MDP":
        """From a toy-text environment, or its id and settings. States keep their numbers."""
        env = make_env(env, **settings) if isinstance(env, str) else env
        if layer := altering_layer(env):
            logging.getLogger(__name__).warning("The table leaves out what %s does.", layer)
        inner = getattr(env, "unwrapped", env)
        own = getattr(inner, "mdp", None)
        return own if isinstance(own, MDP) else cls._holding(read_gymnasium(inner))

    @classmethod
    def read(cls, source: files.PathLike | Any, **options: Any) -> "MDP":
        """From an .npz file, or a table as a path or a data frame; see `read_model`."""
        return cls._holding(read_model(source, **options))

    @classmethod
    def adopting(cls, outcomes: Outcomes, start: Any = 0, minimize: bool = False) -> "MDP":
        """From arrays that nothing else holds, which need not be copied."""
        return cls._holding(outcomes.checked(start, minimize))

    @classmethod
    def _holding(cls, model: CheckedModel) -> "MDP":
        mdp = cls.__new__(cls)
        mdp._hold(model)
        return mdp

    def _hold(self, model: CheckedModel) -> None:
        self.spaces, self.choices, self.payoffs, start, self.minimize = model
        self.states, self.actions = self.spaces.states, self.spaces.actions
        self.start: Floats = frozen(start)

    @property
    def state_names(self) -> Sequence[Label]:
        return self.spaces.state_names

    @property
    def action_names(self) -> Sequence[Label]:
        return self.spaces.action_names

    @property
    def sign(self) -> float:
        """Turns the user's rewards or costs into rewards, and back."""
        return -1.0 if self.minimize else 1.0

    @cached_property
    def available(self) -> Bools:
        return frozen(self.tabulate(np.ones(self.choices.rewards.size, bool), False))

    @cached_property
    def rewards(self) -> Floats:
        """(S, A) mean rewards, or costs; 0 where an action does not exist."""
        return frozen(self.tabulate(self.sign * self.choices.rewards + 0.0, 0.0))

    @property
    def transitions(self) -> "csr_array":
        """A sparse (S*A, S) copy."""
        from scipy.sparse import csr_array

        lengths = self.tabulate(np.diff(self.choices.offsets), 0)
        offsets = np.append(0, np.cumsum(lengths, dtype=np.int64))
        parts = self.choices.probs, self.choices.next_states, offsets
        matrix = csr_array(parts, shape=(lengths.size, self.states), copy=True)
        matrix.sum_duplicates()
        return matrix

    def dense(self) -> Floats:
        """The transitions as an (S, A, S) array."""
        if self.states**2 * self.actions > MAX_OUTCOMES:
            raise InputError(f"{self!r} is too large for a dense array; use .transitions")
        return self.transitions.toarray().reshape(self.states, self.actions, self.states)

    @cached_property
    def ends(self) -> Bools:
        """The states that no action leaves, and that pay nothing."""
        model = self.choices
        starts = model.offsets[model.first[:-1]]
        lowest = np.minimum.reduceat(model.next_states, starts)
        stuck = (lowest == np.maximum.reduceat(model.next_states, starts)) & (
            lowest == np.arange(self.states)
        )
        ends: Bools = stuck & np.logical_and.reduceat(model.rewards == 0, model.first[:-1])
        return frozen(ends)

    def restarted(self) -> "MDP":
        """The continuing MDP in which a transition to an end leads to a fresh start instead."""
        if not self.ends.any() or self.ends[self.start > 0].all():
            return self
        model = self.choices
        ending = self.ends[model.next_states]
        starts = np.flatnonzero((self.start > 0) & ~self.ends)
        copies = np.where(ending, starts.size, 1)
        if copies.sum() > MAX_OUTCOMES:
            raise InputError(f"restarting would make more than {MAX_OUTCOMES:,} transitions")
        columns: list[Any] = [np.repeat(column, copies) for column in self.outcomes()]
        state, action, next_state, prob, reward = columns
        fresh, times = np.repeat(ending, copies), np.count_nonzero(ending)
        next_state[fresh] = np.tile(starts, times)
        prob[fresh] *= np.tile(self.start[starts] / self.start[starts].sum(), times)
        outcomes = Outcomes.gather(self.spaces, state, action, next_state, prob, reward)
        return self.adopting(
            outcomes, self.start * ~self.ends / self.start[starts].sum(), self.minimize
        )

    def restricted_to(self, states: Bools) -> tuple["MDP", Ints]:
        """The MDP of some states and the choices that stay among them, and those choices."""
        stays = transforms.expected_next(self.choices, ~states) == 0
        model = transforms.submodel(self.choices, states, stays)
        spaces = Spaces(list(compress(self.state_names, states)), self.action_names)
        part = model._replace(actions=self.choices.actions[model.actions])
        start = spaces.distribution(np.full(spaces.states, 1 / spaces.states))
        return self._holding(CheckedModel(spaces, part, None, start, self.minimize)), model.actions

    def outcomes(self) -> tuple[Ints, Ints, Ints, Floats, Floats]:
        """The columns that `from_outcomes` takes."""
        model, lengths = self.choices, np.diff(self.choices.offsets)
        return (
            np.repeat(transforms.choice_states(model), lengths),
            np.repeat(model.actions, lengths),
            model.next_states.astype(np.int64),
            model.probs.copy(),
            self.sign * self.outcome_rewards(),
        )

    def outcome_rewards(self) -> Floats:
        """What each outcome of `choices` pays."""
        if self.payoffs is None:
            return np.repeat(self.choices.rewards, np.diff(self.choices.offsets))
        return self.payoffs

    def tabulate(self, by_choice: Any, missing: Any) -> NDArray[Any]:
        """Lay out a number for each of `choices` as (S, A)."""
        table = np.full((self.states, self.actions), missing, by_choice.dtype)
        table[transforms.choice_states(self.choices), self.choices.actions] = by_choice
        return table

    def __repr__(self) -> str:
        return f"<MDP of {self.states:,} states and {self.actions:,} actions>"

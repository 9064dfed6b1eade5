"""The compiled form of an MDP, and the Bellman operator on it."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled, kernel

# Unsigned, so that compiled code need not allow for negative indices.
Indices = NDArray[np.uint32]


@compiled
class SparseMDP(NamedTuple):
    """Each state has one or more choices: state-action pairs, with a reward and sparse outcomes.

    State s has the choices first[s] to first[s + 1], and choice c the outcomes offsets[c] to
    offsets[c + 1]. With the further probability shared_prob[c], the next state is drawn from the
    distribution `shared`, unless that is empty.
    """

    first: Indices
    actions: Ints
    rewards: Floats
    offsets: Indices
    next_states: Indices
    probs: Floats
    shared_prob: Floats
    shared: Floats
    count: Ints  # type: ignore[assignment]
    last_state: Ints
    """The state of the latest choice."""

    @classmethod
    def create(cls, states: int, choices: int, outcomes: int, shared: Floats | None = None) -> Self:
        """An empty model of this capacity, for a learner to fill again and again."""
        return cls(
            np.zeros(states + 1, np.uint32),
            np.zeros(choices, np.int64),
            np.zeros(choices),
            np.zeros(choices + 1, np.uint32),
            np.zeros(outcomes, np.uint32),
            np.zeros(outcomes),
            np.zeros(choices),
            np.zeros(0) if shared is None else np.array(shared, np.float64),
            np.zeros(1, np.int64),
            np.zeros(1, np.int64),
        )

    @classmethod
    def dense(cls, allowed: Bools) -> Self:
        """A choice for each available pair, with an outcome for every state, yet to be filled."""
        states, choices = len(allowed), int(allowed.sum())
        model = cls.create(states, choices, choices * states)
        model.first[1:] = allowed.sum(axis=1).cumsum()
        model.actions[:] = allowed.nonzero()[1]
        model.offsets[:] = np.arange(choices + 1) * states
        model.next_states[:] = np.tile(np.arange(states), choices)
        model.count[0] = choices
        return model

    def distribution(self, choice: int) -> Floats:
        """The probabilities of a choice, to read or to write."""
        return self.probs[self.offsets[choice] : self.offsets[choice + 1]]

    def clear(self) -> None:
        self.count[0] = self.last_state[0] = 0

    def add_choice(self, state: int, action: int, reward: float, shared_prob: float) -> None:
        choice = self.count[0]
        if choice >= self.rewards.size or not self.last_state[0] <= state < self.first.size - 1:
            raise InputError(
                "the model cannot take this choice: clear() it before each fill, take the "
                "states in order, and create it for as many samples as you add"
            )
        self.last_state[0] = state
        self.count[0] = self.first[state + 1] = choice + 1
        self.actions[choice], self.rewards[choice], self.shared_prob[choice] = (
            action,
            reward,
            shared_prob,
        )
        self.offsets[choice + 1] = self.offsets[choice]

    def add_outcome(self, next_state: int, prob: float) -> None:
        """Add to the latest choice."""
        index = self.offsets[self.count[0]]
        if index >= self.probs.size or not 0 <= next_state < self.first.size - 1:
            raise InputError("the model is full of outcomes, or has no such next state")
        self.next_states[index], self.probs[index] = next_state, prob
        self.offsets[self.count[0]] = index + 1

    @compiled(inline=False)
    def check_filled(self) -> None:
        is_filled = self.first[-1] == self.count[0]
        for state in range(self.first.size - 1):
            is_filled &= self.first[state] < self.first[state + 1]
        if not is_filled:
            raise InputError("every state of the model needs a choice before it is solved")

    def shared_mean(self, values: Floats) -> float:
        total = 0.0
        for state in range(self.shared.size):
            total += self.shared[state] * values[state]
        return total

    def expected(self, choice: int, values: Floats, shared_mean: float) -> float:
        """The mean of `values` at the next state."""
        total = self.shared_prob[choice] * shared_mean if self.shared.size else 0.0
        for k in range(self.offsets[choice], self.offsets[choice + 1]):
            total += self.probs[k] * values[self.next_states[k]]
        return float(total)

    def best(
        self, state: int, values: Floats, shared_mean: float, discount: float
    ) -> tuple[float, int, float]:
        """The highest Q-value, the first choice that has it, and its margin over the next."""
        top, second, chosen = -np.inf, -np.inf, int(self.first[state])
        for choice in range(self.first[state], self.first[state + 1]):
            value = self.rewards[choice] + discount * self.expected(choice, values, shared_mean)
            chosen = choice if value > top else chosen
            top, second = max(top, value), max(second, min(top, value))
        return top, chosen, top - second

    def state_dict(self) -> dict[str, Any]:
        """An agent fills its model anew for each plan, so none of it is saved."""
        return {}


@kernel
def backup(
    model: SparseMDP, values: Floats, discount: float, out: Floats, policy: Ints
) -> tuple[float, float]:
    """One Bellman step into `out` and `policy`. Returns the least and greatest of out - values."""
    shared_mean = model.shared_mean(values)
    low, high = np.inf, -np.inf
    for state in range(values.size):
        out[state], policy[state], _ = model.best(state, values, shared_mean, discount)
        change = out[state] - values[state]
        low, high = min(low, change), max(high, change)
    return low, high


@kernel
def fill_expected_next(model: SparseMDP, values: Floats, out: Floats) -> None:
    """The mean of `values` after each choice."""
    shared_mean = model.shared_mean(values)
    for choice in range(out.size):
        out[choice] = model.expected(choice, values, shared_mean)


@kernel
def fill_maxima(by_choice: Floats, first: Indices, out: Floats) -> None:
    """The highest number of each state's choices. `reduceat` takes several times as long."""
    for state in range(out.size):
        highest = -np.inf
        for choice in range(first[state], first[state + 1]):
            highest = max(highest, by_choice[choice])
        out[state] = highest

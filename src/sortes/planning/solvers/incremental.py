"""Planning from inside a learner's compiled loop: bounded work, and no errors."""

from typing import NamedTuple, Self

import numpy as np

from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.numerics.arrays import wide
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.planning.solvers.iteration import modified_policy_iteration, policy_iteration

# The gain is planned for as a horizon of a billion steps, which any model has an answer to.
NEAR_ONE_DISCOUNT = 1 - 1e-9


@compiled
class Planner(NamedTuple):
    """The latest solution, from which the next one starts."""

    values: Floats
    """Relative values, such as the bias; the highest is 0."""
    policy: Ints
    """The number of each state's best choice."""
    order_hint: Ints

    @classmethod
    def create(cls, states: int) -> Self:
        return cls(np.zeros(states), np.zeros(states, np.int64), np.arange(states))

    def maximize_gain(self, model: SparseMDP, tolerance: float, rounds: int) -> float:
        """Returns the optimal gain, of the best state if it differs between states."""
        return self.maximize_value(model, NEAR_ONE_DISCOUNT, tolerance, rounds) * (
            1 - NEAR_ONE_DISCOUNT
        )

    def maximize_value(
        self, model: SparseMDP, discount: float, tolerance: float, rounds: int
    ) -> float:
        """Plan until the Bellman residual's span is `tolerance`. Returns the best state's value."""
        max_stalls, limit, values, policy = wide(2), wide(rounds), self.values, self.policy
        low, high = modified_policy_iteration(
            model, discount, tolerance, max_stalls, values, policy
        )
        if high - low > tolerance:
            low, high = policy_iteration(
                model, discount, tolerance, limit, self.order_hint, values, policy
            )
        return (low + high) / 2 / (1 - discount)

    def break_ties(self, model: SparseMDP, slack: float, rng: Rng) -> None:
        """After `maximize_gain`, draw each choice among those within `slack` of the best."""
        _choose(
            model,
            self.values,
            NEAR_ONE_DISCOUNT,
            slack,
            np.empty(self.values.size),
            self.policy,
            rng,
        )


@compiled(inline=False)
def backward_induction(
    model: SparseMDP, values: Floats, policy: Ints, slack: float, rng: Rng
) -> None:
    """Backward induction from values[horizon]. Choices within `slack` of the best tie."""
    for stage in range(policy.shape[0] - 1, -1, -1):
        _choose(model, values[stage + 1], 1.0, slack, values[stage], policy[stage], rng)


@compiled(inline=False)
def _choose(
    model: SparseMDP,
    values: Floats,
    discount: float,
    slack: float,
    out: Floats,
    policy: Ints,
    rng: Rng,
) -> None:
    """A backup that breaks ties at random."""
    shared_mean = model.shared_mean(values)
    for state in range(values.size):
        top, ties = -np.inf, 0
        policy[state] = model.first[state]
        for choice in range(model.first[state], model.first[state + 1]):
            value = model.rewards[choice] + discount * model.expected(choice, values, shared_mean)
            if value > top + slack:
                policy[state], ties = choice, 1
            elif value >= top - slack:
                ties += 1
                if rng.uniform() * ties < 1:
                    policy[state] = choice
            top = max(top, value)
        out[state] = top

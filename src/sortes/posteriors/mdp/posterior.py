"""The posterior over a whole MDP, and sampling an MDP from it."""

from typing import Literal, NamedTuple, Protocol, Self

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints, frozen
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.dirichlet import MAX_STICKS, Dirichlet
from sortes.posteriors.mdp.rewards import RewardPosterior
from sortes.posteriors.mdp.transition_counts import TransitionCounts

MAX_SAMPLED_PROBS = 5 * 10**7


class _Problem(Protocol):
    """The part of `interfaces.mdp.MDPProblem` that a posterior needs."""

    @property
    def reward_range(self) -> tuple[float, float]: ...
    @property
    def rewards(self) -> Floats | None: ...
    @property
    def steps(self) -> int | None: ...
    def allowed(self) -> Bools: ...


@compiled
class MDPPosterior(NamedTuple):
    """Independent posteriors for the next state and the mean reward of each state-action pair."""

    counts: TransitionCounts
    transitions: Dirichlet
    rewards: RewardPosterior
    available: Bools
    pairs: Ints
    """The available pairs, in order: one for each choice of a model that `sample_mdp` fills."""
    max_transitions: int
    """How many different transitions the run can see."""

    @classmethod
    def create(
        cls,
        problem: _Problem,
        prior: float | Literal["sparse"] = "sparse",
        rewards: Literal["beta", "normal-gamma"] = "normal-gamma",
        temperature: float = 1.0,
    ) -> Self:
        """`prior` is the Dirichlet weight of each next state, and "sparse" is 1 / states."""
        available = problem.allowed()
        states, actions = available.shape
        checks.one_of("rewards", rewards, ("beta", "normal-gamma"))
        counts = TransitionCounts.create(states, actions, problem.steps)
        return cls(
            counts=counts,
            transitions=Dirichlet.create(
                states, 1 / states if prior == "sparse" else prior, temperature
            ),
            rewards=RewardPosterior.create(
                problem.reward_range, problem.rewards, rewards == "normal-gamma"
            ),
            available=available,
            pairs=frozen(np.flatnonzero(available)),
            max_transitions=counts.max_transitions(problem.steps),
        )

    def create_model(self, samples: int = 1) -> SparseMDP:
        """An empty MDP, with capacity for this many samples of each pair. Call it from Python."""
        states, pairs = self.counts.states, self.counts.visits.size
        samples = checks.integer("samples", samples, 1)
        if self.transitions.by_sticks:
            # An agent may write a distribution of its own, on the states seen and one more.
            probs = samples * (self.max_transitions + MAX_STICKS * pairs)
        else:
            probs = samples * pairs * states
        if probs > MAX_SAMPLED_PROBS:
            raise InputError(
                f"the problem is too large for posterior sampling: a sampled MDP would hold "
                f"{probs:,} probabilities, and the limit is {MAX_SAMPLED_PROBS:,}"
            )
        return SparseMDP.create(states, pairs * samples, probs)

    def update(self, state: int, action: int, reward: float, next_state: int) -> None:
        self.counts.update(self.counts.pair(state, action), reward, next_state)

    def observe(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        count: float,
        sum_sq_dev: float,
    ) -> None:
        """As `count` updates, whose rewards have this mean and sum of squared deviations."""
        self.counts.observe(self.counts.pair(state, action), reward, next_state, count, sum_sq_dev)

    def visits(self, state: int, action: int) -> float:
        return float(self.counts.visits[self.counts.pair(state, action)])

    def sample_reward(self, state: int, action: int, rng: Rng) -> float:
        return self.rewards.sample(self.counts, self.counts.pair(state, action), rng)

    def add_sample(self, model: SparseMDP, state: int, action: int, rng: Rng) -> None:
        """Give `state` one more choice in `model`: a sample of this pair. States come in order."""
        model.add_choice(state, action, self.sample_reward(state, action, rng), 0.0)
        pair, end = self.counts.pair(state, action), model.offsets[model.count[0]]
        next_states, probs = model.next_states[end:], model.probs[end:]
        size = self.transitions.sample(self.counts, pair, next_states, probs, rng)
        model.offsets[model.count[0]] = end + size

    @compiled(inline=False)
    def sample_mdp(self, model: SparseMDP, rng: Rng) -> None:
        """Fill `model` with one sample of each available pair."""
        model.clear()
        for state in range(self.counts.states):
            for action in range(self.counts.actions):
                if self.available[state, action]:
                    self.add_sample(model, state, action, rng)

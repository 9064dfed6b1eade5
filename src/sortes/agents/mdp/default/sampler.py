"""The learner. It tries each action of a state once, and from then on follows its draws."""

import math
from typing import NamedTuple, Self

import numpy as np

from sortes.agents.mdp.common.policies import Policy, create_policy
from sortes.agents.mdp.default.atlas import best_neighbour
from sortes.agents.mdp.default.draws import GUESSES, BestDraws
from sortes.agents.mdp.default.estimates import LOW, MEAN_REWARD, SIMD_WIDTH
from sortes.agents.mdp.default.schedule import Schedule
from sortes.agents.mdp.default.search import PRIZE, STAY
from sortes.core.arrays import Bools, Floats, Ints, frozen
from sortes.core.jit import compiled
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.arrays import argmax
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.transition_counts import TransitionCounts

_UNDECIDED = -1
# Drawing an outcome costs about as much as backing it up for this many stages.
_STAGES_A_DRAW = 30
_FAINTEST = 1e-9


@compiled
class TunedSampler(NamedTuple):
    counts: TransitionCounts
    draws: BestDraws
    known_rewards: Floats
    """Empty where the means are learned."""
    allowed: Bools
    schedule: Schedule
    model: SparseMDP
    policy: Policy
    scores: Floats

    @classmethod
    def start(cls, problem: MDPProblem) -> Self:
        states, pairs = problem.states, problem.states * problem.actions
        counts = TransitionCounts.create(states, problem.actions, problem.steps)
        outcomes = counts.max_transitions(problem.steps) + GUESSES * pairs
        known = np.zeros(0) if problem.rewards is None else problem.rewards
        return cls(
            counts=counts,
            draws=BestDraws.start(states, problem.reward_range),
            known_rewards=frozen(np.array(known, np.float64).ravel()),
            allowed=problem.allowed(),
            schedule=Schedule.of(pairs),
            model=SparseMDP.create(states, pairs, outcomes, np.zeros(states)),
            policy=create_policy(problem),
            scores=np.zeros(problem.actions),
        )

    def act(self, state: int, rng: Rng) -> int:
        if self.schedule.plan_is_due():
            self.replan(rng)
        cell = self.policy.stage(), state
        if self.policy.actions[cell] == _UNDECIDED:
            self.policy.actions[cell] = self.decide(state, rng)
        return int(self.policy.actions[cell])

    def update(self, state: int, action: int, reward: float, next_state: int, rng: Rng) -> None:
        self.observe(state, action, reward, next_state, 1.0, 0.0)

    def observe(
        self, state: int, action: int, reward: float, next_state: int, times: float, ssd: float
    ) -> None:
        counts, state_visits = self.counts, self.draws.atlas.visits
        pair = state * counts.actions + action
        reward = self.known_rewards[pair] if self.known_rewards.size else reward
        counts.observe(pair, reward, next_state, times, ssd)
        state_visits[state] += times
        if self.schedule.update(pair, counts.visits[pair], times, state_visits[next_state] == 0):
            _undecide(self.policy.actions, state)
        self.policy.advance()

    def gain(self) -> float:
        """Of the latest sampled MDP, in a continuing problem."""
        scale = self.draws.estimates.values
        return float(scale[LOW] + scale[SIMD_WIDTH] * self.policy.gain[0])  # type: ignore[union-attr]

    @compiled(inline=False)
    def decide(self, state: int, rng: Rng) -> int:
        """An untried action, or else the best by new draws and the last plan's values."""
        counts, values, steps = self.counts, self.policy.next_values(), self.schedule.steps()
        nearby = best_neighbour(counts, state, values)
        for action in range(counts.actions):
            pair = state * counts.actions + action
            worth = math.inf if self.allowed[state, action] else -math.inf
            if counts.visits[pair] > 0:
                worth, _, _ = self.draws.draw(counts, pair, nearby, steps, values, rng)
            self.scores[action] = worth
        return argmax(self.scores, rng)

    @compiled(inline=False)
    def replan(self, rng: Rng) -> None:
        counts, draws, model, plan = self.counts, self.draws, self.model, self.policy
        values, steps, stages = plan.initial_values(), self.schedule.steps(), plan.actions.shape[0]
        draws.estimates.fit_scale(counts)
        draws.estimates.fit_moves(counts, steps)
        draws.estimates.fit_rewards(counts)
        draws.atlas.survey(counts, self.allowed, values)
        draws.search.assess(draws.estimates.values, draws.atlas, counts.actions, steps)
        _draw_model(model, draws, counts, steps, stages, values, rng)
        plan.solve(model, rng, max(0.03 / math.sqrt(steps + 1), 1e-7))
        for state in range(counts.states):
            if draws.atlas.untried[state]:
                _undecide(plan.actions, state)
        work = model.offsets[model.count[0]] + GUESSES * model.count[0] + counts.visits.size / 8
        self.schedule.note_plan(counts.visits, work * (1 + stages / _STAGES_A_DRAW))


@compiled(inline=False)
def _draw_model(
    model: SparseMDP,
    draws: BestDraws,
    counts: TransitionCounts,
    steps: float,
    stages: int,
    values: Floats,
    rng: Rng,
) -> None:
    """The best draw of each pair that was tried, and a hopeful guess at all the rest."""
    atlas, stay = draws.atlas, draws.search.values[STAY]
    unseen_reward = draws.estimates.values[MEAN_REWARD] + draws.search.values[PRIZE]
    # An episode would cut an untried action's stay short, so there each step pays for all of it.
    untried_reward = stay if stages > 1 else 1.0
    model.clear()
    for state in range(counts.states):
        # What is not known is taken to lead to a typical state, sooner or later.
        model.shared[state] = atlas.visits[state] / steps if steps else 1 / counts.states
        if atlas.visits[state] == 0:
            model.add_choice(state, _UNDECIDED, unseen_reward, 1.0)
            continue
        if atlas.untried[state]:
            model.add_choice(state, _UNDECIDED, untried_reward, 1 / stay)
            model.add_outcome(state, 1 - 1 / stay)
        nearby = best_neighbour(counts, state, values)
        for action in range(counts.actions):
            pair = state * counts.actions + action
            if counts.visits[pair] > 0:
                _, reward, size = draws.draw(counts, pair, nearby, steps, values, rng)
                model.add_choice(state, action, reward, 0.0)
                for place in range(size):
                    if draws.probs[place] > _FAINTEST:
                        model.add_outcome(draws.next_states[place], draws.probs[place])


@compiled
def _undecide(actions: Ints, state: int) -> None:
    for stage in range(actions.shape[0]):
        actions[stage, state] = _UNDECIDED

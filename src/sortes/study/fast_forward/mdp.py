"""Exact fast-forward through the epochs of a continuing MDP.

While an agent is committed to a policy, the run is a Markov chain, and all that the agent and the
regret need of it are the counts of its transitions. mdp_elimination.py and mdp_path.py sample
those. The steps at which the agent has something to decide are played in the ordinary way.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from sortes.core import jit
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.envs.mdp.random_mdp import RandomMDPState
from sortes.envs.mdp.tabular import TabularEnvState
from sortes.interfaces.base import EnvState, Interaction, RegretTracker
from sortes.interfaces.mdp import MDPInteraction
from sortes.numerics.random.rng import Rng
from sortes.study.fast_forward.mdp_elimination import NONE, eliminate_all, new_grammar
from sortes.study.fast_forward.mdp_path import new_path

# A run of no more steps has little to skip, and is spared the time to compile the skipping.
LONGEST_STEPPED_RUN = 10**6
# Skips that do not pay may take this share of the time of the steps so far.
_RISK = 0.04
# Costs are in steps of a plain simulation. These are for a skip, and for each state and rule.
_SKIP_COST, _STATE_COST, _RULE_COST = 300.0, 5.0, 5.0
# With all of its splits, a rule is expected to cost this much.
_EXPECTED_RULE_COST = 40.0
_MAX_RULES = 2**21
# A path is sampled with this many times the steps that are wanted, on average, up to a limit that
# keeps its counts exact in floats.
_OVERSHOOT, _MAX_MEAN_STEPS = 16.0, 1e13


@compiled
class MDPFastForward(NamedTuple):
    stepping: MDPInteraction
    agent: Any
    env: EnvState
    tracker: RegretTracker
    tabular: TabularEnvState
    rows: Ints
    """By state: the pair that the agent is committed to, or NONE."""
    visits_left: Ints
    capacity: Ints
    """How many rules the next grammar may have."""
    expected_cost: Floats
    credit: Floats
    """The time that skips have saved, plus the share that may be risked."""
    wait: Floats
    """The steps to play before the next skip."""

    @classmethod
    def create(cls, stepping: MDPInteraction, tabular: TabularEnvState) -> Self:
        states = len(stepping.available)
        return cls(
            stepping=stepping,
            agent=stepping.agent,
            env=stepping.env,
            tracker=stepping.tracker,
            tabular=tabular,
            rows=np.zeros(states, np.int64),
            visits_left=np.zeros(states, np.int64),
            capacity=np.full(1, min(32 * states, _MAX_RULES)),
            expected_cost=np.full(1, _SKIP_COST + 8 * states * _EXPECTED_RULE_COST),
            credit=np.zeros(1),
            wait=np.zeros(1),
        )

    def run_steps(self, limit: int, rng: Rng) -> int:
        if self.wait[0] <= 0 and min(self.credit[0], limit) >= self.expected_cost[0]:
            _, visits, steps = self.agent.commitment(self.tabular.state())
            if visits >= 1 and steps >= self.expected_cost[0]:
                return self.skip(limit, rng)
        played = self.stepping.run_steps(limit, rng)
        self.wait[0] -= played
        self.credit[0] += _RISK * played
        return played

    @compiled(inline=False)
    def skip(self, limit: int, rng: Rng) -> int:
        """Go as far as the agent is committed. Returns the steps skipped, which may be 0."""
        tabular, actions = self.tabular, self.stepping.available.shape[1]
        for state in range(self.rows.size):
            action, visits, steps = self.agent.commitment(state)
            self.rows[state] = NONE
            if visits >= 1:
                _check_action(self.stepping.available, state, action)
                self.rows[state] = state * actions + action
                self.visits_left[state], limit = int(min(visits, limit)), int(min(steps, limit))
        states, sides, counts, cost = _sample_transitions(
            tabular, self.rows, self.visits_left, max(limit, 0), self.capacity, rng
        )
        skipped, optimal_reward = 0, tabular.optimal_reward()
        for i in range(counts.size):
            state, count = states[i], counts[i]
            if count == 0:
                continue
            pair, next_state = self.rows[state], np.int64(tabular.outcomes.next_states[sides[i]])
            action, mean, sum_sq_dev = pair % actions, tabular.outcomes.rewards[sides[i]], 0.0
            if tabular.noisy:
                mean = rng.binomial(count, mean) / count
                sum_sq_dev = count * mean * (1 - mean)
            gap = tabular.gaps[0, state, action]
            self.tracker.record_many(pair, count, gap, optimal_reward, count * mean)
            self.agent.observe(state, action, mean, next_state, float(count), sum_sq_dev)
            # The path enters each state as often as it leaves it, but for its first and its last.
            tabular.current[0] ^= (state ^ next_state) * (count % 2)
            skipped += count
        self.expected_cost[0] = cost
        self.credit[0] += skipped - cost
        self.wait[0] = cost if skipped < cost else 1.0
        return skipped


@compiled
def _check_action(available: Bools, state: int, action: int) -> None:
    if not (0 <= action < available.shape[1] and available[state, action]):
        raise InputError("the agent committed to an action that is not available in its state")


@compiled(inline=False)
def _sample_transitions(
    env: TabularEnvState, rows: Ints, visits_left: Ints, steps: int, capacity: Ints, rng: Rng
) -> tuple[Ints, Ints, Ints, float]:
    """The state, side and count of each transition up to the stop, and what they cost to sample.

    If `capacity` is too small it is doubled. There are then no counts, and the cost is a forecast.
    """
    grammar, end_prob = new_grammar(capacity[0]), 1 / min(_OVERSHOOT * (steps + 1), _MAX_MEAN_STEPS)
    stay, last_edge = eliminate_all(env.outcomes, rows, env.state(), end_prob, grammar)
    path = new_path(grammar, visits_left, steps)
    size, cost = path.taken.size, _SKIP_COST + _STATE_COST * rows.size
    if last_edge == NONE:
        size, cost = 0, cost + _EXPECTED_RULE_COST * capacity[0]
        capacity[0] = min(2 * capacity[0], _MAX_RULES)
    else:
        path.take_until_stop(stay, last_edge, rng)
        cost += _RULE_COST * grammar.rule_count() + path.cost[0]
    return grammar.parts[:size, 0], grammar.parts[:size, 1], path.taken[:size], cost


def with_fast_forward(interaction: MDPInteraction, steps: int) -> Interaction:
    """The same interaction, skipping if the agent and the environment allow it."""
    env = interaction.env
    tabular = env.tabular if isinstance(env, RandomMDPState) else env
    commits = all(jit.is_compiled(type(interaction.agent), m) for m in ("commitment", "observe"))
    if commits and steps > LONGEST_STEPPED_RUN and isinstance(tabular, TabularEnvState):
        return interaction if tabular.horizon else MDPFastForward.create(interaction, tabular)
    return interaction

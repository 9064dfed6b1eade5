"""The best of ψ posterior samples of a pair, where ψ grows as the pair is neglected.

The lecture needs only the sample with the highest r + P·h. It is found here without drawing the
others, for the last plan's values h. Two terms lift it above the posterior mean:

- a normal term, z standard deviations, where z is distributed as the largest of ψ normals is in
  its upper tail;
- a tail term, a probability of about ln(ψ)/n for the highest reward and for the best state.

An untried action may also be a discovery, which pays a bonus once.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.agents.mdp.default.hyperparameters import Hyperparameters
from sortes.core.arrays import Floats, Ints, frozen, record
from sortes.core.jit import compiled
from sortes.interfaces.capabilities import Indexes
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.hierarchical.posterior import HierarchicalPosterior

# A sample may list these outcomes beside the posterior mean's: the best state, and one more.
EXTRA_OUTCOMES = 2
# Even an agent that earns almost the highest reward has this much to gain.
_MIN_SHORTFALL = 0.01


@compiled
class Optimism(NamedTuple):
    tuned: Hyperparameters
    known_rewards: Floats
    """Each pair's mean reward; empty where the means are learned."""
    state_visits: Floats
    """The mean visits of each state's actions."""
    home: Ints
    """The most visited state, where a discovery leads."""
    best: Ints
    """The state of highest value among those visited."""
    best_unseen: Ints
    summary: Any
    """One record, whose fields `create` explains."""

    @classmethod
    def create(cls, problem: MDPProblem, tuned: Hyperparameters) -> Self:
        known = np.array([] if problem.rewards is None else problem.rewards, np.float64)
        summary = record(
            age=0.0,  # The mean visits of the pairs that were tried.
            bonus=0.0,
            hidden_reward=0.0,  # From 0 to 1: the sign that a better reward is hidden somewhere.
            mean_value=0.0,  # Of a state drawn from `anywhere`.
            variance=0.0,
            unseen=0.0,  # The probability that such a state was never visited.
            best_shortfall=0.0,  # The most by which `best` trails another state, at any stage.
        )
        home, best, best_unseen = (np.zeros(1, np.int64) for _ in range(3))
        visits = np.zeros(problem.states)
        return cls(tuned, frozen(known.ravel()), visits, home, best, best_unseen, summary)

    @compiled(inline=False)
    def survey_counts(self, posterior: HierarchicalPosterior) -> None:
        """Steps in a state with one action are no decisions, and do not add to the age."""
        rewards, decisions, most = posterior.rewards.fitted[0], 0.0, 0.0
        for state in range(self.state_visits.size):
            visits, actions = _visits_and_actions(posterior, state)
            self.state_visits[state] = visits / actions
            if actions > 1:
                decisions += visits
                if visits > most:
                    self.home[0], most = state, visits
        # A better reward may be hidden if none has come near the top of the range. With no range
        # given, the sign is that nearly every step pays the best one seen.
        sign = 1 - rewards.peak if posterior.rewards.has_range() else rewards.earned
        hidden_reward = sign**2
        shortfall = max(1 - rewards.earned, _MIN_SHORTFALL)
        improvement = hidden_reward + self.tuned.shortfall_weight * shortfall
        self.summary[0].hidden_reward = hidden_reward
        self.summary[0].age = age = decisions / (rewards.tried + 1)
        self.summary[0].bonus = self.tuned.discovery_bonus * improvement * math.log(math.e + age)

    @compiled(inline=False)
    def survey_values(self, anywhere: Floats, values: Floats) -> None:
        best, best_unseen, mean, variance, unseen = self.home[0], self.home[0], 0.0, 0.0, 0.0
        for state in range(values.size):
            mean += anywhere[state] * values[state]
            if self.state_visits[state] > 0:
                best = state if values[state] > values[best] else best
                continue
            if unseen == 0 or values[state] > values[best_unseen]:
                best_unseen = state
            unseen += anywhere[state]
        for state in range(values.size):
            variance += anywhere[state] * (values[state] - mean) ** 2
        self.best[0], self.best_unseen[0] = best, best_unseen
        self.summary[0].mean_value, self.summary[0].variance = mean, variance
        self.summary[0].unseen = unseen

    @compiled(inline=False)
    def add_samples(
        self,
        posterior: HierarchicalPosterior,
        model: SparseMDP,
        state: int,
        values: Floats,
        rng: Rng,
    ) -> None:
        """Give `state` a choice in `model` for each of its actions: that pair's best sample."""
        summary = self.summary[0]
        visits, actions = _visits_and_actions(posterior, state)
        neglect = self.tuned.samples_by_state * visits / actions
        neglect += self.tuned.samples_by_age * summary.age
        for action in range(posterior.counts.actions):
            if not posterior.available[state, action]:
                continue
            posterior.add_mean(model, state, action)
            self.raise_to_best_sample(posterior, model, state, action, neglect, values, rng)
            n, alpha = _visits_and_concentration(posterior, state, action)
            if n == 0:
                odds = self.tuned.discovery_odds * (1 + neglect)
                odds /= (1 + alpha) * math.sqrt(1 + posterior.rewards.fitted[0].tried)
                # A state that is seldom visited may be hard to reach, so its bonus stays low.
                bonus = summary.bonus * math.sqrt(1 + visits / actions)
                model.rewards[model.count[0] - 1] += odds / (1 + odds) * bonus
                _divert(model, self.home[0], odds / (1 + odds))
            elif values[self.best_unseen[0]] > values[self.best[0]]:
                samples = summary.unseen * summary.age / (n + 1)
                _divert(model, self.best_unseen[0], self.exception_prob(samples, n + 1 + alpha))

    def raise_to_best_sample(
        self,
        posterior: HierarchicalPosterior,
        model: SparseMDP,
        state: int,
        action: int,
        neglect: float,
        values: Floats,
        rng: Rng,
    ) -> None:
        """Change the latest choice, which is the posterior mean. ψ = neglect / evidence."""
        tuned, summary, rewards = self.tuned, self.summary[0], posterior.rewards
        n, alpha = _visits_and_concentration(posterior, state, action)
        reward, reward_variance = rewards.posterior(posterior.counts, state, action)
        reward_variance *= 0.0 if self.known_rewards.size else tuned.reward_spread**2
        next_value, variance = _moments(model, values, summary.mean_value, summary.variance)
        value_variance = tuned.transition_spread**2 * variance / (n + alpha + 1)

        # The normal term is split between the reward and the next state, by their variances.
        reward_evidence, draw = n + 1 + rewards.strength(state, action), rng.exponential()
        sd = math.sqrt(reward_variance + value_variance) + 1e-150
        reward_gain = _z(neglect / reward_evidence / draw) * reward_variance / sd
        value_gain = _z(neglect / (n + 1 + alpha) / draw) * value_variance / sd
        value_gap = values[self.best[0]] - next_value
        to_best = min(value_gain / value_gap, 1.0) if value_gap > 0 else 0.0

        # In the tail, a pair may be an exception, about which the prior tells nothing.
        exceptions = tuned.exception_count / (1 + rewards.fitted[0].tried)
        exceptions *= neglect / (n + 1)
        top = 1.0
        if not rewards.has_range():
            top += tuned.headroom * math.sqrt(self.suspicion() * exceptions)
        exceptional = self.exception_prob(exceptions, max(n, 1.0))
        # Or its rewards vary, as other pairs' do, and it has been unlucky.
        noisy = rewards.fitted[0].noisy_share * neglect / reward_evidence
        jackpot = max(exceptional, _tail(noisy, reward_evidence))

        if self.known_rewards.size:
            reward = rewards.to_unit(self.known_rewards[posterior.counts.pair(state, action)])
        else:
            reward = min(reward + reward_gain + jackpot * (top - reward), top)
        # The square keeps this small until the pair is long neglected.
        model.rewards[model.count[0] - 1] = reward + exceptional**2 * summary.best_shortfall
        _divert(model, self.best[0], max(to_best, exceptional))

    def suspicion(self) -> float:
        """The factor on the odds of an exception, where a better reward seems to be hidden."""
        return float(1 + self.summary[0].hidden_reward / self.tuned.shortfall_weight)

    def exception_prob(self, samples: float, n: float) -> float:
        """`_tail` for an exception, which is likelier where a better reward seems hidden."""
        thickness = self.tuned.tail * (1 + self.summary[0].hidden_reward)
        return _tail(self.suspicion() * samples, n / thickness)

    def state_dict(self) -> dict[str, Any]:
        last = self.state_visits.size - 1
        states = {"home": self.home, "best": self.best, "best_unseen": self.best_unseen}
        saved = {name: Indexes(state, 0, last) for name, state in states.items()}
        return {**saved, "state_visits": self.state_visits, "summary": self.summary}


@compiled
def _z(samples: float) -> float:
    return math.sqrt(2 * math.log(1 + samples))


@compiled
def _tail(samples: float, n: float) -> float:
    """The highest probability that so many samples give to an outcome unseen in n visits.

    With one pseudo-count it is Beta(1, n), of which one sample in m exceeds 1 - m^(-1/n).
    """
    return -math.expm1(-math.log(1 + samples) / n)


@compiled
def _visits_and_actions(posterior: HierarchicalPosterior, state: int) -> tuple[float, float]:
    visits = actions = 0.0
    for action in range(posterior.counts.actions):
        visits += posterior.counts.visits[posterior.counts.pair(state, action)]
        actions += posterior.available[state, action]
    return visits, actions


@compiled
def _visits_and_concentration(
    posterior: HierarchicalPosterior, state: int, action: int
) -> tuple[float, float]:
    visits = posterior.counts.visits[posterior.counts.pair(state, action)]
    return visits, posterior.transitions.concentration[action]


@compiled
def _moments(
    model: SparseMDP, values: Floats, shared_mean: float, shared_variance: float
) -> tuple[float, float]:
    """The mean and variance of the value that follows the latest choice."""
    choice = model.count[0] - 1
    mean = model.expected(choice, values, shared_mean)
    variance = model.shared_prob[choice] * ((shared_mean - mean) ** 2 + shared_variance)
    for k in range(model.offsets[choice], model.offsets[choice + 1]):
        variance += model.probs[k] * (values[model.next_states[k]] - mean) ** 2
    return mean, variance


@compiled
def _divert(model: SparseMDP, state: int, prob: float) -> None:
    """Make the latest choice lead to `state` with this probability, and else as it did."""
    choice = model.count[0] - 1
    for k in range(model.offsets[choice], model.offsets[choice + 1]):
        model.probs[k] *= 1 - prob
    model.shared_prob[choice] *= 1 - prob
    model.add_outcome(state, prob)

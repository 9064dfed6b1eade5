"""The best of ψ posterior samples of a pair, where ψ grows as the pair is neglected.

The lecture needs only the sample with the highest r + P·h. It is found here without drawing the
others, for the last plan's values h. Two terms lift it above the posterior mean:

- a normal term, z standard deviations, where z is about the largest of ψ normals;
- a tail term, a probability of about ln(ψ)/n for the highest reward and for the best state.

An untried action may also be a discovery, which pays a bonus once, and a tried one may have a rare
door to a state that was never seen.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.agents.mdp.default.hyperparameters import Hyperparameters
from sortes.agents.mdp.default.survey import Survey, count_actions
from sortes.core.arrays import Floats, frozen
from sortes.core.jit import compiled
from sortes.interfaces.mdp import MDPProblem
from sortes.numerics.random.rng import Rng
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.hierarchical.posterior import HierarchicalPosterior

# A sample may list these outcomes beside the posterior mean's: the best state, and one more.
EXTRA_OUTCOMES = 2
# Even an agent that earns almost the highest reward has this much to gain.
_MIN_SHORTFALL = 0.01
# So many tries find a door that opens once in a hundred, in all but one run of a thousand. A state
# that is still unseen then is most likely out of reach, and the search for it slows.
_DOOR_TRIES = 700.0


@compiled
class Optimism(NamedTuple):
    tuned: Hyperparameters
    known_rewards: Floats
    """Each pair's mean reward; empty where the means are learned."""
    survey: Survey

    @classmethod
    def create(cls, problem: MDPProblem, tuned: Hyperparameters) -> Self:
        known = np.array([] if problem.rewards is None else problem.rewards, np.float64)
        return cls(tuned, frozen(known.ravel()), Survey.create(problem.states))

    @compiled(inline=False)
    def add_samples(
        self,
        posterior: HierarchicalPosterior,
        model: SparseMDP,
        state: int,
        values: Floats,
        here: int,
        rng: Rng,
    ) -> None:
        """Give `state` a choice in `model` for each of its actions: that pair's best sample.

        The agent is in the state `here`.
        """
        tuned, survey, summary = self.tuned, self.survey, self.survey.summary[0]
        rewards = posterior.rewards.fitted[0]
        visits, actions, random = count_actions(posterior, state)
        neglect = tuned.draws_per_visit * (visits / actions + summary.age)
        if state == here:
            # Trying more while in a seldom visited state spares a trip back to it.
            neglect *= 1 + math.log(1 + summary.age / (visits + 1))

        shortfall = max(1 - rewards.earned, _MIN_SHORTFALL)
        improvement = summary.upside * summary.hidden_reward + tuned.shortfall_weight * shortfall
        bonus = tuned.discovery_bonus * improvement * math.log(math.e + summary.age)
        # A discovery comes to outweigh any trip, but only to a state that is known to be in reach.
        wait = visits / actions + (visits > 0) * summary.hidden_reward * neglect
        # Rare moves are looked for where other moves have been random.
        doors = tuned.door_odds * (tuned.shortfall_weight + summary.hidden_reward) * summary.unseen
        doors *= summary.age * (random + summary.random_share) / (actions + 1)

        for action in range(posterior.counts.actions):
            if not posterior.available[state, action]:
                continue
            posterior.add_mean(model, state, action)
            self.raise_to_best_sample(posterior, model, state, action, neglect, bonus, values, rng)
            n = posterior.counts.visits[posterior.counts.pair(state, action)]
            evidence = n + 1 + posterior.transitions.concentration[action]
            if n == 0:
                odds = tuned.discovery_odds * (1 + neglect) / evidence
                odds /= math.sqrt(1 + rewards.tried)
                model.rewards[model.count[0] - 1] += odds / (1 + odds) * bonus * math.sqrt(1 + wait)
                _divert(model, survey.home[0], odds / (1 + odds))
            elif values[survey.best_unseen[0]] > values[survey.best[0]]:
                odds = doors / ((n + 1) * evidence * (1 + (n / _DOOR_TRIES) ** 4))
                _divert(model, survey.best_unseen[0], odds / (1 + odds))

    def raise_to_best_sample(
        self,
        posterior: HierarchicalPosterior,
        model: SparseMDP,
        state: int,
        action: int,
        neglect: float,
        bonus: float,
        values: Floats,
        rng: Rng,
    ) -> None:
        """Change the latest choice, which is the posterior mean. ψ = neglect / evidence."""
        tuned, summary, rewards = self.tuned, self.survey.summary[0], posterior.rewards
        pair, best = posterior.counts.pair(state, action), self.survey.best[0]
        n = posterior.counts.visits[pair]
        reward, reward_variance = rewards.posterior(posterior.counts, state, action)
        reward_variance *= self.known_rewards.size == 0
        reward_evidence = n + 1 + rewards.strength(state, action)
        next_value, variance = _moments(model, values, summary.mean_value, summary.variance)
        value_evidence = n + 1 + posterior.transitions.concentration[action]
        value_variance = variance / value_evidence

        # The normal term is split between the reward and the next state, by their variances.
        drawn = neglect / rng.exponential() ** tuned.randomness
        scale = tuned.spread / (math.sqrt(reward_variance + value_variance) + 1e-150)
        reward_gain = _z(drawn / reward_evidence) * reward_variance * scale
        value_gain = _z(drawn / value_evidence) * value_variance * scale
        value_gap = values[best] - next_value
        # A loss that was seen becomes less likely, but never impossible.
        to_best = -math.expm1(-value_gain / value_gap) if value_gap > 0 else 0.0

        # In the tail, a pair may be an exception, about which the prior tells nothing.
        samples = tuned.exception_count / (1 + rewards.fitted[0].tried) * neglect / (n + 1)
        exceptional = jackpot = _exception(samples, n, summary.hidden_reward, tuned)
        top = 1.0
        if not rewards.has_range():
            jackpot = _exception(samples, n, summary.hidden_jackpot, tuned)
            samples *= 1 + summary.hidden_jackpot / tuned.shortfall_weight
            top += tuned.headroom * summary.upside * math.sqrt(samples)
        # Or its rewards vary, as other pairs' do, and it has been unlucky.
        noisy = rewards.fitted[0].noisy_share * neglect / reward_evidence
        # Rare rewards take long to tell apart, so a long neglect counts for more where they are.
        noisy /= max(rewards.fitted[0].earned, 0.0) + 1 / (1 + noisy)
        jackpot = max(jackpot, _tail(noisy, reward_evidence))

        if self.known_rewards.size:
            reward = rewards.to_unit(self.known_rewards[pair])
        else:
            reward = min(reward + reward_gain + jackpot * (top - reward), top)
        # A pair that is long neglected is worth a trip again. The powers keep this small till then.
        trip = max(summary.best_shortfall, exceptional * bonus)
        model.rewards[model.count[0] - 1] = reward + exceptional**2 * trip
        _divert(model, best, max(to_best, exceptional))

    def state_dict(self) -> dict[str, Any]:
        return {"survey": self.survey}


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
def _exception(samples: float, n: float, hidden: float, tuned: Hyperparameters) -> float:
    """The tail of an exception, which is likelier where a better reward seems to be hidden."""
    samples *= 1 + hidden / tuned.shortfall_weight
    return _tail(samples, max(n, 1.0) / (tuned.tail + hidden))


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

"""MDPs sampled from the posterior of the default `opsrl`, given a log of transitions.

A log also tells which reward came with which next state. So a sample's reward follows its sampled
transitions, and only the noise that the next state leaves open is sampled apart.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from sortes.agents.mdp.default.hyperparameters import Hyperparameters
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import kernel
from sortes.logs.common.grouping import group, sums
from sortes.logs.plan.evidence import Evidence
from sortes.numerics.arrays import wide
from sortes.planning.model import transforms
from sortes.planning.model.sparse import Indices, SparseMDP
from sortes.posteriors.arm_stats import pool
from sortes.posteriors.mdp.hierarchical.posterior import FULL_FIT, HierarchicalPosterior
from sortes.posteriors.mdp.hierarchical.transitions import PSEUDO_COUNT
from sortes.posteriors.mdp.transition_counts import TransitionCounts

# The prior's weight on "anywhere" goes to this many states, which each sample picks anew.
_RANDOM_STATES = 3
# A transition that was never seen, and is sampled as less likely than this, is left out.
_NEGLIGIBLE = 1e-6
_OUTCOMES_AT_ONCE = 1 << 15
# What `_describe` writes for each choice.
_EVIDENCE, _MEAN, _VARIANCE, _PRIOR_MEAN, _PRIOR_VARIANCE = range(5)


@dataclass(frozen=True)
class Posterior:
    """It has a choice for each available pair, and one for each end, which stays put."""

    layout: SparseMDP
    """Its `probs` are Dirichlet weights, and its `rewards` the part that no outcome explains."""
    anywhere: Floats
    is_random: Bools
    """For each outcome, whether its next state is drawn from `anywhere`."""
    is_seen: Bools
    outcome_rewards: Floats
    noise_sd: Floats
    """For each choice, the sd of the part of the reward that no outcome explains."""
    unseen_sd: Floats
    """The sd of what its unseen outcomes pay."""

    @classmethod
    def create(cls, evidence: Evidence, listed_rewards: Floats) -> Self:
        posterior, mean, figures = _fitted(evidence)
        size, actions = posterior.available.shape
        states, choices = transforms.choice_states(mean), np.arange(mean.rewards.size)
        is_end = ~np.asarray(posterior.available.any(axis=1))[states]
        pairs = states * actions + mean.actions

        # Each choice gets its distinct next states, and then its random ones.
        owners = np.repeat(choices, np.diff(mean.offsets))
        slots = size + _RANDOM_STATES
        random_keys = choices[~is_end, np.newaxis] * slots + np.arange(size, slots)
        keys, indices = group(np.append(owners * slots + mean.next_states, random_keys))
        probs = np.append(mean.probs, mean.shared_prob[~is_end].repeat(_RANDOM_STATES))
        owners, next_states = np.divmod(keys, slots)
        weights = sums(indices, probs) * figures[owners, _EVIDENCE]
        weights[next_states >= size] /= _RANDOM_STATES

        seen_choices = np.searchsorted(pairs, evidence.pairs)
        seen = np.searchsorted(keys, seen_choices * slots + evidence.next_states)
        outcome_rewards = figures[owners, _PRIOR_MEAN]
        outcome_rewards[seen] = evidence.rewards.means
        is_seen = is_end[owners]
        is_seen[seen] = True

        # A second table of rewards leaves nothing to learn, and an end pays nothing.
        listed = np.where(is_end, 0.0, np.append(listed_rewards, np.zeros(actions))[pairs])
        learned = np.isnan(listed)
        unexplained = _unexplained_share(evidence, seen_choices, choices.size)
        explained = np.where(learned, 1 - unexplained, 0.0)
        rewards = np.where(learned, unexplained * figures[:, _MEAN], listed)
        counts = np.diff(mean.first), np.bincount(owners)
        layout = transforms.assemble(
            counts[0], mean.actions, rewards, counts[1], next_states % size, weights
        )
        return cls(
            layout=layout,
            anywhere=posterior.transitions.anywhere,
            is_random=next_states >= size,
            is_seen=is_seen,
            outcome_rewards=explained[owners] * outcome_rewards,
            noise_sd=learned * np.sqrt(unexplained * figures[:, _VARIANCE]),
            unseen_sd=np.sqrt(explained * figures[:, _PRIOR_VARIANCE]),
        )

    def samples(
        self, count: int, rng: np.random.Generator, policy: Ints | None = None
    ) -> Iterator[SparseMDP]:
        """With a `policy`, only its choices are sampled, and each model has no others."""
        layout = self.layout if policy is None else transforms.markov_chain(self.layout, policy)
        choices = np.arange(layout.rewards.size) if policy is None else policy
        lengths, outcomes = transforms.outcome_indices(self.layout, choices)
        is_random, is_seen = self.is_random[outcomes], self.is_seen[outcomes]
        starts, at_once = layout.offsets[:-1], max(_OUTCOMES_AT_ONCE // outcomes.size, 1)
        for done in range(0, count, at_once):
            size = min(at_once, count - done)
            probs = _dirichlets(layout.probs, starts, lengths, size, rng)
            probs[(probs < _NEGLIGIBLE) & ~is_seen] = 0.0
            probs /= np.add.reduceat(probs, starts, axis=1).repeat(lengths, axis=1)
            next_states = np.tile(layout.next_states, (size, 1))
            shape = size, int(is_random.sum())
            next_states[:, is_random] = rng.choice(self.anywhere.size, shape, p=self.anywhere)

            unseen = np.add.reduceat(probs * ~is_seen, starts, axis=1)
            sds = np.hypot(self.noise_sd[choices], unseen * self.unseen_sd[choices])
            rewards = np.add.reduceat(probs * self.outcome_rewards[outcomes], starts, axis=1)
            rewards += rng.normal(layout.rewards, sds)
            kept, offsets = probs > 0, np.zeros((size, starts.size + 1), np.uint32)
            offsets[:, 1:] = np.add.reduceat(kept, starts, axis=1, dtype=np.uint32).cumsum(axis=1)
            next_states, probs, first = next_states[kept], probs[kept], 0
            for i, last in enumerate(offsets[:, -1].cumsum().tolist()):
                yield layout._replace(
                    rewards=rewards[i],
                    offsets=offsets[i],
                    next_states=next_states[first:last],
                    probs=probs[first:last],
                )
                first = last


def _dirichlets(
    weights: Floats, starts: Indices, lengths: Ints, size: int, rng: np.random.Generator
) -> Floats:
    """Gamma draws whose largest in each group is 1. In logarithms, tiny weights cannot give 0/0."""
    shape = size, weights.size
    logs = np.log(rng.standard_gamma(weights + 1, shape))
    logs -= rng.standard_exponential(shape) / np.maximum(weights, 1e-100)
    gammas: Floats = np.exp(
        logs - np.maximum.reduceat(logs, starts, axis=1).repeat(lengths, axis=1)
    )
    return gammas


def _unexplained_share(evidence: Evidence, choices: Ints, size: int) -> Floats:
    """For each choice, the share of its rewards' variance that is left, given the next state."""
    rewards = evidence.rewards
    by_choice = pool(rewards, choices, size)
    repeats = (rewards.trials - 1).sum()
    if not repeats:
        return np.ones(size)
    left = sums(choices, rewards.sum_sq_dev, size)
    left += PSEUDO_COUNT * rewards.sum_sq_dev.sum() / repeats
    typical = by_choice.sum_sq_dev.sum() / np.maximum(by_choice.trials - 1, 0).sum()
    whole = by_choice.sum_sq_dev + PSEUDO_COUNT * typical
    # What is left of equal rewards after rounding is no noise.
    left[left < 1e-20 * evidence.criterion.scale**2] = 0.0
    return np.asarray(np.minimum(left / np.maximum(whole, 1e-300), 1.0))


def _fitted(evidence: Evidence) -> tuple[HierarchicalPosterior, SparseMDP, Floats]:
    """The posterior, its mean, and the figures of each of that model's choices."""
    states, actions = evidence.available.shape
    size = max(states, int(evidence.next_states.max()) + 1)
    available = np.pad(evidence.available, ((0, size - states), (0, 0)))
    by_pair = pool(evidence.rewards, evidence.pairs, available.size)
    limits = np.searchsorted(evidence.pairs, np.arange(available.size + 1))
    counts = TransitionCounts(
        visits=by_pair.trials,
        reward_means=by_pair.means,
        reward_squares=by_pair.sum_sq_dev,
        next_states=evidence.next_states.astype(np.int32),
        counts=evidence.rewards.trials,
        starts=limits[:-1],
        stops=limits[1:],
        limits=np.append(limits[1:], limits[-1]),
        hints=np.zeros(1, np.int32),
        states=size,
        actions=actions,
    )
    variance_prior = Hyperparameters().variance_prior
    posterior = HierarchicalPosterior.create(counts, available, (-np.inf, np.inf), variance_prior)
    choices = int(np.maximum(available.sum(axis=1), 1).sum())
    mean, figures = posterior.create_model(choices, evidence.pairs.size), np.ones((choices, 5))
    _describe(posterior, mean, figures)
    used = mean.offsets[-1]
    mean = mean._replace(next_states=mean.next_states[:used], probs=mean.probs[:used])
    return posterior, mean, figures


@kernel
def _describe(posterior: HierarchicalPosterior, mean: SparseMDP, figures: Floats) -> None:
    posterior.fit(wide(FULL_FIT))
    counts, rewards = posterior.counts, posterior.rewards
    squared_width = rewards.fitted[0].width ** 2
    for state in range(counts.states):
        for action in range(counts.actions):
            if not posterior.available[state, action]:
                continue
            choice, visits = mean.count[0], counts.visits[counts.pair(state, action)]
            posterior.add_mean(mean, state, action)
            figures[choice, _EVIDENCE] = visits + posterior.transitions.concentration[action]
            reward, variance = rewards.posterior(counts, state, action)
            figures[choice, _MEAN] = rewards.from_unit(reward)
            figures[choice, _VARIANCE] = variance * squared_width
            reward, variance = rewards.prior(state, action)
            figures[choice, _PRIOR_MEAN] = rewards.from_unit(reward)
            figures[choice, _PRIOR_VARIANCE] = (variance + rewards.fitted[0].noise) * squared_width
        if mean.count[0] == mean.first[state]:
            mean.add_choice(state, 0, 0.0, 0.0)
            mean.add_outcome(state, 1.0)

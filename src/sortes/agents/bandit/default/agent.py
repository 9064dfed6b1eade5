"""The default agent's state: narrow normal draws, centred between a mean and an upper bound.

An arm that is not played sees its bound rise with the rounds, to the top of the range or without
limit, and its draws follow. So no arm can be dropped for good. The distributions are held through
epochs, and are computed from counts and sums, so that a simulation can skip ahead.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from sortes.agents.bandit.common.probabilities import prob_largest_normal
from sortes.agents.bandit.default.hyperparameters import Hyperparameters
from sortes.agents.bandit.default.upper_bound import bound_exponent, doubted_variance, unseen_jump
from sortes.core.arrays import Floats, Ints
from sortes.core.jit import compiled
from sortes.interfaces.bandit import BanditProblem
from sortes.numerics.arrays import bounds
from sortes.numerics.random.distributions import Normals, argmax_of_samples
from sortes.numerics.random.rng import Rng
from sortes.numerics.special import log1p, one_minus_exp
from sortes.posteriors.arm_stats import LOWEST, ArmStats
from sortes.posteriors.dispersion import Dispersion
from sortes.posteriors.empirical_bayes import EmpiricalBayes

# An arm's distribution is held until its trials have grown by the first share. The prior and all
# arms are fitted again when the rounds have grown by the second. Smaller shares only cost time.
_ARM_GROWTH, _EPOCH_GROWTH = 1 / 32, 1 / 8
# Only this many of an arm's first rewards are read singly. Each ends an epoch of that arm.
_EARLY_TRIALS = 1 / _ARM_GROWTH
# Draws narrow over this many rounds, and an untried arm's never do. Where rewards come late, that
# keeps the first few from deciding all the traffic.
_OPENING_ROUNDS = 16


@compiled
class ThompsonState(NamedTuple):
    model: EmpiricalBayes
    sampler: Normals
    theta: Floats
    lowest: Floats
    """The lowest of each arm's early rewards."""
    rounds: Floats
    """The rounds before this epoch."""
    rounds_left: Floats
    trials_left: Floats
    """Until the next epoch of all arms, and of each arm."""
    tuned: Hyperparameters

    @classmethod
    def create(cls, problem: BanditProblem, tuned: Hyperparameters) -> Self:
        arms = problem.arms
        dispersion = Dispersion.create(problem.reward_range, problem.binary, tuned.noise_pooling)
        # The best of K arms is expected to be as surprising as one draw in K + 1.
        max_surprise = math.log(arms + 1)
        return cls(
            EmpiricalBayes.create(arms, dispersion, tuned.vague_arms, max_surprise),
            Normals(np.zeros(arms), np.ones(arms)),
            theta=np.zeros(arms),
            lowest=np.full(arms, math.inf),
            rounds=np.zeros(1),
            rounds_left=np.ones(1),
            trials_left=np.ones(arms),
            tuned=tuned,
        )

    def act(self, rng: Rng) -> int:
        return argmax_of_samples(self.sampler, self.theta, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.model.stats.record(arm, reward)
        if self.model.stats.trials[arm] <= _EARLY_TRIALS:
            self.lowest[arm] = min(self.lowest[arm], reward)
        self.count_down(arm, 1.0)

    def count_down(self, arm: int, trials: float) -> None:
        """Count trials that `arm_stats` already holds. They must not outlast their epoch."""
        self.rounds_left[0] -= trials
        self.trials_left[arm] -= trials
        if min(self.rounds_left[0], self.trials_left[arm]) <= 0:
            self.end_epoch(arm)

    @compiled(inline=False)
    def end_epoch(self, arm: int) -> None:
        stats = self.model.stats
        if self.rounds_left[0] > 0 and not self.model.dispersion.is_outgrown(stats, arm):
            self.fit_arms(arm, arm + 1)
        else:
            self.start_epoch()

    @compiled(inline=False)
    def start_epoch(self) -> None:
        self.model.fit(bounds(self.lowest)[0])
        arms, rounds = self.theta.size, 0.0
        for trials in self.model.stats.trials:
            rounds += trials
        self.rounds[0] = rounds
        self.rounds_left[0] = 1 + int(_EPOCH_GROWTH * (rounds + arms / 2))
        self.fit_arms(0, arms)

    @compiled(inline=False)
    def fit_arms(self, first: int, end: int) -> None:
        """Set these arms' distributions, and how long they are held."""
        tuned, model, arms = self.tuned, self.model, self.theta.size
        horizon = tuned.horizon * (self.rounds[0] + arms) / arms**tuned.crowding
        narrowing = min(max(self.rounds[0] - 2, 0.0) / _OPENING_ROUNDS, 1.0)
        for arm in range(first, end):
            phi = model.dispersion.of_arm(model.stats, arm)
            mean, strength = model.posterior(arm, phi)
            trials = strength * phi
            level = log1p(horizon / trials)

            jump, variance = phi, phi * mean * (1 - mean)
            if model.dispersion.high < math.inf:
                jump = max(jump, level / tuned.top_patience)
            elif model.stats.trials[arm] > 0:
                jump = max(jump, unseen_jump(model, arm, self.lowest[arm], level, tuned))
                variance = max(variance, doubted_variance(model, arm, level, tuned))
            u = bound_exponent(mean, variance, min(jump, 1.0), level / trials)

            growth = max(1 - tuned.spread - tuned.optimism, 0.0) * min(level / tuned.patience, 1.0)
            share = narrowing if model.stats.trials[arm] > 0 else 0.0
            optimism, spread = share * (tuned.optimism + growth), 1 + share * (tuned.spread - 1)
            centre = mean + (1 - mean) * one_minus_exp(optimism * u)
            # A normal posterior has its bound √(2·level) standard deviations above its mean.
            sd = (1 - centre) * one_minus_exp(spread * u) / math.sqrt(2 * level)
            self.sampler.means[arm], self.sampler.sds[arm] = centre, max(sd, 1e-15 * centre)
            self.trials_left[arm] = 1 + int(_ARM_GROWTH * model.stats.trials[arm])

    def scores(self, rng: Rng) -> Floats:
        self.act(rng)
        return self.theta

    def probabilities(self, eligible: Ints) -> Floats:
        return prob_largest_normal(self.sampler.means[eligible], self.sampler.sds[eligible])

    def set_prior(self, arms: Ints, first: Floats, second: Floats, real: bool) -> bool:
        if not real:
            size = first + second
            first, second = first / size, np.sqrt(first * second / (size + 1)) / size
        self.model.given_means[arms], self.model.given_sds[arms] = first, second
        return True

    def arm_stats(self) -> ArmStats:
        return self.model.stats

    def refit(self) -> None:
        """Sums from outside do not say which arm paid the lowest reward, so any may have."""
        for arm in range(self.lowest.size):
            self.lowest[arm] = self.model.stats.extremes[LOWEST]
        self.start_epoch()

    def state_dict(self) -> dict[str, Any]:
        return {name: part for name, part in self._asdict().items() if name != "theta"}

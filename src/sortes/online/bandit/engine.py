"""A bandit agent's state, bound for quick calls from Python."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from sortes.agents.bandit.common.forgetting import Forgetting, Refittable
from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.random.rng import Rng
from sortes.online.bandit import kernels
from sortes.online.base import Engine, copy_state
from sortes.online.rewards import RANGES, Prior
from sortes.online.validation import parts
from sortes.posteriors.arm_stats import ArmStats, discount, select

_NO_ARMS, _NO_REWARDS = np.zeros(0, np.int64), np.zeros(0)
_SCORES_PER_CALL = 2**21


class BanditEngine(Engine):
    """To minimise, it shows the agent 1 - reward, or for real rewards their negatives."""

    def __init__(
        self,
        agent: Agent,
        rewards: str,
        priors: Sequence[Prior | None],
        half_life: float | None,
        minimize: bool,
        rng: Rng,
    ) -> None:
        self.arms, self._half_life = len(priors), half_life
        self._minimize, self._mirror = minimize, float(rewards != "real")
        problem = BanditProblem(
            arms=self.arms, binary=rewards == "binary", reward_range=RANGES[rewards]
        )
        super().__init__(agent, problem, rng)
        keeps_stats = self.offers("arm_stats") and self.offers("refit")
        self.can_refit = keeps_stats or self.offers("observe")
        if any(priors):
            self._set_priors(priors, rewards)
        self._stale = keeps_stats and any(priors)
        self._refittable: Refittable = self.state
        if not keeps_stats:
            initial, stats = copy_state(self.state), ArmStats.create(self.arms)
            wrapper = kernels.PlainWithStats if self.is_plain else kernels.WithStats
            self._refittable = wrapper(self.state, initial, stats)
        self.stats = self._refittable.arm_stats()
        self.whole_state = self._refittable
        self._undiscounted_rounds = np.zeros(1)
        if half_life is not None:
            self._require_refit(to="forget")
            self.whole_state = Forgetting.create(self._refittable, half_life)
            self._undiscounted_rounds = self.whole_state.undiscounted_rounds
        self._bound = kernels.BoundState(self.whole_state, self.rng)

    @cached_property
    def choose(self) -> Callable[[], int]:
        self.refit_if_stale()
        return self.bind(kernels.choose, self._bound)

    @cached_property
    def update(self) -> Callable[[int, float], None]:
        self.refit_if_stale()
        update, mirror = self.bind(kernels.update, self._bound, 0, 0.0), self._mirror
        return (lambda arm, reward: update(arm, mirror - reward)) if self._minimize else update

    @cached_property
    def choose_among(self) -> Callable[[Ints], int]:
        self.require("scores", to="choose among some arms")
        self.refit_if_stale()
        return self.bind(kernels.choose_among, self._bound, _NO_ARMS)

    def choose_many(self, count: int, eligible: Ints | None) -> Ints:
        self.refit_if_stale()
        chosen = np.empty(count, np.int64)
        if eligible is None:
            choose = self.bind(kernels.choose_many, self._bound, chosen)
        else:
            self.require("scores", to="choose among some arms")
            among = self.bind(kernels.choose_many_among, self._bound, eligible, chosen)
            choose = partial(among, eligible)
        for part in self._parts(count):
            choose(chosen[part])
        return chosen

    def choose_top(self, count: int, eligible: Ints) -> Ints:
        """The arms with the highest scores of one round, the best first."""
        self.require("scores", to="rank arms")
        self.refit_if_stale()
        keys = np.empty((2, eligible.size))
        self.bind(kernels.score, self._bound, eligible, keys)(eligible, keys)
        contenders = np.flatnonzero(keys[1] >= np.partition(keys[1], -count)[-count])
        return eligible[contenders[np.lexsort(-keys[:, contenders])[:count]]]

    def allocation(self, eligible: Ints | None) -> Floats:
        """The probability of each arm in the next choice, which this call does not affect."""
        self.refit_if_stale()
        if not self.offers("probabilities"):
            return self.count_choices(partial(self.choose_many, eligible=eligible), self.arms)
        among = np.arange(self.arms) if eligible is None else eligible
        allocation = np.zeros(self.arms)
        allocation[among] = self.state.probabilities(among)
        return allocation

    def update_many(self, arms: Ints, rewards: Floats) -> None:
        self.refit_if_stale()
        update = self.bind(kernels.update_many, self._bound, _NO_ARMS, _NO_REWARDS)
        rewards = self._mirror - rewards if self._minimize else rewards
        for part in self._parts(arms.size):
            update(arms[part], rewards[part])

    def observe(self, stats: ArmStats, arms: Any) -> None:
        """Learn new sums as if their rewards had come one by one, well mixed."""
        stats, rounds = self.mirrored(stats), stats.trials.sum()
        if rounds and (self.stats.trials[arms] + stats.trials).max() > checks.MAX_COUNT:
            raise InputError(f"an arm can have at most {checks.MAX_COUNT:.0e} trials")
        if rounds and self._half_life is not None:
            rate = math.log(2) / self._half_life
            discount(self.stats, math.exp(-rate * rounds))
            for sums in stats[:3]:
                sums *= min(math.expm1(-rate * rounds) / math.expm1(-rate) / rounds, 1.0)
        self.add_stats(stats, arms, to="take counts")

    def add_stats(self, stats: ArmStats, arms: Any, to: str) -> None:
        """Add these sums, as they are, to those of `arms`."""
        if stats.trials.any():
            self._require_refit(to=to)
            self.stats.add(arms, stats.trials, stats.totals, stats.sum_sq_dev)
            self.stats.extend_range(*stats.extremes)
            self._stale = True
            # The quick calls check nothing, so they are dropped until the refit.
            for call in ("choose", "choose_among", "update"):
                vars(self).pop(call, None)

    def mirrored(self, stats: ArmStats) -> ArmStats:
        """The caller's sums as the agent sees them, or the other way round."""
        if not self._minimize:
            return stats
        totals, extremes = self._mirror * stats.trials - stats.totals, stats.extremes[::-1]
        # Rounding must not take a total of rewards in [0, 1] below 0.
        totals = totals.clip(0) if self._mirror else totals
        return stats._replace(totals=totals, extremes=self._mirror - extremes)

    def given_stats(self) -> ArmStats:
        """A copy of the sums, of the rewards as the caller gave them."""
        return self.mirrored(ArmStats(*(column.copy() for column in self.stats)))

    def take(self, source: "BanditEngine", kept: Any) -> None:
        """Go on from `source`, whose `kept` arms come first in this engine."""
        stats = select(source.stats, kept)
        self.add_stats(stats, slice(stats.trials.size), to="change its arms")
        self._undiscounted_rounds[:] = source._undiscounted_rounds

    def refit_if_stale(self) -> None:
        if self._stale:
            self.bind(kernels.refit, (self._refittable,))()
            self._stale = False

    def mark_fitted(self) -> None:
        """The state has been filled with that of a fitted one."""
        self._stale = False

    def _require_refit(self, to: str) -> None:
        if not self.can_refit:
            self.require("observe", to=to)

    def _set_priors(self, priors: Sequence[Prior | None], rewards: str) -> None:
        arms = np.array([arm for arm, prior in enumerate(priors) if prior])
        first, second = np.array([prior for prior in priors if prior]).T
        real = rewards == "real"
        if self._minimize:
            first, second = (-first, second) if real else (second, first)
        if not (self.offers("set_prior") and self.state.set_prior(arms, first, second, real)):
            raise InputError(f"{self.name} takes no prior for {rewards} rewards; thompson does")

    def _parts(self, count: int) -> list[slice]:
        return parts(count, _SCORES_PER_CALL // (self.arms + 8))

"""Picking the fastest way to play a bandit match."""

from sortes.agents.bandit.common.thompson_sampling import Sampling
from sortes.core import checks
from sortes.envs.bandit.arms import Arms
from sortes.envs.bandit.bernoulli import Coin
from sortes.envs.bandit.gaussian import NormalNoise
from sortes.interfaces.bandit import BanditMatch
from sortes.interfaces.base import Match
from sortes.posteriors.beta import Beta
from sortes.posteriors.gaussian import Gaussian
from sortes.study.engine.batching import Queued, Summed
from sortes.study.fast_forward.envelopes import BetaTails, GaussianTails
from sortes.study.fast_forward.skip import FastForward

MAX_QUEUED_BATCH = 10**7
# A shorter run has nothing worth skipping, and is spared the time to compile the skipping.
_SHORTEST_SKIPPING_RUN = 2000
_BETA_DRAW_COST, _GAUSSIAN_DRAW_COST = 5.0, 1.0


def with_shortcuts(match: BanditMatch, steps: int, batch: int, fast_forward: bool) -> Match:
    agent, world, tally = match
    if (
        fast_forward
        and steps >= _SHORTEST_SKIPPING_RUN
        and isinstance(agent, Sampling)
        and isinstance(world, Arms)
        and isinstance(world.payout, Coin | NormalNoise)
    ):
        summed, posterior = Summed.around(agent, batch), agent.posterior
        if isinstance(posterior, Beta):
            return FastForward.of(summed, world, tally, BetaTails(posterior), _BETA_DRAW_COST)
        if isinstance(posterior, Gaussian):
            return FastForward.of(
                summed, world, tally, GaussianTails(posterior), _GAUSSIAN_DRAW_COST
            )
    if batch == 1:
        return match
    size = checks.integer("batch", min(batch, steps), 1, MAX_QUEUED_BATCH)
    return BanditMatch(Queued.around(agent, size), world, tally)

"""Picking the fastest way to play a bandit."""

from sortes.core import checks
from sortes.envs.bandit.arms import Arms
from sortes.envs.bandit.bernoulli import BernoulliReward
from sortes.envs.bandit.gaussian import GaussianReward
from sortes.interfaces.bandit import BanditInteraction
from sortes.interfaces.base import Interaction
from sortes.posteriors.beta import Beta
from sortes.posteriors.gaussian import Gaussian
from sortes.study.engine.batching import Queued
from sortes.study.fast_forward.envelopes import BetaTails, GaussianTails
from sortes.study.fast_forward.skip import FastForward
from sortes.study.fast_forward.summed import ConjugateState, Summed

MAX_QUEUED_BATCH = 10**7
# A shorter run has nothing worth skipping, and is spared the time to compile the skipping.
_SHORTEST_SKIPPING_RUN = 2000
_BETA_DRAW_COST, _GAUSSIAN_DRAW_COST = 5.0, 1.0


def with_shortcuts(
    interaction: BanditInteraction, steps: int, batch: int, fast_forward: bool
) -> Interaction:
    agent, env, tracker = interaction
    if (
        fast_forward
        and steps >= _SHORTEST_SKIPPING_RUN
        and isinstance(agent, ConjugateState)
        and isinstance(env, Arms)
        and isinstance(env.reward_distribution, BernoulliReward | GaussianReward)
    ):
        summed, posterior = Summed.create(agent, batch), agent.posterior
        if isinstance(posterior, Beta):
            return FastForward.create(summed, env, tracker, BetaTails(posterior), _BETA_DRAW_COST)
        if isinstance(posterior, Gaussian):
            return FastForward.create(
                summed, env, tracker, GaussianTails(posterior), _GAUSSIAN_DRAW_COST
            )
    if batch == 1:
        return interaction
    size = checks.integer("batch", min(batch, steps), 1, MAX_QUEUED_BATCH)
    return BanditInteraction(Queued.around(agent, size), env, tracker)

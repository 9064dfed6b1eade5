"""Choosing how a bandit's runs can be fast-forwarded."""

from typing import Any

from sortes.agents.bandit.beta_thompson import BetaThompsonState
from sortes.agents.bandit.default.agent import ThompsonState
from sortes.agents.bandit.gaussian_thompson import GaussianThompsonState
from sortes.core import checks
from sortes.envs.bandit.arms import Arms
from sortes.envs.bandit.bernoulli import BernoulliReward
from sortes.interfaces.bandit import BanditInteraction
from sortes.interfaces.base import Interaction
from sortes.interfaces.capabilities import offers
from sortes.study.fast_forward.envelopes import BetaTails, GaussianTails
from sortes.study.fast_forward.held_draws import HeldDrawsFastForward
from sortes.study.fast_forward.skip import FastForward
from sortes.study.fast_forward.summed import Summed

# A shorter run has little worth skipping, and is spared the time to compile the skipping.
_SHORTEST_CONJUGATE_RUN, _SHORTEST_DEFAULT_RUN = 2000, 20_000
_BETA_DRAW_COST, _GAUSSIAN_DRAW_COST = 5.0, 1.0


def skipping(interaction: BanditInteraction, steps: int, batch: int) -> Interaction | None:
    """An interaction that skips rounds, if there is one for this agent and environment."""
    agent, tracker = interaction.agent, interaction.tracker
    env: Any = interaction.env
    rewards = env.reward_distribution if isinstance(env, Arms) else env
    if isinstance(agent, ThompsonState):
        if steps >= _SHORTEST_DEFAULT_RUN and batch == 1 and offers(rewards, "reward_sums"):
            limited = offers(env, "max_summed_rewards")
            max_rounds = env.max_summed_rewards() if limited else checks.MAX_COUNT
            return HeldDrawsFastForward.create(interaction, max_rounds)
    elif steps >= _SHORTEST_CONJUGATE_RUN and offers(rewards, "reward_total"):
        if isinstance(agent, BetaThompsonState) and isinstance(rewards, BernoulliReward):
            summed, tails = Summed.create(agent, batch), BetaTails(agent.posterior)
            return FastForward.create(summed, env, tracker, tails, _BETA_DRAW_COST)
        if isinstance(agent, GaussianThompsonState):
            summed, normal_tails = Summed.create(agent, batch), GaussianTails(agent.posterior)
            return FastForward.create(summed, env, tracker, normal_tails, _GAUSSIAN_DRAW_COST)
    return None

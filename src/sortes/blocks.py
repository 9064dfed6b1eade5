"""The pieces that the built-in MDP agents are made of, for building your own: docs/blocks.md."""

from sortes.agents.mdp.common.epochs import (
    DoublingEpochs,
    Epochs,
    EpochsOfAtLeast,
    FixedEpochs,
    create_epochs,
)
from sortes.agents.mdp.common.policies import (
    AverageRewardPolicy,
    FiniteHorizonPolicy,
    Policy,
    create_policy,
)
from sortes.agents.mdp.posterior_sampling.psrl import PSRLState
from sortes.agents.mdp.posterior_sampling.tsde import TSDEEpochs
from sortes.planning.model.sparse import SparseMDP
from sortes.posteriors.mdp.dirichlet import Dirichlet
from sortes.posteriors.mdp.posterior import MDPPosterior
from sortes.posteriors.mdp.rewards import RewardPosterior
from sortes.posteriors.mdp.transition_counts import TransitionCounts

__all__ = [
    "AverageRewardPolicy",
    "Dirichlet",
    "DoublingEpochs",
    "Epochs",
    "EpochsOfAtLeast",
    "FiniteHorizonPolicy",
    "FixedEpochs",
    "MDPPosterior",
    "PSRLState",
    "Policy",
    "RewardPosterior",
    "SparseMDP",
    "TSDEEpochs",
    "TransitionCounts",
    "create_epochs",
    "create_policy",
]

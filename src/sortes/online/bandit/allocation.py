"""The probability with which a bandit agent would choose each arm."""

import numpy as np

from sortes.agents.bandit.common.empirical_means import Averages
from sortes.agents.bandit.common.index_policy import Indexing
from sortes.agents.bandit.common.thompson_sampling import Sampling
from sortes.agents.bandit.default.agent import OPTIMISM, Tempered
from sortes.agents.bandit.epsilon_greedy import Dithering
from sortes.agents.bandit.ucb1 import UpperBounds
from sortes.core.arrays import Floats, Ints
from sortes.numerics.random.rng import Rng
from sortes.posteriors.beta import Beta
from sortes.posteriors.gaussian import Gaussian
from sortes.posteriors.prob_best import chances
from sortes.posteriors.summaries import (
    LARGEST_SHAPE,
    SMALLEST_SHAPE,
    BetaPosteriors,
    StudentTPosteriors,
)


def exact_shares(state: object, places: Ints) -> Floats | None:
    """The shares of the arms at `places`, or None unless the state is of a built-in agent."""
    if isinstance(state, Averages | UpperBounds | Indexing):
        return top_shares(state.scores(Rng.from_seed(0))[places])
    if isinstance(state, Dithering):
        chance = state.chance()
        return chance / places.size + (1 - chance) * top_shares(state.averages.means[places])
    if isinstance(state, Tempered):
        chance, drawn = float(state.dials[OPTIMISM]), _beta_shares(state.sharpened, places)
        return chance * top_shares(state.bounds[places]) + (1 - chance) * drawn
    posterior = state.posterior if isinstance(state, Sampling) else None
    if isinstance(posterior, Beta):
        return _beta_shares(posterior, places)
    if isinstance(posterior, Gaussian):
        totals, weights = posterior.totals[places], posterior.weights[places]
        return chances(StudentTPosteriors(totals / weights, posterior.sd / np.sqrt(weights)))[0]
    return None


def top_shares(scores: Floats, tolerance: float = 0.0) -> Floats:
    """Equal shares for the highest scores, along the last axis."""
    highest = scores >= scores.max(axis=-1, keepdims=True) - tolerance
    return np.asarray(highest / highest.sum(axis=-1, keepdims=True))


def _beta_shares(posterior: Beta, places: Ints) -> Floats:
    shapes = np.array([posterior.alphas[places], posterior.betas[places]])
    shapes /= np.maximum(shapes.max(axis=0) / (LARGEST_SHAPE / 2), 1)
    return chances(BetaPosteriors(*np.maximum(shapes, SMALLEST_SHAPE)))[0]

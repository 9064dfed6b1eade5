import numpy as np
from scipy import stats

import sortes
from sortes import MDPProblem, Rng, agents
from sortes.interfaces.assortment import AssortmentProblem


def test_its_regret_is_the_mean_gap():
    result = sortes.simulate("bernoulli:means=0.9,0.5,0.1", "uniform", 1000, 200, workers=1)
    final = result.regret[:, -1]
    assert abs(final.mean() - 400) < 4 * stats.sem(final)


def test_it_plays_the_available_actions_evenly():
    available = np.array([[True, False, True, True]])
    state = agents.Uniform().start(MDPProblem(states=1, actions=4, available=available))
    rng = Rng.from_seed(0)
    counts = np.bincount([state.act(0, rng) for _ in range(1500)])
    assert counts[1] == 0
    assert stats.chisquare(counts[available[0]]).pvalue > 1e-3


def test_it_offers_every_full_set_evenly():
    state, rng = agents.Uniform().start(AssortmentProblem(items=4, capacity=2)), Rng.from_seed(0)
    offers = [np.sort(state.act(None, rng)) for _ in range(1500)]
    sets, counts = np.unique(offers, axis=0, return_counts=True)
    assert len(sets) == 6
    assert stats.chisquare(counts).pvalue > 1e-3

import numpy as np
import pytest

from sortes.core.jit import kernel
from sortes.posteriors.mdp.hierarchical.pools import BY_ACTION, BY_DISPLACEMENT, BY_STATE, Pools
from sortes.posteriors.mdp.hierarchical.posterior import HierarchicalPosterior
from sortes.posteriors.mdp.hierarchical.transitions import ANYWHERE
from sortes.posteriors.mdp.transition_counts import TransitionCounts

STATES, ACTIONS, VISITS = 30, 6, 20
SHAPE = STATES, ACTIONS, STATES


@kernel
def fit(posterior, model):
    posterior.fit(10)
    for pair in range(posterior.available.size):
        posterior.add_mean(model, pair // ACTIONS, pair % ACTIONS)


def fitted(probs, rng, rewards=None, noise=0.0):
    """The posterior after a few visits to each pair, and its mean transitions and rewards."""
    counts = TransitionCounts.create(STATES, ACTIONS)
    for pair, row in enumerate(probs.reshape(-1, STATES)):
        mean = 0.0 if rewards is None else rewards.flat[pair]
        for next_state in rng.choice(STATES, VISITS, p=row):
            counts.update(pair, rng.normal(mean, noise), next_state)
    available = np.ones((STATES, ACTIONS), bool)
    posterior = HierarchicalPosterior.create(counts, available, (0, 1), 0.1)
    model = posterior.create_model(available.size, VISITS * available.size)
    fit(posterior, model)
    means, used = np.outer(model.shared_prob, model.shared), model.offsets[-1]
    pairs = np.arange(available.size).repeat(np.diff(model.offsets))
    np.add.at(means, (pairs, model.next_states[:used]), model.probs[:used])
    return posterior, means.reshape(SHAPE), model.rewards.reshape(available.shape)


def structured(kind, rng):
    if kind == BY_STATE:
        return np.broadcast_to(rng.dirichlet(np.full(STATES, 0.15), (STATES, 1)), SHAPE)
    if kind == BY_ACTION:
        return np.broadcast_to(rng.dirichlet(np.full(STATES, 0.15), ACTIONS), SHAPE)
    probs = np.zeros(SHAPE)
    for action, weights in enumerate(rng.dirichlet(np.ones(3), ACTIONS)):
        for state in range(STATES):
            np.add.at(
                probs[state, action], np.clip(state + np.arange(-1, 2), 0, STATES - 1), weights
            )
    return probs


def error_of_frequencies(probs):
    """Their expected squared error."""
    return (probs * (1 - probs)).sum() / VISITS


@pytest.mark.parametrize("kind", [BY_STATE, BY_ACTION, BY_DISPLACEMENT])
def test_it_finds_what_the_pairs_share(kind):
    rng = np.random.default_rng(kind)
    probs = structured(kind, rng)
    posterior, means, _ = fitted(probs, rng)
    assert posterior.transitions.mixture.mean(axis=0).argmax() == kind
    assert means.sum(axis=2) == pytest.approx(1)
    assert ((means - probs) ** 2).sum() < 0.5 * error_of_frequencies(probs)


@pytest.mark.parametrize("concentration", [0.5, 5.0])
def test_unrelated_pairs_share_nothing_and_show_their_concentration(concentration):
    rng = np.random.default_rng(0)
    probs = rng.dirichlet(np.full(STATES, concentration / STATES), (STATES, ACTIONS))
    posterior, means, _ = fitted(probs, rng)
    assert posterior.transitions.mixture[:, ANYWHERE].mean() > 0.7
    assert posterior.transitions.concentration.mean() == pytest.approx(concentration, rel=0.3)
    assert ((means - probs) ** 2).sum() < 1.2 * error_of_frequencies(probs)


@pytest.mark.parametrize(("own_sd", "most_error"), [(0.0, 0.5), (0.3, 1.2)])
def test_rewards_are_shrunk_as_far_as_they_are_additive(own_sd, most_error):
    rng = np.random.default_rng(1)
    rewards = rng.uniform(0, 0.5, (STATES, 1)) + rng.uniform(0, 0.5, ACTIONS)
    rewards = rewards + rng.normal(0, own_sd, rewards.shape)
    posterior, _, means = fitted(np.full(SHAPE, 1 / STATES), rng, rewards, noise=0.4)
    assert posterior.rewards.fitted[0].noise == pytest.approx(0.16, rel=0.1)
    assert ((means - rewards) ** 2).mean() < most_error * 0.16 / VISITS


def test_a_wide_demand_carries_over_to_a_pair_that_was_never_tried():
    rng, states, demands, unseen = np.random.default_rng(0), 150, 40, 100
    counts = TransitionCounts.create(states, ACTIONS)
    for pair in range(demands * ACTIONS, states * ACTIONS):
        if pair != unseen * ACTIONS:
            for demand in rng.integers(demands, size=VISITS):
                counts.update(pair, 0.0, pair // ACTIONS - demand)
    posterior = HierarchicalPosterior.create(counts, np.ones((states, ACTIONS), bool), (0, 1), 0.1)
    model = posterior.create_model(states * ACTIONS, VISITS * states * ACTIONS)
    fit(posterior, model)
    row = slice(*model.offsets[unseen * ACTIONS :][:2])
    drop = unseen - model.next_states[row].astype(int)
    assert model.probs[row][(drop >= 0) & (drop < demands)].sum() > 0.9


def test_equal_displacements_in_a_grid_with_gaps_lead_to_the_right_states():
    cells = [(1, 1), (0, 0), (1, 0), (0, 2), (1, 2), (np.nan, np.nan)]
    pools = Pools.create(len(cells), 1, np.array(cells))
    down = pools.positions[2] + pools.offset(BY_DISPLACEMENT, 1)
    up = pools.positions[1] + pools.offset(BY_DISPLACEMENT, 2)
    assert pools.next_state(BY_DISPLACEMENT, 3, down) == 4
    # There is no state above (1, 1).
    assert pools.next_state(BY_DISPLACEMENT, 0, up) == 0

import copy

import numpy as np
import pytest

from sortes.agents.mdp.common.epochs import DoublingEpochs, EpochsOfAtLeast, FixedEpochs
from sortes.agents.mdp.posterior_sampling.tsde import TSDEEpochs
from sortes.posteriors.mdp.transition_counts import TransitionCounts

RULES = {
    "doubling": DoublingEpochs.create,
    "growth": lambda counts: DoublingEpochs.create(counts, growth=1.5),
    "fixed": lambda counts: FixedEpochs.create(4),
    "at least": lambda counts: EpochsOfAtLeast.create(DoublingEpochs.create(counts), 3),
    "tsde": TSDEEpochs.create,
}


def play(epochs, counts, action):
    counts.update(action, 0.0, 0)
    epochs.update(0, action)


@pytest.mark.parametrize(
    ("rule", "actions", "expected"),
    [
        ("doubling", [0] * 32, [1, 1, 2, 4, 8, 16]),
        ("doubling", [0] * 5 + [1] + [0] * 5, [1, 1, 2, 2, 5]),
        ("growth", [0] * 18, [1, 1, 1, 2, 3, 4, 6]),
        ("at least", [0] * 24, [3, 3, 6, 12]),
        ("fixed", [0, 1] * 6, [4, 4, 4]),
        ("tsde", [0] * 21, [1, 2, 3, 4, 5, 6]),
        ("tsde", [0] * 11 + [1] + [0] * 7, [1, 2, 3, 4, 2, 3, 4]),
    ],
)
def test_epochs_end_by_their_rules(rule, actions, expected):
    counts, lengths = TransitionCounts.create(1, 2), []
    epochs = RULES[rule](counts)
    for action in actions:
        if epochs.over():
            epochs.start()
            lengths.append(0)
        play(epochs, counts, action)
        lengths[-1] += 1
    assert lengths == expected


@pytest.mark.parametrize("rule", RULES)
def test_no_epoch_starts_within_a_commitment(rule):
    counts, promised = TransitionCounts.create(1, 3), 0
    epochs = RULES[rule](counts)
    for action in np.random.default_rng(0).choice(3, 150, p=[0.8, 0.15, 0.05]):
        steps = int(min(epochs.commitment(0, action)[1:]))
        trial = copy.deepcopy((epochs, counts))
        for _ in range(steps):
            assert not trial[0].over()
            play(*trial, action)
        promised += steps
        if epochs.over():
            epochs.start()
        play(epochs, counts, action)
    assert promised > 150

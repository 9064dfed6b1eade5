"""What every in-program class has in common: its lists, and its copies."""

import copy
import pickle

import numpy as np
import pytest

import sortes
from sortes import InputError

TAKERS = {
    "bandit": lambda names: sortes.Bandit(3).choose(names),
    "contextual": lambda names: sortes.ContextualBandit(3, agent="linucb").choose([1], names),
    "assortment": lambda names: sortes.AssortmentBandit([1, 2, 3], 2).choose(names),
    "offer": lambda names: sortes.AssortmentBandit([1, 2, 3], 2).update(names, None),
    "learner": lambda names: sortes.Learner(1, 3, available={0: names}),
}


@pytest.mark.parametrize("taker", TAKERS)
def test_a_mask_is_not_read_as_the_names_0_and_1(taker):
    mask = np.array([False, False, True])
    for names in (mask, list(mask), mask.tolist(), dict(enumerate(mask)), np.array(2)):
        with pytest.raises(InputError, match=r"by name|as a list"):
            TAKERS[taker](names)


@pytest.mark.parametrize(
    ("arms", "rewards"),
    [({0, 1}, [1, 0]), ([0, 1], {0: 0, 1: 0}), ([0, 1], np.ma.array([1, 1], mask=[0, 1]))],
)
def test_rewards_that_cannot_be_matched_with_arms_are_refused(arms, rewards):
    with pytest.raises(InputError):
        sortes.Bandit(2).update_many(arms, rewards)


def test_learners_and_assortment_bandits_can_be_copied():
    learner, shop = sortes.Learner(2, 2), sortes.AssortmentBandit([1, 2], 1)
    learner.update(0, 1, 0.5, 1)
    shop.update([0], 0)
    for original in (learner, shop):
        for twin in (copy.deepcopy(original), pickle.loads(pickle.dumps(original))):
            assert twin.to_dict() == original.to_dict()


def test_a_bad_seed_is_not_blamed_on_the_file():
    with pytest.raises(InputError, match=r"^seed"):
        sortes.Bandit.from_dict(sortes.Bandit(2).to_dict(), seed=-1)

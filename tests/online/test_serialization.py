"""Saving and loading at any moment changes nothing but the random stream."""

import base64
import json
import zlib
from functools import partial

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sortes import AssortmentBandit, Bandit, ContextualBandit, InputError, Learner
from sortes.core import jit
from sortes.interfaces.capabilities import Indexes
from sortes.online.serialization import read_state, saved_parts, write_state
from sortes.posteriors.mdp.transition_counts import TransitionCounts

NAMES = ["a", (0, 1), 9.99]


def reloaded(learner):
    """With the same stream, so that even its draws can be compared."""
    twin = type(learner).from_dict(json.loads(json.dumps(learner.to_dict(), allow_nan=False)))
    jit.restore(twin._rng, learner._rng)
    return twin


def change_arms(bandit, random, *features):
    if "late" in bandit.arms:
        bandit.remove_arm("late")
    else:
        bandit.add_arm("late", *features)


def bandit_round(bandit, random):
    if random.random() < 0.02:
        change_arms(bandit, random)
    if random.random() < 0.02:
        bandit.observe("a", 30, 12)
    arm = bandit.choose()
    bandit.update(arm, random.random() * (0.6 if arm == "a" else 1))
    return arm


def contextual_round(bandit, random, features=None):
    if random.random() < 0.01:
        change_arms(bandit, random, features)
    x = {"age": random.normal() if random.random() < 0.9 else None}
    x["user"] = str(random.integers(45))
    arm = bandit.choose(x)
    bandit.update(arm, random.random() < (0.8 if (arm == "a") == (x["user"] < "3") else 0.2), x)
    return arm


def assortment_round(shop, random):
    offer = shop.choose()
    shop.update(offer, random.permutation(np.array([*offer, None], object))[0])
    return offer


def learner_round(learner, random, ends=0.0):
    state = NAMES[random.integers(3)]
    action, ended = learner.act(state), random.random() < ends
    learner.update(state, action, random.random(), NAMES[random.integers(3)], ended=ended)
    return action


def case(create, play, *args, **options):
    return pytest.param(partial(create, *args, **options), play, id=f"{create.__name__} {options}")


PRICES = {name: {"price": price} for price, name in enumerate(NAMES)}
CASES = [
    case(Bandit, bandit_round, NAMES, "unit"),
    case(Bandit, bandit_round, NAMES, "unit", half_life=100, prior=(2, 3)),
    case(Bandit, bandit_round, NAMES, "unit", agent="beta-thompson", half_life=20),
    case(ContextualBandit, contextual_round, NAMES),
    case(ContextualBandit, contextual_round, NAMES, agent="kernel-thompson:memory=16:half_life=90"),
    case(ContextualBandit, partial(contextual_round, features={"price": 7}), PRICES, half_life=200),
    case(AssortmentBandit, assortment_round, dict(zip(NAMES, [3, 4, 5], strict=True)), 2),
    case(Learner, learner_round, NAMES, 2),
    case(Learner, partial(learner_round, ends=0.1), NAMES, 2, discount=0.9),
    case(Learner, partial(learner_round, ends=0.1), NAMES, 2, agent="psrl"),
    case(Learner, partial(learner_round, ends=0.1), NAMES, 2, agent="q-learning"),
]


def assert_close(found, expected):
    """A contextual model is rebuilt from its sums, which differs by rounding."""
    if isinstance(expected, dict | list | tuple):
        assert len(found) == len(expected)
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_close(found[key], expected[key])
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-5, abs=1e-5)
    else:
        assert found == expected


@pytest.mark.parametrize(("create", "play"), CASES)
@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(0, 2**32), st.sets(st.integers(0, 299), min_size=3, max_size=12))
def test_saving_and_loading_at_random_moments_changes_nothing(create, play, seed, moments):
    kept, moved = create(seed=seed), create(seed=seed)
    first, second = np.random.default_rng(seed), np.random.default_rng(seed)
    for moment in range(300):
        moved = reloaded(moved) if moment in moments else moved
        assert play(moved, second) == play(kept, first)
    if isinstance(kept, ContextualBandit):
        assert_close(moved.report().to_dict(), kept.report().to_dict())
    else:
        assert moved.to_dict() == kept.to_dict()


def test_a_bandit_that_is_loaded_for_each_request_forgets():
    kept, moved = Bandit(2, half_life=20), Bandit(2, half_life=20)
    for _ in range(200):
        moved = Bandit.from_dict(moved.to_dict())
        for bandit in (kept, moved):
            bandit.update(bandit.choose([0]), 1)
    assert moved.to_dict() == kept.to_dict()
    assert moved.report()[0].trials == pytest.approx(1 / (1 - 0.5 ** (1 / 20)), rel=0.01)


def test_changing_arms_all_the_time_does_not_stop_forgetting():
    bandit = Bandit(2, half_life=100)
    for _ in range(300):
        bandit.update(0, 1)
        change_arms(bandit, None)
    assert bandit.report()[0].trials == pytest.approx(100 / np.log(2) * 7 / 8, rel=0.03)


def test_sums_that_were_edited_overrule_the_saved_state():
    saved = Bandit(2).to_dict()
    saved["arms"][1] |= {"trials": 1000, "total": 900, "squares": 90}
    saved["arms"][0] |= {"trials": 1000, "total": 100, "squares": 90}
    assert Bandit.from_dict(saved | {"extremes": [0, 1]}).allocation()[1] > 0.9


def forged(saved, array):
    """The saved state with other numbers at its end, and a checksum to match."""
    data = base64.b64decode(saved["data"])[: -array.nbytes] + array.tobytes()
    return saved | {"data": base64.b64encode(data).decode(), "crc32": zlib.crc32(data)}


@pytest.mark.parametrize(("index", "fits"), [(2, True), (3, False), (-1, False)])
def test_an_index_from_a_file_is_held_to_its_range(index, fits):
    state = (Indexes(np.zeros(1, np.int64), 0, 2),)
    saved = forged(write_state(saved_parts(state), b""), np.array([index]))
    assert read_state(state, saved, b"") == fits


def test_integers_of_our_own_with_no_range_are_never_saved():
    with pytest.raises(InputError, match="holds indexes"):
        saved_parts((np.zeros(1, np.int64),))


@pytest.mark.parametrize("states", [3, 400])
def test_transition_counts_come_back_and_go_on(states):
    random, counts = np.random.default_rng(0), TransitionCounts.create(states, 2)
    twin, steps = TransitionCounts.create(states, 2), random.integers([6, states], size=(400, 2))
    for pair, next_state in steps[:200]:
        counts.update(pair, 0.5, next_state)
    twin.load_state_dict(counts.state_dict())
    for pair, next_state in steps[200:]:
        counts.update(pair, 0.1, next_state)
        twin.update(pair, 0.1, next_state)
    np.testing.assert_equal(twin.state_dict(), counts.state_dict())
    for next_states in (states, -1, 0):
        arrays = counts.state_dict()
        arrays["next_states"][:] = next_states
        with pytest.raises(ValueError, match=r"invalid|twice"):
            TransitionCounts.create(states, 2).load_state_dict(arrays)

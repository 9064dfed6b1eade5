import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortes.online.arms_report import with_floor
from sortes.verdicts.standings import Standings
from sortes.verdicts.traffic import BEATEN_EXPLORATION, allocation


def shares(odds, decide=False, exploration=0.0, behind=-1.0):
    among = np.array(odds) > 0
    surplus = np.full(among.size, behind)
    return allocation(
        Standings(0, np.array(odds), surplus, surplus, ~among), among, decide, exploration
    )


def test_deciding_is_top_two_thompson_sampling():
    """Draw a leader, and half the time draw again until another arm comes."""
    rng, p_best = np.random.default_rng(0), np.array([0.7, 0.2, 0.07, 0.03])
    first, *others = rng.choice(4, (60, 40_000), p=p_best)
    second = np.array(others)[(others != first).argmax(axis=0), np.arange(first.size)]
    expected = np.bincount(np.append(first, second)) / (2 * first.size)
    assert shares(p_best / p_best[0], decide=True) == pytest.approx(expected, abs=0.006)


@settings(deadline=None)
@given(st.lists(st.floats(1e-15, 1), max_size=8), st.floats(0.1, 1))
def test_earning_is_thompson_sampling_above_a_floor(odds, exploration):
    expected = with_floor([1.0, *odds], exploration / (len(odds) + 1))
    assert shares([1.0, *odds, 0.0], exploration=exploration) == pytest.approx([*expected, 0])


def test_the_floor_falls_only_once_an_arm_is_beaten_and_never_to_zero():
    floors = [
        shares([1, 1e-12], exploration=0.2, behind=surplus)[1] for surplus in (-5.0, 0.0, 2.0, 99.0)
    ]
    assert floors == pytest.approx([0.1, 0.1, 0.1 / np.e, BEATEN_EXPLORATION / 2])

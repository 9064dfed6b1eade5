import math

import numpy as np
import pytest

import sortes
from sortes import bounds, envs

T = 10_000
LN_T = math.log(T)
MEANS = [0.1, *[0.05, 0.02, 0.01] * 3]


@pytest.mark.parametrize(
    ("curve", "value", "order_only"),
    [
        (bounds.lai_robbins(MEANS), 17.445 * LN_T, False),
        (bounds.lai_robbins(envs.Gaussian([1, 0.5], sd=2)), 16 * LN_T, False),
        (bounds.thompson_bernoulli(MEANS, epsilon=0.5), 1.5 * 17.445 * LN_T + 40, True),
        (bounds.thompson_gaps([0.5, 0.5, 0.4, 0.25]), 14 * LN_T, True),
        (bounds.thompson_worst_case(4), 200 * math.sqrt(LN_T), True),
        (bounds.bandit_lower(4), 200, True),
        (bounds.two_arm_pulls(0.1), 1600 * LN_T, False),
        (bounds.greedy_trap(0.1), 1000, False),
        (bounds.opsrl(diameter=3, states=5, actions=4), 3000, True),
        (bounds.ucrl2(diameter=3, states=5, actions=4), 3000, True),
        (bounds.mdp_lower(diameter=9, states=25, actions=4), 3000, True),
        (bounds.psrl_bayesian(horizon=3, states=25, actions=4), 3000, True),
        (bounds.ucbvi(horizon=9, states=25, actions=4), 3000, True),
        (bounds.osp(mixing_time=9, states=25, actions=4), 3000, True),
        (bounds.epochs(states=6, actions=2), 13 + 12 * math.log2(T), False),
        (bounds.martingale(diameter=3), 300, True),
        (bounds.deviation(diameter=3, states=4), 0.06, True),
    ],
    ids=repr,
)
def test_value_and_label(curve, value, order_only):
    assert curve(T) == pytest.approx(value, rel=1e-4)
    assert curve(np.array([1, T]))[1] == curve(T)
    assert ("order only" in curve.label) == order_only


def test_a_scaled_curve_keeps_its_shape_and_drops_its_claim():
    curve = bounds.lai_robbins(MEANS).through(100, 7)
    assert curve([100, 10_000]) == pytest.approx([7, 14])
    assert "shape only" in curve.label


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: bounds.bandit_lower(0),
        lambda: bounds.opsrl(math.inf, 2, 2),
        lambda: bounds.lai_robbins([0.5, 2]),
        lambda: bounds.lai_robbins(envs.RandomBernoulli()),
        lambda: bounds.thompson_gaps(envs.RandomBernoulli()),
        lambda: bounds.bandit_lower(2)([0, 1]),
        lambda: bounds.lai_robbins(MEANS).through(1, 5),
    ],
)
def test_bad_input(misuse):
    with pytest.raises(sortes.InputError):
        misuse()

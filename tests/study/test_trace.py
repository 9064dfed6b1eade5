import json

import numpy as np
import pytest

import sortes
from sortes import InputError, envs

RIVER = envs.RiverSwim(states=6)


@pytest.fixture(scope="module")
def trace():
    return sortes.trace(RIVER, steps=20_000, seed=3)


def test_the_terms_add_up_to_the_regret_of_the_simulated_run(trace):
    ends = trace.starts + trace.lengths
    run = sortes.simulate(RIVER, trace.agent, 20_000, 1, seed=3, checkpoints=ends.tolist())
    total = (trace.optimism + trace.concentration).cumsum()
    np.testing.assert_allclose(total, run.realized_regret[0], atol=1e-6)


def test_the_lemmas_of_the_proof_hold(trace):
    assert (trace.gain, trace.diameter) == pytest.approx((0.428622, 14.7223), rel=2e-3)
    assert (trace.sampled_gains >= trace.gain).all()
    assert trace.sampled_gains[0] == pytest.approx(1, abs=1e-4)
    assert trace.sampled_gains[-1] < 0.5
    assert (trace.sampled_diameters <= 2 * trace.diameter).all()
    assert trace.sampled_diameters[0] < 3 < trace.sampled_diameters[-1]
    assert 12 < trace.epochs <= trace.epoch_bound


def test_it_prints_and_plots(trace, tmp_path):
    assert "concentration term" in str(trace)
    assert trace.to_frame()["length"].sum() == trace.starts[-1] + trace.lengths[-1]
    assert len(trace.plot(tmp_path / "trace.png").axes) == 4
    quick = sortes.trace(RIVER, "psrl", 1, diameters=False).to_dict()
    assert json.loads(json.dumps(quick, allow_nan=False))["sampled_diameters"] == [None]


@pytest.mark.parametrize(
    ("env", "agent", "cause"),
    [
        ("bernoulli:means=0.5,0.4", "opsrl", "continuing MDP"),
        ("riverswim:horizon=5", "opsrl", "continuing MDP"),
        ("riverswim", "ucrl2", "opsrl, psrl or tsde"),
    ],
)
def test_other_problems_and_agents_are_refused(env, agent, cause):
    with pytest.raises(InputError, match=cause):
        sortes.trace(env, agent)

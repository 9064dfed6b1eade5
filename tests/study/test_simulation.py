import _thread
import csv
import json
import math
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, special, stats

import sortes
from sortes import InputError, agents, envs
from sortes.core import jit
from sortes.core.jit import calls, interpreting
from sortes.envs.registry import ENVIRONMENTS
from sortes.study.engine import progress
from sortes.study.engine.job import Job
from sortes.study.engine.task import Task

ARMS = envs.Bernoulli([0.5, 0.4, 0.3])


def agrees(result, value, error):
    finals = result.regret[:, -1]
    return abs(finals.mean() - value) < 3.5 * math.hypot(stats.sem(finals), error)


def test_beta_thompson_has_the_reference_regrets():
    assert agrees(sortes.simulate("random-bernoulli", "beta-thompson", 1000, 4000), 28.2, 0.3)
    env = envs.Bernoulli([0.1, *[0.05, 0.02, 0.01] * 3])
    assert env.lai_robbins() == pytest.approx(17.445, abs=1e-3)
    assert agrees(sortes.simulate(env, "beta-thompson", 20_000, 1000), 92.9, 0.9)


def test_a_wrong_prior_misses_the_reference_regret():
    planted = agents.BetaThompson(alpha=1, beta=3)
    assert not agrees(sortes.simulate("random-bernoulli", planted, 1000, 4000), 28.2, 0.3)


def plain_regrets(means, steps, runs, draw, reward, batch=1, delay=0):
    """Thompson sampling in NumPy, all runs at once."""
    rng, means, rows = np.random.default_rng(0), np.array(means), np.arange(runs)
    pulls, totals = np.zeros((2, runs, means.size))
    history = []
    for step in range(steps):
        history.append((pulls.copy(), totals.copy()))
        seen = history[max(step - delay, 0) // batch * batch]
        arms = draw(rng, *seen).argmax(axis=1)
        pulls[rows, arms] += 1
        totals[rows, arms] += reward(rng, means[arms])
    return pulls @ (means.max() - means)


def beta_draw(rng, pulls, totals):
    return rng.beta(totals + 1, pulls - totals + 1)


def gaussian_draw(rng, pulls, totals):
    return rng.normal(totals / (pulls + 1), (pulls + 1) ** -0.5)


def coin(rng, means):
    return rng.random(means.size) < means


@pytest.mark.parametrize(
    ("env", "agent", "batch", "draw", "reward"),
    [
        (ARMS, "beta-thompson", 25, beta_draw, coin),
        (envs.Bounded(ARMS.means), "beta-thompson", 1, beta_draw, coin),
        (
            envs.Gaussian([1, 0.5, 0]),
            "gaussian-thompson",
            1,
            gaussian_draw,
            np.random.Generator.normal,
        ),
    ],
)
def test_regret_has_the_distribution_of_a_plain_loop(env, agent, batch, draw, reward):
    ours = sortes.simulate(env, agent, 200, 5000, batch=batch).regret[:, -1]
    plain = plain_regrets(env.means, 200, 5000, draw, reward, batch)
    assert stats.ks_2samp(ours.round(6), plain.round(6)).pvalue > 1e-4


@pytest.mark.parametrize(("batch", "delay"), [(1, 40), (7, 20)])
def test_late_rewards_have_the_distribution_of_a_plain_loop(batch, delay):
    env = envs.Bernoulli([0.8, 0.4, 0.2])
    ours = sortes.simulate(env, "beta-thompson", 100, 5000, batch=batch, delay=delay).regret[:, -1]

    def p_value(delay):
        plain = plain_regrets(env.means, 100, 5000, beta_draw, coin, batch, delay)
        return stats.ks_2samp(ours.round(6), plain.round(6)).pvalue

    assert p_value(delay) > 1e-4 > p_value(delay + 4)


def test_each_run_has_its_true_means_and_its_rewards():
    result = sortes.simulate("random-bernoulli:arms=4", "beta-thompson", 20_000, 21)
    gaps = result.means.max(axis=1, keepdims=True) - result.means
    assert np.allclose((gaps * result.visits).sum(axis=1), result.regret[:, -1])
    earned = result.steps * result.means.max(axis=1) - result.realized_regret[:, -1]
    assert np.allclose(result.totals.sum(axis=1), earned)


def test_a_wrong_arm_is_recommended_as_often_as_the_binomials_say():
    commit = f"{Path(__file__).parents[2]}/examples/my_agent.py:trials=10"
    result = sortes.simulate("bernoulli:means=0.6,0.4", commit, 20, 20_000)
    joint = np.outer(*stats.binom.pmf(np.arange(11), 10, [[0.6], [0.4]]))
    expected = np.triu(joint, 1).sum() + np.trace(joint) / 2
    assert result.wrong_arm_probability() == pytest.approx(expected, abs=4 * 0.4 / 20_000**0.5)
    assert result.wrong_arm_probability("trials") == 0.5


def test_a_slow_study_says_how_long_it_will_take(monkeypatch, caplog):
    def interrupt(message, *args):
        raise KeyboardInterrupt(message % args)

    monkeypatch.setattr(progress, "_WINDOW_SECONDS", 0.1)
    monkeypatch.setattr(progress._log, "warning", interrupt)
    with pytest.raises(
        KeyboardInterrupt, match=r"beta-thompson will take about [\d,]+ (days|years)"
    ):
        sortes.simulate(ARMS, "beta-thompson", 10**12, fast_forward=False)


def test_a_study_that_speeds_up_corrects_its_estimate_once(caplog):
    task = Task(Job(ARMS, agents.UCB1(), np.array([10**6]), seed=0), runs=1, label="ucb1")
    task.chunks = [range(1)]
    watcher, done = progress._Watcher([task], None), 0
    for second in range(0, 100, 2):
        done += 200 if second < 20 else 20_000
        watcher._estimate(task, second, done)
    assert caplog.messages == [
        "At this pace, ucb1 will take about 3 hours.",
        "ucb1 has sped up, and needs about 96 seconds more.",
    ]


@pytest.mark.parametrize(
    "spec",
    [
        "riverswim",
        "chain",
        "garnet:states=5",
        "six-arms",
        "grid:size=3",
        "queue:capacity=4",
        "riverswim:horizon=9",
        "lower-bound",
        "replacement:states=5",
    ],
)
def test_a_small_model_has_the_same_gaps_interpreted_as_compiled(spec, monkeypatch):
    expected = ENVIRONMENTS.resolve(spec).start(1)
    monkeypatch.setattr(calls, "_specialized", {})
    monkeypatch.setattr(interpreting, "_budget", interpreting._Budget(100))
    with jit.small_kernels_interpreted():
        found = ENVIRONMENTS.resolve(spec).start(1)
    assert not calls._specialized
    assert np.array_equal(found.gaps, expected.gaps)
    assert np.array_equal(found.optimal_rewards, expected.optimal_rewards)


def test_a_solver_that_is_slow_interpreted_starts_again_compiled(monkeypatch):
    expected = envs.RiverSwim(30).start(1)
    monkeypatch.setattr(calls, "_specialized", {})
    monkeypatch.setattr(interpreting, "_budget", interpreting._Budget(1e-6))
    with jit.small_kernels_interpreted():
        assert np.array_equal(envs.RiverSwim(30).start(1).gaps, expected.gaps)
    assert calls._specialized


def test_the_lai_robbins_constant_of_bounded_arms_matches_quadrature():
    def information(slope):
        return -stats.beta(1.2, 2.8).expect(lambda x: math.log1p(-slope * (x - 0.5)))

    least = optimize.minimize_scalar(information, bounds=(0, 2), method="bounded").fun
    assert envs.Bounded([0.5, 0.3]).lai_robbins() == pytest.approx(0.2 / -least, rel=0.01)
    assert envs.Bernoulli([0.5, 0.0]).lai_robbins() == pytest.approx(0.5 / special.rel_entr(1, 0.5))
    assert envs.Bernoulli([1.0, 0.5]).lai_robbins() == 0


def test_the_arrays_fit_together():
    result = sortes.simulate(ARMS, "beta-thompson", 1e3, 400)
    assert result.times[-1] == 1000
    assert result.regret.shape == result.realized_regret.shape == (400, result.times.size)
    assert np.allclose(result.regret[:, -1], result.visits @ [0, 0.1, 0.2])
    noise = result.realized_regret[:, -1] - result.regret[:, -1]
    assert stats.ttest_1samp(noise, 0).pvalue > 1e-4


@pytest.mark.parametrize("steps", [500, 10**5])
def test_a_run_depends_only_on_its_seed_and_number(steps):
    alone = sortes.simulate(ARMS, "beta-thompson", steps, 9, 7, workers=1).regret
    assert np.array_equal(
        alone, sortes.simulate(ARMS, "beta-thompson", steps, 40, 7, workers=3).regret[:9]
    )
    assert not np.array_equal(alone, sortes.simulate(ARMS, "beta-thompson", steps, 9, 8).regret)


def test_ctrl_c_stops_the_workers():
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sortes.simulate(ARMS, "beta-thompson", 10, 1)
    before = set(threading.enumerate())
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        sortes.simulate(ARMS, "beta-thompson", 10**14, 8, fast_forward=False)
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


@pytest.fixture(scope="module")
def comparison():
    named = {"=flat": "beta-thompson", "$hopeful": agents.BetaThompson(alpha=5)}
    return sortes.compare(ARMS, named, 300, 30, seed=None)


def test_the_summary_matches_scipy(comparison):
    finals, row = comparison["=flat"].regret[:, -1], comparison.summary().rows[0]
    interval = stats.ttest_1samp(finals, 0).confidence_interval()
    assert (row.low, row.high) == pytest.approx(interval)
    assert (row.median, row.worst) == (np.median(finals), finals.max())
    assert row.worst_tenth == pytest.approx(np.sort(finals)[-3:].mean())
    assert json.dumps(sortes.simulate(ARMS, "beta-thompson", 1, 1).to_dict(), allow_nan=False)


def test_a_saved_study_opens_and_can_be_repeated(comparison, tmp_path):
    comparison.save(tmp_path / "study.npz")
    loaded = sortes.load(tmp_path / "study.npz")
    assert loaded.to_dict() == comparison.to_dict()
    result, setup = loaded["$hopeful"], loaded["$hopeful"].setup
    again = sortes.simulate(setup.problem, setup.agent, result.steps, result.runs, setup.seed)
    assert np.array_equal(again.realized_regret, result.realized_regret)
    result.save(tmp_path / "one.npz")
    assert np.array_equal(sortes.load(tmp_path / "one.npz").visits, result.visits)


def test_exports_hold_every_run(comparison, tmp_path):
    comparison.save(tmp_path / "study.csv")
    comparison.save(tmp_path / "study.json")
    with (tmp_path / "study.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["agent"] == "'=flat"]
    assert [float(row["regret"]) for row in rows] == comparison["=flat"].regret.ravel().tolist()
    exported = json.loads((tmp_path / "study.json").read_text())["results"][0]
    assert exported["regret"] == comparison["=flat"].regret.tolist()


def test_damaged_and_newer_studies_are_refused(comparison, tmp_path):
    path = tmp_path / "study.npz"
    comparison.save(path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError):
        sortes.load(path)
    np.savez(path, **arrays | {"times_0": np.arange(3)})
    with pytest.raises(InputError, match="damaged"):
        sortes.load(path)
    np.savez(path, header=json.dumps({"format": "sortes.study", "version": 99}))
    with pytest.raises(InputError, match="upgrade Sortes"):
        sortes.load(path)


def test_the_plot_has_bands_and_the_lai_robbins_line(comparison, tmp_path):
    ax = comparison.plot(tmp_path / "regret.png").axes[0]
    assert len(ax.collections) == 2
    assert ax.lines[-1].get_ydata()[-1] == pytest.approx(ARMS.lai_robbins() * math.log(300))
    assert (tmp_path / "regret.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"steps": 0}, "steps must be"),
        ({"runs": 10**12}, "GiB"),
        ({"seed": -1}, "seed must be"),
        ({"workers": 0}, "workers must be"),
        ({"checkpoints": [11]}, "a checkpoint must be"),
        ({"executor": "pool"}, "executor must be"),
        ({"agents": []}, "at least one agent"),
        ({"agents": ["ucb1", agents.UCB1()]}, "listed twice"),
        ({"agents": ["psrl"]}, "not bandit ones"),
        ({"env": "gaussian:means=0,1"}, r"needs rewards in \[0, 1\]"),
        ({"env": "bernoulli"}, "needs means"),
        ({"env": "riverswim", "agents": ["psrl"], "batch": 5}, "batch=5 is for bandit"),
        ({"env": "riverswim", "agents": ["psrl"], "delay": 5}, "delay=5 is for bandit"),
        ({"delay": -1}, "delay must be"),
    ],
)
def test_impossible_studies_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        sortes.compare(**{"env": ARMS, "agents": ["beta-thompson"], "steps": 10} | changes)


@pytest.mark.parametrize("batch", [1, 7])
@pytest.mark.parametrize("steps", [300, 20_000], ids=["stepping", "skipping"])
def test_a_run_is_the_same_alone_as_beside_another(steps, batch):
    study = "random-bernoulli:arms=4", "beta-thompson", steps
    paired = sortes.simulate(*study, runs=41, workers=1, batch=batch)
    alone = sortes.simulate(*study, runs=41, workers=64, batch=batch)
    assert np.array_equal(paired.realized_regret, alone.realized_regret)
    assert np.array_equal(paired.visits, alone.visits)

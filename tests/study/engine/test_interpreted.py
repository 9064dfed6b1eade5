"""Plain Python agents and environments, held against their compiled counterparts."""

from collections import defaultdict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from scipy import stats

import sortes
from sortes.agents.registry import AGENTS
from sortes.core.jit.proxy import Proxy
from sortes.study.engine import runner
from sortes.study.engine.interpreted import PROTOCOLS

ARMS = "bernoulli:means=0.7,0.4,0.3"
PRIOR = 1.0


class Beliefs:
    def __init__(self, arms):
        self.counts = {arm: [PRIOR, PRIOR] for arm in range(arms)}

    def act(self, rng):
        return sortes.argmax([self._draw(arm, rng) for arm in self.counts], rng)

    def update(self, arm, reward, rng):
        self.counts[arm][0 if reward else 1] += 1

    def _draw(self, arm, rng):
        return rng.beta(*self.counts[arm])


class NumpyBeliefs(Beliefs):
    def act(self, rng):
        return sortes.argmax(rng.generator.beta(*np.transpose([*self.counts.values()])), rng)


@dataclass(frozen=True)
class Plain(sortes.Agent):
    state: Any = Beliefs

    def start(self, problem):
        return self.state(problem.arms)


def finals(result):
    return result.regret[:, -1].round(6)


@pytest.mark.parametrize("state", [Beliefs, NumpyBeliefs])
def test_plain_thompson_sampling_has_the_distribution_of_the_compiled(state, monkeypatch):
    ours = finals(sortes.simulate(ARMS, "beta-thompson", 40, 20_000))
    assert stats.ks_2samp(finals(sortes.simulate(ARMS, Plain(state), 40, 1000)), ours).pvalue > 1e-3
    monkeypatch.setitem(globals(), "PRIOR", 4.0)
    assert stats.ks_2samp(finals(sortes.simulate(ARMS, Plain(state), 40, 500)), ours).pvalue < 1e-3


def test_a_run_depends_only_on_its_seed_and_number():
    few, more = (sortes.simulate(ARMS, Plain(NumpyBeliefs), 30, runs) for runs in (3, 70))
    assert np.array_equal(few.realized_regret, more.realized_regret[:3])
    assert len(np.unique(more.realized_regret, axis=0)) == 70
    sortes.check_agent(Plain(NumpyBeliefs))


class NumpyHabits(Beliefs):
    def act(self, rng):
        assert 4 < rng.normal(5, 0.01) < 6 and 2 <= rng.uniform(2, high=3) < 3
        assert rng.choice([7]) == 7 and rng.dirichlet([1, 1], 3).shape == (3, 2)
        return rng.beta(*np.transpose([*self.counts.values()])).argmax()


def test_rng_draws_as_a_numpy_generator_does():
    sortes.check_agent(Plain(NumpyHabits))


@dataclass(frozen=True)
class Holding(sortes.Agent):
    learner: Any

    def start(self, problem):
        return self.learner


def test_a_learner_in_the_settings_starts_each_run_untaught():
    held, fresh = sortes.compare(ARMS, [Holding(Beliefs(3)), Plain()], 30, 5).results()
    assert np.array_equal(held.regret, fresh.regret)


def test_labels_need_not_be_text():
    assert list(sortes.compare(ARMS, {0.1: Plain(), 2: Plain()}, 3, 1)) == ["0.1", "2"]


def test_resume_sees_a_new_default_of_a_keyword(tmp_path):
    class Fixed(Beliefs):
        def act(self, rng, *, arm=0):
            return arm

    assert finals(sortes.simulate(ARMS, Plain(Fixed), 10, 1, resume=tmp_path)) == 0
    Fixed.act.__kwdefaults__["arm"] = 1
    assert finals(sortes.simulate(ARMS, Plain(Fixed), 10, 1, resume=tmp_path)) == 3


def test_a_benchmark_may_be_beaten_but_not_be_nan():
    @dataclass(frozen=True)
    class Benchmarked(sortes.Environment):
        best: float

        def problem(self, steps):
            return sortes.BanditProblem(arms=2)

        def start(self, steps):
            methods = {"mean": float, "best_mean": lambda: self.best, "reset": id}
            return SimpleNamespace(**methods, step=lambda arm, rng: arm)

    (row,) = sortes.simulate(Benchmarked(0.5), Plain(), 30, 5).summary().rows
    assert row.low < row.mean < row.high < 0
    with pytest.raises(sortes.InputError, match="NaN"):
        sortes.simulate(Benchmarked(np.nan), Plain(), 30, 5)


def test_it_says_once_that_compiling_is_faster(caplog):
    runner._suggest_compiling.cache_clear()
    for _ in range(2):
        sortes.compare(ARMS, {"a": Plain(), "b": Plain(), "c": "beta-thompson"}, 5, 2)
    assert caplog.text.count("@sortes.compiled") == 1


class Wrapper:
    """Another library's agent, in a few lines. Here that agent is one of ours."""

    def __init__(self, state, protocol):
        self.state, self.protocol, self.proxy = state, protocol, None

    def act(self, *args):
        self.proxy = self.proxy or Proxy(self.state, self.protocol, sortes.Rng(*args[-1]))
        return self.proxy.act(*args)

    def update(self, *args):
        self.proxy.update(*args)


@dataclass(frozen=True)
class Wrapped(sortes.Agent):
    kinds = tuple(PROTOCOLS)
    inner: str = ""

    def start(self, problem):
        return Wrapper(AGENTS.resolve(self.inner).start(problem), PROTOCOLS[problem.kind][0])


@pytest.mark.parametrize(
    ("env", "agent", "options"),
    [
        ("random-bernoulli", "beta-thompson", {"delay": 3, "batch": 2}),
        ("logistic", "linucb", {"delay": 3}),
        ("random-assortment:items=5:capacity=2", "mnl-thompson", {}),
        ("riverswim:horizon=5", "q-learning", {}),
    ],
)
def test_the_interpreted_loop_is_the_compiled_one_bit_for_bit(env, agent, options):
    plain, ours = sortes.compare(env, [Wrapped(agent), agent], 200, 3, **options).results()
    for name in ("regret", "realized_regret", "visits", "totals", "means"):
        assert np.array_equal(getattr(plain, name), getattr(ours, name))


def test_a_contextual_reward_comes_late_with_its_own_context():
    acted, learned = [], []

    class Spy:
        def act(self, context, rng):
            acted.append((len(acted) % 2, context.tolist(), len(learned)))
            return acted[-1][0]

        def update(self, arm, reward, context, rng):
            learned.append((arm, context.tolist()))

    class Spying(sortes.Agent):
        kinds = ("contextual bandit",)

        def start(self, problem):
            return Spy()

    sortes.simulate("logistic", Spying(), 20, 1, delay=5)
    assert learned == [(arm, context) for arm, context, _ in acted[:15]]
    assert [known for *_, known in acted] == [max(step - 5, 0) for step in range(20)]


class Machines:
    def reset(self, rng):
        self.rates = defaultdict(float, {1: 1.0})

    def step(self, arm, rng):
        return int(self.rates[arm])


class KnownMachines(Machines):
    def mean(self, arm):
        return self.rates[arm]

    def best_mean(self):
        return 1


@dataclass(frozen=True)
class Casino(sortes.Environment):
    state: Any = KnownMachines

    def problem(self, steps):
        return sortes.BanditProblem(arms=3, binary=True, steps=steps)

    def start(self, steps):
        return self.state()


def test_a_plain_environment_has_a_regret_if_it_knows_its_means_and_else_a_reward(tmp_path):
    known = sortes.simulate(Casino(), "beta-thompson", 50, 20)
    sure = sortes.simulate("bernoulli:means=0,1,0", "beta-thompson", 50, 2000)
    assert stats.ttest_ind(finals(known), finals(sure)).pvalue > 1e-3
    unknown = sortes.simulate(Casino(Machines), "beta-thompson", 50, 20)
    assert np.array_equal(unknown.reward, unknown.times - known.regret)
    assert (
        "mean reward" in str(unknown)
        and unknown.summary().rows[0].worst == unknown.reward[:, -1].min()
    )
    assert unknown.to_frame().columns == ["agent", "run", "step", "reward"]
    for name in ("a.npz", "a.json", "a.csv"):
        unknown.save(tmp_path / name)
    assert sortes.load(tmp_path / "a.npz").to_dict() == unknown.to_dict()


@pytest.mark.parametrize(
    ("action", "message"),
    [(0.5, r"an int, not 0.5 \(.*test_interpreted.py"), (3, "does not exist")],
)
def test_a_wrong_action_is_refused(action, message):
    class Wrong(Beliefs):
        def act(self, rng):
            return action

    with pytest.raises(sortes.InputError, match=message):
        sortes.simulate(ARMS, Plain(Wrong), 5, 1)


def test_finished_runs_follow_private_methods_and_globals(tmp_path, monkeypatch):
    def files_after_a_study():
        sortes.simulate(ARMS, Plain(NumpyBeliefs), 5, 1, resume=tmp_path)
        return len(list(tmp_path.iterdir()))

    assert (files_after_a_study(), files_after_a_study()) == (1, 1)
    monkeypatch.setitem(globals(), "PRIOR", 2.0)
    assert files_after_a_study() == 2
    monkeypatch.setattr(Beliefs, "_draw", lambda self, arm, rng: 0)
    assert files_after_a_study() == 3

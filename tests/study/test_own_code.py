"""Users' own agents and environments, sound and unsound."""

from pathlib import Path

import pytest
from scipy import stats

import sortes

EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCE = (EXAMPLES / "my_agent.py").read_text()


def test_an_own_agent_on_an_own_environment_has_its_closed_form_regret():
    env, agent = f"{EXAMPLES}/my_environment.py:means=1,3", f"{EXAMPLES}/my_agent.py:trials=1"
    sortes.check_agent(agent, env)
    visits = sortes.simulate(env, agent, 10, 4000).visits
    # One exponential of mean 1 beats one of mean 3 a quarter of the time.
    assert stats.binomtest(int((visits[:, 0] == 9).sum()), 4000, 0.25).pvalue > 1e-4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def update", "def learn", "the method update"),
        ("np.zeros(problem.arms)", "[0.0] * problem.arms", "totals is a list"),
        ("np.zeros(problem.arms)", "np.random.rand(problem.arms)", "two values"),
        ("self.totals[arm]", "self.totals[arm + 1]", r"IndexError.*faulty.py, line \d+"),
        ("% self.totals.size", "+ 1", "arm that does not exist"),
        ("+= reward", "+= reward * np.nan", "totals holds NaN"),
        ("+= reward", "+= float(repr(Tallies)[:0] or 0)", r"does not compile.*faulty.py, line \d+"),
        ("self.rounds[0] % self.totals.size", "np.random.randint(3)", "two results for one seed"),
        ("import sortes", "import sortse", r"line \d+: ModuleNotFoundError"),
    ],
)
def test_check_agent_says_what_is_wrong(tmp_path, old, new, message):
    assert old in SOURCE
    (tmp_path / "faulty.py").write_text(SOURCE.replace(old, new))
    with pytest.raises(sortes.InputError, match=message):
        sortes.check_agent(str(tmp_path / "faulty.py"))


def test_an_edit_takes_effect_in_the_same_process(tmp_path):
    path = tmp_path / "edited.py"
    for arm in (0, 1):
        path.write_text(SOURCE.replace("sortes.argmax(self.totals, rng)", str(arm)))
        result = sortes.simulate("bernoulli:means=0.5,0.4", f"{path}:trials=0", 10, 1)
        assert result.visits[0, arm] == 10


@pytest.mark.parametrize(
    ("old", "new", "message", "line"),
    [
        ("self.rounds[0] += 1", "self.trials += 1", "array of one element", 25),
        ("sortes.argmax(self.totals, rng)", "0.5", "act must return an int, not float64", 20),
        ("+= reward", "+= reward + missing", "'missing' is not defined", 24),
        ("self.totals[arm]", "self.totals[arm + 1]", "out of bounds", 24),
        ("argmax(self.totals,", "argmax(self.totals * np.nan,", "no NaN", 20),
        ("sortes.argmax(self.totals, rng)", "int(rng.beta(0.0, 0.0))", "rng.beta needs", 20),
    ],
)
def test_a_fault_is_reported_at_the_users_line(tmp_path, old, new, message, line):
    (tmp_path / "faulty.py").write_text(SOURCE.replace(old, new))
    with pytest.raises(sortes.InputError, match=rf"{message}.*faulty.py, line {line}\)"):
        sortes.simulate("bernoulli:means=0.5,0.4", f"{tmp_path}/faulty.py:trials=1", 10, 1)

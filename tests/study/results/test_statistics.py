import numpy as np
import pytest
from scipy import stats

from sortes.numerics.special import student_t_tail
from sortes.study.results.measurements import Setup
from sortes.study.results.result import Comparison, Result
from sortes.study.results.statistics import mean_interval, power_law


def comparison(finals, labels=None):
    setup = Setup("a_b & c", "p", "a", "bandit", 0, 1, True, "0", None)
    labels = labels or [str(i) for i in range(len(finals))]
    curves = [np.reshape(runs, (-1, 1)) for runs in finals]
    return Comparison(
        [
            Result(name, setup, np.ones(1, int), c, c, c, name)
            for name, c in zip(labels, curves, strict=True)
        ]
    )


@pytest.mark.parametrize("df", [1, 2, 5, 29, 999, 10**6])
def test_students_t_is_scipys(df):
    for t in (0, 1e-9, 0.3, 1.7, 1.8, 4, 30, 1e5, np.inf):
        assert student_t_tail(df, t) == pytest.approx(stats.t.sf(t, df), rel=1e-7, abs=1e-100)
    runs = np.arange(df + 1.0)
    for level in (0.05, 1e-9):
        radius = mean_interval(runs, level=level).high - runs.mean()
        assert radius == pytest.approx(stats.t.isf(level / 2, df) * stats.sem(runs), rel=1e-7)


def test_differences_are_scipys_paired_tests_with_bonferronis_correction():
    rng = np.random.default_rng(0)
    finals = 10 * rng.exponential(size=30) + rng.normal([[5], [5.2], [6]], 1, (3, 30))
    summary = comparison(finals).summary()
    for row in summary.differences().rows:
        test = stats.ttest_rel(finals[int(row.agent)], finals[int(row.other)])
        assert row.p_value == pytest.approx(min(3 * test.pvalue, 1))
        assert (row.low, row.high) == pytest.approx(test.confidence_interval(1 - 0.05 / 3))
    assert [row.verdict for row in summary.rows] == ["best", "unclear", "worse"]


@pytest.mark.parametrize("agents", [2, 6])
def test_equal_agents_are_seldom_called_worse(agents):
    rng, studies = np.random.default_rng(1), 1500
    summaries = (comparison(rng.lognormal(size=(agents, 20))).summary() for _ in range(studies))
    wrong = sum(any(row.verdict == "worse" for row in summary.rows) for summary in summaries)
    assert stats.binomtest(wrong, studies, 0.05, "greater").pvalue > 0.01


def test_agents_that_never_differ_and_single_runs_are_unclear():
    for finals in ([[1.0, 2], [1, 2]], [[1.0], [2]]):
        assert [row.verdict for row in comparison(finals).summary().rows] == ["best", "unclear"]


def test_a_slopes_interval_holds_although_the_runs_are_paired():
    rng, sizes, held = np.random.default_rng(2), np.array([4, 8, 32]), 0
    for _ in range(2000):
        noise = rng.gamma(4, size=(40, 1)) * rng.gamma(20, size=(40, 3))
        _, low, high = power_law(sizes, list((sizes**0.7 * noise).T))
        held += low < 0.7 < high
    assert held / 2000 == pytest.approx(0.95, abs=0.02)


def test_labels_stay_text_in_every_table():
    label = r"[x] $a_1$ & \input{b} | <i> 100%"
    summary = comparison([[1.0, 2], [-3, -5]], [label, "b\nc"]).summary(realized=True)
    latex = summary.to_latex()
    assert r"{[}x] \$a\_1\$ \& \textbackslash{}input\{b\} \textbar{} \textless{}i" in latex
    assert "& $-$4 &" in latex and len(latex.splitlines()) == 10
    assert r"| \[x\] \$a\_1\$ \& \\input{b} \| \<i\> 100% | 1.5 |" in summary.to_markdown()
    greek = comparison([[1.0, 2]], ["ε-greedy, Δ ≥ √T"]).summary().to_latex()
    assert r"$\epsilon$-greedy, $\Delta$ $\geq$ $\surd$T" in greek
    assert "<i>" not in summary._repr_html_()

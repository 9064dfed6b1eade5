import json
import re

import numpy as np
import pytest
from scipy import stats

import sortes
from sortes import bounds
from sortes.core import legends
from sortes.study.reproduce import anti_concentration, bandit_proof
from sortes.study.reproduce.context import FigureContext
from sortes.study.reproduce.findings import Estimate, at_least, at_most, exponent, near
from sortes.study.reproduce.registry import FIGURES, reproduce

# For each figure: the findings that differ from their source, and those that are too near the line
# to judge by an eighth of the runs. Every other finding must agree.
VERDICTS = {
    "chapelle-li": (None, "regret, 10 arms"),
    "worst-case": ("power of N", None),
    "mismatched-prior": ("far too low", None),
    "anti-concentration": (r"lecture|paper: S", None),
    "mdp-scaling": (r"lecture\): power of A", r"power of [SA]"),
    "mdp-long-run": (r"ucrl2: power of [SD]", r"^psrl: power of [SD]"),
    "osband": ("ucrl2", None),
}


@pytest.mark.parametrize("name", FIGURES)
def test_each_figure_shows_its_finding(name, tmp_path, monkeypatch):
    drawn, uncover = [], legends.uncover_curves
    monkeypatch.setattr(legends, "uncover_curves", lambda f: (uncover(f), drawn.append(f)))
    (report,) = reproduce([name], tmp_path, workers=1, share_of_runs=1 / 8)
    differing, unjudged = VERDICTS.get(name, (None, None))
    for finding in report.findings:
        if differing and re.search(differing, finding.what):
            assert finding.agrees is False, finding
        elif not (unjudged and re.search(unjudged, finding.what)):
            assert finding.agrees is True, finding
            # A finding agrees within three standard errors, which must not be what saves it.
            if finding.expected.startswith("at most") and finding.measured > 0:
                assert finding.error < 0.5 * float(finding.expected.split()[-1].replace(",", ""))
    assert ("DIFFERS" in str(report)) >= bool(differing)
    assert not any(map(legends.covers_data, drawn[0].axes))


def test_a_wrong_agent_fails_the_findings(tmp_path, monkeypatch):
    simulate = FigureContext.simulate
    monkeypatch.setattr(
        FigureContext,
        "simulate",
        lambda self, env, agent, steps, runs: simulate(self, env, "greedy", 1e5, runs),
    )
    (report,) = reproduce(["lai-robbins"], tmp_path, workers=1, share_of_runs=1 / 8)
    assert not any(finding.agrees for finding in report.findings)


def test_a_quick_figure_in_each_format_at_a_chosen_size(cli, tmp_path):
    formats = "--format", "pdf", "--format", "SVG"
    done = cli(
        "reproduce",
        "posteriors",
        "--quick",
        "--json",
        "--out",
        tmp_path,
        "--size",
        "10x7.5",
        *formats,
    )
    (report,) = json.loads(done.out)["figures"]
    assert all(finding["agrees"] is None for finding in report["findings"])
    assert b"/MediaBox [ 0 0 720 540 ]" in (tmp_path / "posteriors.pdf").read_bytes()
    assert 'width="720pt" height="540pt"' in (tmp_path / "posteriors.svg").read_text()
    assert cli("reproduce", "posteriors", "--size", "10", "--out", tmp_path).code == 2


def test_a_bound_of_unknown_constant_is_drawn_beside_the_agents():
    study = sortes.compare("riverswim", ["q-learning"], 2000, 3)
    agent, upper, lower = (
        study.plot(bounds=[bounds.opsrl(15, 6, 2), bounds.mdp_lower(15, 6, 2)]).axes[0].lines
    )
    ends = [line.get_ydata()[-1] / agent.get_ydata()[-1] for line in (upper, lower)]
    assert ends == pytest.approx([1.5, 1 / 1.5]) and "shape only" in upper.get_label()


def test_a_mistyped_name_draws_nothing(cli, tmp_path):
    done = cli("reproduce", "mnl", "osbnd", "--out", tmp_path / "new")
    assert (done.code, done.out) == (2, "")
    assert "did you mean 'osband'" in done.err
    assert not (tmp_path / "new").exists()


def test_the_list(cli):
    listed = cli("reproduce", "--list").out
    assert all(name in listed for name in FIGURES)


def test_verdicts_allow_three_standard_errors():
    found = Estimate(10, 1)
    assert [near("", found, value, "").agrees for value in (6.9, 7.1, 13.1)] == [False, True, False]
    assert near("", found, 14, "", within=0.1).agrees
    assert near("", found, 14, "", error=1).agrees
    assert [at_most("", found, limit, "").agrees for limit in (6.9, 7.1)] == [False, True]
    assert [at_least("", found, limit, "").agrees for limit in (12.9, 13.1)] == [True, False]


def test_an_exponent_and_its_error():
    sizes, rng = np.array([1, 10, 100.0]), np.random.default_rng(0)
    truth = 3 * sizes**0.7
    slopes = np.polyfit(np.log(sizes), np.log(truth * rng.normal(1, 0.02, (4000, 3))).T, 1)[0]
    found = exponent(sizes, [Estimate(value, 0.02 * value) for value in truth])
    assert found == pytest.approx((0.7, slopes.std()), rel=0.04)


def test_the_wait_for_the_better_arm_against_beta_tails():
    wins = np.arange(21)
    expected = stats.binom.pmf(wins, 20, 0.6) @ (1 / stats.beta.sf(0.5, wins + 1, 21 - wins))
    assert bandit_proof._wait(0.6, 0.5, 20) == pytest.approx(expected)


def test_the_probability_of_optimism_against_dirichlet_draws():
    # The worst direction: one state holds most of P, and the prior pulls it down.
    distribution, rng = np.append(0.9, np.full(15, 0.1 / 15)), np.random.default_rng(0)
    gammas = rng.gamma(rng.multinomial(2829, distribution, 20_000) + 1)
    drawn = Estimate.mean_of(gammas[:, 0] / gammas.sum(axis=1) >= 0.9)
    probability, _ = anti_concentration._worst_direction(16, "lecture")
    assert probability == pytest.approx(drawn.value, abs=4 * drawn.error)

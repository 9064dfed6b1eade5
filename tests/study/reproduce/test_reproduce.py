import json

import numpy as np
import pytest
from scipy import stats

from sortes.study.reproduce import anti_concentration, bandit_proof
from sortes.study.reproduce.findings import Estimate, at_least, at_most, exponent, near
from sortes.study.reproduce.registry import FIGURES, reproduce


@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_draws_and_measures(name, cli, tmp_path):
    done = cli("reproduce", name, "--quick", "--json", "--out", tmp_path / "new", "--workers", 1)
    assert done.code == 0, done.err
    (report,) = json.loads(done.out)["figures"]
    assert report["findings"]
    assert all(np.isfinite(f["measured"]) and f["agrees"] is None for f in report["findings"])
    assert (tmp_path / "new" / f"{name}.png").stat().st_size > 10_000


def test_a_mismatch_is_reported_beside_what_agrees(tmp_path):
    (report,) = reproduce(["osband"], tmp_path, workers=1)
    episodic, continuing, ucrl2 = report.findings
    assert (episodic.agrees, continuing.agrees, ucrl2.agrees) == (True, True, False)
    assert "DIFFERS" in str(report)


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


def test_the_chance_of_optimism_against_dirichlet_draws():
    # The worst direction: one state holds most of P, and the prior pulls it down.
    law, rng = np.append(0.9, np.full(15, 0.1 / 15)), np.random.default_rng(0)
    gammas = rng.gamma(rng.multinomial(2829, law, 20_000) + 1)
    drawn = Estimate.mean_of(gammas[:, 0] / gammas.sum(axis=1) >= 0.9)
    chance, _ = anti_concentration._worst_direction(16, "lecture")
    assert chance == pytest.approx(drawn.value, abs=4 * drawn.error)

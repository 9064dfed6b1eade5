"""Files that a release wrote still open, whole. Never write a release's folder again.

Each folder holds that release's files, and in reports.json what it reported of them.
"""

import json
import shutil
from pathlib import Path

import pytest

import sortes
from sortes.agents.registry import AGENTS

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/reports.json"))
SAVED = [
    file
    for release in RELEASES
    for file in sorted(release.iterdir())
    if file.suffix in (".json", ".npz") and file.stem != "reports"
]
# These follow from the tuning of a default agent, or are wording, and may change.
FREE = {"split", "verdict", "notes"}
# These follow from the report's prior and its rule for a winner.
POSTERIOR = {"mean", "low", "high", "p_best", "expected_loss", "winner"}
# Where episodes end, these follow from the aim, which was the reward per step until 0.2.0.
AIM = {"gain", "action", "action_visits"}
# A contextual report comes from fitted models, which a release may fit a little differently.
FITTED = 0.05


def assert_same(found, expected, tolerance, free=FREE):
    if isinstance(expected, dict):
        for key in expected.keys() - free:
            assert_same(found[key], expected[key], tolerance, free)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, tolerance, free)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance, abs=tolerance)
    else:
        assert found == expected


def reported(release, name):
    return json.loads((release / "reports.json").read_text())[name]


def free_figures(opened):
    if isinstance(opened, sortes.Learner) and opened.to_dict()["pairs"][-1]["state"] is None:
        return FREE | AIM
    return FREE | POSTERIOR if isinstance(opened, sortes.Bandit) else FREE


@pytest.mark.parametrize("file", SAVED, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_saved_file_opens_and_can_be_saved_again(file, tmp_path):
    sortes.load(file).save(tmp_path / file.name)
    for path in (file, tmp_path / file.name):
        opened = sortes.load(path, seed=0)
        report = opened if file.suffix == ".npz" else opened.report()
        tolerance = FITTED if isinstance(opened, sortes.ContextualBandit) else 1e-6
        expected = reported(file.parent, file.name)
        assert_same(report.to_dict(), expected, tolerance, free_figures(opened))
        if file.suffix == ".json":
            written = json.loads(file.read_text())
            assert_same(opened.to_dict(), written, 1e-12, {"version", "agent", "learned"})


@pytest.mark.parametrize("file", [f for r in RELEASES for f in r.glob("agents.txt")])
def test_each_agent_is_known_by_the_spec_that_its_files_hold(file):
    for spec in file.read_text().split():
        assert AGENTS.resolve(spec).name == spec.partition(":")[0]


@pytest.mark.parametrize("file", [f for r in RELEASES for f in r.glob("study.toml")])
def test_a_study_file_gives_what_it_gave(file, cli):
    expected = json.loads(file.with_suffix(".toml.out").read_text())
    assert_same(json.loads(cli("run", file, "--json").out), expected, 1e-9)


@pytest.mark.parametrize("folder", [f for r in RELEASES for f in r.glob("finished_runs")])
def test_finished_runs_are_never_taken_for_those_of_other_code(folder, tmp_path):
    kept = shutil.copytree(folder, tmp_path / "runs")
    study = "bernoulli:means=0.6,0.4", "beta-thompson"
    resumed = sortes.simulate(*study, steps=200, runs=4, seed=0, workers=1, resume=kept)
    assert (resumed.regret == sortes.simulate(*study, steps=200, runs=4, seed=0).regret).all()
    assert all((kept / file.name).read_bytes() == file.read_bytes() for file in folder.iterdir())

"""Files that a release wrote still open, whole. Never write a release's folder again.

Each folder holds that release's files, and in reports.json what it reported of them.
"""

import json
from pathlib import Path

import pytest

import sortes

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/reports.json"))
SAVED = [
    file
    for release in RELEASES
    for file in sorted(release.iterdir())
    if file.suffix in (".json", ".npz") and file.stem != "reports"
]
# These follow from the tuning of a default agent, or are wording, and may change.
FREE = {"split", "verdict", "notes"}
# A contextual report comes from fitted models, which a release may fit a little differently.
FITTED = 0.05


def assert_same(found, expected, tolerance):
    if isinstance(expected, dict):
        for key in expected.keys() - FREE:
            assert_same(found[key], expected[key], tolerance)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair, tolerance)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance, abs=tolerance)
    else:
        assert found == expected


def reported(release, name):
    return json.loads((release / "reports.json").read_text())[name]


@pytest.mark.parametrize("file", SAVED, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_saved_file_opens_and_can_be_saved_again(file, tmp_path):
    sortes.load(file).save(tmp_path / file.name)
    for path in (file, tmp_path / file.name):
        opened = sortes.load(path, seed=0)
        report = opened if file.suffix == ".npz" else opened.report()
        tolerance = FITTED if isinstance(opened, sortes.ContextualBandit) else 1e-6
        assert_same(report.to_dict(), reported(file.parent, file.name), tolerance)

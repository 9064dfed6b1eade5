"""The exported log, the `sortes experiment` command, and the example that uses them."""

import csv
import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import sortes


def rows_of(experiment):
    return list(csv.DictReader("".join(experiment.csv()).splitlines()))


def test_each_decision_has_its_status(create, location, clock):
    e = create(location, window=100)
    late, _ = e.decide(["A"]), e.decide(["A"])
    clock.now += 101
    e.reward(late.id, 0)
    made = e.decide_many([{"eligible": ["B"]}] * 6)
    clock.now += 1
    e.reward_many({d.id: 1 for d in made[1:]})
    e.add_arm("C")
    e.decide()
    rows = rows_of(e)
    assert [(row["status"], row["reward"]) for row in rows] == [
        ("late", "0"),
        ("expired", "0"),
        ("presumed", "0"),
        *[("rewarded", "1")] * 5,
        ("waiting", ""),
    ]
    assert (rows[0]["id"], rows[0]["time"]) == (late.id, "2027-01-15T08:00:00.000000Z")
    assert (rows[0]["eligible"], rows[-1]["eligible"]) == ('["A"]', "")


def test_an_export_under_way_ignores_later_writes(create):
    e = create()
    decision, chunks = e.decide(), e.csv()
    e.reward(decision.id, 1)
    e.decide()
    assert [row["status"] for row in csv.DictReader("".join(chunks).splitlines())] == ["waiting"]


def test_analyze_reads_it_as_it_is_and_a_spreadsheet_runs_nothing(create, tmp_path, clock):
    arms = ["=1+1", 'say "hi", é', "007"]
    e = create(arms=arms)
    made = e.decide_many([{"unit": f"@{i}"} for i in range(90)])
    clock.now += 1
    e.reward_many({d.id: 1 for d in made[2::3]})
    e.decide_many(10)
    e.export(tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    assert not any(cell.startswith(tuple("=+-@")) for row in rows_of(e) for cell in row.values())
    ours, theirs = e.report(), sortes.analyze(tmp_path / "log.csv")
    assert sum(row.trials for row in ours.arms) == 90
    for arm in arms:
        assert theirs[arm][1:7] == pytest.approx(ours[arm][1:7], rel=1e-4)


def assert_same_verdict(experiment, path):
    experiment.export(path)
    ours, theirs = experiment.report(), sortes.analyze(path)
    assert (theirs.winner, theirs.control) == (ours.winner, ours.control)
    assert ours.extra["ended"] or theirs.verdict == ours.verdict
    assert len(theirs.arms) == len(ours.arms)
    for row in ours.arms:
        same = theirs[row.arm]
        assert [*same[1:7], *same[9:]] == pytest.approx(
            [*row[1:7], *row[9:]], rel=1e-3, abs=1e-6, nan_ok=True
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"control": "C"},
        {"rewards": "unit", "half_life": 500, "minimize": True},
        {"rewards": "real", "counts": {"A": (200, 0.1, 0.3), "B": (100, 0.1, 0.3)}},
    ],
    ids=str,
)
def test_analyze_gives_the_experiments_own_verdict_through_its_life(
    create, tmp_path, clock, settings
):
    e, rng = create(arms=list("ABC"), window=60, **settings), np.random.default_rng(0)
    rates, unsent = {"A": 0.1, "B": 0.16, "C": 0.12, "D": 0.1}, []
    for change in (
        lambda: None,
        lambda: e.pause_arm("A"),
        lambda: e.add_arm("D"),
        lambda: e.remove_arm("A"),
        lambda: e.end("C"),
        lambda: None,
    ):
        for _ in range(4):
            e.reward_many(unsent)
            unsent = {d.id: 1 for d in e.decide_many(150) if rng.random() < rates[d.arm]}
            clock.now += 20
        change()
        assert_same_verdict(e, tmp_path / "log.csv")
    assert "after the end: 600" in str(sortes.evaluate(tmp_path / "log.csv", "always:B"))


def test_an_export_with_its_header_respelled_gives_the_same_report(create, tmp_path, clock):
    e, path = create(control="B", counts={"A": (100, 10)}, window=60), tmp_path / "log.csv"
    for _ in range(5):
        e.reward_many({d.id: 1 for d in e.decide_many(40)[:5]})
        clock.now += 20
    e.export(path)
    expected = sortes.analyze(path).to_dict()
    header, _, rows = path.read_text(encoding="utf-8-sig").partition("\n")
    path.write_text(f"{header.upper().replace('_', ' ')}\n{rows}", encoding="utf-8")
    assert sortes.analyze(path).to_dict() == expected


def test_a_part_of_an_export_keeps_the_control_but_not_the_past(create, tmp_path):
    e = create(control="B", counts={"A": (1000, 100)})
    e.reward_many({d.id: 0 for d in e.decide_many([{"unit": unit} for unit in range(20)])})
    e.export(tmp_path / "log.csv")
    report = sortes.analyze(tmp_path / "log.csv", where={"unit": list(range(5, 20))})
    assert (report.control, sum(row.trials for row in report.arms)) == ("B", 15)
    assert [row.arm for row in sortes.analyze(tmp_path / "log.csv", where={"arm": "A"}).arms] == [
        "A"
    ]
    text = (tmp_path / "log.csv").read_text(encoding="utf-8")
    (tmp_path / "log.csv").write_text(text.replace("binary", "other"), encoding="utf-8")
    with pytest.raises(sortes.InputError, match="'settings' is damaged"):
        sortes.analyze(tmp_path / "log.csv")


def test_any_number_of_sets_of_eligible_arms_count(create, tmp_path, clock):
    """The best arm joins once the strata are used up, and is only for those who seldom buy."""
    names, rng = [f"arm {i}" for i in range(11)], np.random.default_rng(0)
    e = create(arms=names, goal="decide")
    for batch in range(6):
        if batch == 1:
            e.add_arm("best")
        members = rng.random(1000) < 0.5
        asked = [
            {"eligible": [*rng.choice(names, 5, False), *["best"] * (batch > 0 and not member)]}
            for member in members
        ]
        rates = np.where(members, 0.8, 0.1)
        made = zip(e.decide_many(asked), rates, strict=True)
        sent = {d.id: rng.random() < rate * (6 if d.arm == "best" else 1) for d, rate in made}
        e.reward_many(sent)
    e.add_reward(id=max(sent, key=sent.get), value=-1)
    report = e.report()
    assert report.winner == "best"
    assert report["best"].lift_low < 5 < report["best"].lift_high
    e.export(tmp_path / "log.csv")
    assert sortes.analyze(tmp_path / "log.csv").verdict == report.verdict


def test_the_commands(cli, tmp_path):
    store, counts = tmp_path / "shop.db", tmp_path / "past.csv"
    counts.write_text("Variant;Visitors;Clicks\nA;100;10\nB;100;20\n")
    for arguments in (
        ["create", store, "banner", "--counts", counts, "--window", "30m"],
        ["create", store, "button", "--arms", "red, green"],
        ["add-arm", store, "banner", "C"],
        ["pause-arm", store, "banner", "B"],
        ["pause-arm", store, "banner", "A"],
        ["resume-arm", store, "banner", "B"],
        ["remove-arm", store, "banner", "C"],
    ):
        assert cli("experiment", *arguments).code == 0
    assert cli("experiment", "list", store).out.split() == ["banner", "button"]
    report = json.loads(cli("experiment", "show", store, "banner", "--json").out)
    assert [(a["arm"], a["trials"], a["split"]) for a in report["arms"]] == [
        ("A", 100, 0),
        ("B", 100, 1),
    ]
    assert "Paused: A" in cli("experiment", "show", store, "banner").out
    with sortes.Experiment.open(store, "button") as e:
        decision = e.decide(["green"])
    assert decision.id in cli("experiment", "export", store, "button", "-").out
    counts.write_text("Variant;Visitors;Clicks\nA;100;10\nB;100;\n")
    done = cli("experiment", "create", store, "new", "--counts", counts)
    assert ("line 3" in done.err, "--blank" in done.err) == (True, False)
    for arguments, cause in (
        (["show", tmp_path / "shpo.db", "banner"], "no such file"),
        (["show", store, "baner"], "did you mean"),
        (["create", store, "new"], "name the arms"),
        (["create", store, "banner", "A", "B"], "already"),
        (["add-arm", store, "banner", "A "], "space"),
        (["export", store, "banner", store], "the database itself"),
        (["export", store, "banner", f"{store}-wal"], "the database itself"),
        (["export", store, "banner", tmp_path / "log.xlsx"], "log.csv"),
    ):
        done = cli("experiment", *arguments)
        assert (done.code, done.err.count("\n")) == (2, 1)
        assert cause in done.err


def test_the_example_finds_the_best_arm_and_the_value_of_another():
    found = runpy.run_path(Path(__file__).parents[2] / "examples" / "live_experiment.py")
    assert max(found["report"].arms, key=lambda row: row.p_best).arm == "video"
    estimate = found["evaluation"].to_dict()["estimates"]["snips"]
    reach = estimate["high"] - estimate["low"]
    assert estimate["value"] == pytest.approx(found["RATES"]["coupon"], abs=reach)
    assert reach < 0.1

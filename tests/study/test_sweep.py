import dataclasses
import json
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import sortes
from sortes import InputError

SIZES = 300, 12


@pytest.fixture(scope="module")
def study():
    agents = ["beta-thompson:alpha={1,4}", "ucb1"]
    return sortes.sweep("random-bernoulli:arms={2,4,16}", agents, *SIZES)


def test_each_cell_is_the_study_that_simulate_runs(study):
    assert list(study) == [f"random-bernoulli:arms={arms}" for arms in (2, 4, 16)]
    for problem, comparison in study.items():
        for agent, result in comparison.items():
            assert np.array_equal(result.regret, sortes.simulate(problem, agent, *SIZES).regret)


def test_the_frame_has_a_column_for_each_setting_that_varies(study):
    frame = study.to_frame()
    assert frame.columns == [
        *("problem", "agent", "run", "step", "regret", "realized_regret", "arms", "alpha")
    ]
    cell = frame.filter(arms=4, alpha=4, run=7)
    result = study["random-bernoulli:arms=4"]["beta-thompson:alpha=4"]
    assert cell["regret"].to_list() == result.regret[7].tolist()
    assert cell["step"].to_list() == result.times.tolist()
    assert frame.filter(pl.col("alpha").is_null())["agent"].unique().to_list() == ["ucb1"]
    assert (
        study.summary().to_frame().filter(arms=4, alpha=4)["mean"].item()
        == result.regret[:, -1].mean()
    )


def test_a_setting_of_both_a_problem_and_an_agent_gets_two_columns():
    study = sortes.sweep("random-gaussian:sd={1,2}", "gaussian-thompson:sd={1,3}", 5, 1)
    assert study.to_frame().select("problem_sd", "agent_sd").unique().height == 4


def test_the_slope_is_that_of_least_squares(study, tmp_path):
    means = [comparison["ucb1"].regret[:, -1].mean() for comparison in study.values()]
    slope = np.polyfit(np.log([2, 4, 16]), np.log(means), 1)[0]
    assert study.slopes("arms").rows[-1].slope == pytest.approx(slope)
    (ax,) = study.plot(tmp_path / "sweep.pdf", against="arms", size=(5, 3)).axes
    assert ax.get_legend().get_texts()[-1].get_text().startswith(f"ucb1: slope {slope:.2f} ± ")
    assert ax.containers[-1].lines[0].get_ydata().tolist() == means
    assert b"/MediaBox [ 0 0 360 216 ]" in (tmp_path / "sweep.pdf").read_bytes()
    assert [len(study.plot(against=against).axes) for against in (None, "alpha")] == [3, 3]
    with pytest.raises(InputError, match="choose from arms, alpha"):
        study.plot(against="states")


def test_a_saved_sweep_opens_whole(study, tmp_path):
    study.save(tmp_path / "sweep.npz")
    loaded = sortes.load(tmp_path / "sweep.npz")
    assert loaded.to_frame().equals(study.to_frame()) and loaded.to_dict() == study.to_dict()
    study.save(tmp_path / "sweep.csv")
    assert pl.read_csv(tmp_path / "sweep.csv").equals(study.to_frame())


def test_the_papers_table_sets_in_bold_whoever_is_not_worse(study):
    summary = study.summary()
    rows = [line for line in summary.to_latex().splitlines() if line.startswith("random")]
    for line, problem in zip(rows, summary.problems.values(), strict=True):
        bold = [cell.startswith(r"\textbf") for cell in line.split(" & ")[1:]]
        assert bold == [row.verdict != "worse" for row in problem.rows]
    assert summary.to_markdown().count("**") == 2 * summary.to_latex().count(r"\textbf")


def test_the_command_and_a_study_file_run_the_same_sweep(study, cli, tmp_path):
    (tmp_path / "sweep.toml").write_text(
        'problems = [{ name = "random-bernoulli", arms = [2, 4, 16] }]\nsteps = 300\nruns = 12\n'
        'agents = ["beta-thompson:alpha={1,4}", "ucb1"]\nagainst = "arms"\n'
        'save = "table.tex"\nplot = "sweep.svg"\nsize = [5, 3]\n'
    )
    flags = "--agent", "beta-thompson:alpha={1,4}", "--agent", "ucb1", "--steps", 300, "--runs", 12
    typed = cli("sweep", "random-bernoulli:arms={2,4}", "random-bernoulli:arms=16", *flags)
    assert typed.out.strip() == str(study)
    from_file = cli("sweep", tmp_path / "sweep.toml", "--json")
    assert json.loads(from_file.out) == study.to_dict() | study.slopes("arms").to_dict()
    assert (tmp_path / "table.tex").read_text() == study.summary().to_latex()
    assert 'width="360pt"' in (tmp_path / "sweep.svg").read_text()
    assert "sortes sweep" in cli("run", tmp_path / "sweep.toml").err
    assert "did you mean 'arms'" in cli("sweep", tmp_path / "sweep.toml", "--against", "arm").err


@pytest.mark.parametrize(
    ("problems", "message"),
    [
        ("garnet:seed={1..999999}", "must rise"),
        ("garnet:seed={1..999}:states={1..999}", "at most 10,000"),
        ("random-bernoulli:arms={2,2}", "listed twice"),
        ("random-bernoulli:arms={2,}", "arms must be"),
        (["random-bernoulli", "riverswim"], "not continuing MDP ones"),
        ([], "at least one problem"),
    ],
)
def test_impossible_sweeps_are_refused(problems, message):
    with pytest.raises(InputError, match=message):
        sortes.sweep(problems, "ucb1", 5, 1)


def test_the_example_goes_from_a_new_agent_to_a_figure_and_a_table(tmp_path, monkeypatch):
    example = Path(__file__).parents[2] / "examples" / "psrl_paper.py"
    assert len(example.read_text().splitlines()) < 60
    monkeypatch.chdir(tmp_path)
    study = runpy.run_path(str(example), run_name="__main__")["study"]
    assert Path("regret.pdf").read_bytes().startswith(b"%PDF")
    assert Path("regret.tex").read_text().count(r"$\pm$") == len(study.results()) == 16
    for comparison in study.values():
        verdicts = {row.agent: row.verdict for row in comparison.summary().rows}
        assert verdicts["ucrl2"] == "worse"


def test_a_reward_among_regrets_is_called_a_reward(study):
    first, *others = study.values()
    rewarded = [dataclasses.replace(result, reward=result.regret) for result in first.results()]
    mixed = type(study)([*rewarded, *(result for each in others for result in each.results())])
    table = mixed.summary().to_markdown()
    assert table.startswith("Mean reward or regret") and table.count("(reward)") == 1

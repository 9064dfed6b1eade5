import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sortes
from sortes.cli.options.studies import default_agents

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = "--steps", "1e3", "--runs", "5", "--json"
COUNTS = "test,variant,visitors,conversions\n1,A,100,50\n1,B,200,80\n2,A,10,1\n2,B,10,9\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("counts.csv").write_text(COUNTS)


def means(done):
    assert done.code == 0, done.err
    return [agent["mean"] for agent in json.loads(done.out)["agents"]]


def expected(env, agent, **options):
    return [sortes.simulate(env, agent, 1000, 5, **options).regret[:, -1].mean()]


def test_the_command_prints_saves_and_plots_what_python_computes(cli):
    outputs = "--save", "a.npz", "--save", "a.csv", "--plot", "a.svg"
    done = cli("run", "bernoulli:means=0.5,0.4", "--agent", "ucb1", *outputs, *SMALL[:-1])
    result = sortes.load("a.npz")["ucb1"]
    assert [result.regret[:, -1].mean()] == expected(sortes.envs.Bernoulli([0.5, 0.4]), "ucb1")
    assert done.out.strip() == str(result.summary())
    assert "Lai-Robbins" in Path("a.svg").read_text()


def test_a_table_of_arms_is_a_bandit(cli):
    done = cli("run", "counts.csv", "--where", "test=1", "--agent", "ucb1", *SMALL)
    assert means(done) == expected("bernoulli:means=0.5,0.4", "ucb1")
    assert json.loads(done.out)["title"] == "counts.csv, test=1"


def test_a_model_runs_from_arrays_and_from_a_table(cli):
    transitions, rewards = np.array([[[1, 0], [0, 1.0]], [[1, 0], [0, 1]]]), np.eye(2) * [0.25, 1]
    np.savez("model.npz", transitions=transitions, rewards=rewards)
    rows = "0,0,0,1,0.25\n0,1,1,1,0\n1,0,0,1,0\n1,1,1,1,1\n"
    Path("model.csv").write_text(f"state,action,next_state,probability,reward\n{rows}")
    wanted = expected(sortes.MDP(transitions, rewards), "psrl")
    for path in ("model.npz", "model.csv"):
        assert means(cli("run", path, "--agent", "psrl", *SMALL)) == wanted


def test_a_gymnasium_environment_runs(cli):
    pytest.importorskip("gymnasium")
    assert means(cli("run", "gym:id=FrozenLake-v1", "--agent", "psrl", *SMALL))[0] > 0


def test_a_study_file_has_paths_of_its_own_and_yields_to_flags(cli):
    Path("paper").mkdir()
    shutil.copy(EXAMPLES / "my_agent.py", "paper/committing.py")
    Path("paper/study.toml").write_text(
        'problem = "../counts.csv"\nwhere = { test = 1 }\nseed = "3"\nruns = 99\nsave = "out.npz"\n'
        'agents = ["ucb1", { name = "committing.py", trials = 500 }]\n'
    )
    found = means(cli("run", "paper/study.toml", *SMALL))
    assert found == pytest.approx([*expected("bernoulli:means=0.5,0.4", "ucb1", seed=3), 50])
    assert list(sortes.load("paper/out.npz")) == ["ucb1", "explore-then-commit:trials=500"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("riverswin", "did you mean 'riverswim'"),
        ("riverswim --agent opsr", "did you mean 'opsrl'"),
        ("riverswim --where a=b", "--where does not apply to riverswim"),
        ("riverswim --steps 0.5", "steps must be a whole number"),
        ("riverswim --plot nowhere/a.png", "folder nowhere is missing"),
        ("riverswim --save a.txt", ".npz, .csv or .json"),
        ("gaussian:means=0,1 --agent beta-thompson", "needs rewards in [0, 1]"),
        ("bernoulli:means=0.5,1.5", "means[1]"),
        ("missing.csv", "no such file: missing.csv"),
        ("counts.csv", "--where"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, message):
    done = cli("run", *arguments.split())
    assert (done.code, done.out) == (2, "")
    assert message in done.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no problem"),
        ('problem = "riverswim"\nagent = "psrl"\nagents = ["ucrl2"]', "sets agents twice"),
        ("problem = riverswim", "line 1"),
        ('problem = "riverswim"\nstep = 5', "did you mean 'steps'"),
        ('problem = "riverswim"\nplot = 5', "plot must be text"),
        ('problem = "riverswim"\nruns = "many"', "runs must be"),
        ('problem = "riverswim"\nversion = 2', "upgrade Sortes"),
        ("problem = [1]", "must be a spec"),
    ],
)
def test_a_bad_study_file_is_refused(cli, text, message):
    Path("study.toml").write_text(text)
    done = cli("run", "study.toml")
    assert done.code == 2
    assert message in done.err


def test_list_names_everything(cli):
    listed = json.loads(cli("list", "--json").out)
    assert len(listed["agents"]) == len(sortes.agents.__all__)
    assert all(entry["summary"] for group in listed.values() for entry in group)
    printed = cli("list").out
    assert "riverswim" in printed
    assert printed.startswith("Agents for bandit problems\n  thompson ")
    assert "Agents for episodic MDP problems\n  opsrl " in printed


def test_help_imports_no_numerical_library():
    probe = "import sys, sortes.cli.main as m; m.build_app(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "False"


def test_a_table_of_arms_takes_the_options_that_its_messages_name(cli):
    Path("days.csv").write_text("date,week,arm,click,order\n1,1,A,1,0\n1,1,B,0,1\n2,1,B,1,0\n")
    rates = sortes.envs.Bernoulli([0, 0.5])
    done = cli("run", "days.csv", "--reward", "order", "--agent", "ucb1", *SMALL)
    assert means(done) == expected(rates, "ucb1")
    Path("study.toml").write_text('problem = "counts.csv"\npool = true\nwhere = {test = [1, 2]}')
    rates = sortes.envs.Bernoulli([51 / 110, 89 / 210])
    assert means(cli("run", "study.toml", "--agent", "ucb1", *SMALL)) == expected(rates, "ucb1")


def test_a_large_model_gets_no_dense_agent_by_default():
    assert "psrl" in default_agents([sortes.envs.RiverSwim(25).problem(1)])
    assert "psrl" not in default_agents([sortes.envs.Grid(size=21).problem(1)])


@pytest.mark.parametrize("line", ['realized = "maybe"', 'steps = "many"', 'plot = "a\\u0000.png"'])
def test_a_study_with_a_bad_value_is_refused(cli, line):
    Path("study.toml").write_text(f'problem = "riverswim"\n{line}')
    done = cli("run", "study.toml")
    assert (done.code, line.split()[0] in done.err) == (2, True)

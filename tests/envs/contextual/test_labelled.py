import numpy as np
import pandas as pd
import pytest

import sortes
from sortes import InputError, envs
from sortes.numerics.random.rng import Rng

CSV = "size,colour,kind\n1.5,red,cat\n,blue,dog\n4.5,red,007\n3,blue,dog\n"


def test_a_file_and_a_frame_give_numbers_gaps_and_categories(tmp_path):
    (tmp_path / "pets.csv").write_text(CSV)
    frame = pd.read_csv(tmp_path / "pets.csv")
    for table in (tmp_path / "pets.csv", frame):
        env = envs.Labelled(table, label="kind")
        assert [env.arms[answer] for answer in env.answers] == ["cat", "dog", "007", "dog"]
        expected = [[1.5, 0, 1, 0], [3, 1, 0, 1], [4.5, 0, 1, 0], [3, 0, 0, 1]]
        assert env.features.tolist() == expected


def test_each_pass_shows_every_row_once_in_a_new_order():
    env, rng = (
        envs.Labelled(np.arange(20)[:, None], np.arange(20) % 3).start(40),
        Rng.from_seed(0),
    )
    env.reset(rng)
    shown = []
    for _ in range(40):
        shown.append(int(env.next_context(rng)[0, 0]))
        assert [env.mean(arm) for arm in range(3)] == np.eye(3)[shown[-1] % 3].tolist()
    assert sorted(shown[:20]) == sorted(shown[20:]) == list(range(20))
    assert shown[:20] != shown[20:]


def test_a_table_runs_from_the_command_line(cli, tmp_path):
    (tmp_path / "pets.csv").write_text(CSV)
    options = "--agent", "linear-thompson", "--steps", 200, "--runs", 2
    done = cli("run", tmp_path / "pets.csv", "--label", "kind", *options)
    assert done.code == 0 and "linear-thompson" in done.out


def test_regret_counts_the_mistakes():
    features = np.random.default_rng(0).normal(size=(500, 2))
    env = envs.Labelled(features, np.where(features[:, 0] > 0, "yes", "no"))
    result = sortes.simulate(env, "linear-thompson", steps=500, runs=4, workers=1)
    assert np.array_equal(result.regret, result.realized_regret)
    assert np.all(result.regret[:, -1] < 60)


@pytest.mark.parametrize(
    ("table", "label", "message"),
    [
        (np.zeros((3, 2)), [1, 1, 1], "from 2 to"),
        (np.zeros((3, 2)), [1, 2], "one label for each"),
        (np.zeros((2, 2)), [1, np.nan], "row 1 has no label"),
        ([[0, np.nan], [0, 1]], [1, 2], r"table\[0, 1\]"),
        ({"x": [*map(str, range(19)), "#REF!"], "kind": ["a", "b"] * 10}, "kind", "not '#REF!'"),
        ({"kind": ["a", "b"]}, "kind", "no column besides"),
        ({"x": [1, 2], "kind": ["a", "b"]}, "kinds", "did you mean 'kind'"),
    ],
)
def test_bad_tables_are_refused(table, label, message):
    with pytest.raises(InputError, match=message):
        envs.Labelled(table, label)

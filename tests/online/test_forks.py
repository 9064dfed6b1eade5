import multiprocessing
import os

import pytest

import sortes


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(("seed", "different"), [(None, 3), (1, 1)])
def test_forked_workers_draw_alike_only_with_a_seed(seed, different):
    bandit, fork = sortes.Bandit(2, seed=seed), multiprocessing.get_context("fork")
    bandit.choose_many(1)
    answers = fork.SimpleQueue()
    for _ in range(2):
        worker = fork.Process(target=lambda: answers.put(bandit.choose_many(64)), daemon=True)
        worker.start()
        worker.join(120)
        assert worker.exitcode == 0
    runs = answers.get(), answers.get(), bandit.choose_many(64)
    assert len(set(map(tuple, runs))) == different

import multiprocessing
import os
import threading
import time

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


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    ("create", "context"), [(sortes.Bandit, ()), (sortes.ContextualBandit, ([1.0],))]
)
def test_a_fork_while_another_thread_is_inside_leaves_a_child_that_works(create, context):
    bandit, inside = create(2), threading.Event()
    bandit.choose(*context, [0])

    def slowly():
        inside.set()
        time.sleep(0.3)
        yield 0

    thread = threading.Thread(target=bandit.choose, args=(*context, slowly()))
    thread.start()
    inside.wait()
    child = multiprocessing.get_context("fork").Process(
        target=bandit.choose, args=(*context, [0]), daemon=True
    )
    child.start()
    child.join(60)
    thread.join()
    assert child.exitcode == 0

"""Wherever runs are played, and whatever dies, the result is the local one."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import sortes
from sortes.study.engine import resume

STUDY = "bernoulli:means=0.5,0.4,0.3", "beta-thompson", 20_000, 64
MY_AGENT = str(Path(__file__).parents[3] / "examples" / "my_agent.py")


@pytest.fixture(scope="module")
def local():
    return sortes.simulate(*STUDY)


def same(a, b):
    names = "regret", "realized_regret", "visits", "totals", "means"
    return all(np.array_equal(getattr(a, name), getattr(b, name)) for name in names)


def after_chunks(monkeypatch, count, action):
    """Do something once, in the middle of a study that keeps its finished runs."""
    keep, calls = resume.FinishedRuns.keep, []

    def keep_then_act(self, chunk, out):
        keep(self, chunk, out)
        calls.append(chunk)
        if len(calls) == count:
            action()

    monkeypatch.setattr(resume.FinishedRuns, "keep", keep_then_act)
    return calls


def test_a_thread_pool(local):
    with ThreadPoolExecutor(2) as pool:
        assert same(sortes.simulate(*STUDY, executor=pool), local)


def test_a_process_pool_that_loses_its_worker(local, monkeypatch, tmp_path, caplog):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        worker = pool.submit(os.getpid).result()
        after_chunks(monkeypatch, 1, lambda: os.kill(worker, signal.SIGKILL))
        assert same(sortes.simulate(*STUDY, executor=pool, resume=tmp_path), local)
    assert "lost a worker" in caplog.text


def test_a_dask_cluster_that_loses_a_worker(local, monkeypatch, tmp_path, cli):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        worker = min(client.run(os.getpid).values())
        after_chunks(monkeypatch, 2, lambda: os.kill(worker, signal.SIGKILL))
        assert same(sortes.simulate(*STUDY, executor=client, resume=tmp_path / "runs"), local)

        command = "run", STUDY[0], "--agent", MY_AGENT, "--runs", 3, "--json"
        remote = cli(*command, "--scheduler", cluster.scheduler_address)
        assert (remote.code, remote.out) == (0, cli(*command).out)


def test_a_dask_scheduler_that_closes(local, monkeypatch, tmp_path, cli, caplog):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        kept = after_chunks(monkeypatch, 2, cluster.close)
        done = cli(
            *("run", STUDY[0], "--agent", STUDY[1], "--steps", STUDY[2], "--runs", STUDY[3]),
            *("--scheduler", cluster.scheduler_address, "--resume", tmp_path / "runs"),
            *("--save", tmp_path / "study.npz"),
        )
    assert (done.code, len(done.err.splitlines())) == (0, 1)
    assert "finished runs are kept" in done.err
    assert sorted(run for chunk in kept for run in chunk) == list(range(64))
    assert same(sortes.load(tmp_path / "study.npz")[STUDY[1]], local)


def test_a_sweep_shares_an_executor_and_its_finished_runs(local, monkeypatch, tmp_path):
    study = [STUDY[0], "bernoulli:means=0.1,0.2"], "beta-thompson:alpha={1,2}", *STUDY[2:]
    with ThreadPoolExecutor(2) as pool:
        first = sortes.sweep(*study, executor=pool, resume=tmp_path)
    kept = after_chunks(monkeypatch, 0, None)
    again = sortes.sweep(*study, resume=tmp_path)
    assert not kept
    assert same(first.results()[0], local) and all(map(same, first.results(), again.results()))


def test_an_interrupted_study_plays_only_what_is_missing(local, monkeypatch, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    kept = after_chunks(monkeypatch, 5, interrupt)
    with pytest.raises(KeyboardInterrupt):
        sortes.simulate(*STUDY, resume=tmp_path, workers=2)
    assert same(sortes.simulate(*STUDY, resume=tmp_path, workers=3), local)
    assert sorted(run for chunk in kept for run in chunk) == list(range(64))

    next(tmp_path.iterdir()).write_bytes(b"PK")
    assert same(sortes.simulate(*STUDY, resume=tmp_path), local)
    assert np.array_equal(sortes.simulate(*STUDY[:3], 5, resume=tmp_path).regret, local.regret[:5])


def test_finished_runs_of_another_study_are_not_reused(tmp_path):
    sortes.simulate(*STUDY, resume=tmp_path)
    for other in (
        (*STUDY, 1),
        ("bernoulli:means=0.5,0.4,0.2", *STUDY[1:]),
        (STUDY[0], "beta-thompson:alpha=2", *STUDY[2:]),
    ):
        assert same(sortes.simulate(*other, resume=tmp_path), sortes.simulate(*other))

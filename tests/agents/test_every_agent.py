"""Every agent that the package exports, on a small problem of each kind that it plays."""

import numpy as np
import pytest

import sortes
from sortes.agents.registry import AGENTS
from sortes.study.check_agent import SMOKE_PROBLEMS

PAIRINGS = [(name, kind) for name, agent in AGENTS.classes().items() for kind in agent.kinds]
RUNS = 40
NOT_FOR_REGRET = {"uniform", "top-two-thompson"}


@pytest.mark.parametrize(("name", "kind"), PAIRINGS)
def test_interface_seeding_and_learning(name, kind):
    sortes.check_agent(name, SMOKE_PROBLEMS[kind])

    def regrets(steps, seed, workers=1):
        marks = [max(steps // 1000, 3), steps // 2]
        result = sortes.simulate(
            SMOKE_PROBLEMS[kind], name, steps, RUNS, seed, workers=workers, checkpoints=marks
        )
        return result.regret, result.times, result.realized_regret

    assert np.array_equal(regrets(500, 1)[2], regrets(500, 1, workers=2)[2])
    assert not np.array_equal(regrets(500, 1)[2], regrets(500, 2)[2])

    if name in NOT_FOR_REGRET:
        return
    # Agents that follow a proof's constants need long runs; the others are spared them.
    for steps in (1500, 20_000, 600_000, 6_000_000):
        regret, times, _ = regrets(steps, 3)
        early = regret[:, 0] / times[0]
        late = (regret[:, 2] - regret[:, 1]) / (times[2] - times[1])
        saving = early / 2 - late
        if saving.mean() > 3 * saving.std(ddof=1) / np.sqrt(RUNS):
            return
    pytest.fail(f"regret a step went from {early.mean():.3g} to only {late.mean():.3g}")

"""What the simulator's loop adds to each step of a plain Python agent.

The agent does nothing, so the time is that of the loop, the environment and the regret together.
"""

import time
from dataclasses import dataclass

import sortes
from benchmarks import harness

STEPS = 200_000
PROBLEMS = ("bernoulli:means=0.5,0.4,0.3", "logistic", "riverswim", "grid:size=20")


class Idle:
    def act(self, *args):
        return 0

    def update(self, *args):
        pass


@dataclass(frozen=True)
class IdleAgent(sortes.Agent):
    kinds = ("bandit", "contextual bandit", "continuing MDP")

    def start(self, problem):
        return Idle()


def microseconds(problem):
    def cpu_time(steps):
        start = time.process_time()
        sortes.simulate(problem, IdleAgent(), steps, runs=1)
        return time.process_time() - start

    cpu_time(1)
    return 1e6 * min(cpu_time(STEPS) for _ in range(3)) / STEPS


def main(data):
    harness.show(["problem", "CPU µs per step"], ((f"`{p}`", microseconds(p)) for p in PROBLEMS))

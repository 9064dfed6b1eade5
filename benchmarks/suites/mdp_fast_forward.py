"""Fast-forward against stepping in MDPs, and the time of psrl as the states grow.

Times are CPU seconds for one run, on one core. Stepping is timed up to 2e7 steps. Beyond that it
is extended at the rate of steps 2e6 to 2e7.
"""

import time

import sortes
from benchmarks.harness import show
from sortes import envs
from sortes.envs.registry import ENVIRONMENTS

AGENTS = "psrl", "opsrl", "opsrl:preset=lecture", "opsrl:preset=paper", "ucrl2", "ucrl3", "scal"
PROBLEMS = {
    "riverswim": AGENTS,
    "garnet:states=6:noise=bernoulli": AGENTS,
    "grid:size=10:rooms=1": ("psrl", "opsrl", "ucrl2", "ucrl3", "scal"),
}
# Here a skip is expensive, and it must not make a run slower.
HARD = "jump-riverswim:states=60", "jump-riverswim:states=200", "garnet:states=500:actions=2"
SHORT, LONG = 2 * 10**6, 2 * 10**7
ENOUGH_SECONDS = 0.6
SIZED = {
    "garnet": lambda states: envs.Garnet(states, successors=5),
    "riverswim": envs.RiverSwim,
    "grid": lambda states: envs.Grid(round(states**0.5), rooms=1),
}


def seconds(env, agent, steps, runs=1, **options):
    """The least of up to five timings."""
    times = []
    while len(times) < 5 and sum(times) < ENOUGH_SECONDS:
        start = time.process_time()
        sortes.simulate(env, agent, steps, runs, workers=1, **options)
        times.append(time.process_time() - start)
    return min(times) / runs


def compile_all():
    for agent in (*AGENTS, "tsde"):
        for steps in 10, SHORT:
            sortes.simulate("riverswim", agent, steps, 1)
    for agent in "psrl", "tsde":
        sortes.simulate(SIZED["garnet"](250), agent, 10, 1)


def speedups():
    for spec, agents in PROBLEMS.items():
        env, runs = ENVIRONMENTS.resolve(spec), 5 if agents is AGENTS else 1
        env.start(1)
        for agent in agents:
            short, long = (seconds(env, agent, n, fast_forward=False) for n in (SHORT, LONG))
            per_step, row = (long - short) / (LONG - SHORT), []
            for steps in SHORT, LONG, 10**9, 10**12:
                skipping = seconds(env, agent, steps, runs)
                row.append((long + per_step * (steps - LONG)) / skipping)
            yield [spec, agent, 1e9 * per_step, skipping, *row]


def worst_cases():
    cases = [(spec, "ucrl2", None) for spec in HARD]
    for spec, agent, checkpoints in [
        *cases,
        ("riverswim", "tsde", None),
        ("riverswim", "psrl", 10**4),
    ]:
        env = ENVIRONMENTS.resolve(spec)
        times = [
            seconds(env, agent, LONG // 2, checkpoints=checkpoints, fast_forward=on)
            for on in (False, True) * 2
        ]
        stepping, skipping = min(times[::2]), min(times[1::2])
        yield [spec, agent, checkpoints or "default", stepping, skipping, stepping / skipping]


def growth():
    for agent in ("psrl", "tsde"):
        for name, make in SIZED.items():
            small, large = (seconds(make(states), agent, 10**4) for states in (250, 1000))
            yield [agent, name, small, large, large / small]


def main(data):
    compile_all()
    speeds = [f"times as fast at {steps}" for steps in ("2e6", "2e7", "1e9", "1e12")]
    show(["problem", "agent", "ns per step", "seconds for 1e12 steps", *speeds], speedups())
    show(
        ["1e7 steps of", "agent", "checkpoints", "stepping", "skipping", "times as fast"],
        worst_cases(),
    )
    show(["agent", "1e4 steps of", "250 states", "1,000 states", "ratio"], growth())

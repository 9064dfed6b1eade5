"""Studies and what goes with them."""

import inspect
from functools import partial

import numpy as np

import sortes
from benchmarks.cases.agents import SEED
from benchmarks.cases.case import Case, calls, command, series

ARMS, PAIR = "random-bernoulli:arms=7", ["beta-thompson", "ucb1"]


@series("runs", 10, 1000)
def studies(runs):
    options = {"steps": 1000, "runs": runs, "seed": SEED, "workers": 1}
    agents = " ".join(f"--agent {agent}" for agent in PAIR)
    yield command("run", f"{ARMS} {agents} --steps 1000 --runs {runs} --workers 1")
    study = sortes.compare(ARMS, PAIR, **options)
    result = study[PAIR[0]]
    table = {
        "simulate": lambda: sortes.simulate(ARMS, PAIR[0], **options),
        "compare": lambda: sortes.compare(ARMS, PAIR, **options),
        "Result.summary": result.summary,
        "Result.to_dict": result.to_dict,
        "Comparison.summary": study.summary,
        "Comparison.to_frame": study.to_frame,
        "Result.wrong_arm_probability": result.wrong_arm_probability,
        "simulate(delay=200)": lambda: sortes.simulate(ARMS, PAIR[0], delay=200, **options),
        "Comparison.plot": lambda: study.plot("regret.png"),
        "Comparison.save": lambda: study.save("study.npz"),
        "load(study)": lambda: sortes.load("study.npz"),
    }
    yield from calls("", table)


@series("problems", 2, 50)
def sweeps(count):
    problems, options = f"garnet:states=8:seed={{1..{count}}}", {"runs": 10, "workers": 1}
    agents = "q-learning:epsilon={0.01,0.1,0.3}"
    line = f"{problems} --agent {agents} --steps 1000 --runs 10 --workers 1"
    yield command("sweep", line.replace("{", "{{").replace("}", "}}"))
    study = sortes.sweep(problems, agents, 1000, **options)
    table = {
        "sweep": lambda: sortes.sweep(problems, agents, 1000, **options),
        "Sweep.to_frame": study.to_frame,
        "Sweep.summary": study.summary,
        "Sweep.summary().differences": study.summary().differences,
        "Sweep.summary().to_latex": study.summary().to_latex,
        "Sweep.slopes": lambda: study.slopes("epsilon"),
        "Sweep.plot(against=)": lambda: study.plot("scaling.png", against="seed"),
        "Sweep.save": lambda: study.save("sweep.npz"),
        "load(sweep)": lambda: sortes.load("sweep.npz"),
    }
    yield from calls("", table)


@series("steps", 10, 1000)
def stepped_from_python(steps):
    def rollout(**options):
        for _ in sortes.rollout("riverswim", "psrl", steps, **options):
            pass

    yield Case("`rollout`, a step", rollout, steps)
    yield Case("`rollout(copy=False)`, a step", lambda: rollout(copy=False), steps)
    work = partial(sortes.simulate, "gym:id=Blackjack-v1", "opsrl", steps, 1, workers=1)
    yield Case("`simulate` on Gymnasium without a table, a step", work, steps)


@series("steps", 1000, 100_000)
def traces(steps):
    yield Case("`trace`", lambda: sortes.trace("garnet:states=8", steps=steps, seed=SEED))


@series("values", 10, 10_000)
def helpers(count):
    """`Rng` and `argmax` are for compiled code; called from Python, as here, they are slow."""
    rng, times = sortes.Rng.from_seed(SEED), np.arange(2.0, count + 2)
    means = np.random.default_rng(SEED).uniform(0.1, 0.9, count)
    examples = {"arms": means, "gap": 0.1, "epsilon": 0.1}
    functions = [
        function
        for name, function in inspect.getmembers(sortes.bounds, inspect.isfunction)
        if function.__module__ == sortes.bounds.__name__ and not name.startswith("_")
    ]

    def bounds():
        for function in functions:
            settings = inspect.signature(function).parameters.values()
            values = [7 if s.annotation is int else examples.get(s.name, 7) for s in settings]
            function(*values)(times)

    yield Case("`bounds`, a curve", bounds, len(functions))
    yield Case("`argmax`, from Python", lambda: sortes.argmax(means, rng))
    yield Case("`Rng.normal` for each, from Python", lambda: [rng.normal() for _ in means])


@series()
def fixed_jobs(_):
    yield Case("`check_agent`", lambda: sortes.check_agent("ucb1"))
    yield command("list")
    yield command("warm", f"{ARMS} --agent ucb1")
    yield command("reproduce greedy-trap --quick", "--workers 1")

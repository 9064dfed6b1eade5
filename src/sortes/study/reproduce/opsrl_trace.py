"""The steps of the proof for optimistic posterior sampling, in runs on RiverSwim."""

from collections.abc import Iterator

import numpy as np

from sortes import bounds
from sortes.envs.mdp.riverswim import RiverSwim
from sortes.study.reproduce.context import FigureContext
from sortes.study.reproduce.findings import Estimate, Finding, at_least, at_most
from sortes.study.trace import trace


def opsrl_trace(context: FigureContext) -> Iterator[Finding]:
    """OPSRL's draws are optimistic, their diameter is under 2D, and epochs are few."""
    env, steps = RiverSwim(), context.steps(1e6)
    agent = "opsrl:preset=lecture:known_rewards=true"
    traces = [trace(env, agent, steps, context.seed + run) for run in range(context.runs(10))]
    context.set_usual_size(10, 6)
    first = traces[0]
    first.draw(context.figure)

    optimistic = Estimate.mean_of([np.mean(run.optimism <= 0) for run in traces])
    yield at_least("share of epochs that are optimistic", optimistic, 0.95, "slide, ρ = 0.05")
    optimism = Estimate.mean_of([run.optimism.sum() for run in traces])
    yield at_most("optimism term", optimism, 0, "slide")
    concentration = Estimate.mean_of([run.concentration.sum() for run in traces])
    limit = float(bounds.opsrl(first.diameter, env.states, env.mdp.actions)(steps))
    yield at_most("concentration term", concentration, limit, "DS√(AT)")
    small = Estimate.mean_of([np.mean(run.sampled_diameters <= 2 * run.diameter) for run in traces])
    yield at_least("share of epochs with a diameter under 2D", small, 0.95, "slide, ρ = 0.05")
    most = Estimate(max(run.epochs for run in traces))
    yield at_most("epochs, most in a run", most, first.epoch_bound, "SA log₂ T")

"""How often a Dirichlet draw is optimistic."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special, stats

from sortes.study.reproduce.context import FigureContext, mark_sizes
from sortes.study.reproduce.findings import Estimate, Finding, at_least, at_most

_STATES = (2, 4, 8, 16, 32, 64)
_ACTIONS, _STEPS, _RHO = 2, 10**6, 0.05


def anti_concentration(context: FigureContext) -> Iterator[Finding]:
    """A Dirichlet draw has P̃·h ≥ P·h with probability 1/S, so one of many nearly always does.

    The slide's 1/S is an order: the prior pulls the probability just under a half, so it falls
    short at S = 2. All the draws of a pair share its data, though. Unless the posterior is widened,
    as in the paper but not the slides, unlucky data makes them all fail far more often than ρ/SA.
    """
    single, several = context.panels(2)
    states = np.array(_STATES)
    allowance = _RHO / (states * _ACTIONS)
    for preset in ("lecture", "paper"):
        probability, failure = np.transpose([_worst_direction(size, preset) for size in _STATES])
        single.loglog(states, probability, "o-", label=f"preset={preset}")
        several.loglog(states, failure, "o-", label=f"preset={preset}")
        least, most = Estimate(float(min(probability * states))), Estimate(max(failure / allowance))
        yield at_least(f"{preset}: S · P(a draw is optimistic), least", least, 1, "slide")
        yield at_most(f"{preset}: P(no draw is) / (ρ/SA), largest", most, 1, "slide")
    single.loglog(states, 1 / states, "k--", linewidth=1, label="1/S")
    several.loglog(states, allowance, "k--", linewidth=1, label="ρ/SA")
    single.set(ylabel="P(one draw is optimistic)", ylim=(0.01, 1))
    several.set(ylabel="P(none of ψ draws is optimistic)", ylim=(1e-8, 1))
    for axes in (single, several):
        mark_sizes(axes, "states", _STATES)
        axes.legend()


def _worst_direction(states: int, preset: str) -> tuple[float, float]:
    """Both probabilities, over data and draws, for a pair with just the visits for a Dirichlet.

    h is 1 on some states and 0 on the rest, so P̃·h is a Beta and the sums are exact. The worst is
    taken over how many states those are, and how much of P they hold.
    """
    boost = math.log(_STEPS / _RHO) if preset == "paper" else 1.0
    extra = 12 * boost * states**4 if preset == "paper" else 0
    visits = math.ceil(math.sqrt(_STEPS * states / _ACTIONS) + extra)
    draws = math.ceil(states * math.log(states * _ACTIONS / _RHO))
    good = np.array([1, states // 2, states - 1])[:, None, None]
    mass = np.array([0.1, 0.5, 0.9])[:, None]
    # Equally likely values of the number of visits that led to a good state.
    hits = stats.binom.ppf((np.arange(2000) + 0.5) / 2000, visits, mass)
    shapes = hits / boost + good, (visits - hits) / boost + states - good
    missed = special.betainc(*shapes, mass)
    return 1 - missed.mean(axis=-1).max(), (missed**draws).mean(axis=-1).max()

"""The regret bounds of the lecture, as curves that a plot can overlay.

    comparison.plot(bounds=[bounds.lai_robbins(env), bounds.bandit_lower(arms=10)])

Where only the order of a bound is known, its constants and hidden logarithms are taken as 1, and
its label says so. A plot scales such a curve to end beside the agents, and so shows only its shape.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from sortes.core import checks
from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.envs.bandit.arms import gaps_of
from sortes.envs.bandit.bernoulli import Bernoulli
from sortes.interfaces.base import Environment

FixedArms = Environment | Sequence[float]
"""A bandit with fixed means, or the means of Bernoulli arms."""

_LOWER = "lower bound"
# A scaled bound ends this factor away from the nearest agent, so that neither hides the other.
_CLEARANCE = 1.5


@dataclass(frozen=True, repr=False)
class Curve:
    """A bound as a function of the time T."""

    name: str
    formula: Callable[[Floats], Floats]
    order_only: bool = True
    is_scaled: bool = False

    @property
    def label(self) -> str:
        if self.is_scaled:
            return f"{self.name} (shape only)"
        return f"{self.name} (order only)" if self.order_only else self.name

    def __call__(self, times: ArrayLike) -> Floats:
        array = checks.floats("times", times)
        return self.formula(checks.numbers("times", array, 1, 1e100, ndim=array.ndim))

    def through(self, time: float, value: float) -> "Curve":
        """The same shape, scaled to pass through a point, such as the end of a regret curve."""
        height = float(self(checks.number("time", time)))
        if height == 0:
            raise InputError(f"{self.name} is 0 at time {time:g}, so it cannot be scaled")
        factor = checks.number("value", value) / height
        return Curve(self.name, lambda t: factor * self.formula(t), is_scaled=True)

    def beside(self, time: float, regrets: Sequence[float]) -> "Curve":
        """Where its constant is unknown, the curve scaled to end just beyond some regrets.

        With a constant of 1, it could lie a hundred times too high, and seem to be beaten by that.
        """
        is_lower = self.name.startswith(_LOWER)
        end = min(regrets) / _CLEARANCE if is_lower else max(regrets) * _CLEARANCE
        is_free = self.order_only and not self.is_scaled and end > 0 and self(time) > 0
        return self.through(time, end) if is_free else self

    def __repr__(self) -> str:
        return f"<Curve: {self.label}>"


# Bandits.


def lai_robbins(arms: FixedArms) -> Curve:
    """Lower bound as T grows, for any sound agent: ln T · Σ Δᵢ / KL(μᵢ ‖ μ*)."""
    constant = _lai_robbins_constant(arms)
    return Curve("Lai-Robbins lower bound, asymptotic", lambda t: constant * np.log(t), False)


def thompson_bernoulli(arms: FixedArms, epsilon: float = 0.1) -> Curve:
    """Beta Thompson sampling on 0/1 rewards: (1 + ε) times Lai-Robbins, plus O(N/ε²)."""
    epsilon = checks.number("epsilon", epsilon, 1e-100, 1)
    slope, offset = (1 + epsilon) * _lai_robbins_constant(arms), len(_means(arms)) / epsilon**2
    return Curve(
        "Thompson sampling: (1+ε) Lai-Robbins + N/ε²", lambda t: slope * np.log(t) + offset
    )


def thompson_gaps(arms: FixedArms) -> Curve:
    """Thompson sampling, and UCB, on any bounded rewards: O(ln T · Σ 1/Δᵢ)."""
    constant = float(np.sum(1 / gaps_of(_means(arms))[1]))
    return Curve("Thompson sampling: ln T Σ 1/Δ", lambda t: constant * np.log(t))


def thompson_worst_case(arms: int) -> Curve:
    """Thompson sampling on any N bounded arms: O(√(NT ln T))."""
    size = _product(arms=arms)
    return Curve("Thompson sampling: √(NT ln T)", lambda t: np.sqrt(size * t * np.log(t)))


def bandit_lower(arms: int) -> Curve:
    """Every agent has a problem of N arms that costs it Ω(√(NT))."""
    return _root(f"{_LOWER}: √(NT)", _product(arms=arms))


def two_arm_pulls(gap: float) -> Curve:
    """The pulls that tell two arms apart, 16 ln T / Δ². Times Δ, it is their regret."""
    constant = 16 / checks.number("gap", gap, 1e-100, 1e100) ** 2
    return Curve("16 ln T / Δ²", lambda t: constant * np.log(t), False)


def greedy_trap(gap: float) -> Curve:
    """What an agent loses once it has settled on an arm that is worse by Δ."""
    gap = checks.positive("gap", gap, 1e100)
    return Curve("stuck on the worse arm: ΔT", lambda t: gap * t, False)


# MDPs, with S states, A actions and diameter D.


def opsrl(diameter: float, states: int, actions: int) -> Curve:
    """Optimistic posterior sampling, for T ≥ S⁴A³: Õ(DS√(AT)) (Agrawal and Jia, 2017)."""
    size = _product(diameter=diameter, states=states) ** 2 * _product(actions=actions)
    return _root("OPSRL: DS√(AT)", size)


def ucrl2(diameter: float, states: int, actions: int) -> Curve:
    """The same order, for UCRL2 (Jaksch, Ortner and Auer) and REGAL (Bartlett and Tewari)."""
    return replace(opsrl(diameter, states, actions), name="UCRL2: DS√(AT)")


def mdp_lower(diameter: float, states: int, actions: int) -> Curve:
    """Every agent has an MDP that costs it Ω(√(DSAT)) (Jaksch, Ortner and Auer, 2010)."""
    size = _product(diameter=diameter, states=states, actions=actions)
    return _root(f"{_LOWER}: √(DSAT)", size)


def psrl_bayesian(horizon: int, states: int, actions: int) -> Curve:
    """Episodic PSRL, averaged over its prior: Õ(H√(SAT)) (Osband and Van Roy, 2017)."""
    size = _product(horizon=horizon) ** 2 * _product(states=states, actions=actions)
    return _root("PSRL, Bayesian: H√(SAT)", size)


def ucbvi(horizon: int, states: int, actions: int) -> Curve:
    """Episodic UCBVI, in the worst case: Õ(√(HSAT)) (Azar, Osband and Munos, 2017)."""
    return _root("UCBVI: √(HSAT)", _product(horizon=horizon, states=states, actions=actions))


def osp(mixing_time: float, states: int, actions: int) -> Curve:
    """Uniformly ergodic MDPs of known mixing time: Õ(√(t_mix SAT)) (Ortner, 2020)."""
    size = _product(mixing_time=mixing_time, states=states, actions=actions)
    return _root("OSP: √(t_mix SAT)", size)


# The steps of the proof for optimistic posterior sampling.


def epochs(states: int, actions: int) -> Curve:
    """The number of doubling epochs: each pair ends one at 1, 2, 4... visits at the soonest."""
    pairs = _product(states=states, actions=actions)
    return Curve("SA log T", lambda t: 1 + pairs * (1 + np.log2(t)), False)


def martingale(diameter: float) -> Curve:
    """The part of the regret that is the noise of the transitions: Õ(D√T)."""
    return _root("D√T", _product(diameter=diameter) ** 2)


def deviation(diameter: float, states: int) -> Curve:
    """The error (P̃ − P)·h̃ of a draw, Õ(D√(S/N)), as a function of the pair's visits N."""
    size = _product(diameter=diameter) ** 2 * _product(states=states)
    return Curve("D√(S/N)", lambda visits: np.sqrt(size / visits))


def _root(name: str, size: float) -> Curve:
    return Curve(name, lambda t: np.sqrt(size * t))


def _product(**sizes: float) -> float:
    return float(np.prod([checks.positive(name, size, 1e30) for name, size in sizes.items()]))


def _bandit(arms: FixedArms) -> Environment:
    return arms if isinstance(arms, Environment) else Bernoulli(arms)


def _means(arms: FixedArms) -> Sequence[float]:
    bandit = _bandit(arms)
    means: Sequence[float] | None = getattr(bandit, "means", None)
    if means is None:
        raise InputError(f"this bound needs arms with fixed means, and {bandit.name} has none")
    return means


def _lai_robbins_constant(arms: FixedArms) -> float:
    bandit = _bandit(arms)
    constant = bandit.lai_robbins()
    if constant is None:
        raise InputError(f"{bandit.name} has no Lai-Robbins constant")
    return constant

"""Non-parametric Thompson sampling (Riou and Honda, 2020).

Each arm's history starts with one reward at the top of the range. A round weights each history by
a draw from Dirichlet(1, ..., 1), and plays the largest weighted mean. That is asymptotically
optimal for any rewards with a known top.

Equal rewards share one weight, which changes nothing. Departure: once an arm has `atoms` different
rewards, a new one is averaged into the nearest, so that a round's time stays bounded.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.errors import InputError
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.numerics.arrays import argmax
from sortes.numerics.random.distributions import fill_gamma
from sortes.numerics.random.rng import Rng

_MAX_ATOMS_IN_ALL = 2**26


@compiled
class NPTSState(NamedTuple):
    gaps: Floats
    """(arms, atoms): how far each different reward lies below the top. The first is the top."""
    counts: Floats
    """How often each has come. The unused atoms come last, with a count of 0."""
    weights: Floats
    theta: Floats
    top: float

    def act(self, rng: Rng) -> int:
        return argmax(self.scores(rng), rng)

    def scores(self, rng: Rng) -> Floats:
        for arm in range(self.theta.size):
            used = self.atoms_used(arm)
            fill_gamma(self.counts[arm, :used], self.weights[:used], rng)
            gap = mass = 0.0
            for atom in range(used):
                gap += self.weights[atom] * self.gaps[arm, atom]
                mass += self.weights[atom]
            self.theta[arm] = self.top - gap / mass
        return self.theta

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        gap, used, gaps = self.top - reward, self.atoms_used(arm), self.gaps[arm]
        # Nothing is averaged into the top.
        atom = 0 if gap == 0 else 1
        for other in range(2, used):
            if abs(gaps[other] - gap) < abs(gaps[atom] - gap):
                atom = other
        if gaps[atom] != gap and used < gaps.size:
            atom = used
        self.counts[arm, atom] += 1
        gaps[atom] += (gap - gaps[atom]) / self.counts[arm, atom]

    def atoms_used(self, arm: int) -> int:
        used = 1
        while used < self.weights.size and self.counts[arm, used] > 0:
            used += 1
        return used


@dataclass(frozen=True)
class NPTS(Agent):
    """Thompson sampling that reweights each arm's rewards, and one at the top of their range."""

    name: ClassVar[str] = "npts"

    atoms: Annotated[int, Range(2, 10**6)] = 64

    def start(self, problem: BanditProblem) -> NPTSState:
        top, shape = float(problem.reward_range[1]), (problem.arms, self.atoms)
        if top == math.inf:
            raise InputError("npts needs rewards with a known highest value; try thompson")
        if math.prod(shape) > _MAX_ATOMS_IN_ALL:
            raise InputError(f"npts keeps at most {_MAX_ATOMS_IN_ALL:,} atoms of all arms together")
        counts = np.zeros(shape)
        counts[:, 0] = 1
        return NPTSState(np.zeros(shape), counts, np.zeros(self.atoms), np.zeros(problem.arms), top)

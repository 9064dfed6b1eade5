"""What each part of the contextual default is worth, on generated problems that were not tuned on.

The first table gives regret without a part, as a multiple of the default's: the geometric mean
over 8 problems per family, of 3 runs of 3,000 rounds each. The second follows 20 runs of 100,000
rounds on each of some problems with a steady arm and a better one that seldom pays. A run is stuck
if its second half loses over a third of what always playing the steady arm would.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import sortes
from benchmarks import harness
from benchmarks.tuning.contextual import Tuned, regrets, typical
from benchmarks.tuning.contextual_families import Segments
from sortes.agents.contextual.default.hyperparameters import Hyperparameters
from sortes.agents.contextual.default.model_selection import KERNEL, LOGISTIC, ModelSelector

HELD_OUT, LONG = 1, 100_000
# Rates and amounts by segment and arm, and the regret per round of the steady arm.
TRAPS = {
    "0.1 for sure, or 1 with probability 0.2": ([[1, 0.2]], [[0.1, 1]], 0.1),
    "1 for sure, or 20 with probability 0.1": ([[1, 0.1]], [[1, 20]], 1),
    "the same in one of two segments": ([[1, 0.1], [1, 1]], [[1, 20], [1, 2]], 0.5),
}


@sortes.compiled
class Excluding(NamedTuple):
    """A selector that charges one member a little more than the worst of all."""

    selector: ModelSelector
    success_reward: np.ndarray
    excluded: int

    def leader(self):
        errors = self.selector.errors
        errors[self.excluded] = max(errors[0], errors[1], errors[2]) + 1e-9
        return self.selector.leader()

    def has_two_rewards(self):
        return self.selector.has_two_rewards()

    def note_reward(self, reward):
        self.selector.note_reward(reward)

    def add_error(self, member, miss, rounds):
        self.selector.add_error(member, miss, rounds)

    def kernel_deficit(self, weight):
        return np.inf if self.excluded == KERNEL else self.selector.kernel_deficit(weight)


@dataclass(frozen=True)
class WithoutMember(Tuned):
    member: int = KERNEL

    def start(self, problem):
        state = super().start(problem)
        selector = Excluding(state.selector, state.selector.success_reward, self.member)
        return state._replace(selector=selector)


def parts():
    default = regrets(Tuned(), HELD_OUT)
    yield ["without", *default]
    for part, agent in {
        "the logistic model": WithoutMember(member=LOGISTIC),
        "the Gaussian process": WithoutMember(member=KERNEL),
        "narrow, optimistic draws": Tuned(Hyperparameters(1.0, 0.0, 1.0, 1.0, 1.0)),
        "floors": Tuned(Hyperparameters(exploration=0.0)),
    }.items():
        found = regrets(agent, HELD_OUT)
        yield [part, *(f"{typical(found[f]) / typical(default[f]):.2f}" for f in default)]


def traps():
    for name, (rates, amounts, steady_loss) in TRAPS.items():
        env = Segments(np.array(rates, float), np.array(amounts, float))
        for label, values in (("default", {}), ("no floors", {"exploration": 0.0})):
            agent = Tuned(Hyperparameters(**values))
            regret = sortes.simulate(env, agent, LONG, 20, checkpoints=[LONG // 2]).regret
            stuck = regret[:, -1] - regret[:, -2] > steady_loss * LONG / 6
            yield name, label, regret[:, -1].mean(), regret[:, -1].max(), int(stuck.sum())


def main(data):
    rows = parts()
    harness.show(next(rows), rows)
    harness.show(["problem", "agent", "mean regret", "worst run", "stuck runs"], traps())

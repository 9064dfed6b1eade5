"""The default for contextual bandits: three posteriors learn, and the best forecaster chooses.

A linear, a logistic and a kernel posterior each predict every reward before they learn it. The one
with the least squared error, recent rounds counting most, draws the scores. So a linear world
costs little more than knowing it to be one, and any other is still learned. The kernel is by far
the dearest, so it rests while it is clearly behind.

Varied contexts explore by themselves, so the draws are narrower than the posterior. They lean
upward instead, the more so for an arm that has had few turns. An arm that joins late gets an
even share until its first rewards have come. No guarantee covers this.
"""

from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.common.rule import Rule
from sortes.agents.contextual.common.scoring import Sampling
from sortes.agents.contextual.default.model_selection import KERNEL, LINEAR, LOGISTIC, ModelSelector
from sortes.agents.contextual.default.winsorize import winsorize
from sortes.agents.contextual.kernel_thompson import KernelThompson
from sortes.agents.contextual.linear_thompson import LinearThompson
from sortes.agents.contextual.logistic_thompson import LogisticThompson
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.interfaces.capabilities import Draws
from sortes.interfaces.contextual import ContextualProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.gp.posterior import GaussianProcess
from sortes.posteriors.regression.standardizer import Scales, Stored

_LINEAR_RULE = Rule(spread=0.3, optimism=0.7, patience=1.0)
_LOGISTIC_RULE = Rule(spread=0.2, optimism=0.5, patience=1.0)
_KERNEL_RULE = Rule(spread=0.15, optimism=0.4, patience=4.0)
_SHARED_RULE = Rule(spread=0.5)
# The kernel rests when it is behind by the error of this many rounds, and wakes at that many.
_REST_AT, _WAKE_AT = 20.0, 14.0


@compiled
class Ensemble(NamedTuple):
    regressions: tuple[Sampling, Sampling]
    kernel: Sampling
    process: GaussianProcess
    """The posterior of `kernel`."""
    history: History
    referee: ModelSelector
    settled: Bools

    def act(self, context: Floats, rng: Rng) -> int:
        return self.choose(context, self.kernel.every_arm, rng)

    def choose(self, context: Floats, eligible: Bools, rng: Rng) -> int:
        arm, leader = self.history.newcomer_turn(eligible, self.settled, rng), self.referee.leader()
        if arm >= 0:
            return arm
        if leader == KERNEL:
            return self.kernel.choose(context, self.settled, rng)
        return self.regressions[leader].choose(context, self.settled, rng)

    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None:
        self.admit(arm, context[arm if self.history.shared else 0])
        self.learn(arm, reward)

    def admit(self, arm: int, row: Floats) -> Floats:
        history = self.history
        history.record(arm, row)
        recent = history.recent[: int(history.rounds[0])]
        winsorize(history.latest[: row.size], recent, self.process.scales)
        return history.latest

    def learn(self, arm: int, reward: float) -> None:
        referee, history, kernel = self.referee, self.history, self.process
        model, row, rounds = history.model(arm), history.latest, history.rounds[0]
        prize, scales = referee.prize[0], kernel.scales
        referee.see(reward)
        # One wild context must not count against a member for ever.
        worst = max(scales.highs[0], reward) - min(scales.lows[0], reward) if rounds > 1 else 0.0
        for member in range(3):
            if member == KERNEL:
                expected = kernel.update(model, reward, row)
            elif member == LINEAR or referee.prize[0] >= 0:
                value, unit = (reward, 1.0) if member == LINEAR else (1.0 * (reward > 0), prize)
                expected = unit * self.regressions[member].posterior.update(model, value, row)
            else:
                continue
            referee.charge(member, min(abs(reward - expected), worst), rounds)
        deficit = referee.kernel_deficit(scales.weight())
        kernel.set_resting(deficit > (_WAKE_AT if kernel.resting[0] else _REST_AT))

    def chooser(self) -> Sampling:
        return (*self.regressions, self.kernel)[self.referee.leader()]

    def newcomers(self) -> Bools:
        """The arms that each get an even share of the traffic, whatever the context."""
        return self.history.trials < self.history.newcomer_trials()

    def predict(self, context: Floats, means: Floats, sds: Floats) -> None:
        leader = self.referee.leader()
        if leader == KERNEL:
            self.kernel.predict(context, means, sds)
        else:
            self.regressions[leader].predict(context, means, sds)

    def to_reward(self, score: float) -> float:
        leader = self.referee.leader()
        if leader == KERNEL:
            return self.kernel.to_reward(score)
        unit = float(self.referee.prize[0]) if leader == LOGISTIC else 1.0
        return unit * self.regressions[leader].to_reward(score)

    def draws(self, means: Floats, sds: Floats, eligible: Bools) -> Draws:
        new = self.newcomers() & eligible
        draws = self.chooser().draws(means, sds, eligible & ~new)
        return draws._replace(reserved=new / eligible.sum())

    def loadings(self, context: Floats) -> Floats | None:
        return self.chooser().loadings(context)

    def choose_batch(self, rows: Floats, eligible: Bools, rng: Rng) -> Ints | None:
        return None if self.newcomers().any() else self.chooser().choose_batch(rows, eligible, rng)

    def as_learned(self, rows: Floats) -> Floats:
        return _winsorized(rows, self.process.scales)

    def stored(self) -> Stored:
        stored = self.history.stored() | self.referee.stored()
        members = (*self.regressions, self.kernel)
        for prefix, member in zip(("linear", "logistic", "kernel"), members, strict=True):
            stored |= {f"{prefix}_{name}": kept for name, kept in member.posterior.stored().items()}
        return stored

    def rebuild(self) -> None:
        self.history.rebuild()
        for member in self.regressions:
            member.posterior.rebuild()
        self.process.rebuild()
        self.process.set_resting(False)


@kernel
def _winsorized(recent: Floats, scales: Scales) -> Floats:
    rows = recent.copy()
    for i in range(rows.shape[0]):
        winsorize(rows[i], recent, scales)
    return rows


def start_default(problem: ContextualProblem, half_life: float | None = None) -> Ensemble:
    kernel = KernelThompson(half_life=half_life).start(problem)._replace(rule=_KERNEL_RULE)
    linear = LinearThompson(half_life=half_life).start(problem)
    logistic = LogisticThompson(half_life=half_life).start(replace(problem, reward_range=(0, 1)))
    first, second = (
        member._replace(rule=_SHARED_RULE if problem.shared else rule, history=kernel.history)
        for member, rule in ((linear, _LINEAR_RULE), (logistic, _LOGISTIC_RULE))
    )
    referee, settled = ModelSelector.fresh(half_life), np.ones(problem.arms, bool)
    process = cast(GaussianProcess, kernel.posterior)
    return Ensemble((first, second), kernel, process, kernel.history, referee, settled)

"""The default for contextual bandits: an ensemble of three posteriors, of which the best chooses.

A linear, a logistic and a Gaussian process posterior each predict every reward before they learn
it. The one with the least squared error, recent rounds counting most, draws the scores. So a linear
problem costs little more than knowing it to be one, and any other is still learned. The process is
by far the most expensive, so it pauses while it is clearly behind.

Varied contexts explore by themselves, so the draws are narrower than the posterior, and lean
upward instead. They are wider for an arm that is noisier than the rest, or has had few trials.
Every arm also has a floor, so that none is ever dropped. The members learn each reward less the
trend that all arms share.
"""

from typing import NamedTuple, Self

import numpy as np

from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.common.reward_model import RewardModel, apply_rule
from sortes.agents.contextual.default.floors import Floors
from sortes.agents.contextual.default.hyperparameters import Hyperparameters
from sortes.agents.contextual.default.model_selection import KERNEL, LINEAR, LOGISTIC, ModelSelector
from sortes.agents.contextual.default.trend import Trend
from sortes.agents.contextual.default.widths import Widths
from sortes.agents.contextual.default.winsorize import winsorize, winsorized
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.jit import compiled, kernel
from sortes.interfaces.capabilities import Draws
from sortes.interfaces.contextual import ContextualProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.gp.hyperparameters import ProcessHyperparameters
from sortes.posteriors.gp.posterior import GaussianProcess
from sortes.posteriors.regression import linear
from sortes.posteriors.regression.hyperparameters import RegressionHyperparameters
from sortes.posteriors.regression.linear import LinearPosterior
from sortes.posteriors.regression.scores import ScoreRule
from sortes.posteriors.regression.standardizer import Stored

# Of each model of the Gaussian process. Saved bandits hold arrays of the larger size.
_MIN_CLUSTERS, _MAX_CLUSTERS = 24.0, 256

Tuning = tuple[Hyperparameters, RegressionHyperparameters, ProcessHyperparameters]
TUNED: Tuning = Hyperparameters(), RegressionHyperparameters(), ProcessHyperparameters()


@compiled
class Ensemble(NamedTuple):
    regressions: tuple[RewardModel, RewardModel]
    kernel: RewardModel
    process: GaussianProcess
    """The posterior of `kernel`."""
    rules: tuple[ScoreRule, ScoreRule, ScoreRule]
    history: History
    selector: ModelSelector
    widths: Widths
    floors: Floors
    trend: Trend
    contenders: Bools
    tuned: Hyperparameters

    @classmethod
    def create(
        cls, problem: ContextualProblem, half_life: float | None = None, tuning: Tuning = TUNED
    ) -> Self:
        tuned, of_regressions, of_process = tuning
        models, features, (low, high) = problem.models, problem.features, problem.reward_range
        floats = GaussianProcess.floats_per_model(features, _MAX_CLUSTERS)
        problem.require_memory("thompson", max(floats, LinearPosterior.floats_per_model(features)))
        history, selector = History.create(problem), ModelSelector.create(half_life)
        spare = max(of_process.spare_clusters / problem.arms, _MIN_CLUSTERS)
        process = GaussianProcess.create(
            models, history.recent_rows(), _MAX_CLUSTERS, half_life, of_process, spare
        )
        gaussian, logistic = (
            LinearPosterior.create(form, models, features, half_life, tuned=of_regressions)
            for form in (linear.GAUSSIAN, linear.LOGISTIC)
        )
        kernel = RewardModel.create(process, history)
        regressions = kernel._replace(posterior=gaussian), kernel._replace(posterior=logistic)
        first, second, third = (
            ScoreRule(scale * tuned.spread, scale * tuned.optimism)
            for scale in (1.0, tuned.logistic_scale, tuned.kernel_scale)
        )
        if problem.shared:
            first = second = ScoreRule(tuned.shared_spread)
        return cls(
            regressions,
            kernel,
            process,
            (first, second, third),
            history,
            selector,
            Widths(np.ones(problem.arms), kernel.scores.widths, history, selector, tuned),
            Floors(gaussian, history, selector, float(low), float(high), tuned),
            Trend.create(tuned),
            np.ones(problem.arms, bool),
            tuned,
        )

    def act(self, context: Floats, rng: Rng) -> int:
        return self.choose(context, self.kernel.every_arm, rng)

    def choose(self, context: Floats, eligible: Bools, rng: Rng) -> int:
        self.note_choice()
        for arm in range(eligible.size):
            self.contenders[arm] = eligible[arm]
        any_new = self.floors.drop_new_arms(self.contenders)
        arm, leader = self.floors.draw(context, eligible, any_new, rng), self.selector.leader()
        if arm >= 0:
            return arm
        if leader == KERNEL:
            return self.kernel.argmax(self.rules[KERNEL], context, self.contenders, rng)
        return self.regressions[leader].argmax(self.rules[leader], context, self.contenders, rng)

    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None:
        self.admit(arm, self.history.row(context, arm))
        self.learn(arm, reward)

    def admit(self, arm: int, row: Floats) -> Floats:
        history = self.history
        history.record(arm, row)
        recent, reach = history.recent[: int(history.rounds[0])], self.tuned.outlier_reach
        winsorize(history.latest[: row.size], recent, self.process.standardizer, reach)
        return history.latest

    def learn(self, arm: int, reward: float) -> None:
        selector, history, process = self.selector, self.history, self.process
        model, row, rounds = history.model(arm), history.latest, history.rounds[0]
        success_reward, seen = selector.success_reward[0], process.standardizer
        reward, leader = self.reward_as_learned(reward) - self.trend.level[0], selector.leader()
        selector.note_reward(reward)
        # One outlying context must not count against a member for ever.
        worst = max(seen.highs[0], reward) - min(seen.lows[0], reward) if rounds > 1 else 0.0
        for member in (LINEAR, LOGISTIC, KERNEL):
            if member == KERNEL:
                expected = process.update(model, reward, row)
            elif member == LINEAR:
                expected = self.regressions[LINEAR].posterior.update(model, reward, row)
            elif selector.has_two_rewards():
                success = 1.0 * (reward > 0)
                expected = self.regressions[LOGISTIC].posterior.update(model, success, row)
                expected *= success_reward
            else:
                continue
            error = min(max(reward - expected, -worst), worst)
            selector.add_error(member, error, rounds)
            if member == leader:
                self.trend.add_error(error)
        if self.floors.linear.was_just_refitted():
            self.widths.learn_noises(self.floors.linear)
        self.widths.refresh()
        limit = self.tuned.pause_at * (self.tuned.resume_share if process.paused[0] else 1.0)
        process.set_paused(selector.kernel_deficit(seen.weight()) > limit)

    def reward_as_learned(self, reward: float) -> float:
        """Winsorized, within limits that widen with each reward that they stop."""
        seen, level = self.process.standardizer, self.trend.level[0]
        reach = self.tuned.reward_reach * (seen.highs[0] - seen.lows[0])
        if reach == 0 or self.history.rounds[0] < self.tuned.reward_rounds:
            return reward
        return float(min(max(reward, level + seen.lows[0] - reach), level + seen.highs[0] + reach))

    def predict(self, context: Floats, means: Floats, sds: Floats) -> None:
        leader = self.selector.leader()
        if leader == KERNEL:
            self.kernel.predict(context, means, sds)
        else:
            self.regressions[leader].predict(context, means, sds)
        for arm in range(sds.size):
            sds[arm] *= self.widths.for_noise(arm)

    def to_reward(self, score: float) -> float:
        leader, level = self.selector.leader(), float(self.trend.level[0])
        if leader == KERNEL:
            return level + self.process.to_reward(score)
        unit = float(self.selector.success_reward[0]) if leader == LOGISTIC else 1.0
        return level + unit * self.regressions[leader].posterior.to_reward(score)

    def draws(self, context: Floats, draws: Draws) -> None:
        for arm in range(draws.floors.size):
            if draws.contenders[arm]:
                draws.floors[arm] = self.floors.share(context, arm)
                draws.sds[arm] *= self.widths.of_draws[arm] / self.widths.for_noise(arm)
        self.floors.drop_new_arms(draws.contenders)
        apply_rule(self.rules[self.selector.leader()], draws.means, draws.sds)

    def loadings(self, context: Floats) -> Floats | None:
        return self._leader()[0].loadings(context)

    def choose_batch(self, rows: Floats, eligible: Bools, rng: Rng) -> Ints | None:
        model, rule = self._leader()
        any_new = self.history.trials.min() < self.floors.warmup_trials()
        chosen = None if any_new else model.argmax_batch(rule, rows, eligible, rng)
        if chosen is not None:
            _apply_floors(self.floors, rows, eligible, chosen, rng)
            self.note_choice()
        return chosen

    def note_choice(self) -> None:
        seen = self.process.standardizer
        self.trend.end_batch(seen.weight(), seen.squares[0])

    def as_learned(self, rows: Floats) -> Floats:
        return winsorized(rows, self.process.standardizer, self.tuned.outlier_reach)

    def stored(self) -> Stored:
        stored = self.history.stored() | self.selector.stored() | self.trend.stored()
        stored["score_widths"] = "a", self.widths.noises
        members = (*self.regressions, self.kernel)
        for prefix, member in zip(("linear", "logistic", "kernel"), members, strict=True):
            stored |= {f"{prefix}_{name}": kept for name, kept in member.posterior.stored().items()}
        return stored

    def rebuild(self) -> None:
        for member in self.regressions:
            member.posterior.restore()
        self.process.restore()
        self.widths.refresh()

    def _leader(self) -> tuple[RewardModel, ScoreRule]:
        leader = self.selector.leader()
        return (*self.regressions, self.kernel)[leader], self.rules[leader]


@kernel
def _apply_floors(floors: Floors, rows: Floats, eligible: Bools, chosen: Ints, rng: Rng) -> None:
    for i in range(chosen.size):
        arm = floors.draw(rows[i : i + 1], eligible, False, rng)
        chosen[i] = arm if arm >= 0 else chosen[i]

"""Thompson sampling with Gaussian processes (Chowdhury and Gopalan, 2017), in bounded memory.

The paper keeps every round, fixes the kernel, and bounds the regret by its information gain. Ours
learns the kernel, and averages alike rounds once a model holds `memory` of them, so time and
memory stop growing, and so does the detail that it can learn. Arms that share a model get
independent draws.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from sortes.agents.contextual.common.history import History
from sortes.agents.contextual.common.reward_model import RewardModel
from sortes.agents.contextual.common.single_model import ContextualThompson, with_capabilities
from sortes.core.arrays import Bools, Floats
from sortes.core.jit import compiled
from sortes.core.settings import Range
from sortes.interfaces.contextual import ContextualProblem
from sortes.numerics.random.rng import Rng
from sortes.posteriors.gp.posterior import GaussianProcess
from sortes.posteriors.regression.scores import ScoreRule


@compiled
@with_capabilities
class KernelThompsonState(NamedTuple):
    model: RewardModel
    spread: float

    def rule(self) -> ScoreRule:
        """An arm's score is a draw of f(x) from its Gaussian process posterior, N(μ(x), σ²(x))."""
        return ScoreRule(spread=self.spread, optimism=0.0)

    def choose(self, context: Floats, eligible: Bools, rng: Rng) -> int:
        return self.model.argmax(self.rule(), context, eligible, rng)

    def act(self, context: Floats, rng: Rng) -> int:
        return self.choose(context, self.model.every_arm, rng)

    def update(self, arm: int, reward: float, context: Floats, rng: Rng) -> None:
        """Condition the process on f(x) + noise = reward."""
        self.model.observe(arm, reward, context)


@dataclass(frozen=True)
class KernelThompson(ContextualThompson):
    """Thompson sampling with a Gaussian process for each arm, for rewards that are not linear."""

    memory: Annotated[int, Range(8, 4096)] = 256

    def start(self, problem: ContextualProblem) -> KernelThompsonState:
        floats = GaussianProcess.floats_per_model(problem.features, self.memory)
        problem.require_memory(self.name, floats)
        history = History.create(problem)
        posterior = GaussianProcess.create(
            problem.models, history.recent_rows(), self.memory, self.half_life
        )
        return KernelThompsonState(RewardModel.create(posterior, history), self.spread)

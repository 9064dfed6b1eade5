"""Thompson sampling with Gaussian processes (Chowdhury and Gopalan, 2017), in bounded memory.

The paper keeps every round, fixes the kernel, and bounds the regret by its information gain. Ours
learns the kernel, and averages alike rounds once a model holds `memory` of them, so time and
memory stop growing, and so does the detail that it can learn. Arms that share a model get
independent draws.
"""

from dataclasses import dataclass

from sortes.agents.contextual.common.rule import Rule
from sortes.agents.contextual.common.scoring import ContextualThompson, Sampling
from sortes.core import checks
from sortes.interfaces.contextual import ContextualProblem
from sortes.posteriors.gp.posterior import GaussianProcess


@dataclass(frozen=True)
class KernelThompson(ContextualThompson):
    """Thompson sampling with a Gaussian process for each arm, for rewards that are not linear."""

    memory: int = 256

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_validated(memory=checks.integer("memory", self.memory, 8, 4096))

    def start(self, problem: ContextualProblem) -> Sampling:
        problem.require_room(self.name, self.memory * (self.memory + 2 * problem.features + 8))
        posterior = GaussianProcess.fresh(
            problem.models, problem.features, self.memory, self.half_life
        )
        return Sampling.of(posterior, problem, Rule(self.spread))

"""The default for bandits: Thompson sampling with nothing to tune.

It departs from the textbook in four ways. The prior is learned from all arms (pooled.py), and so
are the scale and noise of rewards (noise.py). Draws are sharpened, and some rounds play an upper
confidence bound instead (tempered.py). Its regret is measured, not proven.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from sortes.agents.bandit.common.forgetting import Forgetting, HalfLife
from sortes.agents.bandit.default.agent import Tempered
from sortes.interfaces.base import BANDIT, CONTEXTUAL_BANDIT, Agent
from sortes.posteriors.empirical_bayes import Pooled


@dataclass(frozen=True)
class Thompson(Agent):
    """The default: Thompson sampling that learns its prior, and the scale and noise of rewards.

    With `half_life`, a reward's weight halves every so many rounds.
    """

    kinds: ClassVar[tuple[str, ...]] = (BANDIT, CONTEXTUAL_BANDIT)

    half_life: HalfLife = None

    def start(self, problem: Any) -> Any:
        if problem.kind == CONTEXTUAL_BANDIT:
            from sortes.agents.contextual.default.ensemble import Ensemble

            return Ensemble.create(problem, self.half_life)
        state = Tempered.start(Pooled.start(problem.arms, problem.reward_range, problem.binary))
        return state if self.half_life is None else Forgetting.create(state, self.half_life)

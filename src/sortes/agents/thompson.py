"""The default for bandits, with and without contexts: Thompson sampling with nothing to tune.

It is not a published algorithm. docs/default-thompson.md has the design for plain bandits, and the
argument that it cannot get stuck.
"""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from sortes.agents.bandit.common.forgetting import Forgetting, HalfLife
from sortes.agents.bandit.default.agent import ThompsonState
from sortes.agents.bandit.default.hyperparameters import Hyperparameters
from sortes.core.errors import InputError
from sortes.core.settings import Range
from sortes.interfaces.base import BANDIT, CONTEXTUAL_BANDIT, Agent

_Amount = Annotated[float | None, Range(1e-6, 1e6)]
_Share = Annotated[float | None, Range(0, 1)]


@dataclass(frozen=True)
class Thompson(Agent):
    """The default: Thompson sampling that learns its prior, and the scale and noise of rewards.

    With `half_life`, a reward's weight halves every so many rounds. The other settings replace the
    tuned `Hyperparameters` of a bandit without contexts.
    """

    kinds: ClassVar[tuple[str, ...]] = (BANDIT, CONTEXTUAL_BANDIT)

    half_life: HalfLife = None
    spread: _Amount = None
    optimism: _Share = None
    patience: _Amount = None
    horizon: _Amount = None
    crowding: _Share = None
    vague_arms: _Amount = None
    noise_pooling: _Amount = None
    noise_trust: _Amount = None
    top_patience: _Amount = None
    jackpot: _Amount = None
    heavy_tail: _Amount = None
    least_skew: _Share = None

    def start(self, problem: Any) -> Any:
        settings = {name: getattr(self, name) for name in Hyperparameters._fields}
        given = {name: value for name, value in settings.items() if value is not None}
        if problem.kind == CONTEXTUAL_BANDIT:
            from sortes.agents.contextual.default.ensemble import Ensemble

            if given:
                raise InputError(f"thompson takes {', '.join(given)} only without contexts")
            return Ensemble.create(problem, self.half_life)
        state = ThompsonState.create(problem, Hyperparameters(**given))
        return state if self.half_life is None else Forgetting.create(state, self.half_life)

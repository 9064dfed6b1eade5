"""Thompson's rule: draw a mean for each arm from its posterior, and play the largest."""

from typing import NamedTuple, Protocol

from sortes.core.arrays import Floats
from sortes.core.jit import compiled
from sortes.numerics.random.distributions import VectorSampler, argmax_of_draws
from sortes.numerics.random.rng import Rng


class Posterior(VectorSampler, Protocol):
    def update(self, arm: int, reward: float, rng: Rng) -> None: ...
    def observe(self, arm: int, trials: float, total: float) -> None: ...


@compiled
class Sampling(NamedTuple):
    posterior: Posterior
    draws: Floats

    def scores(self, rng: Rng) -> Floats:
        self.act(rng)
        return self.draws

    def act(self, rng: Rng) -> int:
        return argmax_of_draws(self.posterior, self.draws, rng)

    def update(self, arm: int, reward: float, rng: Rng) -> None:
        self.posterior.update(arm, reward, rng)

    def observe(self, arm: int, trials: float, total: float) -> None:
        self.posterior.observe(arm, trials, total)

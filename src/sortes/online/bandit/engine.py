"""A bandit agent's compiled state, bound for quick calls from Python."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from sortes.agents.bandit.common.forgetting import Forgetting, Refittable
from sortes.agents.bandit.default.agent import Tempered
from sortes.core import checks, jit
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import restore, tree
from sortes.interfaces.bandit import BanditProblem
from sortes.interfaces.base import Agent
from sortes.interfaces.capabilities import offers
from sortes.numerics.random.rng import Rng
from sortes.online.bandit import kernels as calls
from sortes.online.rewards import RANGES, Prior
from sortes.online.validation import parts
from sortes.posteriors.arm_stats import ArmStats, discount

_NO_PLACES, _NO_NUMBERS = np.zeros(0, np.int64), np.zeros(0)
_SCORES_A_CALL = 2**21
_DRAWS = 10_000


class Engine:
    """Each call is compiled when first needed. Arms are places, and nothing is checked."""

    def __init__(
        self,
        agent: Agent,
        rewards: str,
        priors: Sequence[Prior | None],
        half_life: float | None,
        rng: Rng,
    ) -> None:
        self.name, self.arms, self._half_life = agent.name, len(priors), half_life
        problem = BanditProblem(
            arms=self.arms, binary=rewards == "binary", reward_range=RANGES[rewards]
        )
        agent.check_kind(problem)
        self.state = agent.start(problem)
        self._stale = any(priors) and isinstance(self.state, Tempered)
        if any(priors):
            _set_priors(self.state, self.name, rewards, priors)
        self._core: Refittable = self.state
        if not isinstance(self.state, Tempered):
            self.require("act", "update", to="play")
            tree.check_state(self.state, type(self.state).__name__)
            self._core = calls.Recorded(
                self.state, tree.copy_of(self.state), ArmStats.create(self.arms)
            )
        self.ledger = self._core.arm_stats()
        self._calls: dict[Any, Callable[..., Any]] = {}
        self._desk = calls.Desk(self._core, rng)
        if half_life is not None:
            self.require("observe", to="forget")
            self._desk = calls.Desk(Forgetting.create(self._core, half_life), rng)

    def observe(self, ledger: ArmStats, places: Any) -> None:
        """Learn new sums as if their rewards had come one by one, well mixed."""
        rounds = ledger.trials.sum()
        if rounds and (self.ledger.trials[places] + ledger.trials).max() > checks.MAX_COUNT:
            raise InputError(f"an arm can have at most {checks.MAX_COUNT:.0e} trials")
        if rounds and self._half_life is not None:
            rate = math.log(2) / self._half_life
            discount(self.ledger, math.exp(-rate * rounds))
            for sums in ledger[:3]:
                sums *= min(math.expm1(-rate * rounds) / math.expm1(-rate) / rounds, 1.0)
        self.recall(ledger, places, to="take counts")

    def recall(self, ledger: ArmStats, places: Any, to: str) -> None:
        """Add the sums in `ledger`, as they are, to the arms at `places`."""
        if ledger.trials.any():
            self.require("observe", to=to)
            self.ledger.add(places, ledger.trials, ledger.totals, ledger.sum_sq_dev)
            self.ledger.extend_range(*ledger.extremes)
            self._stale = True
            # The next call refits first.
            for call in ("choose", "choose_among", "update"):
                vars(self).pop(call, None)

    def offers(self, method: str) -> bool:
        return isinstance(self.state, Tempered) or jit.is_compiled(type(self.state), method)

    def require(self, *methods: str, to: str) -> None:
        for method in methods:
            if not self.offers(method):
                raise InputError(
                    f"{self.name} cannot {to}: its state is not a @sortes.compiled NamedTuple "
                    f"with the method {method}"
                )

    def settle(self) -> None:
        if self._stale:
            self._call(calls.refit, (self._core,))()
            self._stale = False

    @cached_property
    def choose(self) -> Callable[[], int]:
        self.settle()
        return self._call(calls.choose, self._desk)

    @cached_property
    def update(self) -> Callable[[int, float], None]:
        self.settle()
        return self._call(calls.update, self._desk, 0, 0.0)

    @cached_property
    def choose_among(self) -> Callable[[Ints], int]:
        self.require("scores", to="choose among some arms")
        self.settle()
        return self._call(calls.choose_among, self._desk, _NO_PLACES)

    def choose_many(self, count: int, places: Ints | None) -> Ints:
        self.settle()
        chosen = np.empty(count, np.int64)
        if places is None:
            choose = self._call(calls.choose_many, self._desk, chosen)
        else:
            self.require("scores", to="choose among some arms")
            choose = partial(
                self._call(calls.choose_many_among, self._desk, places, chosen), places
            )
        for part in self._parts(count):
            choose(chosen[part])
        return chosen

    def shares(self, places: Ints | None) -> Floats:
        """The chance of each arm in the next choice, which this call does not affect."""
        self.settle()
        among = np.arange(self.arms) if places is None else places
        if offers(self.state, "probabilities"):
            shares = np.zeros(self.arms)
            shares[among] = self.state.probabilities(among)
            return shares
        before = tree.copy_of(self._desk)
        try:
            chosen = self.choose_many(_DRAWS, places)
        finally:
            restore(self._desk, before)
        return np.bincount(chosen, minlength=self.arms) / _DRAWS

    def top(self, count: int, places: Ints) -> Ints:
        """The places with the highest scores of one round, the best first."""
        self.require("scores", to="rank arms")
        self.settle()
        keys = np.empty((2, places.size))
        self._call(calls.score, self._desk, places, keys)(places, keys)
        contenders = np.flatnonzero(keys[1] >= np.partition(keys[1], -count)[-count])
        return places[contenders[np.lexsort(-keys[:, contenders])[:count]]]

    def update_many(self, places: Ints, rewards: Floats) -> None:
        self.settle()
        update = self._call(calls.update_many, self._desk, _NO_PLACES, _NO_NUMBERS)
        for part in self._parts(places.size):
            update(places[part], rewards[part])

    def _parts(self, count: int) -> list[slice]:
        return parts(count, _SCORES_A_CALL // (self.arms + 8))

    def _call(self, function: Any, bound: Any, *examples: Any) -> Callable[..., Any]:
        if function not in self._calls:
            try:
                self._calls[function] = jit.bind(function, bound, *examples)
            except jit.CompileError as error:
                raise InputError(f"{self.name} does not compile: {error}") from error
        return self._calls[function]


def _set_priors(state: Any, agent: str, rewards: str, priors: Sequence[Prior | None]) -> None:
    given = np.flatnonzero([bool(prior) for prior in priors])
    first, second = np.array([prior for prior in priors if prior]).T
    if not (
        offers(state, "set_prior") and state.set_prior(given, first, second, rewards == "real")
    ):
        raise InputError(f"{agent} takes no prior for {rewards} rewards; thompson does")

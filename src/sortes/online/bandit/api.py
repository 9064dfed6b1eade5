"""A multi-armed bandit inside a program: choose an arm, report its reward."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from sortes.agents.bandit.common.forgetting import check_half_life
from sortes.agents.thompson import Thompson
from sortes.core import checks
from sortes.core.arrays import Ints
from sortes.core.errors import InputError
from sortes.core.labels import Label, Labels, from_json
from sortes.interfaces.base import Agent
from sortes.numerics.random.rng import Rng
from sortes.online.arms_report import ArmsReport
from sortes.online.bandit import format
from sortes.online.bandit.engine import BanditEngine
from sortes.online.bandit.report import bandit_report
from sortes.online.base import OnlineAgent
from sortes.online.rewards import (
    RANGES,
    Prior,
    check_prior,
    check_reward,
    check_rewards,
    check_sums,
    summarize,
)
from sortes.online.serialization import read_agent, read_state
from sortes.online.validation import MAX_BATCH, eligible_indexes, in_order, played


class Bandit(OnlineAgent):
    """Learns which arm pays the most while it chooses among them. Threads may share one.

    `rewards` is "binary", "unit" for anything in [0, 1], or "real". `prior` is (alpha, beta), or
    (mean, sd) for real rewards, or a mapping from arms to such pairs. With `half_life`, the weight
    of a reward halves each time that so many more have come. With `minimize`, lower is better.
    """

    FORMAT: ClassVar[str] = "sortes.bandit"
    VERSION: ClassVar[int] = 2

    def __init__(
        self,
        arms: int | Iterable[Label],
        rewards: Literal["binary", "unit", "real"] = "binary",
        seed: int | None = None,
        *,
        agent: Agent | str = "thompson",
        prior: Prior | Mapping[Any, Prior] | None = None,
        half_life: float | None = None,
        minimize: bool = False,
    ) -> None:
        super().__init__(agent, seed)
        self._arms = Labels("arm", arms)
        self._rewards = checks.one_of("kind of rewards", rewards, RANGES)
        self._half_life = check_half_life(half_life)
        self._minimize = checks.flag("minimize", minimize)
        if isinstance(self._agent, Thompson) and self._agent.half_life is not None:
            if half_life not in (None, self._agent.half_life):
                raise InputError("half_life is given twice, to the bandit and to its agent")
            self._half_life = self._agent.half_life
            self._agent = dataclasses.replace(self._agent, half_life=None)
        self._prior = None if isinstance(prior, Mapping) else self._checked_prior(prior)
        self._priors = [self._prior] * len(self._arms)
        for arm, own in prior.items() if isinstance(prior, Mapping) else ():
            self._priors[self._arms.index(arm)] = self._checked_prior(own)
        self._engine = self._start(self._priors, self._rng)

    @property
    def arms(self) -> tuple[Label, ...]:
        return self._arms.names

    @property
    def rewards(self) -> str:
        return self._rewards

    def choose(self, eligible: Iterable[Label] | None = None) -> Label:
        """One arm, from among the `eligible` ones if they are given."""
        with self._lock:
            if eligible is None:
                return self._arms.names[self._engine.choose()]
            among = eligible_indexes(self._arms, eligible)
            return self._arms.names[self._engine.choose_among(among)]

    def choose_many(self, count: int, eligible: Iterable[Label] | None = None) -> list[Label]:
        """As many independent choices."""
        count = checks.integer("count", count, 0, MAX_BATCH)
        with self._lock:
            return self._arms.take(self._engine.choose_many(count, self._eligible(eligible)))

    def choose_top(self, count: int, eligible: Iterable[Label] | None = None) -> list[Label]:
        """Different arms, the best first, ranked by one round's scores."""
        with self._lock:
            among = self._eligible(eligible)
            among = np.arange(len(self._arms)) if among is None else among
            count = checks.integer("count", count, 1, among.size)
            return self._arms.take(self._engine.choose_top(count, among))

    def update(self, arm: Label, reward: float) -> None:
        """Learn one reward. Rewards may come late and in any order."""
        reward = check_reward(self._rewards, reward)
        with self._lock:
            self._engine.update(self._arms.index(arm), reward)

    def update_many(self, arms: Sequence[Label] | ArrayLike, rewards: ArrayLike) -> None:
        """Learn rewards in order: all of them, or none if one is bad."""
        names, values = in_order("arms", arms), check_rewards(self._rewards, rewards)
        with self._lock:
            self._engine.update_many(played(self._arms.index, names, values.size), values)

    def observe(
        self,
        arm: Label,
        trials: int,
        successes: int | None = None,
        *,
        mean: float | None = None,
        sd: float | None = None,
    ) -> None:
        """Learn many rewards of one arm, from their successes or from their mean and sample sd."""
        sums = summarize(self._rewards, trials, successes, mean, sd)
        stats = check_sums(self._rewards, 1, *([value] for value in sums))
        with self._lock:
            self._engine.observe(stats, [self._arms.index(arm)])

    def observe_all(
        self, trials: ArrayLike, totals: ArrayLike, squares: ArrayLike | None = None
    ) -> None:
        """Learn one period's sums, in the order of `arms`. Counts may be fractional weights.

        `squares`, which real rewards need, sums the squared deviations from each arm's mean.
        """
        with self._lock:
            stats = check_sums(self._rewards, len(self._arms), trials, totals, squares)
            self._engine.observe(stats, slice(None))

    def add_arm(self, arm: Label, prior: Prior | None = None) -> None:
        with self._lock:
            arms = Labels("arm", [*self._arms, arm])
            priors = [*self._priors, self._checked_prior(prior) or self._prior]
            self._engine = self._restart(priors, slice(None), self._rng)
            self._arms, self._priors = arms, priors

    def remove_arm(self, arm: Label) -> None:
        """Drop an arm and all that was learned of it."""
        with self._lock:
            kept = np.delete(np.arange(len(self._arms)), self._arms.index(arm))
            arms = Labels("arm", [self._arms.names[index] for index in kept])
            priors = [self._priors[index] for index in kept]
            self._engine = self._restart(priors, kept, self._rng)
            self._arms, self._priors = arms, priors

    def allocation(self, eligible: Iterable[Label] | None = None) -> dict[Label, float]:
        """The probability that `choose` now gives each arm.

        It is exact for the built-in agents, and counted from 10,000 draws for any other.
        """
        with self._lock:
            allocation = self._engine.allocation(self._eligible(eligible))
            return dict(zip(self._arms, allocation.tolist(), strict=True))

    def report(self, level: float = 0.95, *, control: Label | None = None) -> ArmsReport:
        """Each arm's mean and lift over `control`, and a verdict that may be read at any time.

        Only the `split` depends on the agent.
        """
        with self._lock:
            arms, priors = self._arms.names, self._priors
            control = None if control is None else arms[self._arms.index(control)]
            stats = self._engine.given_stats()
            engine = self._engine
            if engine.can_refit:
                # Fitted afresh, so that the same rewards always give the same report.
                engine = self._restart(priors, slice(None), Rng.from_seed(0))
            split = engine.allocation(None)
        options = {"level": level, "control": control, "minimize": self._minimize, "split": split}
        return bandit_report(self._rewards, arms, priors, stats, **options)

    def __repr__(self) -> str:
        arms = list(self.arms) if len(self._arms) <= 12 else len(self._arms)
        return f"Bandit({arms}, rewards={self._rewards!r}, agent={self._agent.spec()!r})"

    def _checked_prior(self, prior: Any) -> Prior | None:
        return None if prior is None else check_prior(self._rewards, prior)

    def _eligible(self, eligible: Iterable[Label] | None) -> Ints | None:
        return None if eligible is None else eligible_indexes(self._arms, eligible)

    def _start(self, priors: list[Prior | None], rng: Rng) -> BanditEngine:
        return BanditEngine(
            self._agent, self._rewards, priors, self._half_life, self._minimize, rng
        )

    def _restart(self, priors: list[Prior | None], kept: Any, rng: Rng) -> BanditEngine:
        """The agent started anew, on arms of which the first have the sums of the `kept` ones."""
        engine = self._start(priors, rng)
        engine.take(self._engine, kept)
        return engine

    def _contents(self) -> dict[str, Any]:
        engine = self._engine
        engine.refit_if_stale()
        contents = {
            "rewards": self._rewards,
            **self._written_agent,
            "half_life": self._half_life,
            "minimize": self._minimize,
            "prior": self._prior and list(self._prior),
            **format.write_arms(self._arms.names, self._priors, engine.given_stats()),
        }
        basis = format.basis(contents, self._priors, engine.can_refit)
        return contents | {"state": engine.write_state(basis, engine.can_refit)}

    @classmethod
    def _from_contents(cls, contents: dict[str, Any], seed: int | None) -> Self:
        names = Labels("arm", [from_json(arm["arm"]) for arm in contents["arms"]])
        bandit = cls(
            names,
            contents["rewards"],
            seed,
            agent=read_agent(contents),
            prior={name: arm["prior"] for name, arm in zip(names, contents["arms"], strict=True)},
            half_life=contents["half_life"],
            minimize=contents.get("minimize", False),
        )
        bandit._prior = bandit._checked_prior(contents["prior"])
        engine, stats = bandit._engine, format.read_stats(contents)
        basis = format.basis(contents, bandit._priors, engine.can_refit)
        if contents.get("state") is not None:
            if read_state(engine.whole_state, contents["state"], basis):
                engine.mark_fitted()
                return bandit
            engine = bandit._engine = bandit._start(bandit._priors, bandit._rng)
        engine.add_stats(engine.mirrored(stats), slice(None), to="be rebuilt from its sums")
        return bandit

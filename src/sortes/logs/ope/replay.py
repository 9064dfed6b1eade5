"""`replay`: how a learning agent would have done on a log of uniformly random choices.

The agent is shown only the rows in which it picks the logged arm, and those are distributed as its
own run would be (Li, Chu, Langford and Wang 2011).
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy.special import chdtrc

from sortes.agents.registry import AGENTS
from sortes.core import checks, jit, text
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError, option
from sortes.core.jit import tree
from sortes.core.report import Report
from sortes.interfaces.bandit import BanditAgent, BanditProblem
from sortes.interfaces.base import Agent
from sortes.interfaces.contextual import ContextualAgent, ContextualProblem
from sortes.logs.common.decisions import UNIFORM, DecisionColumns, Decisions, read_decisions
from sortes.logs.common.features import feature_matrix
from sortes.logs.common.grouping import are_binary
from sortes.logs.common.order import sorted_by
from sortes.logs.common.reading import Spelling
from sortes.logs.ope.estimators import Estimate, estimates_columns, estimates_table, plain_mean
from sortes.numerics.random.rng import Rng
from sortes.tables import Where, read_table

MAX_RUNS = 10_000
# Compiled code returns this often, so that Ctrl-C is seen.
_ROWS_PER_BLOCK = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Replay(Report):
    """What an agent earned per step, beside the uniform choices of the log."""

    agent: str
    reward: Estimate
    logged: Estimate
    rows: int
    steps: float
    """The mean number of rows that a run used."""
    runs: int
    shares: dict[str, float]
    """How the agent's steps were spread over the arms."""
    level: float
    notes: tuple[str, ...]
    minimize: bool = False
    """Whether the rewards are costs."""

    def to_dict(self) -> dict[str, Any]:
        named = {"reward": self.reward._asdict(), "logged": self.logged._asdict()}
        return vars(self) | named | {"notes": list(self.notes)}

    def __str__(self) -> str:
        table = estimates_table("policy", self._named(), self.level, self.minimize)
        return "\n".join([table, "", *self._notes()])

    __repr__ = __str__

    def _named(self) -> dict[str, Estimate]:
        return {self.agent: self.reward, "uniform, as logged": self.logged}

    def _columns(self) -> Mapping[str, Any]:
        return estimates_columns("policy", self._named())

    def _notes(self) -> Sequence[str]:
        favourite = max(self.shares, key=self.shares.__getitem__)
        summary = (
            f"The log's {self.rows:,} rows stand for {self.steps:,.0f} steps of the agent, which "
            f"gave {self.shares[favourite]:.0%} of them to {text.cell(favourite)}."
        )
        return [summary, *self.notes]


def replay(
    table: Any,
    agent: Agent | str = "thompson",
    *,
    features: Sequence[str] = (),
    runs: int = 20,
    seed: int | None = 0,
    level: float = 0.95,
    minimize: bool | None = None,
    where: Where = None,
    blank: str | None = None,
    missing: Any = None,
    success_value: Any = None,
    arm: str | None = None,
    unit: str | None = None,
    reward: str | None = None,
    cost: str | None = None,
    count: str | None = None,
    propensity: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Replay:
    """Run `agent` through the log in order, `runs` times. With `features`, it sees a context."""
    runs, seed = checks.integer("runs", runs, 1, MAX_RUNS), checks.seed(seed)
    level = checks.number("level", level, 0.01, 0.999999)
    settings = AGENTS.resolve(agent, allow_files=True)
    source = read_table(table, where=where, sheet=sheet, decimal=decimal)
    features = source.all_named(features)
    assumed = propensity is None and not source.candidates("propensity")
    propensity = UNIFORM if assumed else propensity
    columns = DecisionColumns(arm, reward, cost, propensity, unit, count)
    log = read_decisions(
        source, columns, Spelling(blank, success_value, missing), minimize, features=features
    )
    _require_uniform(log, source.name, source.taken.get("propensity"))
    if assumed and log.confounder:
        raise InputError(
            f"{source.name}: the split between the arms changes with {log.confounder!r}, and "
            "replay needs a uniformly random log; if the arm came first, say "
            f"{option('propensity', UNIFORM)}"
        )
    if column := sorted_by(log.arms, log.rewards, np.full(len(log.rows), 1 / len(log.names))):
        raise InputError(
            f"{source.name}: the rows come in runs of one {column}, so they are not in the order "
            "of independent decisions; sort them by time, or shuffle them"
        )

    contexts, trials, scores = feature_matrix(log.rows, features), np.zeros(len(log.names)), []
    for run in range(runs):
        used = _play(settings, log, contexts, Rng.from_seed(seed, run))
        if not used.any():
            raise InputError(f"{source.name} is too short: the agent never picks a logged arm")
        trials += np.bincount(log.arms[used], minlength=trials.size)
        scores.append(
            plain_mean(log.rewards[used], level, None if log.units is None else log.units[used])
        )
    # Runs share the log and so its luck: the interval allows for all the noise of a single run.
    value, low, high = np.mean(scores, axis=0).tolist()
    luck = NormalDist().inv_cdf((1 + level) / 2) * float(np.std(scores, axis=0)[0])
    low, high = value - math.hypot(value - low, luck), value + math.hypot(high - value, luck)
    if are_binary(log.rewards):
        low, high = max(low, 0.0), min(high, 1.0)
    shares = dict(zip(log.names, (trials / trials.sum()).tolist(), strict=True))
    return Replay(
        settings.spec(), Estimate(value, low, high), plain_mean(log.rewards, level, log.units),
        len(log.rows), float(trials.sum() / runs), runs, shares, level, tuple(log.notes),
        log.minimize,
    )  # fmt: skip


def _require_uniform(log: Decisions, name: str, column: str | None) -> None:
    count = len(log.names)
    advice = "replay needs a uniformly random log; evaluate takes any log with propensities"
    if column is not None:
        even = np.abs(log.propensities / log.propensities[0] - 1) < 0.01
        log.rows.require(even, column, f"must be the same in every row ({advice})")
    trials = np.bincount(log.arms, minlength=count)
    if count > 1 and chdtrc(count - 1, count * trials.var() / trials.mean()) < 1e-6:
        raise InputError(
            f"{name} has {trials.max():,} rows of the arm {log.names[trials.argmax()]!r} and "
            f"{trials.min():,} of {log.names[trials.argmin()]!r}: {advice}"
        )


def _play(agent: Agent, log: Decisions, contexts: Floats, rng: Rng) -> Bools:
    """Which rows one run uses."""
    rewards, arms, width = log.maximized(), len(log.names), contexts.shape[1]
    unit = rewards.min() >= 0 and rewards.max() <= 1
    known: dict[str, Any] = {
        "arms": arms,
        "steps": max(rewards.size // arms, 1),
        "reward_range": (0.0, 1.0) if unit else (-math.inf, math.inf),
        "binary": are_binary(rewards),
    }
    problem = ContextualProblem(features=width, **known) if width else BanditProblem(**known)
    agent.check_kind(problem)
    state, used = agent.start(problem), np.zeros(rewards.size, bool)
    tree.check_state(state, agent.name)
    columns = log.arms, rewards, contexts[:, None, :], used
    loop: Any = _play_with_contexts if width else _play_without
    play = jit.specialize(loop, state, rng, *columns)
    # Runs begin at different rows in the first tenth, or all would have the same early luck.
    opening = rewards.size // 10
    first = int(rng.uniform() * opening)
    for start, end in ((first, opening), (0, first), (opening, rewards.size)):
        for row in range(start, end, _ROWS_PER_BLOCK):
            play(state, rng, *(column[row : min(row + _ROWS_PER_BLOCK, end)] for column in columns))
    return used


def _play_without(
    agent: BanditAgent, rng: Rng, arms: Ints, rewards: Floats, contexts: Floats, used: Bools
) -> None:
    """With no context, the agent picks once, and waits for the next row of that arm."""
    row = 0
    while row < arms.size:
        wanted = agent.act(rng)
        while row < arms.size and arms[row] != wanted:
            row += 1
        if row < arms.size:
            used[row] = True
            agent.update(wanted, rewards[row], rng)
            row += 1


def _play_with_contexts(
    agent: ContextualAgent, rng: Rng, arms: Ints, rewards: Floats, contexts: Floats, used: Bools
) -> None:
    for row in range(arms.size):
        if agent.act(contexts[row], rng) == arms[row]:
            used[row] = True
            agent.update(arms[row], rewards[row], contexts[row], rng)

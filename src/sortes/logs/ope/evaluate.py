"""`evaluate`: what another policy would have earned, and whether the log can tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sortes.core import checks, text
from sortes.core.errors import InputError
from sortes.logs.common.decisions import read_decisions
from sortes.logs.common.features import feature_matrix
from sortes.logs.ope import importance_weights
from sortes.logs.ope.estimators import (
    Estimate,
    effective_size,
    estimates,
    estimates_table,
    plain_mean,
)
from sortes.logs.ope.policies import Column, Saved, parse_policy
from sortes.tables import Where, read_table

MIN_EFFECTIVE_SIZE = 50
_TITLES = {"ips": "IPS", "snips": "SNIPS", "dr": "doubly robust"}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A policy's mean reward by three estimators, beside what the logger itself earned."""

    policy: str
    estimates: Mapping[str, Estimate]
    logged: Estimate
    rows: int
    effective_sample_size: float
    warnings: tuple[str, ...]
    """The reasons why the log cannot answer."""
    level: float
    notes: tuple[str, ...]
    if_steady: Estimate | None
    """Where the weights fail: the answer if an arm pays alike whenever and whomever it serves."""

    @property
    def reliable(self) -> bool:
        return not self.warnings

    @property
    def verdict(self) -> str:
        if not self.warnings:
            return (
                f"The policy would have earned {_about(self.estimates['dr'])}; "
                f"the log earned {text.cell(self.logged.value)}."
            )
        verdict = f"Unreliable: this log cannot answer, because {'; and '.join(self.warnings)}."
        if self.if_steady is None:
            return verdict
        return (
            f"{verdict}\nBut if each arm pays the same whenever and to whomever it is served, the "
            f"policy would have earned {_about(self.if_steady)}, by the arms' own means. "
            "To do without that assumption, give the next experiment a floor, such as 0.05."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "policy": self.policy,
            "estimates": {name: estimate._asdict() for name, estimate in self.estimates.items()},
            "logged": self.logged._asdict(),
            "if_steady": self.if_steady and self.if_steady._asdict(),
            "rows": self.rows,
            "effective_sample_size": self.effective_sample_size,
            "reliable": self.reliable,
            "level": self.level,
            "verdict": self.verdict,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        named = {_TITLES[key]: e for key, e in self.estimates.items()} | {"as logged": self.logged}
        table = estimates_table("estimate", named, self.level)
        size = f"Effective sample size: {self.effective_sample_size:,.1f} of {self.rows:,} rows."
        return "\n".join(
            [f"Policy: {text.cell(self.policy)}", "", table, "", size, self.verdict, *self.notes]
        )

    __repr__ = __str__


def evaluate(
    table: Any,
    policy: Any = "uniform",
    *,
    features: Sequence[str] = (),
    level: float = 0.95,
    where: Where = None,
    arm: str | None = None,
    reward: str | None = None,
    propensity: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Evaluation:
    """Estimate the mean reward of `policy` from a log of arm, reward and propensity.

    A policy is "uniform", "always:A", a mapping of weights or "weights:A=0.8,B=0.2",
    "column:NAME" for its probability of each logged arm, a bandit, or the path of a saved one.
    `features` are columns, known before the decision, that help to predict the reward.
    """
    level = checks.number("level", level, 0.01, 0.999999)
    source = read_table(table, where=where, sheet=sheet, decimal=decimal)
    chosen = parse_policy(policy, source)
    features = source.all_named(features)
    labels = list(chosen.categories.values()) if isinstance(chosen, Saved) else []
    numbers = list(chosen.numbers.values()) if isinstance(chosen, Saved) else []
    own = [chosen.column] if isinstance(chosen, Column) else []
    log = read_decisions(
        source, arm, reward, propensity, labels=labels, numbers=numbers + own, features=features
    )
    inputs = feature_matrix(log.rows, list(dict.fromkeys([*features, *labels, *numbers])))
    if isinstance(chosen, Column):
        if policy in log.names:
            raise InputError(
                f"{policy!r} is a column and an arm; write column:{policy} or always:{policy}"
            )
        target = None
        sample, warnings = importance_weights.by_column(
            log, log.rows.numbers(chosen.column, 0, 1), inputs
        )
    else:
        target = chosen.target(log)
        sample, warnings = importance_weights.by_target(log, target, inputs)
    notes, size = log.notes, effective_size(sample.weights)
    if skipped := len(log.rows) - sample.rewards.size:
        notes = [*notes, f"Rows left out as none of the policy's arms was eligible: {skipped:,}."]
    if size < MIN_EFFECTIVE_SIZE:
        warnings.insert(0, f"its effective sample size is only {size:.1f}")
    steady = None
    if warnings and target and log.context_free and not (labels or numbers):
        steady = importance_weights.by_frequencies(log, target)
    return Evaluation(
        chosen.name, estimates(sample, level), plain_mean(sample.rewards, level),
        sample.rewards.size, size, tuple(warnings), level, tuple(notes),
        steady and estimates(steady, level)["snips"],
    )  # fmt: skip


def _about(estimate: Estimate) -> str:
    value, low, high = map(text.cell, estimate)
    return f"about {value} a decision ({low} to {high})"

"""`evaluate`: off-policy evaluation of what another policy would have earned."""

from collections.abc import Sequence
from typing import Any

from sortes.core import checks, text
from sortes.core.errors import InputError, option
from sortes.logs.common.decisions import DecisionColumns, Decisions, read_decisions
from sortes.logs.common.features import feature_matrix
from sortes.logs.common.grouping import are_binary, design_effect
from sortes.logs.common.reading import Spelling
from sortes.logs.ope import importance_weights
from sortes.logs.ope.bandit_policies import Saved, Trained, shares_rows
from sortes.logs.ope.estimators import Sample, effective_size, estimates, plain_mean
from sortes.logs.ope.evaluation import Evaluation
from sortes.logs.ope.policies import Choice, Column, parse_policy
from sortes.tables import Where, read_table

MIN_EFFECTIVE_SIZE = 50
_MAX_TO_COME = 0.1
# Each fold's rewards also steer the other folds' policies, which can double the variance.
_CROSS_VALIDATION_INFLATION = 2.0


def evaluate(
    table: Any,
    policy: Any = "uniform",
    *,
    features: Sequence[str] = (),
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
) -> Evaluation:
    """Estimate the mean reward of `policy` from a log of arm, reward and propensity.

    A policy is "uniform", "always:A", a mapping of weights or "weights:A=0.8,B=0.2",
    "choice:NAME" for a column of its arms, "column:NAME" for its probability of each logged arm, a
    bandit, or the path of a saved one. An agent, or "train:AGENT", is trained on some folds of the
    log and judged on the others.
    `features` are columns, known before the decision, that help to predict the reward.
    """
    level = checks.number("level", level, 0.01, 0.999999)
    source = read_table(table, where=where, sheet=sheet, decimal=decimal)
    features = source.all_named(features)
    chosen = parse_policy(policy, source, features)
    labels = list(chosen.categories.values()) if isinstance(chosen, Saved) else []
    numbers = list(chosen.numbers.values()) if isinstance(chosen, Saved) else []
    probabilities = [chosen.column] if isinstance(chosen, Column) else []
    choices = [chosen.column] if isinstance(chosen, Choice) else []
    if minimize is None and reward is not None and not isinstance(chosen, Trained):
        minimize = False  # A fixed policy's mean is the same whichever way is better.
    columns = DecisionColumns(arm, reward, cost, propensity, unit, count)
    log = read_decisions(
        source, columns, Spelling(blank, success_value, missing), minimize,
        labels=labels + choices, numbers=numbers + probabilities, features=features,
    )  # fmt: skip
    inputs = feature_matrix(log.rows, list(dict.fromkeys([*features, *labels, *numbers])))
    if isinstance(chosen, Column):
        if policy in log.names:
            raise InputError(
                f"{policy!r} is a column and an arm; write column:{policy} or always:{policy}"
            )
        target, probs = None, log.rows.numbers(chosen.column, 0, 1)
        sample, warnings = importance_weights.by_column(log, probs, inputs)
        if {"0", "1"} <= set(log.names) and are_binary(probs):
            log.notes.append(
                f"{chosen.column!r} was read as the policy's probability of the logged arm. If it "
                f"names an arm, say {option('policy', f'choice:{chosen.column}')}."
            )
    else:
        target = chosen.target(log)
        sample, warnings = importance_weights.by_target(log, target, inputs)

    size, notes = effective_size(sample.weights), list(log.notes)
    units = log.units if log.units is None or target is None else log.units[target.playable()]
    inflation = 1.0
    if units is not None:
        inflation = design_effect(sample.weights * sample.residuals + sample.expected, units)
        notes.append(
            f"The intervals allow for the rows of one {source.taken['unit']!r} being alike."
        )
    if size / inflation < MIN_EFFECTIVE_SIZE:
        warnings.insert(0, f"its effective sample size is only {size / inflation:.1f}")
    if log.to_come > _MAX_TO_COME:
        warnings.append("too many of its rewards are still to come")
    if log.confounder:
        warnings.append(f"its split changes with {log.confounder!r}, and so was not uniform")
    trained = isinstance(chosen, Trained)
    learned = isinstance(chosen, Saved) and _has_learned(chosen, log, warnings, notes)
    steady = None
    own_means_serve = log.context_free and log.to_come <= _MAX_TO_COME and not (trained or learned)
    if warnings and target and own_means_serve and not (labels or numbers):
        steady = importance_weights.by_frequencies(log, target)
    found = estimates(sample, level, inflation * (_CROSS_VALIDATION_INFLATION if trained else 1))
    notes += _explanations(log, sample, found["ips"].value)
    return Evaluation(
        chosen.name, found, plain_mean(sample.rewards, level, units), sample.rewards.size,
        size / inflation, tuple(warnings), level, tuple(notes),
        steady and estimates(steady, level, inflation)["snips"], log.minimize,
    )  # fmt: skip


def _has_learned(saved: Saved, log: Decisions, warnings: list[str], notes: list[str]) -> bool:
    """Whether the bandit has clearly learned from this log. If it may have, that is noted."""
    trials, totals = saved.learned(log)
    if not trials.any():
        return False
    advice = f"{option('policy', 'train:thompson')} trains and judges on separate folds"
    if shares_rows(log, trials, totals):
        warnings.append(
            f"the bandit has learned from its rows, and so looks better than it is; {advice}"
        )
        return True
    notes.append(f"This holds only if the bandit has learned from none of these rows; {advice}.")
    return False


def _explanations(log: Decisions, sample: Sample, ips: float) -> list[str]:
    notes = []
    if skipped := len(log.rows) - sample.rewards.size:
        notes.append(f"Rows left out as none of the policy's arms was eligible: {skipped:,}.")
    if not min(sample.rewards.min(), 0) <= ips <= max(sample.rewards.max(), 0):
        notes.append(
            f"IPS lies beyond every reward because the weights average "
            f"{text.cell(float(sample.weights.mean()))}, not 1: the log holds more of the policy's "
            "choices than its propensities would lead one to expect. SNIPS and the doubly robust "
            "estimate correct for that."
        )
    return notes

"""The policies that `evaluate` takes, as the probability that they give each arm in each row."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortes.agents.registry import AGENTS
from sortes.core import checks
from sortes.core.errors import InputError, short_repr, unknown
from sortes.interfaces.base import Agent
from sortes.logs.common.decisions import UNIFORM, Decisions
from sortes.logs.common.features import require_memory
from sortes.logs.ope.bandit_policies import Saved, Trained
from sortes.logs.ope.importance_weights import Target
from sortes.online.loading import load_online
from sortes.tables import Table, spelled
from sortes.tables.inference import column_names

_FORMS = (
    "uniform, always:ARM, weights:A=0.8,B=0.2, choice:NAME, column:NAME, train:AGENT or a saved "
    "bandit"
)


@dataclass(frozen=True)
class Weights:
    """Fixed weights, spread over the eligible arms. None is the same weight for each."""

    name: str
    weights: Mapping[str, float] | None

    def target(self, log: Decisions) -> Target:
        weights = self.weights or dict.fromkeys(log.names, 1.0)
        for arm in set(weights) - set(log.names):
            if weights[arm]:
                raise InputError(f"the log cannot answer for an {unknown('arm', arm, log.names)}")
        probs = log.eligible_sets * np.array([weights.get(arm, 0.0) for arm in log.names])
        totals = probs.sum(axis=1, keepdims=True)
        return Target(probs / np.where(totals > 0, totals, 1), log.set_of_row, log.names)


@dataclass(frozen=True)
class Column:
    """The policy's probability of each row's logged arm. That of the other arms is unknown."""

    column: str

    @property
    def name(self) -> str:
        return f"column {self.column}"


@dataclass(frozen=True)
class Choice:
    """The arm that the policy would have chosen in each row."""

    column: str

    @property
    def name(self) -> str:
        return f"the arm in {self.column}"

    def target(self, log: Decisions) -> Target:
        choices = log.rows.labels(self.column)
        chosen = list(map(str, choices.names))
        names = list(dict.fromkeys([*log.names, *chosen]))
        require_memory(len(chosen) * len(names), "the policy's choices")
        probs = np.equal.outer(chosen, names).astype(float)
        return Target(probs, choices.codes.astype(np.int64), names)


def parse_policy(
    given: Any, table: Table, features: Sequence[str]
) -> Weights | Column | Choice | Saved | Trained:
    if isinstance(given, Agent):
        return Trained(given, features)
    if isinstance(given, Mapping):
        return _weights(list(given.items()))
    if hasattr(given, "allocation"):
        return Saved.create(type(given).__name__, given, table)
    if not isinstance(given, str | int | os.PathLike) or given == "":
        raise InputError(f"a policy is {_FORMS}, not {short_repr(given)}")
    text = spelled(given).strip()
    if isinstance(given, os.PathLike) or text.lower().endswith(".json"):
        return Saved.create(
            text, load_online(given if isinstance(given, os.PathLike) else text), table
        )
    form, _, rest = text.partition(":")
    if text.lower() == UNIFORM:
        return Weights(UNIFORM, None)
    if form == "train" and rest:
        return Trained(AGENTS.resolve(rest, allow_files=True), features)
    if form == "always" and rest:
        return _always(rest)
    if form == "choice" and rest:
        return Choice(table.column("policy", rest))
    if form == "column" and rest:
        return _column(table, rest)
    if "=" in text:
        try:
            return _weights(list(_pairs(text.removeprefix("weights:"))))
        except ValueError as error:
            raise InputError(f"in the policy {short_repr(text)}: {error!s:.200}") from None
    return _column(table, text) if text in table.columns else _always(text)


def _pairs(text: str) -> Iterator[tuple[str, float]]:
    """From A=0.8,B=0.2. An arm's name may hold a comma or a colon, since a weight cannot."""
    arm, *rests = text.split("=")
    for rest in rests:
        weight, *after = re.split("[,:]", rest, maxsplit=1)
        yield arm.strip(), float(weight.strip().removesuffix("%"))
        arm = "".join(after)
    if arm.strip():
        raise ValueError(f"{short_repr(arm)} has no weight; a weight's decimal mark is the point")


def _column(table: Table, name: str) -> Column:
    # The propensities are the logger's own policy, and must stay free for their role.
    logger = column_names.is_usual("propensity", name)
    return Column(table.named(name) if logger else table.column("policy", name))


def _always(arm: str) -> Weights:
    return Weights(f"always {arm}", {arm: 1.0})


def _weights(pairs: Sequence[tuple[Any, Any]]) -> Weights:
    named = ((spelled(arm), weight) for arm, weight in pairs)
    weights = {arm: checks.number(f"the weight of {arm:.80}", w, 0, 1e100) for arm, w in named}
    total = sum(weights.values())
    if len(weights) < len(pairs) or not total:
        raise InputError("weights must name each arm once, and give one a weight above 0")
    return Weights(", ".join(f"{w / total:.1%} {arm}" for arm, w in weights.items()), weights)

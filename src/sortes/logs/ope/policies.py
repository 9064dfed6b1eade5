"""The policies that `evaluate` takes, as the probability that they give each arm in each row."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError, short_repr, unknown
from sortes.logs.common.decisions import UNIFORM, Decisions
from sortes.logs.common.export_format import CONTEXT_PREFIX
from sortes.logs.common.features import require_memory
from sortes.online.loading import load_online
from sortes.tables import Table, spelled
from sortes.tables.inference import column_names

_FORMS = "uniform, always:ARM, weights:A=0.8,B=0.2, column:NAME or the path of a saved bandit"


class Target(NamedTuple):
    """Row i draws from probs[groups[i]]. Some arms may not be in the log."""

    probs: Floats
    groups: Ints
    names: list[str]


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
class Saved:
    """A bandit as it stands: it does not learn from the log."""

    name: str
    bandit: Any
    categories: Mapping[Any, str]
    numbers: Mapping[Any, str]
    """The log's column for each of a contextual bandit's features."""

    def target(self, log: Decisions) -> Target:
        own = {str(arm): arm for arm in self.bandit.arms}
        names = list(dict.fromkeys([*log.names, *own]))
        numbered = {name: index for index, name in enumerate(names)}
        indices = np.array([numbered[arm] for arm in own])
        contexts = self._contexts(log)
        groups = np.arange(len(log.rows)) if contexts else log.set_of_row
        require_memory((groups.max() + 1) * len(names), "the bandit's choices")
        probs = np.zeros((groups.max() + 1, len(names)))
        for number, eligible_set in enumerate(log.eligible_sets):
            listed = [own[arm] for arm in np.array(log.names, object)[eligible_set] if arm in own]
            if not listed:
                continue
            eligible = None if eligible_set.all() else listed
            if contexts:
                members = np.flatnonzero(log.set_of_row == number)
                batch = {feature: cells[members] for feature, cells in contexts.items()}
                probs[np.ix_(members, indices)] = self.bandit.allocation_many(batch, eligible)
            else:
                probs[number, indices] = list(self.bandit.allocation(eligible=eligible).values())
        return Target(probs, groups, names)

    def _contexts(self, log: Decisions) -> dict[Any, Any]:
        contexts: dict[Any, Any] = {f: log.rows.numbers(c) for f, c in self.numbers.items()}
        for feature, column in self.categories.items():
            names, codes = log.rows.labels(column)
            contexts[feature] = np.array([str(name) for name in names], object)[codes]
        return contexts


def parse_policy(given: Any, table: Table) -> Weights | Column | Saved:
    if isinstance(given, Mapping):
        return _weights(list(given.items()))
    if hasattr(given, "allocation"):
        return _saved(type(given).__name__, given, table)
    if not isinstance(given, str | int | os.PathLike) or given == "":
        raise InputError(f"a policy is {_FORMS}, not {short_repr(given)}")
    text = spelled(given).strip()
    if isinstance(given, os.PathLike) or text.lower().endswith(".json"):
        return _saved(text, load_online(given if isinstance(given, os.PathLike) else text), table)
    form, _, rest = text.partition(":")
    if text.lower() == UNIFORM:
        return Weights(UNIFORM, None)
    if form in ("always", "arm") and rest:
        return _always(rest.removeprefix("arm="))
    if form == "column" and rest:
        return _column(table, rest.removeprefix("name="))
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


def _saved(name: str, bandit: Any, table: Table) -> Saved:
    if not hasattr(bandit, "allocation"):
        raise InputError(f"{name} is a {type(bandit).__name__}, which does not choose among arms")
    categories: dict[Any, str] = {}
    numbers: dict[Any, str] = {}
    if hasattr(bandit, "allocation_many"):
        for feature in bandit.to_dict()["columns"] or ():
            exported = f"{CONTEXT_PREFIX}{feature['name']}"
            column = exported if exported in table.columns else table.named(feature["name"])
            (numbers if feature["level"] is None else categories)[feature["name"]] = column
    return Saved(name, bandit, categories, numbers)

"""A bandit as the policy: as it stands, or trained here and judged on rows that it has not seen.

A bandit favours the arms that were lucky in the rows that it learned from. If it is judged on those
same rows, their luck is counted again as its reward.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtr

from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError
from sortes.interfaces.base import Agent
from sortes.logs.common.decisions import FOLDS, Decisions
from sortes.logs.common.export_format import CONTEXT_PREFIX
from sortes.logs.common.features import feature_matrix, require_memory
from sortes.logs.common.grouping import are_binary
from sortes.logs.ope.importance_weights import Target
from sortes.posteriors import arm_stats
from sortes.posteriors.arm_stats import ArmStats
from sortes.tables import Table

# How often a bandit that learned from other rows may be taken for one that learned from these.
_FALSE_ALARMS = 0.002
_ROWS_PER_CALL = 100_000


@dataclass(frozen=True)
class Saved:
    """A bandit as it stands: it does not learn from the log."""

    name: str
    bandit: Any
    categories: Mapping[Any, str]
    numbers: Mapping[Any, str]
    """The log's column for each of a contextual bandit's features."""

    @classmethod
    def create(cls, name: str, bandit: Any, table: Table) -> "Saved":
        if not hasattr(bandit, "allocation"):
            kind = type(bandit).__name__
            raise InputError(f"{name} is a {kind}, which does not choose among arms")
        categories: dict[Any, str] = {}
        numbers: dict[Any, str] = {}
        if hasattr(bandit, "allocation_many"):
            for feature in bandit.to_dict()["columns"] or ():
                exported = f"{CONTEXT_PREFIX}{feature['name']}"
                column = exported if exported in table.columns else table.named(feature["name"])
                if feature["level"] is not None:
                    categories[feature["name"]] = column
                elif feature["kind"] in ("number", "offset"):
                    numbers[feature["name"]] = column
        return cls(name, bandit, categories, numbers)

    def target(self, log: Decisions) -> Target:
        names = list(dict.fromkeys([*log.names, *map(str, self.bandit.arms)]))
        contexts = self._contexts(log)
        groups = np.arange(log.arms.size) if contexts else log.set_of_row
        target = _blank_target(groups, names)
        _fill(target, self.bandit, log, np.arange(log.arms.size), contexts)
        return target

    def _contexts(self, log: Decisions) -> dict[Any, Any]:
        contexts: dict[Any, Any] = {f: log.rows.values[c] for f, c in self.numbers.items()}
        for feature, column in self.categories.items():
            names, codes = log.rows.coded[column]
            contexts[feature] = np.fromiter(map(_category, names), object)[codes]
        return contexts

    def learned(self, log: Decisions) -> tuple[Floats, Floats | None]:
        """For each of the log's arms, the bandit's trials and, if it keeps it, its total reward."""
        rows = {str(row.arm): row for row in self.bandit.report().arms}
        trials = np.array([rows[name].trials if name in rows else 0.0 for name in log.names])
        if hasattr(self.bandit, "allocation_many"):
            return trials, None
        with suppress(InputError):  # A user's agent may have no saved form.
            saved = dict(zip(rows, self.bandit.to_dict()["arms"], strict=True))
            return trials, np.array([saved[n]["total"] if n in saved else 0.0 for n in log.names])
        return trials, None


def _category(cell: object) -> Any:
    """A cell as the bandit was given it: missing, a name, or a JSON list of names."""
    with suppress(ValueError, RecursionError):
        if str(cell).startswith("["):
            return json.loads(str(cell))
    return str(cell) or None


def shares_rows(log: Decisions, trials: Floats, totals: Floats | None) -> bool:
    """Whether a bandit's figures agree with the log's more closely than other rows' would.

    It is the lower tail of a chi-squared test: on the arms' means, or else on their trials.
    """
    size = log.arms.size
    rows = ArmStats.from_sums(np.ones(size), log.rewards, np.zeros(size))
    logged = arm_stats.pool(rows, log.arms, trials.size)
    if (trials == logged.trials).all() and (totals is None or np.allclose(totals, logged.totals)):
        return True
    if totals is None:
        # Arms that are served in turn get even trials in any two logs.
        if np.ptp(logged.trials) <= 1:
            return False
        shares = (trials + logged.trials) / (trials.sum() + size)
        gaps, freedom = trials / trials.sum() - logged.trials / size, -1
        variances = shares * (1 / trials.sum() + 1 / size)
    else:
        both = (trials > 0) & (logged.trials > 1)
        n, m = trials[both], logged.trials[both]
        gaps, freedom = totals[both] / n - logged.means[both], 0
        variances = logged.sum_sq_dev[both] / (m - 1) * (1 / n + 1 / m)
    tested = variances > 0
    freedom += int(tested.sum())
    # With fewer arms, whole counts agree too often by chance, and the luck of the best is small.
    statistic = (gaps[tested] ** 2 / variances[tested]).sum()
    return freedom >= 3 and bool(chdtr(freedom, statistic) < _FALSE_ALARMS)


@dataclass(frozen=True)
class Trained:
    """In each fold, a bandit that has learned from all the other folds (cross-validation)."""

    agent: Agent
    features: Sequence[str]

    @property
    def name(self) -> str:
        return f"{self.agent.spec()}, trained on the other folds"

    def target(self, log: Decisions) -> Target:
        from sortes.online.bandit.api import Bandit
        from sortes.online.contextual.api import ContextualBandit

        inputs, rewards = feature_matrix(log.rows, self.features), log.maximized()
        unit = rewards.min() >= 0 and rewards.max() <= 1
        kind: Any = "binary" if are_binary(rewards) else "unit" if unit else "real"
        by_set = log.folds.astype(np.int64) * len(log.eligible_sets) + log.set_of_row
        target = _blank_target(np.arange(rewards.size) if inputs.size else by_set, log.names)
        contexts = dict(enumerate(inputs.T))
        for fold in range(FOLDS):
            seen = np.flatnonzero(log.folds != fold)
            create = ContextualBandit if contexts else Bandit
            bandit = create(len(log.names), kind, seed=0, agent=self.agent)
            for part in np.array_split(seen, 1 + seen.size // _ROWS_PER_CALL):
                extra: Any = [inputs[part]] if contexts else []
                if part.size:
                    bandit.update_many(log.arms[part], rewards[part], *extra)
            held_out = np.flatnonzero(log.folds == fold)
            _fill(target, bandit, log, held_out, contexts, log.names)
        return target


def _blank_target(groups: Ints, names: list[str]) -> Target:
    require_memory((groups.max() + 1) * len(names), "the bandit's choices")
    return Target(np.zeros((groups.max() + 1, len(names))), groups, names)


def _fill(
    target: Target,
    bandit: Any,
    log: Decisions,
    rows: Ints,
    contexts: Mapping[Any, Any],
    names: Sequence[str] | None = None,
) -> None:
    """Write the bandit's allocation in these rows. `names` are its arms as the log has them."""
    own = dict(zip(names or map(str, bandit.arms), bandit.arms, strict=True))
    numbered = {name: index for index, name in enumerate(target.names)}
    columns = np.array([numbered[name] for name in own])
    for number, is_eligible in enumerate(log.eligible_sets):
        listed = [own[arm] for arm in np.array(log.names, object)[is_eligible] if arm in own]
        members = rows[log.set_of_row[rows] == number]
        if not (listed and members.size):
            continue
        eligible = None if is_eligible.all() else listed
        if not contexts:
            allocation = bandit.allocation(eligible=eligible)
            target.probs[target.groups[members[0]], columns] = list(allocation.values())
            continue
        for part in np.array_split(members, 1 + members.size // _ROWS_PER_CALL):
            batch = {feature: cells[part] for feature, cells in contexts.items()}
            target.probs[np.ix_(part, columns)] = bandit.allocation_many(batch, eligible)

"""What `solve` and `evaluate_policy` return."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sortes.core import text
from sortes.core.arrays import Bools, Floats, Ints
from sortes.planning.model import transforms
from sortes.planning.model.mdp import MDP

STATES_SHOWN = 40


@dataclass(frozen=True, eq=False)
class Solution(ABC):
    """A policy and its worth. For a model of costs, gains and values are costs too."""

    mdp: MDP
    policy: Ints
    """The number of the action in each state; with a horizon, (horizon, S)."""
    error: float
    """No gain or value is further than this from the truth, nor the policy from optimal."""

    @property
    @abstractmethod
    def criterion(self) -> str: ...

    @abstractmethod
    def columns(self) -> dict[str, Floats]:
        """The figures for each state, the one that is optimised first."""

    @abstractmethod
    def _worth(self) -> Floats:
        """What each choice is worth now, as a reward."""

    @cached_property
    def gaps(self) -> Floats:
        """(S, A): what one use of an action loses; inf if it loses gain, NaN if it is missing."""
        gaps = transforms.gaps(self.mdp.choices, self._worth())
        return self.mdp.tabulate(gaps, np.nan)

    @property
    def first_actions(self) -> Ints:
        return self.policy if self.policy.ndim == 1 else self.policy[0]

    @property
    def from_start(self) -> float:
        """The gain or value under the start law."""
        return float(self.mdp.start @ next(iter(self.columns().values())))

    def to_dict(self) -> dict[str, Any]:
        return {
            "criterion": self.criterion,
            "from_start": self.from_start,
            "error": self.error,
            "states": list(self.mdp.state_names),
            "actions": list(self.mdp.action_names),
            "policy": self.policy.tolist(),
            **{name: column.tolist() for name, column in self.columns().items()},
        }

    def headline(self) -> str:
        worth = f"{self.from_start:.7g} ± {self.error:.1e}"
        return f"{self.criterion.capitalize()}: {worth} from the start"

    def table(self, extra: dict[str, Floats] | None = None, *, whole: bool = False) -> str:
        mdp, columns, policy = self.mdp, self.columns() | (extra or {}), self.first_actions
        action = "action" if self.policy.ndim == 1 else "first action"
        shown = mdp.states if whole else min(mdp.states, STATES_SHOWN)
        lines = (
            [str(mdp.state_names[s]), str(mdp.action_names[policy[s]])]
            + [f"{column[s]:.6g}" for column in columns.values()]
            for s in range(shown)
        )
        more = f"\n... and {mdp.states - shown:,} more states" if mdp.states > shown else ""
        return text.table(["state", action, *columns], lines, labels=2) + more

    def __str__(self) -> str:
        return f"{self.headline()}\n\n{self.table()}"


@dataclass(frozen=True, eq=False)
class GainSolution(Solution):
    gain: Floats
    bias: Floats
    """Solves the optimality equations with `gain`; its least entry is 0."""
    bias_residual: float
    """By how much it can miss them: more than `error` only if it is too large for float64."""
    keeping: Bools | None = field(default=None, repr=False)

    @property
    def criterion(self) -> str:
        return f"average {'cost' if self.mdp.minimize else 'reward'}"

    def columns(self) -> dict[str, Floats]:
        return {"gain": self.gain, "bias": self.bias}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"bias_residual": self.bias_residual}

    def table(self, extra: dict[str, Floats] | None = None, *, whole: bool = False) -> str:
        note = f"\nThe bias is too large to be exact: it misses by up to {self.bias_residual:.1e}."
        return super().table(extra, whole=whole) + note * (self.bias_residual > self.error + 1e-6)

    @property
    def bias_span(self) -> float:
        return float(self.bias.max())

    def _worth(self) -> Floats:
        model = self.mdp.choices
        worth = model.rewards + transforms.expected_next(model, self.mdp.sign * self.bias)
        if self.keeping is not None:
            worth[~self.keeping] = -np.inf
        return worth


@dataclass(frozen=True, eq=False)
class ValueSolution(Solution):
    values: Floats
    discount: float
    stage_values: Floats | None = field(default=None, repr=False)
    """With a horizon, (horizon + 1, S): the values at each step, of which `values` is the first."""

    @property
    def criterion(self) -> str:
        name = "cost" if self.mdp.minimize else "reward"
        name = f"total {name}" if self.discount == 1 else f"{name} discounted by {self.discount}"
        return name if self.stage_values is None else f"{name} over {len(self.policy):,} steps"

    def columns(self) -> dict[str, Floats]:
        return {"values": self.values}

    def _worth(self) -> Floats:
        model = self.mdp.choices
        after = self.values if self.stage_values is None else self.stage_values[1]
        return model.rewards + self.discount * transforms.expected_next(
            model, self.mdp.sign * after
        )

"""What `solve` and `evaluate_policy` return."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from sortes.core import text
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.report import Report
from sortes.planning.model import graph, transforms
from sortes.planning.model.mdp import MDP

STATES_SHOWN = 40


@dataclass(frozen=True, eq=False)
class Solution(Report, ABC):
    """A policy and what it earns. For a model of costs, gains and values are costs too."""

    mdp: MDP
    choices: Ints = field(repr=False)
    """The policy, as indices into `mdp.choices`."""
    error: float
    """No gain or value is further than this from the truth, nor the policy from optimal."""

    @property
    @abstractmethod
    def criterion(self) -> str: ...

    @abstractmethod
    def figures(self) -> dict[str, Floats]:
        """The figures for each state, the one that is optimised first."""

    @abstractmethod
    def _q_values(self) -> Floats:
        """The Q-value of each choice, as a reward."""

    @cached_property
    def policy(self) -> Ints:
        """The number of the action in each state; with a horizon, (horizon, S)."""
        return self.mdp.choices.actions[self.choices]

    @cached_property
    def gaps(self) -> Floats:
        """(S, A): what one use of an action loses; inf if it loses gain, NaN if it is missing."""
        return self.mdp.tabulate(transforms.gaps(self.mdp.choices, self._q_values()), np.nan)

    @cached_property
    def reachable(self) -> Bools:
        """The states that some policy can reach from the start."""
        return graph.reachable(self.mdp.choices, self.mdp.start > 0)

    @property
    def objective(self) -> Floats:
        """Each state's gain or value."""
        return next(iter(self.figures().values()))

    @property
    def first_actions(self) -> Ints:
        return self.policy if self.policy.ndim == 1 else self.policy[0]

    @property
    def from_start(self) -> float:
        """The gain or value under the start distribution."""
        return float(self.mdp.start @ np.where(self.mdp.start > 0, self.objective, 0.0))

    def updated(self, states: Bools, choices: Ints, part: Self) -> Self:
        """With a closer solution for some `states`, from a model that has only these `choices`."""
        policy, objective = self.choices.copy(), self.objective.copy()
        policy[states], objective[states] = choices[part.choices], part.objective
        changes: dict[str, Any] = {next(iter(self.figures())): objective}
        return replace(self, choices=policy, error=self.error + part.error, **changes)

    def to_dict(self) -> dict[str, Any]:
        return {
            "criterion": self.criterion,
            "from_start": plain(self.from_start),
            "error": self.error,
            "states": list(self.mdp.state_names),
            "actions": list(self.mdp.action_names),
            "policy": self.policy.tolist(),
            **{name: plain(column) for name, column in self.figures().items()},
            "reachable": self.reachable.tolist(),
        }

    def headline(self) -> str:
        earned = f"{self.from_start:.7g} ± {self.error:.1e}"
        return f"{self.criterion.capitalize()}: {earned} from the start"

    def table(self, extra: dict[str, Floats] | None = None, *, whole: bool = False) -> str:
        mdp, figures, policy = self.mdp, self.figures() | (extra or {}), self.first_actions
        action = "action" if self.policy.ndim == 1 else "first action"
        shown = mdp.states if whole else min(mdp.states, STATES_SHOWN)
        marks = ["" if reached else "unreachable" for reached in self.reachable[:shown]]
        lines = (
            [str(mdp.state_names[s]), str(mdp.action_names[policy[s]])]
            + [f"{column[s]:.6g}" for column in figures.values()]
            + [marks[s]] * any(marks)
            for s in range(shown)
        )
        header = ["state", action, *figures] + ["from the start"] * any(marks)
        more = f"\n... and {mdp.states - shown:,} more states" if mdp.states > shown else ""
        return text.table(header, lines, labels=2) + more

    def __str__(self) -> str:
        return f"{self.headline()}\n\n{self.table()}"

    _heading = headline

    def _columns(self) -> dict[str, Any]:
        actions = [self.mdp.action_names[action] for action in self.first_actions]
        names = {"state": list(self.mdp.state_names), "action": actions}
        return {**names, **self.figures(), "reachable": self.reachable}


@dataclass(frozen=True, eq=False)
class GainSolution(Solution):
    gain: Floats
    bias: Floats
    """Solves the optimality equations with `gain`; its least entry is 0."""
    bias_residual: float
    """By how much it can miss them: more than `error` only if it is too large for float64."""
    keeps_gain: Bools | None = field(default=None, repr=False)

    @property
    def criterion(self) -> str:
        return f"average {'cost' if self.mdp.minimize else 'reward'}"

    def figures(self) -> dict[str, Floats]:
        return {"gain": self.gain, "bias": self.bias}

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"bias_residual": self.bias_residual}

    def table(self, extra: dict[str, Floats] | None = None, *, whole: bool = False) -> str:
        note = f"\nThe bias is too large to be exact: it misses by up to {self.bias_residual:.1e}."
        return super().table(extra, whole=whole) + note * (self.bias_residual > self.error + 1e-6)

    @property
    def bias_span(self) -> float:
        return float(self.bias.max())

    def _q_values(self) -> Floats:
        q_values = transforms.q_values(self.mdp.choices, self.mdp.sign * self.bias)
        return q_values if self.keeps_gain is None else np.where(self.keeps_gain, q_values, -np.inf)


@dataclass(frozen=True, eq=False)
class ValueSolution(Solution):
    values: Floats
    """Infinite in a state from which a loss may go on for ever, whatever the policy."""
    discount: float
    stage_values: Floats | None = field(default=None, repr=False)
    """With a horizon, (horizon + 1, S): the values at each step, of which `values` is the first."""

    @property
    def criterion(self) -> str:
        name = "cost" if self.mdp.minimize else "reward"
        name = f"total {name}" if self.discount == 1 else f"{name} discounted by {self.discount}"
        return name if self.stage_values is None else f"{name} over {len(self.choices):,} steps"

    def figures(self) -> dict[str, Floats]:
        return {"values": self.values}

    def _q_values(self) -> Floats:
        after = self.values if self.stage_values is None else self.stage_values[1]
        return transforms.q_values(self.mdp.choices, self.mdp.sign * after, self.discount)


def plain(figure: Any) -> Any:
    """A number or an array for JSON, which has no infinity and no NaN: "inf", "-inf" and null."""
    if isinstance(figure, np.ndarray):
        return figure.tolist() if np.isfinite(figure).all() else list(map(plain, figure))
    if figure is None or math.isnan(figure):
        return None
    return float(figure) if math.isfinite(figure) else str(figure)

"""The result of an off-policy evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sortes.core import text
from sortes.core.report import Report
from sortes.logs.ope.estimators import Estimate, estimates_columns, estimates_table

_TITLES = {"ips": "IPS", "snips": "SNIPS", "dr": "doubly robust"}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Report):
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
    minimize: bool
    """Whether the rewards are costs."""

    @property
    def reliable(self) -> bool:
        return not self.warnings

    @property
    def verdict(self) -> str:
        earned = "cost" if self.minimize else "earned"
        if not self.warnings:
            return (
                f"The policy would have {earned} {_about(self.estimates['dr'])}; "
                f"the log {earned} {text.cell(self.logged.value)}."
            )
        verdict = f"Unreliable: this log cannot answer, because {'; and '.join(self.warnings)}."
        if self.if_steady is None:
            return verdict
        return (
            f"{verdict}\nBut if each arm pays the same whenever and to whomever it is served, the "
            f"policy would have {earned} {_about(self.if_steady)}, by the arms' own means. "
            "To do without that assumption, give the next experiment a higher floor, such as 0.05."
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
            "minimize": self.minimize,
            "level": self.level,
            "verdict": self.verdict,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        named = {_TITLES[key]: e for key, e in self.estimates.items()} | {"as logged": self.logged}
        table = estimates_table("estimate", named, self.level, self.minimize)
        return "\n".join([self._heading(), "", table, "", *self._notes()])

    __repr__ = __str__

    def _heading(self) -> str:
        return f"Policy: {text.cell(self.policy)}"

    def _columns(self) -> Mapping[str, Any]:
        return estimates_columns("estimate", {**self.estimates, "logged": self.logged})

    def _notes(self) -> Sequence[str]:
        size = f"Effective sample size: {self.effective_sample_size:,.1f} of {self.rows:,} rows."
        return [size, self.verdict, *self.notes]


def _about(estimate: Estimate) -> str:
    value, low, high = map(text.cell, estimate)
    return f"about {value} per decision ({low} to {high})"

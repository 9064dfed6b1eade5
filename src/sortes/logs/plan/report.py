"""What `plan` returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from sortes.core import text
from sortes.core.errors import unknown
from sortes.core.labels import Label
from sortes.core.report import Report
from sortes.logs.plan.transitions import Transitions
from sortes.tables import spelled

if TYPE_CHECKING:
    from sortes.online.learner.api import Learner

SURE = 0.95
_STATES_SHOWN, _NAMES_SHOWN = 200, 40
_CRITERIA: dict[float | None, str] = {
    None: "Figures are long-run averages per step.",
    1: "Figures are plain totals.",
}


class StateRow(NamedTuple):
    """All is None for a state that the log never left."""

    state: Label
    action: Label | None
    trials: int
    p_best: float | None
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Report):
    """The recommended action in each state, and the value of following the recommendations."""

    states: tuple[StateRow, ...]
    unseen: tuple[tuple[Label, Label], ...]
    """The pairs of state and action that the log never tried."""
    ends: tuple[Label, ...]
    discount: float | None
    """None if the values are long-run averages per step."""
    level: float
    log: Transitions

    @property
    def policy(self) -> dict[Label, Label]:
        return {row.state: row.action for row in self.states if row.action is not None}

    @property
    def verdict(self) -> str:
        sure = sum((row.p_best or 0) >= SURE for row in self.states)
        return (
            f"The recommendation is at least {SURE:.0%} sure in {sure:,} of "
            f"{len(self.states):,} states."
        )

    def learner(self, seed: int | None = None, *, states: Iterable[Label] = ()) -> "Learner":
        """A `Learner` that knows all that the log does, and goes on to try what it lacks.

        `states` lists states that it may meet although the log never did.
        """
        from sortes.logs.plan.warm_start import seeded_learner

        return seeded_learner(self.log, self.ends, states, seed)

    def to_dict(self) -> dict[str, Any]:
        return {
            "states": [row._asdict() for row in self.states],
            "unseen": [{"state": state, "action": action} for state, action in self.unseen],
            "ends": list(self.ends),
            "discount": self.discount,
            "minimize": self.log.sign < 0,
            "level": self.level,
            "verdict": self.verdict,
        }

    def __getitem__(self, state: Label) -> StateRow:
        name = spelled(state)
        for row in self.states:
            if str(row.state) == name:
                return row
        raise unknown("state", state, [row.state for row in self.states])

    def __str__(self) -> str:
        value = "value" if self.log.sign > 0 else "cost"
        header = ["state", "action", "trials", "P(best)", value, f"{100 * self.level:g}% interval"]
        lines = [text.table(header, map(_cells, self.states[:_STATES_SHOWN]), labels=2)]
        if len(self.states) > _STATES_SHOWN:
            lines.append(f"... and {len(self.states) - _STATES_SHOWN:,} more states")
        return "\n".join([*lines, "", *self._notes()])

    __repr__ = __str__

    def _columns(self) -> dict[str, Any]:
        return dict(zip(StateRow._fields, zip(*self.states, strict=True), strict=True))

    def _notes(self) -> list[str]:
        criterion = (
            _CRITERIA.get(self.discount) or f"Each step ahead is discounted by {self.discount:g}."
        )
        lines = [f"{self.verdict} {criterion}"]
        untried: dict[Label, list[Label]] = {}
        for state, action in self.unseen:
            untried.setdefault(action, []).append(state)
        if untried:
            lines.append(f"Never seen, so never recommended ({len(self.unseen):,} of the pairs):")
        for action, states in list(untried.items())[:_NAMES_SHOWN]:
            lines.append(f"  {text.cell(str(action))} in {_listed(states)}")
        if self.ends:
            lines.append(f"Taken as ends, where nothing more is earned: {_listed(self.ends)}")
        return lines


def _cells(row: StateRow) -> list[Any]:
    if row.p_best is None:
        return [str(row.state), None, 0, None, None, None]
    p_best = ">99%" if row.p_best > 0.99 else f"{row.p_best:.0%}"
    interval = f"{text.cell(row.low)} to {text.cell(row.high)}"
    return [str(row.state), str(row.action), row.trials, p_best, row.value, interval]


def _listed(names: Iterable[Label]) -> str:
    texts = [text.cell(str(name)) for name in names]
    more = f" and {len(texts) - _NAMES_SHOWN:,} more" if len(texts) > _NAMES_SHOWN else ""
    return ", ".join(texts[:_NAMES_SHOWN]) + more

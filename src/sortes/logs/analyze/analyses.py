"""The reports on many experiments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sortes.core import text
from sortes.core.labels import Label
from sortes.core.report import Report
from sortes.online.arms_report import ArmRow, ArmsReport
from sortes.verdicts.pairs import FALSE_WINNERS

_SHOWN_IN_FULL = 5


@dataclass(frozen=True, eq=False, repr=False)
class Analyses(Mapping[Label, ArmsReport], Report):
    """The report on each experiment, by name."""

    reports: Mapping[Label, ArmsReport]

    def __getitem__(self, experiment: Label) -> ArmsReport:
        return self.reports[experiment]

    def __iter__(self) -> Iterator[Label]:
        return iter(self.reports)

    def __len__(self) -> int:
        return len(self.reports)

    @property
    def winners(self) -> int:
        return sum(report.winner is not None for report in self.values())

    @property
    def winners_by_chance(self) -> float:
        """The most winners that would be expected if no experiment's arms differed."""
        return FALSE_WINNERS * sum(len(report.arms) > 1 for report in self.values())

    @property
    def verdict(self) -> str:
        return (
            f"{self.winners:,} of {len(self):,} experiments have a winner. If no arms differed, "
            f"chance alone would give up to {round(self.winners_by_chance, 2):,g} on average."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "experiments": [{"experiment": k, **v.to_dict()} for k, v in self.items()],
            "winners": self.winners,
            "winners_by_chance": self.winners_by_chance,
            "verdict": self.verdict,
        }

    def __str__(self) -> str:
        if len(self) <= _SHOWN_IN_FULL:
            each = (f"{text.cell(str(name))}\n\n{report}" for name, report in self.items())
            return "\n\n".join([*each, self.verdict])
        lines = []
        for name, report in self.items():
            leader, won = report.leader, "no" if report.winner is None else "yes"
            figures = len(report.arms), leader.mean, leader.p_best, leader.expected_loss
            lines.append([str(name), str(leader.arm), won, *figures])
        header = ["experiment", "leader", "winner", "arms", "mean", "P(best)", "expected loss"]
        return "\n".join([text.table(header, lines, labels=3), "", *self._notes()])

    __repr__ = __str__

    def _columns(self) -> Mapping[str, Any]:
        rows = [
            (name, *row, row.arm == report.winner)
            for name, report in self.items()
            for row in report.arms
        ]
        names = "experiment", *ArmRow._fields, "winner"
        return dict(zip(names, zip(*rows, strict=True), strict=True))

    def _notes(self) -> Sequence[str]:
        """The verdict, and the notes that hold for every experiment."""
        first, *others = self.values()
        shared = (note for note in first.notes if all(note in other.notes for other in others))
        return [self.verdict, *shared]

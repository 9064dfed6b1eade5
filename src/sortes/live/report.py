"""An experiment's report: the verdict, with its real split and the state of its decisions."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from sortes.core.arrays import Floats
from sortes.core.text import cell
from sortes.live.policy import Split
from sortes.live.state.aggregates import Evidence
from sortes.live.state.replica import Replica
from sortes.live.validation import ArmName
from sortes.online.arms_analysis import weighted_report
from sortes.online.arms_report import ArmsReport
from sortes.verdicts.findings import Question
from sortes.verdicts.sums import TRIALS

# A contextual experiment's split is that of the periods that hold this many latest decisions.
_RECENT_DECISIONS = 500


@dataclass(frozen=True, eq=False, repr=False)
class ExperimentReport(ArmsReport):
    def to_dict(self) -> dict[str, Any]:
        """Each arm also has its figures as `text`, so that a page shows what a command prints."""
        report = super().to_dict()
        for figures, row in zip(report["arms"], self.arms, strict=True):
            figures["text"] = self.cells(row)
        return report


def experiment_report(replica: Replica) -> ArmsReport:
    config, aggregates, kept = replica.config, replica.aggregates, np.array(replica.config.kept)
    evidence = replica.policy().refresh(config, replica.now())
    paused = [arm.name for arm in config.arms if arm.status == "paused"]
    report = weighted_report(
        config.names(config.kept),
        evidence.reading,
        kept,
        config.kept.index(config.kept_control),
        Question(config.rewards, config.minimize),
        evidence.trials[kept],
        evidence.totals[kept],
        current_split(replica, evidence)[kept],
    )
    extra = {
        "name": replica.store.name,
        "decisions": aggregates.decisions,
        "rewarded": aggregates.rewarded,
        "late": aggregates.late,
        "expired": int(evidence.expired.sum()),
        "presumed": int(evidence.presumed.sum()),
        "waiting": int(evidence.waiting.sum()),
        "stand_ins": aggregates.stand_ins,
        "paused": paused,
        "removed": [arm.name for arm in config.arms if arm.status == "removed"],
        "settings": {
            "rewards": config.rewards,
            "agent": config.agent,
            "window": config.window,
            "floor": config.floor,
            "half_life": config.half_life,
            "control": report.control,
            "goal": config.goal,
            "minimize": config.minimize,
            "shares": {str(arm.name): arm.share for arm in config.arms if arm.share},
            "contextual": replica.contextual,
        },
        "ended": None,
    }
    notes = (*report.notes, *_notes(extra, evidence))
    report = replace(ExperimentReport(**vars(report)), notes=notes, extra=extra)
    if config.ending is None:
        return report
    return _ended(report, config.arms[config.ending.winner].name, config.ending.time)


def _ended(report: ArmsReport, served: ArmName, time: float) -> ArmsReport:
    """`winner` stays the verdict of the data, which need not be the arm that is served."""
    day = f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}"
    if report.winner is None:
        found = "No arm had been shown to be the best."
    else:
        found = f"{cell(str(report.winner))} was the winner."
    return replace(
        report,
        arms=tuple(row._replace(split=float(row.arm == served)) for row in report.arms),
        verdict=f"Ended on {day}, and only {cell(str(served))} is served. {found}",
        advice="stop",
        more_trials=None,
        extra={**report.extra, "ended": {"arm": served, "time": time}},
    )


def current_split(replica: Replica, evidence: Evidence) -> Floats:
    """Each arm's share of the traffic, which is 0 only if it is paused or removed."""
    config, split = replica.config, replica.policy().split(replica.config.active)
    if replica.contextual and config.goal == "earn":
        periods = evidence.reading.periods
        recent = periods.lasts[: len(periods.sums)] > periods.decisions[0] - _RECENT_DECISIONS
        trials = periods.sums[recent, :, TRIALS].sum(axis=0) + 1e-9
        split = Split(list(split.shares), trials[list(split.shares)], config)
    return np.array([split.shares.get(index, 0.0) for index in range(len(config.arms))])


def _notes(extra: dict[str, Any], evidence: Evidence) -> list[str]:
    outcomes = {
        "rewarded": "rewarded",
        "expired": "expired as zeros",
        "presumed": "overdue and counted as zeros for now",
        "waiting": "waiting and not yet counted",
        "stand_ins": "stand-ins, whose units count under their first arm",
    }
    listed = "".join(f"; {words}: {extra[key]:,}" for key, words in outcomes.items() if extra[key])
    notes = [f"Decisions: {extra['decisions']:,}{listed}."]
    if extra["presumed"] and not extra["expired"] and evidence.most.max() == 1:
        notes.append(
            "Until the first window closes, any decision with no reward may yet pay, so the "
            "intervals are wide. Sending the zeros too narrows them at once."
        )
    if evidence.may_be_lost and (extra["expired"] or extra["presumed"]):
        notes.append(
            "A missing reward counts as a zero, the best outcome, so a winner must also hold if "
            "those rewards were lost. If they are true zeros, send them."
        )
    if extra["late"]:
        notes.append(
            f"Rewards that came after the window, and replaced a zero: {extra['late']:,}. "
            "If that is usual, lengthen the window."
        )
    if extra["paused"]:
        notes.append(f"Paused: {', '.join(cell(str(arm)) for arm in extra['paused'])}.")
    return notes

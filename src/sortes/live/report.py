"""An experiment's report: the arms report, with its real split and the state of its decisions."""

from dataclasses import replace

from sortes.core.text import cell
from sortes.live.state.aggregates import Evidence
from sortes.live.state.replica import Replica
from sortes.online.arms_report import ArmsReport


def experiment_report(name: str, replica: Replica) -> ArmsReport:
    design, ledger = replica.design, replica.ledger
    policy = replica.policy()
    evidence = policy.refresh(design)
    report, shares = policy.report()
    rows = tuple(
        row._replace(split=shares.get(place, 0.0))
        for place, row in zip(design.kept, report.arms, strict=True)
    )
    extra = {
        "name": name,
        "decisions": ledger.decisions,
        "rewarded": ledger.rewarded,
        "late": ledger.late,
        "expired": int(evidence.expired.sum()),
        "presumed": int(evidence.presumed.sum()),
        "waiting": int(evidence.waiting.sum()),
        "paused": [arm.name for arm in design.arms if arm.status == "paused"],
        "removed": [arm.name for arm in design.arms if arm.status == "removed"],
        "settings": {
            "rewards": design.rewards,
            "agent": design.agent,
            "window": design.window,
            "floor": design.floor,
            "half_life": design.half_life,
            "contextual": replica.first_context() is not None,
        },
    }
    notes = (*report.notes, *_notes(replica, evidence))
    return replace(report, arms=rows, notes=notes, extra=extra)


def _notes(replica: Replica, evidence: Evidence) -> list[str]:
    ledger = replica.ledger
    outcomes = {
        "rewarded": ledger.rewarded,
        "expired as zeros": evidence.expired.sum(),
        "overdue and counted as zeros for now": evidence.presumed.sum(),
        "waiting and not yet counted": evidence.waiting.sum(),
    }
    listed = "".join(f"; {what}: {count:,.0f}" for what, count in outcomes.items() if count)
    notes = [f"Decisions: {ledger.decisions:,}{listed}."]
    if ledger.late:
        notes.append(f"Rewards that came after the window, and replaced a zero: {ledger.late:,}.")
    paused = [cell(str(arm.name)) for arm in replica.design.arms if arm.status == "paused"]
    if paused:
        notes.append(f"Paused: {', '.join(paused)}.")
    return notes

"""An experiment's report: the arms report, with its real split and the state of its decisions."""

from dataclasses import replace

from sortes.core.text import cell
from sortes.live.state.aggregates import Evidence
from sortes.live.state.replica import Replica
from sortes.online.arms_report import ArmsReport


def experiment_report(name: str, replica: Replica) -> ArmsReport:
    config, aggregates = replica.config, replica.aggregates
    policy = replica.policy()
    evidence = policy.refresh(config, replica.now())
    report, shares = policy.report()
    rows = tuple(
        row._replace(split=shares.get(index, 0.0))
        for index, row in zip(config.kept, report.arms, strict=True)
    )
    extra = {
        "name": name,
        "decisions": aggregates.decisions,
        "rewarded": aggregates.rewarded,
        "late": aggregates.late,
        "expired": int(evidence.expired.sum()),
        "presumed": int(evidence.presumed.sum()),
        "waiting": int(evidence.waiting.sum()),
        "paused": [arm.name for arm in config.arms if arm.status == "paused"],
        "removed": [arm.name for arm in config.arms if arm.status == "removed"],
        "settings": {
            "rewards": config.rewards,
            "agent": config.agent,
            "window": config.window,
            "floor": config.floor,
            "half_life": config.half_life,
            "contextual": replica.contextual,
        },
    }
    notes = (*report.notes, *_notes(replica, evidence))
    return replace(report, arms=rows, notes=notes, extra=extra)


def _notes(replica: Replica, evidence: Evidence) -> list[str]:
    aggregates = replica.aggregates
    outcomes = {
        "rewarded": aggregates.rewarded,
        "expired as zeros": evidence.expired.sum(),
        "overdue and counted as zeros for now": evidence.presumed.sum(),
        "waiting and not yet counted": evidence.waiting.sum(),
    }
    listed = "".join(f"; {what}: {count:,.0f}" for what, count in outcomes.items() if count)
    notes = [f"Decisions: {aggregates.decisions:,}{listed}."]
    if aggregates.late:
        notes.append(
            f"Rewards that came after the window, and replaced a zero: {aggregates.late:,}."
        )
    paused = [cell(str(arm.name)) for arm in replica.config.arms if arm.status == "paused"]
    if paused:
        notes.append(f"Paused: {', '.join(paused)}.")
    return notes

"""What the status page shows. Its figures are the report's, spelled as the command prints them."""

import math
import time
from typing import Any

import numpy as np

from sortes.core.errors import SortesError
from sortes.live.experiment import Experiment
from sortes.live.service.errors import log
from sortes.live.service.group_commit import GroupCommitQueue
from sortes.online.arms_report import ArmRow, ArmsReport

_KEYS_OF_ARMS = ("arm", "control", "leader", "paused", "winner")
_ARMS_CHARTED = 6
_IDLE_SECONDS = 3600
# Rewards have stopped once so many would be expected from the decisions since the last.
_REWARDS_MISSED = 20


def overview(queue: GroupCommitQueue) -> dict[str, Any]:
    listed = []
    for name in queue.names():
        try:
            experiment = queue.experiment(name)
            listed.append(_summary(experiment.report(), experiment.timeline()))
        except SortesError as error:
            log.error("%s", error)
            listed.append({"name": name, "state": "damaged"})
    return {"experiments": _with_arms_as_text(listed)}


def details(experiment: Experiment) -> dict[str, Any]:
    report, timeline = experiment.report(), experiment.timeline()
    indexes = {arm: index for index, arm in enumerate(timeline["arms"])}
    ranked = _ranked(report)
    charted = [row.arm for row in ranked[:_ARMS_CHARTED]]
    charted += [row.arm for row in ranked[_ARMS_CHARTED:] if row.arm == report.control]
    series = [
        {"arm": arm, **{part: timeline[part][indexes[arm]] for part in ("decisions", "reward")}}
        for arm in charted
    ]
    shown = _summary(report, timeline) | {
        "report": report.to_dict(),
        "ranked": [{"arm": row.arm, "index": indexes[row.arm]} for row in ranked],
        "charts": {
            "start": timeline["start"],
            "seconds": timeline["seconds"],
            "decisions": np.sum(timeline["decisions"], axis=0).tolist(),
            "series": series,
        },
    }
    return dict(_with_arms_as_text(shown))


def _with_arms_as_text(value: Any, is_arm: bool = False) -> Any:
    """JavaScript would round an arm that is named by a long number, such as a product's id."""
    if isinstance(value, dict):
        return {key: _with_arms_as_text(part, key in _KEYS_OF_ARMS) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_arms_as_text(part, is_arm) for part in value]
    return str(value) if is_arm and value is not None else value


def _summary(report: ArmsReport, timeline: dict[str, Any]) -> dict[str, Any]:
    now, extra = time.time(), report.extra
    ages = {
        part: None if timeline[f"last_{part}"] is None else max(now - timeline[f"last_{part}"], 0)
        for part in ("decision", "reward")
    }
    if extra["ended"]:
        state = "ended"
    elif ages["decision"] is None:
        state = "new"
    else:
        state = "idle" if ages["decision"] > _IDLE_SECONDS else "running"
    return {
        "name": extra["name"],
        "state": state,
        "verdict": report.verdict,
        "advice": report.advice,
        "winner": report.winner,
        "ended": extra["ended"],
        "lift": _headline_lift(report),
        "decisions": extra["decisions"] - extra["stand_ins"],
        "seconds_since": ages,
        "leader_is_paused": (
            state != "ended" and report.leader.arm in extra["paused"] and report.leader.trials > 0
        ),
        "lacks_rewards": state != "ended" and _lacks_rewards(report, timeline),
    }


def _ranked(report: ArmsReport) -> list[ArmRow]:
    leader, sign = report.leader.arm, -1 if report.minimize else 1

    def rank(row: ArmRow) -> tuple[bool, bool, int, float]:
        mean = 0.0 if math.isnan(row.mean) else sign * row.mean
        # Among the arms that have next to no chance, the mean is what a reader can follow.
        return row.arm != leader, row.barely_tried, -int(1000 * row.p_best), -mean

    return sorted(report.arms, key=rank)


def _headline_lift(report: ArmsReport) -> dict[str, Any] | None:
    """That of the best arm other than the control."""
    for row in _ranked(report):
        if row.arm != report.control and not (row.barely_tried or math.isnan(row.lift)):
            cells = report.cells(row)
            return {
                "arm": row.arm,
                "control": report.control,
                "value": cells["lift"],
                "interval": cells["lift_interval"],
                "may_be_luck": not (row.lift_low > 0 or row.lift_high < 0),
            }
    return None


def _lacks_rewards(report: ArmsReport, timeline: dict[str, Any]) -> bool:
    """Whether decisions come and rewards do not: none ever, or none for unusually many."""
    decisions, rewarded = report.extra["decisions"], report.extra["rewarded"]
    if not rewarded:
        return bool(decisions)
    last_period = int((timeline["last_reward"] - timeline["start"]) // timeline["seconds"])
    since = np.sum(timeline["decisions"], axis=0)[max(last_period + 1, 0) :].sum()
    return bool(since * rewarded >= _REWARDS_MISSED * max(decisions - since, 1))

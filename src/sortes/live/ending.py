"""Ending an experiment, and what its report says from then on."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sortes.core.errors import InputError, option
from sortes.core.text import cell
from sortes.live.config import ExperimentConfig
from sortes.live.report import experiment_report
from sortes.live.state.replica import Replica
from sortes.online.arms_report import ArmsReport


def end_experiment(name: str, replica: Replica, winner: Any) -> None:
    """Ending it again with the same arm changes nothing, so a retry is safe."""
    config = replica.config
    if config.ending and (winner is None or config.index(winner) == config.ending.winner):
        return
    if winner is None and (winner := experiment_report(name, replica).winner) is None:
        raise InputError(f"there is no winner yet; name the arm to serve, with {option('winner')}")
    replica.end(config.kept_index(winner))


def with_ending(report: ArmsReport, config: ExperimentConfig) -> ArmsReport:
    """`winner` stays the verdict of the data, which need not be the arm that was chosen."""
    if config.ending is None:
        return replace(report, extra={**report.extra, "ended": None})
    served = config.arms[config.ending.winner].name
    time = datetime.fromtimestamp(config.ending.time, UTC)
    if report.winner is None:
        found = "No arm had been shown to be the best."
    else:
        found = f"{cell(str(report.winner))} was the winner."
    return replace(
        report,
        arms=tuple(row._replace(split=float(row.arm == served)) for row in report.arms),
        verdict=f"Ended on {time:%Y-%m-%d}, and only {cell(str(served))} is served. {found}",
        advice="stop",
        more_trials=None,
        extra={**report.extra, "ended": {"arm": served, "time": config.ending.time}},
    )

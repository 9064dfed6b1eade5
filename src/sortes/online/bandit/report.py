"""The report on a bandit's sums, under a plain posterior that does not depend on its agent."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sortes.core.labels import Label
from sortes.online.arms_report import ArmsReport, binary_report, real_report
from sortes.online.rewards import Prior, beta_moments
from sortes.posteriors.arm_stats import ArmStats


def bandit_report(
    kind: str, arms: Sequence[Label], priors: list[Prior | None], ledger: ArmStats, **options: Any
) -> ArmsReport:
    trials, totals, squares, _ = ledger
    unset = (1.0, 1.0) if kind == "binary" else (math.nan, 1.0)
    first, second = np.array([prior or unset for prior in priors]).T
    if kind == "binary":
        return binary_report(arms, trials, totals, prior=(first, second), **options)
    if any(priors):
        options["prior"] = (first, second) if kind == "real" else beta_moments(first, second)
    report = real_report(arms, trials, totals / np.maximum(trials, 1e-300), squares, **options)
    if kind == "real":
        return report
    rows = (row._replace(low=max(row.low, 0.0), high=min(row.high, 1.0)) for row in report.arms)
    return replace(report, arms=tuple(rows))

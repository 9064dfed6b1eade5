"""The report on a bandit's sums, under a plain posterior that does not depend on its agent."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sortes.core.labels import Label
from sortes.online.arms_analysis import summary_report
from sortes.online.arms_report import ArmsReport
from sortes.online.rewards import Prior
from sortes.posteriors.arm_stats import ArmStats


def bandit_report(
    kind: str, arms: Sequence[Label], priors: list[Prior | None], stats: ArmStats, **options: Any
) -> ArmsReport:
    first, second = np.array([prior or (math.nan, math.nan) for prior in priors]).T
    return summary_report(
        arms, stats.trials, stats.means, stats.sum_sq_dev, rewards=kind, anytime=True,
        extremes=tuple(stats.extremes), prior=(first, second) if any(priors) else None, **options,
    )  # fmt: skip

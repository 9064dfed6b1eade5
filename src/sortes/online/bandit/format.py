"""How a saved bandit lists its arms."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import sortes
from sortes.core import checks
from sortes.core.checks import MAX_REWARD
from sortes.core.labels import Label, to_json
from sortes.online.rewards import RANGES, Prior, check_sums
from sortes.posteriors.arm_stats import ArmStats

_SUMS = "trials", "total", "squares"


def write_arms(
    names: Sequence[Label], priors: Sequence[Prior | None], stats: ArmStats
) -> dict[str, Any]:
    sums = zip(*(column.tolist() for column in stats[:3]), strict=True)
    arms = [
        {
            "arm": to_json(name),
            "trials": trials,
            "total": total,
            "squares": sum_sq_dev,
            "prior": prior and list(prior),
        }
        for name, prior, (trials, total, sum_sq_dev) in zip(names, priors, sums, strict=True)
    ]
    return {"arms": arms, "extremes": stats.extremes.tolist() if stats.trials.any() else None}


def read_stats(contents: dict[str, Any]) -> ArmStats:
    kind, arms = contents["rewards"], contents["arms"]
    stats = check_sums(kind, len(arms), *_sums(contents))
    if stats.trials.any():
        low, high = max(RANGES[kind][0], -4 * MAX_REWARD), min(RANGES[kind][1], 4 * MAX_REWARD)
        lowest, highest = checks.numbers("extremes", contents["extremes"], low, high)
        means = stats.means[stats.trials > 0]
        stats.extremes[:] = min(lowest, means.min()), max(highest, means.max())
    return stats


def basis(contents: dict[str, Any], priors: Sequence[Prior | None], can_refit: bool) -> bytes:
    """What the saved state follows from. Another release refits from the sums, if it can."""
    release = sortes.__version__ if can_refit else None
    settings = release, contents["agent"], contents["rewards"], contents.get("minimize"), priors
    return repr(settings).encode() + np.array(_sums(contents), np.float64).tobytes()


def _sums(contents: dict[str, Any]) -> list[list[Any]]:
    return [[arm[key] for arm in contents["arms"]] for key in _SUMS]

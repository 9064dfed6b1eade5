"""Summing up a finished log of decisions, exactly as a live experiment did one at a time."""

import numpy as np

from sortes.core import checks
from sortes.core.arrays import Bools, Floats, Ints
from sortes.core.errors import InputError
from sortes.core.jit import kernel
from sortes.verdicts.periods import MIXED, Periods, add_past
from sortes.verdicts.strata import Strata
from sortes.verdicts.sums import SILENT
from sortes.verdicts.weighting import Reading, read

MAX_ARMS = 10_000
_SMALLEST_PROPENSITY = 1e-30


def read_log(
    arms: int,
    chosen: Ints,
    rewards: Floats,
    propensities: Floats,
    eligible: tuple[Ints, Bools] | None,
    pending: tuple[Floats, Floats] | None,
    bounded: bool,
    half_life: float | None = None,
    past: Floats | None = None,
) -> Reading:
    """As for `propensity_report`. `past` has a row for each argument of `add_past`."""
    checks.integer("the number of arms in a log with propensities", arms, 1, MAX_ARMS)
    chosen = np.require(chosen, np.int64, ["C", "W"])
    propensities = checks.numbers("propensities", propensities, 0, 1).clip(_SMALLEST_PROPENSITY)
    codes, sets = eligible or (np.zeros(chosen.size, np.int64), np.ones((1, arms), bool))
    waits = [np.nan_to_num(x).clip(0, 1) for x in pending or ()]
    likely, most = waits or np.zeros((2, chosen.size))
    if len({x.shape for x in (chosen, rewards, propensities, codes, likely, most)}) > 1:
        raise InputError("each column of a log must have an entry for each decision")
    if chosen.min() < 0 or chosen.max() >= arms or (eligible and not sets[codes, chosen].all()):
        raise InputError("a decision chose an arm that was not eligible")

    strata, numbers = Strata(), np.zeros(len(sets), np.int64)
    for code in codes[np.sort(np.unique(codes, return_index=True)[1])] if eligible else [0]:
        mask = int.from_bytes(np.packbits(sets[code], bitorder="little").tobytes(), "little")
        numbers[code] = strata.number(mask, arms)
    periods = Periods.create(len(strata), arms, half_life)
    strata.mark_eligible(periods)
    if past is not None:
        add_past(periods, *past)
    # A zero that may yet be replaced is a silent decision.
    if pending:
        rewards = np.where((rewards == 0) & (most > 0), np.nan, rewards)
    rewards = np.require(rewards, np.float64, ["C", "W"])
    log = np.asarray(codes, np.int64), chosen, propensities, rewards, likely, most
    to_come = _add_all(periods, np.array(sets, order="C"), numbers, *log)
    to_come /= np.maximum(periods.sums[: periods.rows[0], :, SILENT], 1)
    return read(periods, to_come[0], to_come[1], bounded)


@kernel
def _add_all(
    periods: Periods,
    sets: Bools,
    strata: Ints,
    codes: Ints,
    arms: Ints,
    propensities: Floats,
    rewards: Floats,
    likely: Floats,
    most: Floats,
) -> Floats:
    """Each set has its stratum. Returns the sums of `likely` and of `most`, by period and arm."""
    for i in range(arms.size):
        row = periods.open_period(strata[codes[i]])
        periods.add_decisions(row, arms[i], propensities[i], 1)
        if not np.isnan(rewards[i]):
            periods.add_rewards(row, arms[i], i + 1, propensities[i], rewards[i], 1)
        if strata[codes[i]] == MIXED:
            eligible, discount = sets[codes[i]], periods.discount(i + 1)
            periods.overflow.add_decision(eligible, arms[i], discount, propensities[i])
            if not np.isnan(rewards[i]):
                weight = discount / propensities[i]
                periods.overflow.add_reward(eligible, arms[i], weight, rewards[i], 1)
    to_come = np.zeros((2, periods.rows[0], periods.paid.size))
    for i in range(arms.size):
        if most[i] > 0 and np.isnan(rewards[i]):
            row = periods.row_of(i + 1, strata[codes[i]])
            to_come[0, row, arms[i]] += likely[i]
            to_come[1, row, arms[i]] += most[i]
    return to_come

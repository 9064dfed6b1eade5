"""Numbers such as -999 that programs write in place of a reward that is not known."""

import numpy as np

from sortes.core.arrays import Floats

SENTINELS = frozenset(
    {sign * (10**digits - 1) for digits in range(2, 13) for sign in (1, -1)}
    | {2**bits - 1 for bits in (15, 16, 31, 32)}
    | {-(2**15), -(2**31), -9, -1}
)
# One lies beyond the other rewards by so many times their range, and their mean step.
_MIN_RANGES, _MIN_STEPS = 5, 50
# Among fewer distinct rewards than this, a small negative one is likely to be a penalty.
_MIN_AMOUNTS = 10


def find_sentinel(rewards: Floats) -> float | None:
    """The lowest or highest reward, if it has such a value and is unlike all the others."""
    for extreme in (np.fmin.reduce(rewards), np.fmax.reduce(rewards)):
        if extreme not in SENTINELS:
            continue
        others = np.unique(rewards[(rewards != extreme) & np.isfinite(rewards)])
        if others.size < 2:
            continue
        gap, span = np.abs(others - extreme).min(), others[-1] - others[0]
        is_far = gap > span * max(_MIN_RANGES, _MIN_STEPS / (others.size - 1))
        # A refund takes back an amount that was paid.
        is_refund = extreme < -1 and -extreme in others
        is_only_negative = extreme < 0 <= others[0] and others.size >= _MIN_AMOUNTS
        if is_far or (is_only_negative and not is_refund):
            return float(extreme)
    return None

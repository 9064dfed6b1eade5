"""Random streams that a fork does not copy, or a server's workers would all decide alike."""

import os
import weakref

from sortes.core import checks
from sortes.core.jit import restore
from sortes.numerics.random.rng import Rng

_unseeded: weakref.WeakKeyDictionary[object, Rng] = weakref.WeakKeyDictionary()


def stream_for(owner: object, seed: int | None) -> Rng:
    """With no `seed`, it starts anew in each forked process for as long as `owner` lives."""
    rng = Rng.from_seed(checks.seed(seed))
    if seed is None:
        _unseeded[owner] = rng
    return rng


def _reseed() -> None:
    for rng in list(_unseeded.values()):
        restore(rng, Rng.from_seed(None))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reseed)

"""Which arm the lifts are measured from."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from sortes.core.errors import unknown
from sortes.core.labels import Label
from sortes.online.log_settings import LogSettings
from sortes.tables import spelled
from sortes.tables.inference.column_names import key, words

# In order of preference.
_USUAL = ["control", "ctrl", "baseline", "holdout", "original"]
_VAGUE = ["current", "default", "old", "a", "off", "false"]
_MENTIONED = re.compile(rf"(?i){'|'.join(_USUAL)}|^\W*({'|'.join(_VAGUE)})\W*$")


def choose_control(arms: Sequence[Label], given: Any, settings: LogSettings | None) -> Label | None:
    """The arm `given`, an export's own, or one with a usual name. None leaves it to the first."""
    distinct = {str(arm): arm for arm in arms}
    if given is not None:
        if spelled(given) not in distinct:
            raise unknown("arm", given, distinct)
        return distinct[spelled(given)]
    if settings and settings.control in distinct:
        return distinct[settings.control]
    likely = [(name, arm) for name, arm in distinct.items() if _MENTIONED.search(name)]
    by_key = {key(name): arm for name, arm in reversed(likely)}
    # As in "Control (old checkout)". A vague name must be all of the arm's.
    by_word = ((words(name).split(), arm) for name, arm in likely)
    found = chain(
        (by_key[name] for name in (*_USUAL, *_VAGUE) if name in by_key),
        (arm for own, arm in by_word if not set(own).isdisjoint(_USUAL)),
    )
    return next(found, None)

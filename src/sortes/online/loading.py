"""Opening a saved bandit or learner of whichever class."""

import json
from typing import Any

import sortes
from sortes.core import files
from sortes.core.errors import InputError

_CLASSES = {
    "sortes.bandit": "Bandit",
    "sortes.contextual-bandit": "ContextualBandit",
    "sortes.assortment-bandit": "AssortmentBandit",
    "sortes.learner": "Learner",
}


def load_online(path: files.PathLike, seed: int | None = None) -> Any:
    data = files.existing(path).read_bytes()
    try:
        saved = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a file that Sortes saved: {error}") from error
    name = _CLASSES.get(str(saved.get("format"))) if isinstance(saved, dict) else None
    if name is None:
        raise InputError(f"{path} is not a saved bandit or learner")
    return getattr(sortes, name).from_dict(saved, seed=seed, source=str(path))

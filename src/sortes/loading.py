"""Opening any file that Sortes saved."""

import zipfile
from typing import Any

from sortes.core import files


def load(path: files.PathLike, *, seed: int | None = None) -> Any:
    """Open a saved bandit, learner, result or comparison.

    A loaded bandit or learner makes new random draws, unless `seed` fixes them.
    """
    if zipfile.is_zipfile(files.existing(path)):
        from sortes.study.results.result import load_study

        return load_study(path)
    from sortes.online.loading import load_online

    return load_online(path, seed)

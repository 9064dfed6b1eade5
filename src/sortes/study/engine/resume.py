"""Finished runs kept in a folder, so that an interrupted study need not repeat them."""

import logging

import numpy as np

import sortes
from sortes.core import files
from sortes.core.arrays import Bools
from sortes.core.errors import InputError
from sortes.core.jit.fingerprint import Fingerprint
from sortes.core.npz import read_arrays
from sortes.interfaces.base import Interaction
from sortes.numerics.random.rng import Rng
from sortes.study.engine.job import MAX_RESULT_BYTES, Job, Runs

VERSION = 1
_log = logging.getLogger(__name__)


class FinishedRuns:
    """One job's runs. Their files are named after its code, data and seed, so none is stale."""

    def __init__(self, folder: files.PathLike, job: Job, fresh: Interaction) -> None:
        self._folder = files.folder(folder)
        identity = Fingerprint([VERSION, sortes.__version__, job.seed, job.times, fresh, Rng])
        self._prefix = f"v{VERSION}-{identity.digest[:24]}"

    def read_into(self, out: Runs) -> Bools:
        """Fill the rows of the runs that are on disk, and say which those are."""
        done = np.zeros(len(out.regret), bool)
        for path in self._folder.glob(f"{self._prefix}-*.npz"):
            try:
                with files.as_corrupt_file(path):
                    saved = read_arrays(path, 2 * MAX_RESULT_BYTES)
                    first, runs = int(saved["first"]), Runs(*(saved[name] for name in Runs._fields))
                    wanted = range(first, max(first, min(first + len(runs.regret), done.size)))
                    out.put(wanted, runs.rows(range(len(wanted))))
                done[wanted.start : wanted.stop] = True
            except InputError:
                _log.warning("%s is damaged; its runs are played again.", path)
        return done

    def keep(self, chunk: range, out: Runs) -> None:
        with files.replacing(self._folder / f"{self._prefix}-{chunk.start}.npz") as draft:
            np.savez(draft, first=chunk.start, **out.rows(chunk)._asdict())

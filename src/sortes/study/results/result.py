"""What a study measured: a `Result` for one agent, a `Comparison` for several."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sortes.core import checks
from sortes.core.arrays import Floats, Ints
from sortes.core.errors import InputError, unknown
from sortes.core.files import PathLike
from sortes.study.results.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Setup:
    """What it takes to repeat a result, besides its checkpoints and number of runs."""

    title: str
    problem: str
    agent: str
    """The agent's spec, with every setting spelled out."""
    kind: str
    seed: int
    batch: int
    fast_forward: bool
    sortes_version: str
    lai_robbins: float | None
    """The constant of the lower bound on regret / ln T, for a bandit with fixed means."""


class _Reportable(ABC):
    @abstractmethod
    def results(self) -> list[Result]: ...

    def summary(self, *, realized: bool = False) -> Summary:
        """The final regret of each agent: its mean and interval, median and worst runs."""
        return Summary.of(self.results(), checks.flag("realized", realized))

    def to_dict(self) -> dict[str, Any]:
        """The settings, the summary and each agent's mean curve."""
        return self.summary().to_dict()

    def plot(self, path: PathLike | None = None, **options: Any) -> Figure:
        """Draw regret against time, and save it to `path` if given. Options: see `plot_regret`."""
        from sortes.study.results.plot import plot_regret

        return plot_regret(self.results(), path, **options)

    def save(self, path: PathLike) -> None:
        """Write every run: as .npz, which `sortes.load` opens, or as .csv or .json."""
        from sortes.study.results.io import save_study

        save_study(self.results(), path, single=isinstance(self, Result))

    def __repr__(self) -> str:
        return str(self.summary())


@dataclass(frozen=True, eq=False, repr=False)
class Result(_Reportable):
    """One agent's runs on one problem."""

    label: str
    setup: Setup
    times: Ints
    """(checkpoints,) step counts; the last is `steps`."""
    regret: Floats
    """(runs, checkpoints) sums of the optimality gaps of the actions taken."""
    realized_regret: Floats
    """(runs, checkpoints) what an optimal agent expects to earn, less the reward received."""
    visits: Ints
    """(runs, arms) or (runs, states, actions), at the end of each run."""
    display_name: str
    """What tables and plots call the agent. It is the label, unless that would mislead."""

    @property
    def steps(self) -> int:
        return int(self.times[-1])

    @property
    def runs(self) -> int:
        return len(self.regret)

    def curves(self, realized: bool) -> Floats:
        return self.realized_regret if realized else self.regret

    def results(self) -> list[Result]:
        return [self]


class _UnknownAgentError(InputError, KeyError):
    __str__ = InputError.__str__


class Comparison(_Reportable, Mapping[str, Result]):
    """Several agents' results on one problem, by label."""

    def __init__(self, results: list[Result]) -> None:
        self._results = {result.label: result for result in results}

    def results(self) -> list[Result]:
        return list(self._results.values())

    def __getitem__(self, label: str) -> Result:
        if not isinstance(label, str) or label not in self._results:
            raise _UnknownAgentError(str(unknown("agent", label, self._results)))
        return self._results[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

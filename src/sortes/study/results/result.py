"""What a study returns: a `Result` of one agent, a `Comparison` of several, or a `Sweep`."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeVar

from sortes.core import checks, files
from sortes.core.errors import InputError, unknown
from sortes.core.report import Report
from sortes.study.results import io
from sortes.study.results.measurements import Measurements
from sortes.study.results.scaling import Slopes
from sortes.study.results.summary import Summary, SweepSummary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")


class _Study(Report):
    """`to_frame` has a row for each checkpoint of each run. A notebook shows the summary."""

    @abstractmethod
    def results(self) -> list["Result"]: ...

    @abstractmethod
    def summary(self, *, realized: bool = False) -> Summary | SweepSummary: ...

    def to_dict(self) -> dict[str, Any]:
        """The settings, the summary and each agent's mean curve."""
        return self.summary().to_dict()

    def save(self, path: files.PathLike, *, realized: bool = False) -> None:
        """Write every run as .npz, which `sortes.load` opens, or as .csv or .json.

        A name that ends in .tex or .md gets the summary, of the `realized` regret if asked.
        """
        target, realized = io.check_path(path), checks.flag("realized", realized)
        if target.suffix.lower() == ".tex":
            self.summary(realized=realized).to_latex(target)
        elif target.suffix.lower() == ".md":
            self.summary(realized=realized).to_markdown(target)
        else:
            single, sweep = isinstance(self, Result), isinstance(self, Sweep)
            io.write_study(self.results(), target, single=single, sweep=sweep)

    def _columns(self) -> dict[str, Any]:
        return io.run_columns(self.results(), with_problem=isinstance(self, Sweep))

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def __repr__(self) -> str:
        return str(self.summary())


class _OneProblem(_Study):
    def summary(self, *, realized: bool = False) -> Summary:
        """The final regret of each agent: its mean and interval, median and worst runs."""
        return Summary.create(self.results(), checks.flag("realized", realized))

    def plot(self, path: files.PathLike | None = None, **options: Any) -> "Figure":
        """Draw regret against time, and save it to `path` if given. Options: see `plot_regret`."""
        from sortes.study.results.plot import plot_regret

        return plot_regret(self.results(), path, **options)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Measurements, _OneProblem):
    """One agent's runs on one problem."""

    def results(self) -> list["Result"]:
        return [self]


class _UnknownLabelError(InputError, KeyError):
    __str__ = InputError.__str__


class _ByLabel(Mapping[str, T]):
    def __init__(self, what: str, members: dict[str, T]) -> None:
        self._what, self._members = what, members

    def __getitem__(self, label: str) -> T:
        if not isinstance(label, str) or label not in self._members:
            raise _UnknownLabelError(str(unknown(self._what, label, self._members)))
        return self._members[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


class Comparison(_OneProblem, _ByLabel[Result]):
    """Several agents' results on one problem, by label."""

    def __init__(self, results: list[Result]) -> None:
        super().__init__("agent", {result.label: result for result in results})

    def results(self) -> list[Result]:
        return list(self.values())


class Sweep(_Study, _ByLabel[Comparison]):
    """A comparison of the same agents on each of several problems, by the problem's label."""

    def __init__(self, results: list[Result]) -> None:
        groups = groupby(results, key=lambda result: result.setup.title)
        super().__init__("problem", {title: Comparison(list(group)) for title, group in groups})

    def results(self) -> list[Result]:
        return [result for comparison in self.values() for result in comparison.results()]

    def summary(self, *, realized: bool = False) -> SweepSummary:
        """The final regret of each agent on each problem, and who is significantly worse."""
        return SweepSummary({name: each.summary(realized=realized) for name, each in self.items()})

    def slopes(self, against: str, *, realized: bool = False) -> Slopes:
        """The power of a varied setting by which each agent's final regret grows."""
        return Slopes.create(self.results(), against, checks.flag("realized", realized))

    def plot(
        self, path: files.PathLike | None = None, *, against: str | None = None, **options: Any
    ) -> "Figure":
        """Draw a panel for each problem, or the final regret `against` a varied setting."""
        from sortes.study.results import plot

        if against is not None:
            return plot.plot_scaling(self.results(), against, path, **options)
        return plot.plot_panels([each.results() for each in self.values()], path, **options)


def load_study(path: files.PathLike) -> Result | Comparison | Sweep:
    saved, header = io.read_study(path)
    with files.as_corrupt_file(path):
        results = [Result(**fields) for fields in saved]
        first = results[0]
        if any(r.regret.shape != first.regret.shape for r in results):
            raise ValueError("its results differ in their runs or checkpoints")
        return (
            first if header["single"] else (Sweep if header.get("sweep") else Comparison)(results)
        )

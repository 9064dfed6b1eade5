"""How the final regret of a sweep changes with one of its settings."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sortes.core.errors import unknown
from sortes.core.report import columns_of
from sortes.core.settings import write_value
from sortes.study.results.measurements import Measurements, Setting
from sortes.study.results.statistics import power_law
from sortes.study.results.summary import span
from sortes.study.results.tables import Layout, Table


class Series(NamedTuple):
    """Results that differ only in one setting. An agent that lacks it has one value, None."""

    problem: str
    agent: str
    values: list[Setting]
    results: list[Measurements]

    def slope(self, realized: bool) -> "Slope | None":
        """The fitted power of the setting, where both axes can be logarithmic."""
        finals = [result.curves(realized)[:, -1] for result in self.results]
        sizes = [value for value in self.values if is_number(value) and value > 0]  # type: ignore[operator]
        if len(set(sizes)) < 2 or len(sizes) < len(finals) or min(f.mean() for f in finals) <= 0:
            return None
        slope, low, high = map(float, power_law(sizes, finals))  # type: ignore[arg-type]
        ends = (low, high) if self.results[0].runs > 1 else (None, None)
        return Slope(self.problem, self.agent, slope, *ends)


@dataclass(frozen=True)
class Slope:
    problem: str
    agent: str
    slope: float
    low: float | None
    high: float | None


@dataclass(frozen=True, repr=False)
class Slopes(Table):
    rows: list[Slope]
    setting: str
    measure: str

    @classmethod
    def create(cls, results: Sequence[Measurements], setting: str, realized: bool) -> Self:
        slopes = (series.slope(realized) for series in series_of(results, setting))
        return cls(list(filter(None, slopes)), setting, results[0].measure(realized))

    def to_dict(self) -> dict[str, Any]:
        return {"setting": self.setting, "slopes": list(map(dataclasses.asdict, self.rows))}

    def _columns(self) -> dict[str, Any]:
        return columns_of(self.rows, Slope)

    def _heading(self) -> str:
        return f"The slope of log mean {self.measure} against log {self.setting}"

    def _notes(self) -> list[str]:
        if not self.rows:
            return ["There is none, since a slope needs values and means that are all above 0."]
        return ["The interval allows for the noise of the runs, not for a line that fits badly."]

    def _layout(self) -> Layout:
        rows = [(r.problem, r.agent, r.slope, span(r.low, r.high)) for r in self.rows]
        return Layout(("problem", "agent", "slope", "95% interval"), rows, labels=2)


def is_number(value: Setting) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def check_setting(setting: Any, varied: Iterable[str]) -> None:
    names = dict.fromkeys(varied)
    if not isinstance(setting, str) or setting not in names:
        raise unknown("varied setting", setting, names)


def series_of(results: Sequence[Measurements], setting: str) -> list[Series]:
    check_setting(setting, [n for r in results for n in (*r.problem_settings, *r.agent_settings)])
    of_problem = any(setting in result.problem_settings for result in results)
    found: dict[tuple[str, str], Series] = {}
    for result in results:
        problem, agent = result.setup.title, result.display_name
        if setting in result.problem_settings:
            problem = _without(result.setup.problem, result.problem_settings, setting)
        elif setting in result.agent_settings:
            agent = _without(result.setup.agent, result.agent_settings, setting)
        elif of_problem:
            continue
        series = found.setdefault((problem, agent), Series(problem, agent, [], []))
        series.values.append((result.problem_settings | result.agent_settings).get(setting))
        series.results.append(result)
    return list(found.values())


def _without(spec: str, settings: dict[str, Setting], left_out: str) -> str:
    others = (f"{key}={write_value(value)}" for key, value in settings.items() if key != left_out)
    return ":".join([spec.partition(":")[0], *others])

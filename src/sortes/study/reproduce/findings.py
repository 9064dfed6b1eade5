"""A measurement beside the value that it should have."""

import dataclasses
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sortes.core import text
from sortes.core.arrays import Floats
from sortes.core.report import Report, columns_of

# A value agrees when it lies within this many standard errors, after any stated allowance.
_ERRORS_ALLOWED = 3


class Estimate(NamedTuple):
    value: float
    error: float = 0.0
    """The standard error."""

    @classmethod
    def mean_of(cls, samples: ArrayLike) -> Self:
        values = np.asarray(samples, np.float64)
        return cls(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(values.size))

    @classmethod
    def ratio_of(cls, samples: Floats, others: Floats) -> Self:
        """The ratio of two means, from samples that come in pairs."""
        ratio = float(samples.mean() / others.mean())
        return cls(ratio, cls.mean_of((samples - ratio * others) / others.mean()).error)


def exponent(sizes: ArrayLike, regrets: list[Estimate]) -> Estimate:
    """The power of `sizes` by which `regrets` grow: a least-squares slope on log scales."""
    logs = np.log(sizes)
    weights = (logs - logs.mean()) / (logs.var() * logs.size)
    values, errors = np.transpose(regrets)
    return Estimate(float(weights @ np.log(values)), math.hypot(*(weights * errors / values)))


@dataclass(frozen=True)
class Finding:
    what: str
    measured: float
    error: float
    expected: str
    source: str
    agrees: bool | None
    """None in a quick run, which is too small to judge by."""


def near(
    what: str,
    found: Estimate,
    value: float,
    source: str,
    *,
    error: float = 0.0,
    within: float = 0.0,
) -> Finding:
    """`error` is the standard error of `value`; `within` is the share by which it may be off."""
    allowed = within * abs(value) + _ERRORS_ALLOWED * math.hypot(found.error, error)
    expected = _with_error(value, error) + (f" within {within:.0%}" if within else "")
    return Finding(what, *found, expected, source, bool(abs(found.value - value) <= allowed))


def at_most(what: str, found: Estimate, limit: float, source: str) -> Finding:
    agrees = found.value <= limit + _ERRORS_ALLOWED * found.error
    return Finding(what, *found, f"at most {text.cell(limit)}", source, bool(agrees))


def at_least(what: str, found: Estimate, limit: float, source: str) -> Finding:
    agrees = found.value >= limit - _ERRORS_ALLOWED * found.error
    return Finding(what, *found, f"at least {text.cell(limit)}", source, bool(agrees))


@dataclass(frozen=True, repr=False)
class Reproduction(Report):
    name: str
    claim: str
    note: str
    figure: Path
    findings: tuple[Finding, ...]

    def to_dict(self) -> dict[str, Any]:
        findings = [dataclasses.asdict(finding) for finding in self.findings]
        return vars(self) | {"figure": str(self.figure), "findings": findings}

    def _columns(self) -> dict[str, Any]:
        return columns_of(self.findings, Finding)

    def _heading(self) -> str:
        return f"{self.name}: {self.claim}"

    def _notes(self) -> list[str]:
        return [self.note]

    def rows(self) -> list[tuple[str, ...]]:
        verdicts = {True: "agrees", False: "DIFFERS", None: "not judged"}
        return [
            (f.what, _with_error(f.measured, f.error), f.expected, f.source, verdicts[f.agrees])
            for f in self.findings
        ]

    def __repr__(self) -> str:
        header = "what", "measured", "expected", "source", "verdict"
        table = text.table(header, self.rows(), labels=5)
        parts = self._heading(), table, self.note, f"Figure: {self.figure}"
        return "\n\n".join(filter(None, parts))


def _with_error(value: float, error: float) -> str:
    return text.cell(value) + (f" ± {text.cell(float(f'{error:.2g}'))}" if error else "")

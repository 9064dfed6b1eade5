"""Which of a table's columns holds what, and reading its arms and periods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sortes.core import checks
from sortes.core.errors import InputError, option, short_repr
from sortes.logs.analyze.table_format import Format
from sortes.logs.analyze.units import UnitColumn
from sortes.logs.common.decisions import export_columns
from sortes.logs.common.export_format import SETTINGS
from sortes.logs.common.reading import Spelling
from sortes.logs.common.repeats import Repeats
from sortes.online.log_settings import LogSettings
from sortes.tables import Categorical, Rows, Table
from sortes.tables.inference.dates import in_time_order

_MAX_UNSORTED_PERIODS = 50


@dataclass(frozen=True)
class Schema:
    table: Table
    arm: str
    form: Format
    given: Mapping[str, str]
    """The columns of outcomes and periods that the user named, by role."""
    period: str | None
    pool: bool
    by: Sequence[str] = ()
    unit: UnitColumn | None = None
    spelling: Spelling = field(default_factory=Spelling)
    repeats: Repeats = field(default_factory=Repeats)

    @property
    def guessed_period(self) -> bool:
        return self.period is not None and "period" not in self.given

    @cached_property
    def settings(self) -> LogSettings | None:
        """Those of the experiment that exported this table. Sorting may have moved their cell."""
        table, column = self.table, export_columns(self.table).get(SETTINGS)
        text = column and table.first_text(column)
        return LogSettings.from_json(text, f"{table.name}'s {SETTINGS!r}") if text else None

    def arms(self, rows: Rows) -> Categorical:
        arms = rows.labels(self.arm).in_order()
        if len(arms.names) > checks.MAX_ARMS:
            raise InputError(
                f"{self.table.name}: the column {self.arm!r} has over {checks.MAX_ARMS:,} arms"
            )
        return arms

    def periods(self, rows: Rows) -> Categorical:
        """In order of time, since neighbours may be merged. A table with no periods has one."""
        if self.period is None:
            return Categorical([""], np.zeros(len(rows), np.int32))
        periods = rows.labels(self.period)
        ordered = in_time_order(periods)
        if ordered is None and self.guessed_period and len(periods.names) > _MAX_UNSORTED_PERIODS:
            raise InputError(
                f"{self.table.name}: periods such as {short_repr(periods.names[0])} cannot be "
                f"sorted; write them as 2026-03-31 14:05, or say {option('period', self.period)} "
                f"if the rows are in order of time, or {option('pool', True)} to ignore them"
            )
        return ordered or periods

"""A wide table, with a column for each arm, reshaped to have a column of arms."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from sortes.core.errors import InputError, option
from sortes.tables.columns import as_text, tidy
from sortes.tables.formats.source import LINE, Source, is_blank
from sortes.tables.inference import column_names, header, numbers
from sortes.tables.inference.totals import COMPARISON, TOTAL

ARM, REWARD = "arm", "reward"
_METRICS = ("trials", "successes", "mean", "sd", "reward")
# A column this long that counts 1, 2, 3 and so on numbers the rows.
_MIN_COUNTER_ROWS = 5
_SAMPLE_ROWS = 10_000
_MAX_METRIC_ROWS = 4
_SUMMARY = rf"{TOTAL}|^(average|avg|mean|median|sd|std|stdev|count|rate)\W*$"
_ARM_AND_METRIC = (
    r"(?P<arm>.+?)[\W_]+(?P<metric>[^\W_]+)\)?",
    r"(?P<metric>[^\W_]+)[\W_]+(?P<arm>.+?)\)?",
)

_log = logging.getLogger(__name__)


def from_wide(source: Source, named: Collection[str], blank: str | None) -> Source:
    """Each row is a trial, unless some column names a metric for it, such as visitors.

    `named` are the names that the user gave in options, each as its `column_names.key`.
    """
    batches = [batch for batch in source.batches(source.columns) if batch.height]
    if not batches:
        raise InputError(f"{source.name} has no rows")
    frame = pl.concat(batches, how="vertical_relaxed")
    empty = [name for name in source.columns if is_blank(frame[[LINE, name]]).all()]
    filled = [name for name in source.columns if name not in empty]
    texts = [name for name in filled if not _has_numbers(frame[name])]
    if len(filled) - len(texts) < 2:
        texts = []  # The outcomes themselves are words.
    keys = [name for name in filled if _is_key(name, named, is_text=name in texts)]
    arms = [name for name in filled if name not in keys]

    for name in (name for name in texts if name not in keys):
        metrics = tidy(as_text(frame[name]))
        if metrics.n_unique() <= header.MAX_COLUMNS and has_metrics(metrics.unique(), named):
            arms = _without(source, arms, texts, [name])
            return _from_metric_rows(source, frame, metrics, keys, arms)

    others = [name for name in arms if name in texts or _is_index(frame[name])]
    for name in (*keys, *others):
        frame = frame.filter(~as_text(frame[name]).str.contains(_SUMMARY).fill_null(False))
    # Where a blank is a zero, an empty column is an arm that never succeeded.
    zeros = [name for name in empty if blank == "zero" and not header.is_unnamed(name)]
    arms = _without(source, [name for name in source.columns if name in (*arms, *zeros)], others)
    columns = _split_names(source, arms)
    if REWARD not in named and not keys and all(REWARD in own for own in columns.values()):
        frame = _only_trials(source, frame, arms, labelled=bool(texts))
    return _from_trial_rows(source, frame, keys, columns, trim=blank != "zero")


def has_metrics(names: Iterable[str], named: Collection[str]) -> bool:
    """Whether any of `names` is that of an outcome, or was given in an option."""
    return any(_is_metric(name) or column_names.key(name) in named for name in names)


def _is_metric(name: str) -> bool:
    # A single letter, such as n or y, is as likely to be a value or an arm.
    return len(name) > 1 and any(column_names.candidates(role, [name]) for role in _METRICS)


def _has_numbers(cells: pl.Series) -> bool:
    texts = as_text(cells).drop_nulls().head(_SAMPLE_ROWS)
    return bool(np.isfinite(numbers.read_roughly(texts)).any())


def _is_key(name: str, named: Collection[str], *, is_text: bool) -> bool:
    """Whether a column tells periods or experiments apart. An arm may be called Test."""
    key = column_names.key(name)
    if column_names.candidates("experiment", [name]):
        return key in named or is_text or key.endswith("id")
    return key in named or bool(column_names.candidates("period", [name]))


def _is_index(cells: pl.Series) -> bool:
    """Whether a column numbers or names the rows, or adds up the other columns."""
    name, whole = cells.name, as_text(cells).cast(pl.Int64, strict=False).drop_nulls()
    is_counter = len(whole) >= _MIN_COUNTER_ROWS and (whole.diff() == 1).all()
    is_id = column_names.key(name) in ("id", "index", "row", "total", "sum", "")
    return is_counter or is_id or header.is_unnamed(name) or column_names.is_usual("unit", name)


def _without(
    source: Source, columns: Sequence[str], others: Sequence[str], used: Sequence[str] = ()
) -> list[str]:
    """The columns of the arms. The user is told of those that are left out and not `used`."""
    others = [*others, *(name for name in columns if re.match(COMPARISON, name))]
    arms = [name for name in columns if name not in others]
    if unused := [name for name in columns if name in others and name not in used]:
        _log.info("%s: did not use %s", source.name, ", ".join(map(repr, unused)))
    if len(arms) < 2:
        raise InputError(f"{source.name} is not wide: it needs a column for each of several arms")
    return arms


def _only_trials(
    source: Source, frame: pl.DataFrame, arms: Sequence[str], *, labelled: bool
) -> pl.DataFrame:
    """Without a last row of sums or rates. A few rows of counts under unknown names are refused."""
    if not 1 < frame.height <= _SAMPLE_ROWS:
        return frame
    cells = np.array([numbers.read_roughly(as_text(frame[arm]).fill_null("")) for arm in arms])
    above, last = np.nan_to_num(cells[:, :-1]), cells[:, -1]
    if frame.height <= _MAX_METRIC_ROWS:
        if (labelled or frame.height == 2) and (cells[1:] > _MAX_METRIC_ROWS).any():
            raise InputError(
                f"{source.name} looks like totals; give it a row of trials and one of successes, "
                f"and name them with {option('trials')} and {option('successes')}; or, if each "
                f"row is one trial, say {option('reward', REWARD)}"
            )
        return frame
    are_sums = np.allclose(last, above.sum(axis=1)) and (np.count_nonzero(above, 1) > 1).any()
    are_rates = np.isin(above, (0, 1)).all() and numbers.has_fraction(last)
    if are_sums or are_rates:
        _log.info("%s: left out the summary, in %s", source.name, source.locate(frame[LINE][-1]))
    return frame.head(-1) if are_sums or are_rates else frame


def _split_names(source: Source, columns: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each arm's column for each metric. Names such as "A visitors" give both."""
    for pattern in _ARM_AND_METRIC:
        arms: dict[str, dict[str, str]] = {}
        for column in columns:
            if (parts := re.fullmatch(pattern, column)) and _is_metric(parts["metric"]):
                arms.setdefault(parts["arm"], {})[parts["metric"].lower()] = column
        used = [column for own in arms.values() for column in own.values()]
        metrics = {metric for own in arms.values() for metric in own}
        # Beside such pairs, a column such as "A rate" is no arm.
        if len(arms) > 1 and (
            len(used) > len(arms) or (len(used), len(metrics)) == (len(columns), 1)
        ):
            for arm, own in arms.items():
                for metric in sorted(metrics - own.keys()):
                    raise InputError(f"{source.name} has no {metric} of the arm {arm!r}")
            _without(source, columns, [name for name in columns if name not in used])
            return arms
    return {column: {REWARD: column} for column in columns}


def _from_trial_rows(
    source: Source,
    frame: pl.DataFrame,
    keys: Sequence[str],
    arms: Mapping[str, Mapping[str, str]],
    trim: bool,
) -> Source:
    """With `trim`, blank cells below an arm's last are no trials: its column is shorter."""
    tables = {}
    for arm, own in arms.items():
        table = frame.select(LINE, *keys, **{metric: frame[name] for metric, name in own.items()})
        filled = (~is_blank(table[[LINE, *own]])).arg_true()
        tables[arm] = table.head(filled[-1] + 1) if trim and len(filled) else table
    return _with_arms(source, tables, located=True)


def _from_metric_rows(
    source: Source,
    frame: pl.DataFrame,
    metrics: pl.Series,
    keys: Sequence[str],
    arms: Sequence[str],
) -> Source:
    # The rows that agree in all the keys become one, which the first of them stands for.
    frame = frame.with_columns(as_text(frame[key]).alias(key) for key in keys)
    first = frame.select(pl.col(LINE).min().over(keys or pl.col(LINE) * 0)).to_series()
    repeated = ~pl.DataFrame([first, metrics]).to_struct().is_first_distinct() & (metrics != "")
    if repeated.any():
        row = repeated.arg_true()[0]
        raise InputError(
            f"{source.name}, {source.locate(frame[LINE][row])}: {metrics[row]!r} is listed twice"
        )
    base, rows = frame.filter(frame[LINE] == first)[[LINE, *keys]], {}
    for metric in filter(None, metrics.unique(maintain_order=True)):
        own = (metrics == metric).arg_true()
        rows[metric] = base[LINE].replace_strict(first.gather(own), own, default=None)
    tables = {
        arm: base.hstack([frame[arm].gather(own).alias(metric) for metric, own in rows.items()])
        for arm in arms
    }
    return _with_arms(source, tables, located=bool(keys))


def _with_arms(source: Source, tables: Mapping[str, pl.DataFrame], located: bool) -> Source:
    """The arms' tables, one below another. Each row's line also tells its arm."""
    arms = list(tables)
    columns = [name for name in tables[arms[0]].columns if name not in (LINE, ARM)]

    def batches(wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
        for index, (arm, table) in enumerate(tables.items()):
            lines = table[LINE] * len(arms) + index
            yield table.with_columns(lines, pl.lit(arm).alias(ARM))[[LINE, *wanted]]

    def locate(number: int) -> str:
        line, index = divmod(number, len(arms))
        return f"{source.locate(line)}, " * located + f"under {arms[index]!r}"

    return Source(source.name, [ARM, *columns], batches, locate, source.separator, source.in_memory)

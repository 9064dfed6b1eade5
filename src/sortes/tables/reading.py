"""Reading the columns that a job wants, in one pass over a table's batches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from sortes.tables.aggregate import MERGED, aggregated, can_average
from sortes.tables.columns import FeatureColumn, LabelColumn, NumberColumn
from sortes.tables.formats.source import LINE, Batches, Source
from sortes.tables.ids import IdColumn
from sortes.tables.inference.dates import to_the_minute
from sortes.tables.inference.totals import without_totals
from sortes.tables.rows import Merged, Rows

_Builder = LabelColumn | NumberColumn | FeatureColumn


@dataclass(frozen=True)
class Request:
    """Which columns to read, and how."""

    labels: Sequence[str] = ()
    words: Sequence[str] = ()
    """Labels whose case means nothing, so that none is pointed out for looking like another."""
    numbers: Sequence[str] = ()
    counts: Sequence[str] = ()
    """Numbers in which 1.234 more likely means a thousand."""
    features: Sequence[str] = ()
    """Numbers where every cell is one, and labels otherwise."""
    times: Sequence[str] = ()
    """Labels in which a timestamp is cut to its minute."""
    ids: str | None = None
    """A column with a label for nearly every row, of which only equality matters."""
    event_ids: str | None = None
    """A second column of that kind."""
    aggregate: str | None = None
    """Rows that differ only in this column may be merged, unless an id is repeated."""
    gaps: Sequence[str] = ("",)
    """What stands for a missing number, in lower case."""


def read_rows(source: Source, batches: Batches, request: Request, decimal: str | None) -> Rows:
    in_memory = source.in_memory
    names = (*request.labels, *request.words, *request.times)
    labels = {name: LabelColumn(in_memory=in_memory) for name in names}
    numeric = {
        name: NumberColumn(name, decimal, whole=name in request.counts, gaps=request.gaps)
        for name in (*request.numbers, *request.counts)
    }
    features = {n: FeatureColumn(n, decimal, in_memory=in_memory) for n in request.features}
    builders: list[tuple[str, _Builder]] = [*labels.items(), *numeric.items(), *features.items()]
    rows = _fill(source, batches, builders, request, decimal)
    if rows is None:
        return read_rows(source, batches, replace(request, aggregate=None), decimal)

    for column in numeric.values():
        column.gather()
    marks = set().union(*(column.marks for column in numeric.values()))
    rows.values.update((name, column.finish(rows, marks)) for name, column in numeric.items())
    # A feature may only look like numbers, so its marks say nothing of the columns above.
    typed = {name: feature.infer_type() for name, feature in features.items()}
    measured = {name: column for name, column in typed.items() if isinstance(column, NumberColumn)}
    marks = marks or set().union(*(column.marks for column in measured.values()))
    rows.values.update((name, column.finish(rows, marks)) for name, column in measured.items())
    labels |= {name: column for name, column in typed.items() if isinstance(column, LabelColumn)}
    rows.coded.update((name, column.finish()) for name, column in labels.items())
    return without_totals(rows, request.counts, request.numbers)


def _fill(
    source: Source,
    batches: Batches,
    builders: Sequence[tuple[str, _Builder]],
    request: Request,
    decimal: str | None,
) -> Rows | None:
    """Hand each builder its cells. None if rows were merged, and then an id was repeated."""
    names = list(dict.fromkeys(name for name, _ in builders))
    ids = {name: IdColumn() for name in (request.ids, request.event_ids) if name}
    parts: list[pl.DataFrame] = []
    average = False
    for batch in batches([*names, *ids]):
        for name, column in ids.items():
            column.add(batch[name])
            if request.aggregate and not parts and column.has_early_repeats():
                return None
        batch = batch[[LINE, *names]].with_columns(to_the_minute(batch[n]) for n in request.times)
        if request.aggregate:
            if not parts and request.aggregate in request.numbers:
                average = can_average(batch[request.aggregate], decimal)
            batch = aggregated(batch, request.aggregate, average)
        parts.append(batch[[LINE, *MERGED] if request.aggregate else [LINE]])
        for name, builder in builders:
            builder.add(batch[name])
    repeated = [name for name, column in ids.items() if column.has_repeats()]
    if repeated and request.aggregate:
        return None
    users, events = (
        ids[name].finish(f"{source.name}: {name!r}") if name in repeated else None
        for name in (request.ids or "", request.event_ids or "")
    )
    lines, *sums = pl.concat(parts)
    merged = Merged(*(column.cast(pl.Float64).to_numpy() for column in sums)) if sums else None
    return Rows(source, lines.to_numpy(), {}, {}, users, events, merged)

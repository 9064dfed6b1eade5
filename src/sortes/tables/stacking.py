"""Several files or sheets as one table, with a column that says which each row came from."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from sortes.core.errors import InputError
from sortes.tables.formats.source import LINE, Source, polars_errors
from sortes.tables.inference import column_names, header


def stack(sources: Mapping[str, Source], column: str) -> Source:
    """The columns that all share, one table below another. A last `column` holds their keys."""
    first, *others = sources.values()
    layouts = {name: _named_columns(source) for name, source in sources.items()}
    shared_keys = set.intersection(*map(set, layouts.values()))
    for name, layout in layouts.items():
        for key in sorted(column_names.known(layout.keys() - shared_keys)):
            lacking = next(other for other in layouts if key not in layouts[other])
            raise InputError(f"{name!r} has the column {layout[key]!r}, and {lacking!r} does not")
    keys = {name: key for key, name in next(iter(layouts.values())).items() if key in shared_keys}
    if not keys:
        raise InputError(f"{', '.join(map(repr, sources)):.300} have no column in common")
    columns = [*keys, f"{column} name" if column in shared_keys else column]
    # Each table's lines are numbered on from the last of the one before.
    offsets: list[int] = []

    def numbered(wanted: Sequence[str], sampled: bool = False) -> Iterator[pl.DataFrame]:
        starts = []
        end, shared = 0, [name for name in wanted if name in keys] or columns[:1]
        for name, source in sources.items():
            starts.append(end)
            own = [layouts[name][keys[shared_name]] for shared_name in shared]
            with polars_errors(source.name):
                for batch in ((sampled and source.sample) or source.batches)(own):
                    lines = batch[LINE] + starts[-1]
                    end = lines[-1] if len(lines) else end
                    cells = {new: _alike(batch[old]) for old, new in zip(own, shared, strict=True)}
                    origin = pl.repeat(name, batch.height, eager=True)
                    yield pl.DataFrame({LINE: lines, **cells, columns[-1]: origin})
            if end == starts[-1]:
                raise InputError(f"the {column} {name!r} has no rows")
        if not sampled:
            offsets[:] = starts

    def locate(line: int) -> str:
        index = bisect.bisect_left(offsets, line) - 1
        name, source = list(sources.items())[index]
        return f"{source.locate(line - offsets[index])} of {name!r}"

    name = ", ".join(dict.fromkeys(source.name for source in sources.values()))
    alike = all(source.separator == first.separator for source in others)
    separator, sample = first.separator if alike else "", partial(numbered, sampled=True)
    return Source(name[:200], columns, numbered, locate, separator, sample=sample)


def _alike(cells: pl.Series) -> pl.Series:
    """An id must be the same whether its table stores it as a number or as text."""
    return cells.cast(pl.String) if cells.dtype.is_integer() else cells


def _named_columns(source: Source) -> dict[str, str]:
    """The columns that have a name, by that name without its case and punctuation."""
    named = [column for column in source.columns if not header.is_unnamed(column)]
    keys = [column_names.key(column) for column in named]
    return dict(zip(keys if len(set(keys)) == len(keys) else named, named, strict=True))

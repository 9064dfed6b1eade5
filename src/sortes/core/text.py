"""Plain text for reports. Users' labels stay text: in a terminal, a plot and a spreadsheet."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], *, labels: int = 1) -> str:
    """Aligned columns: the first `labels` to the left, the rest to the right."""
    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(
            text.ljust(width) if i < labels else text.rjust(width)
            for i, (text, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )


def cell(value: Any) -> str:
    """A number to about four digits, or text with its control characters spelled out."""
    if value is None:
        return "-"
    if isinstance(value, float):
        if not math.isfinite(value):
            return "-" if math.isnan(value) else str(value)
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    if str(value).isprintable():
        return str(value)
    return "".join(c if _is_visible(c) else repr(c)[1:-1] for c in str(value))


def spreadsheet_safe(text: str) -> str:
    """Quote text that a spreadsheet would run as a formula. `from_spreadsheet` undoes it."""
    return f"'{text}" if _is_formula(text.lstrip("'")) else text


def from_spreadsheet(text: str) -> str:
    return text[1:] if text.startswith("'") and _is_formula(text.lstrip("'")) else text


def _is_visible(character: str) -> bool:
    """Other scripts have spaces of their own, and emoji and Persian need the two joiners."""
    is_space = unicodedata.category(character) == "Zs"
    return character.isprintable() or is_space or character in "\u200c\u200d"


def _is_formula(text: str) -> bool:
    return text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n"))

"""A table of a study as plain text, Markdown or LaTeX."""

import re
import unicodedata
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from sortes.core import files, text
from sortes.core.report import Report


def _greek_name(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return name.lower() if letter.islower() else name.title()


_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    # pdfLaTeX stops at these characters, and has a name for each in mathematics.
    **{letter: f"$\\{_greek_name(letter)}$" for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"},
    "ϵ": r"$\epsilon$",
    "±": r"$\pm$",
    "−": "$-$",
    "√": r"$\surd$",
    "∞": r"$\infty$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
}


class Bold(str):
    """A cell that Markdown and LaTeX set in bold."""


class Layout(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    labels: int = 1
    """How many columns, from the left, are text."""


class Table(Report):
    @abstractmethod
    def _layout(self) -> Layout: ...

    def _paper_layout(self) -> Layout:
        return self._layout()

    def _paper_notes(self) -> Sequence[str]:
        return self._notes()

    def to_markdown(self, path: files.PathLike | None = None) -> str:
        """The table with its heading and notes, which is also written to `path` if given."""
        header, rows, labels = self._paper_layout()
        rule = [":--" if i < labels else "--:" for i in range(len(header))]
        cells = [_markdown_row(header), rule, *map(_markdown_row, rows)]
        table = "\n".join(f"| {' | '.join(row)} |" for row in cells)
        parts = _markdown(self._heading()), table, *map(_markdown, self._paper_notes())
        return _written("\n\n".join(parts) + "\n", path)

    def to_latex(self, path: files.PathLike | None = None) -> str:
        """A `tabular` for booktabs. Its heading and notes are comments, to make a caption of."""
        header, rows, labels = self._paper_layout()
        lines = [
            *(f"% {text.cell(line)}" for line in (self._heading(), *self._paper_notes())),
            rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(header) - labels)}}}",
            *(r"\toprule", _latex_row(header), r"\midrule"),
            *map(_latex_row, rows),
            *(r"\bottomrule", r"\end{tabular}"),
        ]
        return _written("\n".join(lines) + "\n", path)

    def __repr__(self) -> str:
        header, rows, labels = self._layout()
        return "\n\n".join(
            [self._heading(), text.table(header, rows, labels=labels), *self._notes()]
        )


def _markdown(value: Any) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&#~]", r"\\\g<0>", text.cell(value))


def _markdown_row(row: Sequence[Any]) -> list[str]:
    return [f"**{_markdown(cell)}**" if isinstance(cell, Bold) else _markdown(cell) for cell in row]


def _latex_row(row: Sequence[Any]) -> str:
    def cell(value: Any) -> str:
        escaped = text.cell(value).translate(str.maketrans(_LATEX))
        escaped = re.sub(r"(?<!\S)-(?=\d)", "$-$", escaped)
        return rf"\textbf{{{escaped}}}" if isinstance(value, Bold) else escaped

    return " & ".join(map(cell, row)) + r" \\"


def _written(contents: str, path: files.PathLike | None) -> str:
    if path is not None:
        with files.replacing(path) as draft:
            draft.write_text(contents, encoding="utf-8")
    return contents

"""The look that all figures share. Import it late: Matplotlib takes a third of a second."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.text import Text

from sortes.core import checks, files, legends
from sortes.core.errors import InputError, short_repr
from sortes.core.legends import share_legend as share_legend

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_MARKERS, _LINES = "os^Dv<>P", ("-", "--", "-.", ":")
# Markers are this share of the axes' diagonal apart.
_MARKER_SPACING = 0.2
_SIZE, _SMALLEST_INCHES, _LARGEST_INCHES = (6.4, 4.0), 1.5, 60
_STYLE: Any = {
    "axes.prop_cycle": mpl.cycler(color=COLOURS),  # type: ignore[attr-defined]
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,
}


@contextmanager
def drawing(
    path: files.PathLike | None,
    size: tuple[float, float] | None = None,
    *,
    ax: Any = None,
    copies: Sequence[Path] = (),
) -> Iterator[Figure]:
    """Yield a figure in the house style, new or that of `ax`; then save it to `path`, if given.

    In a new one, no legend is left over a curve, and labels get a font that has their characters.
    """
    target = None if path is None else check_path(path)
    size = _SIZE if size is None else check_size(size)
    # A panel of a figure that is being drawn keeps that figure's style, which may be scaled.
    in_style = ax is not None and mpl.rcParams["axes.prop_cycle"] == _STYLE["axes.prop_cycle"]
    with mpl.rc_context({} if in_style else _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not sup")
        figure = Figure(figsize=size, layout="constrained") if ax is None else ax.figure
        yield figure
        if ax is None:
            _choose_fonts(figure)
            legends.uncover_curves(figure)
        for file in [] if target is None else [target, *copies]:
            _save(figure, file, is_laid_out=ax is None)


def scale_style(factor: float) -> None:
    """Enlarge the text and the lines of the figure that is being drawn."""
    rc: Any = mpl.rcParams
    for key in ("font.size", "lines.linewidth", "lines.markersize"):
        rc[key] *= factor


def check_path(path: files.PathLike) -> Path:
    target = files.writable(path)
    if target.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"cannot draw to {target}: end the name in .png, .pdf or .svg")
    return target


def check_size(size: Any) -> tuple[float, float]:
    """A width and a height in inches, as a pair or as text such as 10x5.6."""
    given = size.lower().split("x") if isinstance(size, str) else size
    inches = checks.numbers("size", given, _SMALLEST_INCHES, _LARGEST_INCHES).tolist()
    if len(inches) != 2:
        raise InputError(f"size must be a width and a height in inches, not {short_repr(size)}")
    return inches[0], inches[1]


def curve_style(index: int, curves: int) -> dict[str, Any]:
    """Curves have markers at different points, so one that lies under another can still be seen."""
    lap, colour = divmod(index, len(COLOURS))
    style = {"color": COLOURS[colour], "linestyle": _LINES[lap % len(_LINES)]}
    spacing = _MARKER_SPACING * (index + 0.5) / curves, _MARKER_SPACING
    markers = {"marker": _MARKERS[colour], "markevery": spacing}
    return style | markers if curves > 1 else style


def literal(text: object) -> str:
    """A user's label, kept from being read as mathematics or hidden from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def _save(figure: Figure, target: Path, is_laid_out: bool) -> None:
    engine = figure.get_layout_engine()
    if is_laid_out:
        # With an engine, saving would draw the figure once more just to lay it out.
        figure._layout_engine = None  # type: ignore[attr-defined]
    try:
        with files.replacing(target) as draft:
            figure.savefig(draft, dpi=150)
    finally:
        figure._layout_engine = engine  # type: ignore[attr-defined]


def _choose_fonts(figure: Figure) -> None:
    """Add installed fonts for the characters that the usual one lacks, or say there are none."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    usual = font_manager.findfont(font_manager.FontProperties())
    missing = _lacking(usual, {c for text in texts for c in text.get_text() if c.isprintable()})
    families = []
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name):
        # The last resort has a box for every character.
        is_plain = font.style == "normal" and not font.name.startswith("Last Resort")
        if missing and is_plain and (still := _lacking(font.fname, missing)) != missing:
            families.append(font.name)
            missing = still
    for text in texts if families else ():
        text.set_fontfamily([*text.get_fontfamily(), *families])
    if missing:
        logging.getLogger(__name__).warning(
            "No installed font has the characters %s, so the figure shows boxes for them. "
            "Install one that does, such as Noto Sans CJK, and delete Matplotlib's list of fonts "
            "in %s.",
            short_repr("".join(sorted(missing))),
            mpl.get_cachedir(),
        )


def _lacking(font_file: str, characters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(font_file)
    except (OSError, RuntimeError):
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}

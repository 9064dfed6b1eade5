"""Keeping legends clear of what a figure shows."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import StepPatch
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation

# About the width of a legend's entry beside its text, and of one of its characters, in ems.
_HANDLE_EMS, _CHARACTER_EMS = 4.5, 0.55


def share_legend(figure: Figure, title: str | None = None) -> None:
    """Replace the panels' legends by one below them all."""
    entries: dict[Any, Any] = {}
    for ax in figure.axes:
        entries |= dict(zip(*reversed(ax.get_legend_handles_labels()), strict=True))
        if (legend := ax.get_legend()) is not None:
            legend.remove()
    columns = _columns(list(entries), figure.get_figwidth())
    options: Any = {"title": title, "title_fontsize": "small", "ncols": columns}
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", **options)


def uncover_curves(figure: Figure) -> None:
    """Lay the figure out, and move below its panel each legend that has no free corner."""
    _lay_out(figure)
    covering = [ax for ax in figure.axes if covers_data(ax)]
    for ax in covering:
        _move_below(ax)
    if covering:
        _lay_out(figure)


def covers_data(ax: Axes) -> bool:
    """Whether the legend of a panel that has been laid out lies over a curve, a point or a bar."""
    legend = ax.get_legend()
    if legend is None or not (box := legend.get_window_extent()).overlaps(ax.bbox):
        return False
    if box.width > ax.bbox.width or box.height > ax.bbox.height:
        return True
    for line in ax.lines:
        path = line.get_transform().transform_path(line.get_path())
        is_joined = line.get_linestyle() != "None"
        if box.count_contains(path.vertices) or (is_joined and _crosses(path, box)):
            return True
    for points in ax.collections:
        offsets = np.asarray(points.get_offsets())
        if offsets.any() and box.count_contains(points.get_offset_transform().transform(offsets)):
            return True
    stairs = (patch for patch in ax.patches if isinstance(patch, StepPatch))
    if any(_crosses(s.get_transform().transform_path(s.get_path()), box) for s in stairs):
        return True
    bars = (patch.get_window_extent() for patch in ax.patches if hasattr(patch, "get_height"))
    return any(bar.height > 0 and box.overlaps(bar) for bar in bars)


def _crosses(path: Path, box: Any) -> bool:
    vertices = np.asarray(path.vertices)
    finite = vertices[np.isfinite(vertices).all(axis=1)]
    return len(finite) > 1 and Path(finite).intersects_bbox(box, filled=False)


def _move_below(ax: Axes) -> None:
    legend, figure = ax.get_legend(), ax.get_figure()
    assert legend is not None and isinstance(figure, Figure)
    labels = [text.get_text() for text in legend.get_texts()]
    below_labels = ax.xaxis.get_tightbbox() or ax.bbox
    drop = figure.dpi_scale_trans.inverted().transform((0, ax.bbox.y0 - below_labels.y0))[1]
    ax.legend(
        [handle for handle in legend.legend_handles if handle is not None],
        labels,
        title=legend.get_title().get_text() or None,
        title_fontsize="small",
        prop=legend.get_texts()[0].get_fontproperties(),
        ncols=_columns(labels, ax.bbox.width / figure.dpi),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -drop, figure.dpi_scale_trans),
    )


def _columns(labels: list[str], inches: float) -> int:
    em = FontProperties(size=rcParams["legend.fontsize"]).get_size_in_points() / 72
    widest = em * (_HANDLE_EMS + _CHARACTER_EMS * max(map(len, labels), default=0))
    return max(min(int(inches / widest), len(labels)), 1)


def _lay_out(figure: Figure) -> None:
    if (engine := figure.get_layout_engine()) is not None:
        engine.execute(figure)

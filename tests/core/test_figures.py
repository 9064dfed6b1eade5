import numpy as np
import pytest

from sortes.core import figures, legends


def crowded(figure):
    ax = figure.add_subplot()
    for height in np.linspace(0, 1, 12):
        ax.plot([0, 1], [height, height], label=f"{height:.2f}")
    ax.legend()
    return ax


def test_a_legend_with_no_free_corner_moves_below():
    with figures.drawing(None) as figure:
        ax = crowded(figure)
        assert legends.covers_data(ax)
    box = ax.get_legend().get_window_extent()
    assert 0 <= box.y0 < box.y1 <= ax.xaxis.get_tightbbox().y0
    assert len(ax.get_legend().get_texts()) == 12


@pytest.mark.parametrize(
    ("label", "warnings"), [("\u2112 \u23b0", 0), ("\U00013000 \U00013001", 1)]
)
def test_a_label_gets_a_font_that_has_it_or_one_warning(
    label, warnings, tmp_path, caplog, recwarn, monkeypatch
):
    # Matplotlib's own fonts, of which STIX has more symbols than the usual one.
    fonts = figures.font_manager.fontManager
    monkeypatch.setattr(fonts, "ttflist", [f for f in fonts.ttflist if "mpl-data" in f.fname])
    with figures.drawing(tmp_path / "figure.png") as figure:
        title = figure.add_subplot().set_title(label)
    assert len(caplog.records) == warnings and not recwarn
    assert (len(title.get_fontfamily()) > 1) == (not warnings)

import numpy as np

from sortes.core.errors import on_command_line, option
from sortes.core.report import Report


class Arms(Report):
    def _columns(self):
        return {"arm": ["<b>", 2, (0, 1)], "mean": [1, 0.5, None], "trials": np.arange(3)}

    def _notes(self):
        return ["<b> leads"]


def test_a_report_becomes_a_frame_whatever_its_labels():
    assert Arms().to_frame().rows() == [("<b>", 1.0, 0), ("2", 0.5, 1), ("(0, 1)", None, 2)]


def test_labels_stay_text_in_a_notebook():
    page = Arms()._repr_html_()
    assert "<b>" not in page
    assert "<td>&lt;b&gt;</td>" in page and "<p>&lt;b&gt; leads</p>" in page


def test_a_message_names_a_keyword_or_a_flag():
    def advice():
        return option("pool", True), option("success_value", "a b"), option("where", {"x": "y"})

    with on_command_line():
        assert advice() == ("--pool", "--success-value 'a b'", "--where x=y")
    assert advice() == ("pool=True", "success_value='a b'", "where={'x': 'y'}")

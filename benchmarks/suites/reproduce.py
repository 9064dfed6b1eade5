"""How long each figure of `sortes reproduce` takes.

It also writes the figures into docs/images/, and their findings into docs/reproduce.md.
"""

import re
import tempfile
import time

from benchmarks import harness
from sortes.study.reproduce.registry import FIGURES, reproduce

DOCS = harness.HERE.parent / "docs"


def publish(name):
    """Returns the seconds that it took."""
    start, page = time.perf_counter(), DOCS / "reproduce.md"
    with tempfile.TemporaryDirectory() as folder:
        (report,) = reproduce([name], folder)
        (DOCS / "images" / f"reproduce-{name}.png").write_bytes(report.figure.read_bytes())
    rows = "".join(f"| {' | '.join(row)} |\n" for row in report.rows())
    rows = rows.replace("DIFFERS", "**differs**")
    table = rf"(\(images/reproduce-{name}\.png\)\n\n\|.*\n\|.*\n)(?:\|.*\n)+"
    text = re.sub(table, lambda found: found[1] + rows, page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")
    return time.perf_counter() - start


def main(data):
    harness.show(["figure", "seconds"], ((f"`{name}`", publish(name)) for name in FIGURES))

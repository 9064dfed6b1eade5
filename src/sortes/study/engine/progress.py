"""Telling the user how far a study has come, and how long a slow one will take."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from sortes.study.engine.task import Task

_log = logging.getLogger(__name__)

_BAR_DELAY_SECONDS, _REFRESH_SECONDS = 0.5, 0.1
# A pace is measured over windows of this length, and is worth telling if the wait will be long.
_WINDOW_SECONDS, _LONG_WAIT_SECONDS = 1.5, 120
# Fast-forwarded runs speed up as they go, so only a pace that has held, for long, is trusted.
_MAX_SPEEDUP, _SKIPPING_WINDOW_SECONDS = 1.25, 15
# Learners are slowest at first, so an estimate is told again once it has fallen by this factor.
_REVISION = 3
_UNITS = (("years", 365 * 86400), ("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


@contextmanager
def watching(tasks: Sequence[Task], bar: bool) -> Iterator[Callable[[], None]]:
    """Yield a function to call while the tasks run, as often as is convenient."""
    with ExitStack() as stack:
        yield _Watcher(tasks, stack if bar else None).look


class _Watcher:
    def __init__(self, tasks: Sequence[Task], stack: ExitStack | None) -> None:
        self._totals = {task: sum(map(len, task.chunks)) * task.job.steps for task in tasks}
        self._stack = stack
        self._bar: Any = None
        self._next_look = time.monotonic() + _BAR_DELAY_SECONDS
        self._samples: dict[Task, list[tuple[float, int]]] = {task: [] for task in tasks}
        self._promised_ends: dict[Task, float] = {}

    def look(self) -> None:
        if (now := time.monotonic()) < self._next_look:
            return
        self._next_look = now + _REFRESH_SECONDS
        done = {task: task.steps_done() for task in self._totals}
        running = [task for task, steps in done.items() if steps and task.chunks]
        for task in running:
            self._estimate(task, now, done[task])
        if self._stack is not None:
            self._show(running[0].label if running else "", sum(done.values()))

    def _estimate(self, task: Task, now: float, done: int) -> None:
        samples = self._samples[task]
        window = _SKIPPING_WINDOW_SECONDS if task.may_skip else _WINDOW_SECONDS
        if samples and (now - samples[-1][0] < window or done == samples[-1][1]):
            return
        samples[:] = [*samples[-2:], (now, done)]
        if len(samples) < 3:
            return
        (t0, n0), (t1, n1), (t2, n2) = samples
        earlier, pace = (n1 - n0) / (t1 - t0), (n2 - n1) / (t2 - t1)
        wait = (self._totals[task] - done) / pace
        promised = self._promised_ends.get(task, math.inf) - now
        if pace >= _MAX_SPEEDUP * earlier or _REVISION * wait > promised:
            return
        if promised == math.inf and wait > _LONG_WAIT_SECONDS:
            hope = " Fast-forward may yet shorten that." * task.may_skip
            _log.warning(
                "At this pace, %s will take about %s.%s", task.label, _duration(wait), hope
            )
        elif _LONG_WAIT_SECONDS < promised < math.inf:
            _log.warning("%s has sped up, and needs about %s more.", task.label, _duration(wait))
        else:
            return
        self._promised_ends[task] = now + wait

    def _show(self, label: str, done: int) -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        assert self._stack is not None
        if self._bar is None:
            bar = self._stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            self._bar = bar, bar.add_task("", total=sum(self._totals.values()))
        bar, line = self._bar
        bar.update(line, completed=done, description=escape(label))


def _duration(seconds: float) -> str:
    unit, length = next(((u, n) for u, n in _UNITS if seconds >= 2 * n), _UNITS[-1])
    return f"{float(f'{seconds / length:.2g}'):,.0f} {unit}"

"""A progress bar on standard error, for work that takes long enough to need one."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

_PATIENCE_SECONDS = 0.5


@contextmanager
def progress_bar(label: str, total: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes how much of `total` is done."""
    started = time.monotonic()

    @cache
    def open_bar() -> Callable[[int], None]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
        task = bar.add_task(escape(label), total=total)
        return lambda done: bar.update(task, completed=done)

    def advance(done: int) -> None:
        if shown and time.monotonic() - started > _PATIENCE_SECONDS:
            open_bar()(done)

    with ExitStack() as stack:
        yield advance

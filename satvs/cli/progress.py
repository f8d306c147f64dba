"""A progress bar on a terminal, for long-running commands."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TimeElapsedColumn

_PROGRESS_DELAY_SECONDS = 1.0
_stop_event = threading.Event()
_drawing_lock = threading.Lock()


@contextmanager
def show_progress(label: str) -> Iterator[None]:
    """Show a bar on standard error, after a delay, until the block ends or `stop_progress`."""
    _stop_event.clear()
    if sys.stderr.isatty():
        threading.Thread(target=_draw_progress, args=(label,), daemon=True).start()
    try:
        yield
    finally:
        stop_progress()


def stop_progress() -> None:
    """Remove the bar and wait until it is erased, so that output can follow."""
    if not _stop_event.is_set():
        _stop_event.set()
        with _drawing_lock:
            pass


def _draw_progress(label: str) -> None:
    if _stop_event.wait(_PROGRESS_DELAY_SECONDS):
        return
    columns = ("{task.description}", BarColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    # The total work of a search is unknown, so the bar is indeterminate.
    bar.add_task(label, total=None)
    with _drawing_lock:
        if not _stop_event.is_set():
            with bar:
                _stop_event.wait()

"""Timeouts and Ctrl-C that take effect inside solvers and compiled kernels.

Python handles a signal only between bytecodes of the main thread, so `run_with_timeout` runs the
function on a worker thread and waits. At the deadline, or when the wait is interrupted, it cancels
the worker cooperatively: loops call `check_deadline`, as kernels do between slices, and solvers
call `register_interrupt`. The deadline is a context variable, so no function takes it as a
parameter.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import islice

from satvs.parallel import capture_backend

# A worker in an uninterruptible call (an import, JIT compilation, one BDD operation) is abandoned
# after this grace period. It exits at its next `check_deadline`.
_GRACE_SECONDS = 0.4
_POLL_SECONDS = 0.05
# BDD operations recurse once per variable, which overflows the default stack of some systems.
_STACK_BYTES = 32 << 20
_stack_size_lock = threading.Lock()


class OutOfTime(TimeoutError):
    """The timeout expired before the result was complete."""

    def __init__(self, message: str = "out of time") -> None:
        super().__init__(message)


class _CancellationToken:
    """The cancellation state of one worker thread, and the callbacks that interrupt it."""

    def __init__(self) -> None:
        self.is_cancelled = False
        self.callbacks: list[Callable[[], None]] = []
        self.lock = threading.Lock()

    def cancel_worker(self) -> None:
        self.is_cancelled = True
        with self.lock:
            for callback in self.callbacks:
                callback()


_ROOT_TOKEN = _CancellationToken()
_token = ContextVar("token", default=_ROOT_TOKEN)
_deadline = ContextVar("deadline", default=math.inf)


def get_remaining_seconds() -> float:
    """Return the seconds until the current deadline, or infinity if there is none."""
    return max(0.0, _deadline.get() - time.monotonic())


def check_deadline() -> None:
    """Raise `OutOfTime` if the deadline has passed or this worker is cancelled."""
    if _token.get().is_cancelled or time.monotonic() >= _deadline.get():
        raise OutOfTime


@contextmanager
def register_interrupt(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` from another thread if this worker is cancelled inside the block."""
    token = _token.get()
    with token.lock:
        token.callbacks.append(callback)
    try:
        check_deadline()
        yield
    finally:
        with token.lock:
            token.callbacks.remove(callback)


@contextmanager
def limit_time(seconds: float | None) -> Iterator[None]:
    """Set the block's deadline to `seconds` from now, unless the current deadline is earlier."""
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    with _deadline.set(min(deadline, _deadline.get())):
        yield


@contextmanager
def extend_deadline(seconds: float) -> Iterator[None]:
    """Give the block at least `seconds`, even past the deadline, to format a partial result."""
    with _deadline.set(max(_deadline.get(), time.monotonic() + seconds)):
        yield


def run_with_timeout[T](function: Callable[[], T], seconds: float | None = None) -> T:
    """Return `function()`, or raise `OutOfTime` after `seconds` or at the current deadline.

    An anytime search stores its incumbent outside `function`, and its caller catches `OutOfTime`.
    """
    token = _CancellationToken()
    results: list[T] = []
    errors: list[BaseException] = []
    finished = threading.Event()
    restore_backend = capture_backend()

    def run_worker() -> None:
        _token.set(token)
        restore_backend()
        try:
            results.append(function())
        except BaseException as error:
            errors.append(error)
        finally:
            finished.set()

    with limit_time(seconds), register_interrupt(token.cancel_worker):
        try:
            _start_thread(run_worker)
            while not finished.wait(min(_POLL_SECONDS, get_remaining_seconds())):
                if token.is_cancelled or not get_remaining_seconds():
                    break
        finally:
            if not finished.is_set():
                token.cancel_worker()
                finished.wait(_GRACE_SECONDS)
    if results:
        return results[0]
    raise errors[0] if errors else OutOfTime()


def _start_thread(target: Callable[[], None]) -> None:
    with _stack_size_lock:
        previous_size = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=target, daemon=True, context=copy_context()).start()
        finally:
            threading.stack_size(previous_size)


def iter_with_timeout[T](items: Iterator[T], seconds: float | None = None) -> Iterator[T]:
    """Yield `items` within `seconds` of total producer time. Consumer time is not counted."""
    remaining_seconds = math.inf if seconds is None else seconds
    while True:
        start = time.monotonic()
        batch = run_with_timeout(lambda: list(islice(items, 1)), remaining_seconds)
        remaining_seconds -= time.monotonic() - start
        if not batch:
            return
        yield batch[0]

"""Parallel calls through joblib: on threads, or on the backend of `joblib.parallel_config`.

>>> list(map_in_order([lambda: 1, lambda: 2], jobs=2))
[1, 2]
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from itertools import batched
from typing import Any

lazy import joblib

_CALLS_PER_JOB = 4

_backend = ContextVar[Any]("backend", default=None)


def capture_backend() -> Callable[[], None]:
    """Return a function that gives another thread the joblib backend of this one.

    `joblib.parallel_config` is thread-local, and each query runs on a thread of its own.
    """
    is_imported = hasattr(sys.modules.get("joblib"), "parallel_config")
    backend = _get_backend() if is_imported else None

    def restore_backend() -> None:
        _backend.set(backend)

    return restore_backend


def map_in_order[T](calls: Iterable[Callable[[], T]], jobs: int) -> Iterator[T]:
    """Yield the result of each call, in order.

    The calls run in rounds of a few per job. So a slow consumer does not accumulate results, and
    one that stops early leaves no call running.
    """
    if jobs == 1:
        yield from (call() for call in calls)
        return
    parallel = joblib.Parallel(jobs, backend=_get_backend(), batch_size=1)
    for batch in batched(calls, _CALLS_PER_JOB * jobs, strict=False):
        yield from parallel(joblib.delayed(call)() for call in batch)


def _get_backend() -> Any:
    return _backend.get() or joblib.parallel.get_active_backend(prefer="threads")[0]

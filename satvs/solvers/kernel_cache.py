"""numba's disk cache of a kernel, filled on a miss by a child process (`compiler_process`).

Compilation takes seconds, holds the GIL for much of them, and cannot be interrupted. So the parent
sends the signature to the child, and continues to interpret the kernel or waits under its deadline.
The child outlives the parent if necessary, so a short timeout loses no compilation.

If the child exits without producing the cache entry, numba compiles in the parent as usual.
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
lazy import subprocess

from numba.core import caching, config
from numba.core.runtime.nrt import rtsys

_REAP_POLL_SECONDS = 0.5

# numba's compiler lock guards both.
_children: list[subprocess.Popen[bytes]] = []
_child_by_request: dict[tuple[str, str, Any], subprocess.Popen[bytes]] = {}


class CompilationPending(Exception):
    """The dispatcher has not run, because the child process is still compiling its signature."""


class KernelCache(caching.FunctionCache):
    """The cache of `function`. If `delegates` is true, a miss raises `CompilationPending`."""

    def __init__(self, function: Callable[..., Any], delegates: bool) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._kernel_name = function.__module__, function.__name__
        # In a frozen application, `sys.executable` is not an interpreter.
        self._delegates = delegates and bool(sys.executable) and not hasattr(sys, "frozen")

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # The base method refreshes the context, which imports numba's implementation of numpy and
        # scipy.linalg. That takes longer than importing numba, and only the compiler needs it.
        rtsys.initialize(target_context)
        with suppress(OSError):
            try:
                if result := self._load_overload(signature, target_context):  # type: ignore[no-untyped-call]
                    return result
            except EOFError, pickle.UnpicklingError:  # A cache file is corrupt.
                self.flush()  # type: ignore[no-untyped-call]
        if self._delegates and _request_compilation((*self._kernel_name, signature)):
            raise CompilationPending
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # The disk may be full, and the cache may be corrupt or belong to another user.
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(signature, result)  # type: ignore[no-untyped-call]


def _request_compilation(request: tuple[str, str, Any]) -> bool:
    """Send `request` unless it was sent before. Return whether its child is still running."""
    if request not in _child_by_request:
        try:
            message = pickle.dumps(request)
            if not _children or _children[-1].poll() is not None:
                _children.append(_start_child())
            child = _child_by_request[request] = _children[-1]
            assert child.stdin is not None
            child.stdin.write(message)
        except OSError, ValueError, pickle.PicklingError:  # ValueError: the pipe was just closed.
            return False
    return _child_by_request[request].poll() is None


def _start_child() -> subprocess.Popen[bytes]:
    cache_directory = config.CACHE_DIR  # type: ignore[attr-defined]
    variables = {"PYTHONPATH": os.pathsep.join(sys.path), "NUMBA_CACHE_DIR": cache_directory}
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", "satvs.solvers.compiler_process"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | variables,
        start_new_session=True,
    )

    def reap_child() -> None:
        # `wait` would hold a lock, which a forked copy of this process could never acquire.
        while child.poll() is None:
            time.sleep(_REAP_POLL_SECONDS)
        assert child.stdin is not None
        child.stdin.close()

    threading.Thread(target=reap_child, daemon=True).start()
    return child

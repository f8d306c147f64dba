"""The child process that compiles kernels into numba's disk cache, for `kernel_cache`.

Each request on standard input is a pickled tuple: the module and the name of a `TieredKernel`, and
the numba types of its arguments. The process never runs a kernel, so it omits the work that numba
does for that alone. That relies on numba's internals; if it fails, the parent compiles the kernel.
"""

import gc
import importlib
import inspect
import os
import pickle
import queue
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any
lazy import fcntl

lazy from numba.core import codegen

# The process exits after this long without a request, or with the last request of an exited parent.
_IDLE_SECONDS = 5.0


def _configure_compiler() -> None:
    gc.set_threshold(200_000)  # The compiler allocates many long-lived objects.
    # numba imports scipy.linalg to find BLAS, which no kernel uses.
    sys.modules["scipy"] = None  # type: ignore[assignment]

    class KernelLibrary(codegen.JITCodeLibrary):
        """Only links a helper. Its kernel inlines it, and is optimised and emitted as a whole."""

        def finalize(self: Any) -> None:
            if any(f.name.startswith("_ZN7cpython") for f in self._final_module.functions):
                super().finalize()  # type: ignore[no-untyped-call]
                return
            for library in dict.fromkeys(self._linking_libraries):
                self._final_module.link_in(library._get_module_for_linking(), preserve=True)
            self._finalized = True

    generator: Any = codegen.JITCPUCodegen
    generator._library_class = KernelLibrary
    generator.set_env = lambda *_: None  # It writes to the function's emitted code.


def _serve_requests() -> None:
    requests = queue.Queue[tuple[str, str, Any]]()

    def read_requests() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            requests.shutdown()

    threading.Thread(target=read_requests, daemon=True).start()
    while True:
        module_name, kernel_name, signature = requests.get(timeout=_IDLE_SECONDS)
        module = importlib.import_module(module_name)
        # The lock serialises the children of concurrent runs, so the second gets a cache hit.
        with Path(inspect.getfile(module)).open("rb") as lock_file:
            if sys.platform != "win32":
                with suppress(OSError):  # Some network file systems have no locks.
                    fcntl.flock(lock_file, fcntl.LOCK_EX)
            getattr(module, kernel_name).compile_signature(signature)


if __name__ == "__main__":
    try:
        _configure_compiler()
        _serve_requests()
    finally:  # A normal exit would wait for the lock on `sys.stdin`.
        os._exit(0)

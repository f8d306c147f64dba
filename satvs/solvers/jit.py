"""Tiered execution: a kernel is interpreted for small workloads and compiled by numba otherwise.

Importing numba takes a quarter of a second, longer than most tables need. The input size does not
predict the size of a search, so a kernel runs in slices: interpreted until it has used
`TUNING.jit_threshold_seconds`, then compiled (`nogil`, cached on disk). After a cache miss it is
interpreted a little longer, while a child process fills the cache (`kernel_cache`). Timeouts and
Ctrl-C take effect between slices.

A kernel takes scalars, arrays and NamedTuples of them, and allocates no array. The module-level
functions that it calls, such as the word operations below, are compiled with it. numba gives
`uint64 - 1` a signed type, so combine words only with words: `ZERO`, `ONES`, `make_bit_mask(i)`.

>>> @TieredKernel
... def count_bits(steps, words):
...     return popcount(words[0])
>>> count_bits(np.array([0b1011], np.uint64))
3
"""

import inspect
import math
import sys
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import FunctionType
from typing import Any, Concatenate

import numpy as np
from numpy.typing import NDArray
lazy import numba
lazy from numba import extending, types

from satvs.deadline import check_deadline
from satvs.messages import log_work
from satvs.tuning import TUNING
lazy from satvs.solvers.kernel_cache import CompilationPending, KernelCache

# Without numba's runtime, passing an array to a helper needs no reference counting.
_NUMBA_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CACHE_POLL_SECONDS = 0.02

ZERO, ONE, ONES = np.uint64(0), np.uint64(1), ~np.uint64(0)

_registration_lock = threading.Lock()


def make_bit_mask(bit_index: int) -> np.uint64:
    """Return the mask of bit `bit_index` within its word, which is word `bit_index >> 6`."""
    return ONE << np.uint64(bit_index & 63)


def clear_lowest_bit(word: np.uint64) -> np.uint64:
    """Return the nonzero `word` without its lowest set bit."""
    return word & (word - ONE)


def count_trailing_zeros(word: np.uint64) -> int:
    """Return the index of the lowest set bit of the nonzero `word`."""
    return (int(word) & -int(word)).bit_length() - 1


def popcount(word: np.uint64) -> int:
    """Return the number of set bits in `word`."""
    return int(word).bit_count()


def grow_array[T: np.generic](
    array: NDArray[T], min_rows: int, max_rows: float = math.inf
) -> NDArray[T]:
    """Return `array` if it has `min_rows` rows, or else a larger copy. Call it between slices."""
    if min_rows <= len(array):
        return array
    enlarged = np.empty((int(min(4 * min_rows, max_rows)), *array.shape[1:]), array.dtype)
    enlarged[: len(array)] = array
    return enlarged


class TieredKernel[**P, R]:
    """Decorator for a resumable kernel, which keeps its state in arrays.

    The decorator supplies the first parameter, `steps`: the approximate number of inner-loop
    iterations after which the kernel must return. The caller repeats the call until it is finished.
    """

    def __init__(self, function: Callable[Concatenate[int, P], R]) -> None:
        self._function = function
        self._dispatcher: Any = None
        self._interpreted_seconds = self._last_run_time = 0.0

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        threshold = TUNING.jit_threshold_seconds
        if "numba" in sys.modules:
            threshold *= TUNING.loaded_jit_threshold_factor
        is_hot = self._dispatcher is not None or self._interpreted_seconds >= threshold
        if is_hot and math.isfinite(threshold):
            if not threshold or self._interpreted_seconds >= TUNING.max_interpreted_seconds:
                return self.run_compiled(*args, **kwargs)
            with suppress(CompilationPending):
                return self._run_compiled_slice(*args, **kwargs)
        check_deadline()
        start = time.perf_counter()
        with np.errstate(over="ignore"):
            result = self._function(TUNING.interpreted_slice_steps, *args, **kwargs)
        decay = TUNING.jit_decay_rate * (start - self._last_run_time)
        self._last_run_time = time.perf_counter()
        elapsed = self._last_run_time - start
        self._interpreted_seconds = max(0, self._interpreted_seconds - decay) + elapsed
        return result

    def select_tier(self, atomic_steps: int) -> Callable[P, R]:
        """Return `run_compiled` if `atomic_steps` uninterruptible steps are too many, else self."""
        return self if atomic_steps <= TUNING.max_interpreted_atomic_steps else self.run_compiled

    def run_compiled(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run one compiled slice regardless of the JIT threshold, waiting for its compilation."""
        while True:
            try:
                return self._run_compiled_slice(*args, **kwargs)
            except CompilationPending:
                time.sleep(_CACHE_POLL_SECONDS)

    def _run_compiled_slice(self, *args: P.args, **kwargs: P.kwargs) -> R:
        check_deadline()
        if self._dispatcher is None:
            self._dispatcher = _create_dispatcher(self._function, delegates=True)
            log_work("compiled kernel", name=self._function.__name__)
        result: R = self._dispatcher(TUNING.compiled_slice_steps, *args, **kwargs)
        return result

    def compile_signature(self, signature: tuple[Any, ...]) -> None:
        """Compile the kernel for the numba types in `signature`, and write it to the disk cache."""
        _create_dispatcher(self._function, delegates=False).compile(signature)


def _create_dispatcher(function: Callable[..., Any], delegates: bool) -> Any:
    """Return a numba dispatcher for `function` and its helpers, with a `KernelCache`."""
    helpers = _find_helpers(function)
    # numba invalidates its cache only when the kernel's own file changes, and then reuses the
    # names of the stale files before it replaces them. So the name includes a checksum.
    checksum = _compute_checksum({__name__, *(each.__module__ for each in (function, *helpers))})
    renamed = FunctionType(function.__code__, function.__globals__)
    renamed.__qualname__ += f"_{checksum:08x}"
    with _registration_lock:
        _register_intrinsics()
        for helper in helpers - {count_trailing_zeros, popcount}:
            _register_helper(helper)
        dispatcher: Any = numba.njit(nogil=True, **_NUMBA_OPTIONS)(renamed)
    with suppress(RuntimeError):  # numba found no writable cache directory.
        dispatcher._cache = KernelCache(renamed, delegates)
    return dispatcher


def _compute_checksum(module_names: set[str]) -> int:
    """Hash the modules' sources, and the numbers and NamedTuple fields that they may import."""
    parts: list[object] = [numba.__version__]
    for module in map(sys.modules.__getitem__, sorted(module_names)):
        parts.append(inspect.getsource(module))
        for _, value in inspect.getmembers(module):  # Resolves lazy imports.
            if isinstance(value, int | float | np.generic):
                parts.append(value)
            elif isinstance(value, type) and issubclass(value, tuple):
                parts.append(getattr(value, "_fields", ()))
    return zlib.crc32(repr(parts).encode())


def _find_helpers(function: Any) -> set[Any]:
    """Return the module-level functions that `function` references, transitively."""
    referenced = map(function.__globals__.get, function.__code__.co_names)
    helpers = {value for value in referenced if isinstance(value, FunctionType)}
    return helpers.union(*map(_find_helpers, helpers))


@cache
def _register_helper(helper: Any) -> None:
    extending.register_jitable(forceinline=True, **_NUMBA_OPTIONS)(helper)


@cache
def _register_intrinsics() -> None:
    """Lower `count_trailing_zeros` and `popcount` to one LLVM intrinsic each."""

    def emit_cttz(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, False))

    def emit_ctpop(_context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    api: Any = extending
    for function, emit in ((count_trailing_zeros, emit_cttz), (popcount, emit_ctpop)):
        api.type_callable(function)(lambda _: lambda word: types.int64)
        api.lower_builtin(function, types.uint64)(emit)

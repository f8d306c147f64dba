"""Tier selection, the disk cache and timeouts of kernels."""

import os
import subprocess
import sys
import textwrap
import threading
import time

import numpy as np
import pytest

from satvs.bitset import pack_bits
from satvs.deadline import OutOfTime, run_with_timeout
from satvs.solvers.counting.circuit import compile_circuit
from satvs.solvers.hitting_sets.mmcs import enumerate_minimal_hitting_sets
from satvs.solvers.jit import (
    TieredKernel,
    clear_lowest_bit,
    count_trailing_zeros,
    make_bit_mask,
    popcount,
)
from satvs.tuning import TUNING


def apply_word_operations(steps, word):
    mask = make_bit_mask(127)
    return count_trailing_zeros(word), popcount(word), clear_lowest_bit(word), mask, steps


@pytest.fixture
def empty_cache(monkeypatch, set_tuning, tmp_path):
    """Compile every kernel, and return its empty cache directory."""
    set_tuning(jit_threshold_seconds=0)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    return tmp_path


def run_python(code, cache_directory=None):
    """Return the output of `code`, which can import the modules in `cache_directory`."""
    environment = os.environ.copy()
    if cache_directory:
        environment["NUMBA_CACHE_DIR"] = str(cache_directory)
    command = [sys.executable, "-B", "-c", textwrap.dedent(code)]
    return subprocess.check_output(command, text=True, cwd=cache_directory, env=environment)


def wait_until(predicate, timeout=120):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_word_operations_handle_bit_63(jit_mode):
    kernel = TieredKernel(apply_word_operations)
    assert kernel(np.uint64(1 << 63))[:4] == (63, 1, 0, 1 << 63)
    assert kernel(np.uint64((1 << 64) - 2))[:4] == (1, 63, (1 << 64) - 4, 1 << 63)


def test_kernel_is_compiled_past_the_threshold(set_tuning):
    set_tuning(max_interpreted_seconds=0)
    set_tuning(jit_threshold_seconds=1e-9, interpreted_slice_steps=1, compiled_slice_steps=2)
    kernel = TieredKernel(apply_word_operations)
    assert [kernel(np.uint64(1))[-1] for _ in range(2)] == [1, 2]


@pytest.mark.parametrize(("is_loaded", "expected_steps"), [(True, 2), (False, 1)])
def test_threshold_is_lower_once_numba_is_loaded(kernel_directory, is_loaded, expected_steps):
    code = f"""
        from kernels import get_steps
        from satvs.tuning import TUNING
        {"import numba" * is_loaded}
        TUNING.jit_threshold_seconds, TUNING.loaded_jit_threshold_factor = 100, 1e-12
        TUNING.max_interpreted_seconds = 0
        TUNING.interpreted_slice_steps, TUNING.compiled_slice_steps = 1, 2
        print(get_steps(), get_steps())
    """
    assert run_python(code, kernel_directory) == f"1 {expected_steps}\n"


@pytest.mark.parametrize("method", ["_CacheLocator.ensure_cache_path", "IndexDataCacheFile.save"])
def test_kernel_runs_without_a_writable_cache(monkeypatch, empty_cache, method):
    def raise_permission_error(*_):
        raise PermissionError

    monkeypatch.setattr(f"numba.core.caching.{method}", raise_permission_error)
    assert TieredKernel(apply_word_operations)(np.uint64(12))[:3] == (2, 2, 8)
    assert not list(empty_cache.rglob("*.nbi"))


@pytest.mark.parametrize(("suffix", "fraction"), [("nbi", 0), ("nbi", 0.5), ("nbc", 0.5)])
def test_truncated_cache_file_is_rebuilt(empty_cache, suffix, fraction):
    TieredKernel(apply_word_operations)(np.uint64(12))
    (path,) = empty_cache.rglob(f"*.{suffix}")
    truncated_size = int(fraction * path.stat().st_size)
    os.truncate(path, truncated_size)
    assert TieredKernel(apply_word_operations)(np.uint64(12))[:3] == (2, 2, 8)
    assert path.stat().st_size > 1.5 * truncated_size


@pytest.mark.parametrize(
    ("expression", "definition"),
    [
        ("imported()", "def imported(): return {}"),
        ("imported", "imported = {}"),
        ("imported(1, 2).x", "imported = namedtuple('imported', ['x y', 'y x'][{} - 1])"),
    ],
    ids=["helper", "constant", "fields"],
)
def test_changed_import_invalidates_the_cache(tmp_path, expression, definition):
    (tmp_path / "outer.py").write_text(
        f"from inner import imported\ndef run(_): return {expression}"
    )
    code = """
        from outer import run
        from satvs.solvers.jit import TieredKernel
        print(TieredKernel(run).run_compiled())
    """
    for value in "12":
        source = f"from collections import namedtuple\n{definition.format(value)}"
        (tmp_path / "inner.py").write_text(source)
        assert run_python(code, tmp_path).strip() == value
    assert list(tmp_path.rglob("*.nbi"))


# Prints the tier of one call of a hot kernel: `steps` differs between the tiers.
CALL_HOT_KERNEL = """
    import os
    from kernels import get_steps
    from satvs.tuning import TUNING

    TUNING.jit_threshold_seconds = 1e-9
    get_steps()
    print("compiled" if get_steps() == TUNING.compiled_slice_steps else "interpreted", flush=True)
"""


@pytest.fixture
def kernel_directory(tmp_path):
    """Return an empty cache directory, which holds an importable kernel."""
    (tmp_path / "kernels.py").write_text(
        "from satvs.solvers.jit import TieredKernel\n"
        "def echo_steps(steps): return steps\n"
        "@TieredKernel\ndef get_steps(steps): return echo_steps(steps)"
    )
    return tmp_path


@pytest.mark.parametrize("exit_code", ["", "    os._exit(0)"], ids=["library", "command line"])
def test_kernel_is_interpreted_until_the_child_has_compiled_it(kernel_directory, exit_code):
    assert run_python(CALL_HOT_KERNEL + exit_code, kernel_directory) == "interpreted\n"
    wait_until(lambda: any(kernel_directory.rglob("*.nbc")))
    assert run_python(CALL_HOT_KERNEL, kernel_directory) == "compiled\n"


@pytest.mark.parametrize(
    ("statement", "compiles_in_parent"),
    [("pass", False), ("sys.executable += '-absent'", True), ("sys.frozen = True", True)],
)
def test_parent_compiles_only_without_a_child(kernel_directory, statement, compiles_in_parent):
    code = f"""
        import sys
        from numba.core import event
        from kernels import get_steps
        {statement}
        with event.install_recorder("numba:run_pass") as recorder:
            print(get_steps.run_compiled(), bool(recorder.buffer))
    """
    expected = f"{TUNING.compiled_slice_steps} {compiles_in_parent}\n"
    assert run_python(code, kernel_directory) == expected


def test_cached_kernel_loads_without_the_compiler(kernel_directory):
    code = """
        import sys
        from kernels import get_steps
        print(get_steps.run_compiled(), "numba.np.arraymath" in sys.modules)
    """
    assert run_python(code, kernel_directory) == f"{TUNING.compiled_slice_steps} False\n"


@pytest.mark.parametrize("kernel", ["get_steps", "TieredKernel(echo_steps)"])
def test_child_process_leaves_no_resource_warning(kernel_directory, monkeypatch, capfd, kernel):
    """The child is still running at exit, or has exited because it found no `TieredKernel`."""
    monkeypatch.setenv("PYTHONWARNINGS", "always::ResourceWarning")
    code = f"""
        from kernels import *
        from satvs.solvers import kernel_cache
        {kernel}.run_compiled()
        del kernel_cache._children, kernel_cache._child_by_request  # As interpreter shutdown may.
    """
    run_python(code, kernel_directory)
    assert not capfd.readouterr().err


def test_kernel_runs_with_jit_disabled(monkeypatch, empty_cache):
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    assert TieredKernel(apply_word_operations)(np.uint64(12))[:3] == (2, 2, 8)


def test_small_table_does_not_import_numba():
    code = """
        import sys, satvs
        space = satvs.learn(example="enjoysport")
        print(space.count(), len(list(space)), len(space.general), "numba" in sys.modules)
    """
    assert run_python(code).split() == ["6", "6", "2", "False"]


@pytest.mark.parametrize(
    "search", [enumerate_minimal_hitting_sets, lambda edges: compile_circuit(edges, 200)]
)
def test_intractable_search_exits_after_its_timeout(jit_mode, search):
    edges = pack_bits(np.random.default_rng(0).random((400, 200)) < 0.1)
    next(search(edges[:2]))
    finished = threading.Event()

    def consume_search():
        try:
            for _ in search(edges):
                pass
        finally:
            finished.set()

    with pytest.raises(OutOfTime):
        run_with_timeout(consume_search, 0.05)
    assert finished.wait(10)

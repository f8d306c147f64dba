"""The smallest job, against importing its libraries, and first runs with an empty kernel cache."""

import os
import sys
import tempfile
from contextlib import contextmanager
from unittest import mock

from tests.benchmarks.harness import (
    SATVS,
    UCI,
    make_process_call,
    measure_process,
    print_heading,
    print_result,
    time_call,
)

# Typer loads pydantic once it parses a command line.
LIBRARIES = "import numpy, pysat.solvers, typer, typer._adapters"

FIT = ("fit", UCI.with_name("mixed") / "telco.csv")
# This count runs three kernels, one after another.
COUNT = ("count", UCI / "mushroom.csv", "--positive", "poisonous", "--terms", "3")
COUNT += ("--max-attributes", "2", "--noise", "900")
MAX_SHORT_RUNS = 8


def time_process(*command):
    seconds, completed_process = time_call(make_process_call(*command), repeat=15, max_seconds=20)
    assert not completed_process.returncode, completed_process.stderr
    return seconds, completed_process.stdout


@contextmanager
def use_empty_cache():
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        mock.patch.dict(os.environ, NUMBA_CACHE_DIR=directory),
    ):
        yield


def time_first_runs():
    print("\nwhole process, from an empty kernel cache")
    for arguments in (FIT, COUNT):
        with use_empty_cache():
            runs = [measure_process(SATVS, *arguments) for _ in range(3)]
        assert len({(run.status, run.stdout) for run in runs}) == 1 and not runs[0].status
        print(f"  {arguments[0]:8}first run {runs[0].seconds:.1f} s, third {runs[2].seconds:.1f} s")
    with use_empty_cache():
        runs = (measure_process(SATVS, *COUNT, "--timeout", 3) for _ in range(MAX_SHORT_RUNS))
        number = next((number for number, run in enumerate(runs, 1) if not run.status), None)
    print(f"  count --timeout 3, run after run: the first exact answer is in run {number}")


def main():
    print_heading("start-up, whole process, against importing the libraries")
    import_seconds, _ = time_process(sys.executable, "-c", LIBRARIES)
    satvs_seconds, output = time_process(SATVS, "learn", "--example", "enjoysport")
    assert "6 of 973" in output
    print_result("learn --example enjoysport", satvs_seconds, import_seconds, target=0.8)
    print_result("--help", time_process(SATVS, "--help")[0], import_seconds)
    if UCI.is_dir():
        time_first_runs()

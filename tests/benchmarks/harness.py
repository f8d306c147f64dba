"""Timing satvs and a peer on the same work, in one run."""

import math
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from tests.conftest import SHARED_DATA_DIRECTORY

SATVS = str(Path(sys.executable).with_name("satvs"))
UCI = SHARED_DATA_DIRECTORY / "uci"


def time_call(function, repeat=3, max_seconds=2.0):
    """Return the best of `repeat` wall times and the result. Stop repeating at `max_seconds`."""
    durations = []
    while len(durations) < repeat and sum(durations) < max_seconds:
        start = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start)
    return min(durations), result


def make_process_call(*command, timeout=None):
    """Return a function that runs `command`, and returns None after `timeout` seconds."""

    def run_process():
        try:
            return subprocess.run(
                list(map(str, command)), capture_output=True, text=True, timeout=timeout
            )
        except subprocess.TimeoutExpired:
            return None

    return run_process


class ProcessRun(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak resident set size."""
    status: int
    stdout: bytes


def measure_process(*command):
    """Run `command` once, and return its `ProcessRun`."""
    start = time.perf_counter()
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **streams) as child:
        stdout = child.stdout.read()
        _, wait_status, usage = os.wait4(child.pid, 0)
    return ProcessRun(
        time.perf_counter() - start,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
        os.waitstatus_to_exitcode(wait_status),
        stdout,
    )


def call_in_subprocess(function, *arguments):
    """Keep the memory of a call out of this process, whose children inherit its peak RSS."""
    name = function.__name__
    source = f"from {function.__module__} import {name}; {name}(*{arguments!r})"
    subprocess.run([sys.executable, "-c", source], check=True)


def print_heading(text):
    print(f"\n{text}\n{'':44}{'satvs':>11}{'peer':>11}{'ratio':>10}", flush=True)


def print_result(name, satvs_seconds, peer_seconds, target=None, note=""):
    """Print both times, and return the speedup `peer_seconds / satvs_seconds`."""
    ratio = peer_seconds / satvs_seconds
    status = "" if target is None else f"target {target}x {'met' if ratio >= target else 'MISSED'}"
    times = f"{satvs_seconds:10.4f}s{peer_seconds:10.4f}s"
    print(f"  {name:42}{times}{ratio:9.2f}x  {status} {note}", flush=True)
    return ratio


def print_target(text, is_met):
    print(f"  {text}: target {'met' if is_met else 'MISSED'}", flush=True)


def compute_geometric_mean(ratios):
    return math.exp(sum(map(math.log, ratios)) / len(ratios))

"""Peer model counters and enumerators. Each returns (seconds, count); count is None on timeout.

The time covers loading the clauses and solving, and excludes process start-up.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import clingo
from pysat.examples.hitman import Hitman

_GANAK = Path(__file__).parents[2] / ".venv-ganak"
_GANAK_PYTHON = _GANAK / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _try_command(*command, **options):
    try:
        return not subprocess.run(command, capture_output=True, **options).returncode
    except OSError:
        return False


@cache
def has_ganak():
    """Install pyganak on first use, in a separate venv: its wheels end at Python 3.13."""
    if _try_command(_GANAK_PYTHON, "-c", "import pyganak"):
        return True
    python = shutil.which("python3.13")
    # pyenv's shim for python3.13 runs only if PYENV_VERSION selects it.
    environment = os.environ | {"PYENV_VERSION": "3.13"}
    is_installed = (
        python is not None
        and _try_command(python, "-m", "venv", _GANAK, env=environment)
        and _try_command(_GANAK_PYTHON, "-m", "pip", "install", "--only-binary=:all:", "pyganak")
    )
    if not is_installed:
        print("\nskipped: Ganak needs python3.13 and a wheel of pyganak for it", flush=True)
    return is_installed


def run_ganak_batch(cnfs, timeout):
    """Count each (variable_count, clauses) of `cnfs`. Return None if the total time > `timeout`."""
    command = [_GANAK_PYTHON, Path(__file__).with_name("ganak_worker.py")]
    try:
        completed_process = subprocess.run(
            command, input=json.dumps(cnfs), capture_output=True, text=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        return None
    if completed_process.returncode:
        raise RuntimeError(f"Ganak failed: {completed_process.stderr}")
    results = json.loads(completed_process.stdout.splitlines()[-1])
    return [(seconds, int(count, 16)) for seconds, count in results]


def run_ganak(variable_count, clauses, timeout):
    """Count the models of one CNF. Requires `has_ganak()`."""
    results = run_ganak_batch([(variable_count, clauses)], timeout)
    return (timeout, None) if results is None else results[0]


def run_clingo(variable_count, clauses, timeout, max_models=0, minimal=False):
    """Enumerate `max_models` models (0: all) without output; `minimal` ones with domRec."""
    start = time.perf_counter()
    domrec = ["--heuristic=Domain", "--enum-mode=domRec"] if minimal else []
    control = clingo.Control([f"--models={max_models}", *domrec])
    with control.backend() as backend:
        atoms = [
            backend.add_atom(clingo.Function("x", [clingo.Number(n)]))
            for n in range(variable_count)
        ]
        backend.add_rule(atoms, choice=True)
        for clause in clauses:
            backend.add_rule([], [-atoms[n - 1] if n > 0 else atoms[-n - 1] for n in clause])
        for atom in atoms if minimal else []:
            backend.add_heuristic(atom, clingo.HeuristicType.False_, 1, 1, [])
    with control.solve(async_=True) as handle:
        if not handle.wait(timeout):
            handle.cancel()
            return timeout, None
    return time.perf_counter() - start, int(control.statistics["summary"]["models"]["enumerated"])


def measure_hitman_rate(edges, seconds):
    """Return the minimal hitting sets per second over the first `seconds`, its fastest phase."""
    start, count = time.perf_counter(), 0
    with Hitman(bootstrap_with=edges, htype="lbx") as hitman:
        for _ in hitman.enumerate():
            count += 1
            if time.perf_counter() - start > seconds:
                break
    return count / (time.perf_counter() - start)

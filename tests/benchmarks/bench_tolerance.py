"""`learn` on every two-class public table: 2 and 3 terms of 2 tests, 8 bins, 0.5% tolerance.

Each run is a process with the default timeout. BENCH_TABLES selects tables by name,
BENCH_SECONDS sets another timeout, and BENCH_JOBS the number of workers.
"""

import json
import logging
import os
import subprocess
import time

from satvs.api.options import DEFAULT_TIMEOUT, load_dataset
from tests.benchmarks.harness import SATVS
from tests.conftest import SHARED_DATA_DIRECTORY

OPTIONS = ("--max-attributes", "2", "--bins", "8", "--tolerance", "0.5%", "--json")
MAX_MEGABYTES = 2000


def iter_tables():
    """Yield each two-class table with its positive class: the inferred one, or else the rarer."""
    selected_names = os.environ.get("BENCH_TABLES", "").split()
    for directory in ("uci", "mixed"):
        for path in sorted((SHARED_DATA_DIRECTORY / directory).glob("*.csv")):
            if not selected_names or path.stem in selected_names:
                dataset = load_dataset(path, {})
                if len(class_counts := dataset.count_classes()) == 2:
                    yield path, dataset.positive or min(class_counts, key=class_counts.get)


def run_learn(path, positive, term_count):
    """Return the JSON of `learn` ({} if it was refused), its seconds, CPU seconds and megabytes."""
    timeout = os.environ.get("BENCH_SECONDS", DEFAULT_TIMEOUT)
    arguments = [f"--positive={positive}", f"--terms={term_count}", f"--timeout={timeout}"]
    arguments.append(f"--jobs={os.environ.get('BENCH_JOBS', 1)}")
    start = time.perf_counter()
    with subprocess.Popen(
        [SATVS, "learn", path, *arguments, *OPTIONS],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return json.loads(output or "{}"), seconds, cpu_seconds, usage.ru_maxrss / 1024


def main():
    logging.getLogger("satvs").setLevel(logging.ERROR)
    print(f"\nlearn {' '.join(OPTIONS[:-1])}")
    print(f"  {'':16}terms{'errors':>8}{'members':>16}{'time':>9}{'CPU':>9}{'memory':>10}")
    results, peak_megabytes = [], 0
    for path, positive in iter_tables():
        for term_count in (2, 3):
            result, seconds, cpu_seconds, megabytes = run_learn(path, positive, term_count)
            results.append(result)
            peak_megabytes = max(peak_megabytes, megabytes)
            errors, count = (
                "-" if result.get(key) is None else f"{result[key]:,}"
                for key in ("fewest_errors", "count")
            )
            status = "REFUSED" if not result else "PARTIAL" if result["partial"] else ""
            print(
                f"  {path.stem:16}{term_count:5}{errors:>8}{count:>16}{seconds:8.1f}s"
                f"{cpu_seconds:8.1f}s{megabytes:7.0f} MB  {status}",
                flush=True,
            )
    counted = sum(result.get("count") is not None for result in results)
    finished = sum(result.get("partial") is False for result in results)
    print(
        f"  of {len(results)}: {counted} counted, {finished} finished with S and G; "
        f"target all {'met' if finished == len(results) else 'MISSED'}\n"
        f"  peak memory {peak_megabytes:.0f} MB; "
        f"target {MAX_MEGABYTES} MB {'met' if peak_megabytes < MAX_MEGABYTES else 'MISSED'}"
    )

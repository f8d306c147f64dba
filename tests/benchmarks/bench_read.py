"""Long tables, whole process, against `pandas.read_csv` on the same file."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from tests.benchmarks.harness import (
    SATVS,
    call_in_subprocess,
    measure_process,
    print_heading,
    print_result,
)

WORDS = ["red", "green", "blue", "yellow", "black", "white"]
PLANTED = "a3(red) ∧ a20(green)"


def write_table(path, row_count, column_kinds=()):
    """Write 40 columns and a planted conjunction. All are nominal, except for `column_kinds`."""
    rng = np.random.default_rng(row_count)
    words = pl.Series(WORDS, dtype=pl.Categorical)
    frame = pl.DataFrame(
        {f"a{n}": words.gather(rng.integers(0, 2 + n % 5, row_count)) for n in range(40)}
    )
    if "number" in column_kinds:
        frame = frame.with_columns(a39=rng.random(row_count))
    if "date" in column_kinds:
        frame = frame.with_columns(
            a38=np.datetime64("2015-01-01") + rng.integers(0, 3_650, row_count)
        )
    if "timestamp" in column_kinds:
        seconds = pl.Series(rng.integers(1_400_000_000, 1_700_000_000, row_count))
        frame = frame.with_columns(a37=pl.from_epoch(seconds).dt.strftime("%F %T"))
    if "identifier" in column_kinds:
        keys = rng.permutation(row_count) * 2_654_435_761 % 2**40
        frame = frame.with_columns(a1=pl.Series([f"order-{key:010x}" for key in keys.tolist()]))
    is_positive = (pl.col("a3") == "red") & (pl.col("a20") == "green")
    frame.with_columns(label=is_positive).write_csv(path)


def measure_best_run(*command):
    """Return the faster of two successful runs of `command`."""
    runs = [measure_process(*command) for _ in range(2)]
    assert not any(run.status for run in runs), command
    return min(runs)


def benchmark_table(directory, name, row_count, target=None, column_kinds=()):
    path = str(Path(directory, "table.csv"))
    call_in_subprocess(write_table, path, row_count, column_kinds)
    run = measure_best_run(SATVS, "learn", path, "--json")
    result = json.loads(run.stdout)
    assert result["examples"] == row_count
    assert [hypothesis["logic"] for hypothesis in result["general"]] == [PLANTED]
    peer_run = measure_best_run(sys.executable, "-c", f"import pandas; pandas.read_csv({path!r})")
    memory = f"{run.megabytes:.0f} MB against {peer_run.megabytes:.0f} MB"
    print_result(name, run.seconds, peer_run.seconds, target, memory)
    return run.seconds


def main():
    print_heading("satvs learn against pandas.read_csv, whole process")
    with tempfile.TemporaryDirectory() as directory:
        benchmark_table(directory, "1,000 rows of 40 attributes", 1_000)
        small_seconds = benchmark_table(directory, "100,000 rows", 100_000)
        large_seconds = benchmark_table(directory, "1,000,000 rows", 1_000_000, target=0.67)
        benchmark_table(
            directory,
            "the same, with 1,000,000 distinct numbers",
            1_000_000,
            column_kinds=["number"],
        )
        benchmark_table(
            directory, "with dates and a text identifier", 1_000_000, 0.67, ["date", "identifier"]
        )
        benchmark_table(
            directory, "with 1,000,000 distinct timestamps", 1_000_000, 0.67, ["timestamp"]
        )
    growth = large_seconds / small_seconds
    print(f"  ten times the rows take {growth:.1f} times as long (target: at most 12)")

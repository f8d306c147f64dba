"""Every command as a whole process, beside the time that satvs needs to read the table.

BENCH_COMMANDS=fit,rules selects commands, and BENCH_SEED seeds the tables.
"""

import os
import shlex
import sys
import tempfile
from contextlib import chdir

lazy import numpy as np
lazy import polars as pl

from tests.benchmarks.harness import SATVS, call_in_subprocess, measure_process

ROW_COUNTS = (300, 100_000)
TIMEOUT_SECONDS = 8
SHORT_TIMEOUT_SECONDS = 2
MAX_OVERRUN_SECONDS = 0.2

# `flag` is one conjunction without errors. `grade` has four classes and 5% random labels.
CLEAN = "table.csv --target flag --positive yes --ignore grade"
NOISY = "table.csv --target grade --ignore flag"
CONCEPT = "'price <= 60 & colour(red)'"
# The first word of each key is the command. `apply` reads the file that `fit` writes.
ARGUMENTS = {
    "learn": CLEAN,
    "learn noisy": f"{NOISY} --positive a",
    "learn --terms 2": f"{CLEAN} --bins 8 --max-attributes 2",
    "count": CLEAN,
    "count --noise 3": CLEAN,
    "enumerate": f"{CLEAN} --limit 1000",
    "member": f"{CLEAN} {CONCEPT}",
    "diagnose": NOISY,
    "rules": CLEAN,
    "rules noisy": NOISY,
    "fit": f"{NOISY} -o rules.json",
    "apply": "rules.json table.csv -o predictions.csv",
    "classify": f"{CLEAN} table.csv -o votes.csv",
    "suggest": CLEAN,
    "teach": CLEAN,
    "trace": CLEAN,
    "check": f"{CLEAN} --general {CONCEPT}",
    "compare": f"{CONCEPT} 'price <= 50' --data {CLEAN}",
    "simplify": f"{CONCEPT} --data {CLEAN}",
    "export": f"{CLEAN} -o table.cnf",
    "draw": f"{CLEAN} -o space.svg",
    "report": f"{CLEAN} -o page.html",
    "report noisy": f"{NOISY} --positive a -o page.html",
}
READ_TABLE = (
    "from satvs.tables.loading import read_dataset;"
    "read_dataset('table.csv', {'target': 'grade', 'ignore': ['flag']})"
)


def write_table(row_count):
    """Write floats, dates, a high-cardinality column, small nominal columns and two targets."""
    rng = np.random.default_rng([int(os.environ.get("BENCH_SEED", "0")), row_count])
    price, weight = 100 * rng.random(row_count), rng.lognormal(size=row_count)
    day = rng.integers(0, 3_650, row_count)
    colour = rng.choice(["red", "green", "blue"], row_count)
    grade = np.select([(price > 70) & (day < 2_000), colour == "red", weight > 2], list("abc"), "d")
    is_random = rng.random(row_count) < 0.05
    columns = {
        "price": price.round(4),
        "weight": weight.round(5),
        "score": rng.normal(size=row_count).round(3),
        "day": np.datetime64("2015-01-01") + day,
        "shop": [f"shop-{number}" for number in rng.integers(0, row_count // 10, row_count)],
        "colour": colour,
        "size": rng.choice(["small", "medium", "large", "huge"], row_count),
        "channel": rng.choice(["web", "phone"], row_count),
        "flag": np.where((price <= 60) & (colour == "red"), "yes", "no"),
        "grade": np.where(is_random, rng.choice(list("abcd"), row_count), grade),
    }
    pl.DataFrame(columns).write_csv("table.csv")


def run_command(name, timeout):
    words = shlex.split(f"{name.removesuffix(' noisy')} {ARGUMENTS[name]}")
    run = measure_process(SATVS, *words, *([] if name == "apply" else ["--timeout", timeout]))
    assert run.status in (0, 1, 3), (name, run.status)
    return run


def benchmark_command(name, read_seconds):
    """Print one row of results, and return the greatest overrun of a timeout."""
    run = run_command(name, TIMEOUT_SECONDS)
    overrun = run.seconds - TIMEOUT_SECONDS
    if run.seconds > SHORT_TIMEOUT_SECONDS and name != "apply":
        short_run = run_command(name, SHORT_TIMEOUT_SECONDS)
        overrun = max(overrun, short_run.seconds - SHORT_TIMEOUT_SECONDS)
    print(
        f"  {name:18}{run.seconds:7.2f}s{run.cpu_seconds:7.2f}s{run.seconds / read_seconds:7.1f}x"
        f"{run.megabytes:6.0f} MB{run.status:8}" + f"{overrun:8.2f}s" * (overrun > -1),
        flush=True,
    )
    return overrun


def main():
    selected_commands = os.environ.get("BENCH_COMMANDS", "").split(",")
    if "apply" in selected_commands:
        selected_commands.append("fit")
    names = [name for name in ARGUMENTS if {"", name.split()[0]} & {*selected_commands}]
    overruns = []
    for row_count in ROW_COUNTS:
        with tempfile.TemporaryDirectory() as directory, chdir(directory):
            call_in_subprocess(write_table, row_count)
            read_run = min(measure_process(sys.executable, "-c", READ_TABLE) for _ in range(2))
            assert not read_run.status
            print(f"\n{row_count:,} rows: {read_run.seconds:.2f}s and", end=" ")
            print(f"{read_run.megabytes:.0f} MB to read\n{'':20}", end="")
            print(f"{'wall':>8}{'CPU':>8}{'/ read':>8}{'peak':>9}{'status':>8}{'overrun':>9}")
            overruns += [benchmark_command(name, read_run.seconds) for name in names]
    status = "met" if max(overruns) <= MAX_OVERRUN_SECONDS else "MISSED"
    print(f"greatest overrun: {max(overruns):.2f}s, target {MAX_OVERRUN_SECONDS}s {status}")

"""Listing the members, against clingo on the reduced clauses with its models not printed."""

import json
import subprocess
import sys
from contextlib import suppress

import psutil

from tests.benchmarks.harness import (
    SATVS,
    UCI,
    make_process_call,
    print_heading,
    print_result,
    time_call,
)
from tests.benchmarks.peers import run_clingo
from tests.benchmarks.workloads import generate_workload, load_workload

PEER_TIMEOUT_SECONDS = 60
MAX_MEMBERS = 4_000_000
"""Both programs stop after this many members."""

# In a sparse space, at most 0.1% of the generalisations of S are members.
SPARSE_SHAPES = [
    (36, 150, 2, 4),
    (50, 150, 2, 2),
    (60, 500, 2, 3),
    (200, 6500, 2, 2),
    (20, 160, 2, 3, 3),
]
DENSE_SHAPES = [
    (24, 30, 6, 10),
    (60, 60, 6, 12),
    (100, 40, 30, 60),
    (200, 100, 8, 16),
    (30, 40, 6, 10, 3),
]

CLINGO_SOURCE = (
    "import json, sys; from tests.benchmarks.peers import run_clingo;"
    "print(run_clingo(*json.loads(sys.argv[1]))[1])"
)


def enumerate_members(space):
    """Return the member count, up to about `MAX_MEMBERS`, and each batch's last member."""
    count, last_members = 0, []
    for batch in space.blocks():
        count += len(batch)
        last_members.append((batch.layout, batch.words[-1].tobytes()))
        if count >= MAX_MEMBERS:
            break
    return count, last_members


def benchmark_workload(workload, target):
    satvs_seconds, (count, last_members) = workload.time_warm(enumerate_members)
    dataset, reference_cnf = workload.dataset, workload.make_reference_cnf()
    for layout, row in last_members:
        member = layout.decode_row(int.from_bytes(row, "little"))
        assert (member.evaluate_rows(dataset.codes) == dataset.labels).all(), workload.name
    max_models = count if count >= MAX_MEMBERS else 0
    peer_seconds, expected = run_clingo(
        reference_cnf.variable_count, reference_cnf.clauses, PEER_TIMEOUT_SECONDS, max_models
    )
    assert expected in (None, count), f"{workload.name}: {count}, but clingo lists {expected}"
    timeout_note = "; clingo timed out" * (expected is None)
    note = f"({'first ' * bool(max_models)}{count:,}{timeout_note})"
    print_result(workload.name, satvs_seconds, peer_seconds, target, note)


def benchmark_cli():
    command = [SATVS, "enumerate", UCI / "soybean-small.csv", "--positive", "D4"]

    def run_piped(read):
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            result = read(child)
            child.stdout.close()
            assert child.wait() == 0
            assert b"Traceback" not in child.stderr.read()
        return result

    def drain_output(child):
        buffer = bytearray(1 << 20)
        while child.stdout.raw.readinto(buffer):
            pass

    def measure_lines_and_memory(child):
        line_count = peak_bytes = 0
        while chunk := child.stdout.read(1 << 22):
            line_count += chunk.count(b"\n")
            with suppress(psutil.Error):
                peak_bytes = max(peak_bytes, psutil.Process(child.pid).memory_info().rss)
        return line_count, peak_bytes

    line_count, peak_bytes = run_piped(measure_lines_and_memory)
    satvs_seconds, _ = time_call(lambda: run_piped(drain_output), max_seconds=6)
    first_line_seconds, _ = time_call(lambda: run_piped(lambda child: child.stdout.readline()))
    reference_cnf = load_workload("soybean-small", "D4").make_reference_cnf()
    cnf = json.dumps([reference_cnf.variable_count, reference_cnf.clauses, PEER_TIMEOUT_SECONDS])
    peer_seconds, completed_process = time_call(
        make_process_call(sys.executable, "-c", CLINGO_SOURCE, cnf), max_seconds=6
    )
    assert int(completed_process.stdout) == line_count
    memory = f"{peak_bytes / 1e6:.0f} MB, {'under' if peak_bytes < 300e6 else 'MISSED'} 300"
    print_result(
        "soybean-small D4",
        satvs_seconds,
        peer_seconds,
        2,
        f"({memory}; | head {first_line_seconds:.2f} s)",
    )


def main():
    print_heading("enumerate in blocks, warm, against clingo: sparse spaces")
    for shape in SPARSE_SHAPES:
        benchmark_workload(generate_workload(*shape), target=5)
    print_heading("enumerate in blocks, warm, against clingo: dense spaces")
    for table in [
        ("soybean-small", "D4"),
        ("soybean-small", "D4", "sets"),
        ("audiology", "bells_palsy"),
    ]:
        benchmark_workload(load_workload(*table), target=100)
    for shape in DENSE_SHAPES:
        benchmark_workload(generate_workload(*shape), target=100)
    print_heading("satvs enumerate into a pipe, against a silent clingo, whole processes")
    benchmark_cli()

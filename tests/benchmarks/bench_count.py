"""Counting the members, warm, against Ganak on the reduced clauses."""

from tests.benchmarks.harness import compute_geometric_mean, print_heading, print_result
from tests.benchmarks.peers import has_ganak, run_ganak
from tests.benchmarks.workloads import generate_workload, load_workload

PEER_TIMEOUT_SECONDS = 15
PUBLIC_TABLES = [("zoo", "amphibian"), ("soybean-small", "D4"), ("audiology", "bells_palsy")]
RANDOM_SHAPES = [
    (20, 60, 3, 6),
    (30, 200, 6, 12),
    (40, 60, 3, 5),
    (40, 100, 16, 24),
    (60, 30, 4, 8),
    (60, 120, 2, 3),
    (60, 30, 14, 22),
    (100, 20, 8, 12),
    (100, 60, 2, 4),
    (100, 100, 75, 85),
    (200, 12, 50, 70),
    (200, 20, 8, 12),
    (200, 90, 2, 4),
    (20, 50, 3, 6, 4),
    (50, 20, 10, 20, 3),
]


def benchmark_workload(workload, target=None):
    satvs_seconds, count = workload.time_warm(lambda space: space.count())
    reference_cnf = workload.make_reference_cnf()
    peer_seconds, expected = run_ganak(
        reference_cnf.variable_count, reference_cnf.clauses, PEER_TIMEOUT_SECONDS
    )
    assert expected in (None, count), f"{workload.name}: {count}, but Ganak counts {expected}"
    note = "(at least: Ganak timed out)" if expected is None else ""
    return print_result(workload.name, satvs_seconds, peer_seconds, target, note)


def main():
    if not has_ganak():
        return
    print_heading("count, warm, against Ganak")
    for language in ("conjunction", "sets"):
        for table in PUBLIC_TABLES:
            benchmark_workload(load_workload(*table, language), target=2)
    mean = compute_geometric_mean(
        [benchmark_workload(generate_workload(*shape)) for shape in RANDOM_SHAPES]
    )
    status = "met" if mean >= 5 else "MISSED"
    print(f"  {'geometric mean of the random tables':64}{mean:9.2f}x  target 5x {status}")

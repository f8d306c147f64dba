"""Listing G, warm, against the faster of clingo's domRec and PySAT's Hitman."""

from tests.benchmarks.harness import print_heading, print_result
from tests.benchmarks.peers import measure_hitman_rate, run_clingo
from tests.benchmarks.workloads import Workload, count_members, generate_workload
from tests.conftest import SHARED_DATA_DIRECTORY
from tests.random_tables import load_hypergraph_dataset

PEER_TIMEOUT_SECONDS = 40
RANDOM_SHAPES = [
    (23, 200, 6, 11),
    (32, 24, 3, 6),
    (36, 24, 14, 21),
    (46, 85, 2, 2),
    (100, 16, 76, 82),
    (200, 7, 150, 170),
    (200, 6, 5, 7),
    (17, 17, 4, 7, 3),
]


def benchmark_workload(workload):
    satvs_seconds, count = workload.time_warm(lambda space: count_members(space.general.blocks()))
    reference_cnf = workload.make_reference_cnf()
    peer_seconds, expected = run_clingo(
        reference_cnf.variable_count, reference_cnf.clauses, PEER_TIMEOUT_SECONDS, minimal=True
    )
    assert expected in (None, count), f"{workload.name}: {count}, but domRec lists {expected}"
    name = "domRec" if expected else "at least: domRec timed out"
    if (
        hitman_seconds := count / measure_hitman_rate(reference_cnf.clauses, peer_seconds / 4)
    ) < peer_seconds:
        peer_seconds, name = hitman_seconds, "Hitman, extrapolated from its initial rate"
    print_result(
        workload.name,
        satvs_seconds,
        peer_seconds,
        300 if count >= 10_000 else None,
        f"({count:,}; {name})",
    )


def main():
    print_heading("G, warm, against the faster of domRec and Hitman")
    for name in ("lose800", "win1600"):
        benchmark_workload(
            Workload(
                name, load_hypergraph_dataset(SHARED_DATA_DIRECTORY / "hypergraphs" / f"{name}.dat")
            )
        )
    for shape in RANDOM_SHAPES:
        benchmark_workload(generate_workload(*shape))

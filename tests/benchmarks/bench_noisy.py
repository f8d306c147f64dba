"""Counting with several terms and noise, warm, against clingo's native encoding and Ganak.

BENCH_PEER_SECONDS sets the timeout of each peer, and BENCH_TABLES selects tables.
"""

import logging
import os
import time

import satvs
from satvs.encoding.problem_cnf import ProblemEncoding
from satvs.errors import LimitError
from satvs.tuning import TUNING
from tests.benchmarks.asp_encoding import count_answer_sets
from tests.benchmarks.harness import (
    UCI,
    compute_geometric_mean,
    print_heading,
    print_result,
    time_call,
)
from tests.benchmarks.peers import has_ganak, run_ganak

PEER_TIMEOUT_SECONDS = float(os.environ.get("BENCH_PEER_SECONDS", 60))
MIN_PEER_SECONDS = 0.5
# Table, positive class, terms, max_attributes, noise.
CASES = [
    ("house-votes-84", "republican", 2, 3, 20),
    ("house-votes-84", "republican", 3, 3, 13),
    ("kr-vs-kp", "won", 2, 3, 330),
    ("mushroom", "poisonous", 3, 2, 900),
    ("iris", "Iris-virginica", 2, None, 3),
    ("iris", "Iris-setosa", 2, None, 0),
]


def load_problem(table, positive, terms, max_attributes, noise):
    options = {"terms": terms, "max_attributes": max_attributes, "noise": noise}
    return satvs.learn(UCI / f"{table}.csv", positive=positive, **options).problem


def run_peers(problem):
    """Return the seconds and the count of each peer. Ganak is stopped at clingo's time."""
    results = {"clingo": count_answer_sets(problem, PEER_TIMEOUT_SECONDS)}
    if has_ganak():
        try:
            cnf = ProblemEncoding(problem, reduced=False).cnf
        except LimitError:
            return results
        # The timeout includes the transfer of the clauses, which the reported time does not.
        timeout = results["clingo"][0] + 1 + len(cnf.clauses) / 300_000
        results["Ganak"] = run_ganak(cnf.variable_count, cnf.clauses, timeout)
    return results


@TUNING.override(jit_threshold_seconds=0)
def main():
    logging.getLogger("satvs").setLevel(logging.ERROR)
    print_heading("count with terms, tests and noise, against the faster of clingo and Ganak")
    ratios = []
    selected_names = os.environ.get("BENCH_TABLES", "").split()
    for case in CASES:
        if selected_names and case[0] not in selected_names:
            continue
        problem = load_problem(*case)

        def count_members(problem=problem):
            return satvs.VersionSpace(problem).count()

        start = time.perf_counter()
        count_members()
        satvs_seconds, count = time_call(count_members, 1 + 2 * (time.perf_counter() - start < 5))
        results = run_peers(problem)
        assert all(peer_count in (None, count) for _, peer_count in results.values()), case
        peer = min(results, key=lambda name: results[name][0])
        seconds, peer_count = results[peer]
        note = f"({peer})" if peer_count is not None else "(at least: the peers timed out)"
        target = 10 if seconds > MIN_PEER_SECONDS else None
        name = " ".join(str(part) for part in case if part is not None)
        ratios.append(print_result(name, satvs_seconds, seconds, target, note))
    mean = compute_geometric_mean(ratios)
    print(f"  {'geometric mean':64}{mean:9.2f}x  target 100x {'met' if mean >= 100 else 'MISSED'}")

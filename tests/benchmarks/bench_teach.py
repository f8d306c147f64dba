"""The number of membership queries of `teach` on 60 flags, and the latency of each."""

import random
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import satvs
from tests.version_space.active.flag_tables import (
    format_cause,
    make_cause,
    make_oracle,
    write_flag_table,
)

RUN_COUNT = 20


def run_session(directory, cause, **options):
    path, schema = write_flag_table(directory, 60)
    query_times = []
    result = satvs.teach(
        path,
        make_oracle(cause),
        verify=10,
        watch=lambda *_: query_times.append(time.perf_counter()),
        **schema | options,
    )
    assert [hypothesis.logic for hypothesis in result.space] == [format_cause(cause)]
    return result.questions, [later - earlier for earlier, later in pairwise(query_times)]


def main():
    print(f"\nteach, 60 flags, {RUN_COUNT} random causes each (target: 100 ms a question)")
    rng = random.Random(0)
    for name, size, options in [("any conjunction", 8, {}), ("3 flags", 3, {"max_attributes": 3})]:
        with tempfile.TemporaryDirectory() as directory:
            runs = [
                run_session(Path(directory), make_cause(*rng.sample(range(60), size)), **options)
                for _ in range(RUN_COUNT)
            ]
        latencies = sorted(latency for _, run_latencies in runs for latency in run_latencies)
        median, p99 = (1000 * latencies[int(quantile * len(latencies))] for quantile in (0.5, 0.99))
        print(
            f"  {name:20}at most {max(questions for questions, _ in runs)} questions; waits: "
            f"median {median:.0f} ms, 99% {p99:.0f} ms, longest {1000 * latencies[-1]:.0f} ms"
        )

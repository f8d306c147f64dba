"""Votes on 100,000 new rows from a file, against one Ganak call a row on the reduced clauses."""

import csv
import tempfile
from pathlib import Path

import numpy as np

from satvs.tables.row_encoder import read_encoded_rows
from tests.benchmarks.harness import print_heading, print_result, time_call
from tests.benchmarks.peers import has_ganak, run_ganak_batch
from tests.benchmarks.workloads import SEED, generate_workload, load_workload

ROW_COUNT = 100_000
PEER_ROW_COUNT = 20
PEER_TIMEOUT_SECONDS = 60


def perturb_positive_row(dataset, change_rate):
    """Return copies of a positive row, each value resampled with probability `change_rate`."""
    rng = np.random.default_rng(SEED)
    value_counts = [len(attribute.values) for attribute in dataset.schema]
    changed = rng.random((ROW_COUNT, len(value_counts))) < change_rate
    positive = dataset.codes[dataset.labels][0]
    return np.where(changed, rng.integers(value_counts, size=changed.shape), positive)


def write_rows(path, schema, codes):
    columns = [
        np.array([*attribute.values, "?"])[codes[:, index]].tolist()
        for index, attribute in enumerate(schema)
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [[attribute.name for attribute in schema], *zip(*columns, strict=True)]
        )


def benchmark_votes(workload, path, change_rate, target=None):
    codes = perturb_positive_row(workload.dataset, change_rate)
    write_rows(path, workload.dataset.schema, codes)
    satvs_seconds, votes = workload.time_warm(lambda space: space.classify(path))
    reference_cnf = workload.make_reference_cnf()
    cnfs = [
        (
            reference_cnf.variable_count,
            reference_cnf.clauses
            + [[-variable] for variable in reference_cnf.find_violated_variables(row)],
        )
        for row in codes[:PEER_ROW_COUNT]
    ]
    seconds, counts = zip(*run_ganak_batch(cnfs, PEER_TIMEOUT_SECONDS), strict=True)
    assert [vote.yes for vote in votes[:PEER_ROW_COUNT]] == list(counts), workload.name
    disputed_fraction = sum(0 < vote.yes < vote.total for vote in votes) / ROW_COUNT
    note = f"({ROW_COUNT / satvs_seconds:,.0f} rows/s, {disputed_fraction:.0%} split the members)"
    print_result(
        workload.name, satvs_seconds, sum(seconds) * ROW_COUNT / PEER_ROW_COUNT, target, note
    )


def benchmark_unanimous_rows(workload, path):
    """Time the votes on repeated positive rows, which every member accepts."""
    dataset = workload.dataset
    write_rows(
        path,
        dataset.schema,
        np.resize(dataset.codes[dataset.labels], (ROW_COUNT, len(dataset.schema))),
    )
    satvs_seconds, votes = workload.time_warm(lambda space: space.classify(path))
    assert {vote.verdict for vote in votes} == {"positive"}
    print_result(
        workload.name,
        satvs_seconds,
        time_call(lambda: read_encoded_rows(path, dataset.schema, {}))[0],
    )


def main():
    print_heading(
        f"unanimous verdicts on {ROW_COUNT:,} rows, reading included, against reading alone"
    )
    with tempfile.TemporaryDirectory() as directory:
        for table in [("audiology", "bells_palsy"), ("soybean-small", "D4")]:
            benchmark_unanimous_rows(load_workload(*table), Path(directory, "new.csv"))
    if not has_ganak():
        return
    print_heading(
        f"votes on {ROW_COUNT:,} rows, against Ganak's time for {PEER_ROW_COUNT} of them, scaled up"
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "new.csv")
        for change_rate in (0.1, 0.5):
            benchmark_votes(
                load_workload("audiology", "bells_palsy"), path, change_rate, target=200
            )
        benchmark_votes(load_workload("audiology", "bells_palsy", "sets"), path, 0.1, target=200)
        benchmark_votes(load_workload("soybean-small", "D4"), path, 0.1)
        for shape in [(20, 60, 3, 6), (60, 30, 2, 4), (200, 10, 50, 70), (30, 20, 3, 6, 3)]:
            benchmark_votes(generate_workload(*shape), path, 0.1)

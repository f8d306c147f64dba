"""The smallest repair against PySAT's RC2, and a whole diagnosis against reading its table."""

import logging
import multiprocessing
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

import satvs
from satvs.api.options import load_dataset
from satvs.model.problem import Problem
from satvs.rule_learning.min_error.search import find_min_error_hypothesis
from tests.benchmarks.harness import UCI, print_heading, print_result, time_call

# RC2's timeout is the maximum of this and three times the time of satvs.
PEER_TIMEOUT_SECONDS = 3.0
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__])
OPTIONS = ({"adapt": True, "exhaust": True, "minz": True}, {})


def encode_wcnf(dataset):
    """Encode one variable per condition. Two conditions on one attribute represent Ø."""
    offsets = np.array(dataset.schema.offsets)
    condition_variables = np.arange(1, offsets[-1] + 1)
    formula = WCNF()
    formula.nv = int(offsets[-1])
    for row, label in zip(dataset.codes, dataset.labels, strict=True):
        violated_variables = np.delete(condition_variables, offsets[:-1] + row).tolist()
        if label:
            is_correct = formula.nv + 1
            formula.hard += [[-is_correct, -variable] for variable in violated_variables]
            formula.append([is_correct], weight=1)
        else:
            formula.append(violated_variables, weight=1)
    return formula


def solve_in_worker(dataset, options, pipe):
    formula = encode_wcnf(dataset)
    pipe.send("encoded")
    start = time.perf_counter()
    with RC2(formula, **options) as solver:
        solver.compute()
        pipe.send((time.perf_counter() - start, solver.cost))


def run_rc2(dataset, timeout):
    """Return the best solving time over `OPTIONS`, and the optimum (None on timeout)."""
    best = timeout, None
    for options in OPTIONS:
        receiver, sender = PROCESSES.Pipe(duplex=False)
        worker = PROCESSES.Process(target=solve_in_worker, args=(dataset, options, sender))
        worker.start()
        receiver.recv()
        if receiver.poll(best[0]):
            best = min(best, receiver.recv(), key=lambda run: run[0])
        worker.kill()
        worker.join()
        if best[0] < 0.5:
            break
    return best


def benchmark_repairs():
    print_heading("Smallest repair of one conjunction, where RC2 needs over half a second")
    for path in sorted(UCI.glob("*.csv")):
        table = load_dataset(path, {})
        if not all(a.is_nominal for a in table.schema):
            continue
        for label in table.classes:
            dataset = table.with_positive_class(label)
            satvs_seconds, result = time_call(partial(find_min_error_hypothesis, Problem(dataset)))
            assert result.proved
            peer_seconds, optimum = run_rc2(dataset, max(PEER_TIMEOUT_SECONDS, 3 * satvs_seconds))
            assert optimum in (None, result.error_count)
            if peer_seconds > 0.5:
                note = f"{result.error_count} errors" + ", RC2 stopped" * (optimum is None)
                print_result(f"{path.stem} {label}", satvs_seconds, peer_seconds, 2, note)


def benchmark_planted_noise(directory):
    print_heading(
        "Diagnosis of 100,000 x 30 with 50 wrong labels, reading included; peer: five reads"
    )
    rng = np.random.default_rng(7)
    sizes = [2, 5, *rng.integers(2, 7, 28)]
    codes = np.column_stack([rng.integers(0, size, 100_000) for size in sizes])
    labels = (codes[:, 0] == 0) & (codes[:, 1] == 0)
    flipped = np.sort(rng.choice(len(codes), 50, replace=False))
    labels[flipped] ^= True
    words = np.array(list("abcdef"))
    columns = {f"a{index}": words[column] for index, column in enumerate(codes.T)}
    pl.DataFrame(columns | {"label": np.where(labels, "yes", "no")}).write_csv(directory / "t.csv")
    read_seconds, _ = time_call(lambda: load_dataset(directory / "t.csv", {}), repeat=5)
    satvs_seconds, diagnosis = time_call(lambda: satvs.diagnose(directory / "t.csv"), repeat=5)
    assert diagnosis.repairs == [diagnosis.suspects] == [(flipped + 1).tolist()]
    print_result("diagnose", satvs_seconds, 5 * read_seconds, 1)


def main():
    logging.getLogger("satvs").setLevel(logging.ERROR)
    benchmark_repairs()
    with tempfile.TemporaryDirectory() as directory:
        benchmark_planted_noise(Path(directory))

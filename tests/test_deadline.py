import threading
import time

import pytest
from pysat.examples.genhard import PHP

from satvs.deadline import (
    OutOfTime,
    check_deadline,
    iter_with_timeout,
    limit_time,
    run_with_timeout,
)
from satvs.solvers.cnf import Cnf
from satvs.solvers.maxsat import MaxSatSolver
from satvs.solvers.sat import Solver
from satvs.solvers.sat_names import SOLVERS

# Intractable for CDCL solvers.
PIGEONHOLE_CLAUSES = PHP(14).clauses


def assert_is_cancelled(function):
    """Assert that `function` exits after a timeout, and is not merely abandoned."""
    finished = threading.Event()

    def run_and_signal():
        try:
            function()
        finally:
            finished.set()

    with pytest.raises(OutOfTime):
        run_with_timeout(run_and_signal, 0.1)
    assert finished.wait(20)


def loop_until_deadline():
    while True:
        check_deadline()


@pytest.mark.parametrize("name", SOLVERS)
def test_every_solver_is_interruptible(name):
    cnf = Cnf()
    cnf.clauses = PIGEONHOLE_CLAUSES
    assert_is_cancelled(Solver(cnf, name).solve)
    assert_is_cancelled(MaxSatSolver(PIGEONHOLE_CLAUSES, {1: 1}, name).find_optimal_model)


@pytest.mark.parametrize("name", SOLVERS)
def test_conflict_limit_returns_none(name):
    cnf = Cnf()
    cnf.clauses = PIGEONHOLE_CLAUSES
    assert Solver(cnf, name).solve_limited(50) is None


def test_cancellation_propagates_to_nested_workers():
    assert_is_cancelled(lambda: run_with_timeout(loop_until_deadline, 1000))


def test_earlier_outer_deadline_applies():
    with limit_time(0.05), pytest.raises(OutOfTime):
        run_with_timeout(loop_until_deadline, 1000)


def test_worker_exceptions_propagate():
    with pytest.raises(ZeroDivisionError):
        run_with_timeout(lambda: 1 / 0)


def test_iterator_timeout_excludes_consumer_time():
    items = []
    for item in iter_with_timeout(iter(range(3)), 1.0):
        time.sleep(0.4)
        items.append(item)
    assert items == [0, 1, 2]

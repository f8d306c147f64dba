"""Incremental SAT solving with PySAT, subject to the deadline.

Problem: decide whether a growing CNF is satisfiable under assumptions, and return a model or an
unsatisfiable core.

Reference: Eén and Sörensson, "An Extensible SAT-solver", 2003.

>>> cnf = Cnf()
>>> a, b = cnf.add_variable(), cnf.add_variable()
>>> solver = Solver(cnf)
>>> cnf.add_clause([a, b])
>>> solver.solve([-a]), solver.get_model()
(True, [-1, 2])
>>> solver.solve([-a, -b]), sorted(solver.get_core())
(False, [-2, -1])
>>> solver.solve([a, FALSE]), solver.get_core() == [FALSE]
(False, True)
"""

from collections.abc import Iterable, Sequence
from typing import Any

lazy from pysat import solvers

from satvs.deadline import OutOfTime, check_deadline, register_interrupt
from satvs.solvers.cnf import FALSE, TRUE, Cnf
from satvs.solvers.sat_names import DEFAULT_SOLVER
from satvs.tuning import TUNING

_CLAUSES_PER_DEADLINE_CHECK = 50_000


def solve_interruptibly(
    oracle: Any, solver_name: str, assumptions: Sequence[int], max_conflicts: int = 0
) -> bool | None:
    """Call the PySAT solver `oracle`, and raise `OutOfTime` at the deadline.

    Return None after `max_conflicts` conflicts; 0 means no limit.
    """
    if solver_name.startswith("cadical"):
        slice_conflicts, conflict_count = TUNING.cadical_slice_conflicts, 0
        while not max_conflicts or conflict_count < max_conflicts:
            check_deadline()
            oracle.conf_budget(min(slice_conflicts, max_conflicts or slice_conflicts))
            conflict_count += slice_conflicts
            if (is_satisfiable := oracle.solve_limited(assumptions)) is not None:
                return bool(is_satisfiable)
        return None
    oracle.clear_interrupt()
    oracle.conf_budget(max_conflicts or -1)
    with register_interrupt(oracle.interrupt):
        is_satisfiable = oracle.solve_limited(assumptions, expect_interrupt=True)
    if is_satisfiable is not None:
        return bool(is_satisfiable)
    if not max_conflicts:
        raise OutOfTime
    check_deadline()
    return None


class Solver:
    """An incremental solver that loads the new clauses of `cnf` before each call."""

    def __init__(self, cnf: Cnf, name: str = DEFAULT_SOLVER) -> None:
        self.cnf = cnf
        self._name = name
        self._oracle = solvers.Solver(name=name)
        self._loaded_count = 0
        self._model: list[int] | None = None
        self._assumes_false = False

    def solve(self, assumptions: Iterable[int] = ()) -> bool:
        """Return whether the CNF has a model in which all `assumptions` are true."""
        return bool(self.solve_limited(0, assumptions))

    def solve_limited(self, max_conflicts: int, assumptions: Iterable[int] = ()) -> bool | None:
        """Run `solve`, but return None after `max_conflicts` conflicts; 0 means no limit."""
        # Glucose corrupts its heap if repeated assumptions open more levels than it has variables.
        literals = [literal for literal in dict.fromkeys(assumptions) if literal != TRUE]
        self._model, self._assumes_false = None, FALSE in literals
        if self._assumes_false:
            return False
        while (start := self._loaded_count) < len(self.cnf.clauses):
            check_deadline()
            batch = self.cnf.clauses[start : start + _CLAUSES_PER_DEADLINE_CHECK]
            self._oracle.append_formula(batch)
            self._loaded_count += len(batch)
        return solve_interruptibly(self._oracle, self._name, literals, max_conflicts)

    def get_model(self) -> list[int]:
        """Return the last model, one literal per variable. Variables in no clause are false."""
        if self._model is None:
            assigned: list[int] = self._oracle.get_model()
            unassigned = range(-len(assigned) - 1, -self.cnf.variable_count - 1, -1)
            self._model = [*assigned, *unassigned]
        return self._model

    def get_core(self) -> list[int]:
        """Return an unsatisfiable subset of the assumptions of the last call."""
        return [FALSE] if self._assumes_false else list(self._oracle.get_core() or ())

    def set_phases(self, literals: Iterable[int]) -> None:
        """Make `literals` the preferred polarities for decisions."""
        self._oracle.set_phases(list(literals))


def is_true_in_model(literal: int, model: Sequence[int]) -> bool:
    """Return whether `literal`, which may be a constant, is true in `model`."""
    return literal == TRUE or (literal != FALSE and model[abs(literal) - 1] == literal)

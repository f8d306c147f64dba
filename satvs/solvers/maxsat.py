"""Weighted partial MaxSAT with PySAT's core-guided RC2, subject to the deadline.

Problem: satisfy the hard clauses and minimise the total weight of the false soft literals.

Reference: Ignatiev, Morgado and Marques-Silva, "RC2: an Efficient MaxSAT Solver", 2019.

>>> solver = MaxSatSolver(hard=[[-1, -2]], soft={1: 3, 2: 5})
>>> solver.find_optimal_model(), solver.cost
([-1, 2], 3)
"""

from collections.abc import Iterable, Mapping, Sequence

from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

from satvs.solvers.cnf import Clause
from satvs.solvers.sat import solve_interruptibly
from satvs.solvers.sat_names import DEFAULT_SOLVER
from satvs.tuning import TUNING


class MaxSatSolver(RC2):  # type: ignore[misc]
    """RC2 over `hard` clauses and `soft`, a mapping from literals to weights.

    `cost`, the weight of the false soft literals, is a lower bound at any time, including after
    `OutOfTime`. `add_clause` adds a hard clause between calls.
    """

    cost: int

    def __init__(
        self, hard: Iterable[Clause], soft: Mapping[int, int], solver: str = DEFAULT_SOLVER
    ) -> None:
        formula = WCNF()
        formula.hard = list(hard)
        formula.nv = max((abs(literal) for clause in formula.hard for literal in clause), default=0)
        for literal, weight in soft.items():
            formula.append([literal], weight=weight)
        self._solver_name = solver
        self._max_conflicts = 0
        super().__init__(formula, solver=solver, adapt=True, exhaust=True, minz=True)

    def find_optimal_model(self) -> list[int] | None:
        """Return a minimum-cost model, or None if the hard clauses are unsatisfiable."""
        model: list[int] | None = self.compute()
        return model

    def minimize_core(self) -> None:
        self._max_conflicts = TUNING.core_minimization_conflicts
        try:
            super().minimize_core()
        finally:
            self._max_conflicts = 0

    def _call_oracle(
        self, assumptions: Sequence[int] = (), expect_interrupt: bool = False
    ) -> bool | None:
        # RC2's implementation continues after an interrupt and treats it as unsatisfiability.
        return solve_interruptibly(self.oracle, self._solver_name, assumptions, self._max_conflicts)

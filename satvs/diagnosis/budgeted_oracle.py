"""A `ConsistencyOracle` over subsets of the rows that charges its work to a `WorkBudget`."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import override

import numpy as np

from satvs.budget import BudgetExhausted, WorkBudget
from satvs.encoding.consistency_oracle import ConsistencyOracle
from satvs.errors import LimitError
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.tuning import TUNING


class BudgetedOracle(ConsistencyOracle):
    """Each encoded row has a selector literal. Any method may raise `BudgetExhausted`."""

    def __init__(
        self, problem: Problem, budget: WorkBudget, priority_rows: Iterable[int] = ()
    ) -> None:
        """Encode the language of `problem`. `priority_rows` are scanned first, then the others."""
        self._problem, self._budget = problem, budget
        budget.charge_ticks(20 * problem.terms * problem.schema.offsets[-1])
        try:
            super().__init__(
                problem,
                problem.dataset,
                canonical=problem.terms <= TUNING.diagnosis_max_ordered_terms,
                max_errors=problem.noise or None,
                use_selectors=True,
            )
        except LimitError:
            raise BudgetExhausted from None
        sort_keys = np.random.default_rng(0).random(len(problem.dataset))
        sort_keys[list(priority_rows)[: TUNING.diagnosis_initial_scan_rows // 2]] -= 1
        self._scan_order = np.argsort(sort_keys)

    def is_satisfiable(self, rows: Iterable[int]) -> bool:
        """Return whether a hypothesis is consistent with `rows`, which must be encoded."""
        return self.solve_encoded([self.encoded_rows[row] for row in rows])

    @override
    def solve_encoded(self, assumptions: Sequence[int]) -> bool:
        self._budget.charge_ticks(100 + len(self.cnf.clauses) / 8)
        is_bounded = math.isfinite(self._budget.remaining_ticks)
        conflict_limit = TUNING.diagnosis_sat_conflict_limit if is_bounded else 0
        result = self.solve_limited(conflict_limit, assumptions)
        if result is None:
            raise BudgetExhausted
        return result

    @override
    def add_rows(self, rows: Iterable[int]) -> None:
        problem = self._problem
        new_rows = [row for row in rows if row not in self.encoded_rows]
        ticks_per_row = problem.terms * len(problem.schema) + 4 * problem.noise
        self._budget.charge_ticks(len(new_rows) * ticks_per_row)
        super().add_rows(new_rows)

    @override
    def select_counterexamples(
        self, terms: tuple[Term, ...], excluded_rows: Collection[int]
    ) -> list[int] | None:
        """Scan growing prefixes of the rows until `terms` misclassify more than `noise`."""
        problem, prefix_length = self._problem, TUNING.diagnosis_initial_scan_rows
        while True:
            rows = self._scan_order[:prefix_length]
            column_count = (len(terms) + 1) * len(problem.schema)
            self._budget.charge_ticks(column_count * (3 + len(rows) / 500))
            misclassified_rows = [
                row
                for row in self.find_misclassified_rows(terms, rows).tolist()
                if row not in excluded_rows
            ]
            if len(misclassified_rows) > problem.noise:
                new_rows = [row for row in misclassified_rows if row not in self.encoded_rows]
                return new_rows[: 2 + problem.noise + len(self.encoded_rows) // 8]
            if prefix_length >= len(problem.dataset):
                return None
            prefix_length *= TUNING.diagnosis_scan_growth

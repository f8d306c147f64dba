"""Minimum-error K-term DNF by weighted MaxSAT, with lazily encoded rows.

Problem: find at most K terms that misclassify the fewest rows. The optimum over a subset of the
rows is a lower bound, and the rows that it misclassifies are encoded next.

Reference: D. Malioutov and K. Meel, "MLIC: a MaxSAT-based framework for learning interpretable
classification rules", Principles and Practice of Constraint Programming, 2018.

>>> from satvs.api.options import load_dataset
>>> from satvs.model.problem import Problem
>>> search = MaxSatSearch(Coverage(Problem(load_dataset(None, {"example": "playtennis"}), terms=2)))
>>> terms = next(search.iter_candidates(start=()))
>>> search.lower_bound
2
"""

from collections.abc import Iterator

import numpy as np

from satvs.bitset import BoolArray
from satvs.deadline import check_deadline
from satvs.encoding.consistency_oracle import ConsistencyOracle
from satvs.model.coverage import Coverage
from satvs.model.schema import Term
from satvs.model.term import evaluate_terms
from satvs.tuning import TUNING
lazy from satvs.solvers.maxsat import MaxSatSolver


class MaxSatSearch:
    """Enumerates hypotheses by non-decreasing errors on the encoded distinct rows."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._oracle = ConsistencyOracle(coverage.problem, coverage)
        self._solver: MaxSatSolver | None = None
        self._min_error_count = coverage.count_contradiction_errors()
        self._row_order = np.random.default_rng(0).permutation(len(coverage.codes))

    @property
    def lower_bound(self) -> int:
        """A bound on the errors of every hypothesis that has not been blocked."""
        return self._min_error_count + (0 if self._solver is None else self._solver.cost)

    @property
    def encoded_row_count(self) -> int:
        return len(self._oracle.prediction_variables)

    def iter_candidates(self, start: tuple[Term, ...]) -> Iterator[tuple[Term, ...]]:
        """Yield optima over the encoded rows, which initially include the errors of `start`.

        Once a candidate has exactly `lower_bound` errors, its set of errors is blocked.
        """
        oracle, batch_size = self._oracle, TUNING.min_error_maxsat_batch_rows
        has_error = self._find_errors(self._predict_rows(start))
        self._encode_rows(has_error, max(batch_size, int(has_error.sum())))
        self._encode_rows(np.ones_like(has_error), batch_size)
        while True:
            if self._solver is None:
                self._solver = self._build_solver()
            if (model := self._solver.find_optimal_model()) is None:
                return
            yield (terms := oracle.hypothesis.decode_terms(model))
            predictions = self._predict_rows(terms)
            has_error = self._find_errors(predictions)
            if self._encode_rows(has_error, max(batch_size, self.encoded_row_count // 2)):
                continue
            variables = oracle.prediction_variables
            blocking_clause = [
                -variables[row] if predictions[row] else variables[row]
                for row in np.flatnonzero(has_error).tolist()
            ]
            if not blocking_clause:
                return
            oracle.cnf.add_clause(blocking_clause)
            self._solver.add_clause(blocking_clause)

    def _predict_rows(self, terms: tuple[Term, ...]) -> BoolArray:
        return evaluate_terms(self._coverage.schema, terms, self._coverage.codes)

    def _find_errors(self, predictions: BoolArray) -> BoolArray:
        """Return the distinct rows of which `predictions` misclassify at least one copy."""
        coverage = self._coverage
        return np.where(predictions, coverage.negative_counts, coverage.positive_counts) > 0

    def _encode_rows(self, is_selected: BoolArray, max_count: int) -> bool:
        """Encode up to `max_count` selected rows. Return whether any was not yet encoded."""
        selected_rows = self._row_order[is_selected[self._row_order]].tolist()
        new_rows = [row for row in selected_rows if row not in self._oracle.prediction_variables]
        for row in new_rows[:max_count]:
            check_deadline()
            self._solver = None
            self._oracle.add_prediction_variable(row)
        return bool(new_rows)

    def _build_solver(self) -> MaxSatSolver:
        margins = (self._coverage.positive_counts - self._coverage.negative_counts).tolist()
        soft_literals = {
            variable if margins[row] > 0 else -variable: abs(margins[row])
            for row, variable in self._oracle.prediction_variables.items()
            if margins[row]
        }
        return MaxSatSolver(self._oracle.cnf.clauses, soft_literals, self._coverage.problem.solver)

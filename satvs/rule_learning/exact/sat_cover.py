"""K-term DNF synthesis by SAT, with counterexample-guided (lazy) encoding of the rows.

Problem: decide whether K terms cover the target rows and no negative row, optionally with a bound
on the conditions or on the errors. No prime implicants are enumerated, so the method suits wide
tables and numeric attributes. The cost of a refutation grows quickly with K.

Reference: A. Kamath, N. Karmarkar, K. Ramakrishnan and M. Resende, "A continuous approach to
inductive inference", Mathematical Programming 57, 1992.

>>> from satvs.api.options import load_dataset
>>> coverage = Coverage(Problem(load_dataset(None, {"example": "playtennis"})))
>>> find_bounded_error_cover(coverage, term_count=2, max_errors=0) is None
True
>>> len(find_bounded_error_cover(coverage, term_count=3, max_errors=0))
3
"""

from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import islice
from typing import override

from satvs.bitset import iter_set_bits
from satvs.budget import TickStream
from satvs.encoding.consistency_oracle import ConsistencyOracle
from satvs.model.coverage import Coverage
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.rule_learning.exact.incumbent import Objective
from satvs.solvers.cnf import FALSE, TRUE
from satvs.tuning import TUNING


class _CoverOracle(ConsistencyOracle):
    """An oracle for `term_count` terms, with symmetry breaking on their order.

    Each of the pairwise `incompatible_rows` is assigned to one of the first terms. The other terms
    are ordered by the first encoded positive row that they cover.
    """

    def __init__(
        self, coverage: Coverage, term_count: int, incompatible_rows: Sequence[int] = ()
    ) -> None:
        super().__init__(_make_bias(coverage, term_count), coverage, canonical=False)
        self._coverage = coverage
        for term, row in zip(self.hypothesis.terms, incompatible_rows, strict=False):
            for variable in term.get_instance_variables(coverage.codes[row].tolist()):
                self.cnf.add_clause([variable])
        self._has_covered = dict.fromkeys(self.hypothesis.terms[len(incompatible_rows) :], FALSE)
        """For each unassigned term, a literal: it covers one of the encoded positive rows."""

    @override
    def encode_row(self, row: int, guard: int) -> None:
        super().encode_row(row, guard)
        if row < self._coverage.positive_row_count and len(self._has_covered) > 1:
            instance = self._coverage.codes[row].tolist()
            previous_has_covered = TRUE
            for term, has_covered in self._has_covered.items():
                covers_row = self.cnf.define_and(term.get_instance_variables(instance))
                self.cnf.add_clause([-covers_row, previous_has_covered])
                previous_has_covered = self.cnf.define_or([has_covered, covers_row])
                self._has_covered[term] = previous_has_covered

    def solve_step(self, assumption: int) -> Generator[float, None, bool | None]:
        """Make one conflict-limited SAT call and yield its ticks. Return None if undecided."""
        self.set_phases(self.hypothesis.input_variables)
        is_satisfiable = self.solve_limited(TUNING.sat_cover_step_conflicts, [assumption])
        ticks = TUNING.sat_cover_step_conflicts * (80 + 0.03 * self.cnf.variable_count)
        yield ticks if is_satisfiable is None else ticks / 10
        return is_satisfiable


def run_sat_search(objective: Objective, incompatible_rows: Sequence[int]) -> TickStream:
    """Close `objective`: terms by increasing count, conditions by decreasing count.

    No consistent term may cover two of the positive rows `incompatible_rows`.
    """
    incumbent, coverage = objective.incumbent, objective.incumbent.coverage
    counterexamples: list[int] = []

    def get_term_count() -> int:
        return objective.fixed_term_count or objective.lower_bound

    while not objective.is_closed:
        term_count = get_term_count()
        if (
            term_count > TUNING.sat_cover_max_terms
            or term_count * coverage.schema.offsets[-1] > TUNING.sat_cover_max_variables
        ):
            return
        oracle = _CoverOracle(coverage, term_count, incompatible_rows)
        oracle.add_rows(counterexamples)
        totalizer = []
        if not objective.minimises_terms:
            terms = oracle.hypothesis.terms
            literals = [literal for term in terms for literal in term.define_condition_literals()]
            totalizer = oracle.cnf.build_totalizer(literals, objective.upper_bound)
        while not objective.is_closed and term_count == get_term_count():
            max_value = term_count if objective.minimises_terms else objective.upper_bound - 1
            assumption = -totalizer[max_value] if totalizer else TRUE
            is_satisfiable = yield from oracle.solve_step(assumption)
            if is_satisfiable is False:
                objective.raise_lower_bound(max_value + 1)
            elif is_satisfiable:
                covered_rows = coverage.cover_terms(candidate := oracle.decode_hypothesis())
                false_negatives = incumbent.target_rows & ~covered_rows
                false_positives = coverage.negative_rows & covered_rows
                if not (false_negatives or false_positives):
                    incumbent.submit_cover(candidate)
                for rows in (false_negatives, false_positives):
                    batch = list(islice(iter_set_bits(rows), TUNING.sat_cover_batch_rows))
                    counterexamples += batch
                    oracle.add_rows(batch)


def find_bounded_error_cover(
    coverage: Coverage, term_count: int, max_errors: int
) -> tuple[Term, ...] | None:
    """Return at most `term_count` terms, or None if all such hypotheses make too many errors.

    `max_errors` bounds the errors in excess of those of the majority label of each distinct row.
    """
    bias = _make_bias(coverage, term_count)
    oracle = ConsistencyOracle(
        bias, coverage, canonical=False, max_errors=max_errors, prefer_general=True
    )
    return oracle.find_hypothesis()


def _make_bias(coverage: Coverage, term_count: int) -> Problem:
    """Return the problem without its forbidden cubes, which are encoded lazily like rows."""
    return replace(coverage.problem, terms=term_count, forbidden_cubes=())

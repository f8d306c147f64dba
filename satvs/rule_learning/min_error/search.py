"""Minimum-error hypotheses, and the minimum correction sets that they induce.

Problem: find at most K terms that misclassify the fewest rows (empirical risk minimisation for
K-term DNF). For K = 1, monomial_agreement.py runs under an iteratively deepened error bound, and
approximation.py gives an upper bound where the conditions are many. For K > 1, coordinate descent
over the terms gives an upper bound, and the search over term extents closes the gap. Where they may
be too many, condition_ranges.py does so for few attributes. maxsat.py serves the other problems,
and those with few errors.

>>> from satvs.api.options import load_dataset
>>> dataset = load_dataset(None, {"example": "playtennis"})
>>> [find_min_error_hypothesis(Problem(dataset, terms=k)).error_count for k in (1, 2, 3)]
[4, 2, 0]
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

import numpy as np

from satvs.bitset import IndexArray
from satvs.budget import BudgetExhausted, WorkBudget, allot_time
from satvs.deadline import OutOfTime, check_deadline, run_with_timeout
from satvs.errors import LimitError
from satvs.messages import Message, log_warning, log_work
from satvs.model.coverage import Coverage
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.model.term import evaluate_terms, remove_subsumed_terms
from satvs.rule_learning.grow import iter_greedy_terms, remove_redundant_terms
from satvs.rule_learning.min_error.approximation import iter_approximate_terms
from satvs.rule_learning.min_error.maxsat import MaxSatSearch
from satvs.rule_learning.min_error.monomial_agreement import MonomialAgreementSearch
from satvs.tuning import TUNING
lazy from satvs.rule_learning.extent_search import iter_improvements
lazy from satvs.rule_learning.min_error.condition_ranges import ConditionRangeSearch
lazy from satvs.rule_learning.min_error.ties import iter_tied_terms
lazy from satvs.rule_learning.term_extents import count_candidate_terms


@dataclass(frozen=True)
class MinErrorResult:
    terms: tuple[Term, ...]
    error_count: int
    lower_bound: int

    @property
    def proved(self) -> bool:
        return self.lower_bound == self.error_count


def find_min_error_hypothesis(problem: Problem, *, requires_proof: bool = False) -> MinErrorResult:
    """Return at most `problem.terms` terms with the fewest errors. `problem.noise` is ignored.

    At the deadline, return the incumbent, which is not `proved`. With `requires_proof`, raise
    `LimitError` as soon as the extents are too many, unless the errors are few enough for MaxSAT.
    """
    search = MinErrorSearch(problem)
    with suppress(OutOfTime):
        run_with_timeout(lambda: search.minimise_errors(requires_proof))
    if search.limit_error and not search.result.proved:
        log_warning(t"the search that proves the fewest errors is {search.limit_error}")
    return replace(search.result, terms=search.simplify_terms(search.result.terms))


def find_misclassified_rows(problem: Problem, terms: Iterable[Term]) -> IndexArray:
    """Return the indices of the rows of `problem.dataset` that `terms` misclassify."""
    dataset = problem.dataset
    return np.flatnonzero(evaluate_terms(problem.schema, terms, dataset.codes) != dataset.labels)


class MinErrorSearch:
    """An anytime search: `result` is the incumbent, initially the empty hypothesis."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.result = MinErrorResult((), int(problem.dataset.labels.sum()), 0)
        self._is_improvement_done = False
        self._is_approximation_done = False
        self.limit_error: Message | None = None
        """The limit that ruled out the search over extents."""
        self._has_searched_ranges = False
        self._is_proved_by_branching = False
        self._proving_maxsat: MaxSatSearch | None = None
        self._work_count = 0
        """Branch-and-bound nodes for one term; term replacements for several."""

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.problem)

    def minimise_errors(self, requires_proof: bool = False) -> None:
        """Search until `result` is proved, unless `TUNING.agreement_max_cells` prevents it."""
        self.improve_result(WorkBudget())
        if self.problem.terms == 1:
            return
        if not self._has_few_errors:
            if not requires_proof:  # That caller needs the extents next, so their limit is final.
                self._search_condition_ranges()
            self.search_extents(None)
        if self._has_few_errors:
            self.search_extents(WorkBudget(TUNING.min_error_extent_ticks))
            fraction = TUNING.min_error_maxsat_fraction
            with suppress(OutOfTime), allot_time(fraction, TUNING.min_error_maxsat_seconds):
                run_with_timeout(self._run_maxsat)
            with suppress(OutOfTime), allot_time(TUNING.min_error_shared_fraction):
                run_with_timeout(lambda: self.search_extents(None))
        elif requires_proof and self.limit_error:
            raise LimitError(self.limit_error)
        self._search_condition_ranges()
        self._run_maxsat()

    def search_extents(self, budget: WorkBudget | None) -> None:
        """Prove the minimum by branch and bound, unless that exceeds `budget` or a size limit.

        Return early if the errors become few enough for MaxSAT.
        """
        if self.result.proved or self.limit_error:
            return
        had_few_errors = self._has_few_errors
        try:
            for incumbent in iter_improvements(self.problem, self.result.error_count - 1, budget):
                self._submit_terms(incumbent.terms)
                if self._has_few_errors and not had_few_errors:
                    return
        except LimitError as error:
            self.limit_error = error.message
        except BudgetExhausted:
            pass
        else:
            self._is_proved_by_branching = True
            self.raise_lower_bound(self.result.error_count)

    def improve_result(self, budget: WorkBudget) -> None:
        """Run the first part of `minimise_errors`, which is exact for one term, within `budget`."""
        if self._is_improvement_done:
            return
        try:
            with suppress(BudgetExhausted):
                if self.problem.terms == 1:
                    self._optimise_single_term(budget)
                else:
                    self._optimise_multiple_terms(budget)
                self._is_improvement_done = True
        finally:
            if self.problem.terms == 1:
                log_work("monomial agreement", nodes=self._work_count)
            else:
                log_work("coordinate descent", term_replacements=self._work_count)

    def raise_lower_bound(self, error_count: int) -> None:
        """Record that no hypothesis has fewer than `error_count` errors."""
        bound = min(max(self.result.lower_bound, error_count), self.result.error_count)
        self.result = replace(self.result, lower_bound=bound)

    def simplify_terms(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        """Return maximally general, irredundant terms that cover the same rows as `terms`."""
        if not terms:
            return ()
        coverage = self.coverage
        covered_rows = coverage.cover_terms(terms)
        primes = [coverage.expand_to_prime(t, coverage.all_rows & ~covered_rows) for t in terms]
        primes.sort(key=lambda term: -coverage.cover_term(term).bit_count())
        for index in reversed(range(len(primes))):
            if coverage.cover_terms(primes[:index] + primes[index + 1 :]) == covered_rows:
                del primes[index]
        return tuple(primes)

    def iter_correction_sets(self) -> Iterator[tuple[IndexArray, tuple[Term, ...]]]:
        """Yield each minimum correction set with a hypothesis. `result` must be proved."""
        error_count = self.result.error_count
        seen_keys = set()
        for terms in chain([self.result.terms], self._iter_tied_terms() if error_count else ()):
            rows = find_misclassified_rows(self.problem, terms)
            if len(rows) == error_count and (key := rows.tobytes()) not in seen_keys:
                seen_keys.add(key)
                yield rows, terms

    @property
    def _has_few_errors(self) -> bool:
        """Whether core-guided MaxSAT, which needs one core per avoidable error, is promising."""
        avoidable_errors = self.result.error_count - self.coverage.count_contradiction_errors()
        return avoidable_errors <= TUNING.min_error_maxsat_max_errors

    def _search_condition_ranges(self) -> None:
        """Prove the minimum without listing the terms, if their extents may be too many."""
        if self.result.proved or self._has_searched_ranges:
            return
        search = ConditionRangeSearch(self.coverage)

        def prove_minimum() -> None:
            for incumbent in search.iter_improvements(self.result.error_count - 1):
                self._submit_terms(incumbent.terms)
            self._is_proved_by_branching = True
            self.raise_lower_bound(self.result.error_count)

        extent_bits = count_candidate_terms(self.problem) * self.coverage.size
        if search.is_applicable and (
            self.limit_error or extent_bits > TUNING.range_min_extent_bits
        ):
            self._has_searched_ranges = True
            fraction = (
                TUNING.min_error_shared_fraction
                if self._has_few_errors
                else TUNING.range_time_fraction
            )
            with suppress(OutOfTime), allot_time(fraction):
                run_with_timeout(prove_minimum)

    def _run_maxsat(self) -> None:
        if self.result.proved:
            return
        check_deadline()
        search = MaxSatSearch(self.coverage)
        try:
            for terms in search.iter_candidates(self.result.terms):
                self._submit_terms(terms)
                self.raise_lower_bound(search.lower_bound)
                if self.result.proved:
                    self._proving_maxsat = search
                    break
        finally:
            self.raise_lower_bound(search.lower_bound)
            log_work("minimum-error MaxSAT", encoded_rows=search.encoded_row_count)

    def _iter_tied_terms(self) -> Iterator[tuple[Term, ...]]:
        """Yield hypotheses that include one for each minimum correction set."""
        yield ()
        if self.problem.terms == 1:
            search = MonomialAgreementSearch(
                self.problem, self.result.error_count, WorkBudget(), enumeration_mode="ties"
            )
            yield from ((term,) for term, _ in search.iter_terms() if all(term))
            return
        # If a term is redundant, very many combinations of extents have the same union.
        has_spare_term = len(self.result.terms) < self.problem.terms
        if self._is_proved_by_branching and not (has_spare_term and self._has_few_errors):
            with suppress(LimitError):
                yield from iter_tied_terms(self.coverage, self.result.error_count)
                return
        maxsat = self._proving_maxsat or MaxSatSearch(self.coverage)
        for terms in maxsat.iter_candidates(self.result.terms):
            if maxsat.lower_bound > self.result.error_count:
                return
            yield terms

    def _optimise_single_term(self, budget: WorkBudget) -> None:
        """Refute increasing error bounds. A low bound leaves few candidate conditions."""
        error_bound = TUNING.initial_error_bound
        while not self.result.proved:
            while error_bound < self.result.lower_bound:
                error_bound *= TUNING.error_bound_growth
            max_errors = min(error_bound, self.result.error_count - 1)
            search = MonomialAgreementSearch(self.problem, max_errors, budget)
            is_large = search.condition_count >= TUNING.approximation_min_conditions
            is_costly = not search.is_exact or (
                is_large and max_errors > TUNING.initial_error_bound
            )
            if is_costly and not self._is_approximation_done:
                # Fewer errors may leave few enough conditions for a proof.
                for term in iter_approximate_terms(self.problem, budget):
                    self._submit_terms([term])
                self._is_approximation_done = True
                continue
            if not search.is_exact:
                return
            try:
                for term, error_count in chain(search.iter_greedy_terms(), search.iter_terms()):
                    if error_count < self.result.error_count:
                        self.result = replace(self.result, terms=(term,), error_count=error_count)
                        search.max_errors = min(search.max_errors, error_count - 1)
            finally:
                self._work_count += search.node_count
            self.raise_lower_bound(search.max_errors + 1)

    def _optimise_multiple_terms(self, budget: WorkBudget) -> None:
        """Descend from the largest terms of a greedy cover, and from the empty hypothesis."""
        coverage, max_terms = self.coverage, self.problem.terms
        self.raise_lower_bound(coverage.count_contradiction_errors())
        cover = []
        for term in islice(iter_greedy_terms(coverage), 2 * max_terms + 8):
            budget.charge_ticks(coverage.codes.size / 100)
            cover.append(term)
        cover = remove_redundant_terms(coverage, cover)
        cover.sort(key=lambda term: -coverage.cover_term(term).bit_count())
        for start in (cover[:max_terms], []):
            self._run_coordinate_descent(start, budget)

    def _run_coordinate_descent(self, terms: list[Term], budget: WorkBudget) -> None:
        """Re-optimise each term on the rows that the others do not cover, until none improves."""
        problem, dataset = self.problem, self.problem.dataset
        error_count = self._submit_terms(terms)
        failure_count = 0
        while failure_count < min(len(terms) + 1, problem.terms) and not self.result.proved:
            adds_term = len(terms) < problem.terms and not failure_count
            fixed_terms = terms if adds_term else terms[1:]
            is_covered = evaluate_terms(problem.schema, fixed_terms, dataset.codes)
            residual = dataset.select_rows(~is_covered)
            search = MinErrorSearch(replace(problem, dataset=residual, terms=1))
            allotted_ticks = TUNING.term_replacement_ticks + residual.codes.size / 10
            term_budget = WorkBudget(allotted_ticks)
            with suppress(BudgetExhausted):
                search._optimise_single_term(term_budget)
            self._work_count += 1
            candidate = [*fixed_terms, *search.result.terms]
            if (candidate_errors := self._submit_terms(candidate)) < error_count:
                terms, error_count, failure_count = candidate, candidate_errors, 0
            else:
                terms = terms if adds_term else terms[1:] + terms[:1]
                failure_count += 1
            budget.charge_ticks(allotted_ticks - term_budget.remaining_ticks)

    def _submit_terms(self, terms: Iterable[Term]) -> int:
        """Adopt the unsubsumed `terms` if they improve `result`. Return their error count."""
        maximal = remove_subsumed_terms(terms)
        error_count = len(find_misclassified_rows(self.problem, maximal))
        if error_count < self.result.error_count:
            self.result = replace(self.result, terms=maximal, error_count=error_count)
        return error_count

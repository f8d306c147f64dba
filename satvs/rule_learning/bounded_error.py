"""Rule sets that trade misclassified rows for fewer terms."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from satvs import limits
from satvs.budget import BudgetExhausted, WorkBudget, allot_time
from satvs.deadline import OutOfTime, check_deadline, run_with_timeout
from satvs.errors import EmptySpaceError, LimitError
from satvs.messages import MessageText, Option, format_count, log_work
from satvs.model.coverage import Coverage, find_overlap
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.model.term import evaluate_terms
from satvs.rule_learning.exact.minimum_cover import MinimumCoverSearch
from satvs.rule_learning.exact.sat_cover import find_bounded_error_cover
from satvs.rule_learning.min_error.search import (
    MinErrorSearch,
    find_min_error_hypothesis,
    find_misclassified_rows,
)
from satvs.rule_learning.result import SearchResult
from satvs.tuning import TUNING
lazy from satvs.rule_learning.extent_search import iter_improvements


def minimise_errors(problem: Problem) -> SearchResult:
    """Minimise the misclassified rows with at most `problem.terms` terms."""
    exact = _run_auxiliary_search(problem)
    error_count = len(find_misclassified_rows(problem, exact.best_terms))
    if (
        len(exact.best_terms) <= problem.terms
        and exact.incumbent
        and error_count == _count_unavoidable_errors(exact.incumbent.coverage)
    ):
        return SearchResult(exact.best_terms, "errors", error_count, proved=True, finished=True)
    result = find_min_error_hypothesis(problem)
    terms = _simplify_terms(problem, result.terms)
    proved = len(find_misclassified_rows(problem, terms)) == result.lower_bound
    return SearchResult(terms, "errors", result.lower_bound, proved=proved, finished=proved)


def minimise_term_count(problem: Problem) -> SearchResult:
    """Minimise the terms with at most `problem.noise` misclassified rows."""
    search = _MinTermCountSearch(problem)
    with suppress(OutOfTime):
        run_with_timeout(search.minimise_term_count)
    terms = _simplify_terms(problem, search.best_terms)
    proved = search.is_feasible(terms) and len(terms) <= search.lower_bound
    return SearchResult(
        terms,
        "terms within errors",
        search.lower_bound,
        proved=proved,
        finished=proved,
        terms_proved=proved,
        max_errors=problem.noise,
    )


class _MinTermCountSearch:
    """Prunes an exact cover for an upper bound, then refutes increasing term counts."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.best_terms: tuple[Term, ...] = ()
        self.lower_bound = 0

    def is_feasible(self, terms: Sequence[Term]) -> bool:
        return len(find_misclassified_rows(self.problem, terms)) <= self.problem.noise

    def minimise_term_count(self) -> None:
        problem = self.problem
        if self.is_feasible(()):
            return
        self.lower_bound = 1
        coverage = Coverage(problem)
        if (error_count := _count_unavoidable_errors(coverage)) > problem.noise:
            raise self._make_error(
                f"every rule set misclassifies {format_count(error_count, 'row')}"
            )
        self._find_upper_bound(coverage)
        while not self.is_feasible(self.best_terms) or self.lower_bound < len(self.best_terms):
            # In an irredundant rule set, each term is the only one to cover some positive row.
            if self.lower_bound > coverage.positive_row_count:
                raise self._make_error(
                    t"it is infeasible under {Option('max_attributes')}, {Option('given')} or "
                    t"{Option('remainders')}"
                )
            if (terms := self._find_feasible_terms(coverage, self.lower_bound)) is not None:
                self.best_terms = terms
                return
            self.lower_bound += 1

    def _find_upper_bound(self, coverage: Coverage) -> None:
        """Prune an exact cover, then remove terms while a local search meets the error bound."""
        problem = self.problem
        self.best_terms = _prune_terms(coverage, _run_auxiliary_search(problem).best_terms)
        while (
            self.is_feasible(self.best_terms)
            and 1 < (term_count := len(self.best_terms) - 1) <= limits.TERMS.maximum
        ):
            search = MinErrorSearch(replace(problem, terms=term_count))
            search.improve_result(WorkBudget(TUNING.term_removal_ticks))
            if search.result.error_count > problem.noise:
                return
            self.best_terms = _prune_terms(coverage, search.result.terms)

    def _find_feasible_terms(self, coverage: Coverage, term_count: int) -> tuple[Term, ...] | None:
        max_errors = self.problem.noise
        if term_count == 1:
            result = find_min_error_hypothesis(replace(self.problem, terms=1))
            if result.error_count <= max_errors:
                return result.terms
            if result.lower_bound > max_errors:
                return None
        max_excess_errors = max_errors - coverage.count_contradiction_errors()
        if term_count <= TUNING.bounded_error_max_extent_terms:
            has_few_errors = max_excess_errors <= TUNING.min_error_maxsat_max_errors
            budget = WorkBudget(TUNING.min_error_extent_ticks if has_few_errors else math.inf)
            with suppress(BudgetExhausted, LimitError):
                problem = replace(self.problem, terms=term_count)
                incumbent = next(iter_improvements(problem, max_errors, budget), None)
                return None if incumbent is None else incumbent.terms
        terms = find_bounded_error_cover(coverage, term_count, max_excess_errors)
        log_work("bounded-error SAT cover", terms=term_count, satisfiable=terms is not None)
        return terms

    def _make_error(self, reason: MessageText) -> EmptySpaceError:
        label, option = self.problem.dataset.positive, Option("noise", self.problem.noise)
        return EmptySpaceError(t"no rule set for {label!r} satisfies {option}: {reason}")


def _count_unavoidable_errors(coverage: Coverage) -> int:
    """Count the errors of the best labelling that is negative inside the forbidden cubes."""
    is_forbidden = evaluate_terms(coverage.schema, coverage.problem.forbidden_cubes, coverage.codes)
    return int(np.where(is_forbidden, coverage.positive_counts, coverage.minority_counts).sum())


def _run_auxiliary_search(problem: Problem) -> MinimumCoverSearch:
    """Run the minimum-cover search for `TUNING.auxiliary_cover_ticks` after its greedy cover."""
    search = MinimumCoverSearch(problem)
    with suppress(OutOfTime), allot_time(TUNING.auxiliary_cover_fraction):
        run_with_timeout(lambda: search.run(TUNING.auxiliary_cover_ticks))
    return search


def _simplify_terms(problem: Problem, terms: Sequence[Term]) -> tuple[Term, ...]:
    """Return a small cover that classifies correctly every row that `terms` classify correctly."""
    dataset = problem.dataset
    is_correct = evaluate_terms(problem.schema, terms, dataset.codes) == dataset.labels
    search = _run_auxiliary_search(replace(problem, dataset=dataset.select_rows(is_correct)))
    if search.incumbent is None:
        return tuple(terms)
    search.incumbent.submit_cover(terms)
    return search.best_terms


def _prune_terms(coverage: Coverage, terms: Sequence[Term]) -> tuple[Term, ...]:
    """Remove the terms of least unique coverage while the errors stay within `problem.noise`."""
    extents = {term: coverage.cover_term(term) for term in terms}
    while extents:
        check_deadline()
        shared_rows = find_overlap(extents.values())
        candidate = min(extents, key=lambda term: (extents[term] & ~shared_rows).bit_count())
        remaining_rows = coverage.cover_terms(term for term in extents if term != candidate)
        if coverage.count_errors(remaining_rows) > coverage.problem.noise:
            break
        del extents[candidate]
    return tuple(extents)

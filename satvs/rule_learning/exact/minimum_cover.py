"""Minimum consistent DNF (two-level logic minimisation with don't-cares).

Problem: find a set of terms that covers no negative row and every coverable positive row, with
the fewest terms and, among those, the fewest conditions.

A greedy cover is the first incumbent. An algorithm portfolio then shares it and the lower bounds,
because each method succeeds on inputs where another fails:

- column_generation.py proves covers of many terms;
- sat_cover.py proves covers of few terms on wide tables;
- independent_set_bound.py gives a fast lower bound;
- weighted_local_search.py improves covers that cannot be proved optimal in time.

If the atomic conditions exceed `limits.PRIME_SEARCH`, row sampling replaces the first and third.

>>> from satvs.api.options import load_dataset
>>> search = MinimumCoverSearch(Problem(load_dataset(None, {"example": "playtennis"})))
>>> ticks = sum(search.iter_ticks())
>>> len(search.best_terms), search.incumbent.condition_count, search.proved
(3, 5, True)
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from satvs.bitset import mask_to_bools
from satvs.budget import TICKS_PER_SECOND, PortfolioEntry, TickStream, run_portfolio
from satvs.errors import LimitError
from satvs.messages import log_work
from satvs.model.coverage import Coverage
from satvs.model.problem import Problem
from satvs.model.schema import Term
from satvs.model.term import evaluate_terms
from satvs.rule_learning.exact.atomic_conditions import AtomicConditions
from satvs.rule_learning.exact.column_generation import ColumnGeneration
from satvs.rule_learning.exact.incumbent import Incumbent, Objective
from satvs.rule_learning.exact.independent_set_bound import find_incompatible_rows
from satvs.rule_learning.exact.sat_cover import run_sat_search
from satvs.rule_learning.exact.weighted_local_search import run_local_search
from satvs.rule_learning.grow import iter_greedy_terms
from satvs.tuning import TUNING


class MinimumCoverSearch:
    """An anytime search. `incumbent` is None until the greedy cover is complete."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.incumbent: Incumbent | None = None
        self._greedy_terms: list[Term] = []
        self._incompatible_rows: list[int] = []
        self._ticks_by_method: defaultdict[str, float] = defaultdict(float)

    @property
    def best_terms(self) -> tuple[Term, ...]:
        return tuple(self._greedy_terms) if self.incumbent is None else self.incumbent.terms

    @property
    def lower_bound(self) -> int:
        """A lower bound on the number of terms."""
        if self.incumbent is None:
            return min(1, len(self._greedy_terms))
        return self.incumbent.term_lower_bound

    @property
    def proved(self) -> bool:
        return self.incumbent is not None and self.incumbent.is_optimal

    @cached_property
    def column_generation(self) -> ColumnGeneration:
        assert self.incumbent is not None
        return ColumnGeneration(self.incumbent, AtomicConditions(self.incumbent.coverage))

    def run(self, max_ticks: float) -> None:
        """Complete the greedy cover, and then search for at most `max_ticks`."""
        for ticks in self.iter_ticks():
            max_ticks -= ticks * (self.incumbent is not None)
            if max_ticks < 0:
                return

    def iter_ticks(self) -> TickStream:
        """Search until the incumbent is `proved` or every method has stopped."""
        try:
            coverage = Coverage(self.problem)
            yield from self._record_ticks("sequential covering", self._cover_greedily(coverage))
            self.incumbent = Incumbent(coverage, self._greedy_terms)
            for allow_conditions in (False, True):
                objective = Objective(self.incumbent, allow_conditions)
                if objective.is_closed:
                    continue
                for ticks in run_portfolio(self._build_portfolio(objective)):
                    yield ticks
                    if objective.is_closed:
                        break
        finally:
            for method, ticks in self._ticks_by_method.items():
                log_work(method, ticks=round(ticks))

    def _cover_greedily(self, coverage: Coverage) -> TickStream:
        for term in iter_greedy_terms(coverage):
            self._greedy_terms.append(term)
            yield 100 + 2e-3 * coverage.codes.size

    def _record_ticks(self, method: str, stream: TickStream) -> TickStream:
        for ticks in stream:
            self._ticks_by_method[method] += ticks
            yield ticks

    def _build_portfolio(self, objective: Objective) -> list[PortfolioEntry]:
        return [
            PortfolioEntry(
                self._record_ticks(method, entry.stream), entry.start_delay, entry.weight
            )
            for method, entry in self._iter_methods(objective)
            if entry.weight
        ]

    def _iter_methods(self, objective: Objective) -> Iterator[tuple[str, PortfolioEntry]]:
        """Yield the applicable methods. Those with a high start-up cost have a start delay."""
        incumbent = objective.incumbent
        try:
            generation = self.column_generation
        except LimitError:
            yield "row sampling", PortfolioEntry(run_row_sampling(objective))
        else:
            if objective.minimises_terms:
                stream = find_incompatible_rows(
                    incumbent, generation.atoms, self._incompatible_rows
                )
                yield "independent set", PortfolioEntry(stream, 0, TUNING.independent_set_weight)
            stream = generation.iter_ticks(objective)
            relative_size = len(incumbent.terms) / TUNING.column_generation_delay_terms
            delay = TICKS_PER_SECOND * relative_size**3
            yield (
                "column generation",
                PortfolioEntry(stream, delay, TUNING.column_generation_weight),
            )
        weight = TUNING.sat_cover_weight
        if (objective.fixed_term_count or 0) > 2:
            # SAT is rarely the first method to prove the condition count of three or more terms.
            weight *= TUNING.sat_cover_condition_factor
        stream = run_sat_search(objective, self._incompatible_rows)
        yield "SAT cover", PortfolioEntry(stream, TUNING.sat_cover_delay_ticks, weight)
        if objective.minimises_terms:
            delay, weight = TUNING.cover_local_search_delay_ticks, TUNING.cover_local_search_weight
            yield "local search", PortfolioEntry(run_local_search(incumbent), delay, weight)


def run_row_sampling(objective: Objective) -> TickStream:
    """Solve a sample of the rows, and add rows that its optimum misclassifies (row generation).

    The optimum of a sample is a lower bound. Stop if the sample exceeds half of the distinct rows.
    """
    incumbent = objective.incumbent
    coverage = incumbent.coverage
    problem, dataset = coverage.problem, coverage.problem.dataset
    row_count = len(coverage.codes)
    labels = mask_to_bools(incumbent.target_rows, row_count)
    is_constrained = labels | (np.arange(row_count) >= coverage.positive_row_count)
    # Each distinct row is represented by a dataset row that has its majority label.
    majority_labels = coverage.inverse_indices < coverage.positive_row_count
    majority_rows = np.flatnonzero(dataset.labels == majority_labels)
    representatives = np.zeros(row_count, np.intp)
    representatives[coverage.inverse_indices[majority_rows]] = majority_rows
    rng = np.random.default_rng(0)
    is_sampled = np.zeros(row_count, np.bool_)
    is_misclassified = is_constrained
    while True:
        for label in (False, True):
            rows = rng.permutation(np.flatnonzero(is_misclassified & (labels == label)))
            is_sampled[rows[: TUNING.row_sampling_batch_rows + is_sampled.sum() // 10]] = True
        if is_sampled.sum() > row_count // 2:
            return
        sample = dataset.select_rows(representatives[is_sampled])
        search = MinimumCoverSearch(replace(problem, dataset=sample))
        yield from _solve_sample(objective, search)
        predictions = evaluate_terms(problem.schema, search.best_terms, coverage.codes)
        is_misclassified = is_constrained & (predictions != labels)
        if not is_misclassified.any():
            incumbent.submit_cover(search.best_terms)
            yield 0
            return
        yield 2e-3 * coverage.codes.size


def _solve_sample(objective: Objective, search: MinimumCoverSearch) -> TickStream:
    """Run `search` on a sample while it can raise the lower bound of `objective`."""
    for ticks in search.iter_ticks():
        yield ticks
        if objective.minimises_terms:
            objective.raise_lower_bound(search.lower_bound)
            if search.incumbent and len(search.best_terms) <= objective.lower_bound:
                return
    if objective.minimises_terms:
        objective.raise_lower_bound(search.lower_bound)
    elif search.incumbent and search.lower_bound == objective.fixed_term_count:
        objective.raise_lower_bound(search.incumbent.condition_lower_bound)

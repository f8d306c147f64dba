"""Greedy top-down rule growth, and sequential covering on top of it.

Problem: specialise a term, one condition at a time, so that it keeps many positive rows and
excludes the negative ones. A criterion scores the candidate conditions. Sequential covering
repeats this until every coverable positive row is covered. It proves nothing, and provides the
first incumbent of the exact searches.

References: J. R. Quinlan, "Learning logical definitions from relations", Machine Learning 5,
1990 (FOIL). J. Friedman and N. Fisher, "Bump hunting in high-dimensional data", Statistics and
Computing 9, 1999 (PRIM).

>>> from satvs.api.options import load_dataset
>>> from satvs.model.problem import Problem
>>> coverage = Coverage(Problem(load_dataset(None, {"example": "playtennis"})))
>>> path = grow_term(
...     build_candidate_matrix(coverage),
...     positive_rows=coverage.positive_rows,
...     negative_rows=coverage.negative_rows,
... )
>>> [coverage.cover_term(term).bit_count() for term in path]  # Outlook(Overcast)
[4]
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Protocol

import numpy as np

from satvs.bitset import BoolArray, FloatArray, IndexArray, find_lowest_bit
from satvs.deadline import check_deadline
from satvs.model.condition_matrix import ConditionMatrix
from satvs.model.coverage import Coverage, RowBitmapIndex
from satvs.model.schema import ConditionTuple, Term
from satvs.model.term import replace_mask
from satvs.tuning import TUNING

type Criterion = Callable[[IndexArray, IndexArray, int, int], FloatArray]
"""Scores conditions by the positive and negative weights after each, and those before."""

type CandidateFilter = Callable[[Term, BoolArray], BoolArray]
"""Maps the current term and the conditions that exclude a negative row to the candidates."""


class RowCounter(Protocol):
    """The weighted rows of one label that a growing term covers, as in `RowSelection`."""

    @property
    def total(self) -> int: ...

    def count_passing(self) -> IndexArray: ...

    def restrict(self, condition_index: int) -> None: ...


def compute_foil_gain(
    positives: IndexArray, negatives: IndexArray, positive_total: int, negative_total: int
) -> FloatArray:
    """Return FOIL's information gain: positive weight times the log ratio of precisions."""
    precisions = positives / (positives + negatives)
    log_ratios = np.log(precisions * (positive_total + negative_total) / positive_total)
    gains: FloatArray = positives * log_ratios
    return gains


def compute_peeling_score(
    positives: IndexArray, negatives: IndexArray, positive_total: int, negative_total: int
) -> FloatArray:
    """Return the negative weight removed per positive weight lost, as in PRIM's peeling."""
    return (negative_total - negatives) / (positive_total - positives + 1)


def grow_term(
    matrix: ConditionMatrix,
    *,
    positive_rows: int,
    negative_rows: int,
    filter_candidates: CandidateFilter | None = None,
) -> Iterator[Term]:
    """Add the condition of `matrix` with the highest FOIL gain repeatedly, and yield each term.

    Growth starts from the empty conjunction. `iter_growth_steps` describes the candidates.
    """
    positives, negatives = matrix.select_rows(positive_rows), matrix.select_rows(negative_rows)
    top = matrix.index.schema.top
    steps = iter_growth_steps(
        matrix.conditions, positives, negatives, compute_foil_gain, top, filter_candidates
    )
    return (term for term, _, _ in islice(steps, 1, None))


def iter_growth_steps(
    conditions: Sequence[ConditionTuple],
    positives: RowCounter,
    negatives: RowCounter,
    criterion: Criterion,
    term: Term,
    filter_candidates: CandidateFilter | None = None,
) -> Iterator[tuple[Term, int, int]]:
    """Yield `term` and its greedy specialisations, each with its positive and negative weight.

    A candidate must retain a positive row and, unless `filter_candidates` decides otherwise,
    exclude a negative one. Growth stops when there is none. Ties go to the first condition.
    """
    positive_total, negative_total = positives.total, negatives.total
    yield term, positive_total, negative_total
    while positive_total and (negative_total or filter_candidates):
        check_deadline()
        positive_counts, negative_counts = positives.count_passing(), negatives.count_passing()
        is_candidate = negative_counts < negative_total
        if filter_candidates is not None:
            is_candidate = filter_candidates(term, is_candidate)
        candidates = (is_candidate & (positive_counts > 0)).nonzero()[0]
        if not len(candidates):
            return
        scores = criterion(
            positive_counts[candidates], negative_counts[candidates], positive_total, negative_total
        )
        # Rounding makes ties independent of the platform's floating-point library.
        best = int(candidates[scores.round(9).argmax()])
        attribute_index, mask = conditions[best]
        term = replace_mask(term, attribute_index, term[attribute_index] & mask)
        positive_total, negative_total = int(positive_counts[best]), int(negative_counts[best])
        positives.restrict(best)
        negatives.restrict(best)
        yield term, positive_total, negative_total


def build_candidate_matrix(index: RowBitmapIndex) -> ConditionMatrix:
    """Return the conditions from which terms are grown, thinned on large tables."""
    cell_count = max(1, index.size * len(index.schema))
    max_count = min(
        TUNING.max_candidates_per_attribute,
        max(TUNING.min_candidates_per_attribute, TUNING.candidate_matrix_bits // cell_count),
    )
    conditions: list[ConditionTuple] = []
    for attribute_index, attribute in enumerate(index.schema):
        check_deadline()
        code_counts = np.bincount(index.codes[:, attribute_index], minlength=attribute.size)
        masks = dict.fromkeys(attribute.iter_candidate_masks(code_counts, max_count))
        conditions += [(attribute_index, m) for m in masks if m and m != attribute.full_mask]
    return ConditionMatrix(index, conditions)


def grow_prime(
    coverage: Coverage, matrix: ConditionMatrix, target_rows: int, seed_row: int
) -> Term | None:
    """Return a prime implicant that covers `seed_row` and many of `target_rows`, if any does."""
    passes_seed = matrix.evaluate_row(seed_row)
    term = _grow_fully(coverage, matrix, target_rows, lambda _, excludes: excludes & passes_seed)
    return _complete_prime(coverage, term, seed_row)


def iter_greedy_terms(coverage: Coverage) -> Iterator[Term]:
    """Yield primes, each with a new positive row, until every coverable one is covered."""
    matrix = build_candidate_matrix(coverage)
    forbidden_rows = coverage.cover_terms(coverage.problem.forbidden_cubes)
    uncovered_rows = coverage.positive_rows & ~forbidden_rows
    while uncovered_rows:
        check_deadline()
        term = _grow_fully(coverage, matrix, uncovered_rows)
        seed_row = find_lowest_bit(coverage.cover_term(term) & uncovered_rows)
        if (prime := _complete_prime(coverage, term, seed_row)) is None:
            uncovered_rows ^= 1 << seed_row
        else:
            uncovered_rows &= ~coverage.cover_term(prime)
            yield prime


def remove_redundant_terms(coverage: Coverage, terms: Sequence[Term]) -> list[Term]:
    """Remove, by increasing coverage, the terms whose positive rows the other terms cover."""
    extents = {term: coverage.cover_term(term) & coverage.positive_rows for term in terms}
    order = sorted(extents, key=lambda term: extents[term].bit_count())
    suffix_unions = [0]
    for term in order[:0:-1]:
        suffix_unions.append(suffix_unions[-1] | extents[term])
    prefix_union = 0
    for term in order:
        if extents[term] & ~(prefix_union | suffix_unions.pop()):
            prefix_union |= extents[term]
        else:
            del extents[term]
    return list(extents)


def _grow_fully(
    coverage: Coverage,
    matrix: ConditionMatrix,
    target_rows: int,
    filter_candidates: CandidateFilter | None = None,
) -> Term:
    """Return the last term of the growth from the empty conjunction."""
    path = grow_term(
        matrix,
        positive_rows=target_rows,
        negative_rows=coverage.negative_rows,
        filter_candidates=filter_candidates,
    )
    return [coverage.schema.top, *path][-1]


def _complete_prime(coverage: Coverage, term: Term, seed_row: int) -> Term | None:
    """Return a prime that subsumes `term` or, failing that, one that covers `seed_row`."""
    find_prime = coverage.find_consistent_prime
    return find_prime(term) or find_prime(coverage.get_minterm(seed_row))

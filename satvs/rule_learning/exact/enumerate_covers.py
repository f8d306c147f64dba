"""Enumeration of all minimum covers, as qualitative comparative analysis reports them.

Problem: given the minimum number of terms, list every cover by that many prime implicants.
Reduced-cost fixing discards the primes that occur in none, and a depth-first search branches on
the row with the fewest covering primes, pruned by the dual values.

>>> import satvs
>>> rows = [{"a": 1, "b": 1, "label": 1}, {"a": 0, "b": 0, "label": 0}]
>>> sorted(map(str, satvs.rules(rows, all=True).solutions))
['a(1)', 'b(1)']
"""

from collections.abc import Generator, Iterator
from itertools import product

import numpy as np

from satvs import limits
from satvs.bitset import BoolArray, FloatArray, IndexArray, find_distinct_rows, unpack_bits
from satvs.deadline import check_deadline
from satvs.model.schema import Term
from satvs.rule_learning.exact.column_generation import ColumnGeneration
from satvs.rule_learning.exact.incumbent import Objective

_NODE_TICKS = 100


def iter_minimum_covers(generation: ColumnGeneration) -> Generator[float | tuple[Term, ...]]:
    """Yield each minimum cover once, interleaved with the ticks of the search.

    The term count of the incumbent must be proved optimal.
    """
    incumbent = generation.incumbent
    term_count = len(incumbent.terms)
    duals = yield from generation.solve_relaxation(Objective(incumbent, allow_conditions=False))
    primes = yield from generation.enumerate_primes(duals, duals.compute_min_value(term_count, 0))
    limits.LISTED_PRIMES.check(primes.word_count)
    # Primes with equal extents are interchangeable, so the search runs over distinct extents.
    extents, _ = primes.compute_extents()
    distinct_indices, extent_indices = find_distinct_rows(extents)
    terms_by_extent: list[list[Term]] = [[] for _ in distinct_indices]
    terms = primes.make_terms(np.arange(len(extents)))
    for term, extent_index in zip(terms, extent_indices.tolist(), strict=True):
        check_deadline()
        terms_by_extent[extent_index].append(term)
    sets = unpack_bits(extents[distinct_indices], len(duals.row_weights))[:, generation.is_target]
    rows, inverse_indices = find_distinct_rows(sets.T)
    weights = np.bincount(inverse_indices, duals.row_weights[generation.is_target])
    for cover in _iter_set_covers(sets[:, rows], weights, term_count):
        if cover is None:
            yield _NODE_TICKS
        else:
            yield from product(*(terms_by_extent[extent_index] for extent_index in cover))


def _iter_set_covers(
    sets: BoolArray, weights: FloatArray, cover_size: int
) -> Iterator[tuple[int, ...] | None]:
    """Yield each cover of the minimum size `cover_size`, and None for every other search node."""
    stack: list[tuple[tuple[int, ...], IndexArray, IndexArray]] = [
        ((), np.arange(len(sets)), np.arange(sets.shape[1]))
    ]
    while stack:
        selected, candidates, uncovered = stack.pop()
        if not len(uncovered):
            yield selected
            continue
        yield None
        if len(selected) == cover_size or not len(candidates):
            continue
        submatrix = sets[np.ix_(candidates, uncovered)]
        # A set must cover the weight that the other sets cannot, even at the maximum gain each.
        gains = submatrix @ weights[uncovered]
        min_gain = weights[uncovered].sum() - (cover_size - len(selected) - 1) * gains.max()
        is_viable = (gains >= min_gain) & submatrix.any(axis=1)
        submatrix, candidates = submatrix[is_viable], candidates[is_viable]
        branches = np.flatnonzero(submatrix[:, submatrix.sum(axis=0).argmin()])
        is_allowed = np.ones(len(candidates), np.bool_)
        for branch in branches.tolist():
            is_allowed[branch] = False
            child = (*selected, int(candidates[branch]))
            stack.append((child, candidates[is_allowed], uncovered[~submatrix[branch]]))

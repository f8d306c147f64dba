"""S and G of a space of several terms, without listing its members.

A *move* replaces one condition of a member by a neighbour, towards the boundary, and stays within
the error bound. Every member reaches one without moves, a *local optimum*. So the local optima have
the same boundary as the space, as sets of instances. Their terms are extremal (see `extremal.py`),
and therefore few.

Generality is semantic, so a boundary also contains every member that is equivalent to one of
those. `EquivalentPairs` enumerates them for two terms. With more terms they are found by reversing
the moves, which reaches all of them unless one has a redundant term.
"""

from collections.abc import Iterator
from functools import reduce
from operator import and_

import numpy as np

from satvs import limits
from satvs.bitset import BitMatrix, BoolArray, IndexArray, Int32Array, Int64Array, iter_set_bits
from satvs.deadline import check_deadline
from satvs.messages import log_work
from satvs.rule_learning.term_extents import TermExtents
from satvs.solvers.extents.blocks import iter_sets
from satvs.solvers.extents.clustering import compute_cluster_order
from satvs.solvers.extents.extremal import ConditionGraph, iter_extremal_terms
from satvs.solvers.extents.rows import weigh_extents
from satvs.solvers.extents.union_search import UnionSearch
from satvs.version_space.backends.equivalent_moves import Moves, iter_equivalents
from satvs.version_space.backends.equivalent_pairs import EquivalentPairs
from satvs.version_space.backends.listed_boundary import iter_listed_boundary
from satvs.version_space.backends.ranked_members import rank_members
from satvs.version_space.backends.term_rows import TermRowAlgebra, find_antichains


def iter_boundary_from_optima(
    table: TermExtents, algebra: TermRowAlgebra, is_general: bool
) -> Iterator[BitMatrix] | None:
    """Return the non-empty batches of G if `is_general`, or else of S. The space is not empty.

    Return None if more than two terms are allowed, and a boundary member has fewer than allowed.
    """
    if not is_general and table.weights.positive_total <= table.slack:
        return iter([np.empty((1, 0, algebra.word_count), np.uint64)])
    optima = _LocalOptima(table, is_general)
    ranked = rank_members(algebra, optima.iter_members(), optima.term_rows.__getitem__)
    batches = iter_listed_boundary(algebra, ranked, is_general)
    if algebra.term_count == 2:
        equivalents = EquivalentPairs(table.problem.schema, table.conditions, table.max_conditions)
        return equivalents.iter_equivalents(batches)
    hypotheses = np.concatenate(list(batches))
    if not hypotheses.any(axis=2).all():
        return None
    return iter_equivalents(ranked.terms, hypotheses, optima.list_reverse_moves())


class _LocalOptima:
    """A superset of the members that have no move towards G if `is_general`, or else towards S."""

    def __init__(self, table: TermExtents, is_general: bool) -> None:
        self._table = table
        self._graph = ConditionGraph(
            table.condition_extents,
            table.layer_offsets,
            _list_neighbours(table, is_general),
            table.max_conditions,
            is_general,
        )
        layer_count = len(table.layer_offsets) - 1
        degrees = (self._graph.neighbours >= 0).sum(axis=1)
        self._layer_degrees = np.maximum.reduceat(degrees, table.layer_offsets[:-1]).tolist()
        term_words = (sum(self._layer_degrees) + layer_count) * table.condition_extents.shape[1]
        batches, term_count = [np.empty((0, layer_count), np.int32)], 0
        for terms in iter_extremal_terms(self._graph, table.weights, table.slack):
            batches.append(terms)
            term_count += len(terms)
            limits.EXTENT_WORDS.check(term_count * term_words)
        terms = np.concatenate(batches)
        extents = _intersect_conditions(table.condition_extents, terms)
        order = compute_cluster_order(extents)
        self._extents, self._terms = extents[order], terms[order]
        self.term_rows = _intersect_conditions(table.condition_rows, self._terms)

    def iter_members(self) -> Iterator[tuple[Int64Array, BitMatrix]]:
        """Yield non-empty batches, as indices into `term_rows` and as term rows."""
        table, moves = self._table, list(self._iter_moves())
        offsets, candidate_count, optimum_count = np.arange(len(self._terms) + 1), 0, 0
        if table.weights.positive_total <= table.slack:
            yield np.empty((1, 0), np.int64), self.term_rows[np.empty((1, 0), np.intp)]
        for size in range(1, table.problem.terms + 1):
            search = UnionSearch(self._extents, table.weights, size, table.slack)
            for blocks in search.iter_blocks():
                for indices in iter_sets(blocks, offsets):
                    candidate_count += len(indices)
                    optima = self._select_optima(indices, moves) if size > 1 else indices
                    optima = optima[find_antichains(self.term_rows[optima])]
                    optimum_count += len(optima)
                    limits.BOUNDARY_TERMS.check(table.problem.terms * optimum_count)
                    if len(optima):
                        yield optima, self.term_rows[optima]
        log_work(
            "local optima", terms=len(self._terms), candidates=candidate_count, optima=optimum_count
        )

    def list_reverse_moves(self) -> Moves:
        table, neighbours = self._table, self._graph.neighbours
        targets, positions = np.nonzero(neighbours >= 0)
        return Moves(
            table.attribute_indices[targets],
            table.condition_rows[neighbours[targets, positions]],
            table.condition_rows[targets],
            table.max_conditions,
            not self._graph.is_general,
        )

    def _iter_moves(self) -> Iterator[tuple[BoolArray, BitMatrix]]:
        """Per layer and neighbour position, yield which terms have it, and their new extents."""
        table, terms = self._table, self._terms
        is_below_quota = (~table.is_trivial[terms]).sum(axis=1) < table.max_conditions
        for layer, degree in enumerate(self._layer_degrees):
            other_conditions = terms.copy()
            other_conditions[:, layer] = 0
            other_extents = _intersect_conditions(table.condition_extents, other_conditions)
            is_replaceable = is_below_quota | ~table.is_trivial[terms[:, layer]]
            for position in range(degree):
                check_deadline()
                neighbours = self._graph.neighbours[terms[:, layer], position]
                extents = other_extents & table.condition_extents[neighbours]
                yield is_replaceable & (neighbours >= 0), extents

    def _select_optima(
        self, hypotheses: Int64Array, moves: list[tuple[BoolArray, BitMatrix]]
    ) -> Int64Array:
        weights = self._table.weights
        min_gain = weights.positive_total - self._table.slack
        for slot in range(hypotheses.shape[1]):
            other_terms = np.delete(hypotheses, slot, axis=1)
            other_extents = np.bitwise_or.reduce(self._extents[other_terms.T])
            for has_move, moved_extents in moves:
                check_deadline()
                indices = np.flatnonzero(has_move[hypotheses[:, slot]])
                unions = moved_extents[hypotheses[indices, slot]] | other_extents[indices]
                positives, negatives = weigh_extents(unions, weights)
                if len(movable := indices[positives - negatives >= min_gain]):
                    hypotheses = np.delete(hypotheses, movable, axis=0)
                    other_extents = np.delete(other_extents, movable, axis=0)
        return hypotheses


def _intersect_conditions(condition_bits: BitMatrix, terms: Int32Array) -> BitMatrix:
    bits: BitMatrix = reduce(and_, (condition_bits[conditions] for conditions in terms.T))
    return bits


def _list_neighbours(table: TermExtents, is_general: bool) -> IndexArray:
    """Link each condition to those with one more value, or if there is none to the trivial one.

    Unless `is_general`, the links are reversed. A missing link only leaves more local optima.
    """
    top = table.problem.schema.top
    indices = {condition: index for index, condition in enumerate(table.conditions)}
    links: list[list[int]] = [[] for _ in indices]
    for (attribute_index, mask), index in indices.items():
        check_deadline()
        full_mask = top[attribute_index]
        supersets = ((attribute_index, mask | 1 << bit) for bit in iter_set_bits(full_mask ^ mask))
        parents = [indices[superset] for superset in supersets if superset in indices]
        for parent in parents or [indices[attribute_index, full_mask]] * (mask != full_mask):
            source, target = (index, parent) if is_general else (parent, index)
            links[source].append(target)
    neighbours = np.full((len(links), max(1, *map(len, links))), -1)
    for row, targets in zip(neighbours, links, strict=True):
        row[: len(targets)] = targets
    return neighbours

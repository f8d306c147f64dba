"""The candidate terms of a problem, grouped by extent: the set of rows that a term accepts.

Equal rows are merged, and their unavoidable errors are taken off the error bound; the remainder is
the *slack*. A term of a hypothesis within the bound accepts at most that weight of negative rows,
and no forbidden cube. The terms are numbered class by class, and are never listed as a whole.

>>> import satvs
>>> table = TermExtents(satvs.learn(example="enjoysport", terms=2).problem, max_errors=0)
>>> len(table.extents), int(table.offsets[-1])
(7, 908)
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from satvs import limits
from satvs.bitset import BitMatrix, BoolArray, IndexArray, Int64Array, iter_chunks, unpack_bits
from satvs.budget import BudgetExhausted, WorkBudget
from satvs.deadline import check_deadline
from satvs.messages import log_work
from satvs.model.attributes import Attribute
from satvs.model.coverage import Coverage, pack_bitsets
from satvs.model.problem import Problem
from satvs.model.schema import ConditionTuple, Term
from satvs.solvers.extents.clustering import compute_cluster_order
from satvs.solvers.extents.diagram import DiagramBounds, Layers, build_diagram
from satvs.solvers.extents.rows import RowLayout, WordWeights, weigh_extents
from satvs.solvers.extents.union_search import UnionSearch
from satvs.tuning import TUNING

# All terms are unranked, once, if they are at most this many times those of one request.
_MAX_CACHE_RATIO = 8
# The budget for proving that one term does not suffice.
_SINGLE_TERM_TICKS = 40_000


class TermExtents:
    """The terms that can occur in a hypothesis with at most `max_errors` errors.

    A *term row* is a term as one bit per attribute value, at the offsets of `schema.offsets`.
    The constructor raises `LimitError` if the terms or their extents are too many.
    """

    def __init__(self, problem: Problem, max_errors: int, budget: WorkBudget | None = None) -> None:
        self.problem = problem
        limits.EXTENT_TERMS.check(count_candidate_terms(problem))
        coverage = Coverage(problem)
        self.max_conditions = coverage.max_conditions
        counts = coverage.positive_counts, coverage.negative_counts
        self.unavoidable_errors = int(np.minimum(*counts).sum())
        self.slack = min(max_errors, len(problem.dataset)) - self.unavoidable_errors
        """Negative if no hypothesis is within `max_errors`."""
        layout = _make_row_layout(coverage, max(0, self.slack))
        self.weights = layout.weights
        total = self.weights.positive_total
        # With several terms, others may accept the positive rows that one term rejects.
        max_uncovered = self.slack if problem.terms == 1 else total
        max_sum = self.slack if problem.terms == 1 else self.slack + total
        bounds = DiagramBounds(self.max_conditions, max_uncovered, self.slack, max_sum)
        self.conditions, self.condition_extents = _list_conditions(
            coverage, layout, max_uncovered, is_exact_pair=problem.terms == 2 and not self.slack
        )
        """The value sets of each attribute in turn, each starting with the full mask."""
        self.attribute_indices: IndexArray = np.array([index for index, _ in self.conditions])
        top = problem.schema.top
        self.is_trivial: BoolArray = np.array([mask == top[i] for i, mask in self.conditions])
        self.layer_offsets: IndexArray = np.append(
            np.flatnonzero(self.is_trivial), len(self.conditions)
        )
        layers = Layers(self.condition_extents, self.layer_offsets, self._count_upper_bounds())
        if problem.terms == 2 and self._needs_two_terms(layers, bounds):
            bounds = bounds._replace(max_uncovered=total - 1)  # Each term has a positive row.
        diagram, extents = build_diagram(layers, self.weights, bounds, budget or WorkBudget())
        order = np.arange(len(extents))
        if problem.terms > 1:
            order = compute_cluster_order(extents, weigh_extents(extents, self.weights)[0])
        self.extents: BitMatrix = extents[order]
        self.diagram = replace(diagram, class_nodes=diagram.class_nodes[order])
        log_work(
            "term extents", classes=len(extents), nodes=diagram.node_count, edges=len(diagram.edges)
        )

    def _needs_two_terms(self, layers: Layers, bounds: DiagramBounds) -> bool:
        """Return whether a short search proves that no hypothesis of fewer terms is a member."""
        if self.weights.positive_total > self.slack:
            bounds = bounds._replace(max_uncovered=self.slack, max_errors=self.slack)
            with suppress(BudgetExhausted):
                budget = WorkBudget(_SINGLE_TERM_TICKS)
                return not len(build_diagram(layers, self.weights, bounds, budget)[1])
        return False

    def _count_upper_bounds(self) -> IndexArray:
        """Return `Layers.bound_counts`."""
        schema = self.problem.schema
        bound_counts = np.zeros(len(schema), np.intp)
        # A forbidden cube has several values, and short terms share few interval nodes.
        if self.problem.forbidden_cubes or self.max_conditions < len(schema):
            return bound_counts
        for layer, (first, stop) in enumerate(pairwise(self.layer_offsets)):
            attribute = schema[self.attribute_indices[first]]
            if _has_split_intervals(attribute) and stop - first == attribute.count_value_sets():
                bound_counts[layer] = len(attribute.values) - 1
        return bound_counts

    def make_search(self, size: int, slack: int) -> UnionSearch:
        """Return the search for the multisets of `size` classes with at most `slack` errors."""
        return UnionSearch(self.extents, self.weights, size, slack, self.problem.jobs)

    @cached_property
    def offsets(self) -> Int64Array:
        """The index of the first term of each class, followed by the number of terms."""
        return np.append(0, self.diagram.multiplicities.cumsum())

    def compute_offsets(self, is_allowed: BoolArray) -> Int64Array:
        """Return `offsets` for the terms with only allowed conditions, one column per query."""
        offsets = np.zeros((len(self.extents) + 1, is_allowed.shape[1]), np.int64)
        np.cumsum(self.diagram.count_paths(is_allowed), axis=0, out=offsets[1:])
        return offsets

    @cached_property
    def condition_rows(self) -> BitMatrix:
        """The term row of each condition."""
        schema = self.problem.schema
        all_values = (1 << schema.offsets[-1]) - 1
        rows = [
            all_values ^ (schema.top[index] ^ mask) << schema.offsets[index]
            for index, mask in self.conditions
        ]
        return pack_bitsets(rows, schema.offsets[-1])

    def unrank_terms(self, term_indices: Int64Array) -> BitMatrix:
        """Return the term row of each of `term_indices`, along a new last axis."""
        if self.offsets[-1] <= _MAX_CACHE_RATIO * term_indices.size:
            return self._term_rows.take(term_indices, axis=0)
        distinct_indices, inverse_indices = np.unique(term_indices, return_inverse=True)
        return self._unrank_distinct_terms(distinct_indices)[inverse_indices]

    @cached_property
    def _term_rows(self) -> BitMatrix:
        return self._unrank_distinct_terms(np.arange(self.offsets[-1]))

    def _unrank_distinct_terms(self, term_indices: Int64Array) -> BitMatrix:
        classes = self.offsets.searchsorted(term_indices, "right") - 1
        ranks = term_indices - self.offsets[classes]
        rows = self.condition_rows[:1].repeat(len(classes), axis=0)
        for indices, conditions in self.diagram.iter_path_conditions(classes, ranks):
            check_deadline()
            rows[indices] &= self.condition_rows[conditions]
        return rows

    def decode_term(self, term_row: BitMatrix) -> Term:
        schema, bits = self.problem.schema, int.from_bytes(term_row.tobytes(), "little")
        return tuple(bits >> schema.offsets[index] & mask for index, mask in enumerate(schema.top))


def count_candidate_terms(problem: Problem) -> int:
    """Count the terms within `max_attributes`. Stop early above `limits.EXTENT_TERMS`."""
    counts = [1]  # By number of conditions.
    for attribute in problem.schema:
        condition_count = attribute.count_value_sets() - 1
        products = (condition_count * count for count in counts)
        counts = [a + b for a, b in zip([*counts, 0], [0, *products], strict=True)]
        if problem.max_attributes is not None:
            del counts[problem.max_attributes + 1 :]
        if sum(counts) > limits.EXTENT_TERMS.maximum:
            break
    return sum(counts)


def _make_row_layout(coverage: Coverage, slack: int) -> RowLayout:
    """Weigh rows by their margins. All weights above `slack` are equivalent to `slack + 1`."""
    weights = coverage.margins.clip(max=slack + 1)
    weights[len(coverage.codes) :] = slack + 1
    weights[coverage.positive_row_count :] *= -1
    return RowLayout(weights)


def _list_conditions(
    coverage: Coverage, layout: RowLayout, max_uncovered: int, *, is_exact_pair: bool
) -> tuple[list[ConditionTuple], BitMatrix]:
    """Return the conditions that reject at most `max_uncovered` positive weight, and their extents.

    With `is_exact_pair`, one other term must accept all positive rows that a condition rejects.
    """
    schema, weights = coverage.schema, layout.weights
    attributes = schema if coverage.max_conditions else ()
    condition_count = sum(attribute.count_value_sets() for attribute in attributes)
    limits.EXTENT_CONDITIONS.check(condition_count)
    limits.EXTENT_WORDS.check(condition_count * (len(weights.shifts) + schema.offsets[-1] // 64))

    def iter_conditions() -> Iterator[ConditionTuple]:
        for index, attribute in enumerate(schema):
            yield index, attribute.full_mask
            masks = list(attribute.iter_value_sets()) if attributes else []
            if attribute.is_ordered:  # The order of `Layers.bound_counts`.
                size = len(attribute.values)
                masks.sort(key=lambda mask: (not mask >> size, not 2 * mask >> size))
            yield from ((index, mask) for mask in masks if mask != attribute.full_mask)

    conditions = list(iter_conditions())
    extents = np.empty((len(conditions), len(weights.shifts)), np.uint64)
    for chunk in iter_chunks(len(conditions), coverage.size):
        row_sets = [coverage.cover_condition(*condition) for condition in conditions[chunk]]
        is_covered = unpack_bits(pack_bitsets(row_sets, coverage.size), coverage.size)
        extents[chunk] = layout.pack_extents(is_covered)
    positives, negatives = weigh_extents(extents, weights)
    attribute_indices, best_gains = (
        np.array([index for index, _ in conditions]),
        np.zeros(len(schema)),
    )
    np.maximum.at(best_gains, attribute_indices, positives - negatives)
    # With the most predictive attributes first, the diagram has several times fewer edges.
    indices = (-best_gains[attribute_indices]).argsort(kind="stable")
    is_retained = weights.positive_total - positives <= max(0, max_uncovered)
    if is_exact_pair and len(extents) * extents.size <= TUNING.extent_closure_words:
        is_split = np.array(list(map(_has_split_intervals, schema)))  # These need every interval.
        is_retained &= is_split[attribute_indices] | _is_complement_coverable(extents, weights)
    indices = indices[is_retained[indices]]
    return [conditions[index] for index in indices], extents[indices]


def _has_split_intervals(attribute: Attribute) -> bool:
    """Return whether the diagram may select the two bounds of an interval separately."""
    return attribute.is_ordered and len(attribute.values) >= TUNING.extent_min_split_values


def _is_complement_coverable(extents: BitMatrix, weights: WordWeights) -> BoolArray:
    """Return, per condition, whether a term without negative rows covers the positives outside it.

    The least such term is their closure: the conjunction of the conditions that contain them all.
    """
    positives, negatives = np.hsplit(extents, [weights.positive_words])
    rejected = positives[0] & ~positives  # The first condition is trivial.
    is_coverable: BoolArray = ~rejected.any(axis=1)
    for chunk in iter_chunks(len(extents), extents.size):
        is_outside = (rejected[chunk, None] & ~positives).any(axis=2, keepdims=True)
        closures = np.bitwise_and.reduce(np.where(is_outside, negatives[0], negatives), axis=1)
        is_coverable[chunk] |= ~closures.any(axis=1)
    return is_coverable

"""The fewest errors on a table with few attributes, by a search over ranges of conditions.

The search does not list the terms, so it serves numeric attributes with many thresholds. It runs
once for each set of attributes that a hypothesis may test. Rows that agree on those are merged,
so opposite labels cancel, and the bounds of `solvers/extents/range_search.py` are tighter.

>>> import satvs
>>> problem = satvs.learn(example="playtennis", terms=3, max_attributes=2).problem
>>> list(ConditionRangeSearch(Coverage(problem)).iter_improvements(max_errors=14))[-1].errors
0
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import combinations, combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from satvs.bitset import BoolArray, FloatArray, IndexArray, mask_to_bools
from satvs.deadline import check_deadline, get_remaining_seconds, limit_time
from satvs.messages import log_work
from satvs.model.coverage import Coverage
from satvs.model.dataset import CodeArray, merge_duplicate_rows
from satvs.model.schema import Term
from satvs.parallel import map_in_order
from satvs.rule_learning.extent_search import ErrorIncumbent
from satvs.solvers.extents.range_search import make_range_trees, maximise_gain
from satvs.solvers.extents.rows import RowLayout
from satvs.tuning import TUNING

type _Assignment = tuple[tuple[int, ...], ...]
"""The attribute indices that each term may test."""
type _Result = tuple[int, tuple[Term, ...]] | None
"""A gain and its terms. The gain is the positive rows that they accept, less the negative ones."""


class _FactorTree(NamedTuple):
    """The ranges of one factor of an attribute, in pre-order."""

    attribute_index: int
    masks: list[int]
    """The first mask of each range."""
    outer: BoolArray
    """For each range and value code, whether any mask of the range contains the code."""
    inner: BoolArray
    """Likewise, whether all do."""
    sizes: IndexArray
    """The number of ranges in each subtree."""


class ConditionRangeSearch:
    """The hypothesis of `coverage.problem` with the fewest errors. Requires `is_applicable`."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage

    @property
    def is_applicable(self) -> bool:
        """Whether the problem has no forbidden cubes, and is within the bounds in `TUNING`."""
        coverage, term_count = self._coverage, self._coverage.problem.terms
        schema, max_conditions = coverage.schema, coverage.max_conditions
        if coverage.cube_rows or not 0 < term_count * max_conditions <= TUNING.range_max_conditions:
            return False
        choice_count = math.comb(len(schema), max_conditions)
        return (
            math.comb(choice_count + term_count - 1, term_count) <= TUNING.range_max_assignments
            and sum(a.size * max(a.size, coverage.size) for a in schema) <= TUNING.range_max_cells
        )

    def iter_improvements(self, max_errors: int) -> Iterator[ErrorIncumbent]:
        """Yield hypotheses with decreasing errors, from at most `max_errors` to the minimum."""
        problem, task_count = self._coverage.problem, 0
        positive_count = int(problem.dataset.labels.sum())
        if positive_count <= max_errors:
            yield ErrorIncumbent(positive_count, ())
        min_gain = 1

        def iter_calls(size: int, max_subset_gain: int) -> Iterator[partial[_Result]]:
            for assignments in self._group_assignments(size):
                task = self._make_task(assignments)
                yield partial(task.run, min_gain, max_subset_gain, get_remaining_seconds())

        # The exact optimum of each size bounds the search of the next.
        for size in range(1, problem.terms + 1):
            calls = iter_calls(size, min_gain - 1)
            if size == problem.terms:
                min_gain = max(min_gain, positive_count - max_errors)
            for result in map_in_order(calls, problem.jobs):
                task_count += 1
                if result is not None and (gain := result[0]) >= min_gain:
                    min_gain = gain + 1
                    if positive_count - gain <= max_errors:
                        yield ErrorIncumbent(positive_count - gain, result[1])
        log_work("condition range search", attribute_sets=task_count)

    def _group_assignments(self, size: int) -> list[list[_Assignment]]:
        """Group the assignments of `size` terms by their set of attributes, smallest sets first."""
        coverage = self._coverage
        choices = combinations(range(len(coverage.schema)), coverage.max_conditions)
        groups = defaultdict[frozenset[int], list[_Assignment]](list)
        for assignment in combinations_with_replacement(choices, size):
            groups[frozenset[int]().union(*assignment)].append(assignment)
        return [groups[indices] for indices in sorted(groups, key=len)]

    def _make_task(self, assignments: list[_Assignment]) -> _Task:
        coverage, indices = self._coverage, set[int]().union(*assignments[0])
        return _Task(
            [tree for tree in self._trees if tree.attribute_index in indices],
            assignments,
            coverage.codes,
            coverage.positive_counts - coverage.negative_counts,
            coverage.schema.top,
        )

    @cached_property
    def _trees(self) -> list[_FactorTree]:
        coverage, trees = self._coverage, []
        for index, attribute in enumerate(coverage.schema):
            code_weights = np.bincount(coverage.codes[:, index], coverage.margins, attribute.size)
            trees += [_build_tree(index, masks, code_weights) for masks in attribute.list_factors()]
        return trees


class _Task(NamedTuple):
    """The search over one set of attributes. It is pickled for remote workers."""

    trees: list[_FactorTree]
    assignments: list[_Assignment]
    codes: CodeArray
    signed_weights: IndexArray
    top: Term

    def run(self, min_gain: int, max_subset_gain: int, seconds: float) -> _Result:
        """Return the highest gain and its terms, or None if that gain is below `min_gain`."""
        columns = sorted({tree.attribute_index for tree in self.trees})
        signs, margins = self.signed_weights > 0, abs(self.signed_weights)
        merged = merge_duplicate_rows(self.codes[:, columns], signs, margins)
        layout = RowLayout(merged.positive_counts - merged.negative_counts)
        codes = self.codes[merged.first_rows]
        # Range 0 accepts every row, and pads the terms that have fewer factors.
        outer, inner = [[layout.pack_extents(np.ones((1, len(codes)), np.bool_))] for _ in range(2)]
        sizes, conditions = [np.ones(1, np.intp)], [(0, self.top[0])]
        attribute_roots = defaultdict[int, list[int]](list)
        for tree in self.trees:
            attribute_roots[tree.attribute_index].append(len(conditions))
            outer.append(layout.pack_extents(tree.outer[:, codes[:, tree.attribute_index]]))
            inner.append(layout.pack_extents(tree.inner[:, codes[:, tree.attribute_index]]))
            sizes.append(tree.sizes)
            conditions += [(tree.attribute_index, mask) for mask in tree.masks]
        ends = np.arange(len(conditions)) + np.concatenate(sizes)
        trees = make_range_trees(np.concatenate(outer), np.concatenate(inner), ends, layout.weights)
        roots = self._make_roots(attribute_roots)
        with limit_time(seconds):
            result = maximise_gain(trees, layout.weights, roots, min_gain, max_subset_gain)
        if result is None:
            return None
        terms = [list(self.top) for _ in result[1]]
        for term, leaves in zip(terms, result[1], strict=True):
            for index, mask in (conditions[leaf] for leaf in leaves):
                term[index] &= mask
        return result[0], tuple(map(tuple, terms))

    def _make_roots(self, attribute_roots: dict[int, list[int]]) -> IndexArray:
        """Return the root of each factor of each term of each assignment, padded with 0."""
        term_roots = [
            [root for index in indices for root in attribute_roots[index]]
            for assignment in self.assignments
            for indices in assignment
        ]
        width = max(map(len, term_roots))
        padded_roots = np.array([roots + [0] * (width - len(roots)) for roots in term_roots])
        return padded_roots.reshape(len(self.assignments), -1, width)


def _build_tree(attribute_index: int, masks: list[int], code_weights: FloatArray) -> _FactorTree:
    """Halve `masks` recursively, at the median weight of the codes on which neighbours differ."""
    is_member = np.array([mask_to_bools(mask, len(code_weights)) for mask in masks])
    # With 1 added, no distance is 0, and so the depth is logarithmic in the total weight.
    distances = [1 + code_weights[a != b].sum() for a, b in pairwise(is_member)]
    positions = np.cumsum([0, *distances])
    ranges, pending_ranges = [], [(0, len(masks))]
    while pending_ranges:
        check_deadline()
        start, stop = pending_ranges.pop()
        ranges.append((start, stop))
        if stop - start > 1:
            middle = int(positions.searchsorted((positions[start] + positions[stop - 1]) / 2))
            pending_ranges += [(middle, stop), (start, middle)]
    return _FactorTree(
        attribute_index,
        [masks[start] for start, _ in ranges],
        np.array([is_member[start:stop].any(axis=0) for start, stop in ranges]),
        np.array([is_member[start:stop].all(axis=0) for start, stop in ranges]),
        np.array([2 * (stop - start) - 1 for start, stop in ranges]),
    )

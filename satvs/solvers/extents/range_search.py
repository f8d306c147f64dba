"""Branch and bound over ranges of conditions, for terms that are too many to list.

A term is a conjunction of *factors*, such as a lower and an upper threshold of each attribute. A
factor selects one row set from a list, and a binary tree divides that list into ranges. A node of
the search has one range per factor of each term, and so stands for very many hypotheses.

The *optimistic extent* of a range has the positive rows of any of its row sets, and the negative
rows of all; the *pessimistic extent* is the reverse. Intersection and union are monotone, so the
same formula over the optimistic extents bounds the *gain*: the positive less the negative weight
that a hypothesis accepts. The search halves the range whose undecided rows weigh the most.

>>> from satvs.solvers.extents.rows import RowLayout
>>> layout = RowLayout(np.array([1, -1, 1]))
>>> outer = layout.pack_extents(np.array([[1, 1, 1], [1, 0, 0], [1, 1, 1]], bool))
>>> inner = layout.pack_extents(np.array([[1, 0, 0], [1, 0, 0], [1, 1, 1]], bool))
>>> trees = make_range_trees(outer, inner, np.array([3, 2, 3]), layout.weights)
>>> maximise_gain(trees, layout.weights, np.array([[[0]]]), min_gain=1, max_subset_gain=0)
(1, array([[1]]))
"""

from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, IndexArray, Int64Array
from satvs.solvers.extents.rows import WordWeights, weigh_union
from satvs.solvers.jit import ONES, ZERO, TieredKernel, popcount

# The entries of the kernel's state. The depth is -1 between two roots.
_NEXT_ROOT, _DEPTH, _MIN_GAIN = range(3)
# The columns of a stack row: the factor that was halved, and its range before that.
_TERM, _FACTOR, _RANGE = range(3)
# The rows of a pair of extents.
_OPTIMISTIC, _PESSIMISTIC = range(2)


class RangeTrees(NamedTuple):
    """Binary trees of ranges, in pre-order."""

    extents: BitMatrix
    """The optimistic and the pessimistic extent, with the shape (ranges, 2, words)."""
    ends: IndexArray
    """The next range that is not a descendant."""


class _Workspace(NamedTuple):
    ranges: IndexArray
    """The current node: a range for each term and factor."""
    best_ranges: IndexArray
    term_extents: BitMatrix
    """The pair of extents of each term."""
    other_extents: BitMatrix
    """For each term, the pair of extents of the union of the other terms."""
    stack: IndexArray
    state: Int64Array


def make_range_trees(
    outer: BitMatrix, inner: BitMatrix, ends: IndexArray, weights: WordWeights
) -> RangeTrees:
    """`outer` has the union of the row sets of each range, and `inner` their intersection."""
    extents = np.stack([outer, inner], axis=1)
    negative_words = extents[:, :, weights.positive_words :]
    negative_words[:] = negative_words[:, ::-1]
    return RangeTrees(extents, ends)


def maximise_gain(
    trees: RangeTrees, weights: WordWeights, roots: IndexArray, min_gain: int, max_subset_gain: int
) -> tuple[int, IndexArray] | None:
    """Return the highest gain and its leaf for each term and factor, or None below `min_gain`.

    `roots` has the shape (searches, terms, factors), and terms with equal roots are adjacent. No
    hypothesis with one term less has a gain above `max_subset_gain`, which is below `min_gain`.
    The leaves do not depend on `min_gain`.
    """
    _, term_count, factor_count = roots.shape
    max_depth = term_count * factor_count * int((trees.ends - np.arange(len(trees.ends))).max())
    workspace = _Workspace(
        np.empty((term_count, factor_count), np.intp),
        np.empty((term_count, factor_count), np.intp),
        np.empty((term_count, *trees.extents.shape[1:]), np.uint64),
        np.empty((term_count, *trees.extents.shape[1:]), np.uint64),
        np.empty((max_depth, 3), np.intp),
        np.array([0, -1, min_gain]),
    )
    state = workspace.state
    search_ranges = _search_ranges.select_tier(roots[0].size * trees.extents[0].size)
    while state[_NEXT_ROOT] < len(roots) or state[_DEPTH] >= 0:
        search_ranges(trees, weights, roots, max_subset_gain, workspace)
    gain = int(state[_MIN_GAIN]) - 1
    return (gain, workspace.best_ranges) if gain >= min_gain else None


@TieredKernel
def _search_ranges(
    steps: int,
    trees: RangeTrees,
    weights: WordWeights,
    roots: IndexArray,
    max_subset_gain: int,
    workspace: _Workspace,
) -> None:
    """Continue the depth-first search."""
    ranges, best_ranges, term_extents, other_extents, stack, state = workspace
    term_count, factor_count = ranges.shape
    root, depth, min_gain = state[_NEXT_ROOT] - 1, state[_DEPTH], state[_MIN_GAIN]
    while steps > 0 and (depth >= 0 or root + 1 < len(roots)):
        steps -= 2 * ranges.size * len(weights.shifts)
        if depth < 0:
            root, depth = root + 1, 0
            for term in range(term_count):
                for factor in range(factor_count):
                    ranges[term, factor] = roots[root, term, factor]
                _intersect_factors(trees.extents, ranges[term], term_extents[term])
        is_viable = _is_ordered(trees.ends, roots[root], ranges)
        gain = _bound_gain(weights, term_extents, other_extents) if is_viable else 0
        is_viable = is_viable and gain >= min_gain
        for term in range(term_count):
            # Each term must add what the best hypothesis without it lacks.
            is_viable = is_viable and min_gain - max_subset_gain <= _weigh_difference(
                weights, term_extents[term, _OPTIMISTIC], other_extents[term, _PESSIMISTIC]
            )
        term, factor = _select_factor(trees, weights, workspace) if is_viable else (-1, -1)
        if term >= 0:
            stack[depth, _TERM], stack[depth, _FACTOR] = term, factor
            stack[depth, _RANGE] = ranges[term, factor]
            depth += 1
            ranges[term, factor] += 1
            _intersect_factors(trees.extents, ranges[term], term_extents[term])
            continue
        if is_viable:
            min_gain = gain + 1
            for term in range(term_count):
                for factor in range(factor_count):
                    best_ranges[term, factor] = ranges[term, factor]
        depth = _backtrack(trees, workspace, depth)
    state[_NEXT_ROOT], state[_DEPTH], state[_MIN_GAIN] = root + 1, depth, min_gain


def _backtrack(trees: RangeTrees, workspace: _Workspace, depth: int) -> int:
    """Move to the deepest right half that is unvisited. Return its depth, or -1 if none is."""
    ranges, stack = workspace.ranges, workspace.stack
    while depth:
        row = stack[depth - 1]
        term, factor, parent = row[_TERM], row[_FACTOR], row[_RANGE]
        is_left_half = ranges[term, factor] == parent + 1
        ranges[term, factor] = trees.ends[parent + 1] if is_left_half else parent
        _intersect_factors(trees.extents, ranges[term], workspace.term_extents[term])
        if is_left_half:
            return depth
        depth -= 1
    return -1


def _is_ordered(ends: IndexArray, roots: IndexArray, ranges: IndexArray) -> bool:
    """Break symmetry: return whether terms with equal roots can ascend in their first factor."""
    for term in range(1, len(ranges)):
        is_descending = ranges[term - 1, 0] >= ends[ranges[term, 0]]
        for factor in range(ranges.shape[1]):
            is_descending &= roots[term - 1, factor] == roots[term, factor]
        if is_descending:
            return False
    return True


def _intersect_factors(extents: BitMatrix, ranges: IndexArray, target: BitMatrix) -> None:
    for side in range(2):
        words = target[side]
        for word in range(np.uint64(len(words))):
            words[word] = ONES
        for range_index in ranges:
            source = extents[range_index, side]
            for word in range(np.uint64(len(words))):
                words[word] &= source[word]


def _bound_gain(weights: WordWeights, term_extents: BitMatrix, other_extents: BitMatrix) -> int:
    """Write `other_extents`, and return the gain of the union of the optimistic extents."""
    for term in range(len(term_extents)):
        for side in range(2):
            words = other_extents[term, side]
            for word in range(np.uint64(len(words))):
                words[word] = ZERO
            for other_term in range(len(term_extents)):
                source = term_extents[other_term, side]
                for word in range(np.uint64(len(words) * (other_term != term))):
                    words[word] |= source[word]
    first, second = term_extents[0, _OPTIMISTIC], other_extents[0, _OPTIMISTIC]
    positives = weigh_union(first, second, weights.shifts, 0, weights.positive_words)
    negatives = weigh_union(first, second, weights.shifts, weights.positive_words, len(first))
    return positives - negatives


def _weigh_difference(weights: WordWeights, extent: BitMatrix, excluded: BitMatrix) -> int:
    """Return the gain of the rows of `extent` that are not in `excluded`."""
    gain = 0
    for word in range(np.uint64(len(extent))):
        weight = popcount(extent[word] & ~excluded[word]) << weights.shifts[word]
        gain += weight if word < weights.positive_words else -weight
    return gain


def _select_factor(
    trees: RangeTrees, weights: WordWeights, workspace: _Workspace
) -> tuple[int, int]:
    """Return the term and the factor to halve, or (-1, -1) if all ranges are leaves."""
    best_term = best_factor = max_weight = -1
    for term in range(len(workspace.ranges)):
        term_pair = workspace.term_extents[term]
        other_union = workspace.other_extents[term, _OPTIMISTIC]
        for factor in range(workspace.ranges.shape[1]):
            range_index, weight = workspace.ranges[term, factor], 0
            if trees.ends[range_index] == range_index + 1:
                continue
            pair = trees.extents[range_index]
            for word in range(np.uint64(len(other_union))):
                bits = (pair[0, word] ^ pair[1, word]) & (term_pair[0, word] | term_pair[1, word])
                weight += popcount(bits & ~other_union[word]) << weights.shifts[word]
            if weight > max_weight:
                best_term, best_factor, max_weight = term, factor, weight
    return best_term, best_factor

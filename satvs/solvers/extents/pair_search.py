"""The last two levels of the union search: all pairs of classes that complete a union.

For each branch, the kernel computes what each candidate adds to the union, discards those that no
partner can complete, and builds a binary tree over the others. A dual-tree traversal then visits
pairs of nodes. It prunes a pair by two bounds:

- Scalar: the new positive rows add up at best, and the new negative rows coincide at best.
- Bitwise: the *optimistic extent* of a node has the positive rows of any of its classes, and the
  negative rows of all of them.

The *pessimistic extent* is the reverse. If it is within the error bound, all pairs under the two
nodes are accepted as one block.

Reference: A. Gray and A. Moore, "'N-Body' Problems in Statistical Learning", NIPS 2000.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, BoolArray, IndexArray, Int32Array, Int64Array
from satvs.budget import WorkBudget
from satvs.solvers.extents.clustering import Clusters
from satvs.solvers.extents.rows import WordWeights, weigh_union
from satvs.solvers.jit import TieredKernel, popcount
from satvs.tuning import TUNING

# The columns of a tree node. Its weights are those of the union with one of its classes, and
# the gain is the positive less the negative weight.
_START, _STOP, _LEAF_COUNT, _LEFT, _RIGHT, _MAX_POSITIVES, _MIN_NEGATIVES, _MAX_GAIN = range(8)
# The entries of the kernel's state.
_NEXT_BRANCH, _STACK_SIZE, _BLOCK_COUNT, _MAX_ERRORS, _PREFIX_POSITIVES = range(5)
# The columns of `Branching.values`.
RANK, SCORE, POSITIVES = range(3)
STEPS_PER_TICK = 1000
_BUCKET_COUNT = 64
# A class index has at most 31 bits, and the traversal keeps two pairs per level of each node.
_STACK_ROWS = 4 * 32
_MINUS_INFINITY = -(1 << 60)


class Branching(NamedTuple):
    """A node of the union search. Branch i adds the class `branches[i]` to `union`.

    Its remaining classes are candidates with a rank of at least i and a score of at least
    `min_scores[i]`. The class -1 adds nothing.
    """

    union: BitMatrix
    candidates: IndexArray
    """Class indices in ascending order."""
    values: Int64Array
    """The `RANK`, the `SCORE` and the added `POSITIVES` of each candidate."""
    branches: IndexArray
    min_scores: Int64Array
    size: int
    """The number of classes to add."""
    max_errors: int
    """The bound for which `min_scores` holds. A lower one raises them."""
    clusters: Clusters
    """The hierarchy over the candidates. It is empty unless `size` is 2 or 3."""

    def find_eligible(self, branch: int, max_errors: int) -> BoolArray:
        """Return which candidates `branch` may use under `max_errors`."""
        min_score = self.min_scores[branch] + self.size * (self.max_errors - max_errors)
        is_eligible: BoolArray = self.values[:, SCORE] >= min_score
        return is_eligible & (self.values[:, RANK] >= branch)


class _ScanBound(NamedTuple):
    """Necessary conditions on the weights of the union with one class of a pair."""

    max_negatives: int
    min_positives: int
    positive_factor: int
    min_difference: int
    """The minimum of `positive_factor` times the positive weight, less the negative weight."""


class _Workspace(NamedTuple):
    union: BitMatrix
    """The union with the current branch's class."""
    nodes: Int64Array
    optimistic: BitMatrix
    pessimistic: BitMatrix
    """Without rows if pairs are not accepted in bulk."""
    buckets: Int64Array
    tile_weights: Int64Array
    """The positive and the negative weight of `union` with each class of a tile."""
    stack: Int64Array
    blocks: Int32Array
    state: Int64Array


class PairSearch:
    """Runs the kernel, and owns its arrays. If `is_minimising`, each block lowers `max_errors`."""

    def __init__(
        self,
        extents: BitMatrix,
        weights: WordWeights,
        max_errors: int,
        is_minimising: bool,
        budget: WorkBudget,
    ) -> None:
        self._extents = extents
        self._weights = weights
        self.is_minimising = is_minimising
        self.max_errors = max_errors
        self.budget = budget

    def iter_blocks(self, branching: Branching, start: int, stop: int) -> Iterator[Int32Array]:
        """Yield the blocks of the branches `start..stop - 1`, with the shape (blocks, 3, 2)."""
        word_count, max_nodes = self._extents.shape[1], 2 * len(branching.candidates)
        # A range of classes must not contain an earlier class of its union; see `blocks.py`.
        accepts_in_bulk = branching.branches[start] < 0 and not self.is_minimising
        workspace = _Workspace(
            np.empty(word_count, np.uint64),
            np.empty((max_nodes, 8), np.int64),
            np.empty((max_nodes, word_count), np.uint64),
            np.empty((max_nodes * accepts_in_bulk, word_count), np.uint64),
            np.empty((_BUCKET_COUNT, 2), np.int64),
            np.empty((2, branching.clusters.tiles.shape[2]), np.int64),
            np.empty((_STACK_ROWS, 2), np.int64),
            np.empty((1 if self.is_minimising else TUNING.extent_batch_rows, 3, 2), np.int32),
            np.array([start, 0, 0, self.max_errors, 0]),
        )
        state = workspace.state
        search_pairs = _search_pairs.select_tier(4 * max_nodes * (word_count + 4))
        while state[_NEXT_BRANCH] < stop or state[_STACK_SIZE]:
            steps = search_pairs(
                self._extents, self._weights, branching, stop, self.is_minimising, workspace
            )
            block_count, self.max_errors = int(state[_BLOCK_COUNT]), int(state[_MAX_ERRORS])
            self.budget.charge_ticks(steps / STEPS_PER_TICK)
            if block_count:
                yield workspace.blocks[:block_count].copy()


@TieredKernel
def _search_pairs(
    steps: int,
    extents: BitMatrix,
    weights: WordWeights,
    branching: Branching,
    stop: int,
    is_minimising: bool,
    workspace: _Workspace,
) -> int:
    """Continue the search until `workspace.blocks` is full. Return the steps used."""
    _, nodes, optimistic, pessimistic, _, _, stack, blocks, state = workspace
    shifts, positive_words, positive_total = weights
    word_count = extents.shape[1]
    branch, stack_size, max_errors = state[_NEXT_BRANCH] - 1, state[_STACK_SIZE], state[_MAX_ERRORS]
    block_count, initial_steps = 0, steps
    while steps > 0 and block_count < len(blocks) and (stack_size or branch + 1 < stop):
        if not stack_size:
            branch += 1
            leaf_count, scan_steps = _select_leaves(
                extents, weights, branching, branch, max_errors, workspace
            )
            steps -= scan_steps + 2 * leaf_count * word_count
            if leaf_count:
                stack[0, 0] = stack[0, 1] = _build_tree(extents, weights, leaf_count, workspace)
                stack_size = 1
            continue
        stack_size -= 1
        steps -= word_count + 8
        a, b = stack[stack_size, 0], stack[stack_size, 1]
        first, second = nodes[a], nodes[b]
        min_gain, prefix_positives = positive_total - max_errors, state[_PREFIX_POSITIVES]
        max_gain = min(
            first[_MAX_GAIN] + second[_MAX_POSITIVES], first[_MAX_POSITIVES] + second[_MAX_GAIN]
        )
        if max_gain - prefix_positives < min_gain:
            continue
        negatives = max(
            weigh_union(optimistic[a], optimistic[b], shifts, positive_words, word_count),
            max(first[_MIN_NEGATIVES], second[_MIN_NEGATIVES]),
        )
        max_positives = first[_MAX_POSITIVES] + second[_MAX_POSITIVES] - prefix_positives
        if max_positives - negatives < min_gain:
            continue
        gain = weigh_union(optimistic[a], optimistic[b], shifts, 0, positive_words) - negatives
        if gain < min_gain:
            continue
        is_accepted = first[_LEAF_COUNT] == 1 and second[_LEAF_COUNT] == 1
        if (
            not is_accepted
            and len(pessimistic)
            and _is_contiguous(first)
            and _is_contiguous(second)
        ):
            is_accepted = min_gain <= (
                weigh_union(pessimistic[a], pessimistic[b], shifts, 0, positive_words)
                - weigh_union(pessimistic[a], pessimistic[b], shifts, positive_words, word_count)
            )
        if is_accepted:
            block = blocks[block_count]
            block[0, 0], block[0, 1] = branching.branches[branch], branching.branches[branch] + 1
            block[1, 0], block[1, 1] = first[_START], first[_STOP]
            block[2, 0], block[2, 1] = second[_START], second[_STOP]
            block_count += 1
            if is_minimising:
                max_errors = positive_total - gain - 1
        elif a == b:
            stack_size = _push_pair(stack, stack_size, first[_RIGHT], first[_RIGHT])
            stack_size = _push_pair(stack, stack_size, first[_LEFT], first[_RIGHT])
            stack_size = _push_pair(stack, stack_size, first[_LEFT], first[_LEFT])
        else:
            if first[_LEAF_COUNT] < second[_LEAF_COUNT]:
                a, b = b, a
            stack_size = _push_pair(stack, stack_size, nodes[a, _RIGHT], b)
            stack_size = _push_pair(stack, stack_size, nodes[a, _LEFT], b)
    state[_NEXT_BRANCH], state[_STACK_SIZE], state[_MAX_ERRORS] = branch + 1, stack_size, max_errors
    state[_BLOCK_COUNT] = block_count
    return initial_steps - steps


def _is_contiguous(node: Int64Array) -> bool:
    """Return whether every class in the range of `node` is one of its leaves."""
    return bool(node[_STOP] - node[_START] == node[_LEAF_COUNT])


def _push_pair(stack: Int64Array, stack_size: int, first: int, second: int) -> int:
    stack[stack_size, 0], stack[stack_size, 1] = first, second
    return stack_size + 1


def _select_leaves(
    extents: BitMatrix,
    weights: WordWeights,
    branching: Branching,
    branch: int,
    max_errors: int,
    workspace: _Workspace,
) -> tuple[int, int]:
    """Write a leaf per candidate that may be in a pair. Return their number and the steps used.

    One class of a pair is a *leader*: it would meet the scalar bound if paired with itself. The
    first pass finds the leaders, which are few, and the second their possible partners.
    """
    union, nodes, _, _, buckets, tile_weights, _, _, state = workspace
    word_count, branch_class = extents.shape[1], branching.branches[branch]
    shifts, positive_words, positive_total = weights
    for word in range(word_count):
        union[word] = branching.union[word]
        if branch_class >= 0:
            union[word] |= extents[branch_class, word]
    state[_PREFIX_POSITIVES] = weigh_union(union, union, shifts, 0, positive_words)
    min_sum = positive_total - max_errors + state[_PREFIX_POSITIVES]
    min_score = branching.min_scores[branch] + branching.size * (branching.max_errors - max_errors)
    # Leaders are bucketed by negative weight. Column 0 has the most positives, column 1 the gain.
    bucket_shift = 0
    while max_errors >> bucket_shift >= _BUCKET_COUNT:
        bucket_shift += 1
    for bucket in range(_BUCKET_COUNT):
        buckets[bucket, 0] = buckets[bucket, 1] = _MINUS_INFINITY
    clusters, leaf_count, steps = branching.clusters, 0, _BUCKET_COUNT
    tile_size = clusters.tiles.shape[2]
    bound = _ScanBound(max_errors, (min_sum + 1) // 2, 2, min_sum)
    for pass_index in range(2):
        next_cluster = 0
        while next_cluster < len(clusters.links):
            cluster, next_cluster = next_cluster, clusters.links[next_cluster, 1]
            maxima, extent = clusters.maxima[cluster], clusters.extents[cluster]
            positives = state[_PREFIX_POSITIVES] + maxima[POSITIVES]
            steps += 4
            if positives < bound.min_positives or not _is_eligible(maxima, branch, min_score):
                continue
            steps += word_count + 8
            positives = min(positives, weigh_union(union, extent, shifts, 0, positive_words))
            negatives = weigh_union(union, extent, shifts, positive_words, word_count)
            if not _meets_bound(bound, positives, negatives):
                continue
            if next_cluster > cluster + 1:
                next_cluster = cluster + 1
                continue
            tile = clusters.links[cluster, 0]
            steps += tile_size * word_count // 2
            if not _weigh_tile(clusters.tiles[tile], union, weights, bound, tile_weights):
                continue
            for lane in range(min(tile_size, len(branching.candidates) - tile_size * tile)):
                index = tile_size * tile + lane
                positives, negatives = tile_weights[0, lane], tile_weights[1, lane]
                if not _meets_bound(bound, positives, negatives):
                    continue
                if not _is_eligible(branching.values[index], branch, min_score):
                    continue
                maxima = buckets[negatives >> bucket_shift]
                if not pass_index:
                    maxima[0] = max(maxima[0], positives)
                    maxima[1] = max(maxima[1], positives - negatives)
                    continue
                # A leader has either at most or at least as many negatives as its partner.
                partner = max(maxima[0] - negatives, maxima[1])
                if positives + partner >= min_sum:
                    leaf, candidate = nodes[leaf_count], branching.candidates[index]
                    leaf[_START], leaf[_STOP], leaf[_LEAF_COUNT] = candidate, candidate + 1, 1
                    leaf[_MAX_POSITIVES], leaf[_MIN_NEGATIVES] = positives, negatives
                    leaf[_MAX_GAIN] = positives - negatives
                    leaf_count += 1
        for bucket in range(1, _BUCKET_COUNT):
            buckets[bucket, 0] = max(buckets[bucket, 0], buckets[bucket - 1, 0])
            buckets[-bucket - 1, 1] = max(buckets[-bucket - 1, 1], buckets[-bucket, 1])
        if buckets[0, 1] == _MINUS_INFINITY:
            break
        bound = _ScanBound(max_errors, min_sum - buckets[0, 1], 1, min_sum - buckets[-1, 0])
    return leaf_count, steps


def _is_eligible(values: Int64Array, branch: int, min_score: int) -> bool:
    return bool(values[RANK] >= branch and values[SCORE] >= min_score)


def _meets_bound(bound: _ScanBound, positives: int, negatives: int) -> bool:
    return (
        (negatives <= bound.max_negatives)
        & (positives >= bound.min_positives)
        & (bound.positive_factor * positives - negatives >= bound.min_difference)
    )


def _weigh_tile(
    tile: BitMatrix, union: BitMatrix, weights: WordWeights, bound: _ScanBound, totals: Int64Array
) -> int:
    """Set `totals` to the weights of `union` with each class. Return how many meet `bound`."""
    lane_count, match_count = np.uint64(totals.shape[1]), 0
    for lane in range(lane_count):
        totals[0, lane] = totals[1, lane] = 0
    for word in range(np.uint64(len(union))):
        bits, shift = union[word], weights.shifts[word]
        class_totals = totals[int(word >= weights.positive_words)]
        for lane in range(lane_count):
            class_totals[lane] += popcount(tile[word, lane] | bits) << shift
    for lane in range(lane_count):
        match_count += _meets_bound(bound, totals[0, lane], totals[1, lane])
    return match_count


def _build_tree(
    extents: BitMatrix, weights: WordWeights, leaf_count: int, workspace: _Workspace
) -> int:
    """Build the Patricia trie of the leaves' class indices, and return its root."""
    union, nodes, optimistic, pessimistic, _, _, stack, _, _ = workspace
    positive_words, node_count, stack_size = weights.positive_words, leaf_count, 0
    for leaf in range(leaf_count + 1):
        next_class = nodes[leaf, _START] if leaf < leaf_count else 1 << 40
        while stack_size > 1:
            a, b = stack[stack_size - 2, 0], stack[stack_size - 1, 0]
            left, right, parent = nodes[a], nodes[b], nodes[node_count]
            if left[_START] ^ right[_START] > right[_START] ^ next_class:
                break
            parent[_START], parent[_STOP] = left[_START], right[_STOP]
            parent[_LEFT], parent[_RIGHT] = a, b
            parent[_LEAF_COUNT] = left[_LEAF_COUNT] + right[_LEAF_COUNT]
            parent[_MAX_POSITIVES] = max(left[_MAX_POSITIVES], right[_MAX_POSITIVES])
            parent[_MIN_NEGATIVES] = min(left[_MIN_NEGATIVES], right[_MIN_NEGATIVES])
            parent[_MAX_GAIN] = max(left[_MAX_GAIN], right[_MAX_GAIN])
            _unite_words(optimistic, a, b, node_count, 0, positive_words)
            _intersect_words(optimistic, a, b, node_count, positive_words, len(union))
            if len(pessimistic):
                _intersect_words(pessimistic, a, b, node_count, 0, positive_words)
                _unite_words(pessimistic, a, b, node_count, positive_words, len(union))
            stack_size -= 1
            stack[stack_size - 1, 0] = node_count
            node_count += 1
        if leaf < leaf_count:
            source, target = extents[next_class], optimistic[leaf]
            for word in range(len(union)):
                target[word] = union[word] | source[word]
            for word in range(len(union) if len(pessimistic) else 0):
                pessimistic[leaf, word] = target[word]
            stack[stack_size, 0] = leaf
            stack_size += 1
    return node_count - 1


def _unite_words(extents: BitMatrix, a: int, b: int, target: int, start: int, stop: int) -> None:
    for word in range(np.uint64(start), np.uint64(stop)):
        extents[target, word] = extents[a, word] | extents[b, word]


def _intersect_words(
    extents: BitMatrix, a: int, b: int, target: int, start: int, stop: int
) -> None:
    for word in range(np.uint64(start), np.uint64(stop)):
        extents[target, word] = extents[a, word] & extents[b, word]

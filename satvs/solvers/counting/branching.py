"""The branching heuristic of `component_search.py`, for a connected component.

With short or many edges, it applies Shannon expansion to a vertex. With few long edges, it applies
inclusion-exclusion: the sets that hit all edges are those that hit all but one, minus those among
them that miss that one. In both cases the *pivot* is a vertex set that is either hit or missed.
"""

import numpy as np

from satvs.bitset import BitMatrix, Int64Array
from satvs.solvers.counting.components import (
    ACTION,
    DROP_EDGE,
    FREE_OFFSET,
    HIT,
    JOIN_CASES,
    JOIN_DIFFERENCE,
    MISS,
    PIVOT,
    SIZE,
    START,
    VERTICES,
    ScratchBuffers,
    SearchStack,
)
from satvs.solvers.jit import ZERO, clear_lowest_bit, count_trailing_zeros, make_bit_mask, popcount

# Jeroslow-Wang-style weights: each edge adds about 0.8 ** length to its vertices' scores.
_EDGE_WEIGHTS = np.array([1 + (4**length << 20) // 5**length for length in range(64)])
# The masks 0x00000000FFFFFFFF, 0x0000FFFF0000FFFF, ..., 0x5555555555555555.
_HALF_MASKS = np.array([(1 << 64) // ((1 << (32 >> n)) + 1) for n in range(6)], np.uint64)


def push_branches(
    edges: BitMatrix,
    use_inclusion_exclusion: bool,
    centrality: Int64Array,
    stack: SearchStack,
    scratch: ScratchBuffers,
    task: int,
) -> int:
    """Select a pivot, make `task` a join, and push tasks for the two cases and for the pivot.

    Return the steps taken.
    """
    tasks, task_sets, edge_lists, _ = stack
    word_count, start, size = edges.shape[1], tasks[task, START], tasks[task, SIZE]
    # `pivot_offset` locates an edge that contains the pivot.
    steps, pivot_offset, min_length, max_length = 0, start, 64 * word_count, 0
    for offset in range(start, start + size):
        length = 0
        for word in range(word_count):
            length += popcount(edges[edge_lists[offset], word] & task_sets[task, VERTICES, word])
        weight = _EDGE_WEIGHTS[min(length, len(_EDGE_WEIGHTS) - 1)]
        scratch.edge_weights[offset - start] = weight
        min_length = min(min_length, length)
        if length > max_length:
            pivot_offset, max_length = offset, length
    is_edge_branch = use_inclusion_exclusion and 1 < size <= min(min_length, 64) ** 2
    for word in range(word_count):
        longest_edge = edges[edge_lists[pivot_offset], word]
        task_sets[task, PIVOT, word] = longest_edge & task_sets[task, VERTICES, word]
    if size == 1:
        _halve_pivot(task_sets, task)
    elif not is_edge_branch:
        vertex, steps = _select_vertex(edges, centrality, stack, scratch, task)
        # The pivot is `vertex` with its twins, the vertices that occur in exactly the same edges.
        for word in range(word_count):
            twins = task_sets[task, VERTICES, word]
            for offset in range(start, start + size):
                edge = edge_lists[offset]
                has_vertex = (edges[edge, vertex >> 6] & make_bit_mask(vertex)) != ZERO
                twins &= edges[edge, word] if has_vertex else ~edges[edge, word]
                pivot_offset = offset if has_vertex else pivot_offset
            task_sets[task, PIVOT, word] = twins

    tasks[task, ACTION] = JOIN_DIFFERENCE if is_edge_branch else JOIN_CASES
    for child in range(task + 1, task + 4):
        tasks[child, START], tasks[child, SIZE] = start, size
        tasks[child, FREE_OFFSET] = tasks[task, FREE_OFFSET]
    tasks[task + 1, ACTION], tasks[task + 2, ACTION] = MISS, DROP_EDGE if is_edge_branch else HIT
    tasks[task + 3, ACTION], tasks[task + 3, START], tasks[task + 3, SIZE] = HIT, pivot_offset, 1
    for word in range(word_count):
        vertices, pivot = task_sets[task, VERTICES, word], task_sets[task, PIVOT, word]
        task_sets[task + 1, VERTICES, word] = task_sets[task + 2, VERTICES, word] = vertices
        task_sets[task + 1, PIVOT, word] = task_sets[task + 2, PIVOT, word] = pivot
        task_sets[task + 3, VERTICES, word], task_sets[task + 3, PIVOT, word] = pivot, ZERO
    return steps


def _select_vertex(
    edges: BitMatrix, centrality: Int64Array, stack: SearchStack, scratch: ScratchBuffers, task: int
) -> tuple[int, int]:
    """Return the vertex that maximises `scores * centrality`, and the steps taken."""
    tasks, task_sets, edge_lists, _ = stack
    word_count, start, size = edges.shape[1], tasks[task, START], tasks[task, SIZE]
    scores, edge_weights = scratch.scores, scratch.edge_weights
    steps, best_vertex, max_score = 0, 0, 0
    for word in range(word_count):
        vertices = task_sets[task, VERTICES, word]
        for index in range(size if vertices else 0):
            edge_vertices = edges[edge_lists[start + index], word] & vertices
            weight = edge_weights[index]
            while edge_vertices:
                scores[64 * word + count_trailing_zeros(edge_vertices)] += weight
                edge_vertices = clear_lowest_bit(edge_vertices)
                steps += 1
        while vertices:
            vertex = 64 * word + count_trailing_zeros(vertices)
            vertices = clear_lowest_bit(vertices)
            if scores[vertex] * centrality[vertex] > max_score:
                best_vertex, max_score = vertex, scores[vertex] * centrality[vertex]
            scores[vertex] = 0
    return best_vertex, steps


def _halve_pivot(task_sets: BitMatrix, task: int) -> None:
    """Split the pivot at an aligned bit index, so that both halves are likely cache hits."""
    first_word = last_word = -1
    for word in range(task_sets.shape[2]):
        if task_sets[task, PIVOT, word]:
            first_word, last_word = word if first_word < 0 else first_word, word
    for word in range((first_word + last_word) // 2 + 1, last_word + 1):
        task_sets[task, PIVOT, word] = ZERO
    if first_word == last_word:
        pivot = task_sets[task, PIVOT, first_word]
        for mask in _HALF_MASKS:
            if pivot & mask and pivot & ~mask:
                task_sets[task, PIVOT, first_word] = pivot & mask
                break

"""The state of the component search, with its conditioning and decomposition steps.

A component is a list of edges and a vertex set, to which the edges are restricted.
`component_search.py` states the algorithm.
"""

from typing import NamedTuple

import numpy as np

from satvs.bitset import HASH_MULTIPLIER, BitMatrix, Int32Array, Int64Array
from satvs.solvers.jit import ZERO

# The columns of a task. Its edges are `edge_lists[START : START + SIZE]`, and `edge_lists` is
# unused from FREE_OFFSET.
ACTION, START, SIZE, FREE_OFFSET, TASK_HASH, TASK_COLUMNS = range(6)
# The vertex sets of a task.
VERTICES, PIVOT, TASK_SET_COUNT = range(3)

# HIT, MISS and DROP_EDGE condition the edges (the pivot is hit, it is missed, or the edge equal to
# it is removed), start a product, and push a SOLVE task for each component. A JOIN action combines
# the three products of a branch into a node.
HIT, MISS, DROP_EDGE, SOLVE, JOIN_CASES, JOIN_DIFFERENCE = range(6)

# Indices into `sizes`, which holds the used length of each growable array.
TASKS, PRODUCTS, NODES, KEYS, SIZE_COUNT = range(5)


class SearchStack(NamedTuple):
    """The explicit recursion stack."""

    tasks: Int32Array
    task_sets: BitMatrix
    edge_lists: Int32Array
    products: Int32Array
    """The node of each unfinished product. A solved component multiplies the top one."""


class ComponentCache(NamedTuple):
    """The circuit nodes, and a hash table from components to nodes."""

    nodes: Int32Array
    node_sets: BitMatrix
    """The vertex set of each node's component."""
    keys: Int32Array
    """The edge lists of the nodes' components."""
    slots: Int32Array
    """The latest node row of each hash bucket, or -1."""


class ScratchBuffers(NamedTuple):
    """Working memory for one task."""

    residual_edges: BitMatrix
    """The edges after conditioning."""
    signatures: BitMatrix
    """The OR of each residual edge's words, or 0 if it is subsumed or assigned to a component."""
    edge_indices: Int32Array
    """The original index of each residual edge."""
    worklist: Int32Array
    scores: Int64Array
    """The branching score of each vertex; 0 between tasks."""
    edge_weights: Int64Array
    """The amount that each edge of the task adds to the `scores` of its vertices."""


def condition_edges(
    edges: BitMatrix, stack: SearchStack, scratch: ScratchBuffers, task: int
) -> tuple[int, int]:
    """Apply the action of `task` to its edges, fill `scratch`, and mark the subsumed edges.

    Return the number of residual edges, and the number of those that lost a vertex.
    """
    tasks, task_sets, edge_lists, _ = stack
    residual_edges, signatures, edge_indices, worklist, _, _ = scratch
    word_count, action = edges.shape[1], tasks[task, ACTION]
    residual_count = shortened_count = 0
    for offset in range(tasks[task, START], tasks[task, START] + tasks[task, SIZE]):
        edge = edge_lists[offset]
        inside = outside = ZERO
        for word in range(word_count):
            vertices = edges[edge, word] & task_sets[task, VERTICES, word]
            in_pivot = vertices & task_sets[task, PIVOT, word]
            non_pivot = vertices ^ in_pivot
            inside |= in_pivot
            outside |= non_pivot
            residual_edges[residual_count, word] = vertices if action == DROP_EDGE else non_pivot
        signatures[residual_count] = outside | inside if action == DROP_EDGE else outside
        edge_indices[residual_count], worklist[shortened_count] = edge, residual_count
        is_retained = (outside != ZERO) & ((action != HIT) | (inside == ZERO))
        shortened_count += is_retained & (action == MISS) & (inside != ZERO)
        residual_count += is_retained
    # Backward subsumption: only a shortened edge can have become a subset of another.
    for index in range(shortened_count):
        subset = worklist[index]
        signature = signatures[subset]
        if signature:
            match_count = 0
            for superset in range(residual_count):
                match_count += (signature & ~signatures[superset]) == ZERO
            if match_count > 1:
                for superset in range(residual_count):
                    excess = signature & ~signatures[superset]
                    if not excess and superset != subset:
                        for word in range(word_count):
                            excess |= residual_edges[subset, word] & ~residual_edges[superset, word]
                        if not excess:
                            signatures[superset] = ZERO
    return residual_count, shortened_count


def split_components(
    stack: SearchStack, scratch: ScratchBuffers, sizes: Int64Array, residual_count: int
) -> int:
    """Push a SOLVE task for each connected component of the residual edges. Return the steps."""
    tasks, task_sets, edge_lists, _ = stack
    residual_edges, signatures, edge_indices, worklist, _, _ = scratch
    word_count = residual_edges.shape[1]
    steps, offset = 0, tasks[sizes[TASKS], FREE_OFFSET]
    end_offset = offset + residual_count
    unassigned_count = 0
    for edge in range(residual_count):
        worklist[unassigned_count] = edge
        unassigned_count += signatures[edge] != ZERO
    while unassigned_count:
        task = sizes[TASKS]
        sizes[TASKS] += 1
        for word in range(word_count):
            task_sets[task, VERTICES, word] = residual_edges[worklist[0], word]
        signatures[worklist[0]] = ZERO
        size, previous_size = 1, 0
        while previous_size < size < unassigned_count:
            previous_size = size
            steps += unassigned_count * word_count
            for index in range(1, unassigned_count):
                edge = worklist[index]
                if signatures[edge]:
                    overlap = ZERO
                    for word in range(word_count):
                        overlap |= residual_edges[edge, word] & task_sets[task, VERTICES, word]
                    if overlap:
                        signatures[edge] = ZERO
                        size += 1
                        for word in range(word_count):
                            task_sets[task, VERTICES, word] |= residual_edges[edge, word]
        tasks[task, ACTION], tasks[task, START] = SOLVE, offset
        tasks[task, SIZE], tasks[task, FREE_OFFSET] = size, end_offset
        digest, remaining_count = ZERO, 0
        for index in range(unassigned_count):
            edge = worklist[index]
            if signatures[edge]:
                worklist[remaining_count] = edge
                remaining_count += 1
            else:
                edge_lists[offset] = edge_indices[edge]
                offset += 1
                for word in range(word_count):
                    digest ^= digest >> np.uint64(29) ^ residual_edges[edge, word]
                    digest *= HASH_MULTIPLIER
        digest = (digest ^ digest >> np.uint64(29)) * HASH_MULTIPLIER
        tasks[task, TASK_HASH] = digest >> np.uint64(33)
        unassigned_count = remaining_count
    return steps

"""Branching priorities from a tree decomposition, by minimum-degree elimination.

Problem: find the separators of a sparse hypergraph. Branching on them first decomposes it early.

Reference: Korhonen and Järvisalo, "Integrating Tree Decompositions into Decision Heuristics of
Propositional Model Counters", 2021.

The centre of a star has a higher weight than its leaves:

>>> star = np.array([[1 << 8 | 1 << leaf] for leaf in range(8)], np.uint64)
>>> int(compute_centrality(star, vertex_count=9).argmax())
8
"""

import heapq

import numpy as np

from satvs.bitset import BitMatrix, Int64Array, iter_set_bits
from satvs.deadline import check_deadline
from satvs.tuning import TUNING


def compute_centrality(edges: BitMatrix, vertex_count: int) -> Int64Array:
    """Return a weight from 1 to 1024 per vertex, increasing with its elimination subtree's size."""
    subtree_sizes = _compute_subtree_sizes(edges, vertex_count) or [1] * vertex_count
    fractions = np.divide(subtree_sizes, vertex_count)
    weights: Int64Array = 1 + (1023 * np.sqrt(fractions)).astype(np.int64)
    return weights


def _compute_subtree_sizes(edges: BitMatrix, vertex_count: int) -> list[int] | None:
    """Return the subtree sizes of the elimination tree, or None if it is too wide to be useful."""
    max_width = min(TUNING.max_elimination_width, vertex_count // 3)
    if len(edges) > TUNING.max_elimination_density * vertex_count:
        return None
    if (np.bitwise_count(edges).sum(axis=1) > max_width).any():
        return None
    neighbours: list[set[int]] = [set() for _ in range(vertex_count)]
    for words in edges:
        check_deadline()
        edge = set(iter_set_bits(int.from_bytes(words.tobytes(), "little")))
        for vertex in edge:
            neighbours[vertex] |= edge - {vertex}

    elimination_index: dict[int, int] = {}
    queue = sorted((len(adjacent), vertex) for vertex, adjacent in enumerate(neighbours))
    while queue:
        check_deadline()
        degree, vertex = heapq.heappop(queue)
        if vertex in elimination_index or degree != len(neighbours[vertex]):
            continue
        if degree > max_width:
            return None
        elimination_index[vertex] = len(elimination_index)
        for neighbour in neighbours[vertex]:
            neighbours[neighbour] |= neighbours[vertex]
            neighbours[neighbour] -= {vertex, neighbour}
            heapq.heappush(queue, (len(neighbours[neighbour]), neighbour))

    sizes = [1] * vertex_count
    for vertex in elimination_index:
        if neighbours[vertex]:
            parent = min(neighbours[vertex], key=elimination_index.__getitem__)
            sizes[parent] += sizes[vertex]
    return sizes

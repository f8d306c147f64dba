"""Hypergraphs as bit matrices, with one row per edge and one bit per vertex.

Problem (subsumption): remove each edge that is a superset of another; the hitting sets are
unchanged. A one-word signature rejects most pairs before the full subset test.

Reference (signatures): Eén and Biere, "Effective Preprocessing in SAT Through Variable and Clause
Elimination", 2005.

>>> edges = np.array([[0b111], [0b011], [0b100]], np.uint64)
>>> find_minimal_edges(edges).tolist()
[2, 1]
>>> count_degrees(edges, vertex_count=3).tolist()
[2, 2, 2]
>>> is_hitting_set(np.array([[0b101], [0b011]], np.uint64), edges).tolist()
[True, False]
"""

import numpy as np

from satvs.bitset import (
    BitMatrix,
    BoolArray,
    IndexArray,
    Int32Array,
    iter_chunks,
    pack_bits,
    unpack_bits,
)
from satvs.solvers.jit import ZERO, TieredKernel

# Signatures are compared in branch-free blocks of this size, so that the loop is vectorised.
_SIGNATURE_BLOCK = 64


def find_minimal_edges(edges: BitMatrix, ranks: Int32Array | None = None) -> IndexArray:
    """Return the indices of the inclusion-minimal `edges` by ascending size, without duplicates.

    With `ranks` (one row per edge), an edge subsumes another only if none of its ranks is higher.
    """
    sizes = np.bitwise_count(edges).sum(axis=1, dtype=np.min_scalar_type(64 * edges.shape[1]))
    if ranks is None or not ranks.shape[1]:
        ranks = np.empty((len(edges), 0), np.int32)
        order = np.argsort(sizes, kind="stable")
    else:
        order = np.lexsort((ranks.sum(axis=1), sizes))
    edges, ranks = edges.take(order, axis=0), ranks.take(order, axis=0)
    signatures = np.bitwise_or.reduce(edges, axis=1)
    edge = minimal_count = 0
    while edge < len(order):
        edge, minimal_count = _remove_subsumed(edges, ranks, signatures, order, edge, minimal_count)
    return order[:minimal_count]


def count_degrees(edges: BitMatrix, vertex_count: int) -> IndexArray:
    """Return, for each vertex, the number of `edges` that contain it."""
    degrees = np.zeros(vertex_count, np.intp)
    for chunk in iter_chunks(len(edges), vertex_count):
        degrees += unpack_bits(edges[chunk], vertex_count).sum(axis=0)
    return degrees


def build_occurrence_bitsets(edges: BitMatrix, vertex_count: int) -> BitMatrix:
    """Transpose `edges`: return, for each vertex, the bitset of the edges that contain it."""
    word_count = -(-len(edges) // 64)
    occurrences = np.zeros((vertex_count, max(1, word_count)), np.uint64)
    for chunk in iter_chunks(word_count, 8 * vertex_count):
        incidence = unpack_bits(edges[64 * chunk.start : 64 * chunk.stop], vertex_count)
        occurrences[:, chunk] = pack_bits(np.ascontiguousarray(incidence.T))
    return occurrences


def is_hitting_set(vertex_sets: BitMatrix, edges: BitMatrix) -> BoolArray:
    """Return, for each of `vertex_sets`, whether it intersects all `edges`."""
    candidates = np.arange(len(vertex_sets))
    for chunk in iter_chunks(len(edges), vertex_sets.size):
        intersections = np.zeros((chunk.stop - chunk.start, len(candidates)), np.uint64)
        for word in range(edges.shape[1]):
            intersections |= edges[chunk, word, None] & vertex_sets[candidates, word]
        candidates = candidates[intersections.all(axis=0)]
    return np.bincount(candidates, minlength=len(vertex_sets)) > 0


@TieredKernel
def _remove_subsumed(
    steps: int,
    edges: BitMatrix,
    ranks: Int32Array,
    signatures: BitMatrix,
    order: IndexArray,
    edge: int,
    minimal_count: int,
) -> tuple[int, int]:
    """Compact the minimal `edges` to the front of each array. Edges are sorted by size.

    Return the next `edge` to examine and the updated `minimal_count`.
    """
    while edge < len(edges) and steps > 0:
        complement = ~signatures[edge]
        is_minimal = True
        start = 0
        while is_minimal and start < minimal_count:
            # The smallest edges subsume most others, so the first blocks are short.
            end = min(minimal_count, start + min(_SIGNATURE_BLOCK, 2 + start))
            steps -= end - start
            match_count = 0
            for other in range(start, end):
                match_count += (signatures[np.uint64(other)] & complement) == ZERO
            if match_count:
                for other in range(start, end):
                    if not signatures[other] & complement:
                        steps -= edges.shape[1] + ranks.shape[1]
                        if _is_subsumed(edges, ranks, edge, other):
                            is_minimal = False
                            break
            start = end
        if is_minimal:
            for word in range(edges.shape[1]):
                edges[minimal_count, word] = edges[edge, word]
            for column in range(ranks.shape[1]):
                ranks[minimal_count, column] = ranks[edge, column]
            signatures[minimal_count], order[minimal_count] = signatures[edge], order[edge]
            minimal_count += 1
        edge += 1
    return edge, minimal_count


def _is_subsumed(edges: BitMatrix, ranks: Int32Array, superset: int, subset: int) -> bool:
    for word in range(edges.shape[1]):
        if edges[subset, word] & ~edges[superset, word]:
            return False
    for column in range(ranks.shape[1]):  # noqa: SIM110 (compiled by numba)
        if ranks[subset, column] > ranks[superset, column]:
            return False
    return True

"""Minimal hitting set enumeration (hypergraph dualization) with MMCS.

Problem: list every inclusion-minimal set of vertices that intersects all edges.

MMCS grows a set in which every vertex has a *critical* edge, one that no other selected vertex
hits. It branches on the uncovered edge with the fewest candidates. This version differs from the
paper in two ways. A candidate is pruned as soon as it is in all critical edges of a selected
vertex, not when it is tried. And a selected vertex is no longer watched once it has a critical edge
that contains no candidate.

A branch excludes the vertices of the later branches. So vertices of low degree, which leave many
edges uncovered, go first and get the fewest candidates. Ties between edges go to the highest sum of
degrees. Both orders are static.

Every edge list is a range of one permutation array. Filtering a list only permutes its own range,
so backtracking has nothing to undo.

Reference: Murakami and Uno, "Efficient algorithms for dualizing large-scale hypergraphs", 2014.

>>> batches = enumerate_minimal_hitting_sets(np.array([[0b011], [0b110]], np.uint64))
>>> sorted(f"{word:03b}" for batch in batches for word in batch[:, 0])
['010', '101']
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satvs.bitset import (
    BitMatrix,
    BoolArray,
    IndexArray,
    UInt32Array,
    iter_chunks,
    pack_bits,
    unpack_bits,
)
from satvs.solvers.hitting_sets.hypergraph import count_degrees
from satvs.solvers.jit import (
    ONES,
    ZERO,
    TieredKernel,
    count_trailing_zeros,
    grow_array,
    make_bit_mask,
    popcount,
)
from satvs.tuning import TUNING

# The vertex sets of each depth. A _COMPLETING vertex hits all uncovered edges. A _FREE vertex is in
# no group, or in a group that is already used.
_CANDIDATES, _UNTRIED, _COMPLETING, _SELECTED, _FREE, _SET_COUNT = range(6)
# The frame columns of each depth. The uncovered edges are `edge_order[:_UNCOVERED]`, and the
# watched vertices are `watches[_FIRST_WATCH:_END_WATCH]`.
_UNCOVERED, _FIRST_WATCH, _END_WATCH, _REMAINING_GROUPS, _FRAME_COLUMNS = range(5)


class _Hypergraph(NamedTuple):
    """The read-only input of the kernel."""

    edges: BitMatrix
    has_successor: BoolArray
    groups: IndexArray
    output_bits: IndexArray
    """For each vertex, its number in the caller's hypergraph and in the `_SELECTED` sets."""


class _SearchState(NamedTuple):
    """The mutable state of the kernel."""

    edge_order: UInt32Array
    vertex_sets: BitMatrix
    frames: IndexArray
    watches: IndexArray
    """For each watched vertex, the range of its critical edges in `edge_order`."""


def enumerate_minimal_hitting_sets(
    edges: BitMatrix,
    *,
    has_successor: BoolArray | None = None,
    groups: IndexArray | None = None,
    max_groups: int | None = None,
) -> Iterator[BitMatrix]:
    """Yield each minimal hitting set of `edges` once, in non-empty batches.

    The order depends only on the input; the batch boundaries do not. `edges` need not be minimal,
    but `find_minimal_edges` makes the search faster.

    `has_successor[v]` means that every edge containing vertex `v + 1` also contains `v`. A set is
    then minimal only if no vertex can be removed or replaced by its successor.

    `max_groups` restricts the output to sets that intersect at most that many groups. `groups`
    gives each vertex a group number, with equal numbers adjacent, or -1 for no group. By default
    each vertex is a group.
    """
    edge_count, word_count = edges.shape
    if not edge_count:
        yield np.zeros((1, word_count), np.uint64)
        return
    padded_successors = np.zeros(64 * word_count, np.bool_)
    if has_successor is not None:
        padded_successors[: len(has_successor)] = has_successor
    padded_groups = np.arange(64 * word_count)
    if max_groups is None or max_groups >= edge_count:
        max_groups, padded_groups[:] = edge_count, -1
    elif groups is not None:
        padded_groups[: len(groups)], padded_groups[len(groups) :] = groups, -1
    graph = _Hypergraph(
        np.ascontiguousarray(edges), padded_successors, padded_groups, np.arange(64 * word_count)
    )
    if edge_count >= TUNING.mmcs_min_sorted_edges:
        graph = _sort_by_degree(graph)

    edge_order = np.arange(edge_count, dtype=np.uint32)
    vertex_sets = np.zeros((32, _SET_COUNT, word_count), np.uint64)
    vertex_sets[0, _FREE] = np.packbits(graph.groups < 0, bitorder="little").view(np.uint64)
    vertex_sets[0, _CANDIDATES] = ONES if max_groups else vertex_sets[0, _FREE]
    frames = np.zeros((32, _FRAME_COLUMNS), np.intp)
    frames[0, _UNCOVERED], frames[0, _REMAINING_GROUPS] = edge_count, max_groups
    watches = np.empty((512, 2), np.intp)

    run_slice = _run_mmcs.select_tier(10 * edge_count * word_count)
    dynamic_words = None if word_count == 1 else word_count
    depth, is_entering, batch_rows = 0, True, TUNING.hitting_set_first_batch_rows
    while depth >= 0:
        state = _SearchState(edge_order, vertex_sets, frames, watches)
        batch = np.empty((batch_rows, word_count), np.uint64)
        depth, is_entering, row_count = run_slice(
            graph, dynamic_words, state, batch, depth, is_entering
        )
        vertex_sets, frames = grow_array(vertex_sets, depth + 2), grow_array(frames, depth + 2)
        watches = grow_array(watches, 2 * frames[max(0, depth), _END_WATCH] + 1)
        if row_count == batch_rows:
            batch_rows = max(batch_rows, TUNING.mmcs_batch_words // word_count)
            yield batch
        elif row_count:
            yield batch[:row_count].copy()


def _sort_by_degree(graph: _Hypergraph) -> _Hypergraph:
    """Sort the vertices by ascending degree, and the edges by descending sum of degrees.

    The vertices of a chain or group stay adjacent, and are sorted as one by their highest degree.
    """
    edges, has_successor, groups, output_bits = graph
    vertex_count = len(groups)
    degrees = count_degrees(edges, vertex_count)
    is_joined = has_successor[:-1] | (groups[:-1] == groups[1:]) & (groups[1:] >= 0)
    starts = np.flatnonzero(np.append(True, ~is_joined))
    keys = np.maximum.reduceat(degrees, starts).repeat(np.diff(starts, append=vertex_count))
    order = np.argsort(keys, kind="stable")
    renumbered_edges, degree_sums = np.empty_like(edges), np.empty(len(edges), np.intp)
    for chunk in iter_chunks(len(edges), vertex_count):
        incidence = unpack_bits(edges[chunk], vertex_count)
        renumbered_edges[chunk] = pack_bits(incidence.take(order, axis=1))
        degree_sums[chunk] = incidence @ degrees
    sorted_edges = renumbered_edges[np.argsort(-degree_sums, kind="stable")]
    return _Hypergraph(sorted_edges, has_successor[order], groups[order], output_bits[order])


@TieredKernel
def _run_mmcs(
    steps: int,
    graph: _Hypergraph,
    dynamic_words: int | None,
    state: _SearchState,
    batch: BitMatrix,
    depth: int,
    is_entering: bool,
) -> tuple[int, bool, int]:
    """Fill `batch`. Return `depth` (-1 if finished), `is_entering` and the number of rows.

    `dynamic_words` is the number of words per edge, or None for 1, which numba specialises.
    """
    edges, has_successor, _, output_bits = graph
    edge_order, vertex_sets, frames, watches = state
    word_count = 1 if dynamic_words is None else dynamic_words
    row_count = 0
    while depth >= 0 and row_count < len(batch) and steps > 0:
        if depth + 2 > len(vertex_sets) or 2 * frames[depth, _END_WATCH] + 1 > len(watches):
            break
        if is_entering:
            is_entering = False
            steps -= 3 * frames[depth, _UNCOVERED] * word_count
            _select_branch_edge(edges, word_count, state, depth)

        steps -= 4 + 4 * word_count
        word = 0
        while word < word_count and not vertex_sets[depth, _UNTRIED, word]:
            word += 1
        if word == word_count:
            depth -= 1
            continue
        vertex = 64 * word + count_trailing_zeros(vertex_sets[depth, _UNTRIED, word])
        mask = make_bit_mask(vertex)
        vertex_sets[depth, _UNTRIED, word] ^= mask

        # Reorder the uncovered edges into those that stay uncovered, then the critical edges.
        uncovered_count, missed_count = frames[depth, _UNCOVERED], 0
        if not vertex_sets[depth, _COMPLETING, word] & mask:
            missed_count = _partition_edges(edges, edge_order, 0, uncovered_count, vertex)
            steps -= 2 * uncovered_count
        critical_end = uncovered_count
        if has_successor[vertex]:
            critical_end = _partition_edges(
                edges, edge_order, missed_count, uncovered_count, vertex + 1
            )
            steps -= 2 * uncovered_count
        if missed_count < critical_end and missed_count:
            _push_frame(graph, word_count, state, depth, vertex, missed_count)
            _filter_candidates(edges, word_count, state, depth + 1)
            steps -= _update_watches(edges, word_count, state, depth + 1, vertex, critical_end)
            is_entering = True
        elif missed_count < critical_end:
            for column in range(word_count):
                batch[row_count, column] = vertex_sets[depth, _SELECTED, column]
            batch[row_count, output_bits[vertex] >> 6] |= make_bit_mask(output_bits[vertex])
            row_count += 1
        # Only later branches may select this vertex, so no set is generated twice.
        vertex_sets[depth, _CANDIDATES, word] |= mask
        depth += is_entering
    return depth, is_entering, row_count


def _partition_edges(
    edges: BitMatrix, edge_order: UInt32Array, start: int, end: int, vertex: int
) -> int:
    """Move the edges without `vertex` to the front of `edge_order[start:end]`; return their end."""
    word, mask = np.uint64(vertex >> 6), make_bit_mask(vertex)
    for index in range(start, end):
        edge = edge_order[np.uint64(index)]
        edge_order[np.uint64(index)] = edge_order[np.uint64(start)]
        edge_order[np.uint64(start)] = edge
        start += (edges[edge, word] & mask) == ZERO
    return start


def _push_frame(
    graph: _Hypergraph,
    word_count: int,
    state: _SearchState,
    depth: int,
    vertex: int,
    uncovered_count: int,
) -> None:
    """Initialise frame `depth + 1` with `vertex` selected and its group used."""
    _, _, groups, output_bits = graph
    _, vertex_sets, frames, _ = state
    for word in range(word_count):
        vertex_sets[depth + 1, _CANDIDATES, word] = vertex_sets[depth, _CANDIDATES, word]
        vertex_sets[depth + 1, _SELECTED, word] = vertex_sets[depth, _SELECTED, word]
        vertex_sets[depth + 1, _FREE, word] = vertex_sets[depth, _FREE, word]
    output_bit = output_bits[vertex]
    vertex_sets[depth + 1, _SELECTED, output_bit >> 6] |= make_bit_mask(output_bit)
    frames[depth + 1, _UNCOVERED] = uncovered_count
    frames[depth + 1, _REMAINING_GROUPS] = frames[depth, _REMAINING_GROUPS]
    if not vertex_sets[depth, _FREE, vertex >> 6] & make_bit_mask(vertex):
        frames[depth + 1, _REMAINING_GROUPS] -= 1
        member = vertex
        while member and groups[member - 1] == groups[vertex]:
            member -= 1
        while member < len(groups) and groups[member] == groups[vertex]:
            vertex_sets[depth + 1, _FREE, member >> 6] |= make_bit_mask(member)
            member += 1


def _update_watches(
    edges: BitMatrix,
    word_count: int,
    state: _SearchState,
    depth: int,
    vertex: int,
    critical_end: int,
) -> int:
    """Prune the candidates that hit all critical edges of a selected vertex. Return the steps.

    The critical edges of the newly selected `vertex` follow the uncovered edges, to `critical_end`.
    """
    edge_order, vertex_sets, frames, watches = state
    parent_start, parent_end = frames[depth - 1, _FIRST_WATCH], frames[depth - 1, _END_WATCH]
    frames[depth, _FIRST_WATCH] = next_watch = parent_end
    steps = 0
    for watch in range(parent_start, parent_end + 1):
        start, stop = frames[depth, _UNCOVERED], critical_end
        mask = ZERO
        if watch < parent_end:
            start, stop, mask = watches[watch, 0], watches[watch, 1], make_bit_mask(vertex)
        steps += 4 + 3 * (stop - start) * word_count
        # As `_partition_edges`, but stop at a critical edge that contains no candidate.
        end, needs_watch = start, True
        for index in range(start, stop):
            edge = edge_order[np.uint64(index)]
            vertex_bit = edges[edge, np.uint64(vertex >> 6)] & mask
            hitting_bits = vertex_bit
            for word in range(word_count):
                hitting_bits |= edges[edge, word] & vertex_sets[depth, _CANDIDATES, word]
            if not hitting_bits:
                needs_watch = False
                break
            edge_order[np.uint64(index)] = edge_order[np.uint64(end)]
            edge_order[np.uint64(end)] = edge
            end += vertex_bit == ZERO
        if needs_watch:
            for word in range(word_count):
                intersection = vertex_sets[depth, _CANDIDATES, word]
                for index in range(start, end):
                    intersection &= edges[edge_order[np.uint64(index)], word]
                    if not intersection:
                        break
                vertex_sets[depth, _CANDIDATES, word] ^= intersection
            if end - start > 1:
                watches[next_watch, 0], watches[next_watch, 1] = start, end
                next_watch += 1
    frames[depth, _END_WATCH] = next_watch
    return steps


def _filter_candidates(edges: BitMatrix, word_count: int, state: _SearchState, depth: int) -> None:
    """Retain the candidates that hit an uncovered edge, and record the completing vertices."""
    edge_order, vertex_sets, frames, _ = state
    uncovered_count = frames[depth, _UNCOVERED]
    for word in range(word_count):
        union, intersection = ZERO, ONES
        for index in range(uncovered_count):
            union |= edges[edge_order[index], word]
            intersection &= edges[edge_order[index], word]
        if not frames[depth, _REMAINING_GROUPS]:
            union &= vertex_sets[depth, _FREE, word]
        vertex_sets[depth, _CANDIDATES, word] &= union
        vertex_sets[depth, _COMPLETING, word] = intersection


def _select_branch_edge(edges: BitMatrix, word_count: int, state: _SearchState, depth: int) -> None:
    """Branch on the uncovered edge with the fewest candidates; ties go to the lowest index."""
    edge_order, vertex_sets, frames, _ = state
    uncovered_count = frames[depth, _UNCOVERED]
    min_key = 64 * word_count + 1 << 32
    for index in range(uncovered_count):
        size = 0
        for word in range(word_count):
            size += popcount(edges[edge_order[index], word] & vertex_sets[depth, _CANDIDATES, word])
        min_key = min(min_key, (size << 32) + int(edge_order[index]))
    for word in range(word_count):
        untried = edges[min_key & 0xFFFFFFFF, word] & vertex_sets[depth, _CANDIDATES, word]
        vertex_sets[depth, _UNTRIED, word] = untried
        vertex_sets[depth, _CANDIDATES, word] ^= untried

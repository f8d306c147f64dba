"""Backtrack-free enumeration of all solutions of a chained hypergraph.

Problem: list every solution once, encoded as by `ChainedHypergraph.encode_levels`, in batches.

Chains are sorted by descending degree and processed in four stages:

1. A SAT solver finds the levels of the leading chains that extend to a solution.
2. A kernel runs a depth-first search over the middle chains. Each edge bounds the level of the last
   chain that can hit it, so the search has no dead ends.
3. The trailing chains form a truth table of one word per edge.
4. Chains in no edge are expanded as a Cartesian product, in numpy. Most real tables have many, and
   are enumerated before the kernel reaches the JIT threshold.

Reference: Freuder, "A Sufficient Condition for Backtrack-Free Search", 1982.

>>> edges = np.array([[0b011], [0b110]], np.uint64)
>>> graph = ChainedHypergraph(edges, np.arange(3), rank=np.full(3, 1), max_level=np.full(3, 2))
>>> batches = enumerate_solutions(graph, Solver(graph.build_cnf()))
>>> sorted(f"{word:03b}" for batch in batches for word in batch[:, 0])
['010', '011', '101', '110', '111']
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, IndexArray, iter_chunks, pack_bits, unpack_bits
from satvs.solvers.hitting_sets.chains import ChainedHypergraph
from satvs.solvers.hitting_sets.hypergraph import build_occurrence_bitsets, count_degrees
from satvs.solvers.jit import ONES, ZERO, TieredKernel, clear_lowest_bit, count_trailing_zeros
from satvs.solvers.sat import Solver
from satvs.tuning import TUNING

_TRUTH_TABLE_BITS = 64

# The columns of a stack frame; there is one frame per chain. The chain's vertices are the range
# [_FIRST_VERTEX, _END_VERTEX). Edges are sorted by the last chain that can hit them, and those of
# this chain are in the words [_FIRST_WORD, _END_WORD).
_MAX_LEVEL, _BIT_OFFSET, _FIRST_VERTEX, _END_VERTEX, _FIRST_WORD, _END_WORD = range(6)
# _LEVEL descends from _HIGH to _LOW. _FIELD is the value of the chain's bit field in `prefix`.
# _BACKJUMP is the deepest frame, this one included, that has an untried level.
_LOW, _HIGH, _LEVEL, _VERTEX, _FIELD, _BACKJUMP, _FRAME_COLUMNS = range(6, 13)


class _SearchTables(NamedTuple):
    """The read-only input of the kernel."""

    rank: IndexArray
    occurrences: BitMatrix
    """For each vertex, the edges that contain it. A final empty row means no selected vertex."""
    last_occurrences: BitMatrix
    """For each vertex, the edges that no later vertex in the search order can hit."""
    truth_tables: BitMatrix
    """For each edge, the bitset of the `suffixes` that hit it."""
    suffixes: BitMatrix
    """The encoded level combinations of the trailing chains."""


class _SearchState(NamedTuple):
    """The mutable state of the kernel."""

    frames: IndexArray
    uncovered: BitMatrix
    """For each depth, the edges that are not hit yet."""
    prefix: BitMatrix
    """The encoded levels of the current search path."""


def enumerate_solutions(graph: ChainedHypergraph, solver: Solver) -> Iterator[BitMatrix]:
    """Yield all solutions, in an order that depends only on `graph`.

    `solver` must contain `graph.build_cnf()`.
    """
    vertex_degrees = count_degrees(graph.edges, graph.vertex_count)
    degrees = np.zeros(len(graph.max_level), np.intp)
    np.maximum.at(degrees, graph.chain_index, vertex_degrees)
    order = np.lexsort((-graph.max_level, -degrees))
    order = order[graph.max_level[order] > 1]
    batch_rows = max(2 * _TRUTH_TABLE_BITS, TUNING.hitting_set_batch_words // graph.word_count)

    max_combinations = min(TUNING.max_free_combinations, batch_rows // _TRUTH_TABLE_BITS * 4)
    free_chains = _take_last_chains(graph, order[degrees[order] == 0], max_combinations)
    if graph.max_level[free_chains].prod() < _TRUTH_TABLE_BITS:
        free_chains = free_chains[:0]
    free_rows = _list_combinations(graph, free_chains)[1]
    search = _DepthFirstSearch(graph, order[: len(order) - len(free_chains)])
    initial_rows = TUNING.hitting_set_first_batch_rows // len(free_rows)
    max_rows = max(1, batch_rows // len(free_rows))
    for rows in search.iter_batches(solver, initial_rows, max_rows):
        if len(free_rows) == 1:
            yield rows
            continue
        for start in range(0, len(rows), max_rows):
            batch = rows[start : start + max_rows].repeat(len(free_rows), axis=0)
            batch.reshape(-1, free_rows.size)[:] |= free_rows.ravel()
            yield batch


def _take_last_chains(
    graph: ChainedHypergraph, chains: IndexArray, max_combinations: int
) -> IndexArray:
    """Return the longest suffix of `chains` with at most `max_combinations` level combinations."""
    level_counts = graph.max_level[chains[::-1][: max_combinations.bit_length()]]
    combination_counts = np.cumprod(level_counts.astype(object))
    return chains[len(chains) - np.count_nonzero(combination_counts <= max_combinations) :]


def _list_combinations(
    graph: ChainedHypergraph, chains: IndexArray
) -> tuple[IndexArray, BitMatrix]:
    """Return the level combinations of `chains`, one per column, and their encoded rows."""
    max_levels = graph.max_level[chains]
    fields = np.indices(max_levels.tolist(), np.intp).reshape(len(chains), int(max_levels.prod()))
    rows = np.zeros((fields.shape[1], graph.word_count + 1), np.uint64)
    offsets = graph.bit_offsets[chains].tolist()
    for field, offset in zip(fields.astype(np.uint64), offsets, strict=True):
        rows[:, offset // 64] |= field << offset % 64
        rows[:, offset // 64 + 1] |= field >> 64 - offset % 64
    return max_levels[:, None] - fields, np.ascontiguousarray(rows[:, :-1])


class _DepthFirstSearch:
    """Stages 1 to 3, over the chains in `order`."""

    def __init__(self, graph: ChainedHypergraph, order: IndexArray) -> None:
        self._graph = graph
        trailing_chains = _take_last_chains(graph, order, _TRUTH_TABLE_BITS)
        order = order[: len(order) - len(trailing_chains)]
        self._frames = frames = np.zeros((len(order), _FRAME_COLUMNS), np.intp)
        frames[:, _MAX_LEVEL] = frames[:, _HIGH] = graph.max_level[order]
        frames[:, _LOW], frames[:, _BIT_OFFSET] = 1, graph.bit_offsets[order]
        frames[:, _FIRST_VERTEX] = graph.chain_index.searchsorted(order)
        frames[:, _END_VERTEX] = graph.chain_index.searchsorted(order, "right")

        trailing_levels, suffixes = _list_combinations(graph, trailing_chains)
        chain_depths = np.zeros(len(graph.max_level), np.intp)
        chain_depths[order], chain_depths[trailing_chains] = np.arange(len(order)), len(order)
        vertex_depths = chain_depths[graph.chain_index]
        truth_tables = np.zeros(len(graph.edges), np.uint64)
        last_depths = np.empty(len(graph.edges), np.intp)
        for chunk in iter_chunks(len(graph.edges), graph.vertex_count):
            incidence = unpack_bits(graph.edges[chunk], graph.vertex_count)
            last_depths[chunk] = (incidence * vertex_depths).max(axis=1, initial=0)
            for chain, levels in zip(trailing_chains, trailing_levels, strict=True):
                in_chain = graph.chain_index == chain
                max_ranks = (incidence[:, in_chain] * graph.rank[in_chain]).max(axis=1, initial=0)
                truth_tables[chunk] |= pack_bits(levels <= max_ranks[:, None])[:, 0]

        edge_order = np.argsort(last_depths, kind="stable")
        last_depths = last_depths[edge_order]
        starts = last_depths.searchsorted(np.arange(len(order) + 1))
        frames[:, _FIRST_WORD], frames[:, _END_WORD] = starts[:-1] // 64, -(-starts[1:] // 64)
        occurrences = build_occurrence_bitsets(graph.edges[edge_order], graph.vertex_count + 1)
        last_occurrences = occurrences[:-1] & ~(occurrences[1:] * graph.has_successor[:, None])
        for chunk in iter_chunks(graph.vertex_count, len(last_depths)):
            last_occurrences[chunk] &= pack_bits(last_depths == vertex_depths[chunk, None])
        self._tables = _SearchTables(
            graph.rank, occurrences, last_occurrences, truth_tables[edge_order], suffixes
        )

    def iter_batches(self, solver: Solver, batch_rows: int, max_rows: int) -> Iterator[BitMatrix]:
        """Yield batches that grow from about `batch_rows` to about `max_rows` rows."""
        graph, frames = self._graph, self._frames
        uncovered = np.empty((len(frames) + 1, self._tables.occurrences.shape[1]), np.uint64)
        uncovered[0] = pack_bits(np.ones((1, len(graph.edges)), np.bool_))
        state = _SearchState(frames, uncovered, np.zeros(graph.word_count + 1, np.uint64))
        batch = np.empty((batch_rows + _TRUTH_TABLE_BITS, graph.word_count), np.uint64)
        row_count = 0
        for levels in self._iter_leading_levels(solver, [], [], TUNING.max_sat_prefixes):
            frames[: len(levels), _LOW] = frames[: len(levels), _HIGH] = levels
            depth, is_entering = 0, True
            while depth >= 0:
                depth, is_entering, row_count = _search_solutions(
                    self._tables, state, batch, depth, is_entering, row_count
                )
                if row_count > batch_rows:
                    yield batch[:row_count]
                    batch_rows, row_count = min(8 * row_count, max_rows), 0
                    batch = np.empty((batch_rows + _TRUTH_TABLE_BITS, graph.word_count), np.uint64)
        if row_count:
            yield batch[:row_count]

    def _iter_leading_levels(
        self, solver: Solver, levels: list[int], assumptions: list[int], max_prefixes: int
    ) -> Iterator[list[int]]:
        """Yield the satisfiable extensions of `levels`, at most `max_prefixes` of them.

        Splitting on assumptions needs no blocking clauses, and is independent of the solver.
        """
        if not solver.solve(assumptions):
            return
        frames, depth = self._frames, len(levels)
        if depth == len(frames) or frames[depth, _MAX_LEVEL] > max_prefixes:
            yield levels
            return
        max_level, start, end = frames[depth, [_MAX_LEVEL, _FIRST_VERTEX, _END_VERTEX]].tolist()
        for level in range(max_level, 0, -1):
            unselected = [-v - 1 for v in range(start, end) if self._graph.rank[v] < level]
            yield from self._iter_leading_levels(
                solver, [*levels, level], assumptions + unselected, max_prefixes // max_level
            )


@TieredKernel
def _search_solutions(
    steps: int,
    tables: _SearchTables,
    state: _SearchState,
    batch: BitMatrix,
    depth: int,
    is_entering: bool,
    row_count: int,
) -> tuple[int, bool, int]:
    """Append solutions to `batch`. Return `depth` (-1 if finished), `is_entering`, `row_count`."""
    rank, occurrences, last_occurrences, truth_tables, suffixes = tables
    frames, uncovered, prefix = state
    word_count, edge_words = batch.shape[1], uncovered.shape[1]
    all_suffixes = ONES >> np.uint64(64 - len(suffixes))
    while depth >= 0 and row_count + _TRUTH_TABLE_BITS <= len(batch) and steps > 0:
        # All edges in the words before `live_word` are hit, so those words are not updated.
        live_word = max(0, frames[depth - 1, _END_WORD] - 1) if depth else 0
        backjump = frames[depth - 1, _BACKJUMP] if depth else -1
        steps -= 8 + edge_words - live_word
        if depth == len(frames):
            valid_suffixes = all_suffixes
            for word in range(live_word, edge_words):
                edges = uncovered[depth, word]
                while edges:
                    valid_suffixes &= truth_tables[64 * word + count_trailing_zeros(edges)]
                    edges = clear_lowest_bit(edges)
                    steps -= 1
            written_count = _write_rows(prefix, suffixes, valid_suffixes, batch, row_count)
            row_count += written_count
            steps -= written_count * word_count
            depth, is_entering = backjump, False
            continue

        first_vertex, end_vertex = frames[depth, _FIRST_VERTEX], frames[depth, _END_VERTEX]
        level, vertex = frames[depth, _LEVEL] - 1, frames[depth, _VERTEX]
        if is_entering:
            level, vertex = frames[depth, _HIGH], first_vertex
            while vertex < end_vertex and rank[vertex] < level:
                forcing_edges = ZERO
                for word in range(frames[depth, _FIRST_WORD], frames[depth, _END_WORD]):
                    forcing_edges |= uncovered[depth, word] & last_occurrences[vertex, word]
                steps -= 1 + frames[depth, _END_WORD] - frames[depth, _FIRST_WORD]
                if forcing_edges:
                    level = rank[vertex]
                else:
                    vertex += 1
        elif vertex > first_vertex and rank[vertex - 1] >= level:
            vertex -= 1
        is_entering = level >= frames[depth, _LOW]
        if not is_entering:
            depth = backjump
            continue

        # `vertex` is the first vertex that `level` selects, or `end_vertex`.
        frames[depth, _LEVEL], frames[depth, _VERTEX] = level, vertex
        frames[depth, _BACKJUMP] = depth if level > frames[depth, _LOW] else backjump
        selected = vertex if vertex < end_vertex else len(occurrences) - 1
        for word in range(live_word, edge_words):
            index = np.uint64(word)  # An unsigned index has no wraparound check, so it vectorises.
            uncovered[depth + 1, index] = uncovered[depth, index] & ~occurrences[selected, index]
        field = frames[depth, _MAX_LEVEL] - level
        changed_bits = np.uint64(field ^ frames[depth, _FIELD])
        frames[depth, _FIELD] = field
        word, shift = frames[depth, _BIT_OFFSET] >> 6, frames[depth, _BIT_OFFSET] & 63
        prefix[word] ^= changed_bits << np.uint64(shift)
        prefix[word + 1] ^= changed_bits >> np.uint64(1) >> np.uint64(63 - shift)
        depth += 1
    return depth, is_entering, row_count


def _write_rows(
    prefix: BitMatrix, suffixes: BitMatrix, suffix_mask: np.uint64, batch: BitMatrix, start: int
) -> int:
    """Write `prefix` with each suffix in `suffix_mask` from row `start`. Return the row count."""
    row_count = 0
    for word in range(batch.shape[1]):
        remaining_mask, prefix_word, row_count = suffix_mask, prefix[word], 0
        while remaining_mask:
            suffix_word = suffixes[count_trailing_zeros(remaining_mask), word]
            batch[np.uint64(start + row_count), word] = prefix_word | suffix_word
            remaining_mask = clear_lowest_bit(remaining_mask)
            row_count += 1
    return row_count

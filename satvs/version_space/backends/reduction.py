"""Reduction of the negative rows to a hypergraph whose hitting sets are the members.

A term rejects a row if, on some chain, its level is at most the rank of the row's value. So each
negative row is a hyperedge. Three steps shrink the hypergraph:

1. Unit propagation: a row that lies on one chain only bounds the level of that chain. Rows that
   these bounds already reject are removed.
2. Subsumption elimination: a row is removed if another has a lower or equal rank on every chain.
3. Only the ranks of the remaining rows become vertices. An edge contains the row's ranks and all
   lower ones, and the lowest selected vertex of a chain determines its level.
"""

from functools import cached_property

import numpy as np

from satvs import limits
from satvs.bitset import BitMatrix, IndexArray, find_distinct_rows, iter_chunks, pack_bits
from satvs.model.dataset import CodeArray
from satvs.solvers.hitting_sets.chains import ChainedHypergraph
from satvs.solvers.hitting_sets.hypergraph import find_minimal_edges
from satvs.tuning import TUNING
from satvs.version_space.backends.chains import ChainProduct


class HypergraphReduction:
    """The terms of `chains` that reject `codes[negative_rows]`."""

    def __init__(self, chains: ChainProduct, codes: CodeArray, negative_rows: IndexArray) -> None:
        self.chains = chains
        self.max_levels: IndexArray = chains.chain_lengths + 1
        """The maximum level of each chain after unit propagation."""
        self._codes = codes
        self.edge_rows: IndexArray = self._propagate_unit_rows(negative_rows)
        """The negative rows accepted at `max_levels`; only one, if no term can reject that row."""

    @property
    def bounded_attributes(self) -> IndexArray:
        """The indices of the attributes that every member constrains."""
        is_bounded = self.max_levels <= self.chains.chain_lengths
        return np.flatnonzero(np.bincount(self.chains.attribute_indices[is_bounded]))

    @cached_property
    def hypergraph(self) -> ChainedHypergraph:
        chains = self.chains
        minimal_rows = find_minimal_rows(chains, self._codes, self.edge_rows)
        value_indices = chains.get_value_indices(self._codes, minimal_rows)
        # A key is a rank plus the offset of its chain, so it identifies both. Key 0 is rank 0.
        chain_ends = np.cumsum(chains.chain_lengths)
        chain_starts = np.append(chain_ends - chains.chain_lengths, 0)
        row_keys = (chain_starts[chains.chain_indices] + chains.ranks)[value_indices]
        vertex_keys = np.flatnonzero(np.bincount(row_keys.ravel())[1:]) + 1
        vertex_chains = chain_ends.searchsorted(vertex_keys)
        columns = chains.active_attributes.searchsorted(chains.attribute_indices[vertex_chains])
        edges = _allocate_edges(len(row_keys), len(vertex_keys))
        for row_slice in iter_chunks(len(row_keys), len(vertex_keys)):
            keys = row_keys[row_slice].take(columns, axis=1)
            edges[row_slice] = pack_bits(
                (vertex_keys <= keys) & (keys <= chain_ends[vertex_chains])
            )
        vertex_ranks = vertex_keys - chain_starts[vertex_chains]
        return ChainedHypergraph(edges, vertex_chains, vertex_ranks, self.max_levels)

    def filter_acceptable_rows(self, codes: CodeArray, rows: IndexArray) -> IndexArray:
        """Return those `rows` of `codes` that the term at `max_levels` accepts."""
        chains, bounded_attributes = self.chains, self.bounded_attributes.tolist()
        if bounded_attributes:
            is_allowed = chains.ranks < np.append(self.max_levels, 1)[chains.chain_indices]
            for attribute_index in bounded_attributes:
                offset = chains.schema.offsets[attribute_index]
                rows = rows[is_allowed[offset:].take(codes[:, attribute_index][rows])]
        return rows

    def _propagate_unit_rows(self, negative_rows: IndexArray) -> IndexArray:
        """Lower `max_levels` to reject the rows that lie on one chain. Return the edge rows."""
        chains, remaining_rows = self.chains, [negative_rows[:0]]
        # Each chunk scans every value of the schema, so larger schemas get larger chunks.
        row_width = max(1, len(chains.active_attributes) // (1 + len(chains.ranks) // 50_000))
        for row_slice in iter_chunks(len(negative_rows), row_width):
            rows = self.filter_acceptable_rows(self._codes, negative_rows[row_slice])
            value_indices = chains.get_value_indices(self._codes, rows)
            is_on_chain = chains.ranks.take(value_indices) > 0
            edge_sizes = is_on_chain.sum(axis=1)
            if not edge_sizes.all():
                return rows[[edge_sizes.argmin()]]
            units = value_indices[edge_sizes == 1][is_on_chain[edge_sizes == 1]]
            np.minimum.at(self.max_levels, chains.chain_indices[units], chains.ranks[units])
            remaining_rows.append(rows[edge_sizes > 1])
        return self.filter_acceptable_rows(self._codes, np.concatenate(remaining_rows))


def find_minimal_rows(chains: ChainProduct, codes: CodeArray, rows: IndexArray) -> IndexArray:
    """Return the Pareto-minimal `rows` of `codes`, ordered by their rank on every chain.

    A row is represented as a bitset of chains, plus its ranks on the chains longer than 1.
    """
    attribute_count = len(chains.active_attributes)
    is_chain_used = np.zeros(len(chains) + 1, np.bool_)
    if len(chains) <= 64:
        is_chain_used[:] = True
    else:
        for row_slice in iter_chunks(len(rows), attribute_count):
            value_indices = chains.get_value_indices(codes, rows[row_slice])
            is_chain_used[chains.chain_indices.take(value_indices)] = True
    bit_count = int(is_chain_used[:-1].sum())
    if bit_count > TUNING.deduplication_chains_per_attribute * attribute_count:
        value_indices = chains.get_value_indices(codes, rows)
        excluded_values = np.where(chains.ranks.take(value_indices), value_indices, -1)
        rows = rows[find_distinct_rows(excluded_values)[0]]
    value_bits = np.append(np.cumsum(is_chain_used[:-1]) - 1, bit_count)[chains.chain_indices]
    ranked_attributes = np.flatnonzero(
        np.bincount(chains.attribute_indices[chains.chain_lengths > 1])
    )
    ranked_columns = chains.active_attributes.searchsorted(ranked_attributes)
    edges = _allocate_edges(len(rows), bit_count)
    ranks = np.empty((len(rows), len(ranked_columns)), np.int32)
    for row_slice in iter_chunks(len(rows), max(bit_count, attribute_count)):
        value_indices = chains.get_value_indices(codes, rows[row_slice])
        incidence = np.zeros((len(value_indices), bit_count + 1), np.bool_)
        np.put_along_axis(incidence, value_bits.take(value_indices), True, axis=1)
        edges[row_slice] = pack_bits(incidence[:, :-1])
        ranks[row_slice] = chains.ranks.take(value_indices[:, ranked_columns])
    return rows[find_minimal_edges(edges, ranks)]


def _allocate_edges(edge_count: int, vertex_count: int) -> BitMatrix:
    limits.HYPERGRAPH.check(edge_count * vertex_count)
    return np.zeros((edge_count, max(1, -(-vertex_count // 64))), np.uint64)

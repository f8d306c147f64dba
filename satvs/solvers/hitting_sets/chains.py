"""Hitting sets of a hypergraph whose vertices are partitioned into chains (an order encoding).

Problem: assign each chain a *level* from 1 to its `max_level`. A level selects the chain's vertices
whose `rank` is at least that level, and a solution selects a vertex of every edge. An edge that
contains a vertex also contains the lower-ranked vertices of its chain. An ordinary vertex is a
chain with one vertex of rank 1 and a `max_level` of 2.

Uniform levels are equivalent to independent vertices: select each with the probability
`level_span / remaining_levels`, and take a uniform level from the span of the first selected one.

Reference (order encoding): Tamura, Taga, Kitagawa and Banbara, "Compiling finite linear CSP into
SAT", 2009.

>>> edges = np.array([[0b011], [0b110]], np.uint64)
>>> graph = ChainedHypergraph(edges, np.arange(3), rank=np.full(3, 1), max_level=np.full(3, 2))
>>> graph.build_cnf().clauses
[[1, 2], [2, 3]]
>>> graph.encode_levels(np.array([[1, 2, 1]])).tolist()
[[5]]
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from satvs.bitset import BitMatrix, BoolArray, IndexArray, iter_chunks, pack_bits, unpack_bits
from satvs.solvers.cnf import Cnf


@dataclass(frozen=True, eq=False)
class ChainedHypergraph:
    edges: BitMatrix
    """The inclusion-minimal edges. Vertices are sorted by chain, then by rank."""
    chain_index: IndexArray
    """The chain of each vertex."""
    rank: IndexArray
    """The highest level that selects each vertex."""
    max_level: IndexArray
    """The highest level of each chain, which selects no vertex. A chain may have no vertices."""

    @property
    def vertex_count(self) -> int:
        return len(self.chain_index)

    @cached_property
    def has_solution(self) -> bool:
        """Whether no edge is empty, in which case level 1 on every chain is a solution."""
        return bool(self.edges.any(axis=1).all())

    @cached_property
    def has_successor(self) -> BoolArray:
        """For each vertex, whether the next vertex is on the same chain."""
        has_successor: BoolArray = np.diff(self.chain_index, append=-1) == 0
        return has_successor

    @cached_property
    def previous_rank(self) -> IndexArray:
        """For each vertex, the rank of its predecessor on the chain, or 0."""
        return np.roll(self.rank * self.has_successor, 1)

    @property
    def level_span(self) -> IndexArray:
        """For each vertex, the number of levels at which it is the first selected on its chain."""
        return self.rank - self.previous_rank

    @property
    def remaining_levels(self) -> IndexArray:
        """For each vertex, the number of levels that select no earlier vertex of its chain."""
        return self.max_level[self.chain_index] - self.previous_rank

    @cached_property
    def first_vertex(self) -> IndexArray:
        """The first vertex of each chain that has vertices."""
        return np.flatnonzero(self.previous_rank == 0)

    def build_cnf(self) -> Cnf:
        """Return the CNF in which variable `v + 1` is true if vertex `v` is selected."""
        cnf = Cnf()
        variables = np.array([cnf.add_variable() for _ in range(self.vertex_count)], np.intp)
        for variable in variables[self.has_successor].tolist():
            cnf.add_clause([-variable, variable + 1])
        for chunk in iter_chunks(len(self.edges), self.vertex_count):
            incidence = unpack_bits(self.edges[chunk], self.vertex_count)
            for is_last in incidence & ~(np.roll(incidence, -1, axis=1) & self.has_successor):
                cnf.add_clause(variables[is_last].tolist())
        return cnf

    # An encoded solution has one bit field per chain, holding `max_level - level` in binary.

    @cached_property
    def bit_offsets(self) -> IndexArray:
        """The offset of each chain's bit field, followed by the total number of bits."""
        widths = (1 << np.arange(32)).searchsorted(self.max_level)
        return np.append(0, np.cumsum(widths))

    @property
    def word_count(self) -> int:
        return max(1, -(-int(self.bit_offsets[-1]) // 64))

    @cached_property
    def bit_layout(self) -> tuple[IndexArray, IndexArray]:
        """For each bit of an encoded solution, its chain and its value within the bit field."""
        chains = np.arange(len(self.max_level)).repeat(np.diff(self.bit_offsets))
        return chains, 1 << np.arange(len(chains)) - self.bit_offsets[chains]

    def encode_levels(self, levels: IndexArray) -> BitMatrix:
        """Encode each row of `levels`, which has one column per chain, as a row of words."""
        chains, bit_values = self.bit_layout
        return pack_bits((self.max_level - levels).take(chains, axis=1) & bit_values != 0)

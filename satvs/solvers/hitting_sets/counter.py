"""Exact counting of the solutions of a chained hypergraph (#SAT of a monotone CNF).

Problem: count the solutions, optionally with a lower bound on the level of each chain.

The count is the number of level combinations times the probability that independent vertices (see
`chains.py`) hit every edge, which `counting/circuit.py` computes.

>>> edges = np.array([[0b011], [0b110]], np.uint64)
>>> graph = ChainedHypergraph(edges, np.arange(3), rank=np.full(3, 1), max_level=np.full(3, 2))
>>> counter = HittingSetCounter(graph)
>>> counter.count_solutions(np.array([[0, 0, 0], [0, 1, 0]])).tolist()
[5, 1]
>>> counter.count_by_restricted_chains(np.full(3, True)).tolist()
[0, 1, 3, 1]
"""

from collections.abc import Iterator

import numpy as np

from satvs.bitset import BigIntArray, BoolArray, IndexArray, Int64Array, iter_chunks
from satvs.solvers.counting.circuit import compile_circuit, evaluate_circuit
from satvs.solvers.counting.circuit_segment import CircuitSegment
from satvs.solvers.counting.modular import compute_exact_product, get_moduli
from satvs.solvers.hitting_sets.chains import ChainedHypergraph


class HittingSetCounter:
    """Counts over the chains of `graph` that have vertices. `graph` must have a solution."""

    def __init__(self, graph: ChainedHypergraph) -> None:
        self._graph = graph
        max_levels = graph.max_level[graph.chain_index[graph.first_vertex]]
        self._moduli = get_moduli(compute_exact_product(max_levels))
        self._cached_circuit: CircuitSegment | None = None

    def count_solutions(self, lower_bounds: IndexArray) -> BigIntArray:
        """For each row of `lower_bounds`, count the solutions whose levels exceed the bounds.

        A row gives each vertex the exclusive bound of its chain, with `0 <= bound < max_level`.
        """
        graph, moduli = self._graph, self._moduli
        counts = np.empty(len(lower_bounds), object)
        for chunk in iter_chunks(len(lower_bounds), graph.vertex_count * len(moduli)):
            bounds = np.maximum(lower_bounds[chunk], graph.previous_rank).T
            numerators = np.maximum(graph.rank[:, None] - bounds, 0)
            denominators = graph.max_level[graph.chain_index, None] - bounds
            residues = self._compute_weighted_counts(numerators, denominators)
            counts[chunk] = moduli.reconstruct_integers(residues)
        return counts

    def count_by_restricted_chains(self, is_counted: BoolArray) -> BigIntArray:
        """Count, for each `n`, the solutions with `n` of the `is_counted` chains below `max_level`.

        With weight x on each such level, these counts are the coefficients of the weighted count,
        a polynomial in x that is recovered by interpolation.
        """
        graph, is_weighted = self._graph, is_counted[self._graph.chain_index]
        degree = int(is_weighted[graph.first_vertex].sum())
        weights = np.where(is_weighted[:, None], np.arange(degree + 1), 1)
        numerators = weights * graph.level_span[:, None]
        denominators = weights * (graph.remaining_levels[:, None] - 1) + 1
        values = [
            self._compute_weighted_counts(numerators[:, chunk], denominators[:, chunk])
            for chunk in iter_chunks(degree + 1, graph.vertex_count * len(self._moduli))
        ]
        coefficients = self._moduli.interpolate_polynomial(np.vstack(values))
        return self._moduli.reconstruct_integers(coefficients)

    def _compute_weighted_counts(
        self, numerators: IndexArray, denominators: IndexArray
    ) -> Int64Array:
        """Return the residues of the weighted count for each column of vertex probabilities."""
        moduli = self._moduli
        primes = np.tile(moduli.primes, numerators.shape[1])
        inputs = numerators[:, :, None] * moduli.compute_inverses(denominators) % moduli.primes
        hit_probability = evaluate_circuit(
            self._iter_segments(), inputs.reshape(-1, len(primes)), primes
        )
        total_weight = moduli.multiply_columns(denominators[self._graph.first_vertex])
        return hit_probability.reshape(total_weight.shape) * total_weight % moduli.primes

    def _iter_segments(self) -> Iterator[CircuitSegment]:
        """Yield the circuit. A single segment is cached; more are recompiled, to bound memory."""
        if self._cached_circuit is not None:
            yield self._cached_circuit
            return
        segments = compile_circuit(self._graph.edges, self._graph.vertex_count)
        for index, segment in enumerate(segments):
            if segment.is_last and not index:
                self._cached_circuit = segment
            yield segment

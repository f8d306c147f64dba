"""Exact uniform sampling of the solutions of a chained hypergraph.

Problem: return independent solutions, each with the same probability.

The sampler generates independent vertices (see `chains.py`) conditioned on hitting every edge, by a
top-down traversal of the counting circuit.

Long edges enlarge the circuit and are rarely missed, so they are enforced by rejection sampling, up
to `TUNING.max_expected_misses`. By Harris's inequality, the default accepts at least 1 sample in 8.

Reference: Sharma, Gupta, Roy and Meel, "Knowledge Compilation meets Uniform Sampling", 2018.

>>> edges = np.array([[0b11]], np.uint64)
>>> graph = ChainedHypergraph(edges, np.arange(2), rank=np.full(2, 1), max_level=np.full(2, 2))
>>> np.unique(sample_solutions(graph, 100, random.Random(0))).tolist()
[1, 2, 3]
"""

import random
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import (
    BigIntArray,
    BitMatrix,
    BoolArray,
    IndexArray,
    Int32Array,
    iter_chunks,
    pack_bits,
    unpack_bits,
)
from satvs.deadline import check_deadline
from satvs.solvers.counting.circuit import compile_circuit, evaluate_circuit
from satvs.solvers.counting.circuit_segment import CircuitSegment
from satvs.solvers.counting.component_search import FIRST_VERTEX, PLUS, TRUE
from satvs.solvers.counting.modular import compute_exact_product, get_moduli
from satvs.solvers.hitting_sets.chains import ChainedHypergraph
from satvs.solvers.hitting_sets.hypergraph import count_degrees, find_minimal_edges, is_hitting_set
from satvs.tuning import TUNING


def sample_solutions(graph: ChainedHypergraph, size: int, rng: random.Random) -> BitMatrix:
    """Return `size` independent uniform solutions, encoded as by `graph.encode_levels`."""
    sampler = _HittingSetSampler(graph.level_span, graph.remaining_levels, rng)
    vertex_sets = sampler.sample_hitting_sets(graph.edges, size)
    chains, starts = graph.chain_index[graph.first_vertex], graph.first_vertex
    ends = np.append(starts[1:], graph.vertex_count)[: len(starts)]
    solutions = np.empty((size, graph.word_count), np.uint64)
    for chunk in iter_chunks(size, graph.vertex_count + len(graph.max_level)):
        is_selected = unpack_bits(vertex_sets[chunk], graph.vertex_count)
        selected_vertices = np.where(is_selected, np.arange(graph.vertex_count), graph.vertex_count)
        vertex = np.minimum.reduceat(selected_vertices, starts, axis=1)
        # A chain without a selected vertex takes a level above the rank of its last vertex.
        is_empty, vertex = vertex >= ends, np.minimum(vertex, ends - 1)
        low = np.zeros((len(is_selected), len(graph.max_level)), np.intp)
        high = low + graph.max_level
        low[:, chains] = np.where(is_empty, graph.rank[vertex], graph.previous_rank[vertex])
        high[:, chains] = np.where(is_empty, graph.max_level[chains], graph.rank[vertex])
        solutions[chunk] = graph.encode_levels(1 + sampler.generator.integers(low, high))
    return solutions


class _HittingSetSampler:
    """Selects vertex `v` with prior probability `numerators[v] / denominators[v]`.

    Exact probabilities are integers over the common denominator `_scale`.
    """

    def __init__(
        self, numerators: IndexArray, denominators: IndexArray, rng: random.Random
    ) -> None:
        self._numerators, self._denominators, self._rng = numerators, denominators, rng
        self._vertex_count = len(numerators)
        self.generator = np.random.default_rng(rng.getrandbits(128))
        self._scale = compute_exact_product(denominators)
        self._moduli = moduli = get_moduli(self._scale)
        inverses = moduli.compute_inverses(denominators)
        self._probabilities = numerators[:, None] * inverses % moduli.primes
        self._scale_residues = moduli.compute_residues(self._scale)

    def sample_hitting_sets(self, edges: BitMatrix, size: int) -> BitMatrix:
        """Return `size` vertex sets from the prior, conditioned on hitting all `edges`."""
        # Floating point only selects the method that enforces an edge; both methods are exact.
        vertex_misses = 1 - self._numerators / self._denominators
        miss_probabilities = np.empty(len(edges))
        for chunk in iter_chunks(len(edges), self._vertex_count):
            incidence = unpack_bits(edges[chunk], self._vertex_count)
            miss_probabilities[chunk] = np.where(incidence, vertex_misses, 1).prod(axis=1)
        order = np.argsort(miss_probabilities, kind="stable")
        miss_probabilities = miss_probabilities[order]
        expected_misses = np.cumsum(miss_probabilities)
        is_deferred = (expected_misses <= TUNING.max_expected_misses) & (miss_probabilities <= 0.5)
        deferred_indices = order[is_deferred]
        sample_batch = self._make_sampler(np.delete(edges, deferred_indices, axis=0))
        accepted_batches, trial_count, accepted_count = [edges[:0]], 1, 0
        while accepted_count < size:
            expected_trials = (size - accepted_count) * trial_count // (accepted_count + 1)
            batch = sample_batch(min(expected_trials * 9 // 8 + 1, 4 * size))
            accepted_batches.append(batch[is_hitting_set(batch, edges[deferred_indices])])
            trial_count += len(batch)
            accepted_count += len(accepted_batches[-1])
        return np.vstack(accepted_batches)[:size]

    def _make_sampler(self, edges: BitMatrix) -> Callable[[int], BitMatrix]:
        """Return a function that samples a given number of hitting sets of `edges`."""
        segment = next(compile_circuit(edges, self._vertex_count, use_inclusion_exclusion=False))
        value_bytes = 4 * len(segment.gates) * len(self._moduli)
        if not segment.is_last or value_bytes > TUNING.circuit_segment_bytes:
            return lambda size: self._sample_by_branching(edges, size)
        values = segment.evaluate_nodes(self._probabilities, self._moduli.primes)

        def sample_batch(size: int) -> BitMatrix:
            batches = [
                pack_bits(self._traverse_circuit(segment, values, chunk.stop - chunk.start))
                for chunk in iter_chunks(size, self._vertex_count // 4)
            ]
            return np.vstack(batches)

        return sample_batch

    def _traverse_circuit(
        self, segment: CircuitSegment, values: Int32Array, size: int
    ) -> BoolArray:
        """Sample top-down, with a frontier of (sample, node, required truth value) triples."""
        shape = (size, self._vertex_count)
        is_selected: BoolArray = (
            self.generator.integers(self._denominators, size=shape) < self._numerators
        )
        sample = np.arange(size)
        node, truth = np.full(size, segment.outputs[0]), np.ones(size, np.bool_)
        while len(sample):
            check_deadline()
            is_gate = node >= segment.first_node
            is_vertex = (node > TRUE) & ~is_gate
            is_selected[sample[is_vertex], node[is_vertex] - FIRST_VERTEX] = truth[is_vertex]
            sample, node, truth = sample[is_gate], node[is_gate], truth[is_gate]

            keys, key_indices = np.unique(2 * node + truth, return_inverse=True)
            condition, base, plus = segment.gates[keys // 2 - segment.first_node, : PLUS + 1].T
            # P(condition | gate = truth) = P(condition) P(base = truth) / P(gate = truth)
            p_gate, p_condition, p_base = (
                self._scale_probabilities(values[nodes]) for nodes in (keys // 2, condition, base)
            )
            p_gate, p_base = (np.where(keys % 2, p, self._scale - p) for p in (p_gate, p_base))
            outcome = self._sample_bernoulli(
                p_condition * p_base, p_gate * self._scale, key_indices
            )
            branch = np.where(outcome, base[key_indices], plus[key_indices])
            node = np.append(condition[key_indices], branch)
            sample, truth = np.append(sample, sample), np.append(outcome, truth)
        return is_selected

    def _sample_by_branching(self, edges: BitMatrix, size: int) -> BitMatrix:
        """Sample the vertex of highest degree by counting, for a circuit that exceeds memory."""
        vertex_count = self._vertex_count
        vertex = count_degrees(edges, vertex_count).argmax()
        mask = pack_bits(np.arange(vertex_count)[None] == vertex)
        edges_if_true = edges[~(edges & mask).any(axis=1)]
        edges_if_false = edges & ~mask
        edges_if_false = edges_if_false[find_minimal_edges(edges_if_false)]
        numerator, denominator = int(self._numerators[vertex]), int(self._denominators[vertex])
        true_weight = numerator * self._compute_probability(edges_if_true)
        false_weight = (denominator - numerator) * self._compute_probability(edges_if_false)
        fraction = np.array([[true_weight], [true_weight + false_weight]], object)
        outcome = self._sample_bernoulli(fraction[0], fraction[1], np.zeros(size, np.intp))
        vertex_sets = np.empty((size, edges.shape[1]), np.uint64)
        if true_count := int(outcome.sum()):
            vertex_sets[outcome] = self.sample_hitting_sets(edges_if_true, true_count) | mask
        if false_count := size - true_count:
            vertex_sets[~outcome] = self.sample_hitting_sets(edges_if_false, false_count) & ~mask
        return vertex_sets

    def _compute_probability(self, edges: BitMatrix) -> int:
        """Return the probability of hitting all `edges`, multiplied by `_scale`."""
        if not edges.any(axis=1).all():
            return 0
        circuit = compile_circuit(edges, self._vertex_count)
        residues = evaluate_circuit(circuit, self._probabilities, self._moduli.primes)
        return int(self._scale_probabilities(residues[None])[0])

    def _scale_probabilities(self, residues: NDArray[np.integer]) -> BigIntArray:
        moduli = self._moduli
        return moduli.reconstruct_integers(residues * self._scale_residues % moduli.primes)

    def _sample_bernoulli(
        self, numerators: BigIntArray, denominators: BigIntArray, indices: IndexArray
    ) -> BoolArray:
        """Return exact Bernoulli trials with probabilities `(numerators/denominators)[indices]`."""
        scaled_numerators = numerators << TUNING.bernoulli_bits
        thresholds = (scaled_numerators // denominators).astype(np.int64)[indices]
        random_values = self.generator.integers(1 << TUNING.bernoulli_bits, size=len(indices))
        outcomes: BoolArray = random_values < thresholds
        for tie in np.flatnonzero(random_values == thresholds):
            denominator = denominators[indices[tie]]
            remainder = scaled_numerators[indices[tie]] % denominator
            outcomes[tie] = self._rng.randrange(denominator) < remainder
        return outcomes

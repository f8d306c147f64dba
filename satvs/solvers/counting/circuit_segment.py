"""Evaluation of one segment of an arithmetic circuit modulo many primes.

Reference (Barrett reduction): Barrett, "Implementing the Rivest Shamir and Adleman Public Key
Encryption Algorithm on a Standard Digital Signal Processor", 1986.

Node 4 is the product of the inputs 2 and 3:

>>> segment = CircuitSegment(np.array([[2, 3, 0, 3, 0]], np.int32), 4, np.array([4]), is_last=True)
>>> segment.evaluate_outputs(np.array([[6], [7]]), np.array([2**31 - 1])).tolist()
[[42]]
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from satvs.bitset import IndexArray, Int32Array, Int64Array, UInt32Array
from satvs.deadline import check_deadline
from satvs.solvers.counting.component_search import (
    BASE,
    CONDITION,
    FIRST_VERTEX,
    LAYER,
    MINUS,
    PLUS,
)
from satvs.solvers.jit import ONE, TieredKernel
from satvs.tuning import TUNING

_VALUES_PER_DEADLINE_CHECK = 1 << 15
# A block of columns should fit in the CPU cache. Large circuits exceed that to fill SIMD lanes.
_CPU_CACHE_BYTES, _MAX_BLOCK_BYTES = 1 << 20, 1 << 26


class CircuitSegment:
    """The part of a circuit that fits in memory. Almost every circuit is a single segment.

    Nodes are numbered: false, true, the vertices, the previous segment's outputs, then `gates`.
    """

    def __init__(
        self, nodes: Int32Array, first_node: int, outputs: Int32Array, is_last: bool
    ) -> None:
        self.gates = np.ascontiguousarray(nodes[:, :LAYER])
        self.first_node = first_node
        self.outputs = outputs
        self.is_last = is_last
        self._gate_layers = nodes[:, LAYER].copy()
        self._evaluated_count = 0

    def evaluate_outputs(self, inputs: Int64Array, primes: Int64Array) -> Int64Array:
        """Return the values of `outputs`, evaluating blocks of columns to bound memory."""
        column_bytes = 4 * (self.first_node + len(self.gates))
        cached_columns = _CPU_CACHE_BYTES // column_bytes & -64
        block_size = max(1, cached_columns, min(128, _MAX_BLOCK_BYTES // column_bytes))
        blocks = (slice(start, start + block_size) for start in range(0, len(primes), block_size))
        values = [
            self.evaluate_nodes(inputs[:, block], primes[block])[self.outputs] for block in blocks
        ]
        return np.hstack(values, dtype=np.int64)

    def evaluate_nodes(self, inputs: Int64Array, primes: Int64Array) -> Int32Array:
        """Return the value of every node. `inputs` has one column per entry of `primes`."""
        values = np.empty((self.first_node + len(self.gates), len(primes)), np.int32)
        values[:FIRST_VERTEX] = [[0], [1]]
        values[FIRST_VERTEX : FIRST_VERTEX + len(inputs)] = inputs
        self._evaluated_count += values.size
        if self._evaluated_count > TUNING.jit_threshold_seconds * TUNING.circuit_values_per_second:
            constants = np.array([primes, (1 << 62) // primes], np.uint32)
            unsigned_values, gate = values.view(np.uint32), 0
            while gate < len(self.gates):
                gate = _evaluate_gates.run_compiled(self.gates, constants, unsigned_values, gate)
            return values
        # Below the JIT threshold, numpy evaluates one topological layer at a time.
        chunk_size = max(1, _VALUES_PER_DEADLINE_CHECK // len(primes))
        for nodes, operands in self._layers:
            for start in range(0, len(nodes), chunk_size):
                check_deadline()
                chunk = slice(start, start + chunk_size)
                condition, base, plus, minus = values.take(operands[:, chunk], axis=0)
                value = (primes + 1 - condition) * (primes + (plus - minus)) + base
                values[nodes[chunk]] = value % primes
        return values

    @cached_property
    def _layers(self) -> list[tuple[IndexArray, Int32Array]]:
        """The nodes of each topological layer, and their operands."""
        ends = np.cumsum(np.bincount(self._gate_layers)).tolist()
        order = np.argsort(self._gate_layers.astype(np.min_scalar_type(len(ends))), kind="stable")
        operands = self.gates.take(order, axis=0).T
        order += self.first_node
        return [(order[start:end], operands[:, start:end]) for start, end in pairwise([0, *ends])]


@TieredKernel
def _evaluate_gates(
    steps: int, gates: Int32Array, constants: UInt32Array, values: UInt32Array, start: int
) -> int:
    """Evaluate `gates` from index `start`, and return the next index.

    Barrett reduction has no division, so the column loop vectorises. Row 0 of `constants` holds the
    primes, which are between 2³⁰ and 2³¹, and row 1 holds `2⁶² // prime`.
    """
    first_node, shift = len(values) - len(gates), np.uint64(31)
    end = min(len(gates), start + 1 + steps // values.shape[1])
    for gate in range(start, end):
        condition, base = values[gates[gate, CONDITION]], values[gates[gate, BASE]]
        plus, minus = values[gates[gate, PLUS]], values[gates[gate, MINUS]]
        result = values[first_node + gate]
        for column in range(len(result)):
            prime = np.uint64(constants[0, column])
            # A negative difference wraps around to a large value, so `min` selects the residue.
            difference = np.uint32(plus[column] - minus[column])
            difference = min(difference, np.uint32(difference + prime))
            value = np.uint32(prime + ONE - condition[column]) * np.uint64(difference)
            value += base[column]
            quotient = np.uint32(value >> shift) * np.uint64(constants[1, column]) >> shift
            value -= np.uint32(quotient) * prime
            value = min(value, value - prime - prime)
            result[column] = min(value, value - prime)
    return end

"""Knowledge compilation of a hypergraph to an arithmetic circuit, for weighted model counting.

Problem: each vertex is selected independently with its own probability; compute the probability
that the selected set hits every edge. The circuit is evaluated modulo primes, where probabilities
are exact and fit in a machine word, and one circuit serves any number of weightings.

Reference: Darwiche and Marquis, "A Knowledge Compilation Map", 2002.

One edge of two vertices, each of probability 1/2, is hit with probability 3/4:

>>> prime = 2**31 - 1
>>> circuit = compile_circuit(np.array([[0b11]], np.uint64), vertex_count=2)
>>> residues = evaluate_circuit(circuit, np.full((2, 1), pow(2, -1, prime)), np.array([prime]))
>>> 4 * int(residues[0]) % prime
3
"""

from collections.abc import Iterable, Iterator

import numpy as np

from satvs.bitset import BitMatrix, Int32Array, Int64Array
from satvs.messages import log_work
from satvs.solvers.counting.circuit_segment import CircuitSegment
from satvs.solvers.counting.component_search import (
    FIRST_VERTEX,
    HASH,
    NODE_COLUMNS,
    TRUE,
    search_components,
)
from satvs.solvers.counting.components import (
    ACTION,
    FREE_OFFSET,
    HIT,
    KEYS,
    NODES,
    SIZE,
    SIZE_COUNT,
    TASK_COLUMNS,
    TASK_SET_COUNT,
    TASKS,
    VERTICES,
    ComponentCache,
    ScratchBuffers,
    SearchStack,
)
from satvs.solvers.counting.elimination_order import compute_centrality
from satvs.solvers.jit import ONES, grow_array
from satvs.tuning import TUNING


def evaluate_circuit(
    circuit: Iterable[CircuitSegment], probabilities: Int64Array, primes: Int64Array
) -> Int64Array:
    """Return the value of `circuit` for each column of `probabilities`, modulo `primes`.

    `probabilities` has one row per vertex, and one column per entry of `primes`.
    """
    outputs = probabilities[:0]
    for segment in circuit:
        outputs = segment.evaluate_outputs(np.vstack([probabilities, outputs]), primes)
    values: Int64Array = outputs[0]
    return values


def compile_circuit(
    edges: BitMatrix, vertex_count: int, *, use_inclusion_exclusion: bool = True
) -> Iterator[CircuitSegment]:
    """Yield the segments of the circuit of `edges`, which must be minimal and non-empty.

    Without `use_inclusion_exclusion`, every node is an if-then-else, as sampling requires: BASE if
    CONDITION is true, and PLUS otherwise.
    """
    edge_count, word_count = edges.shape
    centrality = compute_centrality(edges, vertex_count)
    max_nodes = max(16, TUNING.circuit_segment_bytes // (4 * NODE_COLUMNS + 8 * word_count + 16))
    max_keys = max(2 * edge_count, TUNING.circuit_segment_bytes // 4)
    stack = _create_stack(edge_count, word_count)
    nodes = np.empty((min(1024, max_nodes), NODE_COLUMNS), np.int32)
    cache = ComponentCache(
        nodes,
        node_sets=np.empty((len(nodes), word_count), np.uint64),
        keys=np.empty(min(8 * len(nodes) + edge_count, max_keys), np.int32),
        slots=_build_hash_table(nodes, 0),
    )
    scratch = ScratchBuffers(
        residual_edges=np.empty((edge_count + 1, word_count), np.uint64),
        signatures=np.empty(edge_count + 1, np.uint64),
        edge_indices=np.empty(edge_count + 1, np.int32),
        worklist=np.empty(edge_count + 1, np.int32),
        scores=np.zeros(64 * word_count, np.int64),
        edge_weights=np.empty(edge_count, np.int64),
    )
    sizes = np.zeros(SIZE_COUNT, np.int64)
    sizes[TASKS] = 1
    first_node, flushed_count = FIRST_VERTEX + vertex_count, 0

    run_slice = search_components.select_tier(edge_count * (edge_count // 8 + 64 * word_count))
    while sizes[TASKS]:
        if not run_slice(
            edges, use_inclusion_exclusion, centrality, stack, cache, scratch, sizes, first_node
        ):
            continue
        task_count, product_count, node_count, key_count = sizes.tolist()
        size, free_offset = stack.tasks[task_count - 1, [SIZE, FREE_OFFSET]].tolist()
        stack = SearchStack(
            grow_array(stack.tasks, task_count + size + 4),
            grow_array(stack.task_sets, task_count + size + 4),
            grow_array(stack.edge_lists, free_offset + size),
            grow_array(stack.products, product_count + 1),
        )
        if node_count + 2 > max_nodes or key_count + size > max_keys:
            # Flush the segment. The unfinished products are its outputs and the next one's inputs.
            output_indices = np.flatnonzero(stack.products[:product_count] != TRUE)
            outputs = stack.products[output_indices]
            yield CircuitSegment(cache.nodes[:node_count], first_node, outputs, is_last=False)
            stack.products[output_indices] = FIRST_VERTEX + vertex_count + np.arange(len(outputs))
            first_node = FIRST_VERTEX + vertex_count + len(outputs)
            flushed_count += node_count
            sizes[[NODES, KEYS]] = 0
            cache.slots[:] = -1
        elif node_count + 2 > len(cache.nodes):
            nodes = grow_array(cache.nodes, node_count + 2, max_nodes)
            node_sets = grow_array(cache.node_sets, node_count + 2, max_nodes)
            slots = _build_hash_table(nodes, node_count)
            cache = ComponentCache(nodes, node_sets, cache.keys, slots)
        else:
            cache = cache._replace(keys=grow_array(cache.keys, key_count + size, max_keys))
    log_work("component caching", edges=edge_count, nodes=flushed_count + int(sizes[NODES]))
    root = stack.products[:1].copy()
    yield CircuitSegment(cache.nodes[: sizes[NODES]], first_node, root, is_last=True)


def _create_stack(edge_count: int, word_count: int) -> SearchStack:
    """Return a stack whose only task decomposes the entire hypergraph."""
    tasks = np.zeros((edge_count + 64, TASK_COLUMNS), np.int32)
    tasks[0, [ACTION, SIZE, FREE_OFFSET]] = HIT, edge_count, edge_count
    task_sets = np.zeros((len(tasks), TASK_SET_COUNT, word_count), np.uint64)
    task_sets[0, VERTICES] = ONES
    edge_lists = np.arange(8 * edge_count + 64, dtype=np.int32)
    return SearchStack(tasks, task_sets, edge_lists, products=np.empty(256, np.int32))


def _build_hash_table(nodes: Int32Array, node_count: int) -> Int32Array:
    """Return `ComponentCache.slots` for the first `node_count` rows of `nodes`."""
    slots = np.full(2 << len(nodes).bit_length(), -1, np.int32)
    hashes = nodes[:node_count, HASH]
    cached_rows = np.flatnonzero(hashes >= 0)
    np.maximum.at(slots, hashes[cached_rows] & len(slots) - 1, cached_rows.astype(np.int32))
    return slots

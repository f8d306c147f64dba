"""The kernel of hitting-set counting: DPLL-style search with component caching.

It branches, removes subsumed edges, splits the residual hypergraph into connected components, and
looks each one up in a cache. It does no arithmetic: the trace of the search is recorded as an
arithmetic circuit. `circuit.py` drives the kernel and has an example.

References: Thurley, "sharpSAT - Counting Models with Advanced Component Caching and Implicit BCP",
2006; Huang and Darwiche, "The Language of Search", 2007.
"""

import numpy as np

from satvs.bitset import BitMatrix, Int32Array, Int64Array
from satvs.solvers.counting.branching import push_branches
from satvs.solvers.counting.components import (
    ACTION,
    FREE_OFFSET,
    JOIN_CASES,
    KEYS,
    NODES,
    PRODUCTS,
    SIZE,
    SOLVE,
    START,
    TASK_HASH,
    TASKS,
    VERTICES,
    ComponentCache,
    ScratchBuffers,
    SearchStack,
    condition_edges,
    split_components,
)
from satvs.solvers.jit import ZERO, TieredKernel, count_trailing_zeros, popcount

FALSE, TRUE, FIRST_VERTEX = range(3)

# The columns of a node, whose value is BASE + (1 - CONDITION) * (PLUS - MINUS). LAYER is its
# topological depth, and the last three columns identify its component.
CONDITION, BASE, PLUS, MINUS, LAYER, _KEY_OFFSET, _KEY_SIZE, HASH, NODE_COLUMNS = range(9)


@TieredKernel
def search_components(
    steps: int,
    edges: BitMatrix,
    use_inclusion_exclusion: bool,
    centrality: Int64Array,
    stack: SearchStack,
    cache: ComponentCache,
    scratch: ScratchBuffers,
    sizes: Int64Array,
    first_node: int,
) -> bool:
    """Run the tasks on `stack`. Return True if an array must grow before the next task.

    Row 0 of `cache.nodes` is node number `first_node`.
    """
    tasks, task_sets, edge_lists, products = stack
    nodes, node_sets, keys, slots = cache
    word_count = edges.shape[1]
    while sizes[TASKS] and steps > 0:
        task = sizes[TASKS] - 1
        action, start, size = tasks[task, ACTION], tasks[task, START], tasks[task, SIZE]
        if (
            task + size + 4 > len(tasks)
            or tasks[task, FREE_OFFSET] + size > len(edge_lists)
            or sizes[PRODUCTS] + 1 > len(products)
            or sizes[NODES] + 2 > len(nodes)
            or sizes[KEYS] + size > len(keys)
        ):
            return True
        steps -= 10 + 4 * size * word_count
        sizes[TASKS] = task
        if action < SOLVE:
            products[sizes[PRODUCTS]] = TRUE
            sizes[PRODUCTS] += 1
            residual_count, shortened_count = condition_edges(edges, stack, scratch, task)
            steps -= shortened_count * residual_count // 4
            steps -= split_components(stack, scratch, sizes, residual_count)
            continue

        if action == SOLVE:
            node = _find_single_vertex_node(task_sets, task) if size == 1 else -1
            if node < 0:
                row = slots[tasks[task, TASK_HASH] & len(slots) - 1]
                if not _is_cache_hit(edges, stack, cache, task, row):
                    steps -= push_branches(
                        edges, use_inclusion_exclusion, centrality, stack, scratch, task
                    )
                    sizes[TASKS] = task + 4
                    continue
                node = first_node + row
        else:
            sizes[PRODUCTS] -= 3
            top = sizes[PRODUCTS]
            condition, hit, missed = products[top], products[top + 1], products[top + 2]
            plus, minus = (missed, hit) if action == JOIN_CASES else (np.int32(FALSE), missed)
            row = _add_node(nodes, sizes, first_node, condition, hit, plus, minus)
            nodes[row, _KEY_OFFSET], nodes[row, _KEY_SIZE] = sizes[KEYS], size
            nodes[row, HASH] = tasks[task, TASK_HASH]
            slots[nodes[row, HASH] & len(slots) - 1] = row
            for word in range(word_count):
                node_sets[row, word] = task_sets[task, VERTICES, word]
            for index in range(size):
                keys[sizes[KEYS] + index] = edge_lists[start + index]
            sizes[KEYS] += size
            node = first_node + row

        product = products[sizes[PRODUCTS] - 1]
        if product != TRUE:
            factor, false = np.int32(node), np.int32(FALSE)
            node = first_node + _add_node(nodes, sizes, first_node, factor, product, false, product)
        products[sizes[PRODUCTS] - 1] = node
    return False


def _add_node(
    nodes: Int32Array,
    sizes: Int64Array,
    first_node: int,
    condition: np.int32,
    base: np.int32,
    plus: np.int32,
    minus: np.int32,
) -> int:
    """Append a node without a cache key, and return its row."""
    row: int = sizes[NODES]
    sizes[NODES] += 1
    nodes[row, CONDITION], nodes[row, BASE] = condition, base
    nodes[row, PLUS], nodes[row, MINUS] = plus, minus
    layer = 0
    for column in range(LAYER):
        child = nodes[row, column] - first_node
        if child >= 0 and nodes[child, LAYER] >= layer:
            layer = nodes[child, LAYER] + 1
    nodes[row, LAYER], nodes[row, _KEY_SIZE], nodes[row, HASH] = layer, 0, -1
    return row


def _find_single_vertex_node(task_sets: BitMatrix, task: int) -> int:
    """Return the input node of the only vertex of `task`, or -1 if it has several."""
    vertex_count, node = 0, 0
    for word in range(task_sets.shape[2]):
        vertices = task_sets[task, VERTICES, word]
        if vertices:
            vertex_count += popcount(vertices)
            node = FIRST_VERTEX + 64 * word + count_trailing_zeros(vertices)
    return node if vertex_count == 1 else -1


def _is_cache_hit(
    edges: BitMatrix, stack: SearchStack, cache: ComponentCache, task: int, row: int
) -> bool:
    """Return whether node `row` has the component of `task`, comparing the full key."""
    tasks, task_sets, edge_lists, _ = stack
    nodes, node_sets, keys, _ = cache
    if row < 0 or nodes[row, HASH] != tasks[task, TASK_HASH]:
        return False
    if nodes[row, _KEY_SIZE] != tasks[task, SIZE]:
        return False
    difference = ZERO
    for word in range(edges.shape[1]):
        vertices = task_sets[task, VERTICES, word]
        difference |= vertices ^ node_sets[row, word]
        for index in range(tasks[task, SIZE]):
            edge = edge_lists[tasks[task, START] + index]
            cached_edge = keys[nodes[row, _KEY_OFFSET] + index]
            difference |= (edges[edge, word] ^ edges[cached_edge, word]) & vertices
    return not difference

"""All conjunctions of conditions, grouped by extent, as a multi-valued decision diagram.

Each layer is one attribute, and a path selects one condition per layer. Partial conjunctions with
the same extent and the same number of conditions left share a node, so the diagram is much smaller
than the set of paths. The terminal nodes are the *classes*: the distinct extents of complete
conjunctions. The *multiplicity* of a class is its number of paths.

An ordered attribute has quadratically many intervals. So a path selects the lower bound first,
which leads to an *interval node*, and then the upper bound. Many parents share an interval node.

>>> from satvs.solvers.extents.rows import RowLayout
>>> layout = RowLayout(np.array([1, 1]))
>>> conditions = layout.pack_extents(np.array([[1, 1], [1, 0], [1, 1], [1, 0]], bool))
>>> bounds =  DiagramBounds(max_conditions=2, max_uncovered=2, max_negatives=0, max_errors=2)
>>> layers = Layers(conditions, np.array([0, 2, 4]), np.array([0, 0]))
>>> diagram, _ = build_diagram(layers, layout.weights, bounds, WorkBudget())
>>> diagram.multiplicities.tolist()
[1, 3]
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from satvs import limits
from satvs.bitset import HASH_MULTIPLIER, BitMatrix, BoolArray, IndexArray, Int32Array, Int64Array
from satvs.budget import WorkBudget
from satvs.solvers.extents.rows import WordWeights
from satvs.solvers.jit import ZERO, TieredKernel, grow_array, popcount

# The columns of an edge. It stands for the conditions `_FIRST.._STOP - 1`, which have one child.
_PARENT, _CHILD, _FIRST, _STOP = range(4)
# The bit offsets of the fields in a node's key. The nodes of layer i have the level 2i, and its
# interval nodes 2i + 1; terminals follow the last layer. The quota is the number of conditions
# left. An interval node selects one of the upper bounds from `_LOW` and below `_HIGH`.
_LOW, _HIGH, _QUOTA, _LEVEL = range(0, 60, 15)
_FIELD_MASK = (1 << 15) - 1
# The entries of the builder's state.
_CURRENT_LEVEL, _NEXT_PARENT, _NODE_COUNT, _EDGE_COUNT, _HASHED_COUNT = range(5)
# The memory of a search per class, beside its extent.
_NODE_OVERHEAD_WORDS = 8
_STEPS_PER_TICK = 250


class DiagramBounds(NamedTuple):
    """The conjunctions that the diagram contains. All weights are those of `WordWeights`."""

    max_conditions: int
    max_uncovered: int
    """The maximum weight of the positive rows outside the extent."""
    max_negatives: int
    """The maximum weight of the negative rows inside the extent."""
    max_errors: int
    """The maximum sum of those two weights."""


class Layers(NamedTuple):
    """The conditions of all attributes."""

    extents: BitMatrix
    offsets: IndexArray
    """The first condition of each layer, which covers all rows and takes no quota; then the end."""
    bound_counts: IndexArray
    """The number w of upper bounds of each layer, or 0 if its intervals are not to be split.

    Such a layer has w + 1 disjoint values. It ends with the intervals `low..w` for `low` in `0..w`,
    and then those with `high < w`, sorted by `(low, high)`.
    """


class _Builder(NamedTuple):
    nodes: BitMatrix
    """The words of each node's extent, followed by its key."""
    edges: Int32Array
    hash_table: Int32Array
    """Open addressing; an entry is a node index plus 1, or 0."""
    level_starts: Int64Array
    """For each level, an index below which it has no node."""
    value_negatives: Int64Array
    """The negative weight of each value in the current parent."""
    state: Int64Array


class _Numbering(NamedTuple):
    """A numbering of all paths by their last node and last edge."""

    node_offsets: Int64Array
    """The first number of each node."""
    node_positions: IndexArray
    """The first position of each node in `edge_order`."""
    edge_order: Int32Array
    edge_offsets: Int64Array
    """The first number at each position."""


@dataclass(frozen=True, eq=False)
class ExtentDiagram:
    """The diagram without its extents. Node 0 is the root."""

    node_count: int
    condition_count: int
    edges: Int32Array
    """In topological order."""
    class_nodes: IndexArray
    """The terminal node of each class."""

    @property
    def multiplicities(self) -> Int64Array:
        """The number of paths of each class."""
        return self._node_paths[self.class_nodes]

    def count_paths(self, is_allowed: BoolArray) -> Int64Array:
        """Return the multiplicities of the paths with only allowed conditions.

        `is_allowed` has the shape (conditions, queries), and the result (classes, queries). The
        caller ensures that the number of paths is below 2⁶³.
        """
        return self._count_node_paths(is_allowed)[self.class_nodes]

    def iter_path_conditions(
        self, classes: IndexArray, ranks: Int64Array
    ) -> Iterator[tuple[IndexArray, IndexArray]]:
        """Unrank paths: yield indices into `classes`, and one condition of each of those paths.

        Each rank is below the multiplicity of its class.
        """
        path_counts, (node_offsets, _, edge_order, edge_offsets) = self._node_paths, self._numbering
        indices, nodes = np.arange(len(classes)), self.class_nodes[classes]
        while len(indices := indices[is_inner := nodes > 0]):
            ranks = ranks[is_inner] + node_offsets[nodes[is_inner]]
            positions = edge_offsets.searchsorted(ranks, "right") - 1
            edges = self.edges[edge_order[positions]].astype(np.intp)
            nodes = edges[:, _PARENT]
            condition_offsets, ranks = np.divmod(
                ranks - edge_offsets[positions], path_counts[nodes]
            )
            yield indices, edges[:, _FIRST] + condition_offsets

    @cached_property
    def _node_paths(self) -> Int64Array:
        return self._count_node_paths(np.ones((self.condition_count, 1), np.bool_)).ravel()

    @cached_property
    def _numbering(self) -> _Numbering:
        paths = self._node_paths
        edge_counts = np.bincount(self.edges[:, _CHILD], minlength=self.node_count)
        numbering = _Numbering(
            paths.cumsum() - 1,  # No edge ends in the root, whose path count is 1.
            edge_counts.cumsum(),
            np.empty(len(self.edges), np.int32),
            np.empty(len(self.edges), np.int64),
        )
        stop = len(self.edges)
        while stop:
            stop = _number_paths(self.edges, stop, paths, numbering)
        return numbering

    def _count_node_paths(self, is_allowed: BoolArray) -> Int64Array:
        allowed_counts = np.zeros((len(is_allowed) + 1, is_allowed.shape[1]), np.int64)
        np.cumsum(is_allowed, axis=0, out=allowed_counts[1:])
        path_counts = np.zeros((self.node_count, is_allowed.shape[1]), np.int64)
        path_counts[0] = 1
        edge_index = 0
        while edge_index < len(self.edges):
            edge_index = _propagate_counts(self.edges, edge_index, allowed_counts, path_counts)
        return path_counts


def build_diagram(
    layers: Layers, weights: WordWeights, bounds: DiagramBounds, budget: WorkBudget
) -> tuple[ExtentDiagram, BitMatrix]:
    """Return the diagram and the extent of each class. Raise `LimitError` if it is too large."""
    word_count, layer_count = layers.extents.shape[1], len(layers.bound_counts)
    headroom = int(np.diff(layers.offsets).max()) + 2
    root_key = np.uint64(min(bounds.max_conditions, layer_count) << _QUOTA)
    builder = _Builder(
        np.append(layers.extents[0], root_key)[None],
        np.empty((0, 4), np.int32),
        np.empty(0, np.int32),
        np.zeros(2 * layer_count + 3, np.int64),
        np.empty(layers.bound_counts.max(), np.int64),
        np.array([0, 0, 1, 0, 0]),
    )
    state, edge_limit = builder.state, limits.EXTENT_EDGES
    max_nodes = limits.EXTENT_WORDS.maximum // (word_count + _NODE_OVERHEAD_WORDS) + headroom
    while state[_CURRENT_LEVEL] < 2 * layer_count:
        node_count, edge_count = int(state[_NODE_COUNT]), int(state[_EDGE_COUNT])
        limits.EXTENT_WORDS.check(node_count * (word_count + _NODE_OVERHEAD_WORDS))
        edge_limit.check(edge_count)
        nodes = grow_array(builder.nodes, node_count + headroom, max_nodes)
        hash_table = builder.hash_table
        if len(hash_table) < 2 * len(nodes):
            hash_table = np.zeros(1 << (2 * len(nodes)).bit_length(), np.int32)
            state[_HASHED_COUNT] = 0
        edges = grow_array(builder.edges, edge_count + headroom, edge_limit.maximum + headroom)
        builder = builder._replace(nodes=nodes, edges=edges, hash_table=hash_table)
        expand_nodes = _expand_nodes.select_tier(headroom * word_count)
        steps = expand_nodes(builder, layers, weights, bounds, headroom)
        budget.charge_ticks(steps / _STEPS_PER_TICK)
    nodes = builder.nodes[: state[_NODE_COUNT]]
    class_nodes = np.flatnonzero(nodes[:, -1] == 2 * layer_count << _LEVEL)
    edges = builder.edges[: state[_EDGE_COUNT]]
    diagram = ExtentDiagram(len(nodes), len(layers.extents), edges, class_nodes)
    return diagram, nodes[class_nodes, :-1]


@TieredKernel
def _expand_nodes(
    steps: int,
    builder: _Builder,
    layers: Layers,
    weights: WordWeights,
    bounds: DiagramBounds,
    headroom: int,
) -> int:
    """Expand nodes level by level while the arrays have `headroom` rows. Return the steps used."""
    nodes, edges, hash_table, level_starts, _, state = builder
    initial_steps, word_count = steps, layers.extents.shape[1]
    level, parent = state[_CURRENT_LEVEL], state[_NEXT_PARENT]
    for node in range(state[_HASHED_COUNT], state[_NODE_COUNT]):
        _intern_node(nodes, hash_table, node)
    while (
        steps > 0
        and level < 2 * len(layers.bound_counts)
        and state[_NODE_COUNT] + headroom <= len(nodes)
        and state[_EDGE_COUNT] + headroom <= len(edges)
    ):
        if parent == state[_NODE_COUNT]:
            level += 1
            level_starts[level + 2], parent = parent, level_starts[level]
            continue
        key = int(np.int64(nodes[parent, word_count]))
        if key >> _LEVEL == level:
            layer, quota = level // 2, key >> _QUOTA & _FIELD_MASK
            bound_count = layers.bound_counts[layer] if quota else 0
            first_interval = layers.offsets[layer + 1] - bound_count * (bound_count + 1) // 2
            first = layers.offsets[layer]
            stop = first_interval if quota else first + 1
            if level % 2:
                first = first_interval + (key >> _LOW & _FIELD_MASK)
                stop = first_interval + (key >> _HIGH & _FIELD_MASK)
            elif bound_count:
                _split_intervals(builder, layers, weights, bounds, parent, layer, quota)
                steps -= 2 * bound_count * (word_count + 4)
            _apply_conditions(builder, layers, weights, bounds, parent, layer, quota, first, stop)
            steps -= 1 + (stop - first) * (word_count + 4)
        parent += 1
    state[_CURRENT_LEVEL], state[_NEXT_PARENT] = level, parent
    state[_HASHED_COUNT] = state[_NODE_COUNT]
    return initial_steps - steps


def _apply_conditions(
    builder: _Builder,
    layers: Layers,
    weights: WordWeights,
    bounds: DiagramBounds,
    parent: int,
    layer: int,
    quota: int,
    first: int,
    stop: int,
) -> None:
    """Add the edges of `parent` for the conditions `first..stop - 1`."""
    nodes, conditions, trivial = builder.nodes, layers.extents, layers.offsets[layer]
    child = -1
    for condition in range(first, stop):
        changed_bits = ZERO
        for word in range(np.uint64(conditions.shape[1])):
            difference = conditions[condition, word] ^ conditions[condition - 1, word]
            changed_bits |= nodes[parent, word] & difference
        if changed_bits or condition <= max(first, trivial + 1):
            key = _make_key(layers, layer + 1, quota - (condition > trivial))
            child = _find_child(builder, layers, weights, bounds, parent, condition, key)
            _add_edge(builder, parent, child, condition, condition + 1)
        elif child >= 0:
            builder.edges[builder.state[_EDGE_COUNT] - 1, _STOP] += 1


def _split_intervals(
    builder: _Builder,
    layers: Layers,
    weights: WordWeights,
    bounds: DiagramBounds,
    parent: int,
    layer: int,
    quota: int,
) -> None:
    """Add the edges of `parent` for the intervals with an upper bound.

    Those that contain a row of `parent` pass through an interval node, which is the same for all
    lower bounds between two rows. The others lead directly to the empty extent.
    """
    nodes, conditions, value_negatives = builder.nodes, layers.extents, builder.value_negatives
    bound_count, singleton = layers.bound_counts[layer], layers.offsets[layer + 1]
    first_lower_bound = singleton - (bound_count + 1) * (bound_count + 2) // 2
    is_last = quota == 1 or layer + 1 == len(layers.bound_counts)
    next_value = high = bound_count
    negatives, edge, empty_child = 0, -1, -2  # -2: not looked up yet.
    for low in range(bound_count - 1, -1, -1):
        singleton -= bound_count - low  # The condition `low..low`.
        row_bits, value_negatives[low] = ZERO, 0
        for word in range(np.uint64(conditions.shape[1])):
            bits = nodes[parent, word] & conditions[singleton, word]
            row_bits |= bits
            if is_last and word >= np.uint64(weights.positive_words):
                value_negatives[low] += popcount(bits) << weights.shifts[word]
        if not row_bits:
            if empty_child == -2:
                key = _make_key(layers, layer + 1, quota - 1)
                empty_child = _find_child(builder, layers, weights, bounds, parent, singleton, key)
            _add_edge(builder, parent, empty_child, singleton, singleton + next_value - low)
            if edge >= 0:
                builder.edges[edge, _FIRST] -= 1
            continue
        next_value, edge = low, -1
        negatives += value_negatives[low]
        while high > low and negatives > bounds.max_negatives:
            high -= 1
            negatives -= value_negatives[high]
        if high > low:
            key = 2 * layer + 1 << _LEVEL | quota << _QUOTA | high << _HIGH | low << _LOW
            widest = singleton + high - 1 - low
            child = _find_child(builder, layers, weights, bounds, parent, widest, key)
            edge = builder.state[_EDGE_COUNT] if child >= 0 else -1
            _add_edge(builder, parent, child, first_lower_bound + low, first_lower_bound + low + 1)


def _make_key(layers: Layers, layer: int, quota: int) -> int:
    """Return the key of a node of `layer`, or that of a terminal if no condition can follow."""
    layer_count = len(layers.bound_counts)
    quota = min(quota, layer_count - layer)
    return 2 * layer << _LEVEL | quota << _QUOTA if quota > 0 else 2 * layer_count << _LEVEL


def _find_child(
    builder: _Builder,
    layers: Layers,
    weights: WordWeights,
    bounds: DiagramBounds,
    parent: int,
    condition: int,
    key: int,
) -> int:
    """Return the node with `key` for the rows of `parent` in `condition`; -1 if out of `bounds`."""
    shifts, positive_words, positive_total = weights
    nodes, word_count = builder.nodes, layers.extents.shape[1]
    free_node, positives, negatives = builder.state[_NODE_COUNT], 0, 0
    for word in range(np.uint64(word_count)):
        bits = nodes[parent, word] & layers.extents[condition, word]
        nodes[free_node, word] = bits
        weight = popcount(bits) << shifts[word]
        positives += weight if word < np.uint64(positive_words) else 0
        negatives += 0 if word < np.uint64(positive_words) else weight
    uncovered = positive_total - positives
    is_terminal = key >> _LEVEL == 2 * len(layers.bound_counts)
    max_negatives = min(bounds.max_negatives, bounds.max_errors - uncovered)
    if uncovered > bounds.max_uncovered or (is_terminal and negatives > max_negatives):
        return -1
    nodes[free_node, word_count] = key
    child = _intern_node(nodes, builder.hash_table, free_node)
    builder.state[_NODE_COUNT] += child == free_node
    return child


def _add_edge(builder: _Builder, parent: int, child: int, first: int, stop: int) -> None:
    """Append an edge, unless `child` is -1."""
    if child >= 0:
        edges, edge = builder.edges, builder.state[_EDGE_COUNT]
        edges[edge, _PARENT], edges[edge, _CHILD] = parent, child
        edges[edge, _FIRST], edges[edge, _STOP] = first, stop
        builder.state[_EDGE_COUNT] += 1


def _intern_node(nodes: BitMatrix, hash_table: Int32Array, node: int) -> int:
    """Return the node in `hash_table` that equals `node`, after inserting `node` if none does."""
    digest = ZERO
    for word in range(np.uint64(nodes.shape[1])):
        digest = (digest ^ nodes[node, word] ^ digest >> np.uint64(29)) * HASH_MULTIPLIER
    digest = (digest ^ digest >> np.uint64(32)) * HASH_MULTIPLIER
    slot = np.int64(digest >> np.uint64(32)) & len(hash_table) - 1
    while hash_table[slot]:
        other, different_bits = int(hash_table[slot]) - 1, ZERO
        for word in range(np.uint64(nodes.shape[1])):
            different_bits |= nodes[node, word] ^ nodes[other, word]
        if not different_bits:
            return other
        slot = slot + 1 & len(hash_table) - 1
    hash_table[slot] = node + 1
    return node


@TieredKernel
def _propagate_counts(
    steps: int, edges: Int32Array, start: int, allowed_counts: Int64Array, path_counts: Int64Array
) -> int:
    """Add the paths through the edges from `start` to their children. Return the next edge."""
    query_count = path_counts.shape[1]
    stop = min(len(edges), start + 1 + steps // (query_count + 1))
    for edge in range(start, stop):
        parent, child = path_counts[edges[edge, _PARENT]], path_counts[edges[edge, _CHILD]]
        low, high = allowed_counts[edges[edge, _FIRST]], allowed_counts[edges[edge, _STOP]]
        for query in range(query_count):
            child[query] += parent[query] * (high[query] - low[query])
    return stop


@TieredKernel
def _number_paths(
    steps: int, edges: Int32Array, stop: int, path_counts: Int64Array, numbering: _Numbering
) -> int:
    """Counting-sort the edges before `stop` by child, from the end. Return the next `stop`.

    `node_offsets` and `node_positions` descend from the end of each node's range to its start.
    """
    node_offsets, node_positions, edge_order, edge_offsets = numbering
    start = max(0, stop - steps)
    for edge in range(stop - 1, start - 1, -1):
        child, width = edges[edge, _CHILD], edges[edge, _STOP] - edges[edge, _FIRST]
        node_offsets[child] -= path_counts[edges[edge, _PARENT]] * width
        node_positions[child] -= 1
        edge_order[node_positions[child]] = edge
        edge_offsets[node_positions[child]] = node_offsets[child]
    return start

"""A kernel that grows one extremely randomised regression tree on gradients.

A split is a condition `low <= code <= high` on a random attribute, taken from the value of a random
row of the node: an equality for an unordered or missing value, and otherwise a half-line. The best
of a few such candidates is used, so nothing is sorted or binned, and its bound moves to the middle
of its gap. The statistics are integers, so the interpreted and the compiled kernel grow the same
tree.

Reference: P. Geurts, D. Ernst and L. Wehenkel, "Extremely randomized trees", Machine Learning 63,
2006.
"""

from typing import NamedTuple

import numpy as np

from satvs.bitset import Int32Array
from satvs.solvers.jit import TieredKernel

# The columns of `TreeBuffers.nodes`: a node's range of `order`, and its condition.
_START, _STOP, _ATTRIBUTE, _LOW, _HIGH = range(5)


class TreeInput(NamedTuple):
    codes: Int32Array
    """The codes of the whole table, below 2**30, with shape (attributes, rows)."""
    ordered_counts: Int32Array
    """For each attribute, the number of leading codes that are ordered."""
    sample_rows: Int32Array
    """The rows that select the splits."""
    statistics: Int32Array
    """With shape (classes, sample). The gradients of a row sum to 0, so the last class's is
    implied, and the Hessian replaces it."""
    regularisation: int
    """Added to the Hessian of each child."""
    random_numbers: Int32Array
    """Non-negative, with shape (inner nodes, candidates, 2)."""


class TreeBuffers(NamedTuple):
    """The kernel's working memory. The children of node `i` are `2i + 1` and `2i + 2`."""

    nodes: Int32Array
    order: Int32Array
    """A permutation of the sample's indices, in which each node is a range."""
    node_rows: Int32Array
    node_statistics: Int32Array
    node_totals: Int32Array
    passes: Int32Array
    """Whether each of `node_rows` passes the current candidate."""


def allocate_buffers(depth: int, class_count: int, max_sample_size: int) -> TreeBuffers:
    return TreeBuffers(
        nodes=np.zeros((2 << depth, _HIGH + 1), np.int32),
        order=np.zeros(max_sample_size, np.int32),
        node_rows=np.zeros(max_sample_size, np.int32),
        node_statistics=np.zeros((class_count, max_sample_size), np.int32),
        node_totals=np.zeros(class_count, np.int32),
        passes=np.zeros(max_sample_size, np.int32),
    )


@TieredKernel
def grow_tree(
    steps: int, data: TreeInput, buffers: TreeBuffers, rows: Int32Array, leaves: Int32Array
) -> None:
    """Grow a complete tree in one slice, and store the leaf node of each of `rows` in `leaves`."""
    nodes, inner_count = buffers.nodes, len(data.random_numbers)
    for index in range(len(data.sample_rows)):
        buffers.order[index] = index
    nodes[0, _START], nodes[0, _STOP] = 0, len(data.sample_rows)
    for node in range(inner_count):
        _split_node(data, buffers, node)
    for index in range(len(rows)):
        leaves[index] = 0
    # Level by level, so that consecutive loads are independent. Unsigned indices skip numba's
    # handling of negative ones.
    while leaves[0] < inner_count:
        for index in range(len(rows)):
            parent = np.uint32(leaves[index])
            code = data.codes[np.uint32(nodes[parent, _ATTRIBUTE]), np.uint32(rows[index])]
            passes = (nodes[parent, _LOW] <= code) & (code <= nodes[parent, _HIGH])
            leaves[index] = 2 * parent + 2 - passes


def _split_node(data: TreeInput, buffers: TreeBuffers, node: int) -> None:
    """Select the condition of `node`, and move the rows that pass it to the first child."""
    nodes = buffers.nodes
    start, stop = nodes[node, _START], nodes[node, _STOP]
    nodes[node, _ATTRIBUTE], nodes[node, _LOW], nodes[node, _HIGH] = 0, 1, 0  # No row passes.
    passing_count = 0
    if stop - start > 1:
        order = buffers.order[start:stop]
        _gather_node(data, buffers, order)
        _select_condition(data, buffers, node, len(order))
        _centre_bounds(data, buffers, node, len(order))
        column = data.codes[nodes[node, _ATTRIBUTE]]
        _evaluate_condition(buffers, column, nodes[node, _LOW], nodes[node, _HIGH], len(order))
        for index in range(len(order)):
            order[index], order[passing_count] = order[passing_count], order[index]
            passing_count += buffers.passes[index]
    nodes[2 * node + 1, _START], nodes[2 * node + 1, _STOP] = start, start + passing_count
    nodes[2 * node + 2, _START], nodes[2 * node + 2, _STOP] = start + passing_count, stop


def _gather_node(data: TreeInput, buffers: TreeBuffers, order: Int32Array) -> None:
    """Copy the rows and statistics at the sample indices `order` to contiguous buffers."""
    for index in range(len(order)):
        buffers.node_rows[index] = data.sample_rows[np.uint32(order[index])]
    for statistic in range(len(data.statistics)):
        total = 0
        for index in range(len(order)):
            value = data.statistics[statistic, np.uint32(order[index])]
            buffers.node_statistics[statistic, index] = value
            total += value
        buffers.node_totals[statistic] = total


def _select_condition(data: TreeInput, buffers: TreeBuffers, node: int, row_count: int) -> None:
    """Store the best candidate in `node`, if one gains more than leaving the node unsplit."""
    nodes = buffers.nodes
    for index in range(row_count):
        buffers.passes[index] = 0
    best_gain = _compute_gain(buffers, row_count, data.regularisation)
    for candidate in range(data.random_numbers.shape[1]):
        attribute = data.random_numbers[node, candidate, 0] % len(data.codes)
        random_bits = data.random_numbers[node, candidate, 1]
        column, ordered_count = data.codes[attribute], data.ordered_counts[attribute]
        low = high = column[buffers.node_rows[(random_bits >> 1) % row_count]]
        if low < ordered_count:
            low, high = (0, high) if random_bits & 1 else (low, ordered_count - 1)
        if _evaluate_condition(buffers, column, low, high, row_count) < row_count:
            gain = _compute_gain(buffers, row_count, data.regularisation)
            if gain > best_gain:
                best_gain = gain
                nodes[node, _ATTRIBUTE], nodes[node, _LOW], nodes[node, _HIGH] = (
                    attribute,
                    low,
                    high,
                )


def _centre_bounds(data: TreeInput, buffers: TreeBuffers, node: int, row_count: int) -> None:
    """Move an ordered bound of `node` halfway to the nearest of its rows that fails it."""
    nodes = buffers.nodes
    attribute, low, high = nodes[node, _ATTRIBUTE], nodes[node, _LOW], nodes[node, _HIGH]
    column, ordered_count = data.codes[attribute], data.ordered_counts[attribute]
    if low <= high < ordered_count:
        code_below, code_above = np.int32(-1), ordered_count
        for index in range(row_count):
            code = column[np.uint32(buffers.node_rows[index])]
            code_below = max(code_below, code if code < low else np.int32(-1))
            code_above = min(code_above, code if code > high else ordered_count)
        if code_below >= 0:
            nodes[node, _LOW] = low - (low - code_below - 1) // 2
        if code_above < ordered_count:
            nodes[node, _HIGH] = high + (code_above - high - 1) // 2


def _evaluate_condition(
    buffers: TreeBuffers, column: Int32Array, low: int, high: int, row_count: int
) -> int:
    """Fill `buffers.passes`, and return the number of rows that pass."""
    passing_count = 0
    for index in range(row_count):
        code = column[np.uint32(buffers.node_rows[index])]
        passes = (low <= code) & (code <= high)
        buffers.passes[index] = passes
        passing_count += passes
    return passing_count


def _compute_gain(buffers: TreeBuffers, row_count: int, regularisation: int) -> float:
    """Return the sum, over both children, of the squared gradient norm divided by the Hessian."""
    last = len(buffers.node_totals) - 1
    left_sum = right_sum = left_norm = right_norm = 0.0
    for statistic in range(last):
        left = _sum_passing(buffers, statistic, row_count)
        right = buffers.node_totals[statistic] - left
        left_sum, left_norm = left_sum + left, left_norm + left * left
        right_sum, right_norm = right_sum + right, right_norm + right * right
    left_hessian = _sum_passing(buffers, last, row_count)
    right_hessian = buffers.node_totals[last] - left_hessian
    left_gain = (left_norm + left_sum * left_sum) / (left_hessian + regularisation)
    right_gain = (right_norm + right_sum * right_sum) / (right_hessian + regularisation)
    return float(left_gain + right_gain)


def _sum_passing(buffers: TreeBuffers, statistic: int, row_count: int) -> float:
    values, total = buffers.node_statistics[statistic], np.int32(0)
    for index in range(row_count):
        total = np.int32(total + values[index] * buffers.passes[index])
    return float(total)

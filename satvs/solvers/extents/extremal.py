"""The *extremal* conjunctions: those in which replacing a condition by a neighbour has a cost.

If the neighbours of a condition are more general, the cost is a further negative row. If they are
more specific, it is an uncovered positive row. A prefix that is not extremal has no extremal
completion, which prunes the depth-first search.

>>> from satvs.solvers.extents.rows import RowLayout
>>> layout = RowLayout(np.array([1, -1]))
>>> extents = layout.pack_extents(np.array([[1, 1], [1, 0], [0, 0]], bool))
>>> graph = ConditionGraph(extents, np.array([0, 3]), np.array([[-1], [0], [1]]), 1, True)
>>> [terms.tolist() for terms in iter_extremal_terms(graph, layout.weights, max_negatives=0)]
[[[1]]]
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, IndexArray, Int32Array, Int64Array
from satvs.solvers.extents.rows import WordWeights, weigh_union
from satvs.solvers.jit import ONES, ZERO, TieredKernel
from satvs.tuning import TUNING


class ConditionGraph(NamedTuple):
    """Conditions in layers, as `build_diagram` takes them, each with neighbours in its layer."""

    extents: BitMatrix
    layer_offsets: IndexArray
    neighbours: IndexArray
    """Condition indices, padded with -1, with the shape (conditions, maximum degree)."""
    max_conditions: int
    is_general: bool
    """Whether the neighbours of a condition are more general than it, or else more specific."""


class _Stack(NamedTuple):
    choices: Int64Array
    """The current condition of each layer."""
    quotas: Int64Array
    """The number of conditions left before each layer."""
    prefixes: BitMatrix
    """The extent before each layer."""
    suffix: BitMatrix


def iter_extremal_terms(
    graph: ConditionGraph, weights: WordWeights, max_negatives: int
) -> Iterator[Int32Array]:
    """Yield a superset of the extremal conjunctions with at most `max_negatives` negative weight.

    Each is a row with one condition index per layer. Unless `graph.is_general`, those without
    positive rows are omitted.
    """
    layer_count, word_count = len(graph.layer_offsets) - 1, graph.extents.shape[1]
    stack = _Stack(
        np.full(layer_count, -1),
        np.full(layer_count, graph.max_conditions),
        graph.extents[:1].repeat(layer_count + 1, axis=0),
        np.empty(word_count, np.uint64),
    )
    terms, layer = np.empty((TUNING.extent_batch_rows, layer_count), np.int32), 0
    while layer >= 0:
        layer, term_count = _search_terms(graph, weights, max_negatives, stack, layer, terms)
        if term_count:
            yield terms[:term_count].copy()


@TieredKernel
def _search_terms(
    steps: int,
    graph: ConditionGraph,
    weights: WordWeights,
    max_negatives: int,
    stack: _Stack,
    layer: int,
    terms: Int32Array,
) -> tuple[int, int]:
    """Continue at `layer` until `terms` is full. Return the next layer and the number of terms."""
    extents, layer_offsets, neighbours, max_conditions, is_general = graph
    choices, quotas, prefixes, suffix = stack
    shifts, positive_words, _ = weights
    word_count, term_count = len(suffix), 0
    first_word, stop_word = (positive_words, word_count) if is_general else (0, positive_words)
    while steps > 0 and layer >= 0 and term_count < len(terms):
        steps -= word_count + 4
        choices[layer] += 1
        condition, first = choices[layer], layer_offsets[layer]
        if condition >= (layer_offsets[layer + 1] if quotas[layer] else first + 1):
            layer -= 1
            continue
        extent, quota = prefixes[layer + 1], quotas[layer] - (condition > first)
        row_bits = ZERO
        for word in range(word_count):
            extent[word] = prefixes[layer, word] & extents[condition, word]
        for word in range(first_word, stop_word):
            row_bits |= extent[word]
            suffix[word] = ONES
        is_last = layer + 1 == len(choices)
        is_viable = is_general or bool(row_bits)
        if is_viable and (is_last or not quota):
            negatives = weigh_union(extent, extent, shifts, positive_words, word_count)
            is_viable = negatives <= max_negatives
        index = layer
        while is_viable and index >= 0:
            condition = choices[index]
            # Replacing a trivial condition may exceed `max_conditions`.
            is_replaceable = condition > layer_offsets[index] or max_conditions >= len(choices)
            for position in range(neighbours.shape[1] if is_replaceable else 0):
                neighbour, changed_bits = neighbours[condition, position], ZERO
                if neighbour < 0 or not is_viable:
                    break
                for word in range(first_word, stop_word):
                    difference = extents[condition, word] ^ extents[neighbour, word]
                    changed_bits |= difference & prefixes[index, word] & suffix[word]
                is_viable = bool(changed_bits)
                steps -= word_count
            for word in range(first_word, stop_word):
                suffix[word] &= extents[condition, word]
            index -= 1
        if is_viable and is_last:
            for index in range(len(choices)):
                terms[term_count, index] = choices[index]
            term_count += 1
        elif is_viable:
            layer += 1
            choices[layer], quotas[layer] = layer_offsets[layer] - 1, quota
    return layer, term_count

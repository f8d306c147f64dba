"""Blocks: products of ranges, which stand for many sets of items.

A block has one range of classes per *slot*, and any two of its ranges are equal or disjoint. The
items of all classes are numbered consecutively, and `offsets` has the first item of each class. A
block stands for the sets of distinct items, one from each slot. So a range of w items that fills r
slots contributes the factor C(w, r).

>>> blocks, offsets = np.array([[[0, 1], [1, 2], [0, 1]]], np.int32), np.array([0, 3, 5])
>>> count_sets(blocks, offsets).tolist()
[6]
>>> next(iter_sets(blocks, offsets)).tolist()
[[0, 1, 3], [0, 1, 4], [0, 2, 3], [0, 2, 4], [1, 2, 3], [1, 2, 4]]
"""

import random
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import BigIntArray, IndexArray, Int32Array, Int64Array, iter_chunks
from satvs.deadline import check_deadline
from satvs.solvers.jit import TieredKernel
from satvs.tuning import TUNING

type Blocks = Int32Array
"""The start and stop of each range, with the shape (blocks, slots, 2)."""

_MAX_INT64_SUM = 2.0**62


def count_sets(blocks: Blocks, offsets: Int64Array) -> NDArray[Any]:
    """Return the number of sets in each block: as int64 if their sum fits, else as Python integers.

    `offsets` may have a second axis, with one numbering per query. The result then has it too.
    """
    widths = offsets[blocks[:, :, 1]] - offsets[blocks[:, :, 0]]
    if widths.clip(min=1).prod(axis=1, dtype=np.float64).sum() >= _MAX_INT64_SUM:
        widths = widths.astype(object)
    counts: NDArray[Any] = widths[:, 0]
    for slot in range(1, blocks.shape[1]):
        repeats = _count_repeats(blocks, slot).reshape(-1, *[1] * (offsets.ndim - 1))
        counts = counts * (widths[:, slot] - repeats)
        if repeats.any():
            counts //= repeats + 1
    return counts


def sum_sets(blocks: Blocks, offsets: Int64Array, max_sum: int) -> BigIntArray:
    """Return the number of sets in all blocks, at most `max_sum`, for each column of `offsets`."""
    totals = np.zeros(offsets.shape[1], object)
    if max_sum < _MAX_INT64_SUM:
        has_repeats = np.zeros(len(blocks), np.bool_)
        for slot in range(1, blocks.shape[1]):
            has_repeats |= _count_repeats(blocks, slot) > 0
        simple_blocks, blocks = blocks[~has_repeats], blocks[has_repeats]
        sums, products = np.zeros((2, offsets.shape[1]), np.int64)
        start = 0
        while start < len(simple_blocks):
            start = _sum_products(simple_blocks, start, offsets, products, sums)
        totals += sums.astype(object)
    for chunk in iter_chunks(len(blocks), offsets.shape[1]):
        totals += count_sets(blocks[chunk], offsets).sum(axis=0).astype(object)
    return totals


def iter_sets(blocks: Blocks, offsets: Int64Array) -> Iterator[Int64Array]:
    """Yield the sets of all blocks in order, as non-empty arrays with the shape (sets, slots)."""
    slot_order = blocks[:, :, 0].argsort(axis=1)
    ranges = offsets[np.take_along_axis(blocks, slot_order[:, :, None], axis=1)]

    def extend_sets(block_indices: IndexArray, items: Int64Array) -> Iterator[Int64Array]:
        slot = items.shape[1]
        if slot == blocks.shape[1]:
            yield items
            return
        starts, stops = ranges[block_indices, slot].T
        if slot:  # The items of a set ascend.
            starts = np.maximum(starts, items[:, -1] + 1)
        for rows, values in _iter_range_values(starts, stops):
            yield from extend_sets(block_indices[rows], np.column_stack([items[rows], values]))

    return extend_sets(np.arange(len(blocks)), np.empty((len(blocks), 0), np.int64))


def sample_set(item_ranges: list[list[int]], rng: random.Random) -> list[int]:
    """Draw a set uniformly from one block, given as the start and stop item of each slot."""
    repeats = Counter(range(start, stop) for start, stop in item_ranges)
    return sorted(item for items, count in repeats.items() for item in rng.sample(items, count))


def _count_repeats(blocks: Blocks, slot: int) -> IndexArray:
    """Return, for each block, the number of slots before `slot` with the same range."""
    repeats = np.zeros(len(blocks), np.intp)
    for earlier_slot in range(slot):
        repeats += blocks[:, earlier_slot, 0] == blocks[:, slot, 0]
    return repeats


def _iter_range_values(
    starts: Int64Array, stops: Int64Array
) -> Iterator[tuple[IndexArray, Int64Array]]:
    """Yield the concatenation of the ranges in batches, with the range index of each value."""
    batch_size = TUNING.extent_batch_rows
    lengths = (stops - starts).clip(min=0)
    # Clipped lengths cannot overflow, and a clipped range still ends a batch.
    ends, first = lengths.clip(max=batch_size + 1).cumsum(), 0
    while first < len(starts):
        check_deadline()
        if lengths[first] > batch_size:
            for start in range(starts[first], stops[first], batch_size):
                check_deadline()
                values = np.arange(start, min(stops[first], start + batch_size))
                yield np.full(len(values), first), values
            first += 1
            continue
        base = ends[first] - lengths[first]
        stop = int(ends.searchsorted(base + batch_size, "right"))
        rows = np.arange(first, stop).repeat(lengths[first:stop])
        if len(rows):
            yield rows, stops[rows] - ends[rows] + base + np.arange(len(rows))
        first = stop


@TieredKernel
def _sum_products(
    steps: int,
    blocks: Blocks,
    start: int,
    offsets: Int64Array,
    products: Int64Array,
    sums: Int64Array,
) -> int:
    """Add the sets of blocks with disjoint ranges to `sums`. Return the next `start`."""
    slot_count, query_count = blocks.shape[1], len(sums)
    stop = min(len(blocks), start + 1 + steps // (slot_count * query_count))
    for block in range(start, stop):
        for query in range(query_count):
            products[query] = 1
        for slot in range(slot_count):
            low, high = offsets[blocks[block, slot, 0]], offsets[blocks[block, slot, 1]]
            for query in range(query_count):
                products[query] *= high[query] - low[query]
        for query in range(query_count):
            sums[query] += products[query]
    return stop

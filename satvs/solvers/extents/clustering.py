"""Clusters of similar extents, and the bounds that let a search skip a whole cluster.

Extents are ordered so that each aligned range of 2ⁿ indices is a cluster: a range is halved along
the axis between two distant extents, as in a ball tree. Extents of very different sizes are
separated first, so that a bound on the size also skips whole clusters.

A *tile* interleaves the words of consecutive extents, which SIMD instructions then weigh together.

>>> extents = np.array([[0b0001], [0b1110], [0b0011], [0b1100]], np.uint64)
>>> sorted(compute_cluster_order(extents)[:2].tolist())
[0, 2]
"""

from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, IndexArray, Int64Array, iter_chunks
from satvs.solvers.jit import TieredKernel, popcount
from satvs.tuning import TUNING

_FAN_OUT = 8


class Clusters(NamedTuple):
    """A hierarchy over a list of classes, in pre-order. Its leaves are the tiles."""

    extents: BitMatrix
    """The optimistic extent: the positive rows of any class, and the negative rows of all."""
    maxima: Int64Array
    """The column maxima of the values of the classes."""
    links: IndexArray
    """The first tile, and the next cluster that is not a descendant."""
    tiles: BitMatrix
    """The extents with the shape (tiles, words, classes). The last class pads the last tile."""


def build_clusters(
    extents: BitMatrix, positive_words: int, classes: IndexArray, values: Int64Array
) -> Clusters:
    """Return the hierarchy over `classes`, which each have one row of `values`."""
    tile_size, word_count = TUNING.extent_tile_size, extents.shape[1]
    tile_count = -(-len(classes) // tile_size)
    # With the negative words complemented, an optimistic extent is a union.
    complement = np.where(np.arange(word_count) < positive_words, 0, -1).astype(np.uint64)
    tiles = np.empty((tile_count, word_count, tile_size), np.uint64)
    unions = np.empty((tile_count, word_count), np.uint64)
    for chunk in iter_chunks(tile_count, word_count * tile_size):
        indices = np.arange(tile_size * chunk.start, tile_size * chunk.stop).reshape(-1, tile_size)
        tiles[chunk] = extents.take(classes.take(indices, mode="clip"), axis=0).swapaxes(1, 2)
        np.bitwise_or.reduce(tiles[chunk] ^ complement[:, None], axis=2, out=unions[chunk])
    values = np.maximum.reduceat(values, np.arange(0, len(classes), tile_size))
    starts = np.arange(tile_count)
    levels = [(unions, values, starts, starts + 1)]
    while len(starts) > _FAN_OUT:
        firsts = np.arange(0, len(starts), _FAN_OUT)
        unions, values = np.bitwise_or.reduceat(unions, firsts), np.maximum.reduceat(values, firsts)
        starts = starts[firsts]
        levels.insert(0, (unions, values, starts, np.append(starts[1:], tile_count)))
    unions, values, starts, stops = map(np.concatenate, zip(*levels, strict=True))
    order = starts.argsort(kind="stable")
    starts, stops = starts[order], stops[order]
    links = np.column_stack([starts, starts.searchsorted(stops)])
    return Clusters(unions[order] ^ complement, values[order], links, tiles)


def compute_cluster_order(extents: BitMatrix, sizes: Int64Array | None = None) -> IndexArray:
    """Return the permutation that clusters `extents` by Hamming distance on a sample of words.

    A range whose `sizes` differ widely is halved by size instead, the largest first.
    """
    stride = -(-extents.shape[1] // TUNING.extent_cluster_words)
    sizes = np.zeros(len(extents), np.int64) if sizes is None else sizes
    order = (-sizes).argsort(kind="stable")
    points = np.column_stack([extents[order, ::stride], order.astype(np.uint64)])
    sizes, max_spread = sizes[order], int(sizes.max(initial=0)) // TUNING.extent_size_classes
    keys = np.empty(len(points), np.int64)
    halve_ranges = _halve_ranges.select_tier(16 * points.size)
    for level in range((len(points) - 1).bit_length(), 1, -1):
        start = 0
        while start < len(points):
            start = halve_ranges(points, sizes, max_spread, keys, start, 1 << level)
    return points[:, -1].astype(np.intp)


@TieredKernel
def _halve_ranges(
    steps: int,
    points: BitMatrix,
    sizes: Int64Array,
    max_spread: int,
    keys: Int64Array,
    start: int,
    length: int,
) -> int:
    """Halve the ranges of `length` points from `start`. Return the next start.

    The last column of a point is its original index. `sizes` descend, and a range in which they
    differ by more than `max_spread` keeps its order.
    """
    while steps > 0 and start < len(points):
        middle, stop = start + length // 2, min(len(points), start + length)
        if middle < stop and sizes[start] - sizes[stop - 1] <= max_spread:
            pivot = _measure_distances(points, keys, start, stop, start, 0)
            pivot = _measure_distances(points, keys, start, stop, pivot, 0)
            _measure_distances(points, keys, start, stop, pivot, 1)
            _select_smallest(points, keys, start, stop, middle)
        steps -= 8 * length * points.shape[1]
        start += length
    return start


def _measure_distances(
    points: BitMatrix, keys: Int64Array, start: int, stop: int, pivot: int, retention: int
) -> int:
    """Set each key to its distance, less `retention` times the old key. Return the farthest."""
    farthest, max_distance = start, 0
    for point in range(start, stop):
        distance = 0
        for word in range(points.shape[1] - 1):
            distance += popcount(points[point, word] ^ points[pivot, word])
        keys[point] = distance - retention * keys[point]
        if distance > max_distance:
            farthest, max_distance = point, distance
    return farthest


def _select_smallest(
    points: BitMatrix, keys: Int64Array, start: int, stop: int, middle: int
) -> None:
    """Move the points with the smallest keys before `middle`, by Hoare's quickselect."""
    low, high = start, stop - 1
    while low < high:
        pivot_key, left, right = keys[middle], low, high
        while left <= right:
            while keys[left] < pivot_key:
                left += 1
            while keys[right] > pivot_key:
                right -= 1
            if left <= right:
                keys[left], keys[right] = keys[right], keys[left]
                for word in range(points.shape[1]):
                    bits = points[left, word]
                    points[left, word], points[right, word] = points[right, word], bits
                left, right = left + 1, right - 1
        if right < middle:
            low = left
        if middle < left:
            high = right

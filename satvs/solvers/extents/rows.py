"""Weighted positive and negative rows as bits of 64-bit words.

An *extent* is a set of rows, stored as one row of a bit matrix. All bits of a word have the same
class and the same weight, a power of two, so a weighted sum is a sum of shifted population counts.

>>> layout = RowLayout(np.array([3, -1, 1]))
>>> extents = layout.pack_extents(np.array([[True, True, False]]))
>>> [weights.tolist() for weights in weigh_extents(extents, layout.weights)]
[[3], [1]]
"""

from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, BoolArray, IndexArray, Int64Array, iter_chunks, pack_bits
from satvs.solvers.jit import popcount


class WordWeights(NamedTuple):
    """The class and weight of each word of an extent."""

    shifts: Int64Array
    """The base-2 logarithm of the weight of each bit of a word."""
    positive_words: int
    """The number of words of positive rows, which precede those of negative rows."""
    positive_total: int
    """The weight of all positive rows."""


class RowLayout:
    """The assignment of rows to bits. A row has several bits, whose weights add up to its own."""

    def __init__(self, signed_weights: IndexArray) -> None:
        """`signed_weights` is positive for a positive row, and negative for a negative one."""
        positive_planes = _split_into_planes(signed_weights.clip(min=0))
        planes = positive_planes + _split_into_planes((-signed_weights).clip(min=0))
        word_counts = [-(-len(rows) // 64) for _, rows in planes]
        self._bit_rows = np.full(64 * max(1, sum(word_counts)), -1)
        """The row of each bit; -1 for padding."""
        shifts, start = np.zeros(len(self._bit_rows) // 64, np.int64), 0
        for (shift, rows), word_count in zip(planes, word_counts, strict=True):
            self._bit_rows[64 * start :][: len(rows)] = rows
            shifts[start : start + word_count] = shift
            start += word_count
        positive_words = sum(word_counts[: len(positive_planes)])
        self.weights = WordWeights(shifts, positive_words, int(signed_weights.clip(min=0).sum()))

    def pack_extents(self, is_covered: BoolArray) -> BitMatrix:
        """Return one extent for each row of `is_covered`, which has one column per table row."""
        padded = np.zeros((len(is_covered), is_covered.shape[1] + 1), np.bool_)
        padded[:, :-1] = is_covered
        return pack_bits(padded.take(self._bit_rows, axis=1))


def _split_into_planes(weights: IndexArray) -> list[tuple[int, IndexArray]]:
    """Return pairs of a shift and rows: binary digits, or repeated rows if that is shorter."""
    shifts = range(int(weights.max(initial=0)).bit_length())
    planes = [(shift, np.flatnonzero(weights >> shift & 1)) for shift in shifts]
    if weights.sum() <= 64 * sum(-(-len(rows) // 64) for _, rows in planes):
        return [(0, np.arange(len(weights)).repeat(weights))]
    return planes


def weigh_extents(extents: BitMatrix, weights: WordWeights) -> tuple[Int64Array, Int64Array]:
    """Return the weight of the positive rows, and of the negative rows, in each extent."""
    # A product of floats is several times as fast as integer sums, and exact below 2⁵³.
    is_positive = np.arange(len(weights.shifts)) < weights.positive_words
    word_weights = np.ldexp(np.array([is_positive, ~is_positive], np.float64), weights.shifts)
    positives, negatives = sums = np.empty((2, len(extents)), np.int64)
    for chunk in iter_chunks(*extents.shape):
        sums[:, chunk] = word_weights @ np.bitwise_count(extents[chunk]).astype(np.float64).T
    return positives, negatives


def weigh_union(
    first: BitMatrix, second: BitMatrix, shifts: Int64Array, start: int, stop: int
) -> int:
    """Return the weight of the words `start..stop - 1` of `first | second`. For kernels."""
    total = 0
    # Unsigned indices need no wraparound check, which would prevent vectorisation.
    for word in range(np.uint64(start), np.uint64(stop)):
        total += popcount(first[word] | second[word]) << shifts[word]
    return total

"""Bitsets as Python integers or as rows of 64-bit words, and the array type aliases.

>>> list(iter_set_bits(make_mask([0, 3, 70])))
[0, 3, 70]
>>> pack_bits(np.array([[True, False, True]])).tolist()
[[5]]
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from satvs.deadline import check_deadline

type BoolArray = NDArray[np.bool_]
type BitMatrix = NDArray[np.uint64]
type IndexArray = NDArray[np.intp]
type Int32Array = NDArray[np.int32]
type UInt32Array = NDArray[np.uint32]
type Int64Array = NDArray[np.int64]
type FloatArray = NDArray[np.float64]
type BigIntArray = NDArray[np.object_]

# The multiplier of Fibonacci hashing: 2⁶⁴ divided by the golden ratio.
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

_MIN_HASHED_ROWS = 500
_MAX_HASHED_ROW_BYTES = 128
# A chunk of this many array elements fits in the CPU cache.
_CHUNK_ELEMENTS = 1 << 18


def iter_set_bits(mask: int) -> Iterator[int]:
    """Yield the indices of the set bits of `mask` in ascending order."""
    if mask.bit_length() > 512:
        yield from np.flatnonzero(mask_to_bools(mask, mask.bit_length())).tolist()
        return
    while mask:
        yield find_lowest_bit(mask)
        mask &= mask - 1


def iter_runs(mask: int) -> Iterator[tuple[int, int]]:
    """Yield the first and last index of each run of consecutive set bits in `mask`.

    >>> list(iter_runs(0b1110010))
    [(1, 1), (4, 6)]
    """
    return zip(iter_set_bits(mask & ~(mask << 1)), iter_set_bits(mask & ~(mask >> 1)), strict=True)


def find_lowest_bit(mask: int) -> int:
    """Return the index of the lowest set bit of `mask`, or -1 if it is 0."""
    return (mask & -mask).bit_length() - 1


def make_mask(indices: Iterable[int]) -> int:
    """Return the integer whose set bits are `indices`."""
    mask = 0
    for index in indices:
        mask |= 1 << index
    return mask


def bools_to_mask(flags: BoolArray) -> int:
    """Return the integer whose bit `i` is `flags[i]`."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def mask_to_bools(mask: int, bit_count: int) -> BoolArray:
    """Return the `bit_count` bits of `mask` as a Boolean array."""
    octets = np.frombuffer(mask.to_bytes((bit_count + 7) // 8, "little"), np.uint8)
    return np.unpackbits(octets, count=bit_count, bitorder="little").view(np.bool_)


def pack_bits(flags: BoolArray) -> BitMatrix:
    """Pack each row of `flags` into words: column `i` is bit `i % 64` of word `i // 64`."""
    octets = np.packbits(flags, axis=1, bitorder="little")
    padded = np.zeros((len(flags), max(8, -(-octets.shape[1] // 8) * 8)), np.uint8)
    padded[:, : octets.shape[1]] = octets
    return padded.view(np.uint64)


def unpack_bits(words: BitMatrix, column_count: int) -> BoolArray:
    """Invert `pack_bits` for a matrix of `column_count` columns."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=column_count, bitorder="little").view(np.bool_)


def find_distinct_rows[T: np.generic](matrix: NDArray[T]) -> tuple[IndexArray, IndexArray]:
    """Return the ascending index of each distinct row's first occurrence, and inverse indices."""
    rows = np.ascontiguousarray(matrix)
    row_bytes = rows.shape[1] * rows.itemsize
    if row_bytes == 0:
        return np.arange(min(1, len(rows))), np.zeros(len(rows), np.intp)
    # Sorting a hash of each row is several times faster than sorting many short byte strings.
    if len(rows) >= _MIN_HASHED_ROWS and row_bytes <= _MAX_HASHED_ROW_BYTES:
        first_indices, inverse_indices = find_distinct_keys(_hash_rows(rows.view(np.uint8)))
        if np.array_equal(rows, rows.take(first_indices[inverse_indices], axis=0)):
            return first_indices, inverse_indices
    return find_distinct_keys(rows.view(f"V{row_bytes}").ravel())


def find_distinct_keys[T: np.generic](keys: NDArray[T]) -> tuple[IndexArray, IndexArray]:
    """Apply `find_distinct_rows` to the entries of a vector.

    >>> find_distinct_keys(np.array([7, 3, 7, 5]))
    (array([0, 1, 3]), array([0, 1, 0, 2]))
    """
    # `return_index` would need a stable sort, which is slower.
    distinct_keys, ranks = np.unique(keys, return_inverse=True)
    first_indices = np.full(len(distinct_keys), len(keys))
    np.minimum.at(first_indices, ranks, np.arange(len(keys)))
    is_first = np.zeros(len(keys), np.bool_)
    is_first[first_indices] = True
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first_indices][ranks]


def _hash_rows(rows: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """Return a multiply-xorshift hash of each row of a C-contiguous matrix."""
    hashes = np.zeros(len(rows), np.uint64)
    for words in np.pad(rows, ((0, 0), (0, -rows.shape[1] % 8))).view(np.uint64).T:
        hashes ^= words
        hashes *= HASH_MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    return hashes


def iter_chunks(row_count: int, row_width: int) -> Iterator[slice]:
    """Yield cache-sized slices of `row_count` rows, checking the deadline before each."""
    chunk_rows = max(1, _CHUNK_ELEMENTS // max(1, row_width))
    for start in range(0, row_count, chunk_rows):
        check_deadline()
        yield slice(start, min(row_count, start + chunk_rows))

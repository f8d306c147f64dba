"""Listed members, sorted by *volume*: their number of instances. Skylines take them as input."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from satvs.bitset import BitMatrix, IndexArray, Int32Array, Int64Array
from satvs.solvers.jit import ZERO
from satvs.version_space.backends.term_rows import TermRowAlgebra


class TermTable(NamedTuple):
    """The distinct terms. `rank_members` puts the unused term, which has no bits, first."""

    rows: BitMatrix
    attribute_rows: BitMatrix
    attribute_words: IndexArray
    """The first and stop word of each attribute."""


class RankedMembers(NamedTuple):
    terms: TermTable
    members: Int32Array
    """Term indices, with the shape (members, terms), by ascending volume."""
    volume_ranks: Int32Array
    """Equal for members of equal volume."""


def rank_members(
    algebra: TermRowAlgebra,
    batches: Iterable[tuple[Int64Array, BitMatrix]],
    unrank_terms: Callable[[Int64Array], BitMatrix],
) -> RankedMembers:
    """Sort the `batches` of `ExtentSpace.iter_members`. `unrank_terms` maps indices to rows."""
    # Indices are incremented, so that 0 is the unused term. The first row ensures that it occurs.
    index_batches, volume_batches = [np.zeros((1, algebra.term_count), np.int64)], []
    for indices, hypotheses in batches:
        index_batches.append(np.zeros((len(indices), algebra.term_count), np.int64))
        index_batches[-1][:, : indices.shape[1]] = indices + 1
        volume_batches.append(algebra.count_instances(hypotheses))
    term_indices, volumes = np.concatenate(index_batches), np.concatenate(volume_batches)
    del index_batches, volume_batches
    distinct_indices, members = _renumber_terms(term_indices)
    del term_indices
    rows = np.zeros((len(distinct_indices), algebra.word_count), np.uint64)
    rows[1:] = unrank_terms(distinct_indices[1:] - 1)
    order = volumes.argsort(kind="stable")
    volumes = volumes[order]
    volume_ranks = np.append(False, volumes[1:] != volumes[:-1]).cumsum(dtype=np.int32)
    offsets = np.array(algebra.schema.offsets)
    attribute_words = np.column_stack([offsets[:-1] // 64, -(-offsets[1:] // 64)])
    terms = TermTable(rows, algebra.attribute_rows.copy(), attribute_words)
    return RankedMembers(terms, members[1:].take(order, axis=0), volume_ranks)


def _renumber_terms(term_indices: Int64Array) -> tuple[Int64Array, Int32Array]:
    """Return what `np.unique` does with `return_inverse`, in linear time if indices are small."""
    if term_indices.max() > term_indices.size:
        distinct_indices = np.unique(term_indices)
        return distinct_indices, distinct_indices.searchsorted(term_indices).astype(np.int32)
    is_used = np.bincount(term_indices.ravel()) > 0
    return np.flatnonzero(is_used), (is_used.cumsum(dtype=np.int32) - 1)[term_indices]


def covers_term(terms: TermTable, outer: Int32Array, term: int, choices: Int64Array) -> bool:
    """Return whether the union of the terms `outer` accepts every instance of `term`. For kernels.

    A counterexample fails each outer term on some attribute. `choices` backtracks over those.
    """
    for outer_term in outer:
        excess_bits = ZERO
        for word in range(terms.rows.shape[1]):
            excess_bits |= terms.rows[term, word] & ~terms.rows[outer_term, word]
        if not excess_bits:
            return True
    depth, choices[0] = 0, -1
    while depth >= 0:
        choices[depth] += 1
        attribute = choices[depth]
        if attribute == len(terms.attribute_rows):
            depth -= 1
            continue
        has_value = False
        for word in range(terms.attribute_words[attribute, 0], terms.attribute_words[attribute, 1]):
            values = terms.rows[term, word] & terms.attribute_rows[attribute, word]
            for slot in range(depth + 1):
                if choices[slot] == attribute:
                    values &= ~terms.rows[outer[slot], word]
            has_value = has_value or bool(values)
        if has_value:
            depth += 1
            if depth == len(outer):
                return False
            choices[depth] = -1
    return True

"""S and G of listed members: those whose set of accepted instances is minimal or maximal.

This is a sort-filter skyline. Members are sorted by their number of instances, so that a member is
in the boundary unless an earlier boundary member dominates it. A bitmap index of the verdicts on
sampled instances, the *probes*, refutes most inclusions. A search for a counterexample decides the
others.

Reference: J. Chomicki, P. Godfrey, J. Gryz and D. Liang, "Skyline with Presorting", ICDE 2003.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satvs.bitset import (
    BitMatrix,
    BoolArray,
    Int32Array,
    Int64Array,
    iter_chunks,
    pack_bits,
    unpack_bits,
)
from satvs.solvers.jit import (
    ONES,
    ZERO,
    TieredKernel,
    clear_lowest_bit,
    count_trailing_zeros,
    make_bit_mask,
)
from satvs.tuning import TUNING
from satvs.version_space.backends.ranked_members import RankedMembers, TermTable, covers_term
from satvs.version_space.backends.term_rows import TermRowAlgebra, evaluate_rows

# The entries of the kernel's state.
_NEXT_MEMBER, _BOUNDARY_SIZE, _COMPARABLE_COUNT = range(3)
# For G, a member is looked up by about this many of its most selective probes.
_MAX_LOOKUP_PROBES = 48
# The words of a bitmap that are contiguous, and intersected together.
_BLOCK_WORDS = 16
_BLOCK_MEMBERS = 64 * _BLOCK_WORDS


class _Skyline(NamedTuple):
    members: Int32Array
    """Term indices, with the shape (members, terms), from the most extreme volume on."""
    starts_volume: BoolArray
    """Whether each member's number of instances differs from that of the previous one."""
    signatures: BitMatrix
    """The probes that each term accepts."""
    boundary: Int32Array
    probe_bitmaps: BitMatrix
    """Which boundary members list each probe, with the shape (blocks, probes, block words)."""
    probes: Int64Array
    candidates: BitMatrix
    dominators: Int32Array
    """For each term, the last dominator of a member with that term, or -1. It is tried first."""
    choices: Int64Array
    state: Int64Array


def iter_probe_skyline(
    algebra: TermRowAlgebra, ranked: RankedMembers, is_general: bool
) -> Iterator[BitMatrix]:
    """Yield G if `is_general`, and otherwise S, in non-empty batches."""
    direction = slice(None, None, -1 if is_general else 1)
    members = ranked.members[direction].copy()
    signatures = _compute_signatures(algebra, ranked, is_general)
    probe_count = 64 * signatures.shape[1]
    skyline = _Skyline(
        members,
        np.diff(ranked.volume_ranks[direction], prepend=-1) != 0,
        signatures,
        np.empty(len(members), np.int32),
        np.zeros((len(members) // _BLOCK_MEMBERS + 1, probe_count, _BLOCK_WORDS), np.uint64),
        np.empty(probe_count, np.int64),
        np.empty(_BLOCK_WORDS, np.uint64),
        np.full(len(signatures), -1, np.int32),
        np.empty(members.shape[1], np.int64),
        np.zeros(3, np.int64),
    )
    yielded_count = 0
    while skyline.state[_NEXT_MEMBER] < len(members):
        _extend_skyline(ranked.terms, skyline, is_general)
        new_members = skyline.boundary[yielded_count : skyline.state[_BOUNDARY_SIZE]]
        yielded_count += len(new_members)
        if len(new_members):
            yield ranked.terms.rows[members[new_members]]


def _compute_signatures(
    algebra: TermRowAlgebra, ranked: RankedMembers, is_general: bool
) -> BitMatrix:
    """Return each term's verdicts on random instances of random terms, as bits.

    The most selective come first: those that few members accept for G, and reject for S.
    """
    rng, rows, offsets = np.random.default_rng(0), ranked.terms.rows, algebra.schema.offsets
    word_count = TUNING.boundary_signature_words
    if is_general:  # An inclusion is refuted quickly if each term has a probe of its own.
        max_words = TUNING.boundary_index_words // max(len(ranked.members), 64 * len(rows))
        word_count = max(word_count, min(len(rows) // 16, max_words))
    probe_count = 64 * word_count
    sources = unpack_bits(rng.choice(rows, probe_count), offsets[-1])
    priorities = np.hsplit(sources + rng.random(sources.shape), offsets[1:-1])
    probes = algebra.encode_instances(np.column_stack([p.argmax(1) for p in priorities]))
    sample = rows[rng.choice(ranked.members, 64 * TUNING.boundary_signature_words).T]
    order = np.any([evaluate_rows(terms, probes) for terms in sample], 0).sum(0).argsort()
    probes = probes[order if is_general else order[::-1]]
    chunks = iter_chunks(len(rows), probe_count)
    return np.concatenate([pack_bits(evaluate_rows(rows[chunk], probes)) for chunk in chunks])


@TieredKernel
def _extend_skyline(steps: int, terms: TermTable, skyline: _Skyline, is_general: bool) -> None:
    """Append the next members to the boundary, unless a boundary member dominates them."""
    members, starts_volume, signatures, boundary, probe_bitmaps, probes = skyline[:6]
    candidates, dominators, choices, state = skyline[6:]
    member, boundary_size = state[_NEXT_MEMBER], state[_BOUNDARY_SIZE]
    max_probes = _MAX_LOOKUP_PROBES if is_general else len(probes)
    while steps > 0 and member < len(members):
        if starts_volume[member]:  # Members of equal volume cannot dominate one another.
            state[_COMPARABLE_COUNT] = boundary_size
        hypothesis, dominator = members[member], -1
        for term in hypothesis:
            other = dominators[term]
            if dominator < 0 and other >= 0:
                steps -= 8 * len(terms.attribute_rows)
                if _dominates(terms, signatures, members[other], hypothesis, is_general, choices):
                    dominator = other
        probe_count, block_count = 0, 0
        if dominator < 0:
            probe_count = _list_probes(signatures, hypothesis, is_general, probes, max_probes)
            block_count = (state[_COMPARABLE_COUNT] + _BLOCK_MEMBERS - 1) // _BLOCK_MEMBERS
        steps -= 16 + probe_count
        for block in range(block_count):
            steps -= 4 * _intersect_bitmaps(probe_bitmaps, block, probes, probe_count, candidates)
            for word in range(_BLOCK_WORDS):
                bits = candidates[word]
                while bits and dominator < 0:
                    index = block * _BLOCK_MEMBERS + 64 * word + count_trailing_zeros(bits)
                    if index >= state[_COMPARABLE_COUNT]:
                        break
                    steps -= 8 * len(terms.attribute_rows)
                    other_hypothesis = members[boundary[index]]
                    if _dominates(
                        terms, signatures, other_hypothesis, hypothesis, is_general, choices
                    ):
                        dominator = boundary[index]
                    bits = clear_lowest_bit(bits)
            if dominator >= 0:
                break
        if dominator >= 0:
            for term in hypothesis:
                dominators[term] = dominator
        else:
            boundary[boundary_size] = member
            block, word = boundary_size // _BLOCK_MEMBERS, boundary_size // 64 % _BLOCK_WORDS
            probe_count = _list_probes(signatures, hypothesis, is_general, probes, len(probes))
            for position in range(probe_count):
                probe_bitmaps[block, probes[position], word] |= make_bit_mask(boundary_size)
            steps -= probe_count
            boundary_size += 1
        member += 1
    state[_NEXT_MEMBER], state[_BOUNDARY_SIZE] = member, boundary_size


def _intersect_bitmaps(
    probe_bitmaps: BitMatrix, block: int, probes: Int64Array, probe_count: int, result: BitMatrix
) -> int:
    """Find the members of `block` that list all `probes`. Return the number of bitmaps read."""
    for word in range(_BLOCK_WORDS):
        result[word] = ONES
    for position in range(probe_count):
        probe, remaining_bits = probes[position], ZERO
        for word in range(_BLOCK_WORDS):
            result[word] &= probe_bitmaps[block, probe, word]
            remaining_bits |= result[word]
        if not remaining_bits:
            return position + 1
    return probe_count


def _dominates(
    terms: TermTable,
    signatures: BitMatrix,
    first: Int32Array,
    second: Int32Array,
    is_general: bool,
    choices: Int64Array,
) -> bool:
    """Return whether `first` includes `second` if `is_general`, or else is included in it."""
    inner, outer = (second, first) if is_general else (first, second)
    for word in range(signatures.shape[1]):
        inner_bits = outer_bits = ZERO
        for slot in range(len(inner)):
            inner_bits |= signatures[inner[slot], word]
            outer_bits |= signatures[outer[slot], word]
        if inner_bits & ~outer_bits:
            return False
    is_included = True
    for term in inner:
        is_included = is_included and covers_term(terms, outer, term, choices)
    return is_included


def _list_probes(
    signatures: BitMatrix, member: Int32Array, is_general: bool, probes: Int64Array, max_count: int
) -> int:
    """List the probes that `member` accepts if `is_general`, or else rejects. Return the count."""
    probe_count = 0
    for word in range(signatures.shape[1]):
        if probe_count >= max_count:
            break
        bits = ZERO
        for term in member:
            bits |= signatures[term, word]
        bits ^= ZERO if is_general else ONES
        while bits:
            probes[probe_count] = 64 * word + count_trailing_zeros(bits)
            probe_count += 1
            bits = clear_lowest_bit(bits)
    return probe_count

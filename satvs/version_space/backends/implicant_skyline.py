"""S and G of listed members that are many combinations of few terms.

A hypothesis includes another exactly if all terms of the other are among its *implicants*: the
terms whose instances it accepts. With few terms, the implicants are a short bitset. Members are
indexed by their rarest term, so only the *buckets* of the implicants are scanned for inclusions.

For S, the buckets hold the boundary so far, and a member joins it unless it includes one of them.
For G, they hold the undecided members, and each boundary member removes those that it includes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from satvs.bitset import (
    BitMatrix,
    BoolArray,
    IndexArray,
    Int32Array,
    Int64Array,
    pack_bits,
    unpack_bits,
)
from satvs.solvers.jit import (
    ONE,
    ONES,
    ZERO,
    TieredKernel,
    clear_lowest_bit,
    count_trailing_zeros,
)
from satvs.version_space.backends.ranked_members import RankedMembers, TermTable, covers_term

_MAX_CACHE_BITS = 20
_HASH_BASE = 648_391
_WORD_SHIFT, _BIT_MASK = np.uint64(6), np.uint64(63)


class _Workspace(NamedTuple):
    value_terms: BitMatrix
    """For each attribute value, the terms that allow it."""
    entries: Int32Array
    """The buckets. A row has the terms of a member but the rarest, and then its index."""
    bucket_starts: IndexArray
    bucket_stops: IndexArray
    is_dominated: BoolArray
    dominators: Int32Array
    """For S, a hash table from all terms of a member but one to its dominator, or to -1."""
    term_sets: BitMatrix
    """The stack of `_find_implicants`."""
    implicants: BitMatrix
    choices: Int64Array


def iter_implicant_skyline(ranked: RankedMembers, is_general: bool) -> Iterator[BitMatrix]:
    """Yield G if `is_general`, and otherwise S, in non-empty batches."""
    renumbered = _renumber_by_frequency(ranked)
    rows, members = renumbered.terms.rows, renumbered.members
    value_terms = pack_bits(unpack_bits(rows, 64 * rows.shape[1]).T)
    bucket_sizes = np.bincount(members[:, 0], minlength=len(rows))
    bucket_starts = bucket_sizes.cumsum() - bucket_sizes
    workspace = _Workspace(
        value_terms,
        np.empty_like(members),
        bucket_starts,
        bucket_starts.copy(),
        np.zeros(len(members), np.bool_),
        np.full(1 << min(len(members).bit_length(), _MAX_CACHE_BITS), -1, np.int32),
        np.full((members.shape[1] + 1, value_terms.shape[1]), ONES),
        np.empty(value_terms.shape[1], np.uint64),
        np.empty(members.shape[1], np.int64),
    )
    start = 0
    while is_general and start < len(members):
        start = _fill_buckets(members, workspace, start)
    start, direction = 0, slice(None, None, -1 if is_general else 1)
    while start < len(members):
        stop = _mark_dominated(renumbered, workspace, start, is_general)
        is_dominated = workspace.is_dominated[direction][start:stop]
        if not is_dominated.all():
            yield ranked.terms.rows[ranked.members[direction][start:stop][~is_dominated]]
        start = stop


def _renumber_by_frequency(ranked: RankedMembers) -> RankedMembers:
    """Number the terms from the rarest, with the unused one last. Sort those of each member."""
    frequencies = np.bincount(ranked.members.ravel(), minlength=len(ranked.terms.rows))
    frequencies[0] = ranked.members.size + 1
    order = frequencies.argsort(kind="stable")
    members = order.argsort().astype(np.int32)[ranked.members]
    members.sort(axis=1)
    terms = ranked.terms._replace(rows=ranked.terms.rows[order])
    return RankedMembers(terms, members, ranked.volume_ranks)


@TieredKernel
def _fill_buckets(steps: int, members: Int32Array, workspace: _Workspace, start: int) -> int:
    stop = min(len(members), start + 1 + steps // 8)
    for member in range(start, stop):
        _append_entry(members, workspace, member)
    return stop


def _append_entry(members: Int32Array, workspace: _Workspace, member: int) -> None:
    entry = workspace.entries[workspace.bucket_stops[members[member, 0]]]
    workspace.bucket_stops[members[member, 0]] += 1
    for slot in range(1, len(entry)):
        entry[slot - 1] = members[member, slot]
    entry[-1] = member


@TieredKernel
def _mark_dominated(
    steps: int, ranked: RankedMembers, workspace: _Workspace, start: int, is_general: bool
) -> int:
    """Decide the members from `start`, counted from the most extreme one. Return the next start."""
    terms, members, _ = ranked
    is_dominated = workspace.is_dominated
    while steps > 0 and start < len(members):
        member = len(members) - 1 - start if is_general else start
        start += 1
        steps -= 1 if is_general else 4 * len(terms.attribute_rows)
        if not is_general:
            is_dominated[member] = _includes_cached_dominator(terms, members, workspace, member)
        if not is_dominated[member]:
            steps -= _find_implicants(terms, workspace, members[member])
            steps -= _scan_buckets(ranked, workspace, member, is_general)
            if not (is_general or is_dominated[member]):
                _append_entry(members, workspace, member)
    return start


def _includes_cached_dominator(
    terms: TermTable, members: Int32Array, workspace: _Workspace, member: int
) -> bool:
    """A cached dominator is smaller than an earlier member, so an inclusion is strict."""
    hypothesis = members[member]
    for slot in range(len(hypothesis)):
        dominator = workspace.dominators[_hash_other_terms(workspace, hypothesis, slot)]
        is_included = dominator >= 0
        for term in members[dominator]:
            is_included = is_included and covers_term(terms, hypothesis, term, workspace.choices)
        if is_included:
            return True
    return False


def _scan_buckets(
    ranked: RankedMembers, workspace: _Workspace, member: int, is_general: bool
) -> int:
    """Compare `member` with the entries that consist of its implicants. Return the steps used."""
    entries, implicants, steps = workspace.entries, workspace.implicants, 0
    for word in range(len(implicants)):
        bits = implicants[word]
        while bits and 64 * word + count_trailing_zeros(bits) < len(workspace.bucket_starts):
            term, bits = 64 * word + count_trailing_zeros(bits), clear_lowest_bit(bits)
            start, stop = workspace.bucket_starts[term], workspace.bucket_stops[term]
            steps += 4 + 2 * int(stop - start)
            for position in range(stop - 1, start - 1, -1):
                entry, is_included = entries[np.uint64(position)], ONE
                for index in range(np.uint64(len(entry) - 1)):
                    other_term = np.uint64(entry[index])
                    is_included &= implicants[other_term >> _WORD_SHIFT] >> (other_term & _BIT_MASK)
                if not is_included:
                    continue
                other = entry[-1]
                is_smaller = ranked.volume_ranks[other] < ranked.volume_ranks[member]
                if is_general:
                    workspace.is_dominated[other] = is_smaller
                    workspace.bucket_stops[term] -= 1
                    for slot in range(len(entry)):
                        entry[slot] = entries[workspace.bucket_stops[term], slot]
                elif is_smaller:
                    workspace.is_dominated[member] = True
                    for slot in range(len(entry)):
                        key = _hash_other_terms(workspace, ranked.members[member], slot)
                        workspace.dominators[key] = other
                    return steps
    return steps


def _hash_other_terms(workspace: _Workspace, hypothesis: Int32Array, omitted_slot: int) -> int:
    index = 0
    for slot in range(len(hypothesis)):
        if slot != omitted_slot:
            index = index * _HASH_BASE + int(hypothesis[slot]) & len(workspace.dominators) - 1
    return index


def _find_implicants(terms: TermTable, workspace: _Workspace, hypothesis: Int32Array) -> int:
    """Fill `workspace.implicants`. Return the steps used.

    This is `covers_term` for all terms at once: `term_sets[depth]` holds those with an instance
    that fails the first `depth` terms of `hypothesis` on the attributes in `choices`.
    """
    term_sets, implicants, choices = workspace.term_sets, workspace.implicants, workspace.choices
    for word in range(len(implicants)):
        implicants[word] = ONES
    depth, choices[0], steps = 0, -1, 0
    while depth >= 0:
        choices[depth] += 1
        attribute, term = choices[depth], hypothesis[depth]
        # The unused term rejects every instance, so one choice suffices.
        if attribute == (len(terms.attribute_rows) if term + 1 < len(terms.rows) else 1):
            depth -= 1
            continue
        target, value_count = term_sets[depth + 1], 0
        for word in range(terms.attribute_words[attribute, 0], terms.attribute_words[attribute, 1]):
            values = terms.attribute_rows[attribute, word]
            for slot in range(depth + 1):
                if choices[slot] == attribute:
                    values &= ~terms.rows[hypothesis[slot], word]
            while values:
                source = workspace.value_terms[64 * word + count_trailing_zeros(values)]
                retained_bits = ONES if value_count else ZERO
                for index in range(np.uint64(len(target))):
                    target[index] = target[index] & retained_bits | source[index]
                values, value_count = clear_lowest_bit(values), value_count + 1
        steps += 4 + value_count * len(target) // 2
        if not value_count:
            continue
        remaining_bits = ZERO
        for index in range(np.uint64(len(target))):
            target[index] &= term_sets[depth, index] & implicants[index]
            remaining_bits |= target[index]
        if depth + 1 == len(hypothesis):
            for index in range(np.uint64(len(target))):
                implicants[index] &= ~target[index]
        elif remaining_bits:
            depth += 1
            choices[depth] = -1
    return steps

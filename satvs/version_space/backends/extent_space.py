"""Counting and sampling the members of a version space from the extents of their terms.

The union search finds every *set* of distinct terms within the error bound, as blocks that are
counted without listing. A member is such a set in which no term subsumes another. Every other set
has a unique member with fewer terms inside it: its maximal terms. So if a member has j terms, which
subsume d terms in all, it accounts for C(d − j, k − j) sets of k terms that are not members. Only
the members with fewer than `problem.terms` terms are listed, to subtract those.

Votes and usage are counts too: of the members made of terms that reject an instance, or that do
not test an attribute.

>>> import satvs
>>> problem = satvs.learn(example="enjoysport", terms=2).problem
>>> ExtentSpace(TermExtents(problem, problem.noise)).member_counts
[0, 6, 5861]
"""

import random
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from satvs import limits
from satvs.bitset import BigIntArray, BitMatrix, Int64Array, iter_chunks
from satvs.deadline import check_deadline
from satvs.model.dataset import CodeArray
from satvs.rule_learning.term_extents import TermExtents
from satvs.solvers.extents.blocks import count_sets, iter_sets, sample_set, sum_sets
from satvs.tuning import TUNING
from satvs.version_space.backends.term_rows import TermRowAlgebra, evaluate_rows, find_antichains


class _ShortMembers(NamedTuple):
    """Members with equally many terms, and fewer than `problem.terms`."""

    hypotheses: BitMatrix
    nested_counts: BigIntArray | Int64Array
    """For each member, the sets of more terms whose maximal terms it consists of."""


class _Census(NamedTuple):
    set_counts: list[int]
    """The sets of terms within the error bound, by size."""
    member_counts: list[int]
    short_members: list[_ShortMembers]


class ExtentSpace:
    """The members of `table.problem`. Hypotheses are arrays of term rows; see `TermRowAlgebra`."""

    def __init__(self, table: TermExtents) -> None:
        problem = table.problem
        self.table = table
        self.algebra = TermRowAlgebra(problem.schema, problem.terms, table.max_conditions)
        sizes = range(1, problem.terms + 1) if table.slack >= 0 else ()
        self._searches = {size: table.make_search(size, table.slack) for size in sizes}
        self._has_empty_member = table.weights.positive_total <= table.slack
        self.count_lower_bound = 0
        """The members that are known to exist, even if counting was interrupted."""

    def is_consistent(self) -> bool:
        blocks = chain.from_iterable(search.iter_blocks() for search in self._searches.values())
        return self._has_empty_member or next(blocks, None) is not None

    @property
    def member_counts(self) -> list[int]:
        """The number of members by their number of terms, from 0."""
        return self._census.member_counts

    def iter_members(self) -> Iterator[tuple[Int64Array, BitMatrix]]:
        """Yield non-empty batches of members, fewest terms first: term indices and term rows."""
        if self._has_empty_member:
            yield np.empty((1, 0), np.int64), np.empty((1, 0, self.algebra.word_count), np.uint64)
        for size in self._searches:
            yield from self._iter_members_of_size(size)

    def unrank_terms(self, term_indices: Int64Array) -> BitMatrix:
        return self.table.unrank_terms(term_indices)

    def count_rejections(self, codes: CodeArray) -> list[int]:
        """Return the number of members that reject each row of `codes`."""
        table, counts = self.table, []
        for chunk in self._iter_query_chunks(len(codes)):
            instances = self.algebra.encode_instances(codes[chunk])
            offsets = table.compute_offsets(evaluate_rows(table.condition_rows, instances))
            totals = self._sum_sets(np.subtract(table.offsets[:, None], offsets, out=offsets))
            for hypotheses, nested_counts in self._census.short_members:
                for rows in iter_chunks(len(hypotheses), len(instances)):
                    slots = hypotheses[rows].swapaxes(0, 1)
                    is_accepted = np.any([evaluate_rows(terms, instances) for terms in slots], 0)
                    totals -= (nested_counts[rows] @ ~is_accepted).astype(object)
            counts += totals.tolist()
        return counts

    def count_without_attributes(self) -> list[int]:
        """Return, for each attribute, the number of members that do not test it."""
        table, counts = self.table, []
        attribute_indices = np.arange(len(self.algebra.schema))
        for chunk in self._iter_query_chunks(len(attribute_indices)):
            is_other = table.attribute_indices[:, None] != attribute_indices[chunk]
            offsets = table.compute_offsets(is_other | table.is_trivial[:, None])
            counts += self._sum_sets(offsets).tolist()
        for index, attribute_row in enumerate(self.algebra.attribute_rows):
            for hypotheses, _ in self._census.short_members:
                untesting = hypotheses[~(attribute_row & ~hypotheses).any(axis=(1, 2))]
                if len(untesting):
                    counts[index] -= sum(map(int, map(sum, self._count_nested(untesting, index))))
        return counts

    def sample_members(self, size: int, rng: random.Random) -> BitMatrix:
        """Draw `size` members uniformly. Unused terms have no bits."""
        algebra, boundaries = self.algebra, np.array(self.member_counts, object).cumsum()
        ranks = np.array([rng.randrange(boundaries[-1]) for _ in range(size)], object)
        term_counts = boundaries.searchsorted(ranks, "right")
        samples = np.zeros((size, algebra.term_count, algebra.word_count), np.uint64)
        for term_count in self._searches:
            indices = np.flatnonzero(term_counts == term_count)
            if len(indices):
                samples[indices, :term_count] = self._sample_of_size(term_count, len(indices), rng)
        return samples

    @cached_property
    def _census(self) -> _Census:
        table, term_count = self.table, self.algebra.term_count
        set_counts = [int(self._has_empty_member)] + [0] * term_count
        member_counts, short_members, listed_words = set_counts.copy(), [], 0
        for size, search in self._searches.items():
            for blocks in search.iter_blocks():
                set_count = int(count_sets(blocks, table.offsets).sum())
                set_counts[size] += set_count
                member_counts[size] += set_count
                self._raise_lower_bound(sum(member_counts[:size]) + max(0, member_counts[size]))
                if size < term_count:
                    listed_words += set_count * (size * self.algebra.word_count + 1)
                    limits.SHORT_MEMBER_WORDS.check(listed_words)
            if size == term_count:
                break
            for _, hypotheses in self._iter_members_of_size(size):
                nested_counts = self._count_nested(hypotheses)
                for larger_size, counts in enumerate(nested_counts, size + 1):
                    member_counts[larger_size] -= int(counts.sum())
                short_members.append(_ShortMembers(hypotheses, np.sum(nested_counts, axis=0)))
        self._raise_lower_bound(sum(member_counts))
        return _Census(set_counts, member_counts, short_members)

    def _raise_lower_bound(self, count: int) -> None:
        self.count_lower_bound = max(self.count_lower_bound, count)

    def _count_nested(
        self, hypotheses: BitMatrix, untested_attribute: int | None = None
    ) -> list[BigIntArray | Int64Array]:
        """For each larger size, count the sets whose maximal terms are each of `hypotheses`."""
        size = hypotheses.shape[1]
        inner_counts = self.algebra.count_subsumed_terms(hypotheses, untested_attribute) - size
        extra_sizes = range(self.algebra.term_count - size)
        if (int(inner_counts.max()) + 2) ** len(extra_sizes) * len(hypotheses) >= 1 << 62:
            inner_counts = inner_counts.astype(object)
        binomials = [np.ones_like(inner_counts)]
        for extra_size in extra_sizes:
            binomials.append(binomials[-1] * (inner_counts - extra_size) // (extra_size + 1))
        return binomials[1:]

    def _iter_members_of_size(self, size: int) -> Iterator[tuple[Int64Array, BitMatrix]]:
        for blocks in self._searches[size].iter_blocks():
            for term_indices in iter_sets(blocks, self.table.offsets):
                hypotheses = self.unrank_terms(term_indices)
                if (is_member := find_antichains(hypotheses)).any():
                    yield term_indices[is_member], hypotheses[is_member]

    def _iter_query_chunks(self, query_count: int) -> Iterator[slice]:
        chunk_size = TUNING.extent_query_words // self.table.diagram.node_count
        chunk_size = max(1, min(chunk_size, TUNING.extent_max_queries))
        return (slice(start, start + chunk_size) for start in range(0, query_count, chunk_size))

    def _sum_sets(self, offsets: Int64Array) -> BigIntArray:
        """Count the sets of all sizes, for each column of `offsets`."""
        set_counts = self._census.set_counts
        totals = np.full(offsets.shape[1], set_counts[0], object)
        for size, search in self._searches.items():
            for blocks in search.iter_blocks():
                totals += sum_sets(blocks, offsets, set_counts[size])
        return totals

    def _sample_of_size(self, term_count: int, size: int, rng: random.Random) -> BitMatrix:
        """Draw members of `term_count` terms, by rejecting the sets with nested terms."""
        set_count, member_count = (
            self._census.set_counts[term_count],
            self.member_counts[term_count],
        )
        # Slightly more than the expected number of draws, since each round passes over all blocks.
        draw_count = (
            -(-(size + 20) * set_count // member_count) if member_count < set_count else size
        )
        if draw_count > set_count:
            members = np.concatenate([rows for _, rows in self._iter_members_of_size(term_count)])
            return members[[rng.randrange(member_count) for _ in range(size)]]
        batches: list[BitMatrix] = []
        while sum(map(len, batches)) < size:
            sets = self._sample_sets(term_count, min(draw_count, TUNING.extent_max_draws), rng)
            hypotheses = self.unrank_terms(sets)
            batches.append(hypotheses[find_antichains(hypotheses)])
        return np.concatenate(batches)[:size]

    def _sample_sets(self, term_count: int, size: int, rng: random.Random) -> Int64Array:
        offsets, set_count = self.table.offsets, self._census.set_counts[term_count]
        ranks = np.array(sorted(rng.randrange(set_count) for _ in range(size)), object)
        sets: list[list[int]] = []
        first_rank = 0
        for blocks in self._searches[term_count].iter_blocks():
            ends = count_sets(blocks, offsets).cumsum()
            stop = ranks.searchsorted(first_rank + int(ends[-1]))
            local_ranks = (ranks[len(sets) : stop] - first_rank).astype(ends.dtype)
            for item_ranges in offsets[blocks[ends.searchsorted(local_ranks, "right")]].tolist():
                check_deadline()
                sets.append(sample_set(item_ranges, rng))
            first_rank += int(ends[-1])
        rng.shuffle(sets)
        return np.array(sets, np.int64)

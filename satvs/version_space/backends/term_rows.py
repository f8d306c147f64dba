"""Vectorised operations on hypotheses whose terms are bit rows, with one bit per attribute value.

An array of hypotheses with equally many terms has the shape (hypotheses, terms, words). The
intersection of two terms is their bitwise AND, and the size of a union of terms follows by
inclusion and exclusion.

>>> from satvs.model.attributes import Nominal
>>> schema = Schema((Nominal("a", ("x", "y")), Nominal("b", ("x", "y"))))
>>> hypotheses = np.array([[[0b1101], [0b0111]]], np.uint64)  # a = x or b = x
>>> TermRowAlgebra(schema, term_count=2, max_conditions=2).count_instances(hypotheses).tolist()
[3]
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial, reduce
from itertools import combinations, pairwise, permutations
from operator import and_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import BitMatrix, BoolArray, IndexArray, Int64Array, pack_bits
from satvs.deadline import check_deadline
from satvs.model.coverage import pack_bitsets
from satvs.model.dataset import CodeArray
from satvs.model.schema import Schema
from satvs.version_space.backends.batch import BitField, BitLayout, HypothesisBatch


class TermRowAlgebra:
    """The operations for hypotheses of up to `term_count` terms of `max_conditions` conditions."""

    def __init__(self, schema: Schema, term_count: int, max_conditions: int) -> None:
        self.schema = schema
        self.term_count = term_count
        self.word_count = -(-schema.offsets[-1] // 64)
        self._max_conditions = max_conditions
        spans = list(pairwise(schema.offsets))
        term_fields = [
            [BitField(64 * self.word_count * term + low, high - low, int) for low, high in spans]
            for term in range(term_count)
        ]
        self._layout = BitLayout(schema, term_fields)
        self._count_subsets = cache(self._count_value_subsets)

    def make_batch(self, hypotheses: BitMatrix) -> HypothesisBatch:
        """Return `hypotheses` as a batch. A term without bits is unused."""
        words = np.zeros((len(hypotheses), self.term_count, self.word_count), np.uint64)
        words[:, : hypotheses.shape[1]] = hypotheses
        return HypothesisBatch(self._layout, words.reshape(len(words), -1))

    def encode_instances(self, codes: CodeArray) -> BitMatrix:
        """Return the term row that accepts only each row of `codes`."""
        is_set = np.zeros((len(codes), self.schema.offsets[-1]), np.bool_)
        value_indices = codes.astype(np.intp) + np.array(self.schema.offsets[:-1])
        np.put_along_axis(is_set, value_indices, True, axis=1)
        return pack_bits(is_set)

    @cached_property
    def attribute_rows(self) -> BitMatrix:
        """The bits of each attribute."""
        spans = pairwise(self.schema.offsets)
        return pack_bitsets([(1 << b) - (1 << a) for a, b in spans], self.schema.offsets[-1])

    @cached_property
    def _attribute_groups(self) -> list[list[BitMatrix]]:
        """`attribute_rows` in groups, each with fewer than 2⁶³ combinations of values."""
        groups: list[list[BitMatrix]] = [[]]
        combination_count = 1
        for attribute, row in zip(self.schema, self.attribute_rows, strict=True):
            combination_count *= attribute.size
            if combination_count >= 1 << 63:
                groups.append([])
                combination_count = attribute.size
            groups[-1].append(row)
        return groups

    def count_instances(self, hypotheses: BitMatrix) -> NDArray[Any]:
        """Return the number of combinations of value codes that each hypothesis accepts."""
        fits_int64 = math.prod(attribute.size for attribute in self.schema) < 1 << 63

        def measure_terms(terms: BitMatrix) -> NDArray[Any]:
            volumes = np.ones(len(terms), np.int64 if fits_int64 else object)
            columns = np.ascontiguousarray(terms.T)
            for rows in self._attribute_groups:
                products = np.ones(len(terms), np.int64)
                for row in rows:
                    first, *others = np.flatnonzero(row)
                    value_counts = np.bitwise_count(columns[first] & row[first])
                    for word in others:
                        word_counts = np.bitwise_count(columns[word] & row[word])
                        value_counts = np.add(value_counts, word_counts, dtype=np.int32)
                    products *= value_counts
                volumes *= products
            return volumes

        return _measure_unions(hypotheses, measure_terms)

    def count_subsumed_terms(
        self, hypotheses: BitMatrix, untested_attribute: int | None = None
    ) -> Int64Array:
        """Return the number of terms that some term of each hypothesis subsumes.

        Only terms without a condition on `untested_attribute` are counted.
        """
        return _measure_unions(hypotheses, partial(self._count_specialisations, untested_attribute))

    def count_conditions(self, hypotheses: BitMatrix) -> IndexArray:
        """Return the total number of conditions of each hypothesis."""
        counts = np.zeros(len(hypotheses), np.intp)
        for row in self.attribute_rows:
            counts += (row & ~hypotheses).any(axis=2).sum(axis=1)
        return counts

    def _count_specialisations(
        self, untested_attribute: int | None, terms: BitMatrix
    ) -> Int64Array:
        """Return the number of terms of at most `max_conditions` conditions inside each term."""
        is_bounded = self._max_conditions < len(self.schema)
        # Row i counts the specialisations with i conditions; unbounded, one row counts them all.
        counts = np.zeros((self._max_conditions + 1 if is_bounded else 1, len(terms)), np.int64)
        counts[0] = 1
        for index, (masks, inverse_indices) in enumerate(self._iter_distinct_masks(terms)):
            is_full = np.array([mask == self.schema.top[index] for mask in masks])[inverse_indices]
            if index == untested_attribute:
                counts *= is_full
                continue
            subset_counts = np.array([self._count_subsets(index, mask) for mask in masks])
            with_condition = counts * (subset_counts[inverse_indices] - is_full)
            counts *= is_full
            counts[is_bounded:] += with_condition[: len(counts) - is_bounded]
        totals: Int64Array = counts.sum(axis=0)
        return totals

    def _iter_distinct_masks(self, terms: BitMatrix) -> Iterator[tuple[list[int], IndexArray]]:
        batch = HypothesisBatch(self._layout, terms)
        for field in self._layout.term_fields[0]:
            check_deadline()
            yield batch.find_distinct_patterns(field.start, field.width)

    def _count_value_subsets(self, attribute_index: int, mask: int) -> int:
        attribute = self.schema[attribute_index]
        if not self._max_conditions:
            return int(mask == attribute.full_mask)
        outside = pack_bitsets([attribute.full_mask ^ mask], attribute.size)
        return int(np.count_nonzero(~(self._value_sets[attribute_index] & outside).any(axis=1)))

    @cached_property
    def _value_sets(self) -> list[BitMatrix]:
        return [pack_bitsets(list(each.iter_value_sets()), each.size) for each in self.schema]


def find_antichains(hypotheses: BitMatrix) -> BoolArray:
    """Return whether each hypothesis has no term that subsumes another."""
    is_antichain = np.ones(len(hypotheses), np.bool_)
    for inner, outer in permutations(np.ascontiguousarray(hypotheses.transpose(1, 2, 0)), 2):
        is_antichain &= (inner & ~outer).any(axis=0)
    return is_antichain


def evaluate_rows(terms: BitMatrix, instances: BitMatrix) -> BoolArray:
    """Return whether each term accepts each instance, with the shape (terms, instances)."""
    is_accepted = np.ones((len(terms), len(instances)), np.bool_)
    for term_words, instance_words in zip(terms.T, instances.T, strict=True):
        is_accepted &= ~term_words[:, None] & instance_words == 0
    return is_accepted


def _measure_unions(
    hypotheses: BitMatrix, measure_terms: Callable[[BitMatrix], NDArray[Any]]
) -> NDArray[Any]:
    """Extend `measure_terms` to unions. Wraparound in a partial sum cancels out."""
    totals: Any = np.zeros(len(hypotheses), np.int64)
    for size in range(1, hypotheses.shape[1] + 1):
        for slots in combinations(range(hypotheses.shape[1]), size):
            check_deadline()
            measures = measure_terms(reduce(and_, (hypotheses[:, slot] for slot in slots)))
            totals = totals + measures if size % 2 else totals - measures
    result: NDArray[Any] = totals
    return result

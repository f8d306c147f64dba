"""Bitmap indexes of a table: the rows that a condition or a term covers.

A *row set* is an `int` in which bit `i` stands for row `i`.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import accumulate
from operator import and_, or_
from typing import Any

import numpy as np

from satvs.bitset import BitMatrix, BoolArray, IndexArray, bools_to_mask, mask_to_bools
from satvs.deadline import check_deadline
from satvs.model.dataset import CodeArray, merge_duplicate_rows
from satvs.model.problem import Problem
from satvs.model.schema import Schema, Term
from satvs.model.term import compute_lgg, count_conditions, iter_conditions, make_minterm
from satvs.tuning import TUNING

_CACHE_ENTRY_OVERHEAD_BITS = 4096


class RowBitmapIndex:
    """The row set of each condition on a code matrix, computed on demand and cached."""

    def __init__(self, schema: Schema, codes: CodeArray, size: int | None = None) -> None:
        """`size` is the width of a row set, if a subclass appends bits to those of the rows."""
        self.schema = schema
        self.codes = codes
        self.size = len(codes) if size is None else size
        self.all_rows = (1 << self.size) - 1
        self._create_cache()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "cover_condition"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._create_cache()

    def _create_cache(self) -> None:
        cache_size = TUNING.coverage_cache_bits // (self.size + _CACHE_ENTRY_OVERHEAD_BITS)
        self.cover_condition = lru_cache(cache_size)(self._cover_condition)
        """Return the row set of the condition `(attribute_index, mask)`."""

    def _cover_condition(self, attribute_index: int, mask: int) -> int:
        return bools_to_mask(self._evaluate_condition(attribute_index, mask))

    def _evaluate_condition(self, attribute_index: int, mask: int) -> BoolArray:
        return self.schema[attribute_index].evaluate(mask, self.codes[:, attribute_index])

    def cover_term(self, term: Term) -> int:
        """Return the row set that `term` covers."""
        conditions = iter_conditions(self.schema, term)
        return reduce(and_, (self.cover_condition(*pair) for pair in conditions), self.all_rows)

    def cover_terms(self, terms: Iterable[Term]) -> int:
        """Return the row set that the disjunction of `terms` covers."""
        return reduce(or_, map(self.cover_term, terms), 0)


class Coverage(RowBitmapIndex):
    """A bitmap index of a problem's distinct rows, each with its majority label.

    The positive rows come first; a tie is negative. The forbidden cubes follow the rows, and act
    as negative rows: a term covers a cube if it intersects it.
    """

    def __init__(self, problem: Problem) -> None:
        dataset, cubes = problem.dataset, problem.forbidden_cubes
        merged = merge_duplicate_rows(dataset.codes, dataset.labels)
        is_negative = merged.positive_counts <= merged.negative_counts
        order = np.argsort(is_negative, kind="stable")
        codes = np.asfortranarray(dataset.codes[merged.first_rows[order]])
        super().__init__(problem.schema, codes, len(codes) + len(cubes))

        self.problem = problem
        self.inverse_indices: IndexArray = np.argsort(order)[merged.inverse_indices]
        """The distinct row that each dataset row equals."""
        self.positive_counts = merged.positive_counts[order]
        """The number of each distinct row's positive copies."""
        self.negative_counts = merged.negative_counts[order]
        """The number of each distinct row's negative copies."""
        self.positive_row_count = len(codes) - int(is_negative.sum())
        self.positive_rows = (1 << self.positive_row_count) - 1
        self.negative_rows = self.all_rows ^ self.positive_rows
        """The negative rows and the forbidden cubes."""
        self.cube_rows = self.all_rows >> len(codes) << len(codes)
        self.max_conditions = len(self.schema)
        if problem.max_attributes is not None:
            self.max_conditions = min(self.max_conditions, problem.max_attributes)
        self._cube_masks = [_factorize_masks(masks) for masks in zip(*cubes, strict=True)]

    def _evaluate_condition(self, attribute_index: int, mask: int) -> BoolArray:
        is_covered = super()._evaluate_condition(attribute_index, mask)
        if not self.cube_rows:
            return is_covered
        distinct_masks, inverse_indices = self._cube_masks[attribute_index]
        intersects = np.array([bool(mask & cube_mask) for cube_mask in distinct_masks])
        return np.append(is_covered, intersects[inverse_indices])

    @cached_property
    def margins(self) -> IndexArray:
        """The additional error of predicting each row's minority label; 1 for each cube."""
        cube_margins = np.ones(self.size - len(self.codes), np.intp)
        return np.append(abs(self.positive_counts - self.negative_counts), cube_margins)

    @property
    def minority_counts(self) -> IndexArray:
        """The number of each distinct row's copies that have its minority label."""
        return np.minimum(self.positive_counts, self.negative_counts)

    def count_contradiction_errors(self) -> int:
        """Return the fewest errors of any hypothesis, given the duplicate rows."""
        return int(self.minority_counts.sum())

    def count_errors(self, covered_rows: int) -> int:
        """Return the number of errors if exactly `covered_rows` are predicted positive."""
        is_covered = mask_to_bools(covered_rows & ~self.cube_rows, len(self.codes))
        return int(np.where(is_covered, self.negative_counts, self.positive_counts).sum())

    def count_conditions(self, term: Term) -> int:
        return count_conditions(self.schema, term)

    def get_minterm(self, row: int) -> Term:
        return make_minterm(self.codes[row].tolist())

    def compute_lgg(self, rows: int) -> Term:
        """Return the least general generalisation of the non-empty row set `rows`."""
        return compute_lgg(self.schema, self.codes[mask_to_bools(rows, len(self.codes))])

    def collect_value_codes(self, attribute_index: int, rows: int) -> int:
        """Return the mask of the attribute's codes that occur in the rows and cubes `rows`."""
        is_selected, row_count = mask_to_bools(rows, self.size), len(self.codes)
        codes = self.codes[:, attribute_index][is_selected[:row_count]]
        mask = bools_to_mask(np.bincount(codes, minlength=1) > 0)
        if rows & self.cube_rows:
            distinct_masks, inverse_indices = self._cube_masks[attribute_index]
            mask_indices = np.flatnonzero(np.bincount(inverse_indices[is_selected[row_count:]]))
            mask = reduce(or_, (distinct_masks[index] for index in mask_indices), mask)
        return mask

    def expand_to_prime(self, term: Term, excluded_rows: int | None = None) -> Term:
        """Return a maximal generalisation of `term` that covers none of `excluded_rows`.

        This is Espresso's EXPAND step. `excluded_rows` defaults to `negative_rows`, and `term`
        must cover none of them. The first pass drops conditions, in ascending order of covered
        positive rows. The second pass widens the remaining ones.
        """
        excluded_rows = self.negative_rows if excluded_rows is None else excluded_rows
        masks = list(term)

        def cover_attribute(index: int) -> int:
            return self.cover_condition(index, masks[index])

        order = [index for index, _ in iter_conditions(self.schema, term)]
        order.sort(key=lambda index: (cover_attribute(index) & self.positive_rows).bit_count())
        for is_widening in (False, True):
            reversed_covers = map(cover_attribute, order[::-1])
            suffix_covers = list(accumulate(reversed_covers, and_, initial=excluded_rows))[-2::-1]
            prefix_cover = excluded_rows
            for index, suffix_cover in zip(order, suffix_covers, strict=True):
                attribute = self.schema[index]
                if not (critical_rows := prefix_cover & suffix_cover):
                    masks[index] = attribute.full_mask
                elif is_widening and not attribute.is_equality_only:
                    excluded_mask = self.collect_value_codes(index, critical_rows)
                    masks[index] = attribute.widen(masks[index], excluded_mask)
                prefix_cover &= cover_attribute(index)
            order = [index for index in order if masks[index] != self.schema.top[index]]
        return tuple(masks)

    def find_consistent_prime(self, term: Term) -> Term | None:
        """Return a prime implicant within `max_conditions` that subsumes `term`, or None."""
        if self.cover_term(term) & self.negative_rows:
            return None
        prime = self.expand_to_prime(term)
        if self.count_conditions(prime) <= self.max_conditions:
            return prime
        conditions = iter_conditions(self.schema, term)
        covers = {index: self.cover_condition(index, mask) for index, mask in conditions}
        indices = _find_rejecting_conditions(covers, self.negative_rows, self.max_conditions)
        if indices is None:
            return None
        masks = list(self.schema.top)
        for index in indices:
            masks[index] = term[index]
        return self.expand_to_prime(tuple(masks))


def find_overlap(bitsets: Iterable[int]) -> int:
    """Return the bits that are set in at least two of `bitsets`."""
    union = overlap = 0
    for bits in bitsets:
        overlap |= union & bits
        union |= bits
    return overlap


def pack_bitsets(bitsets: Sequence[int], size: int) -> BitMatrix:
    """Return a read-only matrix with one row per bitset of `size` bits, laid out as `pack_bits`."""
    word_count = max(1, -(-size // 64))
    buffer = b"".join(bits.to_bytes(8 * word_count, "little") for bits in bitsets)
    return np.frombuffer(buffer, np.uint64).reshape(len(bitsets), word_count)


def _find_rejecting_conditions(
    covers: dict[int, int], rows: int, max_count: int
) -> list[int] | None:
    """Return at most `max_count` keys of `covers` whose intersection with `rows` is empty.

    This is the bounded search tree for hitting set: branch on the conditions that one row fails.
    """
    if not rows:
        return []
    if not max_count:
        return None
    check_deadline()
    row_bit, remaining_covers = rows & -rows, dict(covers)
    for index, cover in covers.items():
        if not cover & row_bit:
            del remaining_covers[index]
            indices = _find_rejecting_conditions(remaining_covers, rows & cover, max_count - 1)
            if indices is not None:
                return [index, *indices]
    return None


def _factorize_masks(masks: Iterable[int]) -> tuple[list[int], IndexArray]:
    """Return the distinct `masks`, and the index of each mask among them."""
    indices: dict[int, int] = {}
    inverse_indices = np.array([indices.setdefault(mask, len(indices)) for mask in masks], np.intp)
    return list(indices), inverse_indices

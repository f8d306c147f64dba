"""Attributes with totally ordered values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import override

import numpy as np

from satvs.bitset import IndexArray, find_lowest_bit, iter_runs, iter_set_bits
from satvs.model.attributes.base import (
    Attribute,
    Bound,
    ChainDecomposition,
    MaskPart,
    Subsampler,
    ValueRange,
)
from satvs.solvers.cnf import Cnf


@dataclass(frozen=True)
class Ordered(Attribute):
    """A term allows an interval. The missing value is allowed alone, or with all values."""

    stored_kind = "ordered"
    is_ordered = True

    @staticmethod
    def make_interval_mask(low: int, high: int) -> int:
        """Return the mask of the codes `low..high`, inclusive; 0 if `high == low - 1`."""
        return (1 << high + 1) - (1 << low)

    @override
    def compute_lgg(self, mask: int) -> int:
        if mask & self.missing_mask:
            return mask if mask == self.missing_mask else self.full_mask
        return self.make_interval_mask(find_lowest_bit(mask), mask.bit_length() - 1)

    @override
    def iter_value_sets(self) -> Iterator[int]:
        value_count = len(self.values)
        for low in range(value_count):
            yield from (self.make_interval_mask(low, high) for high in range(low, value_count))
        if self.has_missing:
            yield from dict.fromkeys([self.missing_mask, self.full_mask])

    @override
    def count_value_sets(self) -> int:
        value_count = len(self.values)
        return value_count * (value_count + 1) // 2 + (2 * self.has_missing if value_count else 1)

    @override
    def count_inclusions(self) -> int:
        if not self.values:
            return 1
        # Nested intervals have four ordered bounds. The missing value adds itself and `full_mask`.
        return math.comb(len(self.values) + 3, 4) + self.has_missing * (1 + self.count_value_sets())

    @override
    def find_specialisations(self, value_set: int, code: int) -> list[int]:
        remaining_mask = value_set & ~(1 << code)
        known_mask = remaining_mask & self.known_values_mask
        lower_mask = known_mask & (1 << code) - 1
        parts = (lower_mask, known_mask ^ lower_mask, remaining_mask & self.missing_mask)
        return [part for part in parts if part]

    @override
    def find_generalisations(self, value_set: int) -> list[int]:
        if value_set & self.missing_mask or value_set == self.known_values_mask:
            return [] if value_set == self.full_mask else [self.full_mask]
        wider = (value_set | value_set >> 1, (value_set | value_set << 1) & self.known_values_mask)
        return [interval for interval in wider if interval != value_set]

    @override
    def decompose_into_chains(self, value_set: int) -> ChainDecomposition | None:
        if value_set & self.missing_mask:
            return self._make_single_chain([value_set])
        low, high = find_lowest_bit(value_set), value_set.bit_length() - 1
        codes = np.arange(self.size)
        if self.has_missing and low > 0:
            if high < len(self.values) - 1:
                return None  # The missing value couples the chains: it needs both unbounded.
            codes[-1] = -1
        ranks = np.maximum(low - codes, codes - high).clip(0)
        return ChainDecomposition((codes > high).astype(np.intp), ranks)

    @override
    def add_language_clauses(self, cnf: Cnf, literals: Sequence[int]) -> None:
        known_literals = literals[: len(self.values)]
        prefix_ors = cnf.define_prefix_ors(known_literals)
        suffix_ors = cnf.define_prefix_ors(known_literals[::-1])[::-1]
        for code, literal in enumerate(known_literals):
            cnf.add_clause([-prefix_ors[code], -suffix_ors[code + 1], literal])
        if self.has_missing and known_literals:
            for end_literal in (known_literals[0], known_literals[-1]):
                cnf.add_clause([-literals[-1], -prefix_ors[-1], end_literal])

    @override
    def iter_candidate_masks(self, code_counts: IndexArray, max_count: int) -> Iterator[int]:
        codes = np.flatnonzero(code_counts[: len(self.values)])
        if len(codes) > max_count:
            codes = codes[np.linspace(0, len(codes) - 1, max_count).astype(np.intp)]
        for code in codes.tolist():
            yield self.make_interval_mask(0, code)
            yield self.make_interval_mask(code, len(self.values) - 1)
        yield self.missing_mask

    @override
    def iter_atoms(self, positive_mask: int, negative_mask: int) -> Iterator[tuple[int, int]]:
        make_mask, last_code = self.make_interval_mask, len(self.values) - 1
        for code in iter_set_bits(negative_mask & self.known_values_mask):
            yield make_mask(0, code - 1), make_mask(0, code)
            yield make_mask(code + 1, last_code), make_mask(code, last_code)
        if self.has_missing:
            yield self.known_values_mask, self.full_mask
            yield self.missing_mask, self.full_mask

    @override
    def list_factors(self) -> list[list[int]]:
        make_mask, value_count = self.make_interval_mask, len(self.values)
        missing_masks = [self.missing_mask, self.full_mask] if self.has_missing else []
        lower_bounds = [make_mask(code, value_count - 1) for code in range(value_count)]
        upper_bounds = [make_mask(0, code) for code in range(value_count - 1)]
        return [missing_masks + lower_bounds, [*upper_bounds, self.full_mask]]

    @override
    def split_mask(self, mask: int) -> list[int]:
        if mask == self.full_mask:
            return [mask]
        parts = [self.make_interval_mask(*run) for run in iter_runs(mask & self.known_values_mask)]
        return [*parts, self.missing_mask] if mask & self.missing_mask else parts

    @override
    def _list_low_loss_masks(
        self,
        positive_counts: IndexArray,
        negative_counts: IndexArray | None,
        max_loss: int,
        subsampler: Subsampler,
    ) -> list[int]:
        total, known_counts = positive_counts.sum(), positive_counts[: len(self.values)]
        masks = [self.missing_mask] if known_counts.sum() <= max_loss else []
        codes = np.flatnonzero(known_counts)
        if not len(codes):
            return masks
        cumulative_counts = np.cumsum(known_counts[codes])
        suffix_counts = cumulative_counts[-1] - cumulative_counts + known_counts[codes]
        is_end, is_start = total - cumulative_counts <= max_loss, total - suffix_counts <= max_loss
        if negative_counts is not None:
            negatives_below = np.concatenate([[0], np.cumsum(negative_counts)])
            is_end[:-1] &= np.diff(negatives_below[codes + 1]) > 0
            is_start[1:] &= np.diff(negatives_below[codes]) > 0
        low, high = int(codes[0]), int(codes[-1])
        masks += [self.make_interval_mask(low, c) for c in subsampler.sample(codes[is_end][::-1])]
        masks += [self.make_interval_mask(c, high) for c in subsampler.sample(codes[is_start])]
        return masks

    @override
    def get_range(self, low_code: int, high_code: int) -> ValueRange:
        return ValueRange(
            None if low_code == 0 else self._get_lower_bound(low_code),
            None if high_code == len(self.values) - 1 else self._get_upper_bound(high_code),
        )

    def _get_lower_bound(self, code: int) -> Bound:
        return Bound(self.values[code])

    def _get_upper_bound(self, code: int) -> Bound:
        return Bound(self.values[code])

    def _is_point(self, code: int) -> bool:
        """Return whether `code` denotes a single value, as opposed to an interval."""
        return True

    @override
    def _iter_parts(self, mask: int) -> Iterator[MaskPart]:
        for low, high in iter_runs(mask):
            is_point = low == high and self._is_point(low)
            yield self.values[low] if is_point else self.get_range(low, high)

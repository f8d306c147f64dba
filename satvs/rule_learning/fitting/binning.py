"""Groups each attribute's value codes into a few bins, on which the search counts histograms."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from satvs.bitset import (
    BitMatrix,
    FloatArray,
    IndexArray,
    bools_to_mask,
    find_lowest_bit,
    mask_to_bools,
)
from satvs.deadline import check_deadline
from satvs.model.attributes import Attribute
from satvs.model.dataset import CodeArray
from satvs.model.schema import Schema, Term
from satvs.model.term import iter_conditions
from satvs.rule_learning.fitting.conditions import Box, ConditionSpace
from satvs.tuning import TUNING

type BinMatrix = NDArray[np.uint32]
"""Each cell's index among the bins of all attributes, in row-major order."""


class BinnedRows(NamedTuple):
    bins: BinMatrix
    prefix_sets: BitMatrix
    """Bitset `i` is the exclusive or of the rows of all bins before `i`.

    So the rows of a range of one attribute's bins are the exclusive or of two of them.
    """


def index_rows(space: ConditionSpace, bins: BinMatrix) -> BinnedRows:
    rows, word_count = np.arange(len(bins)), -(-len(bins) // 64)
    prefix_sets = np.zeros((space.offsets[-1] + 1, word_count), np.uint64)
    words, bits = rows // 64, np.uint64(1) << (rows % 64).astype(np.uint64)
    for column in bins.T:
        np.add.at(prefix_sets[1:].ravel(), column.astype(np.intp) * word_count + words, bits)
    return BinnedRows(bins, np.bitwise_xor.accumulate(prefix_sets, out=prefix_sets))


class _AttributeBins(NamedTuple):
    """One attribute's part of a `ConditionSpace`."""

    code_bins: IndexArray
    interval_bin_count: int = 0
    subset_bin_count: int = 0
    ranges: Sequence[tuple[int, int]] = ()

    @property
    def part_cost(self) -> float:
        option_count = max(1, self.interval_bin_count, self.subset_bin_count, len(self.ranges))
        return TUNING.fit_cost_per_bit * math.log2(option_count)


class BinEncoder:
    """The bins of the rows `codes` with `weights`. Each threshold of `terms` separates two bins.

    >>> from satvs.model.attributes import Ordered
    >>> schema = Schema((Ordered("size", ("S", "M", "L", "XL")),))
    >>> codes = np.array([[0], [3], [3]])
    >>> BinEncoder(schema, codes, np.ones(3)).encode_rows(codes).tolist()
    [[0], [1], [1]]
    """

    def __init__(
        self, schema: Schema, codes: CodeArray, weights: FloatArray, terms: Sequence[Term] = ()
    ) -> None:
        self.schema = schema
        parts = []
        for index, attribute in enumerate(schema):
            check_deadline()
            code_weights = np.bincount(codes[:, index], weights, attribute.size).astype(np.float64)
            if attribute.is_ordered:
                parts.append(_bin_by_quantile(attribute, code_weights, [t[index] for t in terms]))
            else:
                parts.append(_bin_by_frequency(attribute, code_weights))
        offsets = list(accumulate((int(part.code_bins.max()) + 1 for part in parts), initial=0))
        self._code_bins = [part.code_bins + offsets[index] for index, part in enumerate(parts)]
        self.space = ConditionSpace(
            np.array(offsets, np.intp),
            np.array([part.interval_bin_count for part in parts], np.intp),
            np.array([part.subset_bin_count for part in parts], np.intp),
            np.array([*accumulate((len(part.ranges) for part in parts), initial=0)], np.intp),
            np.array([pair for part in parts for pair in part.ranges], np.intp).reshape(-1, 2),
            np.array([part.part_cost for part in parts]),
        )

    def encode_rows(self, codes: CodeArray) -> BinMatrix:
        bins = np.empty(codes.shape, np.uint32)
        for index, code_bins in enumerate(self._code_bins):
            bins[:, index] = code_bins[codes[:, index]]
        return bins

    def encode_term(self, term: Term) -> Box:
        """Return a box that covers `term`, in which each condition has the cost of one part."""
        box = Box(np.zeros(self.space.offsets[-1], np.bool_), np.zeros(len(term)))
        for code_bins, mask in zip(self._code_bins, term, strict=True):
            box.allowed[code_bins[mask_to_bools(mask, len(code_bins))]] = True
        for index, _ in iter_conditions(self.schema, term):
            box.costs[index] = 1 + self.space.part_costs[index]
        return box

    def decode_box(self, box: Box) -> Term:
        masks = list(self.schema.top)
        for index in np.flatnonzero(box.costs):
            masks[index] = bools_to_mask(box.allowed[self._code_bins[index]])
        return tuple(masks)


def _bin_by_frequency(attribute: Attribute, code_weights: FloatArray) -> _AttributeBins:
    max_count = TUNING.fit_max_nominal_bins
    if not attribute.is_nominal:
        code_counts = np.ceil(code_weights).astype(np.intp)
        masks = set(attribute.iter_candidate_masks(code_counts, max_count))
        return _bin_by_nested_masks(attribute.size, masks - {0, attribute.full_mask})
    # Each frequent value has a bin. The rare and the unseen values share the last one.
    count = min(max_count, int(np.count_nonzero(code_weights)))
    code_bins = np.argsort(np.argsort(-code_weights, kind="stable")).clip(max=count)
    if attribute.allows_subsets:
        return _AttributeBins(code_bins, subset_bin_count=count)
    return _AttributeBins(code_bins, ranges=[(index, index + 1) for index in range(count)])


def _bin_by_quantile(
    attribute: Attribute, code_weights: FloatArray, masks: Sequence[int]
) -> _AttributeBins:
    """Cut at the ends of `masks`, and between all occurring values or else at their quantiles."""
    value_count = len(attribute.values)
    # Fewer bins leave a small table fewer thresholds that fit by chance.
    max_count = max(TUNING.fit_min_ordered_bins, math.isqrt(round(code_weights.sum())))
    max_count = min(max_count, TUNING.fit_max_ordered_bins)
    codes = np.flatnonzero(code_weights[:value_count])
    gaps = np.arange(len(codes) - 1)
    if len(codes) > max_count:
        # Half of the scale is the rank among distinct values, so that a frequent value, such as
        # 0 in a sparse column, does not use up the bins.
        weights = code_weights[codes] / code_weights[codes].sum() + 1 / len(codes)
        quantiles = ((weights.cumsum() - weights / 2) * max_count / 2).astype(np.intp)
        gaps = np.flatnonzero(np.diff(quantiles))
    is_first_code = np.zeros(attribute.size, np.bool_)
    is_first_code[(codes[gaps] + codes[gaps + 1] + 1) // 2] = True
    ends = {end for mask in masks for end in (find_lowest_bit(mask), mask.bit_length())}
    is_first_code[[end for end in ends if 0 < end < value_count]] = True
    code_bins = is_first_code.cumsum()
    bin_count = int(code_bins[-1]) + 1
    if not attribute.has_missing or not value_count:
        return _AttributeBins(code_bins, bin_count)
    code_bins[value_count] = bin_count
    return _AttributeBins(code_bins, bin_count, ranges=[(bin_count, bin_count + 1)])


def _bin_by_nested_masks(code_count: int, masks: set[int]) -> _AttributeBins:
    """Order the codes so that each of `masks`, which are nested or disjoint, is a range of bins."""
    ordered_masks = sorted(masks, key=lambda mask: (-mask.bit_count(), mask))
    membership = np.array([mask_to_bools(mask, code_count) for mask in ordered_masks], np.bool_)
    _, code_bins = np.unique(membership.reshape(-1, code_count).T, axis=0, return_inverse=True)
    ranges = [(code_bins[row].min(), code_bins[row].max() + 1) for row in membership]
    return _AttributeBins(code_bins, ranges=ranges)

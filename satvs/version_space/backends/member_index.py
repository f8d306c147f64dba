"""A bitmap index of hypotheses: for each attribute value, the bitset of those that allow it."""

from collections.abc import Callable, Iterable
from functools import reduce
from itertools import groupby, pairwise
from operator import and_, attrgetter, getitem, or_

import numpy as np

from satvs.bitset import bools_to_mask, find_distinct_rows, mask_to_bools
from satvs.deadline import check_deadline
from satvs.model.dataset import CodeArray
from satvs.model.schema import Instance, Schema
from satvs.tuning import TUNING
from satvs.version_space.backends.batch import HypothesisBatch


def get_index_capacity(schema: Schema, term_count: int) -> int:
    """Return the maximum number of members in a `MemberBitmapIndex`."""
    bits_per_member = schema.offsets[-1] * term_count
    capacity = min(TUNING.member_index_max_members, TUNING.member_index_max_bits // bits_per_member)
    return max(1, capacity)


def count_row_votes(codes: CodeArray, count_votes: Callable[[Instance], int]) -> list[int]:
    """Return the votes for each row of `codes`, calling `count_votes` once per distinct row."""
    first_rows, inverse_indices = find_distinct_rows(codes)
    votes = []
    for row in first_rows:
        check_deadline()
        votes.append(count_votes(tuple(codes[row].tolist())))
    return [votes[index] for index in inverse_indices.tolist()]


class MemberBitmapIndex:
    """Bit i of `bitmaps[term][attribute][code]` is set if that term of member i allows `code`."""

    def __init__(self, batches: Iterable[HypothesisBatch]) -> None:
        self.member_count = 0
        self.bitmaps: list[list[list[int]]] = []
        for layout, group in groupby(batches, attrgetter("layout")):
            if not self.member_count:
                sizes = [attribute.size for attribute in layout.schema]
                self.bitmaps = [[[0] * size for size in sizes] for _ in layout.term_fields]
            self._add_batch(HypothesisBatch(layout, np.concatenate([each.words for each in group])))

    def count_votes(self, instance: Instance) -> int:
        """Count the indexed members that accept `instance`."""
        by_term = (reduce(and_, map(getitem, term, instance, strict=True)) for term in self.bitmaps)
        accepting_members: int = reduce(or_, by_term)
        return accepting_members.bit_count()

    def _add_batch(self, batch: HypothesisBatch) -> None:
        for fields, term_bitmaps in zip(batch.layout.term_fields, self.bitmaps, strict=True):
            for field, bitmaps in zip(fields, term_bitmaps, strict=True):
                check_deadline()
                patterns, inverse_indices = batch.find_distinct_patterns(field.start, field.width)
                masks, size = list(map(field.decode, patterns)), len(bitmaps)
                # Between two ends of the masks' runs, all codes have the same bitmap.
                ends = reduce(or_, (mask ^ mask << 1 for mask in masks), 1 | 1 << size)
                bounds = np.flatnonzero(mask_to_bools(ends, size + 1))
                allowed = np.array([mask_to_bools(mask, size)[bounds[:-1]] for mask in masks])
                for (start, stop), is_allowed in zip(
                    pairwise(bounds.tolist()), allowed.T, strict=True
                ):
                    bitmap = bools_to_mask(is_allowed.take(inverse_indices)) << self.member_count
                    bitmaps[start:stop] = [
                        earlier | bitmap if earlier else bitmap for earlier in bitmaps[start:stop]
                    ]
        self.member_count += len(batch)

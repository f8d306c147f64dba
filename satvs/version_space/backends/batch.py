"""Batches of hypotheses as rows of a bit matrix. `Hypothesis` objects are created on demand."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, overload

import numpy as np

from satvs.bitset import BitMatrix, IndexArray, find_distinct_rows
from satvs.formulas.hypothesis import Hypothesis
from satvs.model.schema import Schema, Term

# Bit ranges up to this width are deduplicated with a lookup table, and wider ones by sorting.
LOOKUP_TABLE_BITS = 14


class BitField(NamedTuple):
    """The bit range of a row that encodes the mask of one attribute in one term."""

    start: int
    width: int
    decode: Callable[[int], int]
    """Maps the little-endian value of the range to the mask, which is 0 in an unused term."""

    def extract_mask(self, row: int) -> int:
        return self.decode(row >> self.start & (1 << self.width) - 1)


@dataclass(frozen=True, eq=False)
class BitLayout:
    """The encoding of a hypothesis as a bit row."""

    schema: Schema
    term_fields: Sequence[Sequence[BitField]]
    """Indexed by term and attribute. Offsets ascend, and a constant mask has width 0."""

    def decode_row(self, row: int) -> Hypothesis:
        terms = (tuple(field.extract_mask(row) for field in fields) for fields in self.term_fields)
        return Hypothesis(self.schema, tuple(term for term in terms if term[0]))


class ValueBitLayout(BitLayout):
    """One bit per term and attribute value, in the order of the CNF's input variables."""

    def __init__(self, schema: Schema, term_count: int) -> None:
        value_count, spans = schema.offsets[-1], list(pairwise(schema.offsets))
        term_fields = [
            [BitField(term_index * value_count + start, end - start, int) for start, end in spans]
            for term_index in range(term_count)
        ]
        super().__init__(schema, term_fields)

    @cached_property
    def bit_count(self) -> int:
        return len(self.term_fields) * self.schema.offsets[-1]

    def encode_hypotheses(self, hypotheses: Sequence[Sequence[Term]]) -> HypothesisBatch:
        """Pack `hypotheses`, each a sequence of terms, into one batch."""
        word_count = -(-self.bit_count // 64)
        rows = (
            sum(
                mask << field.start
                for term, fields in zip(terms, self.term_fields, strict=False)
                for mask, field in zip(term, fields, strict=True)
            )
            for terms in hypotheses
        )
        packed = b"".join(row.to_bytes(8 * word_count, "little") for row in rows)
        words = np.frombuffer(packed, np.uint64).reshape(len(hypotheses), word_count)
        return HypothesisBatch(self, words)


@dataclass(frozen=True, eq=False)
class HypothesisBatch(Sequence[Hypothesis]):
    """A sequence of hypotheses, one per row of `words`."""

    layout: BitLayout
    words: BitMatrix

    def __len__(self) -> int:
        return len(self.words)

    @overload
    def __getitem__(self, index: int) -> Hypothesis: ...
    @overload
    def __getitem__(self, index: slice) -> HypothesisBatch: ...
    def __getitem__(self, index: int | slice) -> Hypothesis | HypothesisBatch:
        if isinstance(index, slice):
            return HypothesisBatch(self.layout, self.words[index])
        return self.layout.decode_row(int.from_bytes(self.words[index].tobytes(), "little"))

    def __iter__(self) -> Iterator[Hypothesis]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, hypothesis: object) -> bool:
        """Filter the rows by the masks of their first term, and decode only the remaining rows."""
        if not isinstance(hypothesis, Hypothesis) or hypothesis.schema != self.layout.schema:
            return False
        candidates = self
        for attribute_index, field in enumerate(self.layout.term_fields[0]):
            if len(candidates) <= 1:
                break
            masks = {term[attribute_index] for term in hypothesis.terms} or {0}
            patterns, inverse_indices = candidates.find_distinct_patterns(field.start, field.width)
            matches = np.array([field.decode(pattern) in masks for pattern in patterns])
            candidates = HypothesisBatch(self.layout, candidates.words[matches[inverse_indices]])
        return hypothesis in iter(candidates)

    def find_distinct_patterns(self, start: int, width: int) -> tuple[list[int], IndexArray]:
        """Return the distinct values of the `width` bits from `start`, and the inverse indices."""
        first_word, shift = divmod(start, 64)
        mask = (1 << width) - 1
        if width == 0:
            return [0], np.zeros(len(self), np.intp)
        if width > LOOKUP_TABLE_BITS:
            words = self.words[:, first_word : -(-(start + width) // 64)]
            mask_words = _split_into_words(mask << shift, words.shape[1])
            first_rows, inverse_indices = find_distinct_rows(words & mask_words)
            rows = (int.from_bytes(words[row].tobytes(), "little") for row in first_rows)
            return [row >> shift & mask for row in rows], inverse_indices
        bits = self.words[:, first_word] >> np.uint64(shift)
        if shift + width > 64:
            bits |= self.words[:, first_word + 1] << np.uint64(64 - shift)
        values = (bits & np.uint64(mask)).view(np.int64)
        is_present = np.bincount(values) > 0
        return np.flatnonzero(is_present).tolist(), (np.cumsum(is_present) - 1).take(values)


def _split_into_words(bits: int, word_count: int) -> BitMatrix:
    return np.frombuffer(bits.to_bytes(8 * word_count, "little"), np.uint64)

"""All hypotheses of up to two terms that accept the same instances as a given one.

A term *exceeds* another on the attributes where it has a value that the other lacks. If it exceeds
the other on one attribute only, their union determines its values there only outside the other's.
Adding all of the other's values gives a canonical pair, whose equivalents are:

- if one term subsumes the other: that term, and its splits along one attribute;
- otherwise: the pair, and the pairs in which one term lacks some of those undetermined values.

Terms are integers here, with one bit per attribute value.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import batched, chain

from satvs.bitset import BitMatrix
from satvs.deadline import check_deadline
from satvs.model.coverage import pack_bitsets
from satvs.model.schema import ConditionTuple, Schema
from satvs.tuning import TUNING

type _Pair = tuple[int, int]
"""Two terms. An unused term is 0, and comes last."""


class EquivalentPairs:
    """The equivalents whose terms have at most `max_conditions` non-trivial `conditions`."""

    def __init__(
        self, schema: Schema, conditions: Iterable[ConditionTuple], max_conditions: int
    ) -> None:
        self._bit_count = schema.offsets[-1]
        self._max_conditions = max_conditions
        self._fields = [mask << schema.offsets[index] for index, mask in enumerate(schema.top)]
        self._value_sets: dict[int, set[int]] = {field: set() for field in self._fields}
        for index, mask in conditions:
            self._value_sets[self._fields[index]].add(mask << schema.offsets[index])
        self._list_value_sets = cache(self._find_value_sets)

    def iter_equivalents(self, batches: Iterable[BitMatrix]) -> Iterator[BitMatrix]:
        """Yield each equivalent of the pairs of term rows in `batches` once, in batches."""
        seen_pairs: set[_Pair] = set()

        def iter_pairs(hypotheses: BitMatrix) -> Iterator[_Pair]:
            for rows in hypotheses:
                check_deadline()
                pair = self._canonicalise(*(int.from_bytes(row, "little") for row in rows))
                if pair not in seen_pairs:
                    seen_pairs.add(pair)
                    yield from self._expand_pair(*pair) if pair[1] else self._split_term(pair[0])

        for hypotheses in batches:
            for pairs in batched(iter_pairs(hypotheses), TUNING.extent_batch_rows, strict=False):
                rows = pack_bitsets(list(chain.from_iterable(pairs)), self._bit_count)
                yield rows.reshape(len(pairs), 2, -1)

    def _canonicalise(self, first: int, second: int) -> _Pair:
        first |= second & self._find_only_excess(first, second)
        second |= first & self._find_only_excess(second, first)
        if first | second in (first, second):
            return first | second, 0
        return min(first, second), max(first, second)

    def _find_only_excess(self, term: int, other: int) -> int:
        """Return the bits of the only attribute on which `term` exceeds `other`, or else 0."""
        excess = term & ~other
        field = next((field for field in self._fields if field & excess), 0)
        return 0 if excess & ~field else field

    def _expand_pair(self, first: int, second: int) -> Iterator[_Pair]:
        if self._is_in_language(first) and self._is_in_language(second):
            yield first, second
        for term, other in (first, second), (second, first):
            if (field := self._find_only_excess(term, other)) and self._is_in_language(other):
                variants = self._list_variants(term, field, term & ~other)
                yield from ((other, variant) for variant in variants)

    def _split_term(self, term: int) -> Iterator[_Pair]:
        if not term or self._is_in_language(term):
            yield term, 0
        for field in self._fields:
            for first in self._list_variants(term, field, 0):
                check_deadline()
                seconds = self._list_variants(term, field, term & ~first)
                yield from ((first, second) for second in seconds if first < second)

    def _list_variants(self, term: int, field: int, required_bits: int) -> list[int]:
        """Return the terms that lack some of the bits of `term` in `field`, but no required one."""
        other_bits = term & ~field
        value_sets = self._list_value_sets(field, term & field, required_bits)
        if not value_sets or not self._is_in_language(other_bits | value_sets[0]):
            return []
        return [other_bits | value_set for value_set in value_sets]

    def _find_value_sets(self, field: int, superset: int, subset: int) -> list[int]:
        """Return the value sets of `field` that contain `subset`, strictly inside `superset`."""
        candidates = self._value_sets[field] - {superset}
        return sorted(each for each in candidates if each & superset | subset == each)

    def _is_in_language(self, term: int) -> bool:
        condition_count = 0
        for field, value_sets in self._value_sets.items():
            if term & field not in value_sets:
                return False
            condition_count += term & field != field
        return condition_count <= self._max_conditions

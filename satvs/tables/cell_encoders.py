"""Conversion of the cells of one column to the code ranges of its attribute."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, cached_property
from itertools import compress

import numpy as np

from satvs.bitset import IndexArray
from satvs.model.attributes import Attribute, NumberAttribute, Numeric, RealLine
from satvs.tables.date_parsing import parse_dates
from satvs.tables.name_matching import make_domain_error
from satvs.tables.number_parsing import is_decimal_literal, normalize_new_numbers
from satvs.tables.table import Column, Table
from satvs.tables.value_spellings import UNLISTED, ValueSpellings

type CodeRanges = tuple[IndexArray, IndexArray]
"""The low and the high code of each text."""

_BOOLEAN_NUMBERS = {"true": "1", "false": "0"}


def make_cell_encoder(attribute: Attribute, use_thresholds: bool) -> CellEncoder:
    if isinstance(attribute, NumberAttribute):
        return _NumberEncoder(attribute, use_thresholds)
    return CellEncoder(attribute)


class CellEncoder:
    """Encodes the spellings of values and blanks. Any other text is an unseen value."""

    def __init__(self, attribute: Attribute) -> None:
        self.attribute = attribute
        self.spellings = ValueSpellings(attribute)

    @property
    def blank_range(self) -> tuple[int, int]:
        """The missing value or, if the attribute has none, all codes."""
        attribute = self.attribute
        if attribute.has_missing or (attribute.is_undeclared and attribute.is_open):
            return len(attribute.values), len(attribute.values)
        return 0, attribute.size - 1

    def encode_column(self, table: Table, column: Column, decimal_marks: set[str]) -> CodeRanges:
        """Return the code range of each of `column.texts`, with `BLANK` for a missing value."""
        low = np.array(self.spellings.find_codes(column.texts), np.intp)
        high = low.copy()
        if (is_unlisted := low == UNLISTED).any():
            ranges = self._encode_unlisted(table, column, is_unlisted.tolist(), decimal_marks)
            low[is_unlisted], high[is_unlisted] = ranges
        return low, high

    def find_code(self, text: str) -> int | None:
        """Return the code of one uncleaned `text`, or None if that takes `encode_column`."""
        return self.spellings.table_codes.get(text)

    def _encode_unlisted(
        self, table: Table, column: Column, is_unlisted: list[bool], decimal_marks: set[str]
    ) -> CodeRanges:
        if not self.attribute.is_open:
            text = column.texts[is_unlisted.index(True)]
            raise make_domain_error(table, column, text, self.attribute)
        codes = np.full(sum(is_unlisted), self.attribute.size - 1)
        return codes, codes


class _NumberEncoder(CellEncoder):
    """Locates numbers or dates among the values and the thresholds of an attribute."""

    attribute: NumberAttribute

    def __init__(self, attribute: NumberAttribute, use_thresholds: bool) -> None:
        super().__init__(attribute)
        self._use_thresholds = use_thresholds

    def find_code(self, text: str) -> int | None:
        if self._get_threshold is None or not is_decimal_literal(text):
            return super().find_code(text)
        inner_codes = range(len(self.attribute.values) - 1)
        return bisect_left(inner_codes, Decimal(text), key=self._get_threshold)

    @cached_property
    def _get_threshold(self) -> Callable[[int], Decimal] | None:
        """The upper bound of each code, if those alone determine the code of a literal."""
        attribute, source = self.attribute, self.attribute.source
        has_special_texts = source.decimal_mark == "," or any(
            map(is_decimal_literal, self.spellings.exact_codes)
        )
        if type(attribute) is not Numeric or has_special_texts or not self._use_thresholds:
            return None
        return cache(attribute.compute_threshold)

    def _encode_unlisted(
        self, table: Table, column: Column, is_unlisted: list[bool], decimal_marks: set[str]
    ) -> CodeRanges:
        attribute = self.attribute
        literals = self._parse_texts(table, column, is_unlisted, decimal_marks)
        if isinstance(attribute, RealLine):
            left, right = self._bisect_literals(attribute.values[1::2], literals)
            return left + right, left + right
        left, right = self._bisect_literals(attribute.values, literals, self._value_keys)
        last_code = len(attribute.values) - 1
        low, high = (right - 1).clip(0), left.clip(max=last_code)
        if not isinstance(attribute, Numeric):
            if not self._use_thresholds and (left == right).any():
                text = list(compress(column.texts, is_unlisted))[np.argmax(left == right)]
                raise make_domain_error(table, column, text, attribute)
            # A number outside the range gets the two nearest codes. A mask with both prints as
            # an inequality, which it passes; the outermost alone prints as an equality.
            high[right == 0], low[left > last_code] = min(1, last_code), max(0, last_code - 1)
            return low, high
        if attribute.has_fixed_thresholds:
            return high, high
        if not self._use_thresholds:
            return low, high
        # Only the gaps that contain a literal need their threshold.
        gaps = np.unique(low[low < high])
        thresholds = map(attribute.compute_threshold, gaps.tolist())
        ranks, _ = self._bisect_literals(list(map(attribute.format_number, thresholds)), literals)
        codes = np.where(ranks > np.searchsorted(gaps, low), high, low)
        return codes, codes

    def _parse_texts(
        self, table: Table, column: Column, is_selected: list[bool], decimal_marks: set[str]
    ) -> list[str]:
        """Return the selected `column.texts` as decimal literals or canonical dates."""
        attribute = self.attribute
        if column.dtype == "boolean" and attribute.is_numeric:
            return [_BOOLEAN_NUMBERS[text.lower()] for text in compress(column.texts, is_selected)]
        if not all(is_selected):
            # Blanks merge into one text, and the selected texts keep their order.
            pairs = zip(column.texts, is_selected, strict=True)
            column = column.replace_texts([text if selected else "" for text, selected in pairs])
        if attribute.is_temporal:
            literals, _ = parse_dates(table, column, attribute.source.date_format)
        else:
            literals = normalize_new_numbers(table, column, decimal_marks, attribute)
        return list(filter(None, literals))

    @cached_property
    def _value_keys(self) -> np.ndarray:
        return self._make_keys(self.attribute.values)

    def _make_keys(self, literals: Sequence[str]) -> np.ndarray:
        """Return sort keys: exact for dates, and rounded for numbers."""
        if self.attribute.is_temporal:
            # A placeholder in the year 10000 would sort first.
            return np.array([text.replace("10000-", "9999~") for text in literals], "S")
        return np.fromiter(map(float, literals), np.float64, len(literals))

    def _bisect_literals(
        self, domain: Sequence[str], literals: Sequence[str], domain_keys: np.ndarray | None = None
    ) -> tuple[IndexArray, IndexArray]:
        """Return how many of the ascending `domain` are below each literal, and not above it."""
        domain_keys = self._make_keys(domain) if domain_keys is None else domain_keys
        keys = self._make_keys(literals)
        left, right = (np.searchsorted(domain_keys, keys, side) for side in ("left", "right"))
        # Rounding to float is monotonic but not injective, so ties are compared as `Decimal`.
        for index in np.flatnonzero(right > left).tolist() if self.attribute.is_numeric else ():
            start, stop = left[index], right[index]
            if stop - start > 1 or literals[index] != domain[start]:
                number = Decimal(literals[index])
                left[index] = bisect_left(domain, number, start, stop, key=Decimal)
                right[index] = bisect_right(domain, number, start, stop, key=Decimal)
        return left, right

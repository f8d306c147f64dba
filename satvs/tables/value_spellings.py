"""The texts that denote each value of an attribute.

The row encoder looks texts up here, and exported SQL and Python list them, so all three agree.

>>> from satvs.model.attributes import Nominal
>>> spellings = ValueSpellings(Nominal("sky", ("Sunny", "Rainy"), is_open=True))
>>> spellings.find_codes(["RAINY", "?", "Foggy"]) == [1, BLANK, UNLISTED]
True
"""

from collections.abc import Container, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

from satvs.model.attributes import Attribute
from satvs.model.boolean_words import FALSE_WORDS, TRUE_WORDS
from satvs.tables.cell_text import clean_text, format_value
from satvs.tables.missing_values import NA_WORDS
from satvs.tables.name_matching import casefold_nfkc, find_boolean_pair
from satvs.tables.normalization import get_spelling_key
from satvs.tables.number_parsing import is_decimal_literal, replace_decimal_commas
from satvs.tables.table import MISSING_TEXTS

BLANK = -1
"""The code of a missing value, whether or not the attribute has a value code for one."""
UNLISTED = -2
"""The code of any other text that denotes no listed value."""

# How Boolean, integer and float columns print each truth value.
_TYPED_BOOLEANS = {True: ("true", "1", "1.0"), False: ("false", "0", "0.0")}
_MAX_EXACT_FLOAT = 1e15


class TextSet(NamedTuple):
    """A set of cell texts, by the way in which each is compared."""

    exact: tuple[str, ...] = ()
    caseless: tuple[str, ...] = ()
    numbers: tuple[Decimal, ...] = ()
    """Compared by value, so that `2.50` equals `2.5`."""


class ValueSpellings:
    """Maps texts to value codes. Numbers and dates of an ordered attribute are not listed."""

    def __init__(self, attribute: Attribute) -> None:
        self._attribute = attribute
        self._lists_values = not (attribute.is_numeric or attribute.is_temporal)

    def find_codes(self, texts: Sequence[str]) -> list[int]:
        """Return the code of each of the cleaned `texts`, `BLANK` or `UNLISTED`."""
        if not self._lists_values and not self._number_codes:
            # A numeric column may have a million texts, of which only NA words are inexact.
            codes = dict.fromkeys(NA_WORDS, BLANK) | self.exact_codes
            return list(map(codes.get, texts, repeat(UNLISTED)))
        return list(map(self._find_code, texts))

    def select_texts(self, codes: Container[int]) -> TextSet:
        """Return the texts that denote one of `codes`."""
        texts = [text for text, code in self.exact_codes.items() if code in codes]
        is_caseless = {t: casefold_nfkc(clean_text(t)) in self._caseless_codes for t in texts}
        if any(is_caseless.values()):
            is_caseless |= {text: True for text in texts if text.lower() == text.upper()}
        return TextSet(
            tuple(text for text in texts if not is_caseless[text]),
            tuple(text for text in texts if is_caseless[text]),
            tuple(number for number, code in self._number_codes.items() if code in codes),
        )

    @cached_property
    def table_codes(self) -> dict[str, int]:
        """The code of each text that the training table had, or that its schema declares."""
        attribute, source = self._attribute, self._attribute.source
        values = attribute.values if self._lists_values else ()
        codes = {value: code for code, value in enumerate(values)}
        for text, value in (*attribute.aliases, *source.spellings):
            codes.setdefault(text, attribute.value_codes[value])
        for marker in (*MISSING_TEXTS, *source.missing_markers):
            codes.setdefault(marker, BLANK)
        return codes

    @cached_property
    def exact_codes(self) -> dict[str, int]:
        """`table_codes`, and the texts that those values have in a typed column."""
        derived_codes: dict[str, set[int]] = {}
        for text, code in self._iter_derived_texts():
            derived_codes.setdefault(text, set()).add(code)
        codes = dict(self.table_codes)
        for text, candidates in derived_codes.items():
            if len(candidates) == 1:
                codes.setdefault(text, *candidates)
        return codes

    @cached_property
    def is_boolean(self) -> bool:
        """Whether a database or a frame may store the values as Booleans."""
        values = self._attribute.values
        pair = find_boolean_pair(values) if self._lists_values and len(values) <= 2 else None
        is_distinct = pair is not None and len(set(map(casefold_nfkc, values))) == len(values)
        return pair is not None and is_distinct and pair[0] in TRUE_WORDS and pair[1] in FALSE_WORDS

    def is_true(self, code: int) -> bool:
        """Return the truth value of `code`. Requires `is_boolean`."""
        return casefold_nfkc(self._attribute.values[code]) in TRUE_WORDS

    def _find_code(self, text: str) -> int:
        code = self.table_codes.get(text)
        if code is None:
            code = self.exact_codes.get(text)
        if code is not None:
            return code
        if self._number_codes and is_decimal_literal(text):
            return self._number_codes.get(Decimal(text), UNLISTED)
        return self._caseless_codes.get(casefold_nfkc(text), UNLISTED)

    @property
    def _na_words(self) -> list[str]:
        has_na_words = not self._lists_values or self._attribute.number_codes
        return sorted(set(map(str.lower, NA_WORDS))) if has_na_words else []

    def _iter_derived_texts(self) -> Iterator[tuple[str, int]]:
        yield from ((word, BLANK) for word in self._na_words)
        for text, code in self.table_codes.items():
            if text not in self._attribute.value_codes:
                yield clean_text(text), code
            if code != BLANK and self.is_boolean:
                yield from ((typed, code) for typed in _TYPED_BOOLEANS[self.is_true(code)])
            if code != BLANK and is_decimal_literal(text):
                if abs(float(text)) < _MAX_EXACT_FLOAT:
                    yield format_value(float(text)), code
                    yield str(float(text)), code
                if replace_decimal_commas([comma_text := text.replace(".", ",")]) == [text]:
                    yield comma_text, code

    @cached_property
    def _caseless_codes(self) -> dict[str, int]:
        """The code of each case-folded text that matches in any letter case."""
        na_words, codes_by_key = self._na_words, dict[str, set[int]]()
        caseless_keys = set()
        for raw_text, code in self.exact_codes.items():
            key = casefold_nfkc(text := clean_text(raw_text))
            codes_by_key.setdefault(key, set()).add(code)
            if code == BLANK:
                is_caseless = key in na_words
            else:
                ignores_case = get_spelling_key(text.upper()) == get_spelling_key(text.lower())
                is_caseless = self.is_boolean or (self._attribute.is_open and ignores_case)
            if is_caseless and key != key.upper():
                caseless_keys.add(key)
        return {key: min(codes_by_key[key]) for key in caseless_keys if len(codes_by_key[key]) == 1}

    @cached_property
    def _number_codes(self) -> dict[Decimal, int]:
        markers = map(clean_text, self._attribute.source.missing_markers)
        blank_numbers = map(Decimal, filter(is_decimal_literal, markers))
        return dict.fromkeys(blank_numbers, BLANK) | self._attribute.number_codes

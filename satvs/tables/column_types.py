"""Classification of an undeclared column by its texts: numbers, dates or other text."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from satvs.errors import InputError
from satvs.messages import Option
from satvs.tables.date_parsing import find_non_dates, is_date
from satvs.tables.missing_values import NA_WORDS
from satvs.tables.number_parsing import (
    find_non_numbers,
    has_only_literals,
    is_decimal_literal,
    is_number,
)
from satvs.tables.table import Column, Table

MIN_NUMERIC_VALUES = 5
"""A column with this many distinct numbers is numeric."""

MIN_FRACTIONAL_VALUES = 3
"""A column with this many distinct numbers is numeric if one of them has a fraction."""

MAX_CATEGORY_COUNT = 10
"""A column with more distinct numbers is not a list of categories, such as versions or grades."""

_MIN_CODE_WORDS = 3
_MIN_CODE_FRACTION = 0.1
_SAMPLE_SIZE = 200
_BIT_TEXTS = frozenset("01")
_DONT_CARE_TEXTS = frozenset("-xX*")
_ZERO_PADDED_CODE = re.compile(r"^0\d{2,}$", re.ASCII | re.MULTILINE)
_ZERO_PADDED_INTEGER = re.compile(r"0\d+", re.ASCII)


class ColumnType(NamedTuple):
    kind: Literal["number", "date", "text"]
    stray_texts: Sequence[str] = ()
    """The few texts of a number or date column that are not of its kind."""


def detect_column_type(column: Column) -> ColumnType:
    """Return the kind of the texts of `column`, without regard to `NA_WORDS`."""
    values = column.values
    if values and has_only_literals(column):
        return ColumnType("number")
    sample = [text for text in values[:_SAMPLE_SIZE] if text not in NA_WORDS]
    if 2 * sum(map(is_number, sample)) > len(sample):
        column_type = ColumnType("number", find_non_numbers(values))
    elif 2 * sum(map(is_date, sample)) > len(sample):
        column_type = ColumnType("date", find_non_dates(values))
    else:
        return ColumnType("text")
    words = [text for text in column_type.stray_texts if text not in NA_WORDS]
    if words:
        typed_sample = list(filter(is_decimal_literal, sample))
        has_few_numbers = column_type.kind == "number" and not (
            sum(map(is_number, sample)) >= MIN_NUMERIC_VALUES or has_numeric_values(typed_sample)
        )
        if has_few_numbers or _are_regular_values(column, words):
            return ColumnType("text")
    return column_type._replace(stray_texts=words)


def _are_regular_values(column: Column, words: Sequence[str]) -> bool:
    """Return whether `words` are regular values of `column`, and not errors among its numbers."""
    row_counts = dict(zip(column.texts, column.count_texts(), strict=True))
    row_count = sum(row_counts[text] for text in column.values)
    word_row_count = sum(row_counts[word] for word in words)
    if len(words) >= _MIN_CODE_WORDS and word_row_count >= _MIN_CODE_FRACTION * row_count:
        return True  # Codes, some of which happen to be numbers.
    # A category such as `6+` is at least half as frequent as the average value.
    min_count = max(2, row_count / len(column.values) / 2)
    has_few_values = len(column.values) <= MAX_CATEGORY_COUNT
    return has_few_values and all(row_counts[word] >= min_count for word in words)


def has_numeric_values(literals: Sequence[str]) -> bool:
    """Return whether the decimal `literals` are too many, or too precise, to be names."""
    numbers = set()
    for literal in literals[:_SAMPLE_SIZE]:
        numbers.add(Decimal(literal))
        if len(numbers) == MIN_NUMERIC_VALUES:
            return True
    return len(numbers) >= MIN_FRACTIONAL_VALUES and any(map(_has_fraction, numbers))


def _has_fraction(number: Decimal) -> bool:
    return number != number.to_integral_value()


def has_significant_zeros(literals: Sequence[str]) -> bool:
    """Return whether the decimal `literals` are codes: `007`, or the versions `3.1` and `3.10`.

    Enough two-digit numbers, such as the hours from `00` to `23`, are not.
    """
    if _ZERO_PADDED_CODE.search("\n".join(literals[: 10 * _SAMPLE_SIZE])):
        return True
    if len(literals) > MAX_CATEGORY_COUNT:
        return False
    if len(literals) < MIN_NUMERIC_VALUES and any(map(_ZERO_PADDED_INTEGER.fullmatch, literals)):
        return True
    fractions = list(filter(_has_fraction, map(Decimal, literals)))
    return len(set(fractions)) < len(fractions)


def check_stray_texts(table: Table, column: Column, column_type: ColumnType) -> None:
    """Raise `InputError` for a text that would silently make numbers or dates nominal."""
    if column_type.stray_texts:
        text = column_type.stray_texts[0]
        problem = f"is not a {column_type.kind}, unlike the other values of {column.name!r}"
    elif len(column.values) == 3 and set(column.values) - _DONT_CARE_TEXTS == _BIT_TEXTS:
        (text,) = set(column.values) - _BIT_TEXTS
        problem = (
            f"among 0 and 1 in {column.name!r} is ambiguous: it may be a missing value, a third "
            "value, or a don't-care, which needs one row for 0 and one for 1"
        )
    else:
        return
    raise InputError(
        t"{table.describe_location(column, text)}: {text!r} {problem}; {Option('na', text)} reads "
        t"it as missing, and {Option('nominal', column.name)} reads the column as names"
    )

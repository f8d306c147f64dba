"""Markers of missing values: blanks, the texts of the `na` option, and words such as `NA`."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from decimal import Decimal
from itertools import product

from satvs.tables.cell_text import clean_text, format_value
from satvs.tables.number_parsing import is_decimal_literal
from satvs.tables.table import Column, Table

NA_WORDS = frozenset(
    "".join(letters)
    for word in ("na", "n/a", "nan", "null", "#n/a")
    for letters in product(*zip(word, word.upper(), strict=True))
)
"""The words that may denote a missing value, in every letter case."""


def find_na_words(column: Column) -> list[str]:
    return sorted(NA_WORDS.intersection(column.texts)) if column.numbers is None else []


def blank_markers(column: Column, markers: Collection[str]) -> Column:
    """Replace each of `markers` in `column` by the empty string."""
    if not markers:
        return column
    return column.normalize_texts(["" if text in markers else text for text in column.texts])


def apply_na_option(table: Table, option_value: object) -> Table:
    """Blank the cells that the `na` option declares missing. `-999` and `-999.0` are equal."""
    if option_value is None:
        return table
    is_list = isinstance(option_value, Iterable) and not isinstance(option_value, str)
    items: Iterable[object] = option_value if is_list else [option_value]  # type: ignore[assignment]
    markers = dict.fromkeys(clean_text(format_value(item)) for item in items)
    for number in filter(is_decimal_literal, list(markers)):
        stem = number.rstrip("0").removesuffix(".") if "." in number else number
        prefix = stem if "." in stem else stem + "."
        texts = (t for c in table.columns for t in c.texts if t == stem or t.startswith(prefix))
        literals = filter(is_decimal_literal, texts)
        markers |= dict.fromkeys(text for text in literals if Decimal(text) == Decimal(number))
    columns = tuple(blank_markers(column, markers) for column in table.columns)
    return replace(table, columns=columns, missing_markers=tuple(markers))

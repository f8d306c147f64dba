"""Parsing of localized numbers: `1,5`, `1.234,5`, `1 234`, `−3`, `(3)`, `3-`, `$3` and `3%`.

A *decimal literal* is the normalized form, which `Decimal` and `float` accept.
"""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.attributes import Attribute, ColumnSource, Numeric
from satvs.model.dataset import CodeArray
from satvs.tables.table import MISSING_TEXTS, Column, Table


def _compile_number_pattern(decimal_mark: str, group_separators: str) -> re.Pattern[str]:
    integer = r"\d{1,300}"
    if group_separators:
        integer = rf"(?:{integer}|[1-9]\d{{0,2}}(?:[{group_separators}]\d{{3}}){{1,99}})"
    mantissa = rf"(?:{integer}(?:[{decimal_mark}]\d{{0,300}})?|[{decimal_mark}]\d{{1,300}})"
    return re.compile(rf"[+-]?{mantissa}(?:[eE][+-]?\d{{1,3}})?", re.ASCII)


_LITERAL = _compile_number_pattern(".", "")
_LITERAL_LINES = re.compile(rf"(?:{_LITERAL.pattern}\n)*+", re.ASCII)
_PATTERNS_BY_MARK = {
    ".": _compile_number_pattern(".", ", '’"),
    ",": _compile_number_pattern(",", ". '’"),
}
_TRANSLATIONS_BY_MARK = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
# The separator in `1,234` is either a decimal mark or a thousands separator.
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_QUANTITY = re.compile(r"-?[$€£¥] ?-?[\d.,]+|-?[\d.,]+ ?(?:[%°$€£¥]|°?[^\W\d]{1,3})")
_UNIT_SYMBOLS = frozenset("$€£¥₹%")
_UNIT_AFFIX = re.compile(r"(?:^|(?<=^[-+(]))[$€£¥₹] ?(?=.)|(?<=\d) ?[$€£¥₹%](?=[)-]?$)")
_SAMPLE_SIZE = 200


def _normalize_characters(text: str) -> str:
    """Return `text` with ASCII digits, any minus sign in front, and no currency or percent sign."""
    if not text.isascii():
        # NFKC applies to full-width forms only: 10² is not 102.
        characters = (unicodedata.normalize("NFKC", c) if "！" <= c <= "～" else c for c in text)
        text = "".join(characters).replace("−", "-")
    if not _UNIT_SYMBOLS.isdisjoint(text):
        text = _UNIT_AFFIX.sub("", text, count=1)
    if text.startswith("(") and text.endswith(")"):
        return "-" + text[1:-1]
    return "-" + text[:-1] if text.endswith("-") else text


def is_number(text: str) -> bool:
    """Return whether `text` is a number under either decimal mark."""
    text = _normalize_characters(text)
    return bool(_PATTERNS_BY_MARK["."].fullmatch(text) or _PATTERNS_BY_MARK[","].fullmatch(text))


def is_decimal_literal(text: str) -> bool:
    return bool(_LITERAL.fullmatch(text))


def is_quantity(text: str) -> bool:
    """Return whether `text` is a number with a unit, such as `5 kg`."""
    return bool(_QUANTITY.fullmatch(text))


def _are_decimal_literals(texts: Sequence[str]) -> bool:
    return not texts or bool(_LITERAL_LINES.fullmatch("\n".join(texts) + "\n"))


def has_only_literals(column: Column) -> bool:
    """Return whether all `column.values` are decimal literals."""
    if column.numbers is not None:
        return not np.isinf(column.numbers).any()
    return _are_decimal_literals(column.values)


def find_non_numbers(texts: Sequence[str]) -> list[str]:
    return [] if _are_decimal_literals(texts) else [text for text in texts if not is_number(text)]


def _find_valid_marks(texts: Sequence[str]) -> list[str]:
    """Return the decimal marks under which all `texts` are numbers."""
    if _are_decimal_literals(texts):
        fractions = (text for text in texts if "." in text)
        return [".", ","] if all(map(_PATTERNS_BY_MARK[","].fullmatch, fractions)) else ["."]
    return [
        mark
        for mark, pattern in _PATTERNS_BY_MARK.items()
        if all(pattern.fullmatch(_normalize_characters(text)) for text in texts)
    ]


def detect_decimal_marks(table: Table) -> set[str]:
    """Return the decimal marks that some column of `table` determines unambiguously."""
    samples = (column.values[:_SAMPLE_SIZE] for column in table.columns)
    return {marks[0] for marks in map(_find_valid_marks, samples) if len(marks) == 1}


def normalize_numbers(
    table: Table, column: Column, table_marks: set[str], training_values: Sequence[str] = ()
) -> list[str]:
    """Convert `column.texts` to decimal literals, with the empty string for a missing value.

    `table_marks`, from `detect_decimal_marks`, resolve `1,234`; it is an error if they do not.
    `training_values` are the ascending numbers that the column had in training.
    """
    values = column.values
    if (
        has_only_literals(column)
        and (table_marks != {","} or column.dtype == "number")
        and (table_marks or not _has_thousands_points(table, values, training_values))
    ):
        has_blanks = values is not column.texts
        return ["" if t in MISSING_TEXTS else t for t in column.texts] if has_blanks else [*values]
    for text in find_non_numbers(values):
        raise InputError(
            t"{table.describe_location(column, text)}: {text!r} is not a number, and "
            t"{column.name!r} is numeric; {Option('na', text)} reads it as missing"
        )
    _check_unit(table, column)
    marks = _find_valid_marks(values)
    if not marks:
        comma_text = next(text for text in values if "." not in _find_valid_marks([text]))
        point_text = next(text for text in values if "," not in _find_valid_marks([text]))
        raise InputError(
            f"{table.describe_location(column, comma_text)}: {column.name!r} has both a decimal "
            f"comma ({comma_text}) and a decimal point ({point_text}); use one"
        )
    ambiguous = next(
        (text for text in values if _AMBIGUOUS_NUMBER.fullmatch(_normalize_characters(text))), None
    )
    if len(marks) > 1 and ambiguous is not None:
        # These currencies are written with a decimal point, so `$1,200` has thousands.
        has_comma_groups = "," in ambiguous and any(symbol in ambiguous for symbol in "$£¥₹")
        marks = ["."] if has_comma_groups else [mark for mark in marks if mark in table_marks]
        if len(marks) != 1 or (marks == [","] and "." in ambiguous):
            raise InputError(
                f"{table.describe_location(column, ambiguous)}: {ambiguous} in {column.name!r} is "
                "ambiguous (thousands or a fraction); use decimal points throughout, and no "
                "thousands separators"
            )
    return _translate_numbers(column, marks[0])


def _check_unit(table: Table, column: Column, expected_symbols: str | None = None) -> None:
    """Raise `InputError` unless the numbers of `column` have one unit symbol at most.

    That must be in `expected_symbols`, if given. Percentages may not mix with bare numbers.
    """
    symbols = _UNIT_SYMBOLS.intersection("".join(column.values))
    if not symbols:
        return
    units = {text: _UNIT_SYMBOLS.intersection(text) for text in column.values}
    if expected_symbols is None:
        expected_units = [next(filter(None, units.values()))] + [frozenset()] * ("%" not in symbols)
        hint = t", or give {Option('nominal', column.name)}"
    else:
        hint = t""
        expected_units = [_UNIT_SYMBOLS.intersection(expected_symbols), frozenset()]
    for text, unit in units.items():
        if unit not in expected_units:
            raise InputError(
                t"{table.describe_location(column, text)}: {text!r} has another unit than the "
                t"other numbers of {column.name!r}; convert them to one unit{hint}"
            )


def _translate_numbers(column: Column, decimal_mark: str) -> list[str]:
    translation = _TRANSLATIONS_BY_MARK[decimal_mark]
    return [
        "" if text in MISSING_TEXTS else _normalize_characters(text).translate(translation)
        for text in column.texts
    ]


def describe_numbers(column: Column, literals: Sequence[str]) -> ColumnSource:
    """Return how `column` spells the `literals` that `normalize_numbers` returned for it."""
    pairs = () if column.texts == literals else zip(column.texts, literals, strict=True)
    localized = {text: literal for text, literal in pairs if literal and text != literal}
    if not localized:
        return ColumnSource()
    translation = _TRANSLATIONS_BY_MARK["."]
    has_point = all(
        _normalize_characters(t).translate(translation) == n for t, n in localized.items()
    )
    raw_texts = column.original.select_rows(~column.find_missing_rows()).texts
    symbols = set("".join(text.strip().removeprefix("-") for text in raw_texts)) - set(
        "0123456789+eE"
    )
    return ColumnSource(
        decimal_mark="." if has_point else ",", number_symbols="".join(sorted(symbols))
    )


def normalize_new_numbers(
    table: Table, column: Column, table_marks: set[str], attribute: Attribute
) -> list[str]:
    """Apply `normalize_numbers` to new rows, preferring the syntax that `attribute` had."""
    _check_unit(table, column, attribute.source.number_symbols)
    mark, values = attribute.source.decimal_mark, column.values
    if mark and column.dtype != "number" and mark in _find_valid_marks(values):
        has_new_points = "." not in attribute.source.number_symbols and "." in "".join(values)
        if mark == "." or not has_new_points:
            return _translate_numbers(column, mark)
    # Thresholds alone do not show that the training values were small.
    has_training_values = isinstance(attribute, Numeric) and not attribute.has_fixed_thresholds
    if has_training_values or (attribute.values and float(attribute.values[-1]) >= 1000):
        return normalize_numbers(table, column, table_marks, attribute.values)
    return normalize_numbers(table, column, table_marks)


class NumberSyntax(NamedTuple):
    """The edits that turn the localized numbers of one column into decimal literals.

    A trailing minus sign must also move to the front.
    """

    has_group_points: bool
    """Points separate thousands, and must be removed before the `replacements`."""
    replacements: list[tuple[str, str]]


def get_number_syntax(source: ColumnSource) -> NumberSyntax | None:
    """Return the syntax of the numbers of `source`, or None if they are decimal literals."""
    if source.decimal_mark is None:
        return None
    deleted_symbols = ")" + "".join(_UNIT_SYMBOLS)
    translation = _TRANSLATIONS_BY_MARK[source.decimal_mark] | str.maketrans(
        "(", "-", deleted_symbols
    )
    replacements = [
        (symbol, _normalize_characters(symbol.strip()).translate(translation))
        # New rows may have negative or grouped numbers, even if the table had none.
        for symbol in sorted({*",−()", *source.number_symbols} - {".", "-"})
    ]
    return NumberSyntax(
        source.decimal_mark == "," and "." in source.number_symbols,
        # What remains outside ASCII is an invisible character.
        [(symbol, text if text.isascii() else "") for symbol, text in replacements],
    )


def _has_thousands_points(
    table: Table, literals: Sequence[str], training_values: Sequence[str]
) -> bool:
    """Return whether the points in `literals` likely separate thousands, as in `900`, `1.200`."""
    if table.csv_format is None or not all(
        _AMBIGUOUS_NUMBER.fullmatch(text) for text in literals if "." in text
    ):
        return False
    if training_values:
        return float(training_values[-1]) >= 1000 and all(
            len(value.partition(".")[2]) < 3 for value in training_values
        )
    # A fixed-point format that writes 1.200 would write 900.000, not 900.
    has_trailing_zero = any("." in text and text.endswith("0") for text in literals)
    has_integer = any("." not in text and float(text) for text in literals)
    return has_integer and (has_trailing_zero or table.csv_format.delimiter == ";")


def replace_decimal_commas(texts: Sequence[str]) -> list[str]:
    """Replace commas by points if all `texts` are unambiguous numbers without a point."""
    replaced = [text.replace(",", ".") for text in texts]
    numbers = [text for text in replaced if text not in MISSING_TEXTS]
    is_valid = (
        replaced != texts
        and _are_decimal_literals(numbers)
        and not any("." in text for text in texts)
        and not any(map(_AMBIGUOUS_NUMBER.fullmatch, numbers))
    )
    return replaced if is_valid else list(texts)


def rank_numbers(
    literals: Sequence[str], numbers: np.ndarray | None = None
) -> tuple[tuple[str, ...], CodeArray]:
    """Return the distinct numbers of `literals`, ascending, and the dense rank of each literal.

    `numbers`, the `Column.numbers` of their column, save parsing the literals.
    """
    texts = np.array(literals, object)
    keys = texts.astype(np.float64) if numbers is None else numbers[~np.isnan(numbers)]
    order = np.argsort(keys)
    is_distinct = np.ones(len(literals), np.bool_)
    is_distinct[1:] = keys[order[1:]] != keys[order[:-1]]
    # Rounding to float is monotonic but not injective, so ties are sorted again as `Decimal`.
    run_starts = np.flatnonzero(np.append(is_distinct, True))
    for run in np.flatnonzero(np.diff(run_starts) > 1).tolist():
        start, stop = run_starts[run], run_starts[run + 1]
        tied = sorted((Decimal(literals[i]), i) for i in order[start:stop].tolist())
        order[start:stop] = [i for _, i in tied]
        is_distinct[start + 1 : stop] = [tied[k][0] != tied[k - 1][0] for k in range(1, len(tied))]
    ranks = np.empty(len(literals), np.intp)
    ranks[order] = np.cumsum(is_distinct) - 1
    return tuple(texts[order[is_distinct]].tolist()), ranks

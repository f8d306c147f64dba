"""SQL that is valid in SQLite, DuckDB and PostgreSQL, on typed columns and on text columns.

Each cell is read as text, as the row encoder reads it. The three databases have no regular
expression, safe cast or date function in common, so this uses only CASE, CAST, LIKE and string
functions. CASE guards each cast, because AND does not fix the order of evaluation.
"""

import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from satvs.errors import InputError
from satvs.formulas.notation.row_predicate import (
    RangePredicate,
    build_value_predicate,
    exceeds_float_precision,
)
from satvs.formulas.notation.sql.portable_dates import format_date_test
from satvs.formulas.notation.sql.syntax import (
    CONNECTIVES,
    format_membership,
    format_number_comparison,
    join_memberships,
    list_storable_texts,
    quote_identifier,
    quote_literal,
)
from satvs.messages import Option
from satvs.model.attributes import Attribute
from satvs.tables.name_matching import casefold_nfkc
from satvs.tables.number_parsing import get_number_syntax
from satvs.tables.value_spellings import TextSet

_MAX_DECIMAL_DIGITS = 38
# A DECIMAL has this many more integer digits than its bound, so that larger cells fit.
_SPARE_INTEGER_DIGITS = 8
# Databases print a float in scientific notation outside this range of exponents.
_POSITIONAL_EXPONENTS = range(-4, 15)


def format_condition(attribute: Attribute, mask: int) -> str:
    predicate = build_value_predicate(attribute, mask)
    column = _quote_column(attribute.column_name)
    cell = f"TRIM(CAST({column} AS TEXT))"
    # Without COALESCE, both IN and NOT IN evaluate to NULL on a NULL.
    text = f"COALESCE({cell}, '')" if attribute.has_missing or predicate.accepts_blank else cell
    if not isinstance(predicate, RangePredicate):
        tests = _format_memberships(text, predicate.texts, predicate.is_negated)
        return join_memberships(tests, predicate.is_negated)
    if not predicate.bounds:
        # The test is only whether the cell is missing. NULL must not reach ELSE.
        text = f"COALESCE({cell}, '')"
    branches = [
        f"WHEN {CONNECTIVES.format_disjunction(tests)} THEN {outcome}"
        for texts, outcome in (
            (predicate.accepted_texts, CONNECTIVES.true),
            (predicate.rejected_texts, CONNECTIVES.false),
        )
        if (tests := _format_memberships(text, texts, is_negated=False))
    ]
    if attribute.is_temporal:
        test = format_date_test(attribute, cell, predicate)
    else:
        number = _format_number_text(attribute, column, cell) or column
        test = predicate.format_intervals(CONNECTIVES, partial(_format_comparison, number))
    return f"CASE {' '.join(branches)} ELSE {test} END"


def _quote_column(name: str) -> str:
    """Quote `name`, so that it also stays text if MySQL reads it as a string literal."""
    if '\\"' in name:
        raise InputError(
            t"portable SQL cannot quote the column name {name!r}, which has a backslash before a "
            t"double quote; use {Option('dialect')}"
        )
    # If a backslash escapes the closing quote, the literal ends inside this comment.
    return quote_identifier(name) + '/*"*/' * name.endswith("\\")


def _format_memberships(text: str, texts: TextSet, is_negated: bool) -> list[str]:
    """Return the tests that the SQL expression `text` is in `texts`, one for each comparison."""
    exact, caseless = (
        [spelling.strip(" ") for spelling in list_storable_texts(spellings)]
        for spellings in (texts.exact, texts.caseless)
    )
    number_texts = [t for number in texts.numbers for t in _iter_number_texts(number)]
    (caseless or exact).extend(number_texts)
    stems = [_format_stem(number) for number in texts.numbers]
    # RTRIM also turns 10 into 1, but every stem has a decimal point.
    stem_tests = format_membership(f"RTRIM({text}, '0')", map(quote_literal, stems), is_negated)
    if any(" " in spelling for spelling in exact + caseless):
        text = f"REPLACE({text}, '  ', ' ')"
        exact, caseless = ([s.replace("  ", " ") for s in group] for group in (exact, caseless))
    exact_items = [quote_literal(form) for s in exact for form in _list_normal_forms(s)]
    caseless_items = [item for spelling in caseless for item in _iter_lowercase_items(spelling)]
    return [
        *format_membership(text, exact_items, is_negated),
        *format_membership(f"LOWER({text})", caseless_items, is_negated),
        *stem_tests,
    ]


def _list_normal_forms(text: str) -> list[str]:
    return [text, unicodedata.normalize("NFD", text)]


def _iter_lowercase_items(text: str) -> Iterator[str]:
    """Yield the values of LOWER on the case variants of `text`. SQLite's lowers only ASCII."""
    if text.isascii():
        yield quote_literal(text.lower())
        return
    for variant in (*_list_normal_forms(text), text.lower(), text.upper(), text.title()):
        if casefold_nfkc(variant) == casefold_nfkc(text):
            yield f"LOWER({quote_literal(variant)})"


def _iter_number_texts(number: Decimal) -> Iterator[str]:
    """Yield the texts of `number` that have no stem: integers and scientific notation."""
    if number == number.to_integral_value():
        yield str(int(number))
    if number and number.adjusted() not in _POSITIONAL_EXPONENTS:
        mantissa = format(number, "e").partition("e")[0]
        mantissa = mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa
        yield f"{mantissa}e{number.adjusted():+03}"
        if "." not in mantissa:
            yield f"{mantissa}.0e{number.adjusted():+03}"


def _format_stem(number: Decimal) -> str:
    """Return `number` with a decimal point and without trailing zeros, as `2.5` or `20.`."""
    text = format(number, "f")
    return text.rstrip("0") if "." in text else f"{text}."


def _format_number_text(attribute: Attribute, column: str, cell: str) -> str | None:
    """Return SQL that converts a localized number to a literal; None if the table had none."""
    syntax = get_number_syntax(attribute.source)
    if syntax is None:
        return None
    text = cell
    if syntax.has_group_points:
        symbols = quote_literal("+" + attribute.source.number_symbols.replace(".", "") + "-")
        digits = f"LTRIM(RTRIM({cell}, {symbols}), {symbols})"
        is_grouped = (
            f"{cell} LIKE '%,%' OR {cell} LIKE '%.%.%' OR ({digits} LIKE '%_.___' "
            f"AND {digits} NOT LIKE '%____.___' AND {digits} NOT LIKE '0.%' "
            f"AND {_format_text_type_test(column)})"
        )
        text = f"CASE WHEN {is_grouped} THEN REPLACE({cell}, '.', '') ELSE {cell} END"
    for symbol, replacement in syntax.replacements:
        text = f"REPLACE({text}, {quote_literal(symbol)}, {quote_literal(replacement)})"
    return f"CASE WHEN {cell} LIKE '%-' THEN '-' ELSE '' END || RTRIM({text}, '-')"


def _format_text_type_test(column: str) -> str:
    """Return the test that `column` is text, not a number. No type function is portable.

    PostgreSQL and DuckDB convert a literal to the type of the column, which changes `'00'` unless
    that is text. SQLite sorts a number without affinity before all text, unlike its digits.
    """
    return (
        f"CAST(COALESCE(NULLIF({column}, {column}), '00') AS TEXT) = '00' "
        f"AND (COALESCE({column}, {column}) < '+0') = (CAST({column} AS TEXT) < '+0')"
    )


def _format_comparison(number: str, operator: str, bound: str) -> str:
    value = Decimal(bound)
    scale = _MAX_DECIMAL_DIGITS - _SPARE_INTEGER_DIGITS - max(value.adjusted() + 1, 1)
    if not exceeds_float_precision(bound) or len(_format_stem(value).partition(".")[2]) > scale:
        return f"CAST({number} AS DOUBLE PRECISION) {operator} {bound}"
    # DuckDB converts a DOUBLE to DECIMAL inexactly, and its shortest text exactly.
    decimal = f"CAST(CAST({number} AS TEXT) AS DECIMAL({_MAX_DECIMAL_DIGITS}, {scale}))"
    return format_number_comparison(decimal, operator, f"{value:f}")

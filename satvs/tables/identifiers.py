"""Detection of the columns that number or name the rows, and are therefore not attributes."""

import re
from collections.abc import Collection, Sequence
from itertools import count
from operator import eq

import numpy as np

from satvs.errors import InputError
from satvs.messages import Option, log_warning
from satvs.tables.column_types import detect_column_type
from satvs.tables.date_parsing import is_date
from satvs.tables.name_matching import casefold_nfkc
from satvs.tables.number_parsing import is_number, is_quantity
from satvs.tables.table import Column, Table

ROW_ID_PATTERN = re.compile(r"(\D*)(\d{1,18})", re.ASCII)
"""A prefix and a number: `7`, `D7`, `case 07`."""

_UNNAMED_COLUMN = re.compile(r"(Unnamed: \d+)?")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WORD_THAT_ENDS_IN_ID = re.compile(
    r"aid|amid|arid|bid|kid|lid|mid|.*(acid|covid|fluid|grid|humid|hybrid|laid|lipid|liquid|loid|"
    r"noid|paid|rapid|rigid|roid|solid|valid|void)"
)
_INTEGER_ID = re.compile(r"(?!-?\.)\D*\d+(\.0+)?", re.ASCII)
_FIRST_COLUMN_ID_NAME = re.compile(r"index|idx|#|(s|sl|sr)?\W*(no|nr)\.?|example")
_MIN_ROWS_FOR_NUMBERS = 3
_MIN_ROWS_FOR_TEXT = 10
_SAMPLE_SIZE = 100


def find_identifiers(table: Table, names: Sequence[str], typed_names: Collection[str]) -> list[str]:
    """Return the identifiers among the columns `names`, and log them.

    A column in `typed_names` is never an identifier, and at least one of `names` is not.
    """
    columns = {column.name: column for column in table.columns}
    identifiers: list[str] = []
    for name in names:
        if name in typed_names:
            continue
        is_first = name == table.columns[0].name
        is_last_attribute = len(identifiers) == len(names) - 1
        if not is_last_attribute and (reason := _detect_identifier(columns[name], is_first)):
            subject = f"column {name!r}" if name else "the first column"
            option = "numeric" if _has_many_numbers(columns[name]) else "nominal"
            hint = t" ({Option(option, name)} keeps it)" if name else ""
            log_warning(t"{subject} {reason}, so it is no attribute{hint}")
            identifiers.append(name)
        elif not name:
            raise InputError(f"{table.source}, header: column 1 has no name")
    return identifiers


def _has_many_numbers(column: Column) -> bool:
    values = column.values
    return len(values) > _MIN_ROWS_FOR_TEXT and all(map(is_number, values[:_SAMPLE_SIZE]))


def _detect_identifier(column: Column, is_first: bool) -> str | None:
    """Return the reason why `column` is a row identifier, or None."""
    if is_first and _UNNAMED_COLUMN.fullmatch(column.name):
        return "has no name"
    values = column.values
    row_count = len(column) - int(np.count_nonzero(column.find_missing_rows()))
    if row_count >= _MIN_ROWS_FOR_TEXT and 10 * len(values) > 9 * row_count:
        sample = values[:_SAMPLE_SIZE]
        is_measurement = all(
            is_number(text) or is_quantity(text) or is_date(text) for text in sample
        )
        if not is_measurement and detect_column_type(column).kind == "text":
            return "numbers the rows" if _is_counter(values) else "names the rows"
    if len(values) != row_count or (len(column) and not row_count):
        return None
    has_enough_rows = row_count >= _MIN_ROWS_FOR_NUMBERS
    if is_first and has_enough_rows and _is_counter(values):
        return "numbers the rows"
    has_id_name = _is_id_name(column.name) or (
        is_first and _FIRST_COLUMN_ID_NAME.fullmatch(casefold_nfkc(column.name))
    )
    if has_id_name and (is_first or has_enough_rows) and all(map(_INTEGER_ID.fullmatch, values)):
        return "numbers the rows"
    return None


def _is_id_name(name: str) -> bool:
    """Return whether `name` is like `id`, `ID number`, `TicketId` or `orderid`, but not `paid`."""
    words = [word.lower() for word in _NAME_WORD.findall(name)] or [""]
    return words[0] == "id" or (
        words[-1].endswith("id") and not _WORD_THAT_ENDS_IN_ID.fullmatch(words[-1])
    )


def _is_counter(values: Sequence[str]) -> bool:
    """Return whether `values` count up from 1, as in `1, 2, 3`, `D1, D2, D3` or `001, 002`."""
    match = ROW_ID_PATTERN.fullmatch(values[0])
    if match is None:
        return False
    prefix, digits = match.groups()
    if prefix.endswith(("-", ".")) and not prefix[:-1].strip():
        return False  # A negative number or a fraction.
    template = f"{prefix.replace('%', '%%')}%0{len(digits)}d"
    return all(map(eq, values, map(template.__mod__, count(1)), strict=False))

"""CSV output that is safe against formula injection, and that reads back to the same values."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import batched, chain
from typing import Any

import numpy as np

from satvs.tables.cell_text import is_spreadsheet_formula
from satvs.tables.table import Table

_BATCH_SIZE = 5_000
# A reader has to detect the dialect, so any possible delimiter or quote is quoted too.
# The reader drops a leading space that is not quoted.
_NEEDS_QUOTING = re.compile(r"""[\r\n\t;|]|^ |^'.*'$""")
# The start of a line that may need quotes or an apostrophe. A negative decimal needs neither.
_SPECIAL_LINE_START = re.compile(r"\n(?:['=+@]|[^\S\n]|-(?![0-9][0-9.]*+\n))")


def format_csv_cell(
    value: object, delimiter: str = ",", quote: str = '"', force_quotes: bool = False
) -> str:
    """Format one cell. A spreadsheet formula gets an apostrophe, which the reader removes."""
    text = "" if value is None else str(value)
    if is_spreadsheet_formula(text.lstrip()):
        text = "'" + text.lstrip()
    if force_quotes or delimiter in text or quote in text or _NEEDS_QUOTING.search(text):
        return quote + text.replace(quote, 2 * quote) + quote
    return text


def iter_csv_chunks(
    header: Sequence[object] | None, rows: Iterable[Sequence[object]], delimiter: str = ","
) -> Iterator[str]:
    """Yield `header`, if any, and `rows` of equal length as CSV, in chunks of complete lines."""
    format_cells = _make_cell_formatter(delimiter)
    all_rows = rows if header is None else chain([header], rows)
    for batch in batched(all_rows, _BATCH_SIZE, strict=False):
        yield _join_columns(map(format_cells, zip(*batch, strict=True)), delimiter)


def iter_table_chunks(table: Table, delimiter: str = ",") -> Iterator[str]:
    """Apply `iter_csv_chunks` to the names and rows of `table`, formatting each text only once."""
    yield from iter_csv_chunks(table.names, (), delimiter)
    format_cells = _make_cell_formatter(delimiter)
    columns = [(np.array(format_cells(c.texts), object), c.codes) for c in table.columns]
    for start in range(0, len(table), _BATCH_SIZE):
        batch = (texts[codes[start : start + _BATCH_SIZE]].tolist() for texts, codes in columns)
        yield _join_columns(batch, delimiter)


def _make_cell_formatter(delimiter: str) -> Callable[[Sequence[Any]], Sequence[str]]:
    format_cell = lru_cache(100_000, typed=True)(partial(format_csv_cell, delimiter=delimiter))
    return lambda cells: cells if _is_verbatim(cells, delimiter) else list(map(format_cell, cells))


def _join_columns(columns: Iterable[Sequence[str]], delimiter: str) -> str:
    lines = map(delimiter.join, zip(*columns, strict=True))
    return "\n".join([line or '""' for line in lines]) + "\n"


def _is_verbatim(cells: Sequence[Any], delimiter: str) -> bool:
    """Return True only if `format_csv_cell` changes none of `cells`. One scan checks them all."""
    try:
        text = "\n".join(["", *cells, ""])
    except TypeError:
        return False
    return not (
        text.count("\n") > len(cells) + 1
        or any(character in text for character in (delimiter, *'"\r\t;|'))
        or _SPECIAL_LINE_START.search(text)
    )

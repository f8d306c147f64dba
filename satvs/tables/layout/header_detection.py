"""Detection of the top of a table: an optional title, then a header of zero to two lines."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from satvs import limits
from satvs.errors import InputError
from satvs.messages import Option, format_list, log_warning
from satvs.model.attributes import Attribute
from satvs.tables.cell_text import clean_text
from satvs.tables.date_parsing import is_date
from satvs.tables.missing_values import NA_WORDS
from satvs.tables.name_matching import casefold_nfkc, find_boolean_pair, match_names
from satvs.tables.number_parsing import is_number
from satvs.tables.table import MISSING_TEXTS

LAYOUT_SAMPLE_ROWS = 100
"""The number of rows that layout detection inspects."""

_LABEL_NAMES = {"class", "label", "target", "outcome", "result", "decision", "concept", "category"}
_SEPARATOR_CELL = re.compile(r":?[-=]{3,}:?|:-+:?|-+:")
_UNIT = re.compile(r"\(.*\)|\[.*\]")


class Record(NamedTuple):
    line_number: int
    cells: list[str]


@dataclass(frozen=True)
class ColumnHints:
    """The columns that the caller expects. They help to decide whether a row is the header."""

    names: Sequence[str] = ()
    attributes: Sequence[Attribute] = ()

    def matches_header(self, row: Sequence[str]) -> bool:
        """Return whether `row` contains the names of all `attributes`."""
        return len(match_names(self.attribute_names, row)) == len(self.attribute_names) > 0

    @property
    def attribute_names(self) -> list[str]:
        """The names of the `attributes` that need a column."""
        return [attribute.name for attribute in self.attributes if not attribute.is_placeholder]


class HeaderLayout(NamedTuple):
    names: list[str] | None
    """The column names; None if the table has no header."""
    width: int
    data_start: int
    """The index of the first data record."""
    raw_names: Sequence[str] = ()
    """The cells of the header, before cleaning."""


def get_trimmed_width(cells: Sequence[str]) -> int:
    """Return the number of `cells` without the trailing blank ones."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def format_line_range(first: int, last: int) -> str:
    """Return `line 3 is` or `lines 3 to 5 are`."""
    return f"line {first} is" if first == last else f"lines {first} to {last} are"


def detect_header(
    records: Sequence[Record], source: str, has_header: bool | None, hints: ColumnHints
) -> HeaderLayout:
    """Detect the layout from the first `records` of a table. `has_header` is None to infer it."""
    limits.COLUMNS.check(max((get_trimmed_width(r.cells) for r in records), default=0), source)
    cleaned = {cell: clean_text(cell) for cell in set().union(*(r.cells for r in records))}
    rows = [[cleaned[cell] for cell in record.cells] for record in records]
    rows = [row[: get_trimmed_width(row)] for row in rows]
    indices = [index for index, row in enumerate(rows) if row and not _is_separator_row(row)]
    if not indices:
        raise InputError(f"{source} is empty")
    if title_length := _count_title_rows(rows, indices):
        first, last = records[indices[0]], records[indices[title_length - 1]]
        line_range = format_line_range(first.line_number, last.line_number)
        log_warning(f"{source}: {line_range} above the table, and skipped")
        indices = indices[title_length:]
    first_index, first_line = indices[0], records[indices[0]].line_number
    names, body = rows[first_index], [rows[index] for index in indices[1:]]
    is_inferred = has_header is None
    if has_header is None:
        has_header = is_header(names, body, hints, f"{source}, line {first_line}")
    if not has_header:
        if is_inferred:
            log_warning(
                t"{source}: line {first_line} is an example, not a header "
                t"(or use {Option('header', True)})"
            )
        width_counts = Counter(len(records[index].cells) for index in indices)
        return HeaderLayout(None, max(width_counts.most_common(1)[0][0], 1), first_index)
    raw_names = records[first_index].cells
    if len(body) > 2 and _has_r_row_names(names, body):
        names = ["", *names]
    if is_inferred and len(body) > 2:
        line_number = records[indices[1]].line_number
        if merged := _merge_second_header(names, body, hints, source, line_number):
            return HeaderLayout(merged, len(names), indices[1] + 1, raw_names)
    has_separator = first_index + 1 < len(rows) and _is_separator_row(rows[first_index + 1])
    return HeaderLayout(names, len(names), first_index + 1 + has_separator, raw_names)


def _merge_second_header(
    names: list[str], body: Sequence[list[str]], hints: ColumnHints, source: str, line_number: int
) -> list[str] | None:
    """Return the column names if `body[0]`, at `line_number`, continues the header; else None."""
    row, later_rows = body[0], body[1:]
    similarity = _compute_similarity(row, later_rows)
    if similarity.match_count:
        return None
    # Units are text above numeric columns. Below expected names, other text is a row with blanks.
    is_unit_row = len(row) < len(names) and similarity.conflict_count == similarity.cell_count > 0
    if is_unit_row or (_is_sparse(row, later_rows, len(names)) and not hints.matches_header(names)):
        log_warning(f"{source}: line {line_number} is read as part of the header")
        return names if is_unit_row else _join_names(names, row)
    if similarity.conflict_count:
        raise InputError(
            t"{source}, line {line_number} looks like a second header ({format_list(row, 4)}); "
            t"leave one line of column names, or give {Option('header', True)} if it is an example"
        )
    return None


def _count_non_blank(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def _is_separator_row(row: Sequence[str]) -> bool:
    """Return whether `row` is a horizontal line, as below a Markdown header."""
    return bool(row) and all(map(_SEPARATOR_CELL.fullmatch, filter(None, row)))


def _count_title_rows(rows: Sequence[list[str]], indices: Sequence[int]) -> int:
    """Return how many of the non-blank rows, at `indices`, precede the table."""
    margin = min(next(i for i, cell in enumerate(rows[index]) if cell) for index in indices)
    width_counts = Counter(len(rows[i]) for i in indices if _count_non_blank(rows[i]) > 1)
    width = max(width_counts, key=lambda width: (width_counts[width], width), default=0)
    column_count = width - margin
    title_length = 0
    for length, index in enumerate(indices[:-1], 1):
        row = rows[index]
        cell_count = _count_non_blank(row)
        if len(row) >= width and 2 * cell_count > column_count - (column_count == 2):
            break
        labels = {rows[i][-1] for i in indices[length:] if len(rows[i]) == width}
        if len(row) == width and (row[-1] in labels or find_boolean_pair([row[-1], *labels])):
            break  # A data row with many blanks.
        if cell_count > 1 and width_counts[width] < 2:
            break  # A single wider row is ragged, and does not make the header a title.
        is_title = cell_count == 1 or 2 * cell_count <= column_count or row[0].startswith("#")
        if (is_title and title_length == length - 1) or not rows[index + 1]:
            title_length = length
    return title_length


def _has_r_row_names(names: Sequence[str], body: Sequence[list[str]]) -> bool:
    """Return whether `body` has a first column of row names without a header cell, as R writes."""
    is_wider = all(len(row) == len(names) + 1 for row in body)
    first_cells = [row[0] for row in body]
    is_numbered = first_cells == [str(number) for number in range(1, len(body) + 1)]
    return is_wider and bool(names[0]) and (is_numbered or 10 <= len(set(first_cells)) == len(body))


def _is_sparse(row: Sequence[str], later_rows: Sequence[list[str]], width: int) -> bool:
    """Return whether half of `row` is blank, starting at a column that `later_rows` all fill."""
    blank_indices = [index for index in range(width) if index >= len(row) or not row[index]]
    is_filled_later = all(i < len(r) and r[i] for r in later_rows for i in blank_indices[:1])
    has_value = any(cell not in MISSING_TEXTS for cell in row)
    return len(row) <= width <= 2 * len(blank_indices) and is_filled_later and has_value


def _join_names(names: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    return [
        name if _UNIT.fullmatch(suffix) else f"{name} {suffix}".strip()
        for name, suffix in zip_longest(names, suffixes, fillvalue="")
    ]


@dataclass
class _RowSimilarity:
    """A cell-by-cell comparison of a row with the rows below it."""

    cell_count: int = 0
    """The cells that are not missing."""
    match_count: int = 0
    """The cells whose value or type occurs in the same column."""
    conflict_count: int = 0
    """The cells with other text in a numeric, date or Boolean column."""
    label_matches: bool = False
    label_conflicts: bool = False


def _compute_similarity(row: Sequence[str], later_rows: Sequence[list[str]]) -> _RowSimilarity:
    similarity = _RowSimilarity()
    columns = zip_longest(row, *later_rows, fillvalue="")
    for _, (cell, *later_cells) in zip(row, columns, strict=False):
        if cell in MISSING_TEXTS:
            similarity.label_matches = similarity.label_conflicts = False
            continue
        words = set(map(casefold_nfkc, set(later_cells))).difference(MISSING_TEXTS)
        is_typed = is_typed_domain(words)
        is_boolean = bool(find_boolean_pair(words)) and (len(words) > 1 or len(max(words)) > 1)
        is_match = (
            casefold_nfkc(cell) in words
            or (is_typed and is_typed_text(cell))
            or (bool(find_boolean_pair([cell, *words])) and (bool(words) or _is_boolean(cell)))
        )
        if _is_letter(cell) and words and all(c.isupper() != cell.isupper() for c in later_cells):
            is_match = False  # `y` is the name of a column of `Y` and `N`.
        is_conflict = not is_match and (is_typed or is_boolean)
        similarity.label_matches, similarity.label_conflicts = is_match, is_conflict
        similarity.cell_count += 1
        similarity.match_count += is_match
        similarity.conflict_count += is_conflict
    return similarity


def is_typed_text(text: str) -> bool:
    """Return whether `text` is valid in a column of numbers or dates."""
    return is_number(text) or text in NA_WORDS or is_date(text)


def is_typed_domain(texts: Collection[str]) -> bool:
    """Return whether `texts` are the values of a column of numbers or dates."""
    return not NA_WORDS.issuperset(texts) and all(map(is_typed_text, texts))


def _is_letter(cell: str) -> bool:
    return len(cell) == 1 and cell.isalpha()


def _is_boolean(cell: str) -> bool:
    """Return whether `cell` is a Boolean word. A single letter may be a column name instead."""
    return not _is_letter(cell) and find_boolean_pair([cell]) is not None


def is_header(
    row: list[str], later_rows: Sequence[list[str]], hints: ColumnHints, location: str
) -> bool:
    """Return whether `row` names the columns. Raise `InputError` at `location` if ambiguous."""
    names = [*hints.names, *hints.attribute_names]
    if 2 * len(match_names(names, row)) > min(len(set(names)), len(row)) > 0:
        return True
    column_numbers = [str(number) for number in range(len(row) + 1)]
    if len(row) > 2 and row in (column_numbers[:-1], column_numbers[1:]):
        return True
    if _is_instance_row(row, hints.attributes):
        return False
    similarity = _compute_similarity(row, later_rows)
    if row in later_rows:  # Concatenated files repeat their header.
        without_repeats = _compute_similarity(row, [r for r in later_rows if r != row])
        similarity = without_repeats if without_repeats.label_conflicts else similarity
    cell_count, match_count = similarity.cell_count, similarity.match_count
    conflict_count = similarity.conflict_count
    has_letter_names = all(map(_is_letter, row[:-1])) and len(set(row)) == len(row)
    if not similarity.label_matches:
        has_label_name = casefold_nfkc(row[-1]) in _LABEL_NAMES
        if 2 * match_count <= cell_count or has_label_name or has_letter_names:
            return True
        if conflict_count > 1 or (similarity.label_conflicts and match_count < cell_count - 1):
            return True
    elif not conflict_count and (_is_boolean(row[-1]) or 2 * match_count > cell_count):
        return False
    elif conflict_count > match_count or (3 * match_count <= cell_count and len(later_rows) >= 8):
        return True
    raise InputError(
        t"{location}: {format_list(row, 4)} may be the header or an example; give "
        t"{Option('header', True)} or {Option('header', False)}"
    )


def _is_instance_row(row: Sequence[str], attributes: Sequence[Attribute]) -> bool:
    """Return whether `row` holds a valid value for each of `attributes`, and at most a label."""
    return (
        len(row) - len(attributes) in (0, 1)
        and not all(attribute.is_placeholder for attribute in attributes)
        and all(
            cell in MISSING_TEXTS
            or (is_typed_text(cell) if a.is_continuous else cell in a.value_codes)
            for cell, a in zip(row, attributes, strict=False)
            if not a.is_placeholder
        )
    )

"""Detection of the notes, workings or totals below a table."""

import re
from collections.abc import Sequence

import numpy as np

from satvs.bitset import IndexArray
from satvs.errors import InputError
from satvs.model.dataset import CodeArray
from satvs.tables.layout.header_detection import LAYOUT_SAMPLE_ROWS, is_typed_domain, is_typed_text
from satvs.tables.name_matching import casefold_nfkc, find_boolean_pair, is_one_edit_apart
from satvs.tables.number_parsing import is_number
from satvs.tables.table import MISSING_TEXTS, Column, Table

_TOTAL_CAPTION = re.compile(r"(grand )?(totals?|sum):?")
_NOTE_CAPTION = re.compile(r"#.*|[^\d:]+:(?: .*)?")


def find_footer_start(grid: Table, widths: CodeArray, rows: IndexArray) -> int:
    """Return the number of `rows` before any trailing notes or totals.

    `widths` has the cell count of each row of `grid`.
    """
    gaps = np.flatnonzero(np.diff(rows) > 1) + 1
    # In a double-spaced file, a blank line does not indicate a footer.
    if 2 * len(gaps) < len(rows) or len(rows) < 4:
        for gap in gaps[gaps >= max(2, len(rows) - LAYOUT_SAMPLE_ROWS)].tolist():
            if _is_footer(grid, widths, rows[:gap], rows[gap:]):
                return int(gap)
    if len(rows) > 2 and _is_total_row(grid, int(rows[-1])):
        return len(rows) - 1
    return len(rows)


class _BodyProfile:
    """The case-folded values of the non-empty columns of a table, from a sample of its rows."""

    def __init__(self, grid: Table, rows: IndexArray) -> None:
        sample = rows[:: 1 + len(rows) // (10 * LAYOUT_SAMPLE_ROWS)]
        domains = [
            set(map(casefold_nfkc, column.select_rows(sample).texts)).difference(MISSING_TEXTS)
            for column in grid.columns
        ]
        self.column_indices = [index for index, domain in enumerate(domains) if domain]
        self._domains = list(filter(None, domains))
        self._is_typed = list(map(is_typed_domain, self._domains))

    def _is_valid(self, index: int, cell: str) -> bool:
        return cell in self._domains[index] or (self._is_typed[index] and is_typed_text(cell))

    def is_similar(self, cells: Sequence[str]) -> bool:
        """Return whether `cells` have a known label, or mostly known values."""
        label, labels = cells[-1], self._domains[-1]
        return (
            label in labels
            or find_boolean_pair([label, *labels]) is not None
            or 2 * sum(self._is_valid(*item) for item in enumerate(cells)) >= len(cells)
            or (all(cells) and any(len(x) > 1 and is_one_edit_apart(label, x) for x in labels))
        )

    def is_shifted(self, cells: Sequence[str]) -> bool:
        """Return whether `cells` are known values after a caption, as in a worked solution."""
        pairs = zip(cells[1:], self._domains, strict=False)
        return 2 * sum(cell in domain for cell, domain in pairs) >= max(len(cells), 3)

    def is_plausible(self, cells: Sequence[str]) -> bool:
        """Return whether `cells` fit the column types, and are more than a caption."""
        if _NOTE_CAPTION.fullmatch(cells[0]) or _TOTAL_CAPTION.fullmatch(cells[0]):
            return False
        has_type_conflict = any(
            cell not in MISSING_TEXTS
            and not self._is_valid(index, cell)
            and (self._is_typed[index] or (index == len(cells) - 1 and is_typed_text(cell)))
            for index, cell in enumerate(cells)
        )
        return not has_type_conflict and (any(cells[1:]) or self._is_valid(0, cells[0]))


def _is_footer(
    grid: Table, widths: CodeArray, body_rows: IndexArray, trailing_rows: IndexArray
) -> bool:
    """Return whether `trailing_rows` are not examples. Raise `InputError` if that is ambiguous."""
    profile = _BodyProfile(grid, body_rows)
    indices = profile.column_indices
    if not indices:
        return False
    rows = trailing_rows.tolist()
    cells = {row: [casefold_nfkc(grid.columns[i][row]) for i in indices] for row in rows}
    if any(map(profile.is_similar, cells.values())):
        return False
    # The rows up to the next blank line decide.
    block = [row for offset, row in enumerate(rows) if row == rows[0] + offset]
    is_plausible = [widths[row] > indices[-1] and profile.is_plausible(cells[row]) for row in block]
    if not is_plausible[0] or any(profile.is_shifted(cells[row]) for row in block):
        return True
    if not all(is_plausible):
        raise InputError(
            f"{grid.source}, {grid.describe_row(rows[0])}: what follows the blank line is unlike "
            "the rows above; remove it if it is notes, or the blank line if it is examples"
        )
    return False


def _is_total_row(grid: Table, row: int) -> bool:
    caption_column, *value_columns = grid.columns
    if not value_columns or not _TOTAL_CAPTION.fullmatch(casefold_nfkc(caption_column[row])):
        return False

    def is_first_occurrence(column: Column) -> bool:
        return column.find_first_row(column[row]) == row

    return (
        all(not column[row] or is_number(column[row]) for column in value_columns)
        and is_first_occurrence(caption_column)
        and (not value_columns[-1][row] or is_first_occurrence(value_columns[-1]))
    )

"""Assembly of a table from its data records, without blank rows, empty columns and footers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satvs import limits
from satvs.bitset import BoolArray
from satvs.errors import InputError
from satvs.messages import MessageText, Option, format_count, log_warning
from satvs.model.dataset import CodeArray
from satvs.tables.cell_text import clean_text, clean_texts
from satvs.tables.layout.footer_detection import find_footer_start
from satvs.tables.layout.header_detection import (
    ColumnHints,
    HeaderLayout,
    Record,
    format_line_range,
    get_trimmed_width,
)
from satvs.tables.table import Column, Table

_CODE_FENCE = "```"


class RowBatch(NamedTuple):
    """Consecutive rows, truncated or padded to the width of the table."""

    columns: list[Column]
    line_numbers: CodeArray
    widths: CodeArray
    """The cell count of each row, without trailing blank cells beyond the width of the table."""

    @classmethod
    def from_records(cls, records: Sequence[Record], width: int) -> RowBatch:
        rows = [record.cells for record in records]
        widths = np.fromiter(map(len, rows), np.int32, len(rows))
        for index in np.flatnonzero(widths != width).tolist():
            row = rows[index]
            widths[index] = max(get_trimmed_width(row), min(len(row), width))
            rows[index] = row[:width] + [""] * (width - len(row))
        columns = zip(*rows, strict=True) if rows else [()] * width
        line_numbers = np.array([record.line_number for record in records], np.int32)
        return cls([Column.from_cells("", cells) for cells in columns], line_numbers, widths)


def clean_column(column: Column) -> Column:
    return column.normalize_texts(clean_texts(column.texts)) if column.numbers is None else column


def validate_names(names: Sequence[str], location: str, duplicate_hint: MessageText = "") -> None:
    """Raise `InputError` if one of `names` repeats, or if any but the first is empty."""
    limits.COLUMNS.check(len(names), location)
    if not names:
        raise InputError(f"{location}: there are no columns")
    for name, count in Counter(names).items():
        if count > 1 and name:
            raise InputError(t"{location}: {count} columns are named {name!r}{duplicate_hint}")
    if "" in names[1:]:
        raise InputError(f"{location}: column {names.index('', 1) + 1} has no name")


def generate_names(column_count: int, hints: ColumnHints) -> list[str]:
    """Name the columns of a table without a header, after `hints.attributes` if they suffice."""
    default_names = [f"column{number}" for number in range(1, column_count + 1)]
    schema_names = [attribute.name for attribute in hints.attributes]
    if column_count - len(schema_names) not in (0, 1) or set(schema_names) <= set(default_names):
        return default_names
    return schema_names + default_names[len(schema_names) :]


def assemble_table(
    layout: HeaderLayout, batches: Iterable[RowBatch], source: str, hints: ColumnHints
) -> tuple[Table, tuple[int, ...]]:
    """Return the table, and the index of each of its columns among the cells of a record."""
    batch_columns, line_numbers, batch_widths = zip(*batches, strict=True)
    columns = tuple(clean_column(Column.concatenate(c)) for c in zip(*batch_columns, strict=True))
    grid = Table(columns, source, line_numbers=np.concatenate(line_numbers))
    widths = np.concatenate(batch_widths)
    is_data = _find_data_rows(grid, widths, layout)
    table = grid if is_data.all() else grid.select_rows(is_data)
    header = layout.names or [""] * layout.width
    indices = tuple(i for i, name in enumerate(header) if name or any(table.columns[i].texts))
    if layout.names is None:
        # Without names, an empty column counts as a margin only at the left or right edge.
        indices = tuple(range(indices[0], indices[-1] + 1)) if indices else ()
    is_ragged = is_data & ((widths > layout.width) | (widths <= max(indices, default=0)))
    if is_ragged.any():
        row = int(is_ragged.argmax())
        reference = "the header has" if layout.names else "the other rows have"
        raise InputError(
            f"{source}, {grid.describe_row(row)}: {format_count(int(widths[row]), 'cell')}, "
            f"where {reference} {indices[-1] + 1}"
        )
    names = [header[i] for i in indices] if layout.names else generate_names(len(indices), hints)
    hint = t"; {Option('header', False)} reads that line as an example"
    validate_names(names, f"{source}, header", hint)
    raw_names = {clean_text(cell): cell for cell in layout.raw_names}
    columns = tuple(
        replace(table.columns[index], name=raw_names.get(name, name)).rename(name)
        for index, name in zip(indices, names, strict=True)
    )
    return replace(table, columns=columns, has_header=layout.names is not None), indices


def _find_equal_rows(grid: Table, cells: Sequence[str]) -> BoolArray:
    """Return the mask of the rows that equal `cells`."""
    is_equal = np.ones(len(grid), np.bool_)
    for column, cell in zip(grid.columns, cells, strict=True):
        if cell not in column.texts:
            return np.zeros(len(grid), np.bool_)
        is_equal &= column.codes == column.texts.index(cell)
    return is_equal


def _find_data_rows(grid: Table, widths: CodeArray, layout: HeaderLayout) -> BoolArray:
    """Return the mask of the rows that are not blank, a repeated header or part of a footer."""
    assert grid.line_numbers is not None
    is_data = ~_find_equal_rows(grid, [""] * layout.width) | (widths > layout.width)
    if layout.width > 1:
        # The opening fence of a Markdown code block is a title line.
        is_data &= ~_find_equal_rows(grid, [_CODE_FENCE] + [""] * (layout.width - 1))
    if layout.names is not None:
        # Concatenated files repeat their header, whose last name is then no other row's label.
        is_repeat = _find_equal_rows(grid, layout.names)
        label_column, label_name = grid.columns[-1], layout.names[-1]
        if is_repeat.any() and (is_repeat == label_column.find_rows(label_name.__eq__)).all():
            location = grid.describe_row(int(is_repeat.argmax()))
            log_warning(f"{grid.source}: {location} repeats the header; skipped")
            is_data &= ~is_repeat
    rows = np.flatnonzero(is_data)
    footer_rows = rows[find_footer_start(grid, widths, rows) :]
    if len(footer_rows):
        line_range = format_line_range(*grid.line_numbers[footer_rows[[0, -1]]].tolist())
        log_warning(f"{grid.source}: {line_range} below the table, and skipped as notes")
        is_data[footer_rows] = False
    return is_data

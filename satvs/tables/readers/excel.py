"""The reader of Excel workbooks."""

import zipfile
import zlib
from typing import BinaryIO

import fastexcel
import numpy as np
import polars as pl

from satvs.errors import InputError
from satvs.messages import Option, format_list, format_suggestion, log_warning
from satvs.tables.cell_text import clean_text
from satvs.tables.layout.header_detection import (
    LAYOUT_SAMPLE_ROWS,
    ColumnHints,
    Record,
    detect_header,
)
from satvs.tables.layout.row_filter import RowBatch, assemble_table
from satvs.tables.name_matching import match_names
from satvs.tables.options import FileOptions
from satvs.tables.readers.excel_limits import check_workbook_size
from satvs.tables.readers.frames import convert_polars_series, strip_midnight
from satvs.tables.table import Column, Table


def read_workbook(stream: BinaryIO, source: str, options: FileOptions, hints: ColumnHints) -> Table:
    try:
        check_workbook_size(stream, source)
        stream.seek(0)
        workbook = fastexcel.read_excel(stream.read())
        columns = _read_columns(
            workbook, _select_sheet(workbook, source, options.get("sheet"), hints)
        )
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{source} is a corrupt workbook: {error}") from None
    except (fastexcel.FastExcelError, pl.exceptions.PanicException) as error:
        raise InputError(f"{source} is a corrupt workbook: {str(error).splitlines()[0]}") from None
    sample_rows = zip(*(column[:LAYOUT_SAMPLE_ROWS] for column in columns), strict=True)
    records = [Record(number, list(cells)) for number, cells in enumerate(sample_rows, 1)]
    layout = detect_header(records, source, options.get("header"), hints)
    columns = [column.select_rows(slice(layout.data_start, None)) for column in columns]
    widths = np.full(len(columns[0]), layout.width)
    for width, extra_column in enumerate(columns[layout.width :], layout.width + 1):
        widths[extra_column.find_rows(str.strip)] = width
    line_numbers = np.arange(len(widths)) + layout.data_start + 1
    batch = RowBatch(columns[: layout.width], line_numbers, widths)
    return assemble_table(layout, [batch], source, hints)[0]


def _select_sheet(
    workbook: fastexcel.ExcelReader, source: str, requested: str | None, hints: ColumnHints
) -> str:
    """Return `requested`, or by default the first visible sheet with the columns of `hints`."""
    names = workbook.sheet_names
    if requested is not None:
        if str(requested) not in names:
            raise InputError(
                f"{source} has no sheet {requested!r}, only {format_list(names)}"
                + format_suggestion(str(requested), names)
            )
        return str(requested)
    if not names:
        raise InputError(f"{source} is empty")
    if len(names) == 1:
        return names[0]
    expected_names = {*hints.names, *(attribute.name for attribute in hints.attributes)}
    sheets = (
        workbook.load_sheet(name, header_row=None, n_rows=LAYOUT_SAMPLE_ROWS, dtypes="string")
        for name in names
    )
    candidates = (sheet for sheet in sheets if sheet.visible == "visible" and sheet.width > 1)
    if expected_names:
        sheet = max(candidates, key=lambda s: _score_sheet(s, expected_names), default=None)
    else:
        sheet = next(candidates, None)
    name = names[0] if sheet is None else sheet.name
    log_warning(
        t"{source}: reading sheet {name!r} of {format_list(names, 5)}; "
        t"{Option('sheet')} names another"
    )
    return name


def _score_sheet(sheet: fastexcel.ExcelSheet, expected_names: set[str]) -> tuple[int, int]:
    """Return how many of `expected_names` the likely header of `sheet` has, and then any row.

    A sheet of notes may list the column names too, but one below the other.
    """
    rows = [[clean_text(cell) for cell in row if cell] for row in sheet.to_polars().iter_rows()]
    header = next((row for row in rows if 2 * len(row) > sheet.width), [])
    match_counts = [len(match_names(expected_names, row)) for row in (header, *rows)]
    return match_counts[0], max(match_counts)


def _read_columns(workbook: fastexcel.ExcelReader, sheet_name: str) -> list[Column]:
    texts = workbook.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="string")
    floats = workbook.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="float")
    columns = []
    for text, number in zip(texts.to_polars(), floats.to_polars(), strict=True):
        # The string dtype rounds numbers to nine decimals, so that 1e-12 would be 0.
        is_rounded = (text.cast(pl.Float64, strict=False) != number) & number.is_finite()
        exact_text = number.cast(pl.String).zip_with(is_rounded.fill_null(False), text)
        columns.append(strip_midnight(convert_polars_series(exact_text)))
    return columns

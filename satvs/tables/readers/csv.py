"""The reader of delimiter-separated text.

The standard library's parser defines the meaning of a file. polars is several times faster, but
it is slow to import and pads short rows silently. So it parses only large chunks, and its result
is used only if the chunk proves to be regular.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice

import numpy as np
lazy import polars as pl

from satvs import limits
from satvs.deadline import check_deadline
from satvs.errors import InputError
from satvs.messages import Option, log_work
from satvs.tables.cell_text import clean_text
from satvs.tables.layout.header_detection import (
    LAYOUT_SAMPLE_ROWS,
    ColumnHints,
    Record,
    detect_header,
)
from satvs.tables.layout.orange_header import detect_orange_header
from satvs.tables.layout.row_filter import RowBatch, assemble_table
from satvs.tables.options import FileOptions
from satvs.tables.readers.csv_dialect import Dialect, detect_dialect
from satvs.tables.readers.fork_safety import is_polars_usable
from satvs.tables.readers.frames import convert_categorical_series
from satvs.tables.table import Column, CsvFormat, Table
from satvs.tuning import TUNING

_BATCH_CELLS = 100_000
_SAMPLE_CHARACTERS = 100_000


@contextmanager
def _raise_field_size_limit() -> Iterator[None]:
    """Let a cell be as long as a line. The limit is global, so it is restored afterwards."""
    previous_limit = csv.field_size_limit(limits.LINE_LENGTH.maximum)
    try:
        yield
    finally:
        csv.field_size_limit(previous_limit)


@_raise_field_size_limit()
def read_csv(
    text: io.TextIOWrapper, source: str, options: FileOptions, hints: ColumnHints
) -> Table:
    sample = text.read(_SAMPLE_CHARACTERS)
    if sample.count("\0") * 8 > len(sample):
        raise InputError(
            t"{source} is not text, or is UTF-16 that needs {Option('encoding', 'utf-16-le')}"
        )
    sample_lines = sample.split("\n")
    if len(sample) == _SAMPLE_CHARACTERS and len(sample_lines) > 1:
        sample_lines.pop()  # It may be truncated.
    delimiter = options.get("delimiter")
    if [clean_text(sample_lines[0])] == [attribute.name for attribute in hints.attributes]:
        delimiter = delimiter or "\t"  # A single column: its spaces and commas are not delimiters.
    dialect = detect_dialect(sample_lines[:LAYOUT_SAMPLE_ROWS], delimiter)
    text.seek(0)
    scanner = _CsvScanner(text, dialect, source)
    records = list(islice(scanner.iter_records(scanner.iter_lines()), LAYOUT_SAMPLE_ROWS))
    has_header, has_tab_suffix = options.get("header"), source.lower().endswith(".tab")
    orange = detect_orange_header(records, has_tab_suffix) if has_header is None else None
    layout = orange.layout if orange else detect_header(records, source, has_header, hints)
    first_batch = RowBatch.from_records(records[layout.data_start :], layout.width)
    scanner.high_cardinality_indices = {
        index for index, c in enumerate(first_batch.columns) if len(c.texts) > 0.9 * len(c)
    }
    batches = chain([first_batch], scanner.iter_batches(layout.width))
    table, cell_indices = assemble_table(layout, batches, source, hints)
    log_work("csv reader", lines=scanner.line_number, **scanner.chunk_counts)
    assert table.line_numbers is not None
    last_line_number = (
        int(table.line_numbers[-1]) if len(table) else records[layout.data_start - 1].line_number
    )
    csv_format = CsvFormat(text.encoding, *dialect, cell_indices, last_line_number)
    return replace(orange.apply_to(table) if orange else table, csv_format=csv_format)


def _count_bytes(content: bytes, character: str) -> int:
    """Count an ASCII `character`, several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


class _CsvScanner:
    def __init__(self, text: io.TextIOWrapper, dialect: Dialect, source: str) -> None:
        self._text, self._dialect, self._source = text, dialect, source
        self.line_number = 0
        """The last line that was parsed."""
        self.high_cardinality_indices: set[int] = set()
        """The columns whose texts seldom repeat, so that dictionary encoding would cost time."""
        self.chunk_counts = Counter[str]()

    def iter_lines(self) -> Iterator[str]:
        return iter(self._read_line, "")

    def iter_records(self, lines: Iterable[str]) -> Iterator[Record]:
        def iter_counted_lines() -> Iterator[str]:
            for line in lines:
                self.line_number += 1
                yield line

        first_line_number = self.line_number + 1
        try:
            for cells in self._dialect.parse_lines(iter_counted_lines()):
                if self.line_number > first_line_number:
                    self._check_quotes(cells, first_line_number)
                yield Record(first_line_number, cells)
                first_line_number = self.line_number + 1
        except csv.Error as error:
            raise InputError(
                f"{self._source}, line {first_line_number}: {error}; is a quote unclosed?"
            ) from None

    def iter_batches(self, width: int) -> Iterator[RowBatch]:
        """Parse the remainder of the file into batches of `width` columns."""
        use_polars = False
        while chunk := self._text.read(TUNING.csv_chunk_characters):
            check_deadline()
            chunk += self._read_line()
            use_polars = use_polars or len(chunk) > TUNING.csv_polars_min_characters
            if (
                use_polars
                and is_polars_usable()
                and (batch := self._parse_with_polars(chunk, width))
            ):
                self.chunk_counts["polars_chunks"] += 1
                self.line_number += len(batch.line_numbers)
                yield batch
            else:
                self.chunk_counts["stdlib_chunks"] += 1
                yield from self._parse_with_stdlib(chunk, width)

    def _read_line(self) -> str:
        line = self._text.readline(limits.LINE_LENGTH.maximum + 1)
        limits.LINE_LENGTH.check(len(line), self._source)
        return line

    def _check_quotes(self, cells: list[str], line_number: int) -> None:
        """Reject a multi-line cell that contains complete rows: it comes from an unclosed quote."""
        delimiter = self._dialect.delimiter
        for index, cell in enumerate(cells):
            first_line, *later_lines = cell.split("\n")
            width = index + 1 + first_line.count(delimiter)
            if delimiter not in cell or not later_lines or width < len(cells):
                continue
            contains_row = any(line.count(delimiter) >= width - 1 for line in later_lines[:-1])
            completes_row = later_lines[-1].count(delimiter) + len(cells) - index == width
            if contains_row or (completes_row and len(cells) > 1 and delimiter != " "):
                raise InputError(
                    f"{self._source}, line {line_number}: a quote opens and is not closed"
                )

    def _parse_with_stdlib(self, chunk: str, width: int) -> Iterator[RowBatch]:
        lines = io.StringIO(chunk).readlines()
        last_line_number = self.line_number + len(lines)
        batch_size = max(LAYOUT_SAMPLE_ROWS, _BATCH_CELLS // width)
        records: list[Record] = []
        # A quoted line break may extend the last record beyond the chunk.
        for record in self.iter_records(chain(lines, self.iter_lines())):
            records.append(record)
            is_last = self.line_number >= last_line_number
            if is_last or len(records) >= batch_size:
                check_deadline()
                yield RowBatch.from_records(records, width)
                records = []
            if is_last:
                return

    def _parse_with_polars(self, chunk: str, width: int) -> RowBatch | None:
        """Parse `chunk`. Return None unless each record is one line with the same cell count."""
        delimiter, quote = self._dialect
        first_record = next(self._dialect.parse_lines([chunk[: chunk.find("\n")]]), [])
        cell_count = max(width, len(first_record))
        if (
            not delimiter.isascii()
            or cell_count > 2 * width
            or (delimiter == " " and "\t" in chunk)
        ):
            return None
        content = chunk.encode()
        dtypes = {
            str(index): pl.String
            if index in self.high_cardinality_indices
            else pl.Categorical(pl.Categories.random())
            for index in range(cell_count)
        }
        try:
            frame = pl.read_csv(
                content, has_header=False, separator=delimiter, quote_char=quote, schema=dtypes
            )
        except pl.exceptions.PolarsError, OSError:
            return None
        columns = [self._convert_series(index, series) for index, series in enumerate(frame)]
        all_text = "".join("".join(column.texts) for column in columns)
        if quote in all_text or "\n" in all_text or any(any(c.texts) for c in columns[width:]):
            return None
        if delimiter == " " and any("" in column.texts for column in columns):
            return None
        row_count = frame.height
        if row_count != _count_bytes(content, "\n") + (not content.endswith(b"\n")):
            return None
        # A blank in the last column may be padding, which only the delimiter count reveals.
        if "" in columns[-1].texts and (
            delimiter in all_text
            or _count_bytes(content, delimiter) != row_count * (cell_count - 1)
        ):
            return None
        line_numbers = np.arange(row_count, dtype=np.int32) + self.line_number + 1
        return RowBatch(columns[:width], line_numbers, np.full(row_count, width, np.int32))

    def _convert_series(self, column_index: int, series: pl.Series) -> Column:
        if column_index not in self.high_cardinality_indices:
            return convert_categorical_series(series)
        if 2 * series.approx_n_unique() < len(series):  # type: ignore[operator]
            self.high_cardinality_indices.remove(column_index)
        # Texts may repeat here: `Column.concatenate` makes them distinct.
        return Column("", series.fill_null("").to_list(), np.arange(len(series), dtype=np.uint32))

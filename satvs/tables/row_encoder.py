"""Conversion of raw rows to the value codes of a fixed schema.

Each cell becomes an inclusive code range `(low, high)`. A condition certainly holds if its mask
contains the whole range. The range is a single code, except for a blank in an attribute without
a missing value (all codes) and for a number between two adjacent values (both codes).

>>> from satvs.model.attributes import Numeric
>>> schema = Schema((Numeric("weight", ("1", "2", "4")),))
>>> RowEncoder(schema).encode_row({"weight": 2.5})
{0: (1, 2)}
>>> RowEncoder(schema, use_thresholds=True).encode_row({"weight": 2.5})
{0: (1, 1)}
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from satvs.bitset import BoolArray, IndexArray
from satvs.deadline import check_deadline
from satvs.errors import InputError
from satvs.messages import (
    find_close_match,
    format_count,
    format_list,
    format_suggestion,
    log_warning,
)
from satvs.model.attributes import Attribute
from satvs.model.dataset import CodeArray, get_row_dtype
from satvs.model.schema import Schema
from satvs.tables.cell_encoders import CellEncoder, make_cell_encoder
from satvs.tables.cell_text import format_value
from satvs.tables.layout.header_detection import ColumnHints
from satvs.tables.name_matching import (
    MAX_SUGGESTION_CANDIDATES,
    make_missing_column_error,
    match_names,
)
from satvs.tables.normalization import SpellingMerges, log_merges
from satvs.tables.number_parsing import detect_decimal_marks
from satvs.tables.options import FileOptions, TableSource
from satvs.tables.table import MISSING_TEXTS, Column, Table, remap_codes
from satvs.tables.value_spellings import BLANK
lazy from satvs.tables.layout.row_filter import clean_column
lazy from satvs.tables.readers.dispatch import read_table
lazy from satvs.tables.readers.frames import convert_values

type CodeRange = tuple[int, int]

_MAX_LISTED_VALUES = 5
_MAX_HINTED_VALUES = 100
_MAX_CACHED_VALUES = 4_096


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """The code range `low..high` of each row and attribute, in column-major matrices."""

    low: CodeArray
    high: CodeArray
    unknown_rows: Mapping[int, BoolArray]
    """By index of each attribute with blanks that may be any value, the rows with such a blank."""
    table: Table
    """The rows as they were read, with all their columns."""
    labels: list[str | None] | None
    """The target column, with None for a blank; None if the table has no such column."""
    input_paths: tuple[Path, ...]
    """The files that were read, which no output may replace."""

    def __len__(self) -> int:
        return len(self.table)


def read_encoded_rows(
    data: TableSource,
    schema: Schema,
    options: FileOptions,
    target: str | None = None,
    *,
    use_thresholds: bool = False,
) -> EncodedRows:
    """Read the table `data` and encode it under `schema`. `target` names its optional labels."""
    if data is None:
        raise InputError("a table of new rows is required")
    table = read_table(data, options, ColumnHints([target] if target else [], schema.attributes))
    has_unnamed_label = not table.has_header and len(table.columns) == len(schema) + 1
    if target and has_unnamed_label and target not in table.names:
        *attribute_columns, label_column = table.columns
        table = replace(table, columns=(*attribute_columns, replace(label_column, name=target)))
    return RowEncoder(schema, use_thresholds=use_thresholds).encode_table(table, target)


class RowEncoder:
    """Encodes single rows or tables under `schema`, both by the same rules.

    With `use_thresholds`, a number gets the one code whose interval contains it, as a printed rule
    defines it, and any number is valid for an integer range.
    """

    def __init__(self, schema: Schema, *, use_thresholds: bool = False) -> None:
        self.schema = schema
        self._encoders = [make_cell_encoder(attribute, use_thresholds) for attribute in schema]
        self._encode_cached = lru_cache(_MAX_CACHED_VALUES, typed=True)(self._encode_cell)

    def encode_value(self, attribute_index: int, value: object) -> CodeRange:
        """Return the code range of the Python `value` in one attribute."""
        encoder = self._encoders[attribute_index]
        code = encoder.find_code(format_value(value))
        if code is not None:
            return encoder.blank_range if code == BLANK else (code, code)
        encode = self._encode_cached if isinstance(value, str | int | float) else self._encode_cell
        return encode(attribute_index, value)

    def encode_row(
        self, row: Mapping[str, object], attribute_indices: Iterable[int] | None = None
    ) -> dict[int, CodeRange]:
        """Return the code range for each of `attribute_indices` (default: all attributes).

        A key of `row` is an attribute's name or the header that it had. Nothing is logged.
        """
        code_ranges = {}
        for index in range(len(self.schema)) if attribute_indices is None else attribute_indices:
            attribute = self.schema[index]
            name = attribute.column_name if attribute.column_name in row else attribute.name
            if name not in row:
                suggestion = format_suggestion(name, map(str, row.keys()))
                raise InputError(f"the row has no {name!r}{suggestion}")
            code_ranges[index] = self.encode_value(index, row[name])
        return code_ranges

    def encode_table(self, table: Table, target: str | None = None) -> EncodedRows:
        """Encode the columns of `table`, matched by name, and log the inexact matches."""
        columns = {column.name: column for column in table.columns}
        names = [attribute.name for attribute in self.schema if not attribute.is_placeholder]
        matches = match_names([*names, *filter(None, [target])], columns)
        low, high = np.zeros((2, len(self.schema), len(table)), get_row_dtype(self.schema))
        decimal_marks, warnings = detect_decimal_marks(table), _EncodingWarnings()
        unknown_rows = {}
        for name in names:
            check_deadline()
            if name not in matches:
                raise make_missing_column_error(table.source, name, columns, "the examples have")
            index = self.schema.attribute_indices[name]
            encoder, column = self._encoders[index], columns[matches[name]]
            low_codes, high_codes = encoder.encode_column(table, column, decimal_marks)
            warnings.record_matches(encoder, column, high_codes)
            is_blank = high_codes == BLANK
            low_codes[is_blank], high_codes[is_blank] = encoder.blank_range
            if (is_unknown := is_blank & (low_codes < high_codes)).any():
                unknown_rows[index] = is_unknown[column.codes]
            low[index] = remap_codes(column.codes, low_codes)
            high[index] = remap_codes(column.codes, high_codes)
        warnings.log_summary(table.source)
        labels = None
        if target in matches:
            labels = [None if t in MISSING_TEXTS else t for t in columns[matches[target]][:]]
        return EncodedRows(low.T, high.T, unknown_rows, table, labels, table.input_paths)

    def _encode_cell(self, attribute_index: int, value: object) -> CodeRange:
        encoder = self._encoders[attribute_index]
        column = clean_column(convert_values(encoder.attribute.name, [value]))
        (low,), (high,) = encoder.encode_column(Table((column,), "the input"), column, set())
        return encoder.blank_range if low == BLANK else (int(low), int(high))


@dataclass
class _EncodingWarnings:
    """The cells of one table that did not match a value exactly."""

    merges: dict[str, SpellingMerges] = field(default_factory=dict)
    unseen_values: list[tuple[Attribute, str]] = field(default_factory=list)
    unknown_columns: list[str] = field(default_factory=list)

    def record_matches(self, encoder: CellEncoder, column: Column, codes: IndexArray) -> None:
        """Record the inexact matches among `column.texts`, which `encoder` gave the `codes`."""
        attribute = encoder.attribute
        if not attribute.has_missing and BLANK in codes:
            self.unknown_columns.append(attribute.name)
        if not attribute.is_open:
            return
        is_typed = encoder.spellings.is_boolean or attribute.number_codes
        for text, code in zip(column.texts, codes.tolist(), strict=True):
            if code >= len(attribute.values):
                self.unseen_values.append((attribute, text))
            elif code != BLANK and not is_typed and text not in encoder.spellings.exact_codes:
                self.merges.setdefault(attribute.name, {})[text] = attribute.values[code]

    def log_summary(self, source: str) -> None:
        log_merges(self.merges)
        if self.unseen_values:
            hints = [
                (a.name, text, find_close_match(text, a.values[:MAX_SUGGESTION_CANDIDATES]))
                for a, text in self.unseen_values[:_MAX_HINTED_VALUES]
            ]
            hints.sort(key=lambda hint: hint[2] is None)  # Likely typos come first.
            descriptions = [
                f"{text!r} in {name}" + (f" (did you mean {match!r}?)" if match else "")
                for name, text, match in hints[:_MAX_LISTED_VALUES]
            ]
            count = format_count(len(self.unseen_values), "unseen value")
            suffix = ", ..." * (len(self.unseen_values) > _MAX_LISTED_VALUES)
            log_warning(f"{source} has {count}: {', '.join(descriptions)}{suffix}")
        if self.unknown_columns:
            names = format_list(self.unknown_columns, _MAX_LISTED_VALUES)
            log_warning(f"blanks in {names} are read as unknown: any value")

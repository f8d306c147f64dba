"""Appending of labelled rows to a CSV file, in the file's own format.

Each write replaces the file atomically, so it is never partially written, and a row can be
inserted above a footer. All existing bytes are preserved.
"""

import codecs
import io
import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from satvs.errors import InputError
from satvs.files import PathLike, open_atomic
from satvs.messages import Option
from satvs.model.schema import Instance
from satvs.tables.column_roles import get_option_columns
from satvs.tables.csv_writer import format_csv_cell
from satvs.tables.identifiers import ROW_ID_PATTERN
from satvs.tables.labels import get_negative_label
from satvs.tables.loading import LoadedTable, load_table
from satvs.tables.options import ReadOptions
from satvs.tables.readers.csv_dialect import Dialect
from satvs.tables.schema_io.toml import read_schema
from satvs.tables.table import Column

_NON_CSV_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".arff", ".json", ".jsonl")


class _CellStyle(NamedTuple):
    indent: str = ""
    is_quoted: bool = False


class CsvAppender:
    def __init__(self, path: Path, loaded: LoadedTable) -> None:
        self.path = path
        self.dataset, table, self._roles = loaded
        csv_format = table.csv_format
        if csv_format is None:
            raise _make_format_error(path)
        if not os.access(path, os.W_OK):
            raise InputError(f"cannot add answers to {path}: it is read-only")
        self._negative_label = get_negative_label(self.dataset)
        self._positive_label = self.dataset.get_positive_label()
        self._dialect = Dialect(csv_format.delimiter, csv_format.quote)
        self._cell_indices = dict(zip(table.names, csv_format.cell_indices, strict=True))
        content = path.read_bytes()
        self._encoding = _get_bomless_encoding(csv_format.encoding, content)
        lines = io.StringIO(content.decode(self._encoding), newline="").readlines()
        # The last record may span several lines. The parser consumes exactly those.
        start = csv_format.last_line_number - 1
        remaining_lines = iter(lines[start:])
        next(self._dialect.parse_lines(remaining_lines))
        end = len(lines) - sum(1 for _ in remaining_lines)
        last_record = "".join(lines[start:end]).lstrip("\ufeff")
        self._newline = _get_newline(last_record) or _get_newline(lines[0]) or "\n"
        self._cell_styles = _detect_cell_styles(last_record.rstrip("\r\n"), self._dialect)
        self._missing_newline = "" if _get_newline(last_record) else self._newline
        offset = len("".join(lines[:end]).encode(self._encoding))
        self._body, self._footer = content[:offset], content[offset:]
        self._appended_lines: list[str] = []
        self._line_cache: dict[tuple[int, tuple[Instance, bool]], str] = {}

    @classmethod
    def open(cls, path: PathLike | None, options: ReadOptions) -> CsvAppender:
        """Load the table at `path`. With a `schema` option, create a missing file with a header."""
        if options.get("example") is not None:
            raise InputError(
                t"answers cannot be added to {Option('example', options['example'])}; "
                t"`satvs examples NAME -o DIR` makes a copy"
            )
        if not isinstance(path, str | os.PathLike) or path == "-":
            raise InputError("answers are added to a table on disk: name a CSV file")
        file = Path(path)
        if file.exists() and not file.is_file():
            raise InputError(f"cannot add answers to {path}: it is not a regular file")
        is_new = options.get("schema") is not None and not file.exists()
        if is_new:
            _create_file(file, options)
        try:
            return cls(file, load_table(path, options))
        except InputError:
            if is_new:
                file.unlink()
            raise

    def write_rows(self, rows: Sequence[tuple[Instance, bool]]) -> None:
        """Replace the rows that this object has appended. They are on disk when this returns.

        Each row is an instance without unseen values, and its label.
        """
        lines = []
        for index, row in enumerate(rows):
            if (index, row) not in self._line_cache:
                self._line_cache[index, row] = self._format_row(index, *row)
            lines.append(self._line_cache[index, row])
        if lines != self._appended_lines:
            self._write_lines(lines)

    def _format_row(self, index: int, instance: Instance, label: bool) -> str:
        """Return the line of the appended row `index`."""
        texts = {self._roles.target.name: self._positive_label if label else self._negative_label}
        for attribute_index, code in enumerate(instance):
            name = self.dataset.schema[attribute_index].name
            texts[name] = self._format_code(attribute_index, code)
        for column in self._roles.identifiers:
            texts[column.name] = _generate_row_id(column, index)
        cells = [""] * max(len(self._cell_styles), max(self._cell_indices.values()) + 1)
        # A space-delimited file cannot represent an empty cell.
        blank = "?" if self._dialect.delimiter == " " else ""
        for name, cell_index in self._cell_indices.items():
            cells[cell_index] = texts.get(name, blank)
        return self._format_line(cells)

    def _format_code(self, attribute_index: int, code: int) -> str:
        """Return the value of `code` as the file spells it, such as with a decimal comma."""
        attribute = self.dataset.schema[attribute_index]
        column = self._roles.attributes[attribute_index]
        if 1 << code == attribute.missing_mask:
            return "?" if "?" in column.texts or self._dialect.delimiter == " " else ""
        if code >= len(attribute.values):
            raise InputError(f"an unseen value of {attribute.name!r} has no name to write")
        if attribute.values[code] not in column.texts:
            for row in np.flatnonzero(self.dataset.codes[:, attribute_index] == code)[:1]:
                return column[int(self.dataset.row_numbers[row]) - 1]
        return attribute.values[code]

    def _format_line(self, cells: Sequence[str]) -> str:
        styles = self._cell_styles + [_CellStyle()] * (len(cells) - len(self._cell_styles))
        fields = (
            style.indent + format_csv_cell(text, *self._dialect, style.is_quoted)
            for text, style in zip(cells, styles, strict=True)
        )
        return self._dialect.delimiter.join(fields) + self._newline

    def _build_content(self, appended_lines: Sequence[str]) -> bytes:
        text = self._missing_newline + "".join(appended_lines) if appended_lines else ""
        try:
            return self._body + text.encode(self._encoding) + self._footer
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.path}: {self._encoding} cannot encode {text[error.start]!r}; "
                "save the file as UTF-8"
            ) from None

    def _write_lines(self, appended_lines: list[str]) -> None:
        content = self._build_content(appended_lines)
        expected_content = self._build_content(self._appended_lines)
        if not self.path.is_file() or self.path.read_bytes() != expected_content:
            raise InputError(f"{self.path} was changed by another program; start again")
        with open_atomic(self.path) as stream:
            stream.buffer.write(content)
        self._appended_lines = appended_lines


def _make_format_error(path: Path) -> InputError:
    return InputError(
        f"cannot add answers to {path}: only CSV supports appending, not Excel, Parquet, ARFF or "
        "JSON; save the table as CSV"
    )


def _create_file(path: Path, options: ReadOptions) -> None:
    """Write a header for the columns that `options` name."""
    if path.suffix.lower() in _NON_CSV_SUFFIXES:
        raise _make_format_error(path)
    for option in ("delimiter", "encoding", "header"):
        if options.get(option) is not None:
            raise InputError(t"{Option(option)} does not apply to {path}, which does not exist yet")
    option_columns = get_option_columns(options)
    declared = list(read_schema(options["schema"] or {}).attribute_indices)
    candidates = ("label" + "_" * suffix_length for suffix_length in count())
    target = option_columns["target"] or [next(name for name in candidates if name not in declared)]
    names = dict.fromkeys([*option_columns["id"], *declared, *option_columns["ignore"], *target])
    delimiter = "\t" if path.suffix.lower() in (".tsv", ".tab") else ","
    with open_atomic(path) as stream:
        stream.write(delimiter.join(format_csv_cell(name, delimiter) for name in names) + "\n")


def _get_bomless_encoding(encoding: str, content: bytes) -> str:
    """Return the variant of `encoding` that neither strips nor writes a byte order mark."""
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if content.startswith(codecs.BOM_UTF16_LE) else "-be")
    return encoding.removesuffix("-sig")


def _get_newline(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _detect_cell_styles(line: str, dialect: Dialect) -> list[_CellStyle]:
    """Return the leading spaces and the quoting of each cell of `line`."""
    delimiter, quote = re.escape(dialect.delimiter), dialect.quote
    if dialect.delimiter == " ":
        line = line.replace("\t", " ").rstrip()
    quoted_text = rf"{quote}(?:[^{quote}]|{quote}{quote})*+{quote}"
    pattern = rf"(?:^|{delimiter})( *)({quoted_text})?[^{delimiter}]*"
    matches = re.findall(pattern, " " + line if line.startswith(dialect.delimiter) else line)
    styles = [_CellStyle(indent, bool(quoted)) for indent, quoted in matches]
    return [styles[0]._replace(indent=""), *styles[1:]]


def _generate_row_id(column: Column, appended_count: int) -> str:
    """Return the successor of the highest ID (`7`, `D7`, `case 07`), or a name like `row 8`."""
    matches = [match for match in map(ROW_ID_PATTERN.fullmatch, column.values) if match]
    if not matches:
        return "row " * bool(column.values) + str(len(column) + appended_count + 1)
    prefix, digits = max(matches, key=lambda match: int(match[2])).groups()
    return f"{prefix}{int(digits) + appended_count + 1:0{len(digits)}}"

"""Selection of the reader for a table. The content of a file determines its format."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from satvs.errors import InputError
from satvs.messages import Option
from satvs.tables.layout.header_detection import ColumnHints
from satvs.tables.missing_values import apply_na_option
from satvs.tables.options import FORMAT_OPTIONS, FileOptions, TableSource
from satvs.tables.readers.csv import read_csv
from satvs.tables.readers.decoding import open_binary, open_text
from satvs.tables.readers.fork_safety import check_polars_usable
from satvs.tables.readers.frames import read_object
from satvs.tables.table import Table
lazy from satvs.tables.readers.arff import read_arff
lazy from satvs.tables.readers.excel import read_workbook
lazy from satvs.tables.readers.json import read_json
lazy from satvs.tables.readers.parquet import read_parquet

_UNSUPPORTED_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "a legacy or password-protected Excel file; save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip; decompress it first",
    b"\xfd7zXZ": "compressed with xz; decompress it first",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; decompress it first",
    b"%PDF-": "a PDF document, not a table",
    b"\x89PNG": "a PNG image, not a table",
    b"\xff\xd8\xff": "a JPEG image, not a table",
    b"<!DOCTYPE": "an HTML document, not a table",
    b"<?xml": "an XML document, not a table",
    b"{\\rtf": "an RTF document; save it as plain text",
}
_ARFF_PREFIX = re.compile(r"(?:\s|%.*\n)*+@relation\s", re.IGNORECASE)
_JSON_PREFIX = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')
_PREFIX_CHARACTERS = 100_000


def read_table(data: TableSource, options: FileOptions, hints: ColumnHints) -> Table:
    """Read a file or an in-memory object as a table of text."""
    return apply_na_option(_read_source(data, options, hints), options.get("na"))


def _read_source(data: TableSource, options: FileOptions, hints: ColumnHints) -> Table:
    if not isinstance(data, str | os.PathLike):
        _check_options(options, "a table in memory", "header")
        return read_object(data, options.get("header"), hints)
    if data != "-" and ("\n" in str(data) or "\0" in str(data)):
        raise InputError("a table given as a string must be a file path, not the file's content")
    with open_binary(data) as stream:
        table = _read_file(stream, "standard input" if data == "-" else str(data), options, hints)
    return table if data == "-" else replace(table, input_paths=(Path(data),))


def _read_file(stream: BinaryIO, source: str, options: FileOptions, hints: ColumnHints) -> Table:
    magic = stream.read(16)
    stream.seek(0)
    if magic.startswith(b"PK\x03\x04"):
        _check_options(options, f"{source}, a workbook", "sheet", "header")
        check_polars_usable(source)
        return read_workbook(stream, source, options, hints)
    if magic.startswith(b"PAR1\x15"):
        _check_options(options, f"{source}, a Parquet file")
        check_polars_usable(source)
        return read_parquet(stream, source)
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if magic.startswith(signature):
            raise InputError(f"{source} is {description}")
    with open_text(stream, source, options.get("encoding")) as text:
        prefix = text.read(_PREFIX_CHARACTERS)
        text.seek(0)
        if _ARFF_PREFIX.match(prefix) or source.lower().endswith(".arff"):
            _check_options(options, f"{source}, an ARFF file", "encoding")
            return read_arff(text, source)
        if _JSON_PREFIX.match(prefix) or source.lower().endswith((".jsonl", ".ndjson")):
            _check_options(options, f"{source}, a JSON file", "encoding")
            return read_json(text, source)
        _check_options(options, f"{source}, a text file", "encoding", "delimiter", "header")
        return read_csv(text, source, options, hints)


def _check_options(options: FileOptions, description: str, *supported: str) -> None:
    """Raise `InputError` if `options` sets a file option other than the `supported` ones."""
    for name in sorted(set(FORMAT_OPTIONS).difference(supported)):
        if (value := options.get(name)) is not None:
            option = Option(name, value if isinstance(value, bool) else None)
            raise InputError(t"{option} does not apply to {description}")

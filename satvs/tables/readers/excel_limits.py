"""Rejection of a small workbook that would exhaust memory, before it is parsed.

The parser decompresses complete ZIP members, allocates every cell in the bounding box of a sheet,
and copies a shared string into each cell that references it. It cannot be interrupted.
"""

import re
import zipfile
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from satvs import limits
from satvs.deadline import check_deadline
from satvs.errors import InputError

_CHUNK_BYTES = 1 << 22
_NON_EMPTY_CELL_TAG = re.compile(rb"<(?:\w+:)?c(?=[\s>])([^<>]*+)(?<!/)>")
_CELL_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})(\d{1,12})["']""")
_CELL_TAG = re.compile(rb"<(?:\w+:)?c[\s/>]")
_ROW_TAG = re.compile(rb"""<(?:\w+:)?row(?=[\s/>])(?:[^<>]*?\sr\s*=\s*["'](\d{1,12}))?""")
_SHARED_STRING_INDEX = re.compile(rb"""\st=["']s["'][^<>]{0,200}>\s*<(?:\w+:)?v>(\d{1,12})<""")
_SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si\s*/>")
_SHARED_STRING_COUNT = re.compile(rb"""\suniqueCount\s*=\s*["']\+?0*(\d{1,30})""")
# Copies of shared strings are counted only if some string is longer than this.
_MAX_SHORT_STRING_BYTES = 200


def check_workbook_size(stream: BinaryIO, source: str) -> None:
    """Raise `LimitError` if parsing `stream` would exceed `WORKBOOK_BYTES` or `SHEET_CELLS`."""
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{source} is a ZIP archive but not an .xlsx workbook; save it as .xlsx or CSV"
            )
        limits.WORKBOOK_BYTES.check(sum(member.file_size for member in members), source)
        total_bytes = 0

        def iter_chunks(member: zipfile.ZipInfo) -> Iterator[bytes]:
            nonlocal total_bytes
            # The declared size may be false, and zipfile would stop reading there.
            member.file_size = limits.WORKBOOK_BYTES.maximum + _CHUNK_BYTES
            with archive.open(member) as content:
                while chunk := content.read(_CHUNK_BYTES):
                    check_deadline()
                    # Extend the chunk to the end of a cell, so that no tag is split.
                    lookahead = content.peek(512)  # type: ignore[attr-defined]
                    chunk += content.read(lookahead.find(b"c>") + 2)
                    total_bytes += len(chunk)
                    limits.WORKBOOK_BYTES.check(total_bytes, source)
                    yield chunk

        string_lengths = np.zeros(0, np.intp)
        for member in sorted(members, key=lambda member: not _is_shared_strings(member)):
            if _is_shared_strings(member):
                string_lengths = _measure_shared_strings(iter_chunks(member), source)
                continue
            row_count = column_count = 0
            for chunk in iter_chunks(member):
                row_count, column_count = _extend_bounding_box(chunk, row_count, column_count)
                limits.SHEET_CELLS.check(row_count * column_count, source)
                if string_lengths.max(initial=0) > _MAX_SHORT_STRING_BYTES:
                    indices = np.array(list(map(int, _SHARED_STRING_INDEX.findall(chunk))), np.intp)
                    total_bytes += int(string_lengths.take(indices, mode="clip").sum())
                    limits.WORKBOOK_BYTES.check(total_bytes, source)


def _extend_bounding_box(xml: bytes, row_count: int, column_count: int) -> tuple[int, int]:
    """Return `row_count` and `column_count`, extended to the non-empty cells in `xml`."""
    cell_tags = _NON_EMPTY_CELL_TAG.findall(xml)
    references = _CELL_REFERENCE.findall(b"".join(cell_tags))
    if references:
        column_letters, row_numbers = map(set, zip(*references, strict=True))
        row_count = max(row_count, *map(int, row_numbers))
        column_count = max(column_count, *map(_parse_column_number, column_letters))
    if len(references) < len(cell_tags):
        # A row or cell without a reference follows the previous one.
        segments = _ROW_TAG.split(xml)
        for row_number in segments[1::2]:
            row_count = max(row_count, int(row_number)) if row_number else row_count + 1
        column_count = max(column_count, *(len(_CELL_TAG.findall(row)) for row in segments[::2]))
    return row_count, column_count


def _is_shared_strings(member: zipfile.ZipInfo) -> bool:
    return member.filename.lower().endswith("sharedstrings.xml")


def _measure_shared_strings(chunks: Iterator[bytes], source: str) -> NDArray[np.intp]:
    """Return the length in bytes of the XML element of each shared string."""
    end_offsets, offset = [np.zeros(1, np.intp)], 0
    for chunk in chunks:
        for declared_count in _SHARED_STRING_COUNT.findall(chunk):  # The parser preallocates them.
            limits.WORKBOOK_BYTES.check(int(declared_count) * len(b"<si><t>a</t></si>"), source)
        chunk_offsets = [match.end() for match in _SHARED_STRING_END.finditer(chunk)]
        end_offsets.append(offset + np.array(chunk_offsets, np.intp))
        offset += len(chunk)
    return np.diff(np.concatenate(end_offsets)).astype(np.intp)


def _parse_column_number(letters: bytes) -> int:
    """Convert column letters to a number: `A` is 1, and `AA` is 27."""
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))

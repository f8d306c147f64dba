"""A dictionary-encoded table of text: each column holds its distinct texts and one code per cell.

Text normalization operates on the distinct texts, never on the cells.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Literal, overload, override

import numpy as np

from satvs.bitset import BoolArray, IndexArray, find_distinct_keys
from satvs.deadline import check_deadline
from satvs.model.attributes import Attribute
from satvs.model.dataset import CodeArray, get_code_dtype

type ColumnDtype = Literal["number", "boolean", "category", "date", "nested"]

MISSING_TEXTS = ("", "?")

_SAMPLE_SIZE = 2_000
_BATCH_SIZE = 10_000


def remap_codes(codes: CodeArray, mapping: Sequence[int] | CodeArray) -> CodeArray:
    """Return `mapping[code]` for each of `codes`, in the smallest dtype."""
    lookup = np.asarray(mapping, np.intp)
    lookup = lookup.astype(get_code_dtype(int(lookup.max(initial=0)) + 1))
    if lookup.dtype != np.uint8 or codes.dtype != np.uint8:
        return lookup[codes]
    # Several times faster than indexing, which first widens the codes to 64 bits.
    return np.frombuffer(codes.tobytes().translate(lookup[:256].tobytes().ljust(256)), np.uint8)


@dataclass(frozen=True, eq=False)
class Column(Sequence[str]):
    """The cells of a column. `texts` are distinct, all used, and in order of first occurrence."""

    name: str
    texts: Sequence[str]
    codes: CodeArray
    _: KW_ONLY
    dtype: ColumnDtype | None = None
    """The type that a frame or a typed file gives the column."""
    numbers: np.ndarray | None = None
    """The number of each of `texts`, with NaN for a blank, if they come from a numeric array."""
    raw_name: str | None = None
    """The header as it was read, if that differs from `name`."""
    raw_cells: Column | None = None
    """The cells as they were read, if `normalize_texts` has changed any."""

    @classmethod
    def from_cells(cls, name: str, cells: Sequence[str]) -> Column:
        # A new text gets the next code, so each cell costs one lookup and no Python bytecode.
        text_codes = defaultdict[str, int](count().__next__)
        codes = np.empty(len(cells), np.uint32)
        # A timeout cannot interrupt one long call, hence the batches.
        for start in range(0, len(cells), _BATCH_SIZE):
            check_deadline()
            batch = slice(start, start + _BATCH_SIZE)
            codes[batch] = np.fromiter(map(text_codes.__getitem__, cells[batch]), np.uint32)
        return cls(name, list(text_codes), codes.astype(get_code_dtype(len(text_codes))))

    @classmethod
    def _from_mostly_distinct_cells(cls, cells: list[str]) -> Column:
        """Apply `from_cells` by sorting hashes, which is faster than a large dictionary."""
        hashes = np.fromiter(map(hash, cells), np.int64, len(cells))
        first_rows, codes = find_distinct_keys(hashes)
        all_texts = np.array(cells, object)
        texts = all_texts[first_rows]
        if (texts[codes] != all_texts).any():  # A hash collision.
            return cls.from_cells("", cells)
        return cls("", texts.tolist(), codes.astype(get_code_dtype(len(texts))))

    @classmethod
    def from_codes(cls, name: str, texts: Sequence[str], codes: CodeArray) -> Column:
        """Build a column from distinct `texts` in any order, some of which may be unused."""
        for prefix in (codes[:_SAMPLE_SIZE], codes):
            first_rows = np.full(len(texts), len(codes))
            np.minimum.at(first_rows, prefix, np.arange(len(prefix)))
            used_count = np.count_nonzero(first_rows < len(codes))
            if used_count == len(texts):
                break
        order = np.argsort(first_rows, kind="stable")[:used_count]
        mapping = np.zeros(len(texts), np.intp)
        mapping[order] = np.arange(used_count)
        return cls(name, [texts[code] for code in order.tolist()], remap_codes(codes, mapping))

    @classmethod
    def concatenate(cls, columns: Sequence[Column]) -> Column:
        """Concatenate the cells of `columns` under the name of the first."""
        if len(columns) == 1:
            return columns[0]
        merged = cls._from_mostly_distinct_cells([t for column in columns for t in column.texts])
        mappings = np.split(merged.codes, np.cumsum([len(c.texts) for c in columns[:-1]]))
        codes = [
            remap_codes(column.codes, mapping)
            for column, mapping in zip(columns, mappings, strict=True)
        ]
        is_nested = any(column.dtype == "nested" for column in columns)
        dtype: ColumnDtype | None = "nested" if is_nested else None
        return cls(columns[0].name, merged.texts, np.concatenate(codes), dtype=dtype)

    @override
    def __len__(self) -> int:
        return len(self.codes)

    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> list[str]: ...
    @override
    def __getitem__(self, row: int | slice) -> str | list[str]:
        if isinstance(row, slice):
            return [self.texts[code] for code in self.codes[row].tolist()]
        return self.texts[int(self.codes[row])]

    @cached_property
    def values(self) -> Sequence[str]:
        """The texts other than `MISSING_TEXTS`."""
        if not any(marker in self.texts for marker in MISSING_TEXTS):
            return self.texts
        return [text for text in self.texts if text not in MISSING_TEXTS]

    def replace_texts(self, texts: Sequence[str]) -> Column:
        """Return the column with `texts[code]` as the text of each code. Equal texts merge."""
        if texts == self.texts:
            return self
        merged = Column.from_cells(self.name, texts)
        codes = remap_codes(self.codes, merged.codes)
        return replace(self, texts=merged.texts, codes=codes, numbers=None)

    def normalize_texts(self, texts: Sequence[str]) -> Column:
        """Apply `replace_texts`, and retain the previous cells in `original`."""
        column = self.replace_texts(texts)
        if column is self or self.raw_cells is not None:
            return column
        return replace(column, raw_cells=self)

    def rename(self, name: str) -> Column:
        """Return the column under `name`, and retain the previous name in `original`."""
        if name == self.name:
            return self
        return replace(self, name=name, raw_name=self.raw_name or self.name)

    @property
    def original(self) -> Column:
        """The header and the cells as they were read."""
        cells = self if self.raw_cells is None else self.raw_cells
        return Column(self.raw_name or self.name, cells.texts, cells.codes, dtype=self.dtype)

    def select_rows(self, rows: IndexArray | BoolArray | slice) -> Column:
        selected = Column.from_codes(self.name, self.texts, self.codes[rows])
        raw_cells = None if self.raw_cells is None else self.raw_cells.select_rows(rows)
        return replace(selected, dtype=self.dtype, raw_name=self.raw_name, raw_cells=raw_cells)

    def find_rows(self, predicate: Callable[[str], object]) -> BoolArray:
        """Return the mask of the rows whose text satisfies `predicate`."""
        is_match = np.fromiter(map(predicate, self.texts), np.bool_, len(self.texts))
        if not is_match.any():
            return np.zeros(len(self), np.bool_)
        return remap_codes(self.codes, is_match.view(np.uint8)).astype(np.bool_)

    def find_missing_rows(self) -> BoolArray:
        if self.values is self.texts:
            return np.zeros(len(self), np.bool_)
        return self.find_rows(MISSING_TEXTS.__contains__)

    def find_first_row(self, text: str) -> int:
        return int(np.argmax(self.codes == self.texts.index(text)))

    def count_texts(self) -> list[int]:
        """Return the number of cells that hold each of `texts`."""
        counts: list[int] = np.bincount(self.codes, minlength=len(self.texts)).tolist()
        return counts


@dataclass(frozen=True)
class CsvFormat:
    """The properties of a CSV file that an appended row must match."""

    encoding: str
    delimiter: str
    quote: str
    cell_indices: tuple[int, ...]
    """The index of each table column among the cells of a record."""
    last_line_number: int
    """The first line of the last row, or of the header if there is no row. A footer may follow."""


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    source: str
    """The name of the table in messages."""
    _: KW_ONLY
    line_numbers: CodeArray | None = None
    """The line of each row in its file."""
    input_paths: tuple[Path, ...] = ()
    has_header: bool = True
    declared: Mapping[str, Attribute] = field(default_factory=dict)
    """The attributes that the file itself declares."""
    target_name: str | None = None
    """The column that the file itself declares as the target."""
    metadata_names: tuple[str, ...] = ()
    """The columns that the file itself declares not to be attributes."""
    missing_markers: tuple[str, ...] = ()
    """The texts that were replaced by blanks, because they denote missing values."""
    csv_format: CsvFormat | None = None

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def select_columns(self, names: Iterable[str]) -> Table:
        columns = {column.name: column for column in self.columns}
        return replace(self, columns=tuple(columns[name] for name in names))

    def iter_rows(self) -> Iterator[list[str]]:
        for start in range(0, len(self), _BATCH_SIZE):
            cells = (column[start : start + _BATCH_SIZE] for column in self.columns)
            yield from map(list, zip(*cells, strict=True))

    def select_rows(self, rows: IndexArray | BoolArray | slice) -> Table:
        return replace(
            self,
            columns=tuple(column.select_rows(rows) for column in self.columns),
            line_numbers=None if self.line_numbers is None else self.line_numbers[rows],
        )

    def describe_row(self, row: int) -> str:
        """Return `line 4`, or `row 3` if the table has no line numbers."""
        return f"row {row + 1}" if self.line_numbers is None else f"line {self.line_numbers[row]}"

    def describe_location(self, column: Column, text: str) -> str:
        """Return the source and first row of `text` in `column`, as a message prefix."""
        return f"{self.source}, {self.describe_row(column.find_first_row(text))}"

"""The reader of in-memory tables: pandas and polars frames, dicts, lists and arrays."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import compress, islice
from numbers import Real
from typing import Any

import numpy as np
lazy import polars as pl

from satvs import limits
from satvs.bitset import find_distinct_keys
from satvs.deadline import check_deadline
from satvs.errors import InputError
from satvs.messages import Option, format_count
from satvs.model.dataset import get_code_dtype
from satvs.tables.cell_text import clean_text, format_numbers, format_value
from satvs.tables.layout.header_detection import LAYOUT_SAMPLE_ROWS, ColumnHints, is_header
from satvs.tables.layout.row_filter import clean_column, generate_names, validate_names
from satvs.tables.readers.fork_safety import check_polars_usable
from satvs.tables.table import Column, ColumnDtype, Table, remap_codes

_SOURCE = "the table"
_MIDNIGHT_SUFFIX = re.compile(r"(?<=^\d{4}-\d\d-\d\d) 00:00:00(\.0+)?$")
_SCALAR_TYPES = (str, bytes, int, float, np.generic)
_DTYPES_BY_NUMPY_KIND: dict[str, ColumnDtype] = {
    "i": "number",
    "u": "number",
    "f": "number",
    "b": "boolean",
    "M": "date",
}
_NESTED_TYPES = (list, tuple, set, dict, np.ndarray)


def build_table(columns: Iterable[Column], source: str) -> Table:
    """Clean the names and texts of `columns`, and validate their names and lengths."""
    cleaned = [clean_column(column).rename(clean_text(column.name)) for column in columns]
    validate_names([column.name for column in cleaned], source)
    for column in cleaned:
        if len(column) != len(cleaned[0]):
            raise InputError(
                f"{source}: {column.name!r} has {format_count(len(column), 'value')}, "
                f"where {cleaned[0].name!r} has {len(cleaned[0]):,}"
            )
    return Table(tuple(cleaned), source)


def read_object(data: Any, has_header: bool | None, hints: ColumnHints) -> Table:
    """Convert `data` to a table. `has_header` applies to unnamed rows, and None infers it."""
    if _is_instance_of(data, "polars", "LazyFrame"):
        check_polars_usable(_SOURCE)
        data = data.collect()
    if _is_instance_of(data, "pandas", "Series"):
        data = data.to_dict()
    if isinstance(data, Mapping) and all(_is_scalar(value) for value in data.values()):
        data = [data]
    if _is_instance_of(data, "polars", "DataFrame"):
        columns: Iterable[Column] = map(convert_polars_series, data)
    elif _is_instance_of(data, "pandas", "DataFrame") or isinstance(data, Mapping):
        columns = (convert_values(format_value(name), values) for name, values in data.items())
    elif _is_scalar(data):
        raise InputError(
            f"a table must be a file path, a frame, a list of dicts or an array, got {data!r}"
        )
    else:
        rows = data if isinstance(data, np.ndarray) else list(data)
        if isinstance(rows, np.ndarray) and rows.dtype.names:
            columns = (convert_values(name, rows[name]) for name in rows.dtype.names)
        elif not len(rows) or not isinstance(rows[0], Mapping):
            return _read_rows(rows, has_header, hints)
        else:
            columns = convert_dict_rows(rows, _SOURCE)
    if has_header is False:
        raise InputError(t"{Option('header', False)} does not apply: these columns have names")
    return build_table(columns, _SOURCE)


def _is_instance_of(data: object, module_name: str, class_name: str) -> bool:
    """Test `isinstance` without importing a library that the caller has not imported."""
    module = sys.modules.get(module_name)
    return module is not None and isinstance(data, getattr(module, class_name))


def _is_scalar(value: object) -> bool:
    return isinstance(value, _SCALAR_TYPES) or not isinstance(value, Iterable)


def convert_values(name: str, values: Any) -> Column:
    """Convert a pandas series, an array or an iterable of scalars to a text column."""
    check_deadline()
    if _is_scalar(values):
        raise InputError(f"{_SOURCE}: {name!r} is a scalar, where other columns are lists")
    if _is_instance_of(values, "polars", "Series"):
        return convert_polars_series(values.alias(name))
    if _is_instance_of(values, "numpy.ma", "MaskedArray"):
        return _convert_objects(name, [None if cell is np.ma.masked else cell for cell in values])
    if _is_instance_of(values, "pandas", "Series") and values.dtype != object:
        codes, distinct_values = values.array.factorize(use_na_sentinel=False)
    elif isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype != object:
        first_rows, codes = find_distinct_keys(values)
        distinct_values = values[first_rows]
    else:
        return _convert_objects(name, list(values))
    codes = codes.astype(get_code_dtype(len(distinct_values)))
    dtype = _DTYPES_BY_NUMPY_KIND.get(values.dtype.kind)
    if dtype == "number" and isinstance(values.dtype, np.dtype):
        numbers = np.asarray(distinct_values)
        return Column(name, format_numbers(numbers), codes, dtype=dtype, numbers=numbers)
    if values.dtype.kind == "f":
        # Iterating a pandas array would widen a nullable float32.
        distinct_values = distinct_values.to_numpy()
    # Distinct values may share a text, as None and the empty string do.
    dictionary = Column.from_cells(name, list(map(format_value, distinct_values)))
    dtype = "category" if values.dtype.name == "category" else dtype
    return Column(name, dictionary.texts, remap_codes(codes, dictionary.codes), dtype=dtype)


def _convert_objects(name: str, cells: list[Any]) -> Column:
    """Convert Python objects to a column, whose dtype is that of all its non-missing cells."""
    if set(map(type, cells)) <= {str}:
        return Column.from_cells(name, cells)
    # Each cell is formatted before deduplication, since 1, 1.0 and True are equal dict keys.
    texts = list(map(format_value, cells))
    dtypes = set(map(_get_dtype, set(map(type, compress(cells, texts)))))
    dtype = "nested" if "nested" in dtypes else dtypes.pop() if len(dtypes) == 1 else None
    return replace(Column.from_cells(name, texts), dtype=dtype)


def _get_dtype(cell_type: type) -> ColumnDtype | None:
    if issubclass(cell_type, bool | np.bool_):
        return "boolean"
    if issubclass(cell_type, date | np.datetime64):
        return "date"
    if issubclass(cell_type, Real | Decimal) and not issubclass(cell_type, np.timedelta64):
        return "number"
    return "nested" if issubclass(cell_type, _NESTED_TYPES) else None


def convert_dict_rows(rows: Any, source: str) -> list[Column]:
    """Convert mappings to columns. An absent key is a missing value.

    The last key of the longest row becomes the last column, which is the default target.
    """
    for row_number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise InputError(
                f"{source}: row {row_number} must be a mapping, got {type(row).__name__}"
            )
    longest_keys = list(max(rows, key=len, default={}))
    extra_keys = dict.fromkeys(key for row in rows for key in row)
    for key in longest_keys:
        del extra_keys[key]
    keys = [*longest_keys[:-1], *extra_keys, *longest_keys[-1:]]
    limits.COLUMNS.check(len(keys), source)
    return [convert_values(format_value(key), [row.get(key) for row in rows]) for key in keys]


def _read_rows(rows: Any, has_header: bool | None, hints: ColumnHints) -> Table:
    """Convert a list of sequences or a two-dimensional array to a table."""
    if not len(rows):
        names = [*(a.name for a in hints.attributes), *(hints.names or ["label"])]
        return build_table((Column.from_cells(name, []) for name in dict.fromkeys(names)), _SOURCE)
    if getattr(rows, "ndim", 2) != 2 or _is_scalar(rows[0]):
        raise InputError("a table must have two dimensions: give a list of rows")
    width = len(rows[0])
    if not isinstance(rows, np.ndarray):
        for row_number, row in enumerate(rows, 1):
            if _is_scalar(row) or isinstance(row, Mapping | set) or len(row) != width:
                raise InputError(f"{_SOURCE}: row {row_number} must be a list of {width} values")
    if has_header is None and width and all(isinstance(cell, str) for cell in rows[0]):
        first_row, *later_rows = (
            [clean_text(format_value(cell)) for cell in row] for row in rows[:LAYOUT_SAMPLE_ROWS]
        )
        has_header = is_header(first_row, later_rows, hints, f"{_SOURCE}, row 1")
    names = list(map(format_value, rows[0])) if has_header else generate_names(width, hints)
    body = rows[1:] if has_header else rows
    transposed = body.T if isinstance(body, np.ndarray) else list(zip(*body, strict=True))
    columns = map(convert_values, names, transposed if len(body) else [()] * width, strict=True)
    return replace(build_table(columns, _SOURCE), has_header=bool(has_header))


def convert_categorical_series(series: pl.Series) -> Column:
    """Convert a polars `series` that has its own `Categories`, not the shared global ones."""
    if series.has_nulls():
        series = series.fill_null("")
    codes = series.cat.physical().to_numpy()
    code_count = int(codes.max()) + 1 if len(codes) else 0
    texts = list(islice(series.dtype.categories, code_count))  # type: ignore[attr-defined]
    return Column.from_codes(series.name, texts, codes.astype(get_code_dtype(code_count)))


def convert_polars_series(series: pl.Series) -> Column:
    check_deadline()
    check_polars_usable(_SOURCE)
    dtype = series.dtype
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        return convert_values(series.name, series.to_list())
    categorical = series.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))
    column = convert_categorical_series(categorical)
    if dtype.is_float():
        texts = ["" if text == "NaN" else text.removesuffix(".0") for text in column.texts]
        column = column.replace_texts(texts)
    if dtype.is_numeric():
        return replace(column, dtype="number")
    if dtype in (pl.Date, pl.Datetime):
        return replace(strip_midnight(column), dtype="date")
    if dtype in (pl.Categorical, pl.Enum):
        return replace(column, dtype="category")
    return replace(column, dtype="boolean") if dtype == pl.Boolean else column


def strip_midnight(column: Column) -> Column:
    """Shorten each timestamp at 00:00:00 to its date."""
    return column.replace_texts([_MIDNIGHT_SUFFIX.sub("", text) for text in column.texts])

"""The reader of Parquet files."""

import io
import json
from dataclasses import replace
from itertools import batched
from typing import BinaryIO

import polars as pl

from satvs import limits
from satvs.errors import InputError
from satvs.tables.cell_text import clean_text
from satvs.tables.readers.frames import build_table, convert_polars_series
from satvs.tables.table import Table


def read_parquet(stream: BinaryIO, source: str) -> Table:
    try:
        content = stream.read()
        scan = pl.scan_parquet(content)
        index_names, category_names = _read_pandas_metadata(content)
        column_count = len(scan.collect_schema())
        limits.COLUMNS.check(column_count, source)
        limits.PARQUET_CELLS.check(scan.select(pl.len()).collect().item() * column_count, source)
        # A string column takes 16 times the memory of its codes, hence the batches.
        frames = (
            scan.select(pl.nth(indices)).collect()
            for indices in batched(range(column_count), 4 + column_count // 10, strict=False)
        )
        columns = [convert_polars_series(series) for frame in frames for series in frame]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{source} is a corrupt Parquet file: {error}") from None
    columns = [replace(c, dtype="category") if c.name in category_names else c for c in columns]
    # pandas stores its index as the last columns, one of which would become the default target.
    unnamed_index = [replace(c, name="") for c in columns if c.name == "__index_level_0__"]
    columns = [c for c in columns if not c.name.startswith("__index_level_")]
    named_index = [c for c in columns if c.name in index_names]
    data_columns = [c for c in columns if c.name not in index_names]
    table = build_table(unnamed_index + named_index + data_columns, source)
    return replace(table, metadata_names=tuple(clean_text(c.name) for c in named_index))


def _read_pandas_metadata(content: bytes) -> tuple[list[object], list[object]]:
    """Return the names of the index columns and of the categorical columns that pandas wrote."""
    try:
        metadata = json.loads(pl.read_parquet_metadata(io.BytesIO(content))["pandas"])
        categories = [c["name"] for c in metadata["columns"] if c["pandas_type"] == "categorical"]
        return list(metadata["index_columns"]), categories
    except KeyError, TypeError, ValueError:
        return [], []

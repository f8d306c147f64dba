"""Reading of a table in which one column holds the weight of each row."""

import numpy as np

from satvs.bitset import FloatArray
from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.dataset import Dataset
from satvs.tables.column_roles import get_option_columns, resolve_option_columns
from satvs.tables.loading import load_table
from satvs.tables.number_parsing import detect_decimal_marks, normalize_numbers
from satvs.tables.options import ReadOptions, TableSource


def read_weighted_dataset(
    data: TableSource, options: ReadOptions, weight: str
) -> tuple[Dataset, FloatArray]:
    """Return the dataset without the column `weight`, and that column's number for each row."""
    dataset, table, _ = load_table(data, options, weight)
    names = resolve_option_columns(table, get_option_columns({"weight": weight}))["weight"]
    (column,) = table.select_columns(names).columns
    literals = normalize_numbers(table, column, detect_decimal_marks(table))
    rows = dataset.row_numbers - 1
    weights = np.array([float(literal or "nan") for literal in literals])[column.codes[rows]]
    if len(invalid_rows := rows[~(np.isfinite(weights) & (weights >= 0))]):
        row = int(invalid_rows[0])
        raise InputError(
            t"{table.source}, {table.describe_row(row)}: {Option('weight', weight)} must be a "
            t"finite number >= 0, got {column[row]!r}"
        )
    return dataset, weights

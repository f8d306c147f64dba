"""The options `order` and `after`, which select the rows that `trace` and `check` replay."""

import re
from collections.abc import Iterable
from numbers import Integral

import numpy as np

from satvs.errors import InputError
from satvs.messages import Option
from satvs.model.dataset import Dataset
from satvs.model.problem import validate_count

type RowOrder = str | Iterable[int] | None
"""`"reverse"`, or row numbers, as integers or as text such as `"4,2,3"`."""

_ROW_LIST_REGEX = re.compile(r"[\s,]*+(?:[0-9]{1,18}(?:[\s,]++|$))++")


def reorder_rows(dataset: Dataset, order: RowOrder) -> Dataset:
    """Return `dataset` with the rows of `order` first, followed by the others in table order."""
    if order is None:
        return dataset
    if isinstance(order, str) and order == "reverse":
        return dataset.select_rows(slice(None, None, -1))
    row_indices = _get_row_indices(dataset)
    listed_indices: dict[int, None] = {}
    for row_number in _parse_row_numbers(order):
        row_index = _find_row_index(row_indices, row_number, "order")
        if row_index in listed_indices:
            raise InputError(t"{Option('order')} lists row {row_number} twice")
        listed_indices[row_index] = None
    return dataset.select_rows(np.array([*listed_indices | dict.fromkeys(row_indices.values())]))


def select_rows_until(dataset: Dataset, after: int | None) -> Dataset:
    """Return the rows of `dataset` up to the one numbered `after`: none for 0, all for None."""
    if after is None:
        return dataset
    row_number = validate_count("after", after)
    row_count = row_number and _find_row_index(_get_row_indices(dataset), row_number, "after") + 1
    return dataset.select_rows(slice(row_count))


def _parse_row_numbers(order: object) -> list[int]:
    if isinstance(order, str) and _ROW_LIST_REGEX.fullmatch(order):
        return list(map(int, order.replace(",", " ").split()))
    items = list(order) if isinstance(order, Iterable) else []
    if not items or not all(isinstance(item, Integral) for item in items):
        raise InputError(
            t"{Option('order')} must be reverse, or row numbers such as 4,2,3, got {order!r}"
        )
    return list(map(int, items))


def _get_row_indices(dataset: Dataset) -> dict[int, int]:
    return {number: index for index, number in enumerate(dataset.row_numbers.tolist())}


def _find_row_index(row_indices: dict[int, int], row_number: int, option: str) -> int:
    if row_number not in row_indices:
        raise InputError(
            t"{Option(option)}: there is no row {row_number} among the "
            t"{len(row_indices):,} examples"
        )
    return row_indices[row_number]

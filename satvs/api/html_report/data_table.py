"""The report's data table: truncated to fit a page, with the diagnosed rows marked."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from satvs.diagnosis.result import Diagnosis
from satvs.formulas.notation.logic import format_value_code
from satvs.messages import format_count
from satvs.model.dataset import Dataset
from satvs.render.labels import escape_line

# A wide table is split into stacked panels of columns, so that it fits a printed page.
_PANEL_CHARACTERS = 84
_MAX_PANELS = 6
_MAX_CELL_LENGTH = 60
_MAX_LEADING_ROWS, _MIN_LEADING_ROWS, _ROWS_PER_LABEL = 220, 20, 8
_MAX_MARKED_ROWS = 300
_MAX_MARKED_REPAIR_SIZE = 30


class Row(NamedTuple):
    number: int
    name: str
    label: str
    is_positive: bool
    marks: list[str]
    cells: list[str]
    follows_gap: bool


@dataclass(frozen=True)
class DataTable:
    attribute_names: list[str]
    rows: list[Row]
    panels: list[slice]
    truncation: str
    """Describes the rows and columns that are shown. Empty if the table is complete."""


def build_data_table(
    dataset: Dataset, diagnosis: Diagnosis | None, max_items: int | None
) -> DataTable:
    """Select the rows and columns to show, marking up to `max_items` conflicts and repairs."""
    marks = {} if diagnosis is None else _collect_marks(diagnosis, max_items)
    marked_rows = list(islice(marks, _MAX_MARKED_ROWS))
    row_indices = _select_rows(dataset, marked_rows, _MAX_LEADING_ROWS)
    panels = list(islice(_iter_panels(dataset, row_indices), _MAX_PANELS)) or [slice(0, 0)]
    if len(dataset) * len(panels) > _MAX_LEADING_ROWS:
        row_indices = _select_rows(dataset, marked_rows, _MIN_LEADING_ROWS)
    attributes = dataset.schema.attributes[: panels[-1].stop]
    rows = [
        Row(
            number := int(dataset.row_numbers[row]),
            _format_row_name(dataset, number),
            _truncate_cell(dataset.classes[int(dataset.class_codes[row])]),
            bool(dataset.labels[row]),
            marks.get(row, []),
            [
                _truncate_cell(format_value_code(attribute, value_code))
                for attribute, value_code in zip(
                    attributes, dataset.get_instance(row), strict=False
                )
            ],
            follows_gap=row > previous + 1,
        )
        for previous, row in zip([-1, *row_indices], row_indices, strict=False)
    ]
    truncation = []
    if len(row_indices) < len(dataset):
        marked_text = (
            "every marked one"
            if len(marked_rows) == len(marks)
            else f"{len(marked_rows)} marked ones"
        )
        suffix = f", with {marked_text}" if marks else ""
        truncation.append(f"{len(row_indices):,} of {format_count(len(dataset), 'row')}{suffix}")
    if len(attributes) < len(dataset.schema):
        truncation.append(f"the first {len(attributes)} of {len(dataset.schema):,} attributes")
    return DataTable(
        [_truncate_cell(a.name) for a in attributes], rows, panels, "; ".join(truncation)
    )


def _collect_marks(diagnosis: Diagnosis, max_items: int | None) -> dict[int, list[str]]:
    """Map the index of each row that `diagnosis` names to its marks, in order of priority."""
    repair_rows = [row for repair in diagnosis.repairs[:max_items] for row in repair]
    # If the language is too weak, a repair consists of correctly labelled rows.
    if diagnosis.cause == "language" or diagnosis.fewest_errors > _MAX_MARKED_REPAIR_SIZE:
        repair_rows = []
    marks: dict[int, list[str]] = {}
    for mark, row_numbers in {
        "conflict": [row for conflict in diagnosis.conflicts[:max_items] for row in conflict],
        "suspect": diagnosis.suspects,
        "contradiction": [row for group in diagnosis.contradictions for row in group],
        "repair": repair_rows,
    }.items():
        for row in diagnosis.find_row_indices(list(dict.fromkeys(row_numbers))):
            marks.setdefault(row, []).append(mark)
    return marks


def _select_rows(dataset: Dataset, marked_rows: list[int], leading_count: int) -> list[int]:
    """Return the first `leading_count` rows, the first rows of each label, and `marked_rows`."""
    rows = {*range(min(leading_count, len(dataset))), *marked_rows}
    for label in (True, False):
        rows.update(np.flatnonzero(dataset.labels == label)[:_ROWS_PER_LABEL].tolist())
    return sorted(rows)


def _iter_panels(dataset: Dataset, rows: list[int]) -> Iterator[slice]:
    """Yield the ranges of attributes whose cells in `rows` fit `_PANEL_CHARACTERS`."""
    start, panel_width = 0, 0
    for index, attribute in enumerate(dataset.schema):
        cells = (
            format_value_code(attribute, value_code)
            for value_code in set(dataset.codes[rows, index].tolist())
        )
        # A heading can break after a hyphen, an underscore or a space.
        words = attribute.name.replace("-", "- ").replace("_", "_ ").split()
        width = 2 + max((len(_truncate_cell(text)) for text in (*words, *cells)), default=0)
        if panel_width and panel_width + width > _PANEL_CHARACTERS:
            yield slice(start, index)
            start, panel_width = index, 0
        panel_width += width
    if panel_width:
        yield slice(start, len(dataset.schema))


def _format_row_name(dataset: Dataset, number: int) -> str:
    name = "" if dataset.row_names is None else dataset.row_names[number - 1]
    return "" if name == str(number) else _truncate_cell(name)


def _truncate_cell(text: str) -> str:
    text = escape_line(text)
    return text if len(text) <= _MAX_CELL_LENGTH else text[: _MAX_CELL_LENGTH - 1] + "…"

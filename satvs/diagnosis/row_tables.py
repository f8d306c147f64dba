"""Rows of a dataset as document tables that fit a terminal."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from satvs.diagnosis.explanation import find_row_indices, format_row_numbers
from satvs.diagnosis.ranking import RankedRow
from satvs.formulas.notation.logic import format_value_code
from satvs.messages import format_count
from satvs.model.dataset import Dataset
from satvs.model.term import iter_conditions
from satvs.render.document import BlankLine, Block, Formula, Paragraph, Table, Text
from satvs.render.writers.text import measure_width

_MAX_TABLE_WIDTH = 100
_MAX_DUPLICATES = 10

type TextColumn = list[str]
"""A header followed by one cell per row."""


def iter_ranking_blocks(dataset: Dataset, ranked_rows: Sequence[RankedRow]) -> Iterator[Block]:
    """Yield a table of `ranked_rows` with the columns that their rules test, then those rules."""
    rows = find_row_indices(dataset, [entry.row for entry in ranked_rows])
    rule_numbers: dict[tuple[str, str], int] = {}
    rule_column, attribute_indices = ["rule"], []
    rule_rows: list[list[Text]] = []
    for entry in ranked_rows:
        if entry.rule is None:
            rule_column.append("")
            continue
        key = entry.rule.logic, entry.proposed_label
        if key not in rule_numbers:
            rule_numbers[key] = len(rule_numbers) + 1
            support = f"{entry.correct:,} of {entry.covers:,} such rows are {entry.proposed_label}"
            rule_rows.append([f"[{len(rule_numbers)}]", (Formula(entry.rule.logic), ": ", support)])
            [term] = entry.rule.terms
            attribute_indices += [index for index, _ in iter_conditions(dataset.schema, term)]
        rule_column.append(f"[{rule_numbers[key]}]")
    added_columns = [
        ["proposed", *(entry.proposed_label for entry in ranked_rows)],
        ["score", *(f"{entry.score:.2f}" for entry in ranked_rows)],
        *([rule_column] if rule_rows else []),
    ]
    attribute_indices = list(dict.fromkeys(attribute_indices or range(len(dataset.schema))))
    table, _ = _tabulate_rows(dataset, rows, attribute_indices, added_columns)
    yield table
    if rule_rows:
        yield from (BlankLine(), Table(rule_rows))


def iter_row_blocks(dataset: Dataset, row_numbers: Sequence[int], max_rows: int) -> Iterator[Block]:
    """Yield a table of the first `max_rows` rows, what it omits, and the rows' duplicates."""
    rows = find_row_indices(dataset, row_numbers[:max_rows])
    is_constant = (dataset.codes[rows] == dataset.codes[rows[0]]).all(axis=0)
    attribute_indices = np.argsort(is_constant, kind="stable").tolist()
    table, attribute_count = _tabulate_rows(dataset.unbinned, rows, attribute_indices)
    yield table

    omitted_counts = {
        "row": len(row_numbers) - len(rows),
        "attribute": len(dataset.schema) - attribute_count,
    }
    if omitted := [format_count(count, noun) for noun, count in omitted_counts.items() if count]:
        yield Paragraph(f"… not shown: {' and '.join(omitted)}")
    listed_numbers = set(row_numbers)
    for row in rows:
        duplicates = [n for n in _find_duplicate_numbers(dataset, row) if n not in listed_numbers]
        if duplicates:
            copies = format_row_numbers(duplicates, _MAX_DUPLICATES)
            yield Paragraph(f"row {dataset.row_numbers[row]} is repeated in {copies}")


def get_label(dataset: Dataset, row: int) -> str:
    return dataset.classes[int(dataset.class_codes[row])]


def _tabulate_rows(
    dataset: Dataset,
    rows: list[int],
    attribute_indices: Iterable[int],
    added_columns: Sequence[TextColumn] = (),
) -> tuple[Table, int]:
    """Return a table of `rows` with the leading `attribute_indices` that fit, and their number."""
    name_column = ["", *map(dataset.describe_row, rows)]
    last_columns = [[dataset.target, *(get_label(dataset, row) for row in rows)], *added_columns]
    available_width = _MAX_TABLE_WIDTH - sum(map(_measure_column, [name_column, *last_columns]))
    columns = {}
    for attribute_index in attribute_indices:
        attribute = dataset.schema[attribute_index]
        value_codes = dataset.codes[rows, attribute_index].tolist()
        column = [attribute.name, *(format_value_code(attribute, code) for code in value_codes)]
        available_width -= _measure_column(column)
        if available_width < 0:
            break
        columns[attribute_index] = column
    attribute_columns = (columns[attribute_index] for attribute_index in sorted(columns))
    header, *body = zip(name_column, *attribute_columns, *last_columns, strict=True)
    return Table(body, header), len(columns)


def _measure_column(column: Sequence[str]) -> int:
    """Return the width of `column` in terminal cells, including the two that separate it."""
    return 2 + max(map(measure_width, column))


def _find_duplicate_numbers(dataset: Dataset, row: int) -> list[int]:
    """Return the numbers of the rows with the attribute values and the label of `row`."""
    matches = np.flatnonzero(dataset.labels == dataset.labels[row])
    for column in dataset.codes.T:
        matches = matches[column[matches] == column[row]]
    row_numbers: list[int] = dataset.row_numbers[matches].tolist()
    return row_numbers

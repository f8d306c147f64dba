"""The predictions for a table of new rows, and their conversion to JSON, CSV and frames."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, overload

import numpy as np
lazy import pandas
lazy import polars

from satvs.bitset import IndexArray
from satvs.files import PathLike, open_atomic
from satvs.formulas.hypothesis import Hypothesis
from satvs.messages import format_count, format_list, log_warning
from satvs.model.boolean_words import FALSE_WORDS, TRUE_WORDS
from satvs.model.problem import validate_count
from satvs.render.document import Document, Omitted, Paragraph, Table, Text
from satvs.render.notebook import NotebookMixin
from satvs.tables.cell_text import unescape_formula
from satvs.tables.csv_writer import iter_table_chunks
from satvs.tables.name_matching import rename_added_columns
from satvs.tables.number_parsing import is_decimal_literal
from satvs.tables.options import TableSource
from satvs.tables.row_encoder import EncodedRows
from satvs.tables.table import Column
from satvs.tables.table import Table as TextTable

type AddedColumns = dict[str, list[str]]
"""For each column that prediction adds, the cell of each group of rows."""
type RuleSerializer = Callable[[Hypothesis], dict[str, str | None]]

_MAX_NOTEBOOK_ROWS = 20


class _Predictor(Protocol):
    @property
    def labels(self) -> tuple[str, ...]: ...
    @property
    def input_paths(self) -> tuple[Path, ...]: ...


class PredictionSequence[T](Sequence[T], NotebookMixin):
    """One prediction for each new row. The rows of a group share one object."""

    def __init__(
        self,
        predictor: _Predictor,
        source: TableSource,
        rows: EncodedRows,
        group_predictions: list[T],
        group_indices: IndexArray,
    ) -> None:
        self._predictor = predictor
        self._source = source
        self._rows = rows
        self._group_predictions = group_predictions
        self._group_indices: list[int] = group_indices.tolist()

    def __len__(self) -> int:
        return len(self._group_indices)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return [self._group_predictions[group] for group in self._group_indices[index]]
        return self._group_predictions[self._group_indices[index]]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(rows={len(self)}, errors={self.errors})"

    @cached_property
    def wrong_rows(self) -> list[int] | None:
        """The numbers of the misclassified rows; None if the table has no labels."""
        if self._labels is None:
            return None

        @cache
        def is_error(group: int, label: str | None) -> bool:
            prediction = self._group_predictions[group]
            return label is not None and self._is_misclassified(prediction, label)

        flags = map(is_error, self._group_indices, self._labels, strict=True)
        return [row_number for row_number, flag in enumerate(flags, 1) if flag]

    @property
    def errors(self) -> int | None:
        return None if self.wrong_rows is None else len(self.wrong_rows)

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        """Return the JSON object of the first `limit` rows, and the errors of all rows."""
        names, serialize_rule = self._table.names, cache(Hypothesis.to_json)

        @cache
        def serialize_group(group: int) -> dict[str, Any]:
            return self._serialize_prediction(self._group_predictions[group], serialize_rule)

        groups = self._group_indices[: validate_count("limit", limit or 0) or None]
        rows = zip(groups, self._table.iter_rows(), strict=False)
        return {
            "rows": [
                serialize_group(group) | {"row": dict(zip(names, cells, strict=True))}
                for group, cells in rows
            ],
            "errors": self.errors,
            "wrong_rows": self.wrong_rows,
            "truncated": len(groups) < len(self),
        }

    def to_table(self, *, explain: bool = False) -> tuple[list[str], Iterator[list[str]]]:
        """Return the header and the rows as they were read, with the prediction columns added.

        `explain` gives the form for display: with more columns, and with whitespace collapsed.
        """
        table = self._build_table(explain)
        return table.names, table.iter_rows()

    def iter_csv_chunks(self) -> Iterator[str]:
        """Yield `to_table()` as CSV, in chunks of complete lines."""
        return iter_table_chunks(self._build_table(explain=False))

    def to_csv(self, path: PathLike) -> None:
        """Write `to_table()` to `path`, which must not be one of the input files."""
        with open_atomic(path, [*self._predictor.input_paths, *self._rows.input_paths]) as stream:
            stream.writelines(self.iter_csv_chunks())

    def to_pandas(self) -> pandas.DataFrame:
        """Return `to_table()` as a frame. A pandas input keeps its dtypes and its index."""
        frame = self._source
        if not isinstance(frame, pandas.DataFrame):
            frame = pandas.DataFrame(self._collect_cells(), dtype="str")
        return frame.assign(**self._expand_columns(list(map(str, frame.columns))))

    def to_polars(self) -> polars.DataFrame:
        """Return `to_table()` as a frame. A polars input keeps its dtypes."""
        frame = self._source
        if not isinstance(frame, polars.DataFrame):
            cells = self._collect_cells()
            frame = polars.DataFrame(cells, dict.fromkeys(cells, polars.String))
        columns = self._expand_columns(frame.columns)
        return frame.hstack([polars.Series(*item, polars.String) for item in columns.items()])

    def to_document(self, max_rows: int | None = _MAX_NOTEBOOK_ROWS) -> Document:
        """Tabulate the first `max_rows` rows (None for all), and summarise all rows."""
        header, rows = self.to_table(explain=True)
        numbered_rows: Iterator[list[Text | int]] = (
            [number, *row] for number, row in enumerate(islice(rows, max_rows), 1)
        )
        return Document(
            [
                Table(numbered_rows, ["row", *header]),
                Omitted(len(self) - max_rows if max_rows else 0),
                *self.build_summary().blocks,
            ]
        )

    def build_summary(self) -> Document:
        """Return the part of `to_document` that follows the rows."""
        return Document([Paragraph(self.format_counts())])

    def format_counts(self) -> str:
        """Return one line with the row count of each outcome, and the misclassified rows."""
        outcomes = ", ".join(f"{n:,} {name}" for name, n in self._count_outcomes().items() if n)
        text = format_count(len(self), "row") + (f": {outcomes}" if outcomes else "")
        if row_numbers := self.wrong_rows:
            rows = f"{'rows' if len(row_numbers) > 1 else 'row'} {format_list(row_numbers)}"
            return f"{text}; {format_count(len(row_numbers), 'error')} ({rows})"
        return text if row_numbers is None else f"{text}; no errors"

    @abstractmethod
    def _count_outcomes(self) -> dict[str, int]: ...

    @abstractmethod
    def _is_misclassified(self, prediction: T, label: str) -> bool: ...

    @abstractmethod
    def _serialize_prediction(
        self, prediction: T, serialize_rule: RuleSerializer
    ) -> dict[str, Any]: ...

    @abstractmethod
    def _format_columns(self, explain: bool) -> AddedColumns: ...

    @cached_property
    def _table(self) -> TextTable:
        """The rows before any cleaning, except that no formula has its apostrophe."""
        columns = (_unescape_column(column.original) for column in self._rows.table.columns)
        return replace(self._rows.table, columns=tuple(columns))

    @cached_property
    def _labels(self) -> list[str | None] | None:
        """Each row's label, spelled as in training; None if the table has no labels."""
        if self._rows.labels is None:
            return None
        labels = _resolve_labels(self._rows.labels, self._predictor.labels)
        return list(map(labels.get, self._rows.labels))

    def _build_table(self, explain: bool) -> TextTable:
        table = self._rows.table if explain else self._table
        added_cells = rename_added_columns(self._format_columns(explain), table.names)
        groups = np.array(self._group_indices, np.intp)
        columns = (Column.from_cells(*item).select_rows(groups) for item in added_cells.items())
        return replace(table, columns=(*table.columns, *columns))

    def _collect_cells(self) -> dict[str, list[str | None]]:
        columns = self._table.columns
        return {column.name: [text or None for text in column[:]] for column in columns}

    def _expand_columns(self, used_names: Sequence[str]) -> dict[str, list[str]]:
        """Return the added columns with one cell for each row."""
        columns = rename_added_columns(self._format_columns(explain=False), used_names)
        return {name: [cells[g] for g in self._group_indices] for name, cells in columns.items()}


def _unescape_column(column: Column) -> Column:
    if "'" in "".join(column.texts):
        column = column.replace_texts(list(map(unescape_formula, column.texts)))
    return replace(column, name=unescape_formula(column.name))


def _resolve_labels(texts: Sequence[str | None], labels: Sequence[str]) -> dict[str | None, str]:
    """Map each of `texts` to one of `labels`, ignoring case and number format.

    Of a true and a false word, each also stands for its synonyms, as it does in training.
    If `labels` are `X` and `not X`, any other text is the latter. Otherwise the others are logged.
    """
    negated_label = next((f"not {label}" for label in labels if f"not {label}" in labels), None)
    default_label = negated_label if len(labels) == 2 else None
    labels_by_key = {_get_label_key(label): label for label in labels}
    synonyms = {label: TRUE_WORDS for label in labels if label.casefold() in TRUE_WORDS}
    synonyms |= {label: FALSE_WORDS for label in labels if label.casefold() in FALSE_WORDS}
    if len(labels) == len(set(synonyms.values())) == 2:
        labels_by_key = {_get_label_key(w): label for label in labels for w in synonyms[label]}
    resolved: dict[str | None, str] = {
        text: text
        if text in labels
        else labels_by_key.get(_get_label_key(text), default_label or text)
        for text in dict.fromkeys(texts)
        if text is not None
    }
    if unknown_labels := [repr(label) for label in resolved.values() if label not in labels]:
        log_warning(
            f"the training labels {format_list(map(repr, labels))} do not include "
            f"{format_list(unknown_labels)}"
        )
    return resolved


def _get_label_key(text: str) -> str | Decimal:
    return Decimal(text) if is_decimal_literal(text) else text.casefold()

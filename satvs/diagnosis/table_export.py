"""The input table as CSV: with the label scores added, or cleaned of its suspects."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Literal

import numpy as np

from satvs.deadline import OutOfTime
from satvs.diagnosis.label_scores import LabelScores
from satvs.diagnosis.ranking import SCORE_DIGITS, LabelRanking
from satvs.files import PathLike, open_atomic
from satvs.messages import Option, log_warning
from satvs.model.dataset import CodeArray
from satvs.tables.csv_writer import iter_csv_chunks
from satvs.tables.loading import LoadedTable
from satvs.tables.name_matching import rename_added_columns
from satvs.tables.table import Column

type CleanMode = Literal["drop", "relabel"]


def write_table(
    path: PathLike, loaded: LoadedTable, ranking: LabelRanking, clean: CleanMode | None
) -> None:
    """Write the cells of `loaded.table` as they were read, including rows that have no score."""
    scores = ranking.scores
    if scores is None:
        raise OutOfTime(f"out of time before any row was scored; {path} was not written")
    dataset, table, roles = loaded
    columns = [column.original for column in table.columns]
    target_index = table.names.index(roles.target.name)
    table_rows = dataset.row_numbers - 1
    labels = _format_proposed_labels(columns[target_index], table_rows, dataset.class_codes, scores)
    is_retained = np.ones(len(table), np.bool_)
    if clean is None:
        added_cells = {
            "score": [f"{score:.{SCORE_DIGITS}f}" for score in scores.scores.tolist()],
            "suspect": np.where(scores.is_suspect, "true", "false").tolist(),
            "proposed_label": labels,
        }
        for name, cells in rename_added_columns(added_cells, table.names).items():
            columns.append(_set_cells(name, [""] * len(table), table_rows, cells))
    elif clean == "relabel":
        target, rows = columns[target_index], np.flatnonzero(scores.is_suspect)
        new_labels = [labels[row] for row in rows]
        columns[target_index] = _set_cells(target.name, target[:], table_rows[rows], new_labels)
    else:
        is_retained[table_rows[scores.is_suspect]] = False

    # A space-delimited file cannot represent an empty cell.
    delimiter = table.csv_format.delimiter.replace(" ", ",") if table.csv_format else ","
    output = replace(table, columns=tuple(columns))
    header = output.names if table.has_header or clean is None else None
    with open_atomic(path, dataset.input_paths) as stream:
        retained_rows = compress(output.iter_rows(), is_retained)
        stream.writelines(iter_csv_chunks(header, retained_rows, delimiter))
    if not ranking.has_final_scores:
        log_warning(
            t"{path} rests on preliminary scores, since time ran out; raise {Option('timeout')}"
        )


def _format_proposed_labels(
    target: Column, table_rows: CodeArray, class_codes: CodeArray, scores: LabelScores
) -> list[str]:
    """Return each row's own cell of `target`, or the most frequent spelling of its new class."""
    text_codes = target.codes[table_rows].astype(np.intp)
    is_changed = scores.proposed_codes != class_codes
    proposed_text_codes = text_codes.copy()
    for class_code in np.unique(scores.proposed_codes[is_changed]).tolist():
        spelling_counts = np.bincount(text_codes[class_codes == class_code])
        proposed_text_codes[is_changed & (scores.proposed_codes == class_code)] = (
            spelling_counts.argmax()
        )
    return [target.texts[code] for code in proposed_text_codes.tolist()]


def _set_cells(name: str, cells: list[str], rows: CodeArray, texts: Sequence[str]) -> Column:
    """Return the column of `cells` in which `rows` have `texts`."""
    for row, text in zip(rows.tolist(), texts, strict=True):
        cells[row] = text
    return Column.from_cells(name, cells)
